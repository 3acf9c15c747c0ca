"""What each row weighs: its own weight, times a factor for its label."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Indices
from consistency.core.errors import BadCell, InputError, NoRows, quoted, unknown_name
from consistency.core.numbers import decimal
from consistency.core.sample import Column, Stored
from consistency.core.spelling import plain_value
from consistency.core.weights import Weights, amount_text
from consistency.tables.cells import numerals
from consistency.tables.cells.table import Field, Table
from consistency.tables.meaning.columns import Parsed, quantities
from consistency.tables.meaning.features import located
from consistency.tables.meaning.labels import Classes, named
from consistency.tables.options import BALANCED, Options

_NO_NUMBER = "is not a number, as a weight or a count must be."
_FRACTION = re.compile(r"(-?[0-9]{1,1000})/([1-9][0-9]{0,999})")


class Coded(NamedTuple):
    """Some rows' weights, as `values[codes]`."""

    values: Sequence[Fraction]
    codes: Indices


def own_weights(
    table: Table, name: str, cells: Field, rows: Indices, options: Options, noun: str = "weight"
) -> Coded:
    """Read these rows' cells as weights, and refuse any that is missing, negative or no number."""
    cells = cells.without(options.na).take(rows)
    if (gaps := cells.gaps()).any():
        place = table.place(rows[gaps.argmax()])
        raise InputError(f"{place}, column {quoted(name)}: the weight is missing. Give 0 to leave a row out.")
    with located(table, name, cells, rows):
        is_ratios = not table.from_file and any(map(_FRACTION.fullmatch, cells.texts))
        values, codes = (
            _ratios(cells.as_text()) if is_ratios else _numbers(table, Parsed(name, cells, options))
        )
    if (negative := np.array([value < 0 for value in values])[codes]).any():
        fault = BadCell(amount_text(values[codes[negative.argmax()]]), f"is negative, as no {noun} can be.")
        raise table.fault(rows[negative.argmax()], name, fault)
    return Coded(values, codes)


def _fraction(text: str) -> Fraction | None:
    """The value of a plain decimal, or of a fraction such as 1/3."""
    if ratio := _FRACTION.fullmatch(text):
        return Fraction(int(ratio[1]), int(ratio[2]))
    return None if (value := plain_value(text)) is None else Fraction(value)


def _ratios(cells: Field) -> Coded:
    values = []
    for text in cells.texts:
        if (value := _fraction(text)) is None:
            raise BadCell(text, _NO_NUMBER)
        values.append(value)
    return Coded(values, np.asarray(cells.codes, np.intp))


def _numbers(table: Table, parsed: Parsed) -> Coded:
    """Read the weights, which may be written in any way that a numeric column's cells may."""
    if parsed.cells.unit:
        raise BadCell(parsed.spelled.texts[0], _NO_NUMBER)
    if not parsed.is_plain:
        for text in parsed.cells.texts:
            if not (numeral := numerals.numeral(text)):
                raise BadCell(text, _NO_NUMBER)
            if parsed.numbers and len(parsed.symbols) > 1 and numeral.unit == max(parsed.symbols):
                raise BadCell(text, "has a unit that other weights lack. Use one unit.")
    reading = quantities(Column(parsed.name, stored=Stored(decimal=_mark(table, parsed))), parsed)
    distinct, codes = np.unique(reading.values, return_inverse=True)
    values = [*map(decimal, distinct.tolist()), *reading.exact.values()]
    codes[list(reading.exact)] = np.arange(len(distinct), len(values))
    return Coded(list(map(Fraction, values)), codes)


def _mark(table: Table, parsed: Parsed) -> str:
    """The decimal mark. This is never guessed from other columns, since no certificate records it."""
    if mark := parsed.options.decimal or parsed.cells.mark.replace(numerals.NO_MARK, ""):
        return mark
    if parsed.is_plain and table.delimiter != ";":
        return "."
    if mark := numerals.decimal_mark(parsed.numbers):
        return "." if mark == numerals.NO_MARK else mark
    doubtful = (
        text for text, n in zip(parsed.cells.texts, parsed.numbers, strict=True) if n.point != n.comma
    )
    raise BadCell(next(doubtful), numerals.DOUBTFUL_MARK)


def weigh(
    rows: Indices, own: Coded | None, classes: Classes, flags: Sequence[str]
) -> tuple[Indices, Weights]:
    """The rows that weigh more than 0, and their weights."""
    values, codes = own or Coded([Fraction(1)], np.zeros(len(rows), np.intp))
    pairs, codes, counts = np.unique(
        codes * len(classes.texts) + classes.codes[rows], return_inverse=True, return_counts=True
    )
    kinds = [divmod(pair, len(classes.texts)) for pair in pairs.tolist()]
    factors = _stated_factors(classes, [flag for flag in flags if not _is_balanced(flag)])
    if any(map(_is_balanced, flags)):
        if factors:
            raise InputError(f"--class-weight takes either {BALANCED} or LABEL=W, not both.")
        totals = [Fraction(0)] * len(classes.texts)
        for (value, label), count in zip(kinds, counts.tolist(), strict=True):
            totals[label] += values[value] * count
        present = [label for label, total in enumerate(totals) if total]
        factors = {label: sum(totals) / (len(present) * totals[label]) for label in present}
    weights = [values[v] * factors[label] if label in factors else values[v] for v, label in kinds]
    positive = np.array(list(map(bool, weights)))
    if not positive.any():
        raise NoRows("No rows remain, since every weight is zero.")
    kept = positive[codes]
    return rows[kept], Weights.of(list(filter(None, weights)), (np.cumsum(positive) - 1)[codes[kept]])


def weighed_labels(classes: Classes, flags: Sequence[str]) -> list[bool]:
    """For each label, whether --class-weight leaves it any weight."""
    factors = _stated_factors(classes, [flag for flag in flags if not _is_balanced(flag)])
    return [bool(factors.get(code, 1)) for code in range(len(classes.values))]


def _is_balanced(flag: str) -> bool:
    return flag.strip().casefold() == BALANCED


def _stated_factors(classes: Classes, flags: Sequence[str]) -> dict[int, Fraction]:
    factors: dict[int, Fraction] = {}
    for flag in flags:
        label, equals, text = (part.strip() for part in flag.rpartition("="))
        factor = _fraction(text)
        if not equals or factor is None or factor < 0:
            raise InputError(
                f"--class-weight takes {BALANCED}, or LABEL=W with a number W from 0 up, not {quoted(flag)}."
            )
        if "=" in label and label not in classes.texts:
            raise InputError(f"Give each label a --class-weight of its own, not {quoted(flag)}.")
        try:
            codes = named(classes, [label])
        except InputError:
            raise unknown_name("label to weigh called", label, classes.texts) from None
        for code in codes:
            if factors.setdefault(code, factor) != factor:
                raise InputError(f"--class-weight gives the label {quoted(classes.texts[code])} two weights.")
    return factors
