"""What a column's cells mean: numbers, dates, yes and no, or categories."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache
from itertools import islice
from typing import TypeVar

import numpy as np

from consistency.core.arrays import Floats
from consistency.core.errors import listing, quoted
from consistency.core.numbers import EXACT
from consistency.core.sample import Column, Kind
from consistency.tables import dates, numerals
from consistency.tables.lookalikes import lookalike_warnings
from consistency.tables.numerals import BadCell, Numeral
from consistency.tables.options import Options
from consistency.tables.table import Field, Table

T = TypeVar("T")
YES_NO = (("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y"), ("f", "t"))
TRUTH = {word: value for pair in YES_NO for value, word in enumerate(pair)}
MANY = 10  # distinct numbers: more than a list of levels would have
_SETTLE = (
    "Correct it, or use --na if it marks a missing cell, --skip for its line, or --categorical or --ignore."
)


@dataclass(frozen=True, eq=False)
class Reading:
    column: Column
    values: Floats
    exact: dict[int, Decimal] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Context:
    options: Options
    marks: Callable[[], set[str]]  # the decimal marks that the whole table shows
    delimiter: str = ""

    def each(self, read: Callable[[str], T], texts: Sequence[str]) -> Iterator[T]:
        for start in range(0, len(texts), 10_000):
            self.options.budget.check(0)
            yield from map(read, texts[start : start + 10_000])


def context_of(table: Table, options: Options) -> Context:
    @cache
    def marks() -> set[str]:
        shown: set[str] = set()
        for cells in islice(table.fields.values(), 2000):
            found = list(map(numerals.numeral, cells.specimen or cells.texts[:500]))
            if 2 * found.count(None) < len(found):
                shown |= numerals.marks_shown(found)
        return shown

    return Context(options, marks, table.delimiter)


def interpret(name: str, cells: Field, context: Context) -> Reading:
    if reading := _yes_no(name, cells):
        return reading
    if cells.declared:
        return categories(name, cells)
    return quantities(name, cells, context) or _words(name, cells.as_text(), context)


def _yes_no(name: str, cells: Field) -> Reading | None:
    if not 0 < len(cells.texts) <= 32 or (cells.numbers is not None and not np.isnan(cells.numbers).all()):
        return None
    folded = [text.casefold() for text in cells.texts]
    pair = next((pair for pair in YES_NO if set(folded) <= set(pair)), None)
    twins = [text for text in cells.texts if folded.count(text.casefold()) > 1]
    if pair is None or (twins and cells.declared):
        return None
    warnings: tuple[str, ...] = ()
    if twins:
        warnings = (
            f"Column {quoted(name)} is read as yes/no, so case is ignored in {listing(twins)}. "
            f"If they are different values, give --categorical {quoted(name)}.",
        )
    no, yes = (cells.texts[folded.index(word)] if word in folded else word for word in pair)
    values = cells.spread([TRUTH[word] for word in folded])
    stored = cells.stored._replace(type="" if cells.objects else "text")
    return Reading(Column(name, Kind.YES_NO, (no, yes), stored=stored), values, warnings=warnings)


def categories(name: str, cells: Field) -> Reading:
    cells = cells.as_text()
    texts = cells.texts
    if numerals.all_plain(texts):
        # A data frame with a gap writes the code 2 as 2.0.
        whole = [text.removesuffix(".0") or text for text in texts]
        texts = whole if len(set(whole)) == len(whole) else texts
    levels = sorted(texts)
    code = {level: i for i, level in enumerate(levels)}
    column = Column(name, Kind.CATEGORICAL, tuple(levels), stored=cells.stored)
    values = cells.spread([code[text] for text in texts])
    return Reading(column, values, warnings=lookalike_warnings(name, levels))


def quantities(name: str, cells: Field, context: Context) -> Reading | None:
    """Read the cells as numbers or as dates, if they all are."""
    if cells.respell and cells.texts and any(map(numerals.numeral, cells.texts)):
        cells = cells.respell()  # the decimal mark and the unit are decided by all the cells together
    unit, notes = cells.unit, ("decimal comma",) * (cells.mark == ",")
    plain: Sequence[str] | None = cells.texts
    if cells.texts and not _plain_will_do(cells.texts, cells.mark or context.options.decimal):
        plain, unit, notes = _spell(name, cells, context)
    if plain is None:
        if (odd := _only_infinite(cells)) is not None:
            raise BadCell(odd, f"is not a finite number. {_SETTLE}")
        return None
    try:
        numbers, long = numerals.floats(plain, context.options.budget) if plain else (np.empty(0), {})
    except BadCell as error:
        raise BadCell(cells.texts[plain.index(error.text)], error.fault) from None
    values, exact = cells.spread(numbers), cells.exact | cells.by_row(long)
    stored = cells.stored
    if cells.texts:
        loadable = all(map(dates.ISO.fullmatch, cells.texts)) if unit else plain is cells.texts
        zoned = bool(unit) and any(map(dates.ZONED.search, cells.texts))
        stored = stored._replace(type="text" if loadable else "written", zoned=zoned)
    if not unit and not exact and _binary(values[:64]) and _binary(values) and not np.isnan(values).all():
        return Reading(Column(name, Kind.YES_NO, YES_NO[0], stored=stored), values, notes=notes)
    return Reading(Column(name, unit=unit, stored=stored), values, exact, notes)


def _binary(values: Floats) -> bool:
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def _only_infinite(cells: Field) -> str | None:
    odd = next((text for text in cells.texts if numerals.INFINITE.fullmatch(text)), None)
    if odd and all(numerals.INFINITE.fullmatch(text) or numerals.is_number(text) for text in cells.texts):
        return odd
    return None


def _plain_will_do(texts: Sequence[str], mark: str | None) -> bool:
    """Whether every text is a number as a program writes it, and no point can be grouping thousands."""
    if not numerals.all_plain(texts):
        return False
    pointed = (text for text in texts if "." in text)
    if mark:
        return mark == "." or not any(pointed)
    first = next(pointed, None)
    grouped = re.compile(r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}").fullmatch
    return first is None or not (grouped(first) and all(map(grouped, pointed)))


def _spell(name: str, cells: Field, context: Context) -> tuple[Sequence[str] | None, str, tuple[str, ...]]:
    """The texts as plain numbers, with the column's unit and notes."""
    texts = cells.texts
    found = _all(context.each(numerals.numeral, texts))
    if found and not cells.unit:
        units = {n.unit for n in found if n.unit or (n.point or n.comma or "").strip("-0.")}
        unit = max(units, default="")
        if cells.numbers is not None and np.nan_to_num(cells.numbers).any():
            units.add("")
        money = numerals.is_currency(unit)
        if money:
            units.discard("")
        spaced = all(" " in text for text in texts)  # "5 kg" is a measure, where "5b" may be a name
        if len(units) <= 1 and (unit in ("", "%") or money or spaced or len(texts) >= MANY):
            mark = _mark(texts, found, context)
            plain = [n.under(mark) or "" for n in found]
            notes = ("decimal comma",) * (mark == "," and any(n.point != n.comma for n in found))
            if unit == "%":
                plain = [str(EXACT.scaleb(numerals.exact_number(text), -2)) for text in plain]
                notes += (f"{quoted(name)} in percent (5% is 0.05)",)
            elif unit:
                notes += (f"{quoted(name)} in {quoted(unit)}",)
            return plain, "", notes
        if len(units) > 1 and all(map(numerals.is_number, texts)):
            odd = next(text for text, n in zip(texts, found, strict=True) if n.unit == unit)
            raise BadCell(
                odd, "has a unit that other cells lack. Use one unit, or --categorical or --ignore."
            )
    moments = _all(context.each(dates.moment, texts))
    alone = cells.numbers is None or cells.unit or np.isnan(cells.numbers).all()
    if moments and alone and len({cells.unit, *(m.unit for m in moments)} - {""}) == 1:
        return dates.seconds(texts, moments, context.options.date_order), moments[0].unit, ()
    return None, "", ()


def _all(found: Iterator[T | None]) -> list[T]:
    """Every item, or none as soon as one is None."""
    items = []
    for item in found:
        if item is None:
            return []
        items.append(item)
    return items


def _mark(texts: Sequence[str], found: Sequence[Numeral], context: Context) -> str:
    given = context.options.decimal
    shown = {given} if given else numerals.marks_shown(found)
    if shown:
        mark = max(sorted(shown), key=lambda mark: sum(n.under(mark) is not None for n in found))
        for text, n in zip(texts, found, strict=True):
            if n.under(mark) is None:
                whose = "--decimal gives" if given else "the rest of the column uses"
                raise BadCell(text, f"does not have the decimal mark {quoted(mark)} that {whose}. {_SETTLE}")
        return mark
    open_to_doubt = next((text for text, n in zip(texts, found, strict=True) if n.point != n.comma), None)
    if open_to_doubt is None:
        return "."
    shown = context.marks()
    if len(shown) == 1:
        return min(shown)
    # Where semicolons separate, 1.234 beside 987 is as likely to be a thousand and more.
    mixed = context.delimiter == ";" and not shown and any(n.point == n.comma for n in found)
    if mixed or any("," in text for text in texts):
        fault = 'may be a decimal or have a thousands separator. Give --decimal "." or --decimal ",".'
        raise BadCell(open_to_doubt, fault)
    return "."


def _words(name: str, cells: Field, context: Context) -> Reading:
    """Categories, unless they look like a column of numbers or dates with something amiss."""
    texts = cells.texts
    forms = list(context.each(_form, texts))
    counts = cells.counts()
    numbers = [text for text, form in zip(texts, forms, strict=True) if form]
    if not numbers:
        return categories(name, cells)
    usual = max(("a number", "a date", "a time", "a measure"), key=forms.count)
    odd = [i for i, form in enumerate(forms) if form != usual]
    if not odd and usual != "a measure":
        return categories(name, cells)
    fractions = sum(bool(re.search("[0-9][.,][0-9]", text)) for text in numbers)
    moments = max(forms.count("a date"), forms.count("a time"))
    # Many times among dates, or the reverse, are no slip of the hand.
    mixed = 4 * min(forms.count("a date"), forms.count("a time")) >= moments > 0
    if 2 * len(numbers) > len(texts) and not mixed and (len(numbers) >= MANY or max(fractions, moments) >= 3):
        if usual != "a measure":
            raise BadCell(texts[odd[0]], f"is not {usual}, unlike most of the column. {_SETTLE}")
        if fractions or all(" " in text for text in numbers):
            fault = "is among measures with other units or words. Use one unit, or --categorical or --ignore."
            raise BadCell(texts[odd[0] if odd else 0], fault)
    reading = categories(name, cells)
    if usual != "a measure" and len(odd) < len(texts) - 1 and counts[odd].max() == 1:
        warning = (
            f"Column {quoted(name)} is read as categories, because {quoted(texts[odd[0]])} is not {usual}."
        )
        return replace(
            reading, warnings=(*reading.warnings, f"{warning} Use --na if that marks a missing cell.")
        )
    return reading


def _form(text: str) -> str:
    if numerals.is_number(text):
        return "a number"
    if moment := dates.moment(text):
        return f"a {moment.unit}"
    return "a measure" if numerals.numeral(text) else ""
