"""Measures of association: how alike related rows are, and how much a test says, beyond what chance gives."""

from collections.abc import Sequence

import numpy as np

from consistency.core.arrays import Array, Floats, Indices

Pairs = tuple[Indices, Indices]  # The rows at the same position in each are related.
_MOST_PAIRS = 5000
_TINY = 1e-9
_CROWD_SHARE, _CROWD_FACTOR = 0.05, 10  # of all the rows, and of the mean size of a group


def coded(values: Array) -> Indices:
    """A number from 0 up for each distinct value, in their order. All the missing ones share the last."""
    return np.unique(values, return_inverse=True)[1]


def combined(columns: Sequence[Indices]) -> Indices:
    """A number for each distinct combination of codes."""
    codes = columns[0]
    for column in columns[1:]:
        codes = coded(codes * (column.max() + 1) + column)
    return codes


def split_up(groups: Indices, alone: Array) -> Indices:
    """The groups, with each of the rows in a mask taken out into a group of its own."""
    return coded(np.where(alone, len(groups) + np.arange(len(groups)), groups)) if alone.any() else groups


def without_crowds(groups: Indices) -> Indices:
    """Split up each group that dwarfs the others. Such a one is a default value, as "guest" is."""
    sizes = np.bincount(groups)
    most = max(_CROWD_SHARE * len(groups), _CROWD_FACTOR * sizes.mean())
    return split_up(groups, sizes[groups] > most)


def pairs_within(groups: Indices) -> Pairs:
    """Each row with the next of its group, thinned out on a large table."""
    order = np.argsort(groups, kind="stable")
    at = np.flatnonzero(np.diff(groups[order]) == 0)
    at = at[:: 1 + len(at) // _MOST_PAIRS]
    return order[at], order[at + 1]


def chance_agreement(codes: Indices) -> float:
    shares = np.bincount(codes) / max(1, len(codes))
    return float(shares @ shares)


def kappa(codes: Indices, pairs: Pairs) -> float:
    """Cohen's kappa: 1 if the two rows of every pair agree, and 0 if they do as often as by chance."""
    these, those = codes[pairs[0]], codes[pairs[1]]
    if not len(these) or (these == these[0]).all():
        return 0.0
    chance = chance_agreement(np.append(these, those))
    return (float(np.mean(these == those)) - chance) / (1 - chance)


def information(hits: Floats, alarms: Floats, own: float, others: float) -> Floats:
    """The log-likelihood ratio of a test in nats, or 0 if the label is no commoner inside it.

    The test takes `hits` of the label's `own` rows, and `alarms` of the `others`.
    """
    gain = log_likelihood(hits, alarms) + log_likelihood(own - hits, others - alarms)
    return np.where(hits * others > alarms * own, gain - log_likelihood(own, others), 0.0)


def log_likelihood(hits: Floats | float, others: Floats | float) -> Floats:
    """Of so many rows of two kinds, under their own rate."""
    total = np.maximum(hits + others, _TINY)
    return hits * np.log(np.maximum(hits, _TINY) / total) + others * np.log(np.maximum(others, _TINY) / total)
