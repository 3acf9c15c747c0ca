"""One frontier for each side and fold, all taken down the same prices, until larger rules stop paying.

A fold's search never sees its held-out labels. The search on all rows starts from the folds' rules.
"""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Bools, Floats, Indices
from consistency.core.budget import Budget
from consistency.core.kernels import Loader, side_by_side
from consistency.core.rules import DecisionList, Dnf
from consistency.core.sample import Sample
from consistency.search.bins import Bins
from consistency.search.local_search.frontier import Entry, Frontier
from consistency.search.local_search.shapes import Ordered, Shape, Union
from consistency.search.local_search.stages import KERNEL
from consistency.strategies.trade_off.folds import FOLDS, Folds

_MOST_TESTS = 36
_ALL_ROWS = FOLDS  # the position of the search that holds nothing out
_FIRST_PRICE = 1 / 8  # of the constant's errors
_LOWEST_PRICE = 0.05  # in rows of average weight
_IDLE_FALL, _FINE_PRICE = 4, 16  # A price above the second falls by the first after a round with no change.
_LEAST_ELIMINATED = 3  # tests; a leader that gained no test may still have one to spare
_FAR_BEHIND = 1.5  # times the errors of the other side
_MOST_STEPS, _FEW_STEPS = 25, 5  # for one frontier at one price, and for one that is far behind
_STEPS_WORK, _STEPS_WORK_ROWS = 0.02, 20_000  # or so much work, which grows on tables of more rows than that
_WORK_EXPONENT = 0.7
_MANY_ERRORS = 100  # With more, no rule will fit every row, and a test that saves less than one is noise.
_PATIENCE_FACTOR, _PATIENCE_TESTS = 2, 6  # the path goes so far past the size that does best on held-out rows
_TOLERANCE = 1e-6  # in rows of average weight


class Candidate(NamedTuple):
    """A rule of one size, with its cross-validated loss.

    A DNF accepts the rows whose label is `side`. `losses` has each row's held-out loss at this size.
    """

    side: bool
    rule: Dnf | DecisionList
    tests: int
    errors: float
    losses: Floats
    holdout_error: float


class Columns(NamedTuple):
    """A table's bins, and the columns that each fold may test. Last come those for the search on all rows."""

    bins: Bins
    allowed: Sequence[Indices]


class Path:
    """The best rules as the price of a test falls, on the whole table and on each fold.

    Of the `sides`, the first wins a tie. With all labels there is only one, and its rules are lists.
    `factors` multiply the rows' weights.
    """

    def __init__(
        self,
        sample: Sample,
        sides: Sequence[bool],
        folds: Folds,
        columns: Columns,
        budget: Budget,
        factors: Floats | float = 1.0,
        most_tests: int = _MOST_TESTS,
    ) -> None:
        self.y, self.sides, self.budget, self._most_tests = sample.y, sides, budget, most_tests
        self._held = folds.held * factors
        self._training = [weights * factors for weights in folds.training]
        self._weights = self._training[_ALL_ROWS]
        self.constant = constant(sample, sides[0], self._weights)
        self._known_losses: dict[tuple[object, ...], float] = {}  # by a fold and its rule's terms
        climb, rng = Loader.of(KERNEL).module(budget).climb, budget.rng()
        self._frontiers = {
            side: [
                Frontier(climb, columns.bins, own, _shape(sample, side, weights), rng.spawn(1)[0], budget)
                for weights, own in zip(self._training, columns.allowed, strict=True)
            ]
            for side in sides
        }
        for frontier in chain(*self._frontiers.values()):
            frontier.set_price(self.constant.errors)
            frontier.add_single_literal()

    def follow(self) -> None:
        """Lower the price step by step. If time runs out, what has been found so far still stands."""
        price = self.constant.errors * _FIRST_PRICE
        lowest = max(_LOWEST_PRICE, float(self._weights.min()))
        while True:
            before = self._sizes()
            side_by_side(partial(self._search, price * (FOLDS - 1) / FOLDS), range(FOLDS))
            self._search(price, _ALL_ROWS)
            self._known_losses.clear()
            held_out = [self._held_out_loss(tests) for tests in range(self._most_tests + 1)]
            leading = self._by_merit(_ALL_ROWS)[0]
            reach = leading.tests(leading.leader)
            self.budget.progress(f"trying rules of over {reach} tests")
            enough = min(self._most_tests, _PATIENCE_FACTOR * int(np.argmin(held_out)) + _PATIENCE_TESTS)
            is_noise = price < 2 and leading.leader_errors() > _MANY_ERRORS
            if price < lowest or is_noise or reach >= enough or self._all_fit():
                return
            is_idle = self._sizes() == before and price > _FINE_PRICE
            price /= _IDLE_FALL if is_idle else 2

    def _by_merit(self, position: int) -> list[Frontier]:
        return sorted(
            (own[position] for own in self._frontiers.values()), key=Frontier.priced_merit, reverse=True
        )

    def _sizes(self) -> list[int]:
        leading = (self._by_merit(position)[0] for position in range(FOLDS + 1))
        return [frontier.tests(frontier.leader) for frontier in leading]

    def _search(self, price: float, position: int) -> None:
        """Search at a new price. A side that is far behind on this position's own rows gets less work."""
        work = _STEPS_WORK * max(1, len(self.y) / _STEPS_WORK_ROWS) ** _WORK_EXPONENT
        least = min(own[position].leader_errors() for own in self._frontiers.values())
        for frontiers in self._frontiers.values():
            frontier = frontiers[position]
            if (before := frontier.tests(frontier.leader)) > self._most_tests:
                continue
            is_behind = frontier.leader_errors() > _FAR_BEHIND * least
            frontier.set_price(price)
            if position == _ALL_ROWS:
                frontier.adopt_all([fold.leader for fold in frontiers[:FOLDS]], 1 if is_behind else FOLDS)
            frontier.improve(_FEW_STEPS if is_behind else _MOST_STEPS, work)
            frontier.eliminate_backwards(min(before, frontier.tests(frontier.leader) - _LEAST_ELIMINATED))

    def _all_fit(self) -> bool:
        """Only leaders count. A rule that was met in passing may have tests to spare."""
        by_position = zip(*self._frontiers.values(), strict=True)
        return all(any(own.leader_errors() < _TOLERANCE for own in sides) for sides in by_position)

    def _best(self, position: int, tests: int) -> tuple[bool, Frontier, Entry]:
        options = [
            (side, own[position], own[position].best_within(tests)) for side, own in self._frontiers.items()
        ]
        least = min(frontier.loss(entry) for _, frontier, entry in options)
        return next(option for option in options if option[1].loss(option[2]) <= least + _TOLERANCE)

    def _losses(self, tests: int) -> Floats:
        return np.sum([self._held[fold] * self._wrong(fold, tests) for fold in range(FOLDS)], axis=0)

    def _held_out_loss(self, tests: int) -> float:
        loss = 0.0
        for fold in range(FOLDS):
            terms = fold, *self._best(fold, tests)[2].terms
            if terms not in self._known_losses:
                self._known_losses[terms] = float(self._held[fold] @ self._wrong(fold, tests))
            loss += self._known_losses[terms]
        return loss

    def _wrong(self, fold: int, tests: int) -> Bools:
        """The rows that a fold's rule gets wrong. One that is no better than the constant gives way to it."""
        _, frontier, entry = self._best(fold, tests)
        by_constant = self.constant.losses > 0
        return (
            frontier.wrong(entry)
            if frontier.errors(entry) < self._training[fold] @ by_constant
            else by_constant
        )

    def candidates(self) -> list[Candidate]:
        """The constant, and each rule that makes fewer errors than all smaller ones."""
        found = [self.constant]
        for tests in range(1, self._most_tests + 1):
            side, frontier, entry = self._best(_ALL_ROWS, tests)
            if (errors := frontier.errors(entry)) < found[-1].errors - _TOLERANCE:
                rule, errors = frontier.rule_of(entry.terms), errors if errors > _TOLERANCE else 0.0
                losses = self._losses(tests)
                found.append(Candidate(side, rule, tests, errors, losses, _share(losses, self._weights)))
        return found


def _shape(sample: Sample, side: bool, weights: Floats) -> Shape:
    return Ordered(sample.y, weights) if sample.labels.every else Union(sample.y == side, weights)


def constant(sample: Sample, side: bool, weights: Floats) -> Candidate:
    """The rule that gives every row the heaviest label."""
    rule: Dnf | DecisionList
    if sample.labels.every:
        rule = DecisionList((), sample.heaviest(sample.costs))
        losses = weights * (sample.y != rule.default)
    else:
        own = sample.y == side
        is_true = sample.costs[own].sum() > sample.costs[~own].sum()
        rule, losses = Dnf(((),) if is_true else ()), weights * (own != is_true)
    return Candidate(side, rule, 0, float(losses.sum()), losses, _share(losses, weights))


def _share(losses: Floats, weights: Floats) -> float:
    return float(losses.sum() / weights.sum())
