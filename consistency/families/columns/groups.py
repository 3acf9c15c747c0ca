"""The groups of rows that some columns cannot tell apart, and the rule that labels each group."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

import numpy as np

from consistency.core.arrays import Array, Bools, Indices
from consistency.core.budget import Budget
from consistency.core.rules import DecisionList, Dnf, Literal, Term
from consistency.core.sample import Cells, Kind, Sample
from consistency.search.bins import MISSING, Bins
from consistency.solvers import work

_COUNTED_KEYS = 8  # with more possible keys than this for each row, sorting is quicker than counting


class Groups:
    """Partitions the rows by their values in some columns.

    A partition of the rows is an array of group numbers, which count from 0 and leave no gap.
    """

    def __init__(self, table: Cells, budget: Budget) -> None:
        bins = Bins(table, budget)
        self.table, self.budget = table, budget
        self.codes, self._sizes = bins.codes, np.diff(bins.starts).tolist()
        self.whole = np.zeros(len(table), np.intp)

    def split(self, groups: Indices, j: int, rows: Indices | slice = slice(None)) -> Indices:
        """Refine a partition of these rows by column j."""
        self.budget.check(work.SHORT_STEP + len(groups) * 4 * work.CELL)
        keys = groups * self._sizes[j] + self.codes[j, rows]
        if keys.max(initial=0) > _COUNTED_KEYS * len(keys):
            return np.unique(keys, return_inverse=True)[1]
        return (np.cumsum(np.bincount(keys) > 0) - 1)[keys]

    def by(self, columns: Iterable[int]) -> Indices:
        groups = self.whole
        for j in columns:
            groups = self.split(groups, j)
        return groups

    def representatives(self, columns: Iterable[int]) -> Indices:
        return np.unique(self.by(columns), return_index=True)[1]

    def irredundant(self, columns: Sequence[int], y: Array) -> list[int]:
        """Of columns that determine the label, keep some with none to spare. Earlier ones go first."""
        kept = list(columns)
        for j in columns:
            if not mixed(self.by(rest := [other for other in kept if other != j]), y).any():
                kept = rest
        return kept

    def term(self, columns: Iterable[int], row: int) -> Term:
        """The term that accepts just this row's values."""
        return tuple(literal for j in columns for literal in self._equal_to(j, row))

    def _equal_to(self, j: int, row: int) -> Term:
        if (code := int(self.codes[j, row])) == MISSING:
            return (Literal(j, "missing"),)
        if self.table.columns[j].kind is not Kind.NUMERIC:
            return (Literal(j, "in", (code - 1,)),)
        value = self.table.value(row, j) or Decimal(0)
        return Literal(j, ">=", (), value), Literal(j, "<=", (), value)

    def rule(self, columns: Sequence[int], said: Array, sample: Sample) -> Dnf | DecisionList:
        """The rule over these columns that gives each row's combination of values its label.

        Say this of each row's combination. Any other is negative, or else gets the commonest label.
        """
        groups = self.by(columns)
        if not sample.labels.every:
            return Dnf(self._terms(sorted(columns), groups, said))
        default = sample.origin.commonest
        labels = (label for label in np.unique(said).tolist() if label != default)
        steps = [(t, label) for label in labels for t in self._terms(sorted(columns), groups, said == label)]
        return DecisionList(tuple(steps), default)

    def _terms(self, columns: Sequence[int], groups: Indices, accepted: Bools) -> tuple[Term, ...]:
        """Accept the combinations that these rows have, the commonest first, and no others."""
        _, first, counts = np.unique(groups[accepted], return_index=True, return_counts=True)
        terms = []
        for row in np.flatnonzero(accepted)[first[np.lexsort([first, -counts])]].tolist():
            self.budget.check(len(columns) * work.TINY_STEP)
            terms.append(self.term(columns, row))
        for j in columns:
            if self.table.columns[j].kind is Kind.CATEGORICAL:
                self.budget.check(len(terms) * work.TINY_STEP)
                terms = _with_sets(terms, j)
        return tuple(terms)


def mixed(groups: Indices, y: Array) -> Bools:
    """The rows whose group holds more than one label."""
    some_label, is_mixed = np.zeros(len(y), y.dtype), np.zeros(len(y), bool)
    some_label[groups] = y
    is_mixed[groups[y != some_label[groups]]] = True
    return is_mixed[groups]


def counts_by_label(groups: Indices, y: Array) -> Array:
    """The number of rows for each group and label, in no order."""
    keys = groups * (int(y.max(initial=0)) + 1) + y
    is_spread = keys.max(initial=0) > _COUNTED_KEYS * len(keys)
    return np.unique(keys, return_counts=True)[1] if is_spread else np.bincount(keys)


def _with_sets(terms: Sequence[Term], j: int) -> list[Term]:
    """Merge the terms that differ only in the value of column j."""
    levels: dict[Term, list[int]] = {}
    for term in terms:
        others = tuple(x for x in term if x.column != j or x.test == "missing")
        levels.setdefault(others, []).extend(level for x in term if x.column == j for level in x.levels)
    merged = ((*rest, Literal(j, "in", tuple(sorted(own)))) if own else rest for rest, own in levels.items())
    return [tuple(sorted(term, key=lambda literal: literal.column)) for term in merged]
