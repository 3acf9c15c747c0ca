"""The largest-margin LP, by row generation.

The LP starts with a few rows, and after each solve takes in those that its direction serves worst. They are
sought first in a pool of rows near the boundary, and in the whole table only when the pool has none.
"""

from typing import Any

import numpy as np

from consistency.core.arrays import Floats, Indices, smallest
from consistency.core.budget import Budget
from consistency.families.halfspace.cone import System
from consistency.solvers import work
from consistency.solvers.lp import Lp

_NO_MARGIN = 1e-9
_POOL = 3000  # between scans of the whole table, only this many near rows are watched
_LEAST_BATCH, _BATCH_PER_UNKNOWN = 16, 2
_LARGEST_CELL = 16  # a row with more is scaled down, so that an outlier does not make the LP harder
_ENOUGH_SHARE = 1e-3  # of the best margin; to decide, any positive margin will do


class Margin:
    """Maximise t subject to a·v ≥ t and −1 ≤ v ≤ 1. When t is 0, the duals point to a conflict."""

    def __init__(self, system: System, budget: Budget) -> None:
        self.system, self.budget = system, budget
        cost, upper = np.append(np.zeros(system.dimension), -1), np.ones(system.dimension + 1)
        solver: Any = Lp
        if budget.lp_solver:
            from consistency.solvers.pulp_lp import PulpLp as solver
        self.lp = solver(cost, -upper, upper)
        self.active = np.zeros(0, np.intp)
        self.duals: Floats = np.zeros(0)
        self._is_active = np.zeros(system.size, bool)
        self._batch = max(_LEAST_BATCH, _BATCH_PER_UNKNOWN * system.dimension)
        self._pool: Indices = self.active
        self._pool_floats = np.zeros((0, system.dimension))

    def start_near(self, margins: Floats) -> None:
        self._refill_pool(margins)
        self.add(self._pool[: self._batch])

    def _refill_pool(self, margins: Floats) -> None:
        self._pool = smallest(margins, _POOL)
        self._pool_floats = self.system.floats(self._pool)

    def add(self, rows: Indices) -> None:
        matrix = self.system.floats(rows)
        matrix /= np.maximum(1, np.abs(matrix).max(axis=1, initial=0, keepdims=True) / _LARGEST_CELL)
        self.lp.add_rows(np.column_stack([matrix, -np.ones(len(rows))]), 0.0)
        self.active = np.append(self.active, rows)
        self._is_active[rows] = True

    def allow(self, coordinates: Indices, free: bool) -> None:
        """Let these coordinates vary, or fix them at 0."""
        bound = 1.0 if free else 0.0
        self.lp.set_bounds(coordinates, -bound, bound)

    def solve(self, share: float = _ENOUGH_SHARE) -> Floats | None:
        """A direction that gives every row this share of the best margin; None if floats find none."""
        while True:
            solution = self.lp.solve(self.budget)
            self.duals = np.zeros(0) if solution is None else np.abs(solution.duals)
            if solution is None or solution.values[-1] <= _NO_MARGIN:
                return None
            v, enough = solution.values[:-1], solution.values[-1] * share
            worst = self._worst(v, enough)
            if not len(worst) and len(self._pool) < self.system.size:
                self.budget.check(self.system.size * self.system.dimension * work.PRODUCT_CELL)
                margins = self.system.margins(v)
                if margins.min() < enough:
                    self._refill_pool(margins)
                    worst = self._worst(v, enough)
            if not len(worst):
                return v
            self.budget.progress(f"LP on {len(self.active):,} of {self.system.size:,} rows")
            self.add(worst)

    def _worst(self, v: Floats, enough: float) -> Indices:
        margins = self._pool_floats @ v
        short = np.flatnonzero((margins < enough) & ~self._is_active[self._pool])
        return self._pool[short[smallest(margins[short], self._batch)]]
