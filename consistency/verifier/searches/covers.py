"""Every DNF of k terms and w literals, as a choice of sets that should cover some rows and spare the rest.

With several terms the sets are the terms, which should cover the positives. With one, they are the rows that
each literal rejects, and w of those should cover the negatives.
"""

from dataclasses import dataclass

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array, Bools, blocks, from_words
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.errors import require
from consistency.core.words import Words
from consistency.verifier.searches.literals import Literals

_BLOCK_WORDS = 1 << 21


def check_bound(chains: Chains, y: Bools, costs: Array, k: int, w: int, bound: int, budget: Budget) -> None:
    require(int(costs[y].sum()) >= bound, "the rule with no terms errs less than the lower bound")
    wanted = ~y if k == 1 else y
    sides = _Sides(Words(costs[wanted]), Words(costs[~wanted]), budget)
    literals = sides.packed(Literals(chains, y, budget), wanted)
    sets = sides.undominated(literals ^ literals[0]) if k == 1 else sides.terms(literals, w, bound)
    cheap = sides.can_cover(sets, w if k == 1 else k, int(costs[wanted].sum()), bound)
    require(not cheap, "some rule errs less than the lower bound")


def pure_terms(chains: Chains, y: Bools, w: int, budget: Budget) -> Array:
    """The positives accepted by each maximal term of at most w literals that accepts no negative."""
    sides = _Sides(Words(np.ones(int(y.sum()), int)), Words(np.ones(int((~y).sum()), int)), budget)
    terms = sides.terms(sides.packed(Literals(chains, y, budget), y), w, 1)
    return from_words(np.ascontiguousarray(sides.split(terms)[0]), int(y.sum()))


@dataclass(frozen=True)
class _Sides:
    """A set is a row of words: first its wanted rows, then the others."""

    wanted: Words
    others: Words
    budget: Budget

    def packed(self, literals: Literals, wanted: Bools) -> Array:
        return np.hstack([literals.packed(wanted, self.wanted), literals.packed(~wanted, self.others)])

    def split(self, sets: Array) -> tuple[Array, Array]:
        return sets[:, : len(self.wanted.costs)], sets[:, len(self.wanted.costs) :]

    def undominated(self, sets: Array) -> Array:
        """Lemma: a set can give way to one with all its wanted rows and none of the others that it spares."""
        gains, losses = self.split(sets)
        order = np.argsort(np.bitwise_count(np.hstack([~gains, losses])).sum(axis=1), kind="stable")
        merits = np.hstack([gains, ~losses])[order]
        by_word, kept = merits.T.copy(), np.ones(len(order), bool)
        for i in range(len(order)):
            if kept[i]:
                self.budget.check(1e-5 + len(order) * 1e-9)
                lacks = ~merits[i]
                word = np.bitwise_count(lacks).argmax()  # one word rules out most of the later sets
                later = i + 1 + np.flatnonzero((by_word[word, i + 1 :] & lacks[word] == 0) & kept[i + 1 :])
                kept[later] = (merits[later] & lacks).any(axis=1)
        return sets[order[kept]]

    def terms(self, literals: Array, w: int, bound: int) -> Array:
        """The terms of at most w literals whose negatives cost less than the bound, but for dominated ones.

        Lemma: if one term dominates another, it still does when both get one more literal.
        """
        terms, literals = literals[:1], self.undominated(literals)
        for width in range(1, w + 1):
            shorter = terms
            for block in blocks(len(shorter), literals.size, _BLOCK_WORDS):
                longer = np.vstack([terms, (shorter[block, None] & literals).reshape(-1, terms.shape[1])])
                terms = self.undominated(self._cheap(longer, bound) if width == w else longer)
                require(terms.size <= limits.SEARCH_WORDS, "there are too many terms to search")
            if np.array_equal(shorter, terms):
                break
        return self._cheap(terms, bound)

    def _cheap(self, terms: Array, bound: int) -> Array:
        return terms[self.others.weight(self.split(terms)[1]) < bound]

    def can_cover(self, sets: Array, picks: int, missed: int, bound: int) -> bool:
        """Whether some `picks` sets leave wanted rows and take others that together cost less than the bound.

        The sets have lost the rows that are covered already, and `missed` is the cost of the wanted rest.
        Lemma: take the sets by falling gain. A union gains at most the sum of its sets' gains, and loses at
        least what its first set loses.
        """
        if missed < bound or not picks:
            return missed < bound
        self.budget.check(2e-5 + sets.size * 4e-9)
        wanted, others = self.split(sets)
        gains, losses = self.wanted.weight(wanted), self.others.weight(others)
        if picks == 1:
            return bool((missed - gains + losses < bound).any())
        useful = np.flatnonzero((gains > 0) & (losses < bound))
        order = useful[np.argsort(-gains[useful], kind="stable")]
        sets, gains, losses, picks = sets[order], gains[order], losses[order], min(picks, len(order))
        sums = np.cumsum(np.concatenate([[0], gains, np.zeros(picks, int)]))
        most = sums[picks : picks + len(gains)] - sums[: len(gains)]
        for i in np.flatnonzero(missed - most + losses < bound).tolist():
            left, room = missed - int(gains[i]), bound - int(losses[i])
            end = np.count_nonzero(gains > left - room - (picks - 2) * int(gains[i]))
            if self.can_cover(sets[i + 1 : end] & ~sets[i], picks - 1, left, room):
                return True
        return False
