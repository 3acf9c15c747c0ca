"""Every call into a private part of python-sat or highspy. A release may drop any of them."""

import importlib
from types import SimpleNamespace
from typing import Any

from consistency.core.errors import SolverFailure

_CADICAL_CALLS = ("new", "set", "tracepr", "add_cl", "cbudget", "solve_lim", "model")


def cadical() -> Any:
    """CaDiCaL 1.9.5's own calls. The public wrapper cannot trace LRAT, and takes over SIGINT."""
    names = {call: f"cadical195_{call}" for call in _CADICAL_CALLS}
    names |= {"delete": "cadical195_del", "flush": "flushpr"}
    return SimpleNamespace(
        **{call: _find("python-sat", "1.9.dev27", "pysolvers", name) for call, name in names.items()}
    )


def highs() -> Any:
    """A HiGHS instance without the public wrapper, which starts threads and handles SIGINT."""
    return _find("highspy", "1.16.1", "highspy._core", "_Highs")()


def _find(package: str, working: str, module: str, name: str) -> Any:
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError):
        raise SolverFailure(
            f"the installed {package} has no {module}.{name}, which this solver needs; "
            f"`pip install {package}=={working}` gives one that has"
        ) from None
