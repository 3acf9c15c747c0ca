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
from consistency.core.linear import Design
from consistency.core.rules import Halfspace
from consistency.core.sample import Sample
from consistency.families.halfspace.cone import Cone
from consistency.families.halfspace.wide.descent import trimmed_hinges
from consistency.families.halfspace.wide.rows import ScaledRows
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
_LEAST_CURVATURE = 1e-6  # rows with less curvature are left out of the Hessian
_LOGISTIC_RIDGE, _ROBUST_RIDGE, _RELATIVE_RIDGE = 1e-6, 1e-4, 1e-10
_HALVINGS = 20
_SEARCHED_AXES = 200
_ZERO = 1e-12
_NARROWEST_INTERVAL = 1e-9  # relative to its distance; a narrower one may be a rounding error
_LEAST_LIKELIHOOD, _LARGEST_EXPONENT = 1e-300, 600  # these keep log and exp finite
_HESSIAN_WORK = 3e-11  # the estimated seconds of one multiplication in the Hessian


def halfspaces(
    sample: Sample, weights: Floats, intercept: bool, budget: Budget, together: int = 1
) -> Iterator[Halfspace | None]:
    if (design := Design(sample)).is_sparse:
        rows = ScaledRows(design, sample.y, intercept)
        yield from (rows.rounded(v, budget) for v in trimmed_hinges(rows.matrix, weights, budget))
    cone = Cone(design, sample.y, intercept)
    for v in few_errors(cone.floats(np.arange(len(sample))), weights, budget, together):
        yield None if v is None else cone.rule(cone.to_exact(v))


def few_errors(rows: Floats, weights: Array, budget: Budget, together: int = 1) -> Iterator[Floats | None]:
    """Yield directions v with ever less weight on the rows where row·v ≤ 0, and None between steps.

    Each run of `together` rows has one weight, and counts as one error if any of them is wrong.
    """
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
                v = _line_searches(rows, weights[::together], v, rng, budget)
            is_wrong = (rows @ v <= _ZERO * np.abs(v).max()).reshape(-1, together).any(axis=1)
            errors = weights[::together][is_wrong].sum()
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
    """Along each axis in turn, move to the interval with the fewest errors. A weight is for a run of rows."""
    v, margins = v.copy(), rows @ v
    for axis in rng.permutation(len(v))[:_SEARCHED_AXES].tolist():
        budget.check(work.SHORT_STEP + len(rows) * work.SORTED_CELL)
        low, high = _right_between(margins.reshape(len(weights), -1), rows[:, axis].reshape(len(weights), -1))
        starts, stops = (low < high) & (low > -np.inf), (low < high) & (high < np.inf)
        if not len(crossings := np.append(low[starts], high[stops])):
            continue
        order = np.argsort(crossings)
        ends = np.concatenate([[crossings.min() - 1], crossings[order], [crossings.max() + 1]])
        gained = np.concatenate([[0], np.cumsum(np.append(weights[starts], -weights[stops])[order])])
        middles = (ends[1:] + ends[:-1]) / 2
        gained[np.diff(ends) <= _NARROWEST_INTERVAL * (1 + np.abs(middles))] = -np.inf
        tied = np.flatnonzero(gained == gained.max())
        move = middles[tied[np.abs(middles[tied]).argmin()]]
        v[axis] += move
        margins += move * rows[:, axis]
    return v


def _right_between(margins: Floats, slopes: Floats) -> tuple[Floats, Floats]:
    """For each run of rows, the ends of the moves that leave all its margins positive."""
    is_moving = np.abs(slopes) > _ZERO
    crossings = -margins / np.where(is_moving, slopes, 1)
    low = np.where(is_moving & (slopes > 0), crossings, np.where(is_moving | (margins > 0), -np.inf, np.inf))
    return low.max(axis=1), np.where(is_moving & (slopes < 0), crossings, np.inf).min(axis=1)
