"""What an audit says about single columns: the strongest ones, and those that may leak the label."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from consistency.answers import Predictor
from consistency.core.arrays import to_bits
from consistency.core.budget import Budget
from consistency.core.comparisons import as_comparison
from consistency.core.errors import shortened
from consistency.core.rules import DecisionList, Dnf, count_tests, tests_of, used_columns
from consistency.core.sample import Cells, Column, Kind, Sample
from consistency.render.rule_text import term_text, word
from consistency.search.bins import Bins
from consistency.search.tidying import Tidier
from consistency.strategies.leaks import SingleColumns, Test
from consistency.strategies.paired_leaks import agreeing_pairs
from consistency.strategies.trade_off.folds import Folds
from consistency.tables.meaning.columns import Reading
from consistency.tables.meaning.derived import appended

_MOST_PREDICTORS, _MOST_LEAKS = 5, 10
_LONGEST_TEST = 300  # characters
_MOST_NAMED_LEVELS = 100
_EXPLAINED = 0.1  # A policy leaves at most this share of the errors that one of its tests would alone.


class ColumnSurvey:
    """Each feature and each id on its own. `bins` are those of the features."""

    def __init__(self, sample: Sample, bins: Bins, ids: Cells, folds: Folds, budget: Budget) -> None:
        self._ids, self._budget = {len(sample.columns) + j: c for j, c in enumerate(ids.columns)}, budget
        table = appended(sample, [_in_order(column, ids.column(j)) for j, column in enumerate(ids.columns)])
        self._sample = replace(sample, columns=table.columns, store=table.store)
        self._bins, self._folds = Bins(table, budget) if self._ids else bins, folds
        columns = SingleColumns(self._bins, sample.y.astype(np.intp), folds, budget)
        pairs = [j for j, column in enumerate(table.columns) if column.derivation]
        self._leaks = columns.leaks(self._ids, pairs)
        if folds.dependence.in_spells:  # Anything that counts along with time then seems to know the label.
            timely = [
                *self._ids,
                *(j for j, c in enumerate(table.columns) if c.name == folds.dependence.time),
            ]
            self._leaks = [leak for leak in self._leaks if leak.column not in timely]
        self._agreeing = [j for pair in agreeing_pairs(sample, folds, budget.rng()) for j in pair]
        self.predictors = list(map(self._predictor, columns.strongest(_MOST_PREDICTORS)))

    def leaks(self, rule: Dnf | DecisionList, errors: float) -> list[str]:
        """The table's own columns that may leak, given the recommended rule and the rows that it gets wrong.

        One test of a policy also picks out part of a label. It is no leak if the policy needs it, and
        explains the rest. Flags that are only joined by OR, or only by AND, may well be a leak in several
        parts.
        """
        columns, tested = self._sample.columns, used_columns(rule)
        widest = max((len(tests_of(term, columns)) for term in rule.parts), default=0)
        is_mixed = min(widest, len(rule.parts)) > 1
        names: list[str] = []
        for leak in self._leaks:
            is_part = leak.column in tested and count_tests(rule, columns) > 1 and not leak.is_near
            if not (is_part and errors <= _EXPLAINED * leak.errors and (is_mixed or not leak.is_marker)):
                names += (part.name for part in columns[leak.column].parts)
        names += (columns[j].name for j in self._agreeing)
        return list(dict.fromkeys(names))[:_MOST_LEAKS]

    def _predictor(self, test: Test) -> Predictor:
        sample, column = self._sample, self._sample.columns[test.column]
        own = self._folds.observations(self._folds.weights) @ (sample.y == test.label)
        return Predictor(
            column=column.derivation.expression if column.derivation else column.name,
            test=shortened(self._text(test), _LONGEST_TEST),
            label=sample.labels.predictions[test.label],
            precision=float(test.hits / (test.hits + test.alarms)),
            recall=float(test.hits / own),
        )

    def _text(self, test: Test) -> str:
        sample, j = self._sample, test.column
        is_taken = test.allowed[self._bins.codes[j]]
        if (levels := _sorted_levels(self._ids[j]) if j in self._ids else ()) and test.allowed[1:].any():
            first, last = (levels[int(end(sample.column(j)[is_taken]))] for end in (np.nanmin, np.nanmax))
            return f"{word(sample.columns[j].name)} from {word(first)} to {word(last)}"
        named = min(test.allowed.sum(), (~test.allowed).sum())
        if sample.columns[j].kind is Kind.CATEGORICAL and named > _MOST_NAMED_LEVELS:
            return f"{word(sample.columns[j].name)} is one of {test.allowed.sum():,} values"
        tidier, taken = Tidier(sample, self._budget), to_bits(is_taken)
        term = self._bins.literals(j, test.allowed)
        if len(term) <= _MOST_NAMED_LEVELS:
            term = tidier.polished(term, taken, tidier.all_rows ^ taken, value_sets=True)
        else:
            term = tidier.named_values(j, taken, tidier.all_rows ^ taken, value_sets=True)
        return term_text(tuple(as_comparison(literal, sample.columns) for literal in term), sample.columns)


def _sorted_levels(column: Column) -> Sequence[str]:
    """A text id's values in natural order, in which R9 comes before R10."""
    return sorted(column.levels, key=lambda text: re.sub(r"\d+", lambda run: run[0].zfill(20), text))


def _in_order(column: Column, cells: np.ndarray) -> Reading:
    """An id as a number. Only its order can give a label away, since no two subjects share a value."""
    if column.kind is not Kind.CATEGORICAL:
        return Reading(column, cells)
    ranks = {level: rank for rank, level in enumerate(_sorted_levels(column))}
    by_code = np.array([*map(ranks.get, column.levels), np.nan], float)
    return Reading(Column(column.name), by_code[np.nan_to_num(cells, nan=-1).astype(np.intp)])
