"""Whether a column holds numbers, dates or categories, and with which decimal mark or order of dates."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import islice

from consistency.core.errors import BadCell, flag_value, listing, quoted
from consistency.core.sample import Column, Kind, Stored
from consistency.tables.cells import dates, numerals
from consistency.tables.cells.names import Names
from consistency.tables.cells.table import Table
from consistency.tables.guess.years import first_year, lies_ahead
from consistency.tables.meaning.columns import SETTLE, Parsed
from consistency.tables.options import Options

_MANY_NUMBERS = 10  # more than a list of levels would have
_MANY_MEASURES = 3  # the same for fractions and dates, which are seldom levels
_MIXED_SHARE = 0.25  # this share of times among dates, or the reverse, is no slip of the hand
_COLUMNS_SEEN, _TEXTS_SEEN = 2000, 500  # in the look at other columns' decimal marks
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}")
# A code has capitals before its digits, a letter joined to their front, or one capital after three or more.
_CODE = re.compile(r"(?:[0-9]*[A-Z][\w./ -]*|[a-z]+[-_]?)[0-9][\w./-]*|[0-9]{3,}-?[A-JLN-Z]{1,2}")
_MANY_CODES, _FEW_CODES, _CODE_SHARE = 5, 2, 0.1  # the count of codes, or a few and their share
_NUMBER, _DATE, _TIME, _MEASURE = "a number", "a date", "a time", "a measure"


class KindGuesser:
    def __init__(self, table: Table, options: Options) -> None:
        self.table = table
        self.numeric = {table.names[j] for j in Names(table.names).select(options.numeric, lenient=True)}
        self.warnings: list[str] = []

    def column(self, position: int, parsed: Parsed) -> Column:
        if parsed.yes_no:
            return Column(parsed.name, Kind.YES_NO)
        if parsed.name in self.numeric:
            return self._demanded_quantity(parsed)
        if not parsed.cells.declared and not self._has_padded_codes(parsed):
            if column := self.quantity(parsed):
                return column
            self._refuse_strays(parsed)
        return Column(parsed.name, Kind.CATEGORICAL)

    def _demanded_quantity(self, parsed: Parsed) -> Column:
        if column := self.quantity(parsed):
            return column
        texts = parsed.spelled.texts
        odd = next((text for text in texts if not numerals.is_number(text)), texts[0])
        raise BadCell(odd, "is not a number, as --numeric says. Correct it, or use --na if it is missing.")

    def _has_padded_codes(self, parsed: Parsed) -> bool:
        """Whether leading zeros show the column's numbers to be codes.

        Zeros that pad every number to one width say nothing. Any others are part of a code.
        """
        widths = {len(text): text for text in parsed.padded if text.isdigit()}
        if parsed.twins:
            reason = f"{quoted(parsed.twins[0])} and {quoted(parsed.twins[1])} differ only in leading zeros"
        elif len(widths) > 1:
            reason = f"the zeros of {listing(widths.values(), 2)} pad to no common width"
        else:
            return False
        self.warnings.append(
            f"Column {quoted(parsed.name)} is read as codes, because {reason}. "
            f"If it holds numbers, give --numeric {flag_value(parsed.name)}."
        )
        return True

    def quantity(self, parsed: Parsed) -> Column | None:
        """How to read the cells as numbers or as dates, if they all are."""
        name, texts = parsed.name, parsed.cells.texts
        if not texts or _is_plain_beyond_doubt(parsed):
            return Column(name, stored=Stored(decimal="," if parsed.cells.mark == "," else ""))
        if parsed.numbers:
            symbol = max(parsed.symbols, default="")
            is_usual = symbol in ("", "%") or numerals.is_currency(symbol)
            spaced = all(" " in text for text in texts)  # "5 kg" is a measure, where "5b" may be a name
            if len(parsed.symbols) <= 1 and (is_usual or spaced or len(texts) >= _MANY_NUMBERS):
                return Column(name, stored=Stored(decimal=parsed.options.decimal or self._mark(parsed)))
            if len(parsed.symbols) > 1 and all(map(numerals.is_number, texts)):
                odd = next(text for text, n in zip(texts, parsed.numbers, strict=True) if n.unit == symbol)
                fault = "has a unit that other cells lack. Use one unit, or --categorical or --ignore."
                raise BadCell(odd, fault)
        if parsed.moments:
            order = parsed.options.date_order or _date_order(parsed)
            start = first_year(parsed.moments) if any(m.has_short_year for m in parsed.moments) else 0
            if start and not parsed.options.years_from and lies_ahead(parsed.moments, start):
                self.warnings.append(
                    f"The two-digit years in column {quoted(name)} are all read as future ones. "
                    f"If they are past, give --years-from {start - 100}."
                )
            return Column(
                name, unit=parsed.moments[0].unit, stored=Stored(date_order=order, years_from=start)
            )
        infinite = list(filter(numerals.INFINITE.fullmatch, texts))
        if infinite and all(numerals.INFINITE.fullmatch(text) or numerals.is_number(text) for text in texts):
            raise BadCell(infinite[0], f"is not a finite number. {SETTLE}")
        return None

    def _mark(self, parsed: Parsed) -> str:
        """The decimal mark that the column's own numbers show, or else the one that the others show."""
        texts, found = parsed.cells.texts, parsed.numbers
        if mark := numerals.decimal_mark(found):
            return "." if mark == numerals.NO_MARK else mark
        doubtful = [text for text, n in zip(texts, found, strict=True) if n.point != n.comma]
        if len(self._table_marks) == 1:
            return min(self._table_marks)
        # Where semicolons separate, 1.234 beside 987 is as likely to be a thousand and more.
        mixed = self.table.delimiter == ";" and not self._table_marks and len(doubtful) < len(texts)
        if mixed or any("," in text for text in texts):
            raise BadCell(doubtful[0], numerals.DOUBTFUL_MARK)
        return "."

    @cached_property
    def _table_marks(self) -> set[str]:
        shown: set[str] = set()
        for cells in islice(self.table.fields.values(), _COLUMNS_SEEN):
            found = list(map(numerals.numeral, cells.specimen or cells.texts[:_TEXTS_SEEN]))
            if 2 * found.count(None) < len(found):
                shown |= numerals.marks_shown(found)
        return shown

    def _refuse_strays(self, parsed: Parsed) -> None:
        """Refuse a column of numbers or dates with something amiss. If it has only a few, warn."""
        texts, forms = parsed.spelled.texts, []
        for text in texts:
            parsed.options.budget.check(0)
            forms.append(_form(text))
        numbers, count = [text for text, form in zip(texts, forms, strict=True) if form], Counter(forms)
        usual = max((_NUMBER, _DATE, _TIME, _MEASURE), key=count.__getitem__)
        odd = [i for i, form in enumerate(forms) if form != usual]
        if (
            not numbers
            or (not odd and usual != _MEASURE)
            or _are_codes([texts[i] for i in odd], usual, len(texts))
        ):
            return
        fractions = sum(bool(re.search("[0-9][.,][0-9]", text)) for text in numbers)
        rarer, moments = sorted([count[_DATE], count[_TIME]])
        mixed = rarer >= _MIXED_SHARE * moments > 0
        many = len(numbers) >= _MANY_NUMBERS or max(fractions, moments) >= _MANY_MEASURES
        if 2 * len(numbers) > len(texts) and many and not mixed:
            if usual != _MEASURE:
                raise BadCell(texts[odd[0]], f"is not {usual}, unlike most of the column. {SETTLE}")
            if fractions or all(" " in text for text in numbers):
                advice = "Use one unit, or --categorical or --ignore."
                raise BadCell(
                    texts[min(odd, default=0)], f"is among measures with other units or words. {advice}"
                )
        if usual != _MEASURE and len(odd) < len(texts) - 1 and parsed.spelled.counts()[odd].max() == 1:
            self.warnings.append(
                f"Column {quoted(parsed.name)} is read as categories, because {quoted(texts[odd[0]])} is not "
                f"{usual}. Use --na if that marks a missing cell."
            )


def _are_codes(odd: Sequence[str], usual: str, distinct: int) -> bool:
    """Whether the texts that are no numbers show the numbers to be codes too, as PC 17599 does for 113803."""
    codes = sum(bool(_CODE.fullmatch(text)) for text in odd)
    is_common = codes >= _MANY_CODES or (codes >= _FEW_CODES and codes >= _CODE_SHARE * distinct)
    return usual == _NUMBER and is_common and 2 * codes > len(odd)


def _is_plain_beyond_doubt(parsed: Parsed) -> bool:
    """Whether every text is a number as a program writes it, and no point can be grouping thousands."""
    if not parsed.is_plain:
        return False
    pointed = [text for text in parsed.cells.texts if "." in text]
    mark = parsed.cells.mark or parsed.options.decimal
    return not pointed or (mark == "." if mark else not all(map(_GROUPED.fullmatch, pointed)))


def _date_order(parsed: Parsed) -> str:
    """The order of day and month that suits most of the dates."""
    unfit = {order: sum(m.under(order) is None for m in parsed.moments) for order in ("dmy", "mdy")}
    if not any(unfit.values()):
        for text, moment in zip(parsed.cells.texts, parsed.moments, strict=True):
            # Nobody who writes 03.04.2024 puts the month first.
            if moment.dmy != moment.mdy and "." not in text[:3]:
                raise BadCell(text, "may have the day or the month first. Give --date-order dmy or mdy.")
    return min(unfit, key=unfit.__getitem__)


def _form(text: str) -> str:
    if numerals.is_number(text):
        return _NUMBER
    if moment := dates.moment(text):
        return _DATE if moment.unit == "date" else _TIME
    return _MEASURE if numerals.numeral(text) else ""
