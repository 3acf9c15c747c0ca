"""Finding the ratios and differences of two columns that a rule may need, such as debt / income.

A small decision tree is grown, so that a pair which matters only inside one term meets that term's rows. At
each node a pair is admitted if one threshold on it beats either of its columns by more than it costs to name
the pair among all that were tried, so that noise admits none. It must also beat a tree of depth two on those
columns, by half as much, so that a rectangle admits none.
"""

import heapq
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from consistency.core.arrays import Array, Floats, Indices
from consistency.core.budget import Budget
from consistency.core.kernels import Loader, side_by_side
from consistency.core.sample import Kind, Sample
from consistency.strategies.dependence.agreement import coded
from consistency.strategies.pairs.candidates import Pair, as_people_write, candidates
from consistency.strategies.trade_off.folds import Folds

KERNEL = "consistency.strategies.pairs.kernel"
_MOST_ROWS = 12_000  # A larger table is sampled, the rarer labels last.
_MOST_CELLS = 6_000_000  # rows × pairs
_EDGES, _EDGE_ROWS = 255, 2000  # Pairs are screened on this many quantiles, taken from about this many rows.
_MOST_NODES, _MOST_ADMITTED, _CHECKED = 32, 4, 3
_LEAST_SPLIT = 8.0  # nats; this and the next two are multiplied by the design effect
_MARGIN = 3.0  # nats beyond the cost of naming a pair and a node
_RATIO_PREMIUM = 2.0  # nats by which a ratio must beat the difference, which is the simpler
_LEAST_SHARE = 0.1  # of a pair's gain, which must be beyond that of its columns
_SMOOTHING_ROWS = 10  # A level's rate is drawn towards the mean by this many rows.


class _Node(NamedTuple):
    """The rows of a node, with repeats for counts: those of its commonest label, and the others."""

    hits: Indices
    others: Indices

    def parts(self, codes: Array, cut: int) -> tuple["_Node", "_Node"]:
        left = [(codes[rows] <= abs(cut)) & ((codes[rows] > 0) | (cut < 0)) for rows in self]
        return _Node(self.hits[left[0]], self.others[left[1]]), _Node(
            self.hits[~left[0]], self.others[~left[1]]
        )


def admitted(sample: Sample, folds: Folds, budget: Budget) -> list[list[Pair]]:
    """The pairs that each fold admits from its own training rows, and last those of the whole table."""
    nothing: list[list[Pair]] = [[] for _ in folds.training]
    if sum(column.kind is Kind.NUMERIC for column in sample.columns) < 2:
        return nothing
    screen = _Screen(sample, folds, Loader.of(KERNEL).module(budget), budget)
    if not screen.pairs or not (on_all := screen.admitted(folds.weights)):
        return nothing
    found = [*side_by_side(screen.admitted, folds.training[:-1]), on_all]
    written = {pair: form for own in found for pair, form in own.items()}
    return [[written[pair] for pair in own] for own in found]


class _Screen:
    def __init__(self, sample: Sample, folds: Folds, kernel: Any, budget: Budget) -> None:
        self._folds, self._kernel, self._budget = folds, kernel, budget
        self._rows = _sampled(sample.y.astype(np.intp), budget.rng())
        self._y, self._cells = (
            sample.y[self._rows].astype(np.intp),
            np.array(sample.rows(self._rows).T, order="C"),
        )
        self._categories = [j for j, column in enumerate(sample.columns) if column.kind is Kind.CATEGORICAL]
        self._ranks = np.array([_ranks(values) for values in self._cells])
        self._exact: dict[Pair, Array] = {}
        counts = np.arange(2 * _MOST_ROWS + 1)
        self._x_log_x = counts * np.log(np.maximum(counts, 1))
        gains = self._cuts(self._ranks, self._node(np.arange(len(self._y))))[0]
        self.pairs = candidates(sample.columns, self._cells, gains, _MOST_CELLS // len(self._y))
        if sample.origin.options.get("missing", "keep") != "keep":  # A zero divisor would change the rows.
            self.pairs = [pair for pair in self.pairs if pair.sign == "-" or sample.column(pair.right).all()]
        self._binned = np.empty((len(self.pairs), len(self._y)), np.uint16)
        for pair, codes in zip(self.pairs, self._binned, strict=True):
            budget.check(0)
            kernel.bin_values(values := pair.values(self._cells), _edges(values), codes)
        self._nat = folds.dependence.design_effect
        self._price = self._nat * (math.log(_MOST_NODES * max(1, len(self.pairs))) + _MARGIN)

    def admitted(self, weights: Floats) -> dict[Pair, Pair]:
        """The pairs that these rows admit, each with the form in which to write it."""
        counts = self._folds.observations(weights)[self._rows]
        repeats = np.ceil(counts * min(1, _MOST_ROWS / max(1, counts.sum()))).astype(np.intp)
        root = self._node(np.repeat(np.arange(len(counts)), repeats))
        columns, found = self._with_ordered_levels(root), dict[Pair, Pair]()
        queue = [(0.0, 0, root)]
        for number in range(1, _MOST_NODES + 1):
            if not queue or len(found) == _MOST_ADMITTED:
                break
            self._budget.check(0)
            node = heapq.heappop(queue)[2]
            gains, cuts = self._cuts(columns, node)
            if (pair := self._best_pair(node, columns, gains)) and pair not in found:
                found[pair] = self._written(pair, node)
                columns = np.vstack([columns, self._exact_ranks(pair)])
                gains, cuts = self._cuts(columns, node)
            if gains.max() > self._nat * _LEAST_SPLIT:
                for side, part in enumerate(node.parts(columns[gains.argmax()], cuts[gains.argmax()])):
                    child = self._node(np.concatenate(part))
                    if (impurity := self._impurity(child)) > self._price:
                        heapq.heappush(queue, (-impurity, 2 * number + side, child))
        return found

    def _best_pair(self, node: _Node, columns: Array, gains: Floats) -> Pair | None:
        """The pair that pays best for itself at this node, unless an admitted one does about as well."""
        parts = np.array([pair[1:] for pair in self.pairs])
        screened = self._cuts(self._binned, node, _EDGES + 2)[0]
        promising = np.flatnonzero(screened - gains[parts].max(axis=1) > self._price)
        first = [self.pairs[i] for i in promising[np.argsort(-screened[promising])[:_CHECKED]].tolist()]
        best, least = None, gains[len(self._ranks) :].max(initial=0) + self._price
        for pair in first:
            gain = self._cuts(self._exact_ranks(pair)[None], node)[0][0]
            gain -= self._nat * _RATIO_PREMIUM * (pair.sign == "/")
            if gain > least:
                beyond = gain - self._of_depth_two(columns[[pair.left, pair.right]], node)
                if beyond > max(self._price / 2, _LEAST_SHARE * gain):
                    best, least = pair, gain
        return best

    def _of_depth_two(self, columns: Array, node: _Node) -> float:
        def totals() -> Iterator[float]:
            for codes, gain, cut in zip(columns, *self._cuts(columns, node), strict=True):
                yield gain + sum(self._cuts(columns, part)[0].max() for part in node.parts(codes, cut))

        return max(totals())

    def _written(self, pair: Pair, node: _Node) -> Pair:
        codes, values = self._exact_ranks(pair), pair.values(self._cells)
        below, above = node.parts(codes, self._cuts(codes[None], node)[1][0])
        low = np.fmax.reduce(values[np.concatenate(below)], initial=-np.inf)
        high = np.fmin.reduce(values[np.concatenate(above)], initial=np.inf)
        totals = np.bincount(self._y)
        commonness = [totals[self._y[np.concatenate(part)]].mean() for part in (below, above)]
        return as_people_write(pair, self._cells, low, high, bool(commonness[1] < commonness[0]))

    def _with_ordered_levels(self, node: _Node) -> Array:
        """The columns' ranks, with each category's levels in the order of their rates on these rows."""
        columns, mean = self._ranks.copy(), len(node.hits) / max(1, len(node.hits) + len(node.others))
        for j in self._categories:
            hits, others = (np.bincount(columns[j, rows], minlength=columns[j].max() + 1) for rows in node)
            rates = (hits + _SMOOTHING_ROWS * mean) / (hits + others + _SMOOTHING_ROWS)
            rates[hits + others < _SMOOTHING_ROWS] = mean  # or a column of free text would fit any label
            columns[j] = 1 + coded(rates)[columns[j]]
        return columns

    def _exact_ranks(self, pair: Pair) -> Array:
        if pair not in self._exact:
            self._exact[pair] = _ranks(pair.values(self._cells))
        return self._exact[pair]

    def _node(self, rows: Indices) -> _Node:
        is_hit = self._y[rows] == np.bincount(self._y[rows], minlength=1).argmax()
        return _Node(rows[is_hit], rows[~is_hit])

    def _impurity(self, node: _Node) -> float:
        p, q = map(len, node)
        return float(self._x_log_x[p + q] - self._x_log_x[p] - self._x_log_x[q])

    def _cuts(self, codes: Array, node: _Node, bins: int = 0) -> tuple[Floats, Indices]:
        gains, cuts = np.empty(len(codes)), np.empty(len(codes), np.int64)
        self._kernel.best_cuts(codes, bins or int(codes.max()) + 1, *node, self._x_log_x, gains, cuts)
        return gains, cuts


def _sampled(y: Indices, rng: np.random.Generator) -> Indices:
    """At most `_MOST_ROWS` rows, for which the labels take turns."""
    order = rng.permutation(len(y))
    order = order[np.argsort(y[order], kind="stable")]
    turns = np.arange(len(y)) - np.searchsorted(y[order], y[order])
    return np.sort(order[np.argsort(turns, kind="stable")[:_MOST_ROWS]])


def _ranks(values: Floats) -> Array:
    return np.where(np.isnan(values), 0, 1 + coded(values)).astype(np.uint16)


def _edges(values: Floats) -> Floats:
    """Quantiles that lie closer in the tails, where a rare label is. A common value gets a bin to itself."""
    some = values[:: 1 + len(values) // _EDGE_ROWS]
    some = np.sort(np.append(some[np.isfinite(some)], 0.0))
    edges = some[((1 - np.cos(np.linspace(0, np.pi, _EDGES))) / 2 * (len(some) - 1)).astype(np.intp)]
    repeats = np.flatnonzero(np.diff(edges) == 0) + 1
    edges[repeats] = np.nextafter(edges[repeats], np.inf)
    return edges
