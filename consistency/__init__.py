"""Does any rule of this kind fit my labelled table exactly? Every answer comes with a checked certificate."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from consistency import learning
    from consistency.answers import Answer, Hypothesis, Minimum, Repair, Separation, Survey, Verdict
    from consistency.core.certificate import Certificate
    from consistency.core.errors import InputError, InvalidCertificate
    from consistency.core.sample import Sample
    from consistency.questions.check import check
    from consistency.questions.minimize import minimize
    from consistency.questions.repair import repair
    from consistency.questions.separation import separation
    from consistency.questions.verify import verify
    from consistency.tables import read_table
    from consistency.verifier import Claim

__version__ = "0.1.0"
__all__ = [
    "Answer",
    "Certificate",
    "Claim",
    "Hypothesis",
    "InputError",
    "InvalidCertificate",
    "Minimum",
    "Repair",
    "Sample",
    "Separation",
    "Survey",
    "Verdict",
    "check",
    "learning",
    "minimize",
    "read_table",
    "repair",
    "separation",
    "verify",
]

# Names load on first use, so that `--help` imports nothing heavy and `verify` imports no search.
_HOMES = {
    **dict.fromkeys(
        ["Answer", "Hypothesis", "Minimum", "Repair", "Separation", "Survey", "Verdict"], "answers"
    ),
    **dict.fromkeys(["InputError", "InvalidCertificate"], "core.errors"),
    **{name: f"questions.{name}" for name in ("check", "minimize", "repair", "separation", "verify")},
    "Certificate": "core.certificate",
    "Claim": "verifier",
    "Sample": "core.sample",
    "read_table": "tables",
}


def __getattr__(name: str) -> Any:
    if name in ("learning", "sklearn"):
        return importlib.import_module(f"consistency.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'consistency' has no attribute {name!r}")
    return getattr(importlib.import_module(f"consistency.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
