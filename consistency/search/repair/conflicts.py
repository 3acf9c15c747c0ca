"""Conflicts are sets of rows that no member fits. Any class's search can find them."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Protocol

import numpy as np

from consistency.classes.base import ConceptClass, Dual
from consistency.core.arrays import Bools, Floats, Indices
from consistency.core.budget import Budget
from consistency.core.errors import OutOfTime
from consistency.core.evidence import Json, Refutation
from consistency.core.sample import Sample
from consistency.search import dispatch
from consistency.verifier.parts import dump_refutation


class Conflict:
    """Suspected rows. Their proof can be costly, so it waits until a bound rests on them."""

    def __init__(self, rows: Indices, prove: Callable[[], Refutation | None]) -> None:
        self.rows, self.listed, self._prove = rows, rows.tolist(), prove
        self.disproved = False
        self._json: Json = {}

    @classmethod
    def proved(cls, found: Refutation) -> "Conflict":
        return cls(np.sort(found.rows), lambda: found)

    @cached_property
    def refutation(self) -> Refutation | None:
        found = self._prove()
        self.disproved = found is None
        return found

    def dumped(self, sample: Sample) -> Json:
        """Always the same object, by which the verifier knows what it has checked."""
        if not self._json and self.refutation:
            self._json = dump_refutation(self.refutation, sample)
        return self._json


class Finder(Protocol):
    def find(self, dropped: Floats, free: Bools) -> list[Conflict]: ...


class SolvingFinder:
    """Solves the rows that are hardly dropped; each refutation is a conflict."""

    def __init__(self, spec: ConceptClass, sample: Sample, budget: Budget) -> None:
        self.spec, self.sample, self.budget, self.rng = spec, sample, budget.quiet(), budget.rng()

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
                    result = dispatch.solve_distinct(self.spec, part, budget)
                    if not isinstance(result, Refutation):
                        break
                    result = dispatch.shrink(self.spec, part, result, budget.within(0.02)).through(rows)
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


def finder_for(spec: ConceptClass, sample: Sample, budget: Budget) -> Finder:
    special = None if isinstance(spec, Dual) else getattr(dispatch.module_of(spec), "conflict_finder", None)
    return (special and special(spec, sample, budget)) or SolvingFinder(spec, sample, budget)


def packing(
    spec: ConceptClass, sample: Sample, weights: Indices, budget: Budget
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
            finder = finder_for(spec, sample.take(rows), budget)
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
