"""The fewest errors of a small rule, beside CP-SAT and a MaxSAT solver."""

from pathlib import Path

from .. import methods, plots
from ..data import ERRORS, OPTIMA, questions, selected
from ..generators import logistic_rule, planted_dnf, planted_policy
from ..suite import Group, Instance, Outcome, Suite

_CLASSES = ("conjunction", "1-term-3-dnf", "2-term-2-dnf", "3-term-2-dnf")
_NOISY_BITS = {"rows": 400, "columns": 30, "terms": 3, "width": 2, "flips": 50}


def _generated(full: bool) -> list[Instance]:
    bits = [
        Instance(f"400x30 bits {name}", planted_dnf, _NOISY_BITS | {"concept_class": name})
        for name in _CLASSES
    ]
    shapes = [(300, 5), (600, 6), (1000, 4)] if full else [(300, 5)]
    numbers = [
        Instance(
            f"{rows}x{columns} numbers {name}",
            logistic_rule,
            {"rows": rows, "columns": columns, "concept_class": name},
        )
        for rows, columns in shapes
        for name in _CLASSES[:2]
    ]
    return bits + numbers


def _listed(full: bool, data: Path) -> list[Instance]:
    listing = selected(questions(data, "rule-repair.tsv", ERRORS), full)
    return [listed.table(listed.concept_class or "conjunction", listed.bounds()) for listed in listing]


def _proved(full: bool, data: Path, listing: str) -> list[Instance]:
    """The questions of a listing whose every answer is proved, if the folder has that listing."""
    listed = (
        selected(questions(data, listing, OPTIMA), full) if (data / "answers" / listing).is_file() else []
    )
    return [own.table(own.concept_class, own.bounds()) for own in listed]


def _few_tests(full: bool) -> list[Instance]:
    noisy = [
        {"rows": 2000, "columns": 6, "concept_class": f"{k}-test-dnf"} for k in ((2, 3, 4) if full else (3,))
    ]
    return [Instance(f"2000x6 numbers {own['concept_class']}", logistic_rule, own) for own in noisy]


def _lists() -> list[Instance]:
    bits = [
        _NOISY_BITS | {"columns": 12, "concept_class": name} for name in ("1-step-list", "1-decision-list")
    ]
    return [Instance(f"400x12 bits {own['concept_class']}", planted_dnf, own) for own in bits]


def _log(rows: int, columns: int, levels: int) -> Instance:
    """One row in a hundred is overridden, so the planted rule makes that many errors."""
    parameters = {"rows": rows, "columns": columns, "levels": levels, "flips": rows // 100}
    return Instance(
        f"{rows}x{columns}, {levels} levels", planted_policy, parameters, Outcome(upper=rows // 100)
    )


def suite(full: bool, data: Path | None) -> Suite:
    instances = _listed(full, data) if data else _generated(full)
    one_term = [instance for instance in instances if instance.parameters["concept_class"] == "conjunction"]
    rivals = [methods.REPAIR, methods.CP_SAT, methods.RC2]
    logs = (
        [(10_000, 8, 6), (100_000, 8, 6), (10_000, 16, 20), (100_000, 30, 200)] if full else [(10_000, 8, 6)]
    )
    tests = _proved(full, data, "test-repair.tsv") if data else _few_tests(full)
    lists = _proved(full, data, "list-repair.tsv") if data else _lists()
    groups = [
        Group("conjunctions", one_term, rivals, time_limit=10),
        Group("few-literals", [i for i in instances if i not in one_term], rivals, time_limit=10),
        Group("logs", [_log(*shape) for shape in logs], [methods.REPAIR], time_limit=60 if full else 10),
        Group("tests", tests, [methods.REPAIR]),
        Group("lists", lists, [methods.REPAIR]),
    ]
    description = (
        "What are the fewest errors of a small rule? Our bounds are verified, and our kernels are loaded "
        "before the clock starts. CP-SAT gets the textbook model, and RC2 our own WCNF."
    )
    return Suite("rule-repair", description, groups, [plots.CACTUS, plots.TIMES])
