"""A table for a user's own rule, which may test any column by name, and needs no other."""

import difflib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from consistency.core.arrays import Indices
from consistency.core.errors import InputError, quoted, unknown_name
from consistency.core.expressions import Expression
from consistency.core.rules import NamedRule, used_columns
from consistency.core.sample import Cells, Column, Kind, Sample
from consistency.core.spelling import plain_value
from consistency.tables.cells.names import Names, repeated
from consistency.tables.guess import new_rows
from consistency.tables.guess.flags import doubled_columns, with_proposed_flags
from consistency.tables.guess.kinds import KindGuesser
from consistency.tables.meaning import features
from consistency.tables.meaning.build import Several, label_classes
from consistency.tables.meaning.columns import Parsed, Reading
from consistency.tables.meaning.derived import definitions
from consistency.tables.meaning.labels import matches
from consistency.tables.options import NONE, Options
from consistency.tables.reading import Input

# What a rule's own table recorded that says nothing about another.
_STALE = ("header", "skip", "positive", "negative", "columns", "ignore", "derive")
_MOST_COMPARISONS, _NEAR_MISS = 100_000, 0.8


def without_stale(options: Options) -> Options:
    return options.changed(**{name: getattr(Options, name) for name in _STALE if name in options.replayed})


class RuleTable:
    """The rows that a rule is applied to. Given the rule's `names`, they are new rows, and need no label."""

    def __init__(self, X: Any, y: Any, options: Options, names: Sequence[str] | None = None) -> None:
        expected = None if names is None else new_rows.expectation([Column(name) for name in names], ())
        self._input = Input(X, y, without_stale(options), expected, allows_no_column=True)
        self._sample = X if isinstance(X, Sample) else None
        self._table = self._input.guessed_table() if self._sample is None else None
        self.warnings: list[str] = [] if names is None or self._table is None else list(self._table.warnings)
        self._names = Names(self._table.names if self._table else [column.name for column in X.columns])
        self.definitions: dict[str, Expression] = definitions(self._input.options, self._names)

    def __len__(self) -> int:
        return self._table.size if self._table else len(self._sample or ())

    @property
    def is_sample(self) -> bool:
        return self._sample is not None

    def take_sides_of(self, rule: NamedRule) -> None:
        """Give the labels the sides that they have in a saved rule, unless a flag says otherwise.

        A month's table may lack some of the rule's labels, even every positive one.
        """
        options, labels = self._input.options, rule.labels
        if self._table is None or labels.every or options.positive or options.negative or options.all_labels:
            return
        classes = label_classes(self._table, self._input.labels(), options)
        positive, negative = (
            tuple(classes.texts[i] for label in side for i in matches(classes, str(label)) or ())
            for side in (labels.positive, labels.negative)
        )
        if not positive and not negative:
            raise InputError(
                f"The rule has none of the labels in column {quoted(classes.name)}. Check --label."
            )
        if not rule.reading.get("negative"):
            negative = () if positive else tuple(classes.texts)
        self._input.options = options.changed(positive=positive, negative=negative)

    def sample(self, *, with_features: bool, several: Several) -> Sample:
        """The labelled rows. Their features are read only if they are wanted, or decide which rows stay."""
        self._allow_no_positive()
        options = self._input.options
        if self._sample is None and not with_features and options.missing == "keep":
            self._input.options = options.changed(
                columns=(NONE,), derive=(), replayed=options.replayed - {"columns"}
            )
        try:
            return self._input.with_own_cells(self._input.guessed(several))
        finally:
            self._input.options = options

    def _allow_no_positive(self) -> None:
        """A month may have no positive row, and then its one label is the negative one."""
        options = self._input.options
        if self._table is None or len(options.positive) != 1 or options.negative:
            return
        classes, wanted = label_classes(self._table, self._input.labels(), options), str(options.positive[0])
        if len(classes.texts) == 1 and all(
            matches(classes, text.strip()) is None for text in [wanted, *wanted.split(",")]
        ):
            self.warnings.append(f"No row has the positive label {quoted(wanted)}.")
            self._input.options = options.changed(positive=(), negative=tuple(classes.texts))

    def place(self, name: str) -> int:
        found = self._names.called(name)
        if self._table and len(found) > 1:
            left_out = self._names.select(self._input.options.ignore, lenient=True)
            found = [
                j for j in found if j not in {*left_out, *doubled_columns(self._table, self._input.options)}
            ]
        if len(found) > 1:
            raise repeated({name: found})
        if not found:
            raise unknown_name("column", name, [*self._names.names, *self.definitions])
        return found[0]

    def is_label(self, place: int, sample: Sample) -> bool:
        label = sample.origin.options.get("label")
        return self._table is not None and label is not None and self._names.find(label) == place

    def cells(
        self, places: Sequence[int], rows: Indices | None, tested: Mapping[int, Collection[str]]
    ) -> Cells:
        """These columns, on some rows. A mark such as NA is a value where a category is `tested` for it."""
        if self._table is None:
            return self._input.X.only_columns(places)
        table, options = with_proposed_flags(self._table, self._input.options)
        table = table.keeping_na(self._names.select(options.keep_na, "keep_na" in options.replayed))
        forced = self._names.select(options.categorical, "categorical" in options.replayed)
        guesser = KindGuesser(table, options)

        def read(j: int, flags: Options) -> Reading:
            def how(position: int, parsed: Parsed) -> Column:
                is_code = j in forced or _tells_zeros_apart(parsed, tested.get(j, ()))
                return Column(parsed.name, Kind.CATEGORICAL) if is_code else guesser.column(position, parsed)

            return features.read_columns(table, [j], rows, how, flags)[0]

        readings = []
        for j in places:
            reading = read(j, options)
            values = set(reading.column.stored.marks or ()).intersection(tested.get(j, ())) - {""}
            if values and reading.column.kind is Kind.CATEGORICAL:
                folded = set(map(str.casefold, values))
                forced.add(j)
                reading = read(
                    j, options.changed(na=tuple(m for m in options.na if m.casefold() not in folded))
                )
            readings.append(reading)
            self.warnings += _near_misses(reading.column, tested.get(j, ()))
            self.warnings += [warning for warning in table.warnings if quoted(table.names[j]) in warning]
        self.warnings += [
            *guesser.warnings,
            *(warning for reading in readings for warning in reading.warnings),
        ]
        return features.joined(readings, table.size if rows is None else len(rows))

    def tested_cells(self, names: Sequence[str], sample: Sample) -> Cells | None:
        """The columns of these names as the table spells them, or None if it has only positions."""
        if not all(len(self._names.called(name)) == 1 for name in names):
            return None
        rows = None if len(sample) == len(self) else sample.row_ids
        return self.cells(list(dict.fromkeys(map(self.place, names))), rows, {})

    def conformed(self, rule: NamedRule, rows: Indices) -> Cells:
        """Some rows over a saved rule's own columns."""
        from consistency.tables import memory

        options, needed = self._input.options, set(used_columns(rule.rule))
        table = self._table or memory.table_of(self._sample, options, lambda _: False)
        cells, warnings = new_rows.conformed(table, rule.columns, rule.all_columns, needed, options)
        self.warnings += [warning for warning in warnings if warning not in table.warnings]
        if len(rows) == len(cells) or self._table is None:
            return cells
        return replace(cells, store=cells.store[rows], exact=cells.exact_of(rows))


def _tells_zeros_apart(parsed: Parsed, texts: Collection[str]) -> bool:
    """Whether the rule quotes a number, and the column has leading zeros. Then '071' is not 0071."""
    if all(plain_value(text) is None for text in texts):
        return False
    return any(re.match("0[0-9]+$", text) for text in parsed.spelled.texts)


def _near_misses(column: Column, texts: Collection[str]) -> Iterator[str]:
    """A warning for each text that the rule tests for, that no cell has, and that some cell nearly has."""
    if column.kind is not Kind.CATEGORICAL or len(texts) * len(column.levels) > _MOST_COMPARISONS:
        return
    others = {level.casefold(): level for level in column.levels if level not in texts}
    for text in sorted(set(texts) - set(column.levels)):
        for near in difflib.get_close_matches(text.casefold(), others, n=1, cutoff=_NEAR_MISS):
            yield f"No cell of {quoted(column.name)} is {quoted(text)}. Did you mean {quoted(others[near])}?"
