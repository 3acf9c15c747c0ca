"""The best rule for each number of tests, by local search under a falling price on tests.

This follows a regularisation path, as cost-complexity pruning does for trees. Every rule that the search
meets is offered to an archive by size, and backward elimination fills in the sizes between two prices.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Bools, Indices
from consistency.core.budget import Budget
from consistency.search.bins import Bins
from consistency.search.local_search.shapes import Draft, Shape
from consistency.search.local_search.walker import ANY_WIDTH, TIE_PRICE, Prices, Walker

_MOST_TERMS = 16
_NOISIEST = 0.25  # a higher share of errors raises the price of a set's values no further
_TOLERANCE = 1e-9


class Entry(NamedTuple):
    """A rule on the frontier. It takes `bits` to spell the values that its sets name beyond their first."""

    terms: Sequence[Draft]
    gain: float
    bits: float


class Frontier(Walker):
    """A local search that keeps its best rule of each size.

    Unless it `prices_values`, a set costs one test only.
    """

    def __init__(
        self,
        climb: Callable[..., int],
        bins: Bins,
        columns: Indices,
        shape: Shape,
        rng: np.random.Generator,
        budget: Budget,
        *,
        most_terms: int = _MOST_TERMS,
        prices_values: bool = True,
    ) -> None:
        super().__init__(climb, bins, shape, most_terms, ANY_WIDTH, rng, budget, columns)
        self._value_bits = np.log2(np.diff(bins.starts)) * prices_values
        self._most_tests = np.where(bins.numeric, ANY_WIDTH, 1)  # All the literals of a set make one test.
        self._bit_price = 0.0
        self._missed = shape.missed
        self._archive = {0: Entry((), 0.0, 0.0)}

    @property
    def leader(self) -> Sequence[Draft]:
        """The best rule at the present price."""
        return self._best

    def leader_errors(self) -> float:
        return self.errors(self._entry(self._best))

    def priced_merit(self) -> float:
        """The leader's errors and charges, negated, so that two sides can be compared."""
        return self.best_value - self._missed

    def set_price(self, price: float) -> None:
        """Set what a test costs, counted in errors.

        A value in a set costs its bits. The noisier the labels, the fewer bits an error is worth.
        """
        errors = self.errors(max(self._archive.values(), key=self._merit)) + 1
        share = min(_NOISIEST, errors / self._shape.weights.sum())
        self._bit_price = 1 / np.log2((1 - share) / share)
        self._prices = Prices(price, self._bit_price * self._value_bits, names_many=True)
        start = min(self._archive.items(), key=lambda item: price * item[0] - self._merit(item[1]))[1]
        self._value = self.best_value = -np.inf
        self.adopt(start.terms)

    def adopt(self, terms: Sequence[Draft]) -> None:
        self._consider(list(terms))

    def adopt_all(self, rules: Sequence[Sequence[Draft]], most: int) -> None:
        """Start from each of the best few of these rules. Those of equal value are taken for the same."""
        gains = {self._shape.gain(terms) - self._prices.test * self.tests(terms): terms for terms in rules}
        for gain in sorted(gains, reverse=True)[:most]:
            self.adopt(gains[gain])

    def improve(self, steps: int, work: float) -> None:
        """Take so many steps, or fewer once they have taken this much work."""
        self.work = 0.0
        for _ in range(steps):
            self.step()
            if self.work > work:
                return

    def add_single_literal(self) -> None:
        """Add the best rule of one literal, which one move from the empty term finds exactly."""
        prices, self._w = self._prices, 1
        self._prices = prices._replace(test=TIE_PRICE, names_many=False)
        for label in self._shape.labels()[:_MOST_TERMS]:
            term = replace(self._true, label=label)
            self._value_of([self._climbed(term, self._stakes(term, []), self._columns, moves=1)])
        self._prices, self._w = prices, ANY_WIDTH

    def eliminate_backwards(self, until: int) -> None:
        """From the leader, drop the test or term that costs least for its size, down to so many tests."""
        terms = list(self._best)
        while terms and self.tests(terms) > until:
            self._budget.check(0)
            options = []
            for i, term in enumerate(terms):
                others = terms[:i] + terms[i + 1 :]
                freed = (self._freed(term, [j]) for j in np.flatnonzero(term.widths).tolist())
                options += [others, *([*others, rest] for rest in freed if rest.widths.any())]
            gain, tests = self._shape.gain(terms), self.tests(terms)
            terms = min(options, key=lambda o: (gain - self._shape.gain(o)) / max(1, tests - self.tests(o)))
            self._value_of(terms)

    def archived(self) -> list[tuple[int, Entry]]:
        """The best rule so far of each number of tests."""
        return sorted(self._archive.items())

    def best_within(self, tests: int) -> Entry:
        sizes = sorted(size for size in self._archive if size <= tests)
        return max((self._archive[size] for size in sizes), key=self._merit)

    def errors(self, entry: Entry) -> float:
        return self._missed - entry.gain

    def loss(self, entry: Entry) -> float:
        """The errors, and the price of the sets' values."""
        return self._missed - self._merit(entry)

    def wrong(self, entry: Entry) -> Bools:
        return self._shape.wrong(entry.terms)

    def tests(self, terms: Sequence[Draft]) -> int:
        return sum(sum(np.minimum(term.widths, self._most_tests).tolist()) for term in terms)

    def _bits(self, terms: Sequence[Draft]) -> float:
        return sum(float(term.extras @ self._value_bits) for term in terms)

    def _merit(self, entry: Entry) -> float:
        return entry.gain - self._bit_price * entry.bits

    def _is_worth_having(self, term: Draft, others: Sequence[Draft]) -> bool:
        """Whether to keep the rule.

        A term that is always true is left to the default, or to the other side.
        """
        charge = self._prices.test * self.tests([term]) + self._bit_price * self._bits([term])
        return bool(term.widths.any()) and self._shape.added(term, others) > charge

    def _entry(self, terms: Sequence[Draft]) -> Entry:
        return Entry(terms, self._shape.gain(terms), self._bits(terms))

    def _value_of(self, terms: list[Draft]) -> float:
        """The rule's gain less its price. The rule is offered to the archive on the way."""
        entry, tests = self._entry(terms), self.tests(terms)
        known = self._merit(self._archive[tests]) if tests in self._archive else -np.inf
        if tests and self._merit(entry) > known + _TOLERANCE:
            self._archive[tests] = entry
        return self._merit(entry) - self._prices.test * tests
