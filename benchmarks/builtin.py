"""The built-in suites. Each module has `suite(full: bool, data: Path | None) -> Suite`, loaded on demand."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from consistency.core.errors import unknown_name

if TYPE_CHECKING:
    from .suite import Suite

MODULES = {
    "hardness": "suites.hardness",
    "proper-vs-improper": "suites.proper_vs_improper",
    "pac": "pac",
    "halfspace": "suites.halfspace",
    "term-dnf": "suites.term_dnf",
    "coloring": "suites.coloring",
    "min-terms": "suites.min_terms",
    "repair": "suites.repair",
    "rule-repair": "suites.rule_repair",
    "audit": "suites.audit",
    "engines": "suites.engines",
}


def builtin(name: str, full: bool = False, data: Path | None = None) -> "Suite":
    if name not in MODULES:
        raise unknown_name("built-in suite or .toml file", name, MODULES)
    return importlib.import_module(f".{MODULES[name]}", __package__).suite(full, data)
