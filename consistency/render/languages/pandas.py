"""A rule as a Python expression that uses no name but `df`."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from consistency.core.numbers import number_text
from consistency.core.sample import Column, Kind
from consistency.render.languages.code import NARROW_FLOATS, Code, Value, is_moment, is_text, unit_of


def _has_literal(name: Any) -> bool:
    if type(name) is tuple:
        return all(map(_has_literal, name))
    return type(name) in (str, bytes, int, bool) or (type(name) is float and math.isfinite(name))


def _cells(column: Column) -> str:
    name = column.name if column.stored.name is None else column.stored.name
    if _has_literal(name):
        return f"df[{name!r}]"
    return f"df.iloc[:, df.columns.map('{{!s}}'.format).get_loc({str(name)!r})]"


def _texts(column: Column, cells: str) -> str:
    return f"{cells}.astype('string')" + (".str.strip()" if column.stored.padded else "")


def _filled(condition: str) -> str:
    """On a nullable column, a comparison with a missing cell is NA."""
    return f"({condition}).fillna(False)" if condition.startswith("~") else f"{condition}.fillna(False)"


class Pandas(Code):
    AND, OR = "&", "|"

    def constant(self, value: bool) -> str:
        return f"df.assign(_={value})['_']"

    def null(self, column: Column, negated: bool) -> str:
        return f"{_cells(column)}.{'notna' if negated else 'isna'}()"

    def among(self, column: Column, values: Sequence[Value], negated: bool) -> str:
        cells = _cells(column)
        if all(isinstance(value, Decimal) for value in values):
            cells = self._floats(column)  # `isin` does not always take True for 1.
        elif is_text(column) or column.stored.padded:
            cells = _texts(column, cells)
            numbers = [number_text(value) for value in values if isinstance(value, Decimal)]
            words = [str(value) for value in values if not isinstance(value, Decimal)]
            values = list(dict.fromkeys([*words, *numbers, *(f"{n}.0" for n in numbers if "." not in n)]))
        items = [number_text(value) if isinstance(value, Decimal) else repr(value) for value in values]
        return f"{'~' if negated else ''}{cells}.isin([{', '.join(items)}])"

    def spelled(self, column: Column, words: Sequence[str], negated: bool) -> str:
        return f"{'~' if negated else ''}{_texts(column, _cells(column))}.str.lower().isin({list(words)!r})"

    def compare(self, column: Column, sign: str, text: str) -> str:
        sign, unit = "==" if sign == "=" else sign, unit_of(column)
        if is_moment(column, text):
            day = "1970-01-01 " if unit == "time" else ""
            return f"({self._moments(column)} {sign} '{day}{text}')"
        # Whole numbers compare exactly as they are. A pandas category has no order to compare by.
        as_is = not unit and not column.stored.type and column.kind is Kind.NUMERIC
        return f"({_cells(column) if as_is else self._floats(column)} {sign} {text})"

    def number(self, column: Column) -> str:
        if column.stored.type in NARROW_FLOATS:  # Each stands for the decimal that it prints as.
            return f"{_cells(column)}.astype('string').astype(float).fillna(0)"
        return f"{self._floats(column)}.fillna(0)"

    def _present(self, column: Column) -> str:
        """A column of text or objects as text, without its marks."""
        return f"{_texts(column, _cells(column))}.mask({self.missing(column)})"

    def _moments(self, column: Column) -> str:
        """By way of objects, since that alone takes text, dates, and times with or without a zone."""
        cells = self._present(column) if is_text(column) else _cells(column)
        if unit_of(column) == "time":
            cells = f"('1970-01-01 ' + {cells}.astype('string'))"
        return f"{cells}.astype(object).astype('datetime64[us, UTC]')"

    def _floats(self, column: Column) -> str:
        if unit_of(column):
            return f"{self._moments(column)}.pipe(lambda t: t.astype('int64').div(1e6).where(t.notna()))"
        if column.stored.type == "duration":
            return f"{_cells(column)}.astype(object).astype('timedelta64[us]').dt.total_seconds()"
        return f"{self._present(column) if is_text(column) else _cells(column)}.astype(float)"

    def indicator(self, condition: str) -> str:
        return f"{_filled(condition)}.astype(int)"

    def definite(self, condition: str) -> str:
        return f"{_filled(condition)}.astype(bool)"

    def first_of(self, steps: Sequence[tuple[str, int]], default: int) -> str:
        cases = ", ".join(f"({self.definite(condition)}, {outcome})" for condition, outcome in steps)
        return f"{self.constant(bool(default))}.case_when([{cases}]).astype(bool)"

    def first_label(self, steps: Sequence[tuple[str, int]], default: int) -> str:
        cases = ", ".join(f"({self.definite(condition)}, {label})" for condition, label in steps)
        codes = f"df.assign(_={default})['_']" + (f".case_when([{cases}])" if steps else "")
        return f"{codes}.map({dict(enumerate(self.labels))!r})"
