"""A first direction, from Newton's method on the squared hinge loss.

Each step is one small linear solve, so it often separates the rows before the LP would have warmed up. When
it does not, the rows that it gets most wrong are where the LP starts.
"""

import numpy as np

from consistency.core.arrays import Floats, smallest
from consistency.core.budget import Budget
from consistency.families.halfspace.cone import System
from consistency.solvers import work

_LEAST_ROWS, _ROWS_PER_UNKNOWN, _WIDEST_STRIDE = 2500, 15, 60  # these set the size of the working set
_WORKING_SETS = 5
_LARGEST_CELL = 1e4
_TABLE_MARGIN, _WORKING_SET_MARGIN = 0.05, 0.3  # the margins at which to stop
_NEWTON_STEPS, _LINE_SEARCH_STEPS = 60, 4
_STAGNATION = 0.995  # a step that leaves this share of the loss is the last
_RIDGE, _RELATIVE_RIDGE = 1e-7, 1e-11
_LEAST_CURVATURE = 1e-12
_GRAM_WORK = 5e-11  # the estimated seconds of one multiplication in the Gram matrix


def first_direction(system: System, budget: Budget) -> tuple[Floats, Floats]:
    """Return a direction and every row's margin. Each round refits to the rows with the least margins."""
    count = max(_LEAST_ROWS, _ROWS_PER_UNKNOWN * system.dimension, system.size // _WIDEST_STRIDE)
    rows, v = np.arange(0, system.size, max(1, system.size // count)), np.zeros(system.dimension)
    for _ in range(_WORKING_SETS):
        working = system.floats(rows)
        v, separated = _descend(np.clip(working, -_LARGEST_CELL, _LARGEST_CELL, out=working), v, budget)
        margins = system.margins(v)
        if not separated or len(rows) == system.size or margins.min() > _TABLE_MARGIN:
            break
        rows = smallest(margins, count)
        if margins[rows[0]] < -np.median(np.abs(margins[:count])) / 2:
            break  # another round is unlikely to fix a row that is so far on the wrong side
    return v, margins


def _descend(rows: Floats, v: Floats, budget: Budget) -> tuple[Floats, bool]:
    margins, loss = rows @ v, np.inf
    for _ in range(_NEWTON_STEPS):
        if margins.min() > _WORKING_SET_MARGIN:
            return v, True
        near = np.flatnonzero(margins < 1)
        inside = rows if len(near) == len(rows) else rows.take(near, axis=0)
        budget.check(work.STEP + rows.size * work.PRODUCT_CELL + inside.size * min(inside.shape) * _GRAM_WORK)
        slack = 1 - margins[near]
        before, loss = loss, float(slack @ slack)
        if loss > _STAGNATION * before:
            break
        wide = len(inside) < len(v)
        gram = inside @ inside.T if wide else inside.T @ inside
        gram[np.diag_indices_from(gram)] += _RIDGE + _RELATIVE_RIDGE * gram.trace()
        step = inside.T @ np.linalg.solve(gram, slack) if wide else np.linalg.solve(gram, slack @ inside)
        change = rows @ step
        length = step_length(1 - margins, change)
        v, margins = v + length * step, margins + length * change
    return v, bool(margins.min() > 0)


def step_length(slack: Floats, change: Floats) -> float:
    length = 1.0
    for _ in range(_LINE_SEARCH_STEPS):
        inside = change * (slack > length * change)
        curvature = float(inside @ inside)
        if curvature < _LEAST_CURVATURE:
            break
        length = float(inside @ slack) / curvature
    return length
