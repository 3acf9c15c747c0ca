"""Bitsets over weighted rows, laid out so that a set's weight takes one popcount for each word."""

import numpy as np

from consistency.core.arrays import Array, to_bits, to_words

LANES = 8  # the words that a kernel takes at once
_BITS = 64
_EXACT_COSTS, _EXACT_TOTAL = 32, 1 << 60  # this few distinct costs, with such a sum, are never rounded
_KEPT_BITS = 14  # the bits of an average cost that survive, when costs must be rounded


class Words:
    """Packs rows into 64-bit words, so that all the rows in one word have the same cost, which is in `costs`.

    Rows are grouped by cost, or else a row has a bit for each binary digit of its cost, if that is shorter.
    """

    def __init__(self, costs: Array) -> None:
        values, counts = np.unique(costs, return_counts=True)
        digits = [1 << place for place in range(int(costs.max(initial=0)).bit_length())]
        by_digit = [(digit, np.flatnonzero(costs & digit)) for digit in digits]
        by_digit.append((0, np.flatnonzero(costs == 0)))
        if (-(-counts // _BITS)).sum() <= sum(-(-len(rows) // _BITS) for _, rows in by_digit):
            groups = [(value, np.flatnonzero(costs == value)) for value in values.tolist()]
        else:
            groups = [group for group in by_digit if len(group[1])]
        groups = groups or by_digit  # with no rows, there is one empty word
        self._groups = [rows for _, rows in groups]
        sizes = [max(1, -(-len(rows) // _BITS)) for rows in self._groups]
        self.costs = np.repeat(np.array([cost for cost, _ in groups], costs.dtype), sizes)

    def rows(self) -> Array:
        """The row that each bit stands for, or −1."""
        padded = (
            np.append(rows, np.full(-len(rows) % _BITS if len(rows) else _BITS, -1)) for rows in self._groups
        )
        return np.concatenate(list(padded))

    def packed(self, masks: Array) -> Array:
        """Pack the last axis, which has an entry for each row."""
        return np.concatenate([to_words(masks.take(rows, axis=-1)) for rows in self._groups], axis=-1)

    def weight(self, words: Array) -> Array:
        return np.bitwise_count(words) @ self.costs

    def union_weights(self, these: Array, those: Array) -> Array:
        """The weight of the union of each of these sets with each of those."""
        total = np.zeros((len(these), len(those)), self.costs.dtype)
        for a, b, cost in zip(these.T, those.T.copy(), self.costs.tolist(), strict=True):
            counts = np.bitwise_count(a[:, None] | b)
            total += counts if cost == 1 else counts.astype(total.dtype) * cost
        return total


class WeighedBits:
    """Sets of labelled rows as Python integers, weighed exactly.

    `others[label]` has the rows of every other label.
    """

    def __init__(self, y: Array, costs: Array) -> None:
        self.everyone = (1 << len(y)) - 1
        values = np.unique(costs).tolist()
        by_value = [(value, to_bits(costs == value)) for value in values[: _BITS + 1]]
        digits = (1 << place for place in range(values[-1].bit_length()))
        by_digit = [(digit, to_bits((costs & digit) > 0)) for digit in digits]
        groups = by_value if len(values) <= min(_BITS, len(by_digit)) else by_digit
        labelled = [to_bits(y == label) for label in range(int(y.max()) + 1)]
        self._labels = len(labelled)
        self._groups = [
            (label, cost, rows & own) for label, own in enumerate(labelled) for cost, rows in groups
        ]
        self.others = [self.everyone ^ own for own in labelled if own]

    def by_label(self, rows: int) -> list[int]:
        weights = [0] * self._labels
        for label, cost, own in self._groups:
            weights[label] += cost * (rows & own).bit_count()
        return weights

    def minority(self, rows: int) -> int:
        """The least that it costs to give all these rows one label."""
        weights = self.by_label(rows)
        return sum(weights) - max(weights)


def rounded_down(costs: Array) -> tuple[Array, int]:
    """Costs that a kernel can add, and the number of bits that each has lost."""
    total = int(costs.sum())
    exact = total < _EXACT_TOTAL and len(np.unique(costs)) <= _EXACT_COSTS
    shift = 0 if exact else max(0, (total // len(costs)).bit_length() - _KEPT_BITS)
    return (costs >> shift).astype(np.int64), shift


def rounded_up(bound: int, shift: int) -> int:
    """A bound for the rounded-down costs that excludes nothing which the true bound allows."""
    return -(-bound >> shift)
