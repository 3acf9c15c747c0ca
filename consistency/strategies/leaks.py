"""The best test on each single column, and which of those are too good to have been known beforehand."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Array, Bools, Floats, Indices
from consistency.core.budget import Budget
from consistency.search.bins import MISSING, Bins
from consistency.strategies.dependence.agreement import information, kappa
from consistency.strategies.trade_off.folds import Folds

_MOST_LABELS = 12
_RARE_LEVEL = 5  # Levels with fewer rows are pooled, so that free text is only there or missing.
_LEVEL_NATS = 0.7  # what it costs to place one level inside a set or outside it
_INTERVAL_PRICE = 3.0  # in nats or in rows, by which an interval must beat a threshold
EVIDENCE_NATS = 7.0  # beyond the cost of naming the column; chance gives as much about once in 5,000 tries
# A deciding test leaves at most these shares of the constant's errors, and of the rows.
_NEAR, _HALF, _FEW_ERRORS = 0.1, 0.5, 0.12
MOSTLY = 0.25  # of the constant's errors
_HELD_OUT_SLACK = 2  # A near test may make this many times its limit of errors on held-out rows.
_PICKED_OUT, _REST_PICKED_OUT = 0.25, 0.75  # of a label, and of what the other leaks leave of it
_PURITY, _PURITY_BY_RATE = 9, 50  # "Hardly a row of another label": one in so many, and so much rarer.
_MAJORITY = 0.6  # Any test that a rarer label needs will pick out a label that is commoner than this.
_MIRROR_RECALL, _MIRROR_ALARMS = 0.85, 0.05  # A marker mirrors a rare label with these rates.
_MARKER_SHARE = 0.95  # of the rows on one side of a marker, which have the same value
_WIDER = 1.25  # A test ends abruptly if one that takes this many times its rows adds few of the label.
_CROWD = 3  # If more measurements than this are strong, the label is only easy to predict.
_RUNS_KAPPA, _LEAST_RUN_ROWS = 0.7, 8

# From the hits and the false alarms of each test, and the totals of both kinds of row, how good each test is.
Merit = Callable[[Floats, Floats, float, float], Floats]


class Test(NamedTuple):
    """A set of one column's bins that points to a label.

    It takes `hits` rows of that one, and `alarms` others.

    `beyond` is the label's rate among the rows that a slightly wider test would add.
    """

    column: int
    label: int
    allowed: Bools
    hits: float
    alarms: float
    merit: float
    beyond: float = 0.0


class Leak(NamedTuple):
    """A column whose test leaves `errors`. A marker is a flag, a category, or whether a cell is filled."""

    column: int
    errors: float
    is_near: bool
    is_marker: bool


def _saving(hits: Floats, alarms: Floats, own: float, others: float) -> Floats:
    return hits - alarms


def _purity(hits: Floats, alarms: Floats, own: float, others: float) -> Floats:
    return hits - max(_PURITY, _PURITY_BY_RATE * own / max(others, 1)) * alarms


class SingleColumns:
    """Tests on one column at a time. Costs play no part, since a leak is a matter of evidence."""

    def __init__(self, bins: Bins, y: Indices, folds: Folds, budget: Budget) -> None:
        self._bins, self._y, self._folds, self._budget = bins, y, folds, budget
        self._rows = folds.observations(folds.weights)
        self._totals = np.bincount(y, self._rows)
        by_size = np.argsort(-self._totals, kind="stable")[:_MOST_LABELS].tolist()
        self._labels = [label for label in reversed(by_size) if self._totals[label]]  # the rarest first
        self._baseline = self._totals.sum() - self._totals.max()
        self._columns = range(len(bins.codes))
        self._pools = [self._pooled(j) for j in self._columns]
        self._evidence = folds.dependence.design_effect * (math.log(len(self._columns)) + EVIDENCE_NATS)

    def strongest(self, most: int) -> list[Test]:
        """For the columns that say most about the label, beyond chance, the test that says it."""
        labels = self._labels[:1] if len(self._labels) == 2 else self._labels
        found = []
        for j in self._columns:
            test = max((self._best(j, label, information, self._rows) for label in labels), key=_merit)
            size = self._pools[j].max() + 1
            price = math.log(size) if self._bins.numeric[j] else _LEVEL_NATS * size
            found.append(test._replace(merit=test.merit - self._folds.dependence.design_effect * price))
        return [
            test for test in sorted(found, key=_merit, reverse=True)[:most] if test.merit > self._evidence
        ]

    def leaks(self, ids: Collection[int], pairs: Collection[int]) -> list[Leak]:
        """The columns that may have been recorded after the outcome, the worst first.

        A limit on one of the derived `pairs` is how a policy reads, so it must decide most of the label.
        """
        found = [leak for j in self._columns if (leak := self._leak(j) or (j in ids and self._runs(j)))]
        most = MOSTLY * self._baseline
        found = [leak for leak in found if leak.column not in pairs or leak.is_marker or leak.errors <= most]
        # Among many labels, it is as natural for flags to pick one out as it is for measurements.
        ordinary = [leak for leak in found if not leak.is_near and leak.column not in ids]
        ordinary = [leak for leak in ordinary if not leak.is_marker or len(self._labels) > 2]
        if len(ordinary) > _CROWD:
            found = [leak for leak in found if leak not in ordinary]
        found.sort(key=lambda leak: leak.errors)
        return [*found, *self._completing([leak.column for leak in found])]

    def _leak(self, j: int) -> Leak | None:
        tests = [self._best(j, label, _saving, self._rows) for label in self._labels]
        errors, test = self._errors(tests), max(tests, key=lambda test: test.merit - self._totals[test.label])
        most = min(_HALF * self._baseline, _FEW_ERRORS * self._totals.sum())
        if errors <= most:
            held = [self._held_out(test, _saving, self._rows) for test in tests]
            is_near = errors <= _NEAR * self._baseline
            limit = max(most, _HELD_OUT_SLACK * errors) if is_near else most
            if self._errors(held) <= limit and any(self._is_evidence(own, self._rows) for own in held):
                return Leak(j, errors, is_near, self._is_marker(test))
        for label in self._labels:
            if partial := self._picking_out(j, label, self._rows, _PICKED_OUT) or self._mirroring(j, label):
                return Leak(j, errors, False, self._is_marker(partial))
        return None

    def _errors(self, tests: Sequence[Test]) -> float:
        """The errors that are left by a test for each label. Of two labels, one test is enough."""
        if len(tests) == 2:
            return min(self._totals[test.label] - test.hits + test.alarms for test in tests)
        return self._baseline - sum(max(0, test.hits - test.alarms) for test in tests[:-1])

    def _picking_out(self, j: int, label: int, rows: Floats, share: float) -> Test | None:
        """A test that takes this share of a label with hardly a row of another, and ends abruptly."""
        own, others = self._sides(label, rows)

        def holds(test: Test) -> bool:
            is_pure = _purity(np.array(test.hits), np.array(test.alarms), own, others) > 0
            return bool(is_pure) and test.hits >= share * own and self._is_evidence(test, rows)

        test = self._best(j, label, _purity, rows)
        if not holds(test):
            return None
        if own > _MAJORITY * (own + others) and not self._is_about_gaps(test):
            return None
        if len(self._labels) > 2 and not self._is_marker(test):
            return None
        elsewhere = (own - test.hits) / max(1, own + others - test.hits - test.alarms)
        is_abrupt = self._is_marker(test) or test.beyond < (1 + elsewhere) / 2
        return test if is_abrupt and holds(self._held_out(test, _purity, rows)) else None

    def _mirroring(self, j: int, label: int) -> Test | None:
        """A marker that follows a label, even if that is so rare that the false alarms outnumber it."""
        own, others = self._sides(label, self._rows)

        def holds(test: Test) -> bool:
            has_rates = test.hits >= _MIRROR_RECALL * own and test.alarms <= _MIRROR_ALARMS * others
            return has_rates and self._is_evidence(test, self._rows)

        if len(self._labels) > 2 or own > others:
            return None
        test = self._best(j, label, information, self._rows)
        is_flag = self._pools[j].max() <= 2 or (self._bins.numeric[j] and self._is_marker(test))
        is_found = holds(test) and (is_flag or self._is_about_gaps(test))
        return test if is_found and holds(self._held_out(test, information, self._rows)) else None

    def _completing(self, leaks: Sequence[int]) -> Iterator[Leak]:
        """A marker that picks out most of what the other leaks leave of the rarest label."""
        rows, label = self._rows.copy(), self._labels[0]
        for j in leaks:
            rows[self._best(j, label, _purity, self._rows).allowed[self._bins.codes[j]]] = 0
        for j in self._columns if leaks else ():
            test = None if j in leaks else self._picking_out(j, label, rows, _REST_PICKED_OUT)
            if test and self._is_marker(test):
                yield Leak(j, self._baseline - test.hits + test.alarms, False, True)

    def _runs(self, j: int) -> Leak | None:
        """An id along which the label comes in runs, as it does where batches of each were appended."""
        dependence = self._folds.dependence
        rows = dependence.independent_rows(of_each_label=True)
        order = rows[np.argsort(self._bins.codes[j, rows], kind="stable")]
        has_rows = len(rows) - np.bincount(self._y[rows]).max() >= _LEAST_RUN_ROWS
        if has_rows and kappa(self._y, (order[:-1], order[1:])) >= _RUNS_KAPPA:
            return Leak(j, float(np.count_nonzero(np.diff(self._y[order]))), True, False)
        return None

    def _pooled(self, j: int) -> Indices:
        """For each bin of the column, the bin that stands for it. The rare levels share one."""
        size = self._bins.starts[j + 1] - self._bins.starts[j]
        is_rare = np.bincount(self._bins.codes[j], self._rows, size) < _RARE_LEVEL
        is_rare[MISSING] = False
        own = np.arange(size)
        return (
            own if self._bins.numeric[j] else np.unique(np.where(is_rare, size, own), return_inverse=True)[1]
        )

    def _sides(self, label: int, rows: Floats) -> tuple[float, float]:
        own = float(rows @ (self._y == label))
        return own, float(rows.sum()) - own

    def _best(self, j: int, label: int, merit: Merit, rows: Floats) -> Test:
        self._budget.check(0)
        codes, pool = self._bins.codes[j], self._pools[j]
        hits, total = (
            np.bincount(pool, np.bincount(codes, w, len(pool))) for w in (rows * (self._y == label), rows)
        )
        sides = float(hits.sum()), float(total.sum() - hits.sum())
        best = Test(j, label, np.zeros(len(pool), bool), 0, 0, 0)
        for order, price in _orders(hits, total, self._bins.numeric[j]):
            own, taken = hits[order].cumsum(), total[order].cumsum()
            merits = merit(own, taken - own, *sides) - price
            if len(order) and merits[end := int(merits.argmax())] > best.merit:
                further = min(len(order) - 1, int(np.searchsorted(taken, _WIDER * taken[end])))
                beyond = (own[further] - own[end]) / max(1, taken[further] - taken[end])
                allowed = np.zeros(len(hits), bool)
                allowed[order[: end + 1]] = True
                best = Test(j, label, allowed[pool], own[end], taken[end] - own[end], merits[end], beyond)
        return best

    def _held_out(self, test: Test, merit: Merit, rows: Floats) -> Test:
        """The test, with the hits and the false alarms that the same search has on held-out rows."""
        picked, codes = np.zeros(len(rows)), self._bins.codes[test.column]
        for held, training in zip(self._folds.held, self._folds.training, strict=False):
            own = self._best(test.column, test.label, merit, self._folds.observations(training) * (rows > 0))
            picked += self._folds.observations(held) * (rows > 0) * own.allowed[codes]
        hits, alarms = self._sides(test.label, picked)
        return test._replace(hits=hits, alarms=alarms)

    def _is_evidence(self, test: Test, rows: Floats) -> bool:
        gain = information(np.array(test.hits), np.array(test.alarms), *self._sides(test.label, rows))
        return bool(gain > self._evidence)

    def _is_about_gaps(self, test: Test) -> bool:
        codes = self._bins.codes[test.column]
        agreement = np.mean(test.allowed[codes] == (codes == MISSING))
        return bool((codes == MISSING).any() and max(agreement, 1 - agreement) >= _MARKER_SHARE)

    def _is_marker(self, test: Test) -> bool:
        codes = self._bins.codes[test.column]
        sides = (codes[test.allowed[codes] == inside] for inside in (True, False))
        is_one_value = (len(own) and np.bincount(own).max() >= _MARKER_SHARE * len(own) for own in sides)
        return not self._bins.numeric[test.column] or any(is_one_value)


def _merit(test: Test) -> float:
    return test.merit


def _orders(hits: Array, total: Array, is_numeric: bool) -> list[tuple[Indices, float]]:
    """Orders of a column's bins, each with its price.

    Among their prefixes are the best set, every threshold, and the best interval.
    """
    if not is_numeric:
        seen = np.flatnonzero(total)
        return [(seen[np.argsort(-hits[seen] / total[seen], kind="stable")], 0)]
    values = np.arange(1, len(total))
    saved = np.append(0, (2 * hits - total)[values].cumsum())
    start = saved[: 1 + (saved - np.minimum.accumulate(saved)).argmax()].argmin()
    orders = [(values, 0.0), (values[::-1], 0.0), (values[start:], _INTERVAL_PRICE)]
    return orders + [(np.append(MISSING, order), price) for order, price in orders if total[MISSING]]
