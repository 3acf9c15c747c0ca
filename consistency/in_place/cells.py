"""What an engine's cells mean, in SQL. The rows in memory show how each value is read.

Numbers and dates are compared as such. Any other cell is looked up among the values that those rows have,
and one that they lack is in doubt.
"""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from consistency.core.arrays import Array, Indices
from consistency.core.derived import in_numbers
from consistency.core.expressions import parse
from consistency.core.sample import Column, Kind
from consistency.core.spelling import plain_value, typed_value
from consistency.engines.base import Engine
from consistency.engines.rows import MICROSECOND_PLACES, NAN, Holds, Rows
from consistency.in_place.logic import DOUBT, FALSE, TRUE, all_of, any_of, case, constant, negated
from consistency.in_place.numbers import Number, Quantity, exact_constant, exceeds
from consistency.tables.cells.marks import SPELLINGS
from consistency.tables.cells.table import Table

_MOST_LISTED = 20_000  # values in one condition
_FEW_VALUES = 2
_PADDED = re.compile("0+[1-9][0-9]{0,17}")
_UNTYPED = (Holds.TEXT, Holds.ANY)


class CellSql:
    """`table` is `rows` as they were read, in which `marks` are missing. Results are given for `row_ids`."""

    def __init__(
        self, engine: Engine, rows: Rows, table: Table, marks: Sequence[str], row_ids: Indices
    ) -> None:
        self.engine, self._rows, self._table, self._marks, self._row_ids = engine, rows, table, marks, row_ids
        self.places = {name: j for j, name in enumerate(table.names)}
        self._numeric_marks = [Fraction(x) for x in map(plain_value, marks) if x is not None]
        self.distinct = cache(self._distinct)

    def _distinct(self, j: int, of_all_rows: bool = False) -> dict[Any, int]:
        """Each value of a column, with a row that has it."""
        column = self._rows.only(j)
        values = (column if of_all_rows else column.take(self._row_ids)).values(0)
        return dict(zip(values, range(len(values)), strict=True))

    def among(self, j: int, values: Iterable[Any]) -> str:
        """Whether the cell is one of these, which are as the engine gave them. It may be NULL for false."""
        values, cell = list(values), f"c{j}"
        constants = [self._constant(j, value) for value in values if value is not None and value is not NAN]
        listed = f"({cell} IN ({', '.join(constants)}))" if constants else FALSE
        is_nan = f"({self.engine.is_nan(cell)})" if NAN in values else FALSE
        return any_of([listed, f"({cell} IS NULL)" if None in values else FALSE, is_nan])

    def _constant(self, j: int, value: Any) -> str:
        match value:
            case bool():
                return constant(value)
            case str():
                return self.engine.text(value)
            case bytes():
                return f"x'{value.hex()}'"
            case float():
                return self.engine.double(value) if math.isfinite(value) else "NULL"
            case Decimal():
                return exact_constant(value, self.engine.columns[j].digits) if value.is_finite() else "NULL"
        return f"({value})"

    def looked_up(
        self,
        name: str,
        results: Array,
        spell: Any = constant,
        other: str | None = None,
        named: Collection[str] = (),
    ) -> str:
        """A function of one column, given its `results` on the rows in memory, which `spell` writes in SQL.

        `other` is its result on any text that is none of the `named` ones, if there is one such result.
        """
        j = self.places[name]
        return self._by_value(j, {v: spell(results[i]) for v, i in self.distinct(j).items()}, other, named)

    def _by_value(self, j: int, results: dict[Any, str], other: str | None, named: Collection[str]) -> str:
        groups: dict[str, list[Any]] = {}
        for value, result in results.items():
            groups.setdefault(result, []).append(value)
        steps = [(self.among(j, values[:_MOST_LISTED]), result) for result, values in groups.items()]
        # A text that spells a number or a truth has other spellings, which no list could hold.
        has_one_spelling = not self._numeric_marks and all(
            isinstance(typed_value(text), str) for text in named
        )
        if other is not None and has_one_spelling and self.engine.columns[j].holds in _UNTYPED:
            marks = ", ".join(self.engine.text(mark.casefold()) for mark in ("", *self._marks))
            is_other = [self.engine.is_plain_text(f"c{j}"), f"LOWER(c{j}) NOT IN ({marks})"]
            steps.append((all_of([*is_other, negated(self.among(j, named))]), other))
        return case(steps, DOUBT if groups.keys() <= {TRUE, FALSE} else "NULL")

    def is_missing(self, column: Column) -> str:
        if (quantity := self.quantity(column)) is not None:
            return quantity.is_missing()
        if column.derivation:
            return DOUBT
        j = self.places[column.name]
        if self.engine.columns[j].holds not in (*_UNTYPED, Holds.TRUTH):
            return self._typed_number(j).missing
        return self._by_value(j, {None: TRUE} | self._gaps(j), FALSE, ())

    def _gaps(self, j: int) -> dict[Any, str]:
        gaps = self._table.field(j).without(self._marks).gaps()
        return {value: constant(gaps[row]) for value, row in self.distinct(j, True).items()}

    def quantity(self, column: Column) -> Quantity | None:
        """None unless the engine can read the column's numbers, or those of its parts."""
        numbers = {part.name: number for part in column.parts if (number := self.number(part))}
        if len(numbers) < len(column.parts):
            return None
        own = column.derivation
        return Quantity(
            self.engine, in_numbers(parse(own.expression), own.parts) if own else column.name, numbers
        )

    def number(self, column: Column) -> Number | None:
        j, stored = self.places[column.name], column.stored
        holds, cell = self.engine.columns[j].holds, f"c{j}"
        if not column.holds_numbers or holds is Holds.TRUTH:
            return None
        if holds not in _UNTYPED:
            return self._typed_number(j)
        if stored.type == "written" or stored.decimal or column.unit == "time" or self.engine.declares_text:
            return None
        missing = self.among(j, [value for value, is_gap in self._gaps(j).items() if is_gap == TRUE])
        missing = any_of([f"({cell} IS NULL)", missing])
        if column.unit:
            scale = Decimal(10) ** -MICROSECOND_PLACES
            return Number(
                self.engine.microseconds_in_text(cell), missing, Holds.INTEGER, scale, 0, is_parsed=True
            )
        value, is_sure = self.engine.number_in_text(cell)
        return self._without_marks(Number(value, missing, Holds.FLOAT64, is_parsed=True, is_sure=is_sure))

    def _typed_number(self, j: int) -> Number:
        own, cell = self.engine.columns[j], f"c{j}"
        number = Number(cell, f"({cell} IS NULL)", own.holds, places=own.places, digits=own.digits)
        if own.holds is Holds.INTEGER:
            number = number._replace(scale=Decimal(10) ** -(own.places or 0), places=0)
        elif own.holds is not Holds.DECIMAL:
            number = number._replace(missing=any_of([number.missing, self.engine.is_nan(cell)]))
        return self._without_marks(number)

    def _without_marks(self, number: Number) -> Number:
        marks = [self.equals(number, mark) for mark in self._numeric_marks]
        return number._replace(missing=any_of([number.missing, *marks]), has_marks=bool(marks))

    def equals(self, number: Number, value: Fraction) -> str:
        at_least, above = (exceeds(self.engine, number, value, or_equal) for or_equal in (True, False))
        return all_of([at_least, negated(above)])

    def would_widen(self, column: Column, cells: Array) -> str:
        """Whether a cell shows its column to be of a wider kind than the rows in memory do.

        That takes a new value where they have only one or two, or text where they have numbers.
        """
        j = self.places[column.name]
        if self.engine.columns[j].holds is Holds.TRUTH:
            return FALSE
        present = cells[~np.isnan(cells)]
        if column.kind is Kind.YES_NO or len(np.unique(present[: 1 << 10])) <= _FEW_VALUES >= len(
            np.unique(present)
        ):
            return all_of(
                [f"(c{j} IS NOT NULL)", negated(self.among(j, self.distinct(j, True).keys() - {None}))]
            )
        if (number := self.number(column)) is None or not number.is_parsed:
            return FALSE
        # Numerals that differ only in their leading zeros make a column one of codes.
        held = self.distinct(j, True)
        twins = {text.lstrip("0") for text in held if isinstance(text, str) and _PADDED.fullmatch(text)}
        others = [*twins, *(map(int, twins) if self.engine.columns[j].holds is Holds.ANY else ())]
        is_twin = self.among(j, [twin for twin in others if twin not in held])
        return any_of([all_of([negated(number.missing), f"({number.value} IS NULL)"]), is_twin])

    def is_first_mark(self, column: Column) -> str:
        """Whether the cell is a NULL, or a word such as NA, of which the rows in memory have none.

        Beside a NULL such a word is a value, so the reading may depend on a single row.
        """
        j = self.places[column.name]
        if self.engine.columns[j].holds not in _UNTYPED or (
            column.holds_numbers and not self._table.from_file
        ):
            return FALSE
        held = self.distinct(j, True)
        return self.among(
            j, [*([] if None in held else [None]), *(sorted(SPELLINGS) if SPELLINGS.isdisjoint(held) else [])]
        )
