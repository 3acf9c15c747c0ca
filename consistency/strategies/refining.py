"""Refining a short rule on a sample that is rich in its wrong rows, and in those near its thresholds.

Each threshold moves to its best place, and a test or a term is added where it pays for its length. A rare
term shows as a small box in which wrong rows are far denser than elsewhere. Beam search finds such boxes by
the likelihood ratio of Kulldorff's scan statistic.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from consistency.core.arrays import Array, Floats, Indices
from consistency.core.budget import Budget
from consistency.core.rules import DecisionList, Dnf, Literal, Masks, Term, steps_of
from consistency.core.sample import Kind, Sample

_ROUGH_SHARE = 0.003  # A rule that errs often gets no test that saves less than this share of its errors.
_TAILS = (0.003, 0.01, 0.03, 0.1)  # One test of a rare term shows little, so the search starts from these.
_BEAM, _DEPTH = 30, 5
_SIGNIFICANT_NATS = 25.0  # more than the log of the boxes that noise could choose from
_MOST_NEW_TERMS = 3
_PASSES = 2

Steps = list[tuple[Term, int]]
Merit = Callable[[Array, Array], Array]  # of a set of rows, given the sums of its gains and of its losses


class _Box(NamedTuple):
    merit: float
    term: Term
    rows: Indices


def price_of_a_test(rows: int, errors: int, columns: int, is_rough: bool) -> float:
    """The errors that a test must save: the bits that name it, over those that name one error."""
    rate = min(errors / rows, 1 / 3)
    price = math.log2(2 * columns * rows) / math.log2((1 - rate) / rate)
    return max(price, _ROUGH_SHARE * errors) if is_rough else price


class Refiner:
    """Row i stands for `stands_for[i]` of the table's, and an error on each costs `costs[i]`."""

    def __init__(
        self, sample: Sample, stands_for: Floats, costs: Floats, price: float, budget: Budget
    ) -> None:
        self._sample, self._price, self._budget = sample.by_columns(), price, budget
        self._stands_for, self._weights = stands_for, stands_for * costs
        self._masks, self._default = Masks(self._sample), 0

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
            self._narrowed(_Box(0, term, rows), gains, np.subtract), default=None, key=lambda box: box.merit
        )
        # Rows that stand for many make a saving uncertain, so it must be that of several.
        price = self._price * self._stands_for[rows[gains[rows] < 0]].min(initial=np.inf)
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
        self, box: _Box, gains: Floats, merit: Merit, tails: tuple[float, ...] = ()
    ) -> Iterator[_Box]:
        """The box with one more test: the best for each column and direction, and those for the `tails`."""
        self._budget.check(0)
        won, lost = np.maximum(gains[box.rows], 0), np.maximum(-gains[box.rows], 0)
        for j, column in enumerate(self._sample.columns):
            cells = self._sample.column(j)[box.rows]
            present = np.flatnonzero(~np.isnan(cells))
            if len(present) < len(cells):
                gaps = np.isnan(cells)
                yield _Box(
                    float(merit(won[gaps].sum(), lost[gaps].sum())),
                    (*box.term, Literal(j, "missing")),
                    box.rows[gaps],
                )
            if not len(present):
                continue
            if column.kind is not Kind.NUMERIC:
                codes = cells[present].astype(np.intp)
                merits = merit(np.bincount(codes, won[present]), np.bincount(codes, lost[present]))
                for level in np.argsort(-merits)[: 1 + len(tails)].tolist():
                    yield _Box(
                        merits[level], (*box.term, Literal(j, "in", (level,))), box.rows[cells == level]
                    )
                continue
            for is_rising in (False, True):
                order, ends = _in_order(cells[present], is_rising)
                own = present[order]
                merits = merit(np.cumsum(won[own])[ends], np.cumsum(lost[own])[ends])
                cuts = np.searchsorted(ends, np.array(tails) * len(own)).clip(max=len(ends) - 1)
                for cut in {int(merits.argmax()), *cuts.tolist()}:
                    literal = self._up_to(j, box.rows[own[ends[cut]]], is_rising)
                    yield _Box(merits[cut], (*box.term, literal), box.rows[own[: ends[cut] + 1]])

    def _dense_boxes(self, gains: Floats) -> Iterator[Term]:
        """Terms that gain, on rows where gains are too dense for chance. No two take the same rows."""
        is_won = gains > 0
        if not is_won.any():
            return
        # Evidence is counted in rows of the sample: each gain is one, and so is each usual row that is lost.
        usual = self._stands_for.max()
        counts = np.where(is_won, 1.0, np.sign(gains) * self._stands_for / usual)
        rate = is_won.sum() / max(np.abs(counts).sum(), is_won.sum() + 1)

        def evidence(won: Floats, lost: Floats) -> Floats:
            size = np.maximum(won + lost, 1e-9)
            ratio = xlogy(won, won / size / rate) + xlogy(lost, lost / size / (1 - rate))
            return np.where(won > rate * size, ratio, 0)

        beam = list(self._narrowed(_Box(0, (), np.flatnonzero(gains)), counts, evidence, _TAILS))
        found = list(beam)
        for _ in range(_DEPTH - 1):
            children = (
                new for box in beam for new in self._narrowed(box, counts, evidence) if new.merit > box.merit
            )
            beam = _best_of_each_form(children)[:_BEAM]
            found += beam
        taken, new_terms = np.zeros(len(gains), bool), 0
        for box in sorted(found, key=lambda box: self._price * len(box.term) - gains[box.rows].sum()):
            is_new = box.merit > _SIGNIFICANT_NATS and not taken[box.rows].any()
            if is_new and gains[box.rows].sum() > 0 and (new_terms := new_terms + 1) <= _MOST_NEW_TERMS:
                taken[box.rows] = is_won[box.rows]
                yield box.term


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
