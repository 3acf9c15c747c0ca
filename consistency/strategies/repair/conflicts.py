"""Conflicts from any family's own search, and a greedy packing of them.

A refutation of some rows is a conflict, once deletion has shrunk it. Conflicts that share no weight each cost
an error, so a packing is a feasible dual solution of the hitting-set LP, and a lower bound.
"""

from collections.abc import Generator, Iterator
from functools import partial

import numpy as np

from consistency.core.arrays import Array, Bools, Floats, Indices
from consistency.core.budget import Budget
from consistency.core.errors import OutOfTime
from consistency.core.evidence import Refutation
from consistency.core.rules import Rule
from consistency.core.sample import Sample
from consistency.families.protocol import Family
from consistency.search.conflict import DROP_TOLERANCE, VIOLATED_BELOW, Conflict, Finder
from consistency.search.scheduler import in_ever_longer_tries
from consistency.strategies import solving

_FIND_SECONDS = 0.3
_SHRINK_SECONDS = 0.02
_LAST_SHRINK_SECONDS = 0.1  # the time for shrinking a conflict that the finder missed
_FIRST_SOLVE_SECONDS = 1.0
_CONFLICTS_PER_CALL = 12
_DROP_LIMITS = (DROP_TOLERANCE, 0.26, 0.51, VIOLATED_BELOW)  # rows dropped by less than each are tried next
_HEAD_ROWS, _HEAD_CELLS = 2000, 4_000_000  # enough to judge how many values a column has
_SORT_COLUMNS = 40
_FIRST_WINDOW, _WINDOW_GROWTH = 128, 3


class SolvingFinder:
    """Finds conflicts by asking `solve` about the rows that the LP mostly keeps."""

    def __init__(self, family: Family, sample: Sample, budget: Budget) -> None:
        self.family, self.sample, self.budget, self.rng = family, sample, budget.quiet(), budget.rng()

    def find(self, dropped: Floats, free: Bools) -> list[Conflict]:
        found: list[Conflict] = []
        budget = self.budget.within(_FIND_SECONDS)
        try:
            for limit in _DROP_LIMITS:
                usable = dropped < limit
                while len(found) < _CONFLICTS_PER_CALL and usable.any():
                    rows = self.rng.permutation(np.flatnonzero(usable))
                    rows = rows[np.lexsort([free[rows], dropped[rows]])]
                    part = self.sample.take(rows)
                    result = solving.solve_distinct(self.family, part, budget)
                    if not isinstance(result, Refutation):
                        break
                    result = solving.shrink(self.family, part, result, budget.within(_SHRINK_SECONDS))
                    result = result.through(rows)
                    if dropped[result.rows].sum() >= VIOLATED_BELOW:
                        break
                    found.append(Conflict.proved(result))
                    usable[result.rows[free[result.rows]]] = False
                    if not free[result.rows].any():
                        return found
                if found:
                    break
        except OutOfTime:
            self.budget.check()
        return found


class RowOracle:
    """The hitting-set problem of `repair`. Its elements are the rows to drop, and a solution is a rule."""

    def __init__(self, family: Family, sample: Sample, budget: Budget) -> None:
        self.family, self.sample, self.budget = family, sample, budget
        self.find = finder_for(family, sample, budget).find

    def settle(self, chosen: Indices) -> Generator[None, None, Conflict | Rule | None]:
        """A rule for the rows that are not dropped, or a conflict among them.

        Solve the other rows in ever longer tries, so that a hard case does not starve the upper bound.
        """
        kept = np.delete(np.arange(len(self.sample)), chosen)
        if not len(kept):
            return None
        solve = partial(solving.solve_distinct, self.family, self.sample.take(kept))
        found = yield from in_ever_longer_tries(solve, _FIRST_SOLVE_SECONDS, self.budget)
        if not isinstance(found, Refutation):
            return found
        share = self.budget.within(_LAST_SHRINK_SECONDS)
        return Conflict.proved(solving.shrink(self.family, self.sample, found.through(kept), share))


def finder_for(family: Family, sample: Sample, budget: Budget) -> Finder:
    return family.conflict_finder(sample, budget) or SolvingFinder(family, sample, budget)


def packing(
    family: Family, sample: Sample, costs: Array, budget: Budget
) -> Iterator[tuple[Conflict, int] | None]:
    """Conflicts that share no weight, each with its amount, for tables too large for the tree.

    Similar rows make small conflicts, so the rows are sorted and taken in windows, which then widen.
    """
    left = costs.copy()
    head = np.sort(sample.rows(slice(min(_HEAD_ROWS, 1 + _HEAD_CELLS // len(sample.columns)))), axis=0)
    variety = np.argsort(-np.count_nonzero(head[1:] > head[:-1], axis=0))
    order, size = np.lexsort([sample.column(j) for j in variety[-_SORT_COLUMNS:]]), _FIRST_WINDOW
    while True:
        order = order[left[order] > 0]
        for start in range(0, len(order), size):
            rows = order[start : start + size]
            finder = finder_for(family, sample.take(rows), budget)
            while before := left[rows].sum():
                found = finder.find(np.where(left[rows] == 0, 1.0, 0.0), np.ones(len(rows), bool))
                for conflict in sorted(found, key=lambda conflict: len(conflict.rows)):
                    if (amount := int(left[rows[conflict.rows]].min())) and conflict.refutation:
                        left[rows[conflict.refutation.rows]] -= amount
                        yield Conflict.proved(conflict.refutation.through(rows)), amount
                if left[rows].sum() == before:
                    break
            yield None
        if size >= len(order):
            return
        size *= _WINDOW_GROWTH
