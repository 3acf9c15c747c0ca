"""A first direction, from Newton's method on the squared hinge loss.

Each step is one small linear solve, so it often separates the rows before the LP would have warmed up. When
it does not, the rows that it gets most wrong are where the LP starts.
"""

import numpy as np

from consistency.core.arrays import Floats, smallest
from consistency.core.budget import Budget
from consistency.families.halfspace.cone import System

_ROWS = 2500
_RIDGE = 1e-7


def approach(system: System, budget: Budget) -> tuple[Floats, Floats]:
    """Return a direction and every row's margin."""
    count = max(_ROWS, 15 * system.dimension, system.size // 60)
    rows, v = np.arange(0, system.size, max(1, system.size // count)), np.zeros(system.dimension)
    for _ in range(5):
        v, separated = _descend(np.clip(system.floats(rows), -1e4, 1e4), v, budget)
        margins = system.margins(v)
        if not separated or len(rows) == system.size or margins.min() > 0.05:
            break
        rows = smallest(margins, count)
        if margins[rows[0]] < -np.median(np.abs(margins[:count])) / 2:
            break  # a row so far on the wrong side will not come round
    return v, margins


def _descend(rows: Floats, v: Floats, budget: Budget) -> tuple[Floats, bool]:
    margins, loss = rows @ v, np.inf
    for _ in range(60):
        if margins.min() > 0.3:
            return v, True
        short = rows[margins < 1]
        budget.check(1e-4 + rows.size * 1e-9 + short.size * min(short.shape) * 5e-11)
        wanted = 1 - margins[margins < 1]
        before, loss = loss, float(wanted @ wanted)
        if loss > 0.995 * before:
            break
        wide = len(short) < len(v)
        gram = short @ short.T if wide else short.T @ short
        gram[np.diag_indices_from(gram)] += _RIDGE + 1e-11 * gram.trace()
        step = short.T @ np.linalg.solve(gram, wanted) if wide else np.linalg.solve(gram, wanted @ short)
        change = rows @ step
        length = _step_length(1 - margins, change)
        v, margins = v + length * step, margins + length * change
    return v, bool(margins.min() > 0)


def _step_length(wanted: Floats, change: Floats) -> float:
    length = 1.0
    for _ in range(4):
        short = wanted > length * change
        curvature = float(change[short] @ change[short])
        if curvature < 1e-12:
            break
        length = float(change[short] @ wanted[short]) / curvature
    return length
