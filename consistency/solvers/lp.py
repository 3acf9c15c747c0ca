"""Floating-point linear programs. Their answers are hints, never evidence."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from consistency.core.arrays import Array, Floats
from consistency.core.budget import Budget
from consistency.core.sparse import Matrix, entries, is_sparse
from consistency.solvers import private, work

INFINITY = np.inf
NEGLIGIBLE = 1e-9  # HiGHS drops a coefficient up to this size
OBJECTIVE_TOLERANCE = 1e-3  # an optimum counts as beyond a whole number only by this much
_DUAL_SIMPLEX, _PRIMAL_SIMPLEX = 1, 4  # HiGHS's codes
_SHORTEST_RUN_SECONDS, _LONGEST_RUN_SECONDS = 0.01, 0.7
_SETUP_WORK = 5e-8  # the estimated seconds to set up one non-zero


@dataclass(frozen=True)
class Solution:
    values: Floats
    duals: Floats
    objective: float


class Lp:
    """Minimise cost·x over bounds and rows, in HiGHS. Each solve starts from the last basis."""

    def __init__(
        self, cost: Floats, lower: Floats, upper: Floats, *, primal: bool = False, presolve: bool = False
    ) -> None:
        import highspy

        self._api: Any = highspy
        self._highs = private.highs()
        self._highs.setOptionValue("output_flag", False)
        self._highs.setOptionValue("presolve", "on" if presolve else "off")
        self._highs.setOptionValue("solver", "simplex")
        self._highs.setOptionValue("simplex_scale_strategy", 0)
        self._highs.setOptionValue("simplex_strategy", _PRIMAL_SIMPLEX if primal else _DUAL_SIMPLEX)
        self._broken = False
        self._check_status(self._highs.addVars(len(cost), lower, upper))
        self.set_cost(cost)

    def _check_status(self, status: Any) -> None:
        """Raise if HiGHS refused a change.

        After refusing a change, HiGHS would solve a different problem and call the result optimal.
        """
        self._broken |= status == self._api.HighsStatus.kError

    def set_cost(self, cost: Floats) -> None:
        self._check_status(self._highs.changeColsCost(len(cost), np.arange(len(cost), dtype=np.int32), cost))

    def set_bounds(self, columns: Array, lower: Array | float, upper: Array | float) -> None:
        low, high = np.zeros(len(columns)) + lower, np.zeros(len(columns)) + upper
        self._check_status(self._highs.changeColsBounds(len(columns), columns.astype(np.int32), low, high))

    def add_rows(self, matrix: Matrix, lower: float, upper: float = INFINITY) -> None:
        rows, columns, values = entries(matrix.tocsr() if is_sparse(matrix) else matrix)
        self._broken |= not np.isfinite(values).all()
        kept = np.abs(values) > NEGLIGIBLE
        sizes = np.bincount(rows[kept], minlength=matrix.shape[0])
        self._add(sizes, columns[kept], values[kept].astype(float), lower, upper)

    def add_sets(self, sets: list[Array], lower: float, upper: float = INFINITY) -> None:
        """Rows that sum the columns of each set."""
        sizes, columns = np.array([len(members) for members in sets]), np.concatenate(sets)
        self._add(sizes, columns, np.ones(len(columns)), lower, upper)

    def _add(self, sizes: Array, columns: Array, values: Floats, lower: float, upper: float) -> None:
        """Add rows in compressed sparse form, where `sizes` counts the nonzeros of each."""
        low, high = np.full(len(sizes), lower), np.full(len(sizes), upper)
        starts, columns = (np.cumsum(sizes) - sizes).astype(np.int32), columns.astype(np.int32)
        self._check_status(self._highs.addRows(len(sizes), low, high, len(values), starts, columns, values))

    def delete_rows(self, rows: Array) -> None:
        self._check_status(self._highs.deleteRows(len(rows), rows.astype(np.int32)))

    def solve(self, budget: Budget) -> Solution | None:
        """The optimum, or None if the problem is infeasible or too much for floats.

        HiGHS runs in short slices, to let Ctrl-C through. Its time limit counts all its runs so far.
        """
        highs, statuses = self._highs, self._api.HighsModelStatus
        while not self._broken:
            span = min(budget.wall_remaining, INFINITY if budget.repeatable else _LONGEST_RUN_SECONDS)
            highs.setOptionValue("time_limit", highs.getRunTime() + max(span, _SHORTEST_RUN_SECONDS))
            highs.run()
            status = highs.getModelStatus()
            steps = max(0, highs.getInfoValue("simplex_iteration_count")[1])
            budget.check(work.LONG_STEP + highs.getNumNz() * (_SETUP_WORK + steps * work.GATHERED_CELL))
            if status == statuses.kOptimal:
                found = highs.getSolution()
                values, duals = np.array(found.col_value), np.array(found.row_dual)
                return Solution(values, duals, highs.getObjectiveValue())
            if status != statuses.kTimeLimit:
                break
        return None
