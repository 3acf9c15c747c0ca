"""A column's cells as numbers, read as a given `Column` says: its kind, decimal mark and date order."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import TypeVar

import numpy as np

from consistency.core.arrays import Floats, blocks
from consistency.core.errors import BadCell, listing, quoted
from consistency.core.numbers import EXACT
from consistency.core.sample import Column, Kind
from consistency.core.spelling import TRUTH, YES_NO, exact_number
from consistency.tables.cells import dates, numerals
from consistency.tables.cells.table import Field
from consistency.tables.options import Options

T = TypeVar("T")
SETTLE = (
    "Correct it, or use --na if it marks a missing cell, --skip for its line, or --categorical or --ignore."
)
_TEXTS_BETWEEN_CHECKS = 10_000
_LEADING_ZERO = re.compile("\n0[0-9]")
_GLANCE = 64  # cells that show most columns not to be yes/no


@dataclass(frozen=True, eq=False)
class Reading:
    column: Column
    values: Floats
    exact: dict[int, Decimal] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class Parsed:
    """A column's cells, with each way of parsing their texts worked out once for a guess and its use."""

    def __init__(self, name: str, cells: Field, options: Options) -> None:
        self.name, self.cells, self.options = name, cells, options
        if cells.respell and (cells.has_leading_zeros or any(map(numerals.numeral, cells.texts))):
            self.cells = cells.as_text()  # the decimal mark and the unit hold for all the cells together

    @cached_property
    def spelled(self) -> Field:
        return self.cells.as_text()

    @cached_property
    def is_plain(self) -> bool:
        return numerals.all_plain(self.cells.texts)

    @cached_property
    def yes_no(self) -> tuple[str, str] | None:
        """The pair of words that holds every cell. A declared type may tell T from t."""
        texts = self.cells.texts
        if not 0 < len(texts) <= _GLANCE or self.cells.has_numbers:
            return None
        words = set(map(str.casefold, texts))
        if self.cells.declared and len(words) < len(texts):
            return None
        return next((pair for pair in YES_NO if words <= set(pair)), None)

    @cached_property
    def padded(self) -> list[str]:
        """The plain numbers that have leading zeros."""
        is_possible = self.is_plain and _LEADING_ZERO.search("\n" + "\n".join(self.cells.texts))
        return [text for text in self.cells.texts if _LEADING_ZERO.match("\n" + text)] if is_possible else []

    @cached_property
    def twins(self) -> tuple[str, str] | None:
        """Two numbers that differ only in their leading zeros."""
        seen: dict[str, str] = {}
        for text in self.spelled.texts if self.padded else ():
            if (other := seen.setdefault(text.lstrip("0"), text)) != text:
                return other, text
        return None

    @cached_property
    def numbers(self) -> list[numerals.Numeral]:
        return [] if self.cells.unit else self._all(numerals.numeral)

    @cached_property
    def symbols(self) -> set[str]:
        """The units that the numbers bear. Zero needs none, and neither does an amount of money."""
        symbols = {n.unit for n in self.numbers if n.unit or (n.point or n.comma or "").strip("-0.")}
        if self.cells.numbers is not None and np.nan_to_num(self.cells.numbers).any():
            symbols.add("")
        return symbols - {""} if numerals.is_currency(max(symbols, default="")) else symbols

    @cached_property
    def moments(self) -> list[dates.Moment]:
        """The cells as dates, or as times. The result is empty unless they all are of one of those kinds."""
        moments = [] if self.cells.has_numbers and not self.cells.unit else self._all(dates.moment)
        return moments if len({self.cells.unit, *(m.unit for m in moments)} - {""}) == 1 else []

    def _all(self, parse: Callable[[str], T | None]) -> list[T]:
        """What each text parses to, or nothing as soon as one fails."""
        found = []
        for block in blocks(len(self.cells.texts), 1, _TEXTS_BETWEEN_CHECKS):
            self.options.budget.check(0)
            for item in map(parse, self.cells.texts[block]):
                if item is None:
                    return []
                found.append(item)
        return found


def read_as(column: Column, parsed: Parsed) -> Reading:
    if column.kind is Kind.CATEGORICAL:
        return _categories(parsed.name, parsed.spelled)
    if parsed.yes_no:
        return _yes_no(parsed.name, parsed.cells, parsed.yes_no)
    if parsed.cells.declared and parsed.cells.texts:
        raise BadCell(parsed.cells.texts[0], "is declared to be a category.")
    return quantities(column, parsed)


def _yes_no(name: str, cells: Field, pair: tuple[str, str]) -> Reading:
    folded = [text.casefold() for text in cells.texts]
    warnings: tuple[str, ...] = ()
    if twins := [text for text in cells.texts if folded.count(text.casefold()) > 1]:
        warnings = (
            f"Column {quoted(name)} is read as yes/no, so case is ignored in {listing(twins)}. "
            f"If they are different values, give --categorical {quoted(name)}.",
        )
    no, yes = (cells.texts[folded.index(word)] if word in folded else word for word in pair)
    values = cells.spread([TRUTH[word] for word in folded])
    kind = "text" if not cells.objects else "bool" if type(cells.objects[0]) is bool else cells.stored.type
    stored = cells.stored._replace(type=kind, same_case=len(set(folded)) == len(folded) == 2)
    if cells.is_ordered:
        stored = stored._replace(order=tuple(dict.fromkeys(TRUTH[word] for word in folded)))
    return Reading(Column(name, Kind.YES_NO, (no, yes), stored=stored), values, warnings=warnings)


def _categories(name: str, cells: Field) -> Reading:
    texts, stored = cells.texts, cells.stored
    if numerals.all_plain(texts):
        # A data frame with a gap writes the code 2 as 2.0.
        whole = [text.removesuffix(".0") or text for text in texts]
        if len(set(whole)) == len(whole) and whole != texts:
            texts, stored = whole, stored._replace(type="pointed")
    levels = sorted(texts)
    code = {level: i for i, level in enumerate(levels)}
    if cells.is_ordered:
        stored = stored._replace(order=tuple(code[text] for text in texts))
    column = Column(name, Kind.CATEGORICAL, tuple(levels), stored=stored)
    return Reading(column, cells.spread([code[text] for text in texts]))


def quantities(column: Column, parsed: Parsed) -> Reading:
    """The cells as numbers, or as dates or times if the column has such a unit."""
    name, options = parsed.name, parsed.options
    mark = options.decimal or column.stored.decimal or "."
    if parsed.cells.respell and parsed.cells.mark not in (mark, numerals.NO_MARK):
        parsed = Parsed(name, parsed.spelled, options)
    cells, texts = parsed.cells, parsed.cells.texts
    unit, plain = cells.unit, texts
    stored = cells.stored._replace(decimal="," if cells.mark == "," else "")
    if texts and column.unit:
        order = options.date_order or column.stored.date_order or "dmy"
        has_short_years = any(moment.has_short_year for moment in parsed.moments)
        years_from = options.years_from or column.stored.years_from or dates.POSIX_YEARS_FROM
        plain, unit = _seconds(parsed, order, years_from), parsed.moments[0].unit
        stored = stored._replace(
            years_from=years_from if has_short_years else 0,
            type="text" if all(map(dates.ISO.fullmatch, texts)) else "written",
            zoned=any(map(dates.ZONED.search, texts)),
            date_order=order if any(m.dmy != m.mdy for m in parsed.moments) else "",
        )
    elif texts and parsed.is_plain and ((cells.mark or mark) == "." or not any("." in t for t in texts)):
        stored = stored._replace(type="text", zoned=False, unpadded=parsed.twins is not None)
    elif texts:
        plain, symbol = _plain_numbers(parsed, mark), max(parsed.symbols, default="")
        comma = mark == "," and any(n.point != n.comma for n in parsed.numbers)
        stored = stored._replace(type="written", zoned=False, decimal="," if comma else "", symbol=symbol)
        doubtful = (t for t, n in zip(texts, parsed.numbers, strict=True) if n.comma and n.point != n.comma)
        stored = stored._replace(grouped=mark == "." and any("," in text for text in doubtful))
    try:
        numbers, long = numerals.floats(plain, options.budget) if plain else (np.empty(0), {})
    except BadCell as error:
        raise BadCell(texts[plain.index(error.text)], error.fault) from None
    values, exact = cells.spread(numbers), cells.exact | cells.by_row(long)
    notes = ["decimal comma"] if stored.decimal else []
    if stored.years_from:
        years = [dates.full_year(m.year, stored.years_from) for m in parsed.moments if m.has_short_year]
        notes.append(f"two-digit years in {quoted(name)} as {min(years)} to {max(years)}")
    if stored.symbol:
        measure = "percent (5% is 0.05)" if stored.symbol == "%" else quoted(stored.symbol)
        notes.append(f"{quoted(name)} in {measure}")
    if (
        not unit
        and not exact
        and _binary(values[:_GLANCE])
        and _binary(values)
        and not np.isnan(values).all()
    ):
        return Reading(Column(name, Kind.YES_NO, YES_NO[0], stored=stored), values, notes=tuple(notes))
    return Reading(Column(name, unit=unit, stored=stored), values, exact, tuple(notes))


def _binary(values: Floats) -> bool:
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def _plain_numbers(parsed: Parsed, mark: str) -> Sequence[str]:
    texts = parsed.cells.texts
    if not parsed.numbers or len(parsed.symbols) > 1:
        raise BadCell(texts[0], "is in a column that does not hold numbers with one unit.")
    plain = [number.under(mark) or "" for number in parsed.numbers]
    if "" in plain:
        whose = "--decimal gives" if parsed.options.decimal else "the rest of the column uses"
        fault = f"does not have the decimal mark {quoted(mark)} that {whose}. {SETTLE}"
        raise BadCell(texts[plain.index("")], fault)
    return [str(EXACT.scaleb(exact_number(text), -2)) for text in plain] if "%" in parsed.symbols else plain


def _seconds(parsed: Parsed, order: str, years_from: int) -> Sequence[str]:
    if not parsed.moments:
        raise BadCell(parsed.cells.texts[0], "is in a column that does not hold only dates, or only times.")
    moments = (
        dates.moment(text, years_from) if moment.has_short_year else moment
        for text, moment in zip(parsed.cells.texts, parsed.moments, strict=True)
    )
    seconds = [moment.under(order) if moment else None for moment in moments]
    if None in seconds:
        fault = f"is not a date in the column's order, {order}. Correct it, or check --date-order."
        raise BadCell(parsed.cells.texts[seconds.index(None)], fault)
    return list(map(str, seconds))
