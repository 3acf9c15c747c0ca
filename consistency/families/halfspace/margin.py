"""The largest-margin LP, on only the rows that turn out to matter."""

from typing import Any

import numpy as np

from consistency.core.arrays import Floats, Indices, smallest
from consistency.core.budget import Budget
from consistency.families.halfspace.cone import System
from consistency.solvers.lp import Lp

NO_MARGIN = 1e-9
_POOL = 3000  # between scans of the whole table, only this many near rows are watched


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
        self._batch = max(16, 2 * system.dimension)
        self._pool: Indices = self.active
        self._pool_floats = np.zeros((0, system.dimension))

    def start_near(self, margins: Floats) -> None:
        self._watch(margins)
        self.add(self._pool[: self._batch])

    def _watch(self, margins: Floats) -> None:
        self._pool = smallest(margins, _POOL)
        self._pool_floats = self.system.floats(self._pool)

    def add(self, rows: Indices) -> None:
        matrix = self.system.floats(rows)
        matrix /= np.maximum(1, np.abs(matrix).max(axis=1, initial=0) / 16)[
            :, None
        ]  # an outlier is no harder
        self.lp.add_rows(np.column_stack([matrix, -np.ones(len(rows))]), 0.0)
        self.active = np.append(self.active, rows)
        self._is_active[rows] = True

    def allow(self, coordinates: Indices, free: bool) -> None:
        self.lp.set_bounds(coordinates, -float(free), float(free))

    def solve(self, share: float = 1e-3) -> Floats | None:
        """A direction that gives every row this share of the best margin; None if floats find none."""
        while True:
            solution = self.lp.solve(self.budget)
            self.duals = np.zeros(0) if solution is None else np.abs(solution.duals)
            if solution is None or solution.values[-1] <= NO_MARGIN:
                return None
            v, enough = solution.values[:-1], solution.values[-1] * share
            worst = self._worst(v, enough)
            if not len(worst) and len(self._pool) < self.system.size:
                self.budget.check(self.system.size * self.system.dimension * 1e-9)
                margins = self.system.margins(v)
                if margins.min() < enough:
                    self._watch(margins)
                    worst = self._worst(v, enough)
            if not len(worst):
                return v
            self.budget.progress(f"LP on {len(self.active):,} of {self.system.size:,} rows")
            self.add(worst)

    def _worst(self, v: Floats, enough: float) -> Indices:
        margins = self._pool_floats @ v
        short = np.flatnonzero((margins < enough) & ~self._is_active[self._pool])
        return self._pool[short[smallest(margins[short], self._batch)]]
