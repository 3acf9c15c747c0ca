"""Finding conflicts with any family's own search, and packing them."""

from collections.abc import Iterator

import numpy as np

from consistency.core.arrays import Bools, Floats, Indices
from consistency.core.budget import Budget
from consistency.core.errors import OutOfTime
from consistency.core.evidence import Refutation
from consistency.core.sample import Sample
from consistency.families.protocol import Family
from consistency.families.protocol.conflict import Conflict, Finder
from consistency.families.shared import solving


class SolvingFinder:
    """Solves the rows that are hardly dropped; each refutation is a conflict."""

    def __init__(self, family: Family, sample: Sample, budget: Budget) -> None:
        self.family, self.sample, self.budget, self.rng = family, sample, budget.quiet(), budget.rng()

    def find(self, dropped: Floats, free: Bools) -> list[Conflict]:
        found: list[Conflict] = []
        budget = self.budget.within(0.3)
        try:
            for limit in (1e-6, 0.26, 0.51, 0.99):
                usable = dropped < limit
                while len(found) < 12 and usable.any():
                    rows = self.rng.permutation(np.flatnonzero(usable))
                    rows = rows[np.lexsort([free[rows], dropped[rows]])]
                    part = self.sample.take(rows)
                    result = solving.solve_distinct(self.family, part, budget)
                    if not isinstance(result, Refutation):
                        break
                    result = solving.shrink(self.family, part, result, budget.within(0.02)).through(rows)
                    if dropped[result.rows].sum() >= 0.99:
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


def finder_for(family: Family, sample: Sample, budget: Budget) -> Finder:
    return family.conflict_finder(sample, budget) or SolvingFinder(family, sample, budget)


def packing(
    family: Family, sample: Sample, weights: Indices, budget: Budget
) -> Iterator[tuple[Conflict, int] | None]:
    """Conflicts that share no weight, each with its amount, for tables too large for the tree.

    Similar rows make small conflicts, so the rows are sorted and taken in windows, which then widen.
    """
    left = weights.copy()
    variety = np.argsort([-len(np.unique(column[:2000])) for column in sample.cells.T])
    order, size = np.lexsort(sample.cells.T[variety[-40:]]), 128
    while True:
        order = order[left[order] > 0]
        for start in range(0, len(order), size):
            rows = order[start : start + size]
            finder = finder_for(family, sample.take(rows), budget)
            while left[rows].any() and (
                found := finder.find((left[rows] == 0) * 1.0, np.ones(len(rows), bool))
            ):
                before = left[rows].sum()
                for conflict in sorted(found, key=lambda conflict: len(conflict.rows)):
                    if (amount := int(left[rows[conflict.rows]].min())) and conflict.refutation:
                        left[rows[conflict.refutation.rows]] -= amount
                        yield Conflict.proved(conflict.refutation.through(rows)), amount
                if left[rows].sum() == before:
                    break
            yield None
        if size >= len(order):
            return
        size *= 3
