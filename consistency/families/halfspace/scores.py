"""A linear score for each label, through the searches for one halfspace.

Two labels that no halfspace separates make the plainest witness, so pairs are tried first. Kesler's
construction then decides.
"""

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from itertools import combinations

import numpy as np

from consistency.core.arrays import Bools, Floats, Indices
from consistency.core.budget import Budget
from consistency.core.evidence import Refutation
from consistency.core.linear import Design, all_features
from consistency.core.rivals import Rivals
from consistency.core.rules import Halfspace, Rule, Scores
from consistency.core.sample import Sample
from consistency.families.halfspace import search
from consistency.families.halfspace.conflicts import VertexFinder
from consistency.families.halfspace.robust import halfspaces
from consistency.families.halfspace.rounding import simplified
from consistency.search.conflict import Conflict
from consistency.search.parts import by_row_generation

MOST_PAIRED = 12  # the most labels that are tried pair by pair
_WHOLE_CELLS = 8_000_000  # if Kesler's system has more cells than this, the searches take a part of it
_LEAST_ROWS = 500


def constant(sample: Sample, label: int | None) -> Scores:
    """The scores that always give this label, or that always tie."""
    return Scores(tuple(Halfspace((), Decimal(own == label)) for own in range(sample.label_count)))


def solve(sample: Sample, intercept: bool, budget: Budget) -> Rule | Refutation:
    if sample.label_count == 1 or (intercept and len(sample.outcomes) == 1):
        return constant(sample, sample.outcomes[0] if intercept else None)
    for pair in _pairs(sample):
        rows, two_sided = _of_pair(sample, pair)
        if isinstance(found := search.solve(two_sided, intercept, budget), Refutation):
            return _about_pair(found, pair, rows)
    return by_row_generation(sample, partial(_by_kesler, intercept), _affordable_rows(sample), budget)


def _by_kesler(intercept: bool, sample: Sample, budget: Budget) -> Rule | Refutation:
    system = _system(sample, intercept)
    if isinstance(found := search.solve(system.sample, False, budget), Halfspace):
        return system.scores(found)
    rows, owners = np.unique(system.owners[found.rows], return_inverse=True)
    rivals = system.rivals[found.rows].tolist()
    return Refutation(
        rows, {"kind": "rivals", "owners": owners.tolist(), "rivals": rivals, "within": found.evidence}
    )


def tidy(rule: Scores, sample: Sample, intercept: bool, budget: Budget) -> Scores:
    if intercept and len(sample.outcomes) == 1:
        return constant(sample, sample.outcomes[0])
    if sample.label_count == 1 or len(sample) > _affordable_rows(sample):
        return rule
    system = _system(sample, intercept)
    if Design(system.sample).is_sparse:
        return rule
    return system.scores(simplified(system.direction(rule), system.sample, False, budget))


def approximate(sample: Sample, weights: Floats, intercept: bool, budget: Budget) -> Iterator[Rule | None]:
    yield constant(sample, sample.heaviest(weights) if intercept else None)
    while sample.label_count == 1:
        yield None
    rows = np.sort(budget.rng().permutation(len(sample))[: _affordable_rows(sample)])
    system = _system(sample.take(rows), intercept)
    for found in halfspaces(
        system.sample, weights[rows][system.owners], False, budget, sample.label_count - 1
    ):
        yield found and system.scores(found)


class PairFinder:
    """Conflicts between two labels at a time. The rarer ones among three or more are left to `solve`."""

    def __init__(self, sample: Sample, intercept: bool, budget: Budget) -> None:
        parts = {pair: _of_pair(sample, pair) for pair in _pairs(sample)}
        self._finders = [(p, rows, VertexFinder(own, intercept, budget)) for p, (rows, own) in parts.items()]

    def find(self, dropped: Floats, free: Bools) -> list[Conflict]:
        def proof(
            conflict: Conflict, pair: tuple[int, int], rows: Indices
        ) -> Callable[[], Refutation | None]:
            return lambda: conflict.refutation and _about_pair(conflict.refutation, pair, rows)

        return [
            Conflict(rows[conflict.rows], proof(conflict, pair, rows))
            for pair, rows, finder in self._finders
            for conflict in finder.find(dropped[rows], free[rows])
        ]


def _pairs(sample: Sample) -> list[tuple[int, int]]:
    return list(combinations(labels, 2)) if len(labels := sample.outcomes) <= MOST_PAIRED else []


def _of_pair(sample: Sample, pair: tuple[int, int]) -> tuple[Indices, Sample]:
    rows = np.flatnonzero(np.isin(sample.y, pair))
    return rows, sample.take(rows).two_sided(pair[1])


def _about_pair(found: Refutation, pair: tuple[int, int], rows: Indices) -> Refutation:
    evidence = {"kind": "two-labels", "labels": list(pair), "within": found.evidence}
    return Refutation(rows[found.rows], evidence, found.minimal)


def _system(sample: Sample, intercept: bool) -> Rivals:
    return Rivals.of(sample, all_features(sample.columns), intercept)


def _affordable_rows(sample: Sample) -> int:
    rivals = max(1, sample.label_count - 1)
    width = (
        2 * sample.store.nnz / len(sample) if sample.is_sparse else rivals * len(all_features(sample.columns))
    )
    return max(_LEAST_ROWS, int(_WHOLE_CELLS / (rivals * (width + 1))))
