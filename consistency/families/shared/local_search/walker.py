"""Iterated local search over DNFs of at most k terms and w literals each.

A step perturbs one term and lets it regrow under noisy weights. It then improves each term in turn against
what the others leave, until none changes. A worse rule is accepted now and then, as in simulated annealing.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Array, Floats, Indices, from_words, to_words
from consistency.core.budget import Budget
from consistency.core.rules import Dnf, Literal, by_column
from consistency.families.shared.bins import Bins
from consistency.solvers import work

ANY_WIDTH = 1 << 40
TIE_PRICE = 1e-6  # in rows, so that it only breaks ties
_MOST_MOVES = 200  # in one climb
_MOST_ROUNDS = 10  # of climbs over all the terms
_TOLERANCE = 1e-9
_TEMPERATURE = 0.5  # in rows of average weight
_NEW_TERM_CHANCE = 0.6  # while there is room for one
_RESTART_CHANCE = 0.4  # that a term starts again from nothing
_SECOND_RESTART_CHANCE = 0.3
_COLUMN_CHANCE = 0.4  # that a column may take part in a term's first moves
_FIRST_MOVES, _LATER_MOVES = (1, 4), (0, 6)  # the ranges of their numbers, while the labels are balanced
_LOG2_BALANCE, _LOG2_BIAS = (-1, 2), (-1, 1)
_SEED_SHARE = 0.1  # of the missed positives, at most, for which the seed row counts
_MOST_FREED_COLUMNS = 2


class Prices(NamedTuple):
    """In rows: for a test, and by column for each further value in a set."""

    test: float
    values: Floats
    names_many: bool  # whether a set may be priced by the values inside it; otherwise only one value may


@dataclass(frozen=True, eq=False)
class Draft:
    """A term: the kernel's arrays of these names, and the bitset of the rows that it accepts."""

    allowed: Array
    passes: Array
    widths: Array
    extras: Array
    rows: Array


class Walker:
    """`gains` are the rows' weights, negated for the negatives. A rule's value sums those it accepts."""

    def __init__(
        self,
        climb: Callable[..., int],
        bins: Bins,
        gains: Floats,
        k: int,
        w: int,
        rng: np.random.Generator,
        budget: Budget,
    ) -> None:
        self._climb, self._bins, self._gains, self._k, self._w, self._rng = climb, bins, gains, k, w, rng
        self._budget = budget
        self._columns = np.arange(len(bins.codes))
        self._all_rows = to_words(np.ones(len(gains), bool))
        self._noise = rng.exponential(size=2 * len(gains))
        passes = np.tile(self._all_rows, (len(self._columns), 1))
        no_tests = np.zeros_like(self._columns)
        self._true = Draft(np.ones(bins.starts[-1], bool), passes, no_tests, no_tests, self._all_rows)
        self._weighed = to_words(gains != 0)
        self._prices = Prices(TIE_PRICE, np.full(len(self._columns), TIE_PRICE), names_many=False)
        self._terms: list[Draft] = []
        self._best: list[Draft] = []
        self._value = self.best_value = 0.0
        self.work = 0.0  # in estimated seconds

    def start_from(self, rule: Dnf) -> None:
        terms = []
        for literals in rule.terms:
            term = self._freed(self._true, [])
            for j, own in by_column(literals).items():
                term.allowed[self._bins.of(j)] = allowed = self._bins.allowed_by(j, own)
                term.passes[j], term.widths[j] = to_words(allowed[self._bins.codes[j]]), len(own)
                term.extras[j] = 0 if self._bins.numeric[j] else len(own) - 1
            terms.append(self._freed(term, []))
        self._value = -np.inf
        self._consider(terms)

    def best_rule(self) -> Dnf:
        return self.rule_of(self._best)

    def rule_of(self, terms: Sequence[Draft]) -> Dnf:
        def literals(term: Draft) -> Iterator[Literal]:
            for j in np.flatnonzero(term.widths).tolist():
                yield from self._bins.literals(j, term.allowed[self._bins.of(j)])

        return Dnf(tuple(tuple(literals(term)) for term in terms))

    def step(self) -> None:
        rng, others = self._rng, list(self._terms)
        adding = not others or (len(others) < self._k and rng.random() < _NEW_TERM_CHANCE)
        old = None if adding else others.pop(rng.integers(len(others)))
        start, amount = rng.integers(len(self._gains)), rng.random()
        noisy = self._gains * (1 - amount + amount * self._noise[start : start + len(self._gains)])
        some = np.flatnonzero(rng.random(len(self._columns)) < _COLUMN_CHANCE)
        self.work += work.STEP + len(noisy) * 4 * work.CELL
        if old is None or rng.random() < _RESTART_CHANCE:
            # Some terms pay only together, so they are grown before any of them may widen.
            if others and rng.random() < _SECOND_RESTART_CHANCE:
                others.pop(rng.integers(len(others)))
                others.append(self._grown(others, noisy.copy(), some))
            while len(others) < self._k - 1 and rng.random() < _NEW_TERM_CHANCE:
                others.append(self._grown(others, noisy.copy(), some))
            new = self._grown(others, noisy.copy(), some)
        else:
            freed = rng.permutation(np.flatnonzero(old.widths))[: rng.integers(_MOST_FREED_COLUMNS + 1)]
            biased = np.where(noisy > 0, noisy * 2 ** rng.uniform(*_LOG2_BIAS), noisy)
            new = self._climbed(self._freed(old, freed), others, biased, some)
        self._consider([*others, self._climbed(new, others, noisy, self._columns)])

    def _grown(self, others: list[Draft], gains: Floats, first_columns: Indices) -> Draft:
        """A new term, drawn towards a positive that the rule misses."""
        rng, term = self._rng, self._true
        missed = np.flatnonzero((gains > 0) & ~from_words(self._union(self._terms), len(gains)))
        if len(missed):
            gains[rng.choice(missed)] *= 1 + rng.random() * len(missed) * _SEED_SHARE
        for columns, moves in ((first_columns, _FIRST_MOVES), (self._columns, _LATER_MOVES)):
            balance = 2 ** rng.uniform(*_LOG2_BALANCE)
            term = self._climbed(term, others, gains, columns, balance, int(rng.integers(*moves)))
        return term

    def _consider(self, terms: list[Draft]) -> None:
        """Climb with each term in turn until a whole round changes nothing, and accept the rule or not."""
        settled = 0
        for _ in range(_MOST_ROUNDS * len(terms)):
            old, *others = terms
            new = self._climbed(old, others, self._gains, self._columns)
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
        return bool((term.rows & ~self._union(others)).any())

    def _value_of(self, terms: list[Draft]) -> float:
        return self._gain_of(self._union(terms))

    def _gain_of(self, rows: Array) -> float:
        return float(self._gains @ from_words(rows, len(self._gains)))

    def _union(self, terms: Sequence[Draft]) -> Array:
        rows = np.zeros_like(self._all_rows)
        for term in terms:
            rows |= term.rows
        return rows

    def _climbed(
        self,
        term: Draft,
        others: Sequence[Draft],
        gains: Floats,
        columns: Indices,
        balance: float = 0.0,
        moves: int = _MOST_MOVES,
    ) -> Draft:
        arrays = allowed, passes, widths, extras = _copies(term)
        self._budget.check(0)  # the caller counts the work, since two walkers do theirs at once
        table = self._bins.codes, self._bins.starts, self._bins.numeric
        open_rows = self._weighed & ~self._union(others)
        cells = self._climb(
            *table, gains, open_rows, *arrays, *self._prices, self._w, columns, balance, moves
        )
        self.work += work.TINY_STEP * (2 + len(others) / 8) + cells * work.CELL
        return Draft(allowed, passes, widths, extras, np.bitwise_and.reduce(passes))

    def _freed(self, term: Draft, columns: Sequence[int] | Indices) -> Draft:
        """A copy of the term without its tests on these columns."""
        allowed, passes, widths, extras = _copies(term)
        for j in columns:
            allowed[self._bins.of(j)], passes[j], widths[j], extras[j] = True, self._all_rows, 0, 0
        return Draft(allowed, passes, widths, extras, np.bitwise_and.reduce(passes))


def _copies(term: Draft) -> tuple[Array, Array, Array, Array]:
    return term.allowed.copy(), term.passes.copy(), term.widths.copy(), term.extras.copy()
