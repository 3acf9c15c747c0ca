"""The fewest terms, beside the plain CNF with rising k, MinDS and Espresso."""

from pathlib import Path

from .. import methods, plots
from ..data import BOUNDS, questions, selected
from ..generators import and_of_ors, planted_dnf, table_file
from ..suite import Group, Instance, Outcome, Suite


def _generated(full: bool) -> list[Instance]:
    examples = ["tic-tac-toe", "monk-1", "monk-2"]
    shapes = [(3, 300, 20), (6, 600, 20), (10, 1000, 16), (8, 2000, 40), (15, 2000, 20), (25, 3000, 14)]
    return [
        *(Instance(n, table_file, {"path": f"example:{n}", "concept_class": "term-dnf"}) for n in examples),
        *(
            Instance(f"{terms}-term {n}x{d}", planted_dnf, {"rows": n, "columns": d, "terms": terms})
            for terms, n, d in (shapes if full else shapes[:3])
        ),
    ]


def _ors(clauses: int, width: int) -> Instance:
    known = Outcome(lower=width**clauses, upper=width**clauses)
    return Instance(
        f"AND of {clauses} {width}-way ORs", and_of_ors, {"clauses": clauses, "width": width}, known
    )


def suite(full: bool, data: Path | None) -> Suite:
    listing = selected(questions(data, "min-terms.tsv", BOUNDS), full) if data else []
    instances = [listed.table("term-dnf", listed.bounds()) for listed in listing] or _generated(full)
    rivals, limit = methods.QUESTIONS["minimize"], 30 if full else 8
    groups = [
        Group("tables", instances, rivals, time_limit=limit),
        Group(
            "truth-tables", [_ors(5, 3), _ors(4, 4)], [methods.MINIMIZE, methods.ESPRESSO], time_limit=limit
        ),
    ]
    description = (
        "What is the smallest DNF that fits? The peers take only tables with no numeric column. Espresso "
        "gives an upper bound and no proof, so it settles nothing."
    )
    return Suite("min-terms", description, groups, [plots.CACTUS, plots.TIMES])
