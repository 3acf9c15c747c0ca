"""Linear programs over the multipliers of sparse rows."""

import numpy as np

from consistency.core.arrays import Bools, Indices
from consistency.core.budget import Budget
from consistency.core.errors import SolverFailure
from consistency.core.sparse import Matrix
from consistency.solvers.lp import INFINITY, Lp

_SUPPORT_TOLERANCE = 1e-10


def circuit_rows(matrix: Matrix, budget: Budget) -> Indices | None:
    """The support of a vertex of {λ ≥ 0 : Σ λ·a = 0, Σ λ = 1}, which is a circuit."""
    size = matrix.shape[0]
    lp = Lp(np.zeros(size), np.zeros(size), np.full(size, INFINITY), presolve=True)
    lp.add_rows(matrix.T, 0.0, 0.0)
    lp.add_rows(np.ones((1, size)), 1.0, 1.0)
    solution = lp.solve(budget)
    return None if solution is None else np.flatnonzero(solution.values > _SUPPORT_TOLERANCE)


def overlapping(matrix: Matrix, budget: Budget) -> Bools:
    """The rows that can have a positive multiplier, which are those that no direction separates.

    Each multiplier is split into a part up to 1, which is maximised, and a surplus.
    """
    from scipy.sparse import csr_array, hstack

    size, transposed = matrix.shape[0], csr_array(matrix.T)
    cost, upper = np.repeat([-1.0, 0.0], size), np.repeat([1.0, INFINITY], size)
    lp = Lp(cost, np.zeros(2 * size), upper)
    lp.add_rows(hstack([transposed, transposed]), 0.0, 0.0)
    if (solution := lp.solve(budget)) is None:
        raise SolverFailure("the LP solver failed")
    return solution.values[:size] > 0.5
