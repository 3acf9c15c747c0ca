"""Halfspaces with few errors: a logistic fit, then a loss that gives up on far-off rows."""

from collections.abc import Iterator

import numpy as np

from consistency.core.arrays import Array, Floats
from consistency.core.budget import Budget


def few_errors(rows: Floats, weights: Array, budget: Budget) -> Iterator[Floats | None]:
    """Yield directions v with ever less weight on the rows where row·v ≤ 0, and None between steps."""
    rng, best, fewest = budget.rng(), np.zeros(rows.shape[1]), np.inf
    rows = np.clip(rows, -1e6, 1e6)
    trial = 0
    while True:
        # Later trials start afresh on random weights, or reheat the best direction.
        afresh = trial % 3 == 0
        tilted = weights * (rng.exponential(size=len(rows)) ** rng.uniform(0.3, 2) if trial else 1.0)
        v = (
            np.zeros_like(best)
            if afresh
            else best * rng.uniform(1, 8) / (np.median(np.abs(rows @ best)) + 1e-12)
        )
        doubts = [0.0] * (12 if afresh else 0) + [0.05, 0.1, 0.2] + [0.3] * 24
        for step, doubt in enumerate(doubts):
            budget.check(2e-4 + rows.size * (2e-9 + rows.shape[1] * 3e-11))
            sharper = 1.2 if doubt == 0.3 else 1.0
            v = _newton_step(rows, tilted if step < len(doubts) - 20 else weights, v * sharper, doubt)
            if step == len(doubts) - 1:
                v = _line_searches(rows, weights, v, rng, budget)
            errors = weights[rows @ v <= 1e-12 * np.abs(v).max()].sum()
            improved = errors < fewest
            if errors <= fewest:
                best, fewest = v, errors
            yield v if improved else None
        trial += 1


def _newton_step(rows: Floats, weights: Array, v: Floats, doubt: float) -> Floats:
    """One damped step on −log(doubt + σ(row·v)): each label is taken to be wrong with some fixed chance."""

    def loss(margins: Floats) -> float:
        return float(weights @ -np.log(doubt + 1e-300 + _sigmoid(margins)))

    margins = rows @ v
    right = _sigmoid(margins)
    trust = weights * right / (doubt + right)
    curvature = trust * right * (1 - right)
    near = np.flatnonzero(curvature > 1e-6)
    scaled = rows[near] * np.sqrt(curvature[near, None])
    slope = rows.T @ (trust * (1 - right))
    ridge = 1e-4 if doubt else 1e-6
    step: Array
    if len(near) < len(v):
        step = (
            slope - scaled.T @ np.linalg.solve(scaled @ scaled.T + ridge * np.eye(len(near)), scaled @ slope)
        ) / ridge
    else:
        hessian = scaled.T @ scaled
        step = np.linalg.solve(hessian + np.diag(ridge + 1e-10 * hessian.diagonal()), slope)
    change, before = rows @ step, loss(margins)
    for halvings in range(20):
        if loss(margins + change / 2**halvings) < before:
            return v + step / 2**halvings
    return v


def _sigmoid(margins: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(margins, -600, 600)))


def _line_searches(
    rows: Floats, weights: Array, v: Floats, rng: np.random.Generator, budget: Budget
) -> Floats:
    """Along each axis in turn, move to the stretch with the fewest errors."""
    v, margins = v.copy(), rows @ v
    for axis in rng.permutation(len(v))[:200].tolist():
        budget.check(4e-5 + len(rows) * 5e-8)
        moving = np.flatnonzero(np.abs(rows[:, axis]) > 1e-12)
        if not len(moving):
            continue
        slopes = rows[moving, axis]
        crossings = -margins[moving] / slopes
        order = np.argsort(crossings)
        ends = np.concatenate([[crossings.min() - 1], crossings[order], [crossings.max() + 1]])
        gained = np.concatenate([[0], np.cumsum((np.sign(slopes) * weights[moving])[order])])
        middles = (ends[1:] + ends[:-1]) / 2
        gained[np.diff(ends) <= 1e-9 * (1 + np.abs(middles))] = -np.inf
        tied = np.flatnonzero(gained == gained.max())
        move = middles[tied[np.abs(middles[tied]).argmin()]]
        v[axis] += move
        margins += move * rows[:, axis]
    return v
