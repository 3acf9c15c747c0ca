"""What each row weighs: its own weight, times a factor for its label."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Indices
from consistency.core.errors import BadCell, InputError, quoted
from consistency.core.numbers import decimal
from consistency.core.sample import Column, Stored
from consistency.core.spelling import plain_value
from consistency.core.weights import Weights
from consistency.tables.cells import numerals
from consistency.tables.cells.table import Field, Table
from consistency.tables.meaning.columns import Parsed, quantities
from consistency.tables.meaning.features import located
from consistency.tables.meaning.labels import Classes, named
from consistency.tables.options import BALANCED, Options

_FRACTION = re.compile(r"([0-9]{1,1000})/([1-9][0-9]{0,999})")


class Coded(NamedTuple):
    """Some rows' weights, as `values[codes]`."""

    values: Sequence[Fraction]
    codes: Indices


def own_weights(table: Table, name: str, cells: Field, rows: Indices, options: Options) -> Coded:
    """Read these rows' cells as weights, and refuse any that is missing, negative or no number."""
    cells = cells.without(options.na).take(rows)
    if (gaps := cells.gaps()).any():
        place = table.place(rows[gaps.argmax()])
        raise InputError(f"{place}, column {quoted(name)}: the weight is missing. Give 0 to leave a row out.")
    with located(table, name, cells, rows):
        parsed = Parsed(name, cells, options)
        for text in parsed.spelled.texts[:1] if cells.unit else () if parsed.is_plain else parsed.cells.texts:
            if cells.unit or not numerals.numeral(text):
                raise BadCell(text, "is not a number, as a weight must be.")
        reading = quantities(Column(name, stored=Stored(decimal=_mark(table, parsed))), parsed)
    distinct, codes = np.unique(reading.values, return_inverse=True)
    values = [*map(decimal, distinct.tolist()), *reading.exact.values()]
    codes[list(reading.exact)] = np.arange(len(distinct), len(values))
    if (negative := np.array([value < 0 for value in values])[codes]).any():
        spelled = Column(name).text(values[codes[negative.argmax()]])
        raise table.fault(
            rows[negative.argmax()], name, BadCell(spelled, "is negative, as no weight can be.")
        )
    return Coded(list(map(Fraction, values)), codes)


def _mark(table: Table, parsed: Parsed) -> str:
    """The decimal mark. This is never guessed from other columns, since no certificate records it."""
    if mark := parsed.options.decimal or parsed.cells.mark.replace(numerals.NO_MARK, ""):
        return mark
    if (parsed.is_plain and table.delimiter != ";") or all(n.point == n.comma for n in parsed.numbers):
        return "."
    if shown := numerals.marks_shown(parsed.numbers):
        return max(shown)
    text = next(
        text for text, n in zip(parsed.cells.texts, parsed.numbers, strict=True) if n.point != n.comma
    )
    raise BadCell(
        text, 'may be a decimal or have a thousands separator. Give --decimal "." or --decimal ",".'
    )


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
        raise InputError("No rows remain, since every weight is zero.")
    kept = positive[codes]
    return rows[kept], Weights.of(list(filter(None, weights)), (np.cumsum(positive) - 1)[codes[kept]])


def _is_balanced(flag: str) -> bool:
    return flag.strip().casefold() == BALANCED


def _stated_factors(classes: Classes, flags: Sequence[str]) -> dict[int, Fraction]:
    factors: dict[int, Fraction] = {}
    for flag in flags:
        label, equals, text = (part.strip() for part in flag.rpartition("="))
        ratio = _FRACTION.fullmatch(text)
        factor = Fraction(int(ratio[1]), int(ratio[2])) if ratio else plain_value(text)
        if not equals or factor is None or factor < 0:
            raise InputError(
                f"--class-weight takes {BALANCED}, or LABEL=W with a number W from 0 up, not {quoted(flag)}."
            )
        if "=" in label and label not in classes.texts:
            raise InputError(f"Give each label a --class-weight of its own, not {quoted(flag)}.")
        for code in named(classes, [label]):
            if factors.setdefault(code, Fraction(factor)) != Fraction(factor):
                raise InputError(f"--class-weight gives the label {quoted(classes.texts[code])} two weights.")
    return factors
