"""Refining a short rule on a sample that is rich in its wrong rows, and in those near its thresholds.

Each threshold moves to its best place, and a test or a term is added where it pays for its length. A rare
term shows as a small box in which wrong rows are far denser than elsewhere. Beam search finds such boxes by
the likelihood ratio of Kulldorff's scan statistic.
"""

import math
import typing
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

from consistency.core.arrays import Array, Floats, Indices
from consistency.core.budget import Budget
from consistency.core.rules import DecisionList, Dnf, Literal, Masks, Term, steps_of
from consistency.core.sample import Kind, Sample

UNSEEN_ROWS = 3  # A sample may well have missed as many rows as so many of its own stand for.
_ROUGH_SHARE = 0.003  # A rule that errs often gets no test that saves less than this share of its errors.
_TAILS = (0.003, 0.01, 0.03, 0.1)  # One test of a rare term shows little, so the search starts from these.
_BEAM, _DEPTH = 30, 5
_TEST_NATS = 6.0  # about the log of the tests that noise could choose from; the next scan checks each box
_LEAST_LOST = 0.02  # Columns may be correlated, so no box counts as smaller than this part of a usual row.
_MOST_NEW_TERMS = 5
_PASSES = 2

Steps = list[tuple[Term, int]]
# A box's merit, given the sums of its gains and losses, and the share of the table that it should hold.
Merit = Callable[[Array, Array, Any], Array]


class _Box(NamedTuple):
    merit: float
    term: Term
    rows: Indices
    shares: Mapping[tuple[int, str], float]  # of the table, for each column and test on its own

    @property
    def share(self) -> float:
        return math.prod(self.shares.values())

    def share_without(self, form: tuple[int, str]) -> float:
        return math.prod(share for own, share in self.shares.items() if own != form)


def price_of_a_test(rows: int, errors: int, columns: int, is_rough: bool) -> float:
    """The errors that a test must save: the bits that name it, over those that name one error.

    A threshold needs about half the bits that would name a row, as any fitted parameter does.
    """
    rate = min(errors / rows, 1 / 3)
    price = math.log2(2 * columns * math.sqrt(rows)) / math.log2((1 - rate) / rate)
    return max(price, _ROUGH_SHARE * errors) if is_rough else price


class Refiner:
    """Row i stands for `stands_for[i]` of the table's, and an error on each costs `costs[i]`."""

    def __init__(
        self, sample: Sample, stands_for: Floats, costs: Floats, price: float, budget: Budget
    ) -> None:
        self._sample, self._price, self._budget = sample.by_columns(), price, budget
        self._stands_for, self._weights = stands_for, stands_for * costs
        self._masks, self._default = Masks(self._sample), 0
        is_usual = stands_for == stands_for.max()
        self._usual_cells = [np.sort(sample.column(j)[is_usual]) for j in range(len(sample.columns))]

    def refined(self, rule: Dnf | DecisionList) -> Dnf | DecisionList:
        self._default = rule.default if isinstance(rule, DecisionList) else False
        steps = self._polished(steps_of(rule))
        for label in self._sample.outcomes if isinstance(rule, DecisionList) else [True]:
            for term in self._dense_boxes(self._gains([((), label), *steps], 0)):
                steps = [(term, label), *steps] if isinstance(rule, DecisionList) else [*steps, (term, label)]
        steps = self._polished(steps)
        return (
            DecisionList(tuple(steps), rule.default)
            if isinstance(rule, DecisionList)
            else Dnf(tuple(t for t, _ in steps))
        )

    def _is_right(self, steps: Steps) -> Array:
        said = np.full(len(self._sample), self._default, int)
        for term, outcome in reversed(steps):
            said[self._masks.all_of(term)] = outcome
        return said == self._sample.y

    def _gains(self, steps: Steps, i: int) -> Floats:
        """For each row, the weight of errors that is saved if step i takes it."""
        taking, passing = ([*steps[:i], *own, *steps[i + 1 :]] for own in ([((), steps[i][1])], []))
        return self._weights * (self._is_right(taking).astype(int) - self._is_right(passing))

    def _polished(self, steps: Steps) -> Steps:
        """Improve each step in turn, and drop those that do not pay for their tests."""
        for _ in range(_PASSES):
            for i in reversed(range(len(steps))):
                self._budget.check(0)
                term = self._best_term(steps[i][0], gains := self._gains(steps, i))
                pays = gains[self._masks.all_of(term)].sum() > self._price * len(
                    {(x.column, x.test) for x in term}
                )
                steps = [*steps[:i], *([(term, steps[i][1])] if pays else []), *steps[i + 1 :]]
        return steps

    def _best_term(self, term: Term, gains: Floats) -> Term:
        for literal in term:
            others = tuple(other for other in term if other is not literal)
            rows = np.flatnonzero(self._masks.all_of(others) & (gains != 0))
            best = self._moved(literal, rows, gains)
            saved = -gains[rows[~self._masks.all_of([best])[rows]]].sum()
            is_needed = literal.levels or saved > self._price
            term = tuple(best if other is literal else other for other in term) if is_needed else others
        rows = np.flatnonzero(self._masks.all_of(term) & (gains != 0))
        best_box = max(
            self._narrowed(_Box(0, term, rows, {}), gains, lambda won, lost, _: won - lost),
            default=None,
            key=lambda box: box.merit,
        )
        # Rows that stand for many make a saving uncertain, so it must be that of several. The test may also
        # lose right rows that the sample has missed.
        price = self._price * self._stands_for[rows[gains[rows] < 0]].min(initial=np.inf)
        price += UNSEEN_ROWS * (self._stands_for[rows[gains[rows] > 0]].max(initial=1) - 1)
        return best_box.term if best_box and best_box.merit > gains[rows].sum() + price else term

    def _moved(self, literal: Literal, rows: Indices, gains: Floats) -> Literal:
        """The literal with the threshold at which it takes the most gain among these rows."""
        cells = self._sample.column(literal.column)
        rows = rows[~np.isnan(cells[rows])]
        if literal.levels or literal.test == "missing" or not len(rows):
            return literal
        is_rising = (literal.test in (">=", ">")) != literal.negated
        order, ends = _in_order(cells[rows], is_rising)
        taken = np.cumsum(gains[rows[order]])[ends]
        if taken.max() <= gains[rows[self._masks.all_of([literal])[rows]]].sum() + 1e-6:
            return literal
        moved = self._up_to(literal.column, rows[order[ends[taken.argmax()]]], is_rising)
        return ~moved.opposite if literal.negated else moved  # A negation keeps the missing cells.

    def _up_to(self, j: int, row: int, is_rising: bool) -> Literal:
        return Literal(j, ">=" if is_rising else "<=", threshold=self._sample.value(row, j))  # type: ignore[arg-type]

    def _narrowed(
        self, box: _Box, gains: Floats, merit: Merit, tails: Sequence[float] = ()
    ) -> Iterator[_Box]:
        """The box with one more test: the best for each column and direction, and those for the `tails`."""
        self._budget.check(0)
        for j, column in enumerate(self._sample.columns):
            cells = self._sample.column(j)[box.rows]
            rows, gaps = box.rows[~np.isnan(cells)], box.rows[np.isnan(cells)]
            if len(gaps):
                own = merit(np.maximum(gains[gaps], 0).sum(), np.maximum(-gains[gaps], 0).sum(), box.share)
                yield _Box(float(own), (*box.term, Literal(j, "missing")), gaps, box.shares)
            if len(rows) and column.kind is Kind.NUMERIC:
                for is_rising in (False, True):
                    yield from self._by_threshold(box._replace(rows=rows), j, is_rising, gains, merit, tails)
            elif len(rows):
                yield from self._by_level(box._replace(rows=rows), j, gains, merit, 1 + len(tails))

    def _by_level(self, box: _Box, j: int, gains: Floats, merit: Merit, most: int) -> Iterator[_Box]:
        codes, own = self._sample.column(j)[box.rows].astype(np.intp), gains[box.rows]
        levels = np.arange(codes.max() + 1)
        shares = self._share_below(j, levels, "right") - self._share_below(j, levels, "left")
        won, lost = (np.bincount(codes, np.maximum(sign * own, 0)) for sign in (1, -1))
        merits = merit(won, lost, box.share_without((j, "in")) * shares)
        for level in np.argsort(-merits)[:most].tolist():
            term, own_shares = (
                (*box.term, Literal(j, "in", (level,))),
                {**box.shares, (j, "in"): shares[level]},
            )
            yield _Box(merits[level], term, box.rows[codes == level], own_shares)

    def _by_threshold(
        self, box: _Box, j: int, is_rising: bool, gains: Floats, merit: Merit, tails: Sequence[float]
    ) -> Iterator[_Box]:
        cells, form = self._sample.column(j), (j, ">=" if is_rising else "<=")
        order, ends = _in_order(cells[box.rows], is_rising)
        rows = box.rows[order]
        values = cells[rows[ends]]
        shares = (
            1 - self._share_below(j, values, "left") if is_rising else self._share_below(j, values, "right")
        )
        won, lost = (np.cumsum(np.maximum(sign * gains[rows], 0))[ends] for sign in (1, -1))
        merits = merit(won, lost, box.share_without(form) * shares)
        cuts = np.searchsorted(ends, np.array(tails) * len(rows)).clip(max=len(ends) - 1)
        for cut in {int(merits.argmax()), *cuts.tolist()}:
            term = (*box.term, self._up_to(j, rows[ends[cut]], is_rising))
            yield _Box(merits[cut], term, rows[: ends[cut] + 1], {**box.shares, form: shares[cut]})

    def _share_below(self, j: int, values: Array, side: typing.Literal["left", "right"]) -> Floats:
        return np.searchsorted(self._usual_cells[j], values, side) / len(self._usual_cells[j])

    def _dense_boxes(self, gains: Floats) -> Iterator[Term]:
        """Terms that gain, on rows where gains are too dense for chance. No two take the same rows."""
        # Evidence is counted in rows of the sample: each gain is one, and so is each usual row that is lost.
        counts = np.where(gains > 0, 1.0, np.sign(gains) * self._stands_for / self._stands_for.max())
        all_won, all_lost = counts[counts > 0].sum(), -counts[counts < 0].sum()
        if not all_won or not all_lost:
            return

        def evidence(won: Array, lost: Array, share: Any) -> Array:
            """A small box holds no usual row of the sample, so its tests' own shares say how small it is."""
            expected = all_won / all_lost * np.maximum(lost, np.maximum(share * all_lost, _LEAST_LOST))
            return np.where(won > expected, xlogy(won, won / expected) - won + expected, 0)

        beam = list(self._narrowed(_Box(0, (), np.flatnonzero(gains), {}), counts, evidence, _TAILS))
        found = list(beam)
        for _ in range(_DEPTH - 1):
            children = (
                new for box in beam for new in self._narrowed(box, counts, evidence) if new.merit > box.merit
            )
            beam = _best_of_each_form(children)[:_BEAM]
            found += beam
        taken, new_terms = np.zeros(len(gains), bool), 0
        for box in sorted(found, key=lambda box: _TEST_NATS * len(box.shares) - box.merit):
            is_new = box.merit > _TEST_NATS * (1 + len(box.shares)) and not taken[box.rows].any()
            if is_new and gains[box.rows].sum() > 0 and (new_terms := new_terms + 1) <= _MOST_NEW_TERMS:
                taken[box.rows] = gains[box.rows] > 0
                yield tuple(
                    {(x.column, x.test): x for x in box.term}.values()
                )  # The later tests are tighter.


def _best_of_each_form(boxes: Iterator[_Box]) -> list[_Box]:
    """The best box for each set of tests, whatever their thresholds; the best of all first."""
    best: dict[frozenset[Literal], _Box] = {}
    for box in boxes:
        form = frozenset(replace(literal, threshold=Literal.threshold) for literal in box.term)
        if form not in best or box.merit > best[form].merit:
            best[form] = box._replace(rows=box.rows.copy())
    return sorted(best.values(), key=lambda box: -box.merit)


def _in_order(cells: Floats, is_rising: bool) -> tuple[Indices, Indices]:
    """The order in which a loosening threshold takes the cells, and each value's last place in it."""
    order = np.argsort(-cells if is_rising else cells)
    return order, np.flatnonzero(np.diff(cells[order], append=np.inf) != 0)
