"""The rows of a table in place that are held in memory, and which of the others a question is about."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np

from consistency.core.arrays import Floats, Indices
from consistency.core.sample import Cells, Column, Sample
from consistency.core.weights import Weights
from consistency.engines.base import Query
from consistency.engines.rows import Rows
from consistency.in_place.cells import CellSql
from consistency.in_place.logic import DOUBT, FALSE, TRUE, all_of, any_of, case, negated, unless_sure
from consistency.in_place.numbers import exceeds
from consistency.in_place.scanner import Scanner
from consistency.tables.cells.names import Names
from consistency.tables.cells.python_values import text_of
from consistency.tables.cells.table import Table
from consistency.tables.guess.flags import with_proposed_flags
from consistency.tables.guess.kinds import KindGuesser
from consistency.tables.meaning.build import build
from consistency.tables.meaning.labels import Classes
from consistency.tables.meaning.weights import weighed_labels
from consistency.tables.options import parse

LEFT_OUT = -1
_WIDENING_ROWS = 1000
_SEVERAL = 3  # A column with this many values can be no yes and no, whatever others it has.
_RATE_STEPS = 16  # A row stands for a multiple of one over this, which keeps the weights small integers.


@dataclass(frozen=True, eq=False)
class Held:
    """`read` gives a sample of any table that starts with these `rows`, whose every label they have.

    They are `is_settled` once no other row is known to change a column's kind.
    """

    scanner: Scanner
    rows: Rows
    read: Callable[[Table], Sample]
    is_settled: bool = False
    tested: Callable[[Table], Cells] | None = (
        None  # gives the columns whose kinds matter, if not the features
    )

    @classmethod
    def read_like(
        cls, scanner: Scanner, rows: Rows, flags: Mapping[str, Any], notes: tuple[str, ...]
    ) -> "Held":
        """The rows under a sample's recorded flags, which fix its label, its sides and its features."""
        is_whole = len(rows) == sum(scanner.label_counts.values())
        return cls(scanner, rows, partial(_read_as_recorded, scanner, flags, notes), is_whole)

    @cached_property
    def table(self) -> Table:
        return self.scanner.table(self.rows)

    @cached_property
    def sample(self) -> Sample:
        sample = self.read(self.table)
        return replace(sample, origin=replace(sample.origin, own_cells=self.table.texts))

    @cached_property
    def cells(self) -> CellSql:
        flags = self.sample.origin.options
        table = self.table.keeping_na(Names(self.table.names).select(flags.get("keep_na", ()), lenient=True))
        return CellSql(self.scanner.engine, self.rows, table, flags["na"], self.sample.row_ids)

    def with_rows(self, more: Rows) -> "Held":
        return replace(self, rows=Rows.joined([self.rows, more])) if len(more) else self

    def with_new_rows(self, more: Rows) -> "Held":
        """Add those that cannot be held already. No row is then held more often than the table has it."""
        held, new = Counter(_records(self.rows)), []
        for i, record in enumerate(_records(more)):
            held[record] -= 1
            if held[record] < 0:
                new.append(i)
        return self.with_rows(more.take(np.array(new, np.intp)))

    def after(self, earlier: "Held") -> Indices:
        """The positions in the sample of the rows that have been added since."""
        return np.flatnonzero(self.sample.row_ids >= len(earlier.rows))

    @cached_property
    def classes(self) -> Classes:
        """The table's labels, with the code of each row that is held."""
        origin = self.sample.origin
        values = list(origin.label_values)
        return Classes(
            self.sample.labels.name, values, list(map(text_of, values)), np.asarray(origin.label_codes)
        )

    @cached_property
    def label_codes(self) -> dict[Any, int]:
        """For each value in the engine, its label's code, which is negative for no label."""
        values = self.cells.distinct(self.scanner.label, True)
        return {value: int(self.classes.codes[row]) for value, row in values.items()}

    @cached_property
    def outcomes(self) -> Indices:
        """For each label's code, its outcome, or `LEFT_OUT`. The last entry is for no label."""
        labels, found = self.sample.labels, []
        has_weight = weighed_labels(self.classes, self.sample.origin.options.get("class_weight", ()))
        for value, is_kept in zip(self.classes.values, has_weight, strict=True):
            if labels.every:  # If no row with the label has been kept so far, it gets an outcome of its own.
                found.append([*labels.every, value].index(value) if is_kept else LEFT_OUT)
            else:
                found.append(
                    int(value in labels.positive) if is_kept and value in labels.values else LEFT_OUT
                )
        return np.array([*found, LEFT_OUT])

    def by_label(self, results: Indices) -> str:
        """SQL for a number that depends on the label.

        `results` has an entry for each code, and then for none.
        """
        groups: dict[int, list[Any]] = {}
        for value, code in self.label_codes.items():
            groups.setdefault(int(results[code]), []).append(value)
        return case(
            (self.cells.among(self.scanner.label, own), f"({result})") for result, own in groups.items()
        )

    @cached_property
    def outcome(self) -> str:
        return self.by_label(self.outcomes)

    @property
    def weight_column(self) -> int | None:
        flag = self.sample.origin.options.get("weight")
        return None if flag is None else Names(self.table.names).find(flag)

    @cached_property
    def has_kept_cells(self) -> str:
        """Whether a row's cells let it stay. Where they would be refused, that is in doubt."""
        missing, conditions = self.sample.origin.options["missing"], []
        if missing != "keep":
            is_complete = negated(any_of(map(self.cells.is_missing, self.sample.columns)))
            conditions.append(is_complete if missing == "drop" else any_of([is_complete, DOUBT]))
        if self.weight_column is not None:
            conditions.append(self._has_weight(self.weight_column))
        return all_of(conditions)

    def _has_weight(self, j: int) -> str:
        has_commas = self.scanner.options.decimal == "," or self.table.delimiter == ";"
        number = self.cells.number(Column(self.table.names[j]))
        if number is None or (number.is_parsed and has_commas):
            return self.cells.looked_up(self.table.names[j], np.ones(len(self.sample), bool))
        above, at_least = (exceeds(self.scanner.engine, number, Fraction(0), x) for x in (False, True))
        return case([(unless_sure(negated(number.missing)), DOUBT), (at_least, above)])

    @cached_property
    def is_kept(self) -> str:
        has_others = any(self.outcomes[code] == LEFT_OUT for code in self.label_codes.values())
        return all_of([f"({self.outcome} >= 0)" if has_others else TRUE, self.has_kept_cells])

    def unless_right(self, is_right: str) -> str:
        """The rows that a rule may get wrong."""
        return unless_sure(any_of([is_right, negated(self.is_kept)]))

    @cached_property
    def _relevant(self) -> list[Cells]:
        return [self.sample, *([self.tested(self.table)] if self.tested else [])]

    @cached_property
    def kinds(self) -> list[object]:
        """What more rows could change about the reading."""
        columns = (column for cells in self._relevant for column in cells.columns)
        kinds = [(column.kind, column.unit, min(len(column.levels), _SEVERAL)) for column in columns]
        return [*kinds, self.sample.origin.options.get("keep_na")]

    @cached_property
    def would_widen(self) -> str:
        """The rows that would show a column to be of another kind, or a word such as NA to be a value."""
        if self.is_settled:
            return FALSE
        own = [
            (c, cells.column(j))
            for cells in self._relevant
            for j, c in enumerate(cells.columns)
            if not c.derivation
        ]
        unusual = any_of(self.cells.would_widen(column, cells) for column, cells in own)
        marks = (
            self.cells.is_first_mark(part)
            for cells in self._relevant
            for c in cells.columns
            for part in c.parts
        )
        return any_of([all_of([unusual, unless_sure(negated(self.is_kept))]), *marks])

    def settled(self) -> "Held":
        """These rows, and enough others for each column to be read as it is in the whole table."""
        held = self
        while held.would_widen != FALSE:
            query = Query(where=held.would_widen, limit=_WIDENING_ROWS)
            before, held = held, held.with_rows(self.scanner.fetch(query, "looking for rare values"))
            if held is before or held.would_widen == before.would_widen:
                break
        return held.as_settled()

    def as_settled(self) -> "Held":
        vars(held := replace(self, is_settled=True)).update(table=self.table, sample=self.sample)
        return held


def _read_as_recorded(
    scanner: Scanner, flags: Mapping[str, Any], notes: tuple[str, ...], table: Table
) -> Sample:
    options = parse({"recorded": flags, "budget": scanner.budget})
    table, options = with_proposed_flags(table, options)
    sample = build(table, None, None, options, KindGuesser(table, options).column)
    return replace(sample, origin=replace(sample.origin, notes=tuple(dict.fromkeys([*notes, *table.notes]))))


def _records(rows: Rows) -> "zip[tuple[Any, ...]]":
    return zip(*map(rows.values, range(len(rows.columns))), strict=True)


def weighted(sample: Sample, stands_for: Floats) -> Sample:
    """The sample with each row's weight multiplied by the rows that it stands for, which are by row id.

    A row beyond those stands for itself.
    """
    stands_for = np.pad(stands_for, (0, max(0, sample.row_ids[-1] + 1 - len(stands_for))), constant_values=1)
    shares = np.rint(stands_for[sample.row_ids] * _RATE_STEPS).astype(np.int64)
    weights = Weights(
        sample.costs * shares.astype(object if sample.weights else np.int64), sample.unit / _RATE_STEPS
    )
    return replace(sample, weights=weights, origin=replace(sample.origin, stands_for=stands_for))
