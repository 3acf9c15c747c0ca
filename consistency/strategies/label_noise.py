"""The chance that a label which differs from the rule's is itself the one that is wrong.

A row's label differs from the rule's with the chance ρ + (1 − 2ρ)·q. Here q is the chance that the rule is
mistaken about the row, and ρ is the rate of labels that are simply wrong, which nothing can foresee. So ρ is
the rate of disagreement on the rows where the rule is surest. By Bayes' rule, a label that differs is wrong
with the chance ρ(1 − q) / (ρ + (1 − 2ρ)·q).
"""

import numpy as np

from consistency.core.arrays import Bools, Floats, Indices

_HIGHEST_NOISE = 0.1  # More disagreement than this is not put down to wrong labels.
_MODEST_NOISE = 0.01  # nor more than this, if only the terms' records speak and the rule is a rough one
_LEAST_CHANCE = 1e-4
_LEAST_SUREST_SHARE = 0.1  # of the rows, from which ρ is estimated
_STANDARD_ERRORS = 2
_CHANCE_FACTOR = 1.2  # The lowest of many limits falls short of the true rate by up to this much.
_STEPS, _LONGEST_STEP = 30, 1.0
_INTERCEPT_PRECISION = 0.02  # of its normal prior; that of each other coefficient is 1


def scores(
    is_wrong: Bools,
    says: Indices,
    parts: Indices,
    counts: Floats,
    chances: Floats | None,
    units: Indices | None,
    *,
    is_policy: bool,
) -> Floats:
    """For each row, the chance that its label is wrong if it differs from the rule's.

    The rule gives each row the label in `says`, by its part in `parts`. `counts` are the times that each row
    was observed, and `chances[model, row, label]` a second opinion. The other rows of a row's unit, such as
    its copies, have a say too. A rule that `is_policy` has a ρ for each of its labels, since people may
    override a policy in one direction only.
    """
    doubts = [((np.bincount(parts, counts * is_wrong) + 0.5) / (np.bincount(parts, counts) + 1))[parts]]
    if chances is not None:
        doubts += list(1 - chances[:, np.arange(len(says)), says].astype(float))
    odds = np.clip(doubts, _LEAST_CHANCE, 1 - _LEAST_CHANCE)
    sources = list(np.log(odds / (1 - odds)))
    if units is not None:
        wrong, right = (np.bincount(units, own)[units] - own for own in (is_wrong, ~is_wrong))
        sources.append(np.log((wrong + 0.5) / (right + 0.5)))
    evidence = np.column_stack([*sources, np.ones(len(says))])
    noise = np.zeros(len(says))
    sureness = _mistaken(evidence, is_wrong, counts, noise)
    highest = _MODEST_NOISE if chances is None and not is_policy else _HIGHEST_NOISE
    for rows in (says == label for label in np.unique(says)) if is_policy else [says >= 0]:
        noise[rows] = min(highest, _floor(sureness[rows], is_wrong[rows], counts[rows]))
    mistaken = _mistaken(evidence, is_wrong, counts, noise)
    return noise * (1 - mistaken) / (noise + (1 - 2 * noise) * mistaken)


def _floor(doubt: Floats, is_wrong: Bools, counts: Floats) -> float:
    """The rate of disagreement on the surest rows: on as many as give it the lowest upper confidence limit.

    If that limit is about the rate on all the rows, then the doubts foresee nothing, and all the rows count.
    """
    ties = np.unique(doubt, return_inverse=True)[1]
    rows, wrong = (np.bincount(ties, own).cumsum() for own in (counts, counts * is_wrong))
    limits = (wrong + _STANDARD_ERRORS * np.sqrt(wrong) + _STANDARD_ERRORS**2) / rows
    end = int(np.where(rows >= _LEAST_SUREST_SHARE * rows[-1], limits, np.inf).argmin())
    if wrong[-1] / rows[-1] <= _CHANCE_FACTOR * limits[end]:
        end = len(rows) - 1
    return float((wrong[end] + 0.5) / (rows[end] + 1))


def _mistaken(evidence: Floats, is_wrong: Bools, counts: Floats, noise: Floats) -> Floats:
    """Fit q as a logistic function of the evidence, by Fisher scoring.

    The prior takes the mean of the log odds.
    """
    sources = evidence.shape[1] - 1
    prior, precision = (
        np.append(np.full(sources, 1 / sources), 0),
        np.append(np.ones(sources), _INTERCEPT_PRECISION),
    )
    weights = prior.copy()
    for _ in range(_STEPS):
        mistaken = np.clip((1 + np.tanh(evidence @ weights / 2)) / 2, 1e-9, 1 - 1e-9)
        differs, slope = noise + (1 - 2 * noise) * mistaken, (1 - 2 * noise) * mistaken * (1 - mistaken)
        factors = counts * slope / (differs * (1 - differs))
        gradient = evidence.T @ (factors * (is_wrong - differs)) - precision * (weights - prior)
        step = np.linalg.solve((evidence.T * (factors * slope)) @ evidence + np.diag(precision), gradient)
        weights += step / max(1, np.abs(step).max() / _LONGEST_STEP)
    return mistaken
