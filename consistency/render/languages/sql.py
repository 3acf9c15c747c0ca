"""A rule as a SQL condition that is never NULL, for SQLite, PostgreSQL or DuckDB."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import groupby

from consistency.core.errors import InputError, quoted
from consistency.core.numbers import number_text
from consistency.core.rules import NamedRule
from consistency.core.sample import Column, Kind
from consistency.render.languages.code import (
    FLOAT_DIGITS,
    NARROW_FLOATS,
    Code,
    Value,
    is_moment,
    is_number,
    is_text,
    unit_of,
)

_ZERO_DAY = {"date": "2440587.5", "time": "2451544.5"}  # SQLite puts a bare time on 2000-01-01.
_PADDING = " \t\n\r\xa0"


def _own_name(column: Column) -> str:
    return column.name if column.stored.name is None else str(column.stored.name)


def _cast_forms(value: Value) -> list[str]:
    """What the value looks like once it is cast to text."""
    if isinstance(value, str):
        return [value]
    text = number_text(Decimal(value))
    words = [str(value).lower()] if isinstance(value, bool) else []
    return [text, *([f"{text}.0"] if text.lstrip("-").isdigit() else []), *words]


class Sql(Code):
    """With no dialect: standard SQL, but for SQLite's date functions."""

    AND, OR = "AND", "OR"
    QUOTE = '"'
    CHARACTER = "char"
    TRIM = "TRIM"
    IGNORES_CASE = False  # If so, the database takes the first of two columns whose names differ in case.

    def __init__(self, hypothesis: NamedRule) -> None:
        super().__init__(hypothesis)
        if self.IGNORES_CASE:
            _refuse_names_alike(hypothesis, self.used)

    def name(self, column: Column) -> str:
        name = _own_name(column)
        if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", name):
            raise InputError(f"SQL cannot spell the control character in {quoted(name)}. Rename it.")
        return self.QUOTE + name.replace(self.QUOTE, 2 * self.QUOTE) + self.QUOTE

    def string(self, text: str) -> str:
        parts = []
        for visible, characters in groupby(text, str.isprintable):
            if visible:
                parts.append("'" + "".join(characters).replace("'", "''") + "'")
            else:
                parts += [f"{self.CHARACTER}({ord(character)})" for character in characters]
        return " || ".join(parts) or "''"

    def constant(self, value: bool) -> str:
        return f"1 = {int(value)}"  # In SQLite, a column called "true" would shadow TRUE.

    def null(self, column: Column, negated: bool) -> str:
        return f"{self.name(column)} IS {'NOT NULL' if negated else 'NULL'}"

    def among(self, column: Column, values: Sequence[Value], negated: bool) -> str:
        numbers = [number_text(value) for value in values if isinstance(value, Decimal)]
        if len(numbers) == len(values):
            return self._listed(column, self.name(column), numbers, negated)
        texts = dict.fromkeys(form for value in values for form in _cast_forms(value))
        as_is = all(isinstance(value, str) for value in values) and not column.stored.padded
        cell = self.name(column) if as_is else self.as_text(column)
        return self._listed(column, cell, [self.string(text) for text in texts], negated)

    def spelled(self, column: Column, words: Sequence[str], negated: bool) -> str:
        return self._listed(column, f"LOWER({self.as_text(column)})", [*map(self.string, words)], negated)

    def _listed(self, column: Column, cell: str, items: Sequence[str], negated: bool) -> str:
        one, several = ("<>", "NOT IN") if negated else ("=", "IN")
        test = f"{cell} {one} {items[0]}" if len(items) == 1 else f"{cell} {several} ({', '.join(items)})"
        return f"({self.null(column, False)} OR {test})" if negated else test

    def as_text(self, column: Column) -> str:
        text = f"CAST({self.name(column)} AS TEXT)"
        return f"{self.TRIM}({text}, {self.string(_PADDING)})" if column.stored.padded else text

    def present(self, column: Column) -> str:
        """The cell, ready to be cast: NULL in place of a mark in text."""
        if is_text(column):
            return f"CASE WHEN {self.missing(column, True)} THEN {self.as_text(column)} END"
        return self.as_text(column) if column.stored.padded and unit_of(column) else self.name(column)

    def compare(self, column: Column, sign: str, text: str) -> str:
        if is_moment(column, text):
            return f"julianday({self.present(column)}) {sign} julianday('{text}')"
        return f"{self.value(column)} {sign} {text}"

    def value(self, column: Column) -> str:
        """The cell's number, or its seconds."""
        if unit := unit_of(column):
            return f"ROUND((julianday({self.present(column)}) - {_ZERO_DAY[unit]}) * 86400, 3)"
        as_is = not is_text(column) and column.kind is not Kind.CATEGORICAL
        return self.name(column) if as_is else f"CAST({self.present(column)} AS NUMERIC)"

    def number(self, column: Column) -> str:
        return f"COALESCE({self.value(column)}, 0)"

    def indicator(self, condition: str) -> str:
        return f"CASE WHEN {condition} THEN 1 ELSE 0 END"

    def definite(self, condition: str) -> str:
        return self.first_of([(condition, True)], False)

    def first_of(self, steps: Sequence[tuple[str, int]], default: int) -> str:
        cases = " ".join(f"WHEN {condition} THEN {int(outcome)}" for condition, outcome in steps)
        return f"CASE {cases} ELSE {int(default)} END = 1"

    def first_label(self, steps: Sequence[tuple[str, int]], default: int) -> str:
        """The results of a CASE share one type, so they are text unless all are numbers or all are truths."""
        if all(type(label) in (int, float) for label in self.labels):
            values = [repr(label) for label in self.labels]
        elif all(type(label) is bool for label in self.labels):
            values = [self.constant(bool(label)) for label in self.labels]
        else:
            values = [self.string(str(v).lower() if isinstance(v, bool) else str(v)) for v in self.labels]
        cases = " ".join(f"WHEN {condition} THEN {values[label]}" for condition, label in steps)
        return f"CASE {cases} ELSE {values[default]} END" if steps else values[default]


def _refuse_names_alike(hypothesis: NamedRule, used: Sequence[Column]) -> None:
    """SQLite and DuckDB ignore the case of a name, so either would take the first of two such columns."""
    own = {column.name: _own_name(column) for column in hypothesis.columns}
    names = Counter(own.get(name, name).encode().lower() for name in {*own, *hypothesis.all_columns})
    for column in used:
        if names[_own_name(column).encode().lower()] > 1:
            raise InputError(
                f"Another column's name differs from {quoted(column.name)} only in case, and this database "
                "cannot tell them apart. Rename one."
            )


class Sqlite(Sql):
    QUOTE = "`"  # SQLite takes an unknown name in double quotes for a string.
    IGNORES_CASE = True


class Postgres(Sql):
    """Columns have strict types here, and a float's NaN is no NULL: it is above every number."""

    CHARACTER = "chr"
    TRIM = "BTRIM"

    def marked(self, column: Column, negated: bool) -> list[str]:
        tests = super().marked(column, negated)
        if is_number(column) and not is_text(column) and not unit_of(column):
            tests.append(self.spelled(column, ["nan", "-nan"], negated))
        return tests

    def compare(self, column: Column, sign: str, text: str) -> str:
        if is_moment(column, text):
            day = "1970-01-01 " if unit_of(column) == "time" else ""
            if not column.stored.zoned:
                return f"{self._moment(column)} {sign} TIMESTAMP '{day}{text}'"
            clock = "" if ":" in text else " 00:00:00"
            return f"{self._moment(column)} {sign} TIMESTAMPTZ '{day}{text}{clock}+00'"
        # Whole numbers compare exactly as they are.
        as_is = not unit_of(column) and not column.stored.type and column.kind is not Kind.CATEGORICAL
        return f"{self.name(column) if as_is else self.value(column)} {sign} {self.threshold(text)}"

    def threshold(self, text: str) -> str:
        return text

    def _moment(self, column: Column) -> str:
        cell = self.present(column)
        if unit_of(column) == "time":
            cell = f"'1970-01-01 ' || CAST({cell} AS TEXT)"
        return f"CAST({cell} AS {'TIMESTAMPTZ' if column.stored.zoned else 'TIMESTAMP'})"

    def value(self, column: Column) -> str:
        cell = self.present(column)
        if unit_of(column):
            cell = f"EXTRACT(EPOCH FROM {self._moment(column)})"
        elif column.stored.type == "duration":
            cell = f"EXTRACT(EPOCH FROM CAST({cell} AS INTERVAL))"
        return f"CAST({cell} AS DOUBLE PRECISION)"

    def number(self, column: Column) -> str:
        value = self.value(column)
        if column.stored.type in NARROW_FLOATS:  # Each stands for the decimal that it prints as.
            value = f"CAST({self.as_text(column)} AS DOUBLE PRECISION)"
        return f"COALESCE(NULLIF({value}, 'NaN'), 0)"

    def coefficient(self, value: Decimal) -> str:
        return f"CAST({self.threshold(number_text(value))} AS DOUBLE PRECISION)"  # Integers would overflow.


class DuckDb(Postgres):
    TRIM = "TRIM"
    IGNORES_CASE = True

    def threshold(self, text: str) -> str:
        """A long DECIMAL is not rounded correctly to a float, and one with an exponent is."""
        return f"{text}e0" if "." in text and "e" not in text and len(text) > FLOAT_DIGITS else text


DIALECTS: dict[str, type[Sql]] = {"sqlite": Sqlite, "postgres": Postgres, "duckdb": DuckDb}
