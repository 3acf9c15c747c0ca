"""The same linear programs through PuLP, for `--lp-solver`."""

import math
from typing import Any

import numpy as np
import pulp

from consistency.core.arrays import Array, Floats
from consistency.core.budget import Budget
from consistency.core.errors import SolverFailure, unknown_name
from consistency.solvers.lp import Solution

_SOLVE_WORK = 0.02


def solver_name(name: str) -> str:
    """Check a name for `--lp-solver`."""
    available = pulp.listSolvers(onlyAvailable=True)
    wanted = name.lower()
    for spellings in ((wanted,), (f"{wanted}_cmd", f"pulp_{wanted}_cmd", f"{wanted}_py")):
        for solver in available:
            if solver.lower() in spellings:
                return str(solver)
    raise unknown_name("installed LP solver", name, available)


class PulpLp:
    """Minimise cost·x over bounds and rows of the form row·x ≥ lower. It is rebuilt for each solve."""

    def __init__(self, cost: Floats, lower: Floats, upper: Floats) -> None:
        self._cost, self._lower, self._upper = cost, lower.copy(), upper.copy()
        self._rows: list[tuple[Floats, float]] = []

    def set_bounds(self, columns: Array, lower: Array | float, upper: Array | float) -> None:
        self._lower[columns], self._upper[columns] = lower, upper

    def add_rows(self, matrix: Array, lower: float) -> None:
        self._rows += [(row, lower) for row in matrix]

    def solve(self, budget: Budget) -> Solution | None:
        budget.check(_SOLVE_WORK)
        problem = pulp.LpProblem("margin", pulp.LpMinimize)
        variables = [
            problem.add_variable(f"x{j}", *(None if math.isinf(end) else end for end in ends))
            for j, ends in enumerate(zip(self._lower.tolist(), self._upper.tolist(), strict=True))
        ]

        def form(row: Floats) -> Any:
            return pulp.lpSum(weight * x for weight, x in zip(row.tolist(), variables, strict=True) if weight)

        problem += form(self._cost)
        for i, (row, lower) in enumerate(self._rows):
            problem += form(row) >= lower, f"r{i}"
        limit = None if math.isinf(budget.wall_remaining) else max(1, math.ceil(budget.wall_remaining))
        try:
            problem.solve(pulp.getSolver(budget.lp_solver, msg=False, timeLimit=limit))
        except (pulp.PulpSolverError, OSError) as error:
            raise SolverFailure(f"the LP solver {budget.lp_solver} failed: {error}") from None
        budget.check(0)
        values = np.array([variable.varValue or 0.0 for variable in variables])
        duals = [problem.get_constraint_by_name(f"r{i}").pi or 0.0 for i in range(len(self._rows))]
        return Solution(values, np.abs(duals), float(self._cost @ values))
