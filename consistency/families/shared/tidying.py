"""Making a rule of literals easy to read: nothing to spare, round thresholds, and sets of values."""

import math
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import numpy as np

from consistency.core.arrays import from_bits, to_bits
from consistency.core.budget import Budget
from consistency.core.chains import Allowed
from consistency.core.numbers import roundest
from consistency.core.rules import Dnf, Literal, Term, by_column
from consistency.core.sample import Kind, Sample
from consistency.families.shared.terms import irredundant
from consistency.solvers import work

_TIME_STEPS = (86400, 3600, 60)  # a day, an hour and a minute, in seconds


def extreme(sample: Sample, rows: np.ndarray, j: int, largest: bool) -> Decimal | None:
    """The exact largest or smallest number in column j among the rows of a mask."""
    cells = sample.cells[:, j]
    present = np.flatnonzero(rows & ~np.isnan(cells))
    if not len(present):
        return None
    values = cells[present]
    ties = present[values == (values.max() if largest else values.min())]
    exact = [sample.value(row, j) or Decimal(0) for row in (ties if j in sample.exact else ties[:1]).tolist()]
    return max(exact) if largest else min(exact)


class Tidier:
    """`dual` says that the rule will be negated, so that its literals should read well the other way."""

    def __init__(
        self, sample: Sample, budget: Budget, allowed: Allowed = Allowed.ALL, dual: bool = False
    ) -> None:
        self.sample, self.budget, self.allowed, self.dual = sample, budget, allowed, dual
        self.all_rows = (1 << len(sample)) - 1
        self.positives = to_bits(sample.y)
        self._known: dict[Literal, int] = {}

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

    def polished(self, term: Term, good: int, bad: int) -> Term:
        """A term that keeps the good rows that this one accepts, and still rejects the bad ones."""
        literals = list(self.pruned(term, bad))
        good &= self.bits(*literals)
        for i, literal in enumerate(literals):
            reads_negated = literal.negated != self.dual
            if literal.test in ("<=", ">="):
                literals[i] = self._rounded(literal, good, bad & self.bits(*literals[:i], *literals[i + 1 :]))
            elif reads_negated and self._two_valued(literal.column) and len(literal.levels) == 1:
                literals[i] = replace(literal, levels=(1 - literal.levels[0],), negated=self.dual)
        return self.pruned(tuple(literals), bad)

    def dnf(self, rule: Dnf, *, value_sets: bool) -> Dnf:
        negatives = self.all_rows ^ self.positives
        terms = self._needed([self.pruned(term, negatives) for term in rule.terms])
        terms = self._needed([self.polished(term, self.positives, negatives) for term in terms])
        if not terms and self.allowed is not Allowed.ALL:
            terms = [self.polished(term, 0, negatives) for term in rule.terms]  # "false" is not a member
        return Dnf(tuple(map(self._with_sets, terms) if value_sets else terms))

    def _needed(self, terms: list[Term]) -> list[Term]:
        """The terms that some positive depends on, the widest first."""
        terms = sorted(terms, key=lambda term: self.bits(*term).bit_count())
        kept = irredundant([~self.bits(*term) for term in terms], self.positives)
        return sorted((terms[i] for i in kept), key=lambda term: -self.bits(*term).bit_count())

    def _two_valued(self, j: int) -> bool:
        column = self.sample.columns[j]
        return self.allowed is Allowed.ALL and len(column.levels) == 2 and not column.has_missing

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
        negated = self.dual if free and not column.has_missing else literal.negated
        low, high = sorted([Fraction(inside), Fraction(outside)])
        if rising != negated:
            return Literal(j, ">=", (), _threshold(low, high, column.unit), negated)
        return Literal(j, "<=", (), _threshold(-high, -low, column.unit).copy_negate(), negated)

    def _with_sets(self, term: Term) -> Term:
        """Name the values that a column may take, where that is shorter than naming the ones it may not."""
        result = list(term)
        for j, own in by_column(term).items():
            column = self.sample.columns[j]
            if column.kind is not Kind.CATEGORICAL or self._two_valued(j) or not all(x.negated for x in own):
                continue
            refused = {level for literal in own for level in literal.levels}
            rest = tuple(level for level in range(len(column.levels)) if level not in refused)
            present = not column.has_missing or any(literal.test == "missing" for literal in own)
            shorter = len(rest) < len(own) if self.dual else len(rest) <= len(own)
            if present and rest and shorter:
                result = [literal for literal in result if literal.column != j] + [Literal(j, "in", rest)]
        return tuple(sorted(result, key=lambda literal: literal.column))


def _threshold(low: Fraction, high: Fraction, unit: str) -> Decimal:
    """A round number in (low, high]; for dates, a whole day, hour or minute if there is one."""
    for step in _TIME_STEPS if unit else ():
        first, last = math.floor(low / step) + 1, math.floor(high / step)
        if first <= last:
            return Decimal((first + last) // 2 * step)
    return roundest(low, high, closed=True)
