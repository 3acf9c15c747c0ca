"""A rule as a SQL condition that is never NULL. It is standard SQL, but for SQLite's date functions."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import groupby

from consistency.core.errors import InputError, quoted
from consistency.core.numbers import number_text
from consistency.core.sample import Column
from consistency.render.languages_code import Code, Value

_ZERO_DAY = {"date": "2440587.5", "time": "2451544.5"}  # SQLite puts a bare time on 2000-01-01


def _name(column: Column) -> str:
    if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", column.name):
        raise InputError(f"SQL cannot spell the control character in {quoted(column.name)}. Rename it.")
    return '"' + column.name.replace('"', '""') + '"'


def _text(text: str) -> str:
    parts = []
    for visible, characters in groupby(text, str.isprintable):
        run = "".join(characters)
        parts += ["'" + run.replace("'", "''") + "'"] if visible else [f"char({ord(c)})" for c in run]
    return " || ".join(parts) or "''"


def _cast_forms(value: Value) -> list[str]:
    """What the value looks like once it is cast to text."""
    if isinstance(value, str):
        return [value]
    text = number_text(Decimal(value))
    words = [str(value).lower()] if isinstance(value, bool) else []
    return [text, *([f"{text}.0"] if text.lstrip("-").isdigit() else []), *words]


class Sql(Code):
    AND, OR = "AND", "OR"

    def constant(self, value: bool) -> str:
        return f"1 = {int(value)}"  # in SQLite, a column called "true" would shadow TRUE

    def null(self, column: Column, negated: bool) -> str:
        return f"{_name(column)} IS {'NOT ' * negated}NULL"

    def among(self, column: Column, values: Sequence[Value], negated: bool) -> str:
        numbers = [number_text(value) for value in values if isinstance(value, Decimal)]
        if len(numbers) == len(values):
            return self._listed(column, _name(column), numbers, negated)
        texts = dict.fromkeys(form for value in values for form in _cast_forms(value))
        only_text = all(isinstance(value, str) for value in values)
        cell = _name(column) if only_text else f"CAST({_name(column)} AS TEXT)"
        return self._listed(column, cell, [_text(text) for text in texts], negated)

    def spelled(self, column: Column, words: Sequence[str], negated: bool) -> str:
        return self._listed(column, f"LOWER(CAST({_name(column)} AS TEXT))", [*map(_text, words)], negated)

    def _listed(self, column: Column, cell: str, items: Sequence[str], negated: bool) -> str:
        one, several = ("<>", "NOT IN") if negated else ("=", "IN")
        test = f"{cell} {one} {items[0]}" if len(items) == 1 else f"{cell} {several} ({', '.join(items)})"
        return f"({self.null(column, False)} OR {test})" if negated else test

    def compare(self, column: Column, sign: str, threshold: Decimal) -> str:
        text = column.text(threshold)
        if not column.unit:
            return f"{_name(column)} {sign} {text}"
        if text == number_text(threshold):  # beyond the calendar
            return f"{self._seconds(column)} {sign} {text}"
        return f"julianday({_name(column)}) {sign} julianday('{text}')"

    def _seconds(self, column: Column) -> str:
        return f"ROUND((julianday({_name(column)}) - {_ZERO_DAY[column.unit]}) * 86400, 3)"

    def number(self, column: Column) -> str:
        return f"COALESCE({self._seconds(column) if column.unit else _name(column)}, 0)"

    def indicator(self, condition: str) -> str:
        return f"CASE WHEN {condition} THEN 1 ELSE 0 END"

    def definite(self, condition: str) -> str:
        return self.first_of([(condition, True)], False)

    def first_of(self, steps: Sequence[tuple[str, bool]], default: bool) -> str:
        cases = " ".join(f"WHEN {condition} THEN {int(outcome)}" for condition, outcome in steps)
        return f"CASE {cases} ELSE {int(default)} END = 1"
