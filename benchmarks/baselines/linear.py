"""Textbook methods for halfspaces, in floating point."""

import math
from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Bools, Floats
from consistency.core.linear import Design
from consistency.core.sparse import Sparse

from ..generators import Problem
from ..suite import Inapplicable, Outcome, separated_numbers

TOLERANCE = 1e-6  # The solver takes a number this near to an integer for that integer.
BIG_M = 1e4  # Times the tolerance, this stays well below the margin of 1.


class Points(NamedTuple):
    X: Floats
    y: Bools

    def signed(self) -> Floats:
        """The rows y·(x, 1) for y = ±1, which a halfspace that fits makes all positive."""
        return np.column_stack([self.X, np.ones(len(self.X))]) * np.where(self.y, 1.0, -1.0)[:, None]

    def standardised(self) -> "Points":
        spread = self.X.std(axis=0)
        return Points((self.X - self.X.mean(axis=0)) / np.where(spread > 0, spread, 1), self.y)


def points(problem: Problem) -> Points:
    if problem.concept_class != "halfspace":
        raise Inapplicable("it takes only halfspaces")
    sample = problem.sample()
    return Points(Design(sample).matrix, sample.y)


def signed_rows(problem: Problem) -> Sparse:
    """The rows y·(x, 1) as a sparse matrix."""
    sample = problem.sample()
    return (Design(sample).by_rows * np.where(sample.y, 1.0, -1.0)[:, None]).tocsr()


def sparse_lp(rows: Sparse, limit: float) -> Outcome:
    from scipy.optimize import linprog

    result = linprog(np.zeros(rows.shape[1]), -rows, -np.ones(rows.shape[0]), bounds=(None, None))
    return Outcome({0: "consistent", 2: "inconsistent"}.get(result.status, "unknown"), detail=result.message)


def separating_lp(rows: Sparse, limit: float) -> Outcome:
    """Maximise Σt over t ≤ y(w·x + b) and 0 ≤ t ≤ 1. The separated rows are those with t = 1."""
    from scipy import sparse
    from scipy.optimize import linprog

    count, width = rows.shape
    cost, bounds = (
        np.repeat([0, -1], [width, count]),
        np.repeat([[-np.inf, np.inf], [0, 1]], [width, count], 0),
    )
    result = linprog(cost, sparse.hstack([-rows, sparse.eye_array(count)]), np.zeros(count), bounds=bounds)
    if result.x is None:
        return Outcome("unknown", detail=result.message)
    separated = np.flatnonzero(result.x[width:] > 0.5).tolist()
    verdict = {0: "overlap", count: "complete"}.get(len(separated), "quasi-complete")
    return Outcome(verdict, numbers=separated_numbers(separated))


def scipy_lp(problem: Points, limit: float) -> Outcome:
    return sparse_lp(problem.signed(), limit)


def pulp_lp(problem: Points, limit: float) -> Outcome:
    import pulp

    rows, model = problem.signed(), pulp.LpProblem("halfspace")
    weights = [model.add_variable(f"w{j}") for j in range(rows.shape[1])]
    model += 0 * weights[0]
    for row in rows.tolist():
        model += pulp.lpSum(weight * cell for weight, cell in zip(weights, row, strict=True)) >= 1
    result = model.solve(pulp.HiGHS(msg=False))
    status = getattr(result, "status", result)  # PuLP 4 wraps the code that PuLP 3 returns.
    return Outcome({1: "consistent", -1: "inconsistent"}.get(status, "unknown"))


def big_m(problem: Points, limit: float) -> Outcome:
    """Minimise Σz over y(w·x + b) ≥ 1 − Mz. The upper bound is the errors that its halfspace really makes."""
    from scipy import sparse
    from scipy.optimize import milp

    rows = problem.standardised().signed()
    count, width = rows.shape
    dropped = np.arange(width + count) >= width
    result = milp(
        dropped.astype(float),
        integrality=dropped,
        bounds=(np.where(dropped, 0, -np.inf), np.where(dropped, 1, np.inf)),
        constraints=(sparse.hstack([sparse.csr_array(rows), BIG_M * sparse.eye_array(count)]), 1, np.inf),
        options={"time_limit": limit},
    )
    if result.x is None:
        return Outcome("unknown", detail=result.message)
    lower = math.ceil(max(result.mip_dual_bound, 0) - TOLERANCE)
    return Outcome(None, lower, int((rows @ result.x[:width] <= 0).sum()), detail=result.message)


def logistic_regression(problem: Points, limit: float) -> Outcome:
    from sklearn.linear_model import LogisticRegression

    X, y = problem.standardised()
    return Outcome(upper=int((LogisticRegression(max_iter=1000).fit(X, y).predict(X) != y).sum()))
