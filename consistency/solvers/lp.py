"""Floating-point linear programs. Their answers are hints, never evidence."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from consistency.core.arrays import Array, Floats
from consistency.core.budget import Budget
from consistency.solvers import private

INFINITY = np.inf


@dataclass(frozen=True)
class Solution:
    values: Floats
    duals: Floats
    objective: float


class Lp:
    """Minimise cost·x over bounds and rows, in HiGHS. Each solve starts from the last basis."""

    def __init__(self, cost: Floats, lower: Floats, upper: Floats, *, primal: bool = False) -> None:
        import highspy

        self._api: Any = highspy
        self._highs = private.highs()
        options: dict[str, Any] = {
            "output_flag": False,
            "presolve": "off",
            "solver": "simplex",
            "simplex_scale_strategy": 0,
        }
        for option, value in (options | {"simplex_strategy": 4 if primal else 1}).items():
            self._highs.setOptionValue(option, value)
        self._broken = False
        self._note(self._highs.addVars(len(cost), lower, upper))
        self.set_cost(cost)

    def _note(self, status: Any) -> None:
        # After a refused change HiGHS would solve another problem, and call it optimal.
        self._broken |= status == self._api.HighsStatus.kError

    def set_cost(self, cost: Floats) -> None:
        self._note(self._highs.changeColsCost(len(cost), np.arange(len(cost), dtype=np.int32), cost))

    def set_bounds(self, columns: Array, lower: Array | float, upper: Array | float) -> None:
        low, high = np.zeros(len(columns)) + lower, np.zeros(len(columns)) + upper
        self._note(self._highs.changeColsBounds(len(columns), columns.astype(np.int32), low, high))

    def add_rows(self, matrix: Array, lower: Array | float, upper: Array | float = INFINITY) -> None:
        present = np.abs(matrix) > 1e-9
        counts = present.sum(axis=1)
        self._broken |= not np.isfinite(matrix).all()
        columns = np.nonzero(present)[1].astype(np.int32)
        low, high = np.zeros(len(matrix)) + lower, np.zeros(len(matrix)) + upper
        starts = (np.cumsum(counts) - counts).astype(np.int32)
        values = matrix[present].astype(float)
        self._note(self._highs.addRows(len(matrix), low, high, len(values), starts, columns, values))

    def add_sets(self, sets: list[Array], lower: float, upper: float = INFINITY) -> None:
        """Rows that sum the columns of each set."""
        sizes, columns = np.array([len(members) for members in sets]), np.concatenate(sets).astype(np.int32)
        low, high = np.full(len(sets), lower), np.full(len(sets), upper)
        starts = (np.cumsum(sizes) - sizes).astype(np.int32)
        self._note(
            self._highs.addRows(len(sets), low, high, len(columns), starts, columns, np.ones(len(columns)))
        )

    def delete_rows(self, rows: Array) -> None:
        self._note(self._highs.deleteRows(len(rows), rows.astype(np.int32)))

    def solve(self, budget: Budget) -> Solution | None:
        """The optimum, or None if the problem is infeasible or too much for floats."""
        highs, statuses = self._highs, self._api.HighsModelStatus
        while not self._broken:
            # Short slices let Ctrl-C through. HiGHS's clock adds up over its runs.
            span = budget.wall_remaining if budget.repeatable else min(0.7, budget.wall_remaining)
            highs.setOptionValue("time_limit", highs.getRunTime() + max(span, 0.01))
            highs.run()
            status = highs.getModelStatus()
            steps = max(0, highs.getInfoValue("simplex_iteration_count")[1])
            budget.check(3e-4 + highs.getNumNz() * (5e-8 + steps * 3e-9))
            if status == statuses.kOptimal:
                found = highs.getSolution()
                return Solution(
                    np.array(found.col_value), np.array(found.row_dual), highs.getObjectiveValue()
                )
            if status != statuses.kTimeLimit:
                break
        return None
