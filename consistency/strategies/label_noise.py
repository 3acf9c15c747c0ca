"""The chance that a label which differs from the rule's is itself the one that is wrong.

A row's label differs from the rule's with the chance ρ + (1 − 2ρ)·q. Here q is the chance that the rule is
mistaken about the row, and ρ is the rate of labels that are simply wrong, which nothing can foresee. It is
taken as high as the profile likelihood allows. By Bayes' rule, a label that differs is wrong
with the chance ρ(1 − q) / (ρ + (1 − 2ρ)·q).
"""

import numpy as np

from consistency.core.arrays import Bools, Floats, Indices

_HIGHEST_NOISE = 0.1  # More disagreement than this is not put down to wrong labels.
_MODEST_NOISE = 0.01  # nor more than this, if only the terms' records speak and the rule is a rough one
_LEAST_CHANCE = 1e-4
# The shares of the disagreement that are tried for ρ.
_NOISE_SHARES = (1, 0.85, 0.7, 0.55, 0.4, 0.3, 0.2, 0.1, 0.05, 0.02, 0.005)
_SLACK_NATS = 2.0  # the usual 95% interval of a profile likelihood
_POLICY_SLACK_NATS = (
    6.0  # A policy's few exceptions are easily fitted by chance, so more must speak against them.
)
_STEPS = 20
_LONGEST_STEP, _SHORTEST_STEP = 1.0, 0.02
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
    groups = says if is_policy else np.zeros_like(says)
    rates = (np.bincount(groups, counts * is_wrong) / np.maximum(1, np.bincount(groups, counts)))[groups]
    highest = _MODEST_NOISE if chances is None and not is_policy else _HIGHEST_NOISE
    fits = [
        _fit(evidence, is_wrong, counts, share * np.clip(rates, _LEAST_CHANCE, highest))
        for share in _NOISE_SHARES
    ]
    enough = max(likelihood for likelihood, _ in fits) - (_POLICY_SLACK_NATS if is_policy else _SLACK_NATS)
    return next(own for likelihood, own in fits if likelihood >= enough)


def _fit(evidence: Floats, is_wrong: Bools, counts: Floats, noise: Floats) -> tuple[float, Floats]:
    """Fit q as a logistic function of the evidence, by Fisher scoring.

    Return the log-likelihood and the scores.

    The prior takes the mean of the sources' log odds.
    """
    sources = evidence.shape[1] - 1
    prior = np.append(np.full(sources, 1 / sources), 0)
    precision, weights = np.append(np.ones(sources), _INTERCEPT_PRECISION), prior.copy()
    for _ in range(_STEPS):
        mistaken = np.clip((1 + np.tanh(evidence @ weights / 2)) / 2, 1e-9, 1 - 1e-9)
        differs, slope = noise + (1 - 2 * noise) * mistaken, (1 - 2 * noise) * mistaken * (1 - mistaken)
        factors = counts * slope / (differs * (1 - differs))
        gradient = evidence.T @ (factors * (is_wrong - differs)) - precision * (weights - prior)
        step = np.linalg.solve((evidence.T * (factors * slope)) @ evidence + np.diag(precision), gradient)
        if (length := np.abs(step).max()) < _SHORTEST_STEP:
            break
        weights += step / max(1, length / _LONGEST_STEP)
    return float(counts @ np.log(np.where(is_wrong, differs, 1 - differs))), noise * (1 - mistaken) / differs
