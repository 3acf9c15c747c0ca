"""Iterated local search over DNFs or lists of at most k terms and w literals each.

A step perturbs one term and lets it regrow under noisy weights. It then improves each term in turn against
what the others leave, until none changes. A worse rule is accepted now and then, as in simulated annealing.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Array, Floats, Indices, to_words
from consistency.core.budget import Budget
from consistency.core.rules import DecisionList, Dnf, Literal, by_column, steps_of
from consistency.search.bins import Bins
from consistency.search.local_search.shapes import Draft, Shape, Stakes
from consistency.solvers import work

ANY_WIDTH = 1 << 40
TIE_PRICE = 1e-6  # in rows, so that it only breaks ties
_MOST_MOVES = 200  # in one climb
_MOST_ROUNDS = 10  # of climbs over all the terms
_TOLERANCE = 1e-9
_TEMPERATURE = 0.5  # in rows of average weight
_NEW_TERM_CHANCE = 0.6  # the chance of adding a term, while there is room for one
_RESTART_CHANCE = 0.4  # the chance that a term starts again from nothing
_SECOND_RESTART_CHANCE = 0.3
_COLUMN_CHANCE = 0.4  # the chance that a column may take part in a term's first moves
_FIRST_MOVES, _LATER_MOVES = (1, 4), (0, 6)  # the ranges of their numbers, while the labels are balanced
_LOG2_BALANCE, _LOG2_BIAS = (-1, 2), (-1, 1)
_SEED_SHARE = 0.1  # of the rows that the rule misses, at most, for which the seed row counts
_MOST_FREED_COLUMNS = 2


class Prices(NamedTuple):
    """What a test costs, counted in errors, and by column what each further value in a set costs."""

    test: float
    values: Floats
    names_many: bool  # whether a set may be priced by the values inside it; otherwise only one value may


class Walker:
    """One run of iterated local search. It maximises the rule's gain, as its `Shape` counts that."""

    def __init__(
        self,
        climb: Callable[..., int],
        bins: Bins,
        shape: Shape,
        k: int,
        w: int,
        rng: np.random.Generator,
        budget: Budget,
        columns: Indices | None = None,
    ) -> None:
        self._climb, self._bins, self._shape, self._k, self._w, self._rng = climb, bins, shape, k, w, rng
        self._budget, self._size = budget, len(shape.y)
        self._columns = np.arange(len(bins.codes)) if columns is None else columns  # those that it may test
        self._all_rows = to_words(np.ones(self._size, bool))
        self._noise = rng.exponential(size=2 * self._size)
        passes = np.tile(self._all_rows, (len(bins.codes), 1))
        no_tests = np.zeros(len(bins.codes), np.int64)
        self._true = Draft(np.ones(bins.starts[-1], bool), passes, no_tests, no_tests, self._all_rows)
        self._prices = Prices(TIE_PRICE, np.full(len(bins.codes), TIE_PRICE), names_many=False)
        self._terms: list[Draft] = []
        self._best: list[Draft] = []
        self._value = self.best_value = 0.0
        self.work = 0.0  # in estimated seconds

    def start_from(self, rule: Dnf | DecisionList) -> None:
        terms = []
        for rank, (literals, label) in enumerate(steps_of(rule)):
            term = self._freed(replace(self._true, label=label, rank=rank), [])
            for j, own in by_column(literals).items():
                term.allowed[self._bins.of(j)] = allowed = self._bins.allowed_by(j, own)
                term.passes[j], term.widths[j] = to_words(allowed[self._bins.codes[j]]), len(own)
                term.extras[j] = 0 if self._bins.numeric[j] else len(own) - 1
            terms.append(self._freed(term, []))
        self._value = -np.inf
        self._consider(terms)

    def best_rule(self) -> Dnf | DecisionList:
        return self.rule_of(self._best)

    def rule_of(self, terms: Sequence[Draft]) -> Dnf | DecisionList:
        def literals(term: Draft) -> Iterator[Literal]:
            for j in np.flatnonzero(term.widths).tolist():
                yield from self._bins.literals(j, term.allowed[self._bins.of(j)])

        return self._shape.rule(terms, [tuple(literals(term)) for term in terms])

    def step(self) -> None:
        rng, others = self._rng, list(self._terms)
        adding = not others or (len(others) < self._k and rng.random() < _NEW_TERM_CHANCE)
        old = None if adding else others.pop(rng.integers(len(others)))
        start, amount = rng.integers(self._size), rng.random()
        noise = 1 - amount + amount * self._noise[start : start + self._size]
        some = self._columns[rng.random(len(self._columns)) < _COLUMN_CHANCE]
        self.work += work.STEP + self._size * 4 * work.CELL
        if old is None or rng.random() < _RESTART_CHANCE:
            # Some terms pay only together, so they are grown before any of them may widen.
            if others and rng.random() < _SECOND_RESTART_CHANCE:
                others.pop(rng.integers(len(others)))
                others.append(self._grown(others, noise, some))
            while len(others) < self._k - 1 and rng.random() < _NEW_TERM_CHANCE:
                others.append(self._grown(others, noise, some))
            new = self._grown(others, noise, some)
        else:
            freed = rng.permutation(np.flatnonzero(old.widths))[: rng.integers(_MOST_FREED_COLUMNS + 1)]
            old = self._shape.moved(old, others, rng)
            gains, open_rows = self._stakes(old, others, noise)
            biased = np.where(gains > 0, gains * 2 ** rng.uniform(*_LOG2_BIAS), gains)
            new = self._climbed(self._freed(old, freed), Stakes(biased, open_rows), some)
        self._consider([*others, self._climbed(new, self._stakes(new, others, noise), self._columns)])

    def _grown(self, others: list[Draft], noise: Floats, first_columns: Indices) -> Draft:
        """A new term, drawn towards a row that the rule misses."""
        rng, shape = self._rng, self._shape
        missed = np.flatnonzero(shape.wanted(self._terms))
        seed = int(rng.choice(missed)) if len(missed) else int(self._noise[: self._size].argmax())
        stakes = self._stakes(term := shape.aimed(self._true, seed, others, rng), others, noise)
        if len(missed):
            stakes.gains[seed] *= 1 + rng.random() * len(missed) * _SEED_SHARE
        for columns, moves in ((first_columns, _FIRST_MOVES), (self._columns, _LATER_MOVES)):
            balance = 2 ** rng.uniform(*_LOG2_BALANCE)
            term = self._climbed(term, stakes, columns, balance, int(rng.integers(*moves)))
        return term

    def _consider(self, terms: list[Draft]) -> None:
        """Climb with each term in turn until a whole round changes nothing, and accept the rule or not."""
        settled = 0
        for _ in range(_MOST_ROUNDS * len(terms)):
            old, *others = terms
            new = self._climbed(old, self._stakes(old, others), self._columns)
            settled = settled + 1 if np.array_equal(new.rows, old.rows) else 1
            terms = [*others, new] if self._is_worth_having(new, others) else others
            if settled >= len(terms):
                break
        value = self._value_of(terms)
        if value >= self._value - _TEMPERATURE * self._rng.exponential():
            self._terms, self._value = terms, value
        if value > self.best_value + _TOLERANCE:
            self._best, self.best_value = terms, value

    def _is_worth_having(self, term: Draft, others: Sequence[Draft]) -> bool:
        return not self._shape.is_idle(term, others)

    def _value_of(self, terms: list[Draft]) -> float:
        return self._shape.gain(terms)

    def _stakes(self, term: Draft, others: Sequence[Draft], noise: Floats | None = None) -> Stakes:
        self.work += work.TINY_STEP * len(others) / 8 + self._shape.upkeep
        stakes = self._shape.stakes(term, others)
        return stakes if noise is None else Stakes(stakes.gains * noise, stakes.open_rows)

    def _climbed(
        self, term: Draft, stakes: Stakes, columns: Indices, balance: float = 0.0, moves: int = _MOST_MOVES
    ) -> Draft:
        arrays = _copies(term)
        self._budget.check(0)  # the caller counts the work, since two walkers do theirs at once
        table = self._bins.codes, self._bins.starts, self._bins.numeric
        cells = self._climb(*table, *stakes, *arrays, *self._prices, self._w, columns, balance, moves)
        self.work += 2 * work.TINY_STEP + cells * work.CELL
        return Draft(*arrays, np.bitwise_and.reduce(arrays[1]), term.label, term.rank)

    def _freed(self, term: Draft, columns: Sequence[int] | Indices) -> Draft:
        """A copy of the term without its tests on these columns."""
        allowed, passes, widths, extras = _copies(term)
        for j in columns:
            allowed[self._bins.of(j)], passes[j], widths[j], extras[j] = True, self._all_rows, 0, 0
        return Draft(allowed, passes, widths, extras, np.bitwise_and.reduce(passes), term.label, term.rank)


def _copies(term: Draft) -> tuple[Array, Array, Array, Array]:
    return term.allowed.copy(), term.passes.copy(), term.widths.copy(), term.extras.copy()
