"""Every test that a rule with the fewest errors can need, in the form that a branch and bound takes them.

A scale is one way to test a column. An ordered scale has thresholds in one direction, with the missing cells
inside or outside. A set scale has every set of a column's values.

Lemma: a test may reject any value that no positive has, and accept any that no negative has. So a threshold
lies just below a positive and above some negative, and a set has to decide only the values with both labels.
A threshold that accepts every row, or none, belongs to no rule that needs all its tests.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array, Bools, Indices, from_words, to_words
from consistency.core.budget import Budget
from consistency.core.chains import rank_column
from consistency.core.kernels import CORES
from consistency.core.sample import Kind, Sample
from consistency.core.words import LANES, Words, rounded_down, rounded_up

NO_SET = -1
IS_SET, SIZE, FIRST_STEP = range(3)  # the columns of `Scales.table`
COSTS, PRESENT = range(2)  # the rows of `Layout.words`: each word's cost, and its bits that stand for a row
_BITS, _COST_BITS, _NO_LIMIT = 64, 31, 1 << 61
_MAIN_VALUES = 8  # A main set has at least this many values,
_MAIN_TERMS = 8  # in a form of at most this many terms.
_BATCH = 1 << 16  # forms
_KEPT_LAYOUT_BYTES = 1 << 26
_CACHE_BYTES, _LEAST_LINES = 1 << 23, 64  # of the steps that one core keeps for one layout


class Scale(NamedTuple):
    """Each row's level on one scale.

    An ordered scale has `size` tests, and test i accepts the rows whose level is above i. A set scale has
    `size` values with both labels, the commonest first. The positives of the others have the level `size`,
    and their negatives the next.
    """

    column: int
    is_set: bool
    size: int
    levels: Array


class Scales:
    """The distinct scales of a table, in `all`. The sets come last, by their number of values.

    A kernel reads `table`, which has a row for each scale, and `shares`, which has the share of the rows that
    are still undecided at each step. Its costs are rounded down, so that it misses no rule below a limit.
    """

    def __init__(self, sample: Sample, costs: Array, budget: Budget) -> None:
        distinct: dict[tuple[bool, bytes], Scale] = {}
        for j, column in enumerate(sample.columns):
            budget.check(0)
            ranks = rank_column(sample, j)[0]
            is_set = column.kind is not Kind.NUMERIC and np.count_nonzero(np.bincount(ranks)) > 2
            for scale in [_of_values(j, ranks, sample.y)] if is_set else _of_thresholds(j, ranks, sample.y):
                distinct.setdefault((scale.is_set, scale.levels.tobytes()), scale)
            limits.check_working_memory(8 * len(sample) * len(distinct))
        self.all = sorted(distinct.values(), key=lambda scale: scale.is_set * (1 + scale.size))
        sizes = np.array([scale.size for scale in self.all], np.int64)
        are_sets = np.array([scale.is_set for scale in self.all], np.int64)
        self.table = np.column_stack([are_sets, sizes, np.cumsum(sizes + 1) - sizes - 1])
        self.shares = np.concatenate([[], *map(_undecided, self.all)])
        self.positives, self.negatives = int(costs[sample.y].sum()), int(costs[~sample.y].sum())
        self._y, self._budget, self._layouts = sample.y, budget, dict[int, Layout]()
        rounded, shift = rounded_down(costs)
        more = max(0, int(rounded.max()).bit_length() - _COST_BITS)
        self._costs, self._shift = rounded >> more, shift + more

    def limits(self, lost: int | None, taken: int | None, errors: int | None, nodes: int) -> Array:
        """A kernel's limits on the lost positives, the taken negatives, their sum, and a form's nodes."""
        rounded = (
            _NO_LIMIT if x is None else rounded_up(max(0, x), self._shift) for x in (lost, taken, errors)
        )
        return np.array([*(min(limit, _NO_LIMIT) for limit in rounded), nodes])

    def mains(self, forms: Array, terms: int) -> Array:
        """For each form its largest set, if that has too many values to branch on, and otherwise `NO_SET`."""
        last = forms.max(axis=1)
        is_main = (self.table[last, IS_SET] * self.table[last, SIZE] >= _MAIN_VALUES) & (terms <= _MAIN_TERMS)
        return np.where(is_main, last, NO_SET)

    def layout(self, main: int) -> "Layout":
        if main not in self._layouts:
            if sum(layout.bytes for layout in self._layouts.values()) > _KEPT_LAYOUT_BYTES:
                self._layouts.clear()
            self._layouts[main] = Layout(self.all, self._y, self._costs, main, self._budget)
        return self._layouts[main]

    def depth(self, forms: Array, layout: "Layout", nodes: int) -> int:
        """More than the splits on any path of these forms. Unless `nodes` is 0, none takes more nodes."""
        splits = np.where(self.table[:, IS_SET], self.table[:, SIZE], np.frexp(self.table[:, SIZE])[1])
        most = int((splits[forms] * (forms != layout.main)).sum(axis=1).max())
        depth = 2 + (min(most, nodes) if nodes else most)
        limits.check_working_memory(2 * CORES * depth * layout.words[0].nbytes)
        return depth


def extensions(starts: Array, parts: Array, first: Indices) -> Iterator[tuple[Array, Indices]]:
    """Each start, followed by each of the parts from its own `first` on.

    Yield batches, with the parts' positions.
    """
    offsets = np.append(0, np.cumsum(np.maximum(0, len(parts) - first)))
    for begin in range(0, offsets[-1], _BATCH):
        numbers = np.arange(begin, min(begin + _BATCH, offsets[-1]))
        owners = np.searchsorted(offsets, numbers, "right") - 1
        positions = first[owners] + numbers - offsets[owners]
        yield np.column_stack([starts[owners], parts[positions]]), positions


def _undecided(scale: Scale) -> Array:
    counts = np.bincount(scale.levels, minlength=scale.size + 1)[: scale.size + 1] / len(scale.levels)
    return 1 - counts.cumsum() + counts * scale.is_set


def _of_thresholds(j: int, ranks: Indices, y: Bools) -> Iterator[Scale]:
    """The ordered scales of a column, whose missing cells have the rank 0."""
    top, is_missing = ranks.max() + 1, ranks == 0
    for direction in (ranks, top - ranks):
        for missing_rank in (0, top) if is_missing.any() else (0,):
            own = np.where(is_missing, missing_rank, direction)
            held = np.unique(own[y])
            rejected = np.searchsorted(np.sort(own[~y]), held)
            if len(cuts := held[np.diff(rejected, prepend=0) > 0]):
                yield Scale(j, False, len(cuts), np.searchsorted(cuts, own, "right").astype(np.int32))


def _of_values(j: int, ranks: Indices, y: Bools) -> Scale:
    positives, rows = np.bincount(ranks, y), np.bincount(ranks)
    mixed = np.flatnonzero((positives > 0) & (positives < rows))
    levels = np.where(positives > 0, len(mixed), len(mixed) + 1).astype(np.int32)
    levels[mixed[np.argsort(-rows[mixed], kind="stable")]] = np.arange(len(mixed))
    return Scale(j, True, len(mixed), levels[ranks])


class Layout:
    """The rows as bits: the positives' words, and from `middle` on the negatives', each in whole `LANES`.

    All the rows of a word have one cost, and one level of the `main` set scale. The words of a label and a
    level v run from `starts[label, v]`, where label 0 is the positive one. `rows` has each bit's row, or −1.
    """

    def __init__(self, scales: list[Scale], y: Bools, costs: Array, main: int, budget: Budget) -> None:
        self.main, self._size = main, len(y)
        levels = np.zeros(len(y), int) if main == NO_SET else scales[main].levels
        self.starts = np.zeros((2, levels.max() + 2), np.int64)
        word_bytes = _BITS * (16 + 4 * len(scales)) + 16 * CORES * _LEAST_LINES  # in rows, levels and caches
        rows, word_costs = [], list[int]()
        for label, is_own in enumerate((y, ~y)):
            own = np.flatnonzero(is_own)[np.argsort(levels[is_own], kind="stable")]
            for level, part in enumerate(
                np.split(own, np.searchsorted(levels[own], range(1, levels.max() + 1)))
            ):
                self.starts[label, level] = len(word_costs)
                if len(part):
                    words = Words(costs[part])
                    rows.append(np.append(part, -1)[words.rows()])
                    word_costs += words.costs.tolist()
                    budget.check(0)
                    limits.check_working_memory(len(word_costs) * word_bytes)
            self.starts[label, -1], padding = len(word_costs), -len(word_costs) % LANES
            rows.append(np.full(padding * _BITS, -1))
            word_costs += [0] * padding
        self.rows, self.middle = np.concatenate(rows), int(self.starts[1, 0])
        self.words = np.array([np.array(word_costs, np.uint64), to_words(self.rows >= 0)])
        self.levels = np.array([np.append(scale.levels, np.int32(-1))[self.rows] for scale in scales])
        steps, size = sum(scale.size + 1 for scale in scales), self.words.shape[1]
        lines = 1 << min(steps, max(_LEAST_LINES, _CACHE_BYTES // (8 * size))).bit_length()
        self.caches = [(np.empty((lines, size), np.uint64), np.full(lines, -1)) for _ in range(CORES)]
        self.bytes = self.levels.nbytes + CORES * self.caches[0][0].nbytes

    def unpacked(self, words: Array) -> Bools:
        """A bitset in this layout as a mask over the rows."""
        mask = np.zeros(self._size, bool)
        mask[self.rows[from_words(words & self.words[PRESENT], len(self.rows))]] = True
        return mask
