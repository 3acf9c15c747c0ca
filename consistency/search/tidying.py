"""Making a rule of literals easy to read: nothing to spare, round thresholds, and sets of values."""

from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from itertools import accumulate, chain
from operator import or_

import numpy as np

from consistency.core.arrays import from_bits, to_bits
from consistency.core.budget import Budget
from consistency.core.chains import Allowed
from consistency.core.linear import MISSING
from consistency.core.rules import Dnf, Literal, Term, tests_of
from consistency.core.sample import Kind, Sample
from consistency.search.terms import has_level, irredundant
from consistency.search.thresholds import threshold
from consistency.solvers import work

_MOST_PASSES = 4  # the most passes over the terms; a change to one alters what the others must accept


def extreme(sample: Sample, rows: np.ndarray, j: int, largest: bool) -> Decimal | None:
    """The exact largest or smallest number in column j among the rows of a mask."""
    cells = sample.column(j)
    present = np.flatnonzero(rows & ~np.isnan(cells))
    if not len(present):
        return None
    values = cells[present]
    ties = present[values == (values.max() if largest else values.min())]
    exact = [sample.value(row, j) or Decimal(0) for row in (ties if j in sample.exact else ties[:1]).tolist()]
    return max(exact) if largest else min(exact)


class Tidier:
    """Makes the terms of a rule that fits shorter and rounder.

    `dual` says that the rule will be negated, so that its literals should read well the other way.
    """

    def __init__(
        self, sample: Sample, budget: Budget, allowed: Allowed = Allowed.ALL, dual: bool = False
    ) -> None:
        self.sample, self.budget, self.allowed, self.dual = sample, budget, allowed, dual
        self.all_rows = (1 << len(sample)) - 1
        self._known: dict[Literal, int] = {}

    @cached_property
    def positives(self) -> int:
        return to_bits(self.sample.y)

    def bits(self, *literals: Literal) -> int:
        """The rows on which all the literals hold, as a bitset."""
        result = self.all_rows
        for literal in literals:
            if literal not in self._known:
                if len(self._known) == len(self.sample.columns):
                    self.sample = self.sample.by_columns()
                self._known[literal] = to_bits(literal.holds(self.sample))
            result &= self._known[literal]
        return result

    def pruned(self, term: Term, bad: int) -> Term:
        """The term without the literals that it does not need to reject the bad rows."""
        self.budget.check(2 * work.TINY_STEP)
        return tuple(term[i] for i in irredundant([self.bits(literal) for literal in term], bad))

    def polished(self, term: Term, good: int, bad: int, *, value_sets: bool = False) -> Term:
        """A term that keeps the good rows that this one accepts, and still rejects the bad ones.

        A test that is made narrower may leave another with nothing to do, so this repeats until none is.
        """
        good &= self.bits(*term)
        term = self.pruned(term, bad)
        while True:
            tests = tests_of(term, self.sample.columns)
            for i, test in enumerate(tests):
                j = test[0].column
                if self._two_valued(j):
                    tests[i] = tuple(map(self._by_its_value, test))
                    continue
                own_bad = bad & self.bits(*chain(*tests[:i], *tests[i + 1 :]))
                if test[0].test in ("<=", ">="):
                    tests[i] = (self._rounded(test[0], good, own_bad),)
                elif self.allowed is Allowed.ALL and good and self.sample.columns[j].kind is not Kind.NUMERIC:
                    tests[i] = self.named_values(j, good, own_bad, value_sets=value_sets)
            changed = tuple(chain(*tests))
            if len(term := self.pruned(changed, bad)) == len(changed):
                return tuple(sorted(term, key=lambda literal: literal.column))

    def dnf(self, rule: Dnf, *, value_sets: bool) -> Dnf:
        """The tidied DNF. Each term need only keep the positives that no other accepts."""
        negatives = self.all_rows ^ self.positives
        terms = self._needed([self.pruned(term, negatives) for term in rule.terms])
        for _ in range(_MOST_PASSES):
            accepted = [self.bits(*term) for term in terms]
            later, earlier = [*accumulate(reversed(accepted), or_, initial=0)][::-1], 0
            for i, term in enumerate(terms):
                own = self.positives & ~earlier & ~later[i + 1]
                terms[i] = self.polished(term, own, negatives, value_sets=value_sets)
                earlier |= self.bits(*terms[i])
            settled = accepted == [self.bits(*term) for term in terms]
            terms = self._needed(terms)
            if settled:
                break
        if not terms and self.allowed is not Allowed.ALL:
            terms = [self.polished(term, 0, negatives) for term in rule.terms]  # "false" is not a member
        return Dnf(tuple(terms))

    def _needed(self, terms: list[Term]) -> list[Term]:
        """The terms that some positive depends on, the widest first."""
        terms = sorted(terms, key=lambda term: self.bits(*term).bit_count())
        kept = irredundant([~self.bits(*term) for term in terms], self.positives)
        return sorted((terms[i] for i in kept), key=lambda term: -self.bits(*term).bit_count())

    def _two_valued(self, j: int) -> bool:
        column = self.sample.columns[j]
        return self.allowed is Allowed.ALL and len(column.levels) == 2 and not column.has_missing

    def _by_its_value(self, literal: Literal) -> Literal:
        """The literal, with its value named where that reads better: "x = no" for "x ≠ yes"."""
        if literal.negated == self.dual or len(literal.levels) != 1:
            return literal
        return replace(literal, levels=(1 - literal.levels[0],), negated=self.dual)

    def _rounded(self, literal: Literal, good: int, bad: int) -> Literal:
        """The threshold literal, moved to a round number in the gap between the good and the bad rows."""
        j, column, free = literal.column, self.sample.columns[literal.column], self.allowed is Allowed.ALL
        rising = (literal.test == ">=") != literal.negated
        inside = extreme(self.sample, from_bits(good, len(self.sample)), j, largest=not rising)
        outside = extreme(self.sample, from_bits(bad, len(self.sample)), j, largest=rising)
        if inside is None or outside is None:
            if free and column.has_missing and (inside if literal.negated else outside) is None:
                return Literal(j, "missing", negated=not literal.negated)
            return literal
        # A negated threshold is true on a missing cell, which then has to be said.
        missing_matters = column.has_missing and (good | bad) & self.bits(Literal(j, "missing"))
        negated = self.dual if free and not missing_matters else literal.negated
        low, high = sorted([inside, outside])
        wanted = ">=" if rising != negated else "<="
        test, number = threshold(low, high, column.unit, wanted, either=free and not column.has_missing)
        return Literal(j, test, (), number, rising != (test == ">="))

    def named_values(self, j: int, good: int, bad: int, *, value_sets: bool) -> Term:
        """Name the values that the good rows have, or refuse those of the bad ones, whichever is shorter."""
        needed, refused = self._levels(j, good), self._levels(j, bad)
        shorter = len(needed) < len(refused) if self.dual else len(needed) <= len(refused)
        if shorter and len(needed) == 1:
            return (has_level(j, needed[0]),)
        if shorter and value_sets and MISSING not in needed:
            return (Literal(j, "in", tuple(needed)),)
        return tuple(~has_level(j, level) for level in refused)

    def _levels(self, j: int, rows: int) -> list[int]:
        cells = self.sample.cells[from_bits(rows, len(self.sample)), j]
        return np.unique(np.fmax(cells, MISSING)).astype(int).tolist()
