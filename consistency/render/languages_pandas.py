"""A rule as a Python expression that uses no name but `df`."""

from collections.abc import Sequence
from decimal import Decimal

from consistency.core.numbers import number_text
from consistency.core.sample import Column
from consistency.render.languages_code import Code, Value


def _cells(column: Column) -> str:
    return f"df[{column.name!r}]"


def _moments(column: Column) -> str:
    cells = _cells(column)
    if column.unit == "time":
        cells = f"('1970-01-01 ' + {cells}.astype('string'))"
    return f"{cells}.astype('datetime64[us]')"


def _seconds(column: Column) -> str:
    return f"{_moments(column)}.astype('int64').div(1e6).where({_cells(column)}.notna())"


class Pandas(Code):
    AND, OR = "&", "|"

    def constant(self, value: bool) -> str:
        return f"df.assign(_={value})['_']"

    def null(self, column: Column, negated: bool) -> str:
        return f"{_cells(column)}.{'notna' if negated else 'isna'}()"

    def among(self, column: Column, values: Sequence[Value], negated: bool) -> str:
        items = [number_text(value) if isinstance(value, Decimal) else repr(value) for value in values]
        # `isin` does not always take True for 1, so a column of numbers is made one of floats.
        numbers = all(isinstance(value, Decimal) for value in values)
        return f"{'~' * negated}{_cells(column)}{'.astype(float)' * numbers}.isin([{', '.join(items)}])"

    def spelled(self, column: Column, words: Sequence[str], negated: bool) -> str:
        return f"{'~' * negated}{_cells(column)}.astype('string').str.lower().isin({list(words)!r})"

    def compare(self, column: Column, sign: str, threshold: Decimal) -> str:
        text = column.text(threshold)
        if not column.unit:
            return f"({_cells(column)} {sign} {text})"
        if text == number_text(threshold):  # beyond the calendar
            return f"({_seconds(column)} {sign} {text})"
        return f"({_moments(column)} {sign} '{'1970-01-01 ' * (column.unit == 'time')}{text}')"

    def number(self, column: Column) -> str:
        return f"{_seconds(column) if column.unit else _cells(column) + '.astype(float)'}.fillna(0)"

    def indicator(self, condition: str) -> str:
        return f"{_filled(condition)}.astype(int)"

    def definite(self, condition: str) -> str:
        return f"{_filled(condition)}.astype(bool)"

    def first_of(self, steps: Sequence[tuple[str, bool]], default: bool) -> str:
        cases = ", ".join(f"({self.definite(condition)}, {outcome})" for condition, outcome in steps)
        return f"{self.constant(default)}.case_when([{cases}]).astype(bool)"


def _filled(condition: str) -> str:
    """On a nullable column, a comparison with a missing cell is NA."""
    return f"({condition}).fillna(False)" if condition.startswith("~") else f"{condition}.fillna(False)"
