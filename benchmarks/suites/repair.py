"""The fewest rows to drop for a halfspace, beside a big-M MIP, or logistic regression on big tables."""

from pathlib import Path

from .. import methods, plots
from ..data import BOUNDS, Listed, questions, selected
from ..generators import logistic
from ..suite import Group, Instance, Suite
from .halfspace import planted

# No method proves their optimum, so no listing has an answer for them. Both have their label last.
NOISY = ("adult.data", "spambase.arff")


def _generated(full: bool) -> tuple[list[Instance], list[Instance]]:
    shapes = [(100, 3, 3), (200, 5, 6), (500, 4, 12), (300, 10, 10), (1000, 5, 25)]
    big = [(5000, 50)]
    if full:
        shapes += [(400, 20, 20), (200, 4, 40)]
        big.append((30_000, 100))
    small = [planted(*shape) for shape in shapes]
    return small, [Instance(f"logistic {n}x{d}", logistic, {"rows": n, "columns": d}) for n, d in big]


def _listed(full: bool, data: Path) -> tuple[list[Instance], list[Instance]]:
    listing = selected(questions(data, "halfspace-repair.tsv", BOUNDS), full)
    paths = [path for name in NOISY for path in sorted(data.rglob(name))[:1]]
    return (
        [listed.table("halfspace", listed.bounds()) for listed in listing if listed.path not in paths],
        [Listed(path.name, path, {"label": "last"}).table("halfspace") for path in paths],
    )


def suite(full: bool, data: Path | None) -> Suite:
    (small, noisy), limit = _listed(full, data) if data else _generated(full), 60 if full else 10
    groups = [
        Group("exact", small, [methods.REPAIR, methods.BIG_M], time_limit=limit),
        Group("noisy", noisy, [methods.REPAIR, methods.LOGISTIC], time_limit=limit),
    ]
    description = (
        "What are the fewest errors of a halfspace? Our bounds are verified. The MIP's lower bound holds "
        "only if its M is large enough, and logistic regression gives only an upper bound."
    )
    return Suite("repair", description, groups, [plots.CACTUS, plots.TIMES])
