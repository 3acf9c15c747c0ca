"""Halfspaces with few errors: robust logistic regression, by graduated non-convexity.

A trial starts from a plain logistic fit, or from the best direction so far. Damped Newton steps then follow a
loss that allows for ever more label noise, and so gives up on rows far on the wrong side. Exact line searches
on the number of errors finish it. Every trial but the first perturbs the weights of the rows at random.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from consistency.core.arrays import Array, Floats
from consistency.core.budget import Budget
from consistency.solvers import work

_LARGEST_CELL = 1e6
_RESTART_PERIOD = 3  # one trial in this many starts from zero
_PERTURBATION = (0.3, 2)  # the range of the power to which the random weights are raised
_WARM_MARGIN = (1, 8)  # the range of the median margin to which the best direction is scaled
_FULL_NOISE = 0.3
_LOGISTIC_SCHEDULE = [0.0] * 12  # the label noise at each step
_ROBUST_SCHEDULE = [0.05, 0.1, 0.2] + [_FULL_NOISE] * 24
_UNPERTURBED_STEPS = 20  # the last steps of a trial use the true weights
_SHARPENING = 1.2  # scaling v up at each step brings the loss nearer to a count of errors
_LEAST_CURVATURE = 1e-6  # rows with less are left out of the Hessian
_LOGISTIC_RIDGE, _ROBUST_RIDGE, _RELATIVE_RIDGE = 1e-6, 1e-4, 1e-10
_HALVINGS = 20
_SEARCHED_AXES = 200
_ZERO = 1e-12
_NARROWEST_INTERVAL = 1e-9  # relative to its distance; a narrower one may be a rounding error
_LEAST_LIKELIHOOD, _LARGEST_EXPONENT = 1e-300, 600  # these keep log and exp finite
_HESSIAN_WORK = 3e-11  # for each multiplication


def few_errors(rows: Floats, weights: Array, budget: Budget) -> Iterator[Floats | None]:
    """Yield directions v with ever less weight on the rows where row·v ≤ 0, and None between steps."""
    rng, best, fewest = budget.rng(), np.zeros(rows.shape[1]), np.inf
    rows = np.clip(rows, -_LARGEST_CELL, _LARGEST_CELL)
    for trial in itertools.count():
        perturbed = weights * (rng.exponential(size=len(rows)) ** rng.uniform(*_PERTURBATION) if trial else 1)
        if trial % _RESTART_PERIOD == 0:
            v, schedule = np.zeros_like(best), _LOGISTIC_SCHEDULE + _ROBUST_SCHEDULE
        else:
            median_margin = np.median(np.abs(rows @ best)) + _ZERO
            v, schedule = best * rng.uniform(*_WARM_MARGIN) / median_margin, _ROBUST_SCHEDULE
        for step, noise in enumerate(schedule):
            budget.check(2 * work.STEP + rows.size * (work.CELL + rows.shape[1] * _HESSIAN_WORK))
            step_weights = perturbed if step < len(schedule) - _UNPERTURBED_STEPS else weights
            v = _newton_step(rows, step_weights, v * _SHARPENING if noise == _FULL_NOISE else v, noise)
            if step == len(schedule) - 1:
                v = _line_searches(rows, weights, v, rng, budget)
            errors = weights[rows @ v <= _ZERO * np.abs(v).max()].sum()
            improved = errors < fewest
            if errors <= fewest:
                best, fewest = v, errors
            yield v if improved else None


def _newton_step(rows: Floats, weights: Array, v: Floats, noise: float) -> Floats:
    """One damped step on −log(noise + σ(row·v)): each label is taken to be wrong with some fixed chance."""

    def loss(margins: Floats) -> float:
        return float(weights @ -np.log(noise + _LEAST_LIKELIHOOD + _sigmoid(margins)))

    margins = rows @ v
    right = _sigmoid(margins)
    posterior = weights * right / (noise + right)
    curvature = posterior * right * (1 - right)
    near = np.flatnonzero(curvature > _LEAST_CURVATURE)
    scaled = rows[near] * np.sqrt(curvature[near, None])
    slope = rows.T @ (posterior * (1 - right))
    ridge = _ROBUST_RIDGE if noise else _LOGISTIC_RIDGE
    step: Array
    if len(near) < len(v):  # the Woodbury identity gives a smaller system
        gram = scaled @ scaled.T + ridge * np.eye(len(near))
        step = (slope - scaled.T @ np.linalg.solve(gram, scaled @ slope)) / ridge
    else:
        hessian = scaled.T @ scaled
        step = np.linalg.solve(hessian + np.diag(ridge + _RELATIVE_RIDGE * hessian.diagonal()), slope)
    change, before = rows @ step, loss(margins)
    for halvings in range(_HALVINGS):
        if loss(margins + change / 2**halvings) < before:
            return v + step / 2**halvings
    return v


def _sigmoid(margins: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(margins, -_LARGEST_EXPONENT, _LARGEST_EXPONENT)))


def _line_searches(
    rows: Floats, weights: Array, v: Floats, rng: np.random.Generator, budget: Budget
) -> Floats:
    """Along each axis in turn, move to the interval with the fewest errors."""
    v, margins = v.copy(), rows @ v
    for axis in rng.permutation(len(v))[:_SEARCHED_AXES].tolist():
        budget.check(work.SHORT_STEP + len(rows) * work.SORTED_CELL)
        moving = np.flatnonzero(np.abs(rows[:, axis]) > _ZERO)
        if not len(moving):
            continue
        slopes = rows[moving, axis]
        crossings = -margins[moving] / slopes
        order = np.argsort(crossings)
        ends = np.concatenate([[crossings.min() - 1], crossings[order], [crossings.max() + 1]])
        gained = np.concatenate([[0], np.cumsum((np.sign(slopes) * weights[moving])[order])])
        middles = (ends[1:] + ends[:-1]) / 2
        gained[np.diff(ends) <= _NARROWEST_INTERVAL * (1 + np.abs(middles))] = -np.inf
        tied = np.flatnonzero(gained == gained.max())
        move = middles[tied[np.abs(middles[tied]).argmin()]]
        v[axis] += move
        margins += move * rows[:, axis]
    return v
