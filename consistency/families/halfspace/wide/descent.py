"""Two convex problems whose optima decide separability, each solved by a truncated Newton method."""

from collections.abc import Iterator

import numpy as np

from consistency.core.arrays import Floats
from consistency.core.budget import Budget
from consistency.core.sparse import Matrix
from consistency.families.halfspace.newton import step_length
from consistency.families.halfspace.wide.rows import least_squares, times_rows

_HINGE_STEPS, _BARRIER_STEPS = 200, 60
_ROUGH, _FINE = 0.05, 1e-4  # tolerances of a step
_ENOUGH_MARGIN = 0.1
_STAGNATION = 1 - 1e-6  # a step that leaves this share of the loss is the last
_BISECTIONS, _LONGEST_STEP, _TO_BOUNDARY = 12, 1000.0, 0.99
_CONVERGED = 1e-9  # Newton's decrement
_RUNAWAY = 1e7  # a row whose slack has grown by this factor is taken to be separated
_NOISY_MARGIN = -0.1  # after each fit, a row with a smaller margin loses weight
_DISTRUST, _LEAST_TRUST = 0.3, 1e-6


def hinge(matrix: Matrix, budget: Budget, weights: Floats | None = None, v: Floats | None = None) -> Floats:
    """Minimise the squared hinge loss, or stop as soon as every margin is positive."""
    v = np.zeros(matrix.shape[1]) if v is None else v
    target = np.ones(matrix.shape[0]) if weights is None else np.sqrt(weights)
    matrix = matrix if weights is None else times_rows(target, matrix)
    slack, loss = target - matrix @ v, np.inf
    for _ in range(_HINGE_STEPS):
        inside = np.flatnonzero(slack > 0)
        before, loss = loss, float(slack[inside] @ slack[inside])
        if (slack < (1 - _ENOUGH_MARGIN) * target).all() or loss > _STAGNATION * before:
            break
        budget.progress(f"{np.count_nonzero(slack >= target):,} rows are on the wrong side")
        step = least_squares(matrix[inside], slack[inside], _ROUGH, budget)
        length = step_length(slack, change := matrix @ step)
        v, slack = v + length * step, slack - length * change
    return v


def trimmed_hinges(matrix: Matrix, weights: Floats, budget: Budget) -> Iterator[Floats]:
    """Fits that trust the rows on the wrong side less and less, with restarts from random weights."""
    rng, trust, v = budget.rng(), np.ones(len(weights)), None
    while True:
        yield (v := hinge(matrix, budget, weights * trust / weights.max(), v))
        is_doubtful = (margins := matrix @ v) < max(
            _NOISY_MARGIN, np.median(margins[margins <= 0].tolist() or 0)
        )
        trust[is_doubtful] *= _DISTRUST
        if not (trust[margins <= 0] > _LEAST_TRUST).any() or not is_doubtful.any():
            trust = rng.exponential(size=len(weights))


def balance(matrix: Matrix, start: Floats, budget: Budget) -> Floats:
    """Multipliers that sum the rows to zero in floats, by minimising −Σ log(1/start + matrix·v).

    The optimum has λ = 1 / (1/start + matrix·v). If there is none, some rows' slacks run away, and the
    search ends with zeros for those.
    """
    slack = 1 / start
    for _ in range(_BARRIER_STEPS):
        scaled = times_rows(1 / slack, matrix)
        change = scaled @ least_squares(scaled, np.ones(len(slack)), _FINE, budget)
        if (decrement := float(np.linalg.norm(change))) < _CONVERGED:
            return (1 - change) / slack
        slack = slack * (1 + change * (1 if decrement < 0.5 else _barrier_step(change)))
        if (is_separated := slack * start > _RUNAWAY).any():
            return np.where(is_separated, 0, 1 / slack)
    return 1 / slack


def _barrier_step(change: Floats) -> float:
    """The length that maximises Σ log(1 + length·change), by bisection."""
    low, high = 0.0, _TO_BOUNDARY / max(-change.min(), 1 / _LONGEST_STEP)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        low, high = (middle, high) if (change / (1 + middle * change)).sum() > 0 else (low, middle)
    return (low + high) / 2
