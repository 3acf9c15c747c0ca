"""Columns of Python objects and of NumPy scalars, kept exact."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array, Floats
from consistency.core.errors import BadCell, InputError, quoted
from consistency.core.forking import can_use_polars
from consistency.core.numbers import EXACT, decimal, nearest_float, number_text
from consistency.core.sample import Stored
from consistency.core.spelling import exact_number
from consistency.tables.cells.numerals import SAFE_LENGTH
from consistency.tables.cells.table import Field, bool_field, coded, text_field

_NUMBERS = (int, float, Decimal, Fraction)
_BULK_CELLS = 50_000  # importing polars pays from this many cells
WHOLE_FLOATS = 2**53  # a float holds every whole number up to this one
_PLACES = {"s": 0, "ms": 3, "us": 6, "ns": 9, "ps": 12, "fs": 15, "as": 18}


def widened(values: Array) -> Floats:
    """Floats of any size as the float64 that has the same shortest decimal.

    It is always a copy, since an answer outlives the call and the caller may then change the array.
    """
    if values.dtype.itemsize >= 8 or values.dtype.kind != "f":
        return np.array(values, np.float64)
    if values.size < _BULK_CELLS or values.dtype.itemsize < 4 or not can_use_polars():
        return values.astype(str).astype(np.float64)
    import polars as pl

    narrow = pl.Series(values.astype(np.float32, copy=False).ravel())
    return narrow.cast(pl.String).cast(pl.Float64).to_numpy().reshape(values.shape)


def fits_float(values: Array) -> bool:
    """Whether `widened` loses nothing."""
    if values.dtype.kind in "iu" and values.dtype.itemsize == 8 and values.size:
        return bool(values.max() <= WHOLE_FLOATS and values.min() >= -WHOLE_FLOATS)
    return values.dtype.kind in "iuf" and values.dtype.itemsize <= 8


def array_field(values: Array) -> Field:
    kind = values.dtype.kind
    if kind == "b":
        return bool_field(values)
    if fits_float(values):
        narrow = values.dtype.name if values.dtype.itemsize < 8 else ""
        stored = Stored(type=narrow if kind == "f" else "exact")
        return Field(len(values), widened(values), scalar=float if kind == "f" else int, stored=stored)
    if kind in "mM":
        unit = np.datetime_data(values.dtype)[0]
        unit = unit if unit in _PLACES else "s"
        ticks = values.astype(f"{kind}8[{unit}]").view(np.int64)
        return ticks_field(ticks, np.isnat(values), _PLACES[unit], "date" if kind == "M" else "")
    return object_field(list(values) if kind == "f" else values.tolist())


def ticks_field(ticks: Array, gaps: Array, places: int, unit: str) -> Field:
    """Seconds, from counts of 10**-places seconds."""
    ticks = np.where(gaps, 0, ticks)
    while places and not (ticks % 10).any():
        ticks, places = ticks // 10, places - 1
    numbers, exact = np.where(gaps, np.nan, ticks / 10.0**places), {}
    for row in np.flatnonzero(np.abs(ticks) >= 10**SAFE_LENGTH).tolist():
        value = EXACT.scaleb(Decimal(int(ticks[row])), -places)
        numbers[row] = nearest_float(value)
        if value != decimal(numbers[row]):
            exact[row] = value
    return Field(len(ticks), numbers, exact=exact, unit=unit, stored=Stored(type=unit or "duration"))


def object_field(cells: Sequence[Any]) -> Field:
    types = set(map(type, cells))
    if types <= {str}:
        return text_field(cells)
    if types <= {float} or (types <= {int, float} and all(abs(cell) <= WHOLE_FLOATS for cell in cells)):
        if types == {int}:
            return Field(len(cells), np.array(cells, float), scalar=int, stored=Stored(type="exact"))
        return Field(len(cells), np.array(cells, float))
    numbers, codes = np.full(len(cells), np.nan), np.full(len(cells), -1)
    index: dict[str, int] = {}
    objects: list[Any] = []
    exact, scalars = {}, set()
    for row, cell in enumerate(map(_plain, cells)):
        if cell is None:
            continue
        if isinstance(cell, bool) or not isinstance(cell, _NUMBERS):
            codes[row] = index.setdefault(text_of(cell), len(index))
            if len(objects) < len(index):
                objects.append(cell)
            continue
        scalars.add(type(cell))
        if isinstance(cell, float):
            numbers[row] = cell
        else:
            value = _exact(cell)
            numbers[row] = nearest_float(value)
            if value != decimal(numbers[row]):
                exact[row] = value
    scalar = next(iter(scalars)) if len(scalars) == 1 and scalars <= set(_NUMBERS) else float
    texts = coded(list(index), codes, objects) if index else Field(len(cells))
    stored = texts.stored._replace(**_stored_objects(types, scalars, objects))
    present = None if np.isnan(numbers).all() else numbers
    return replace(texts, numbers=present, exact=exact, scalar=scalar, stored=stored)


def _stored_objects(types: set[type], scalars: set[type], objects: Sequence[Any]) -> dict[str, Any]:
    if any(issubclass(kind, timedelta | np.timedelta64) for kind in types):
        return {"type": "duration"}
    zoned = any(getattr(cell, "tzinfo", None) for cell in objects)
    for name, kind in (("date", date), ("time", time)):
        if objects and all(isinstance(cell, kind) for cell in objects):
            return {"type": name, "zoned": zoned}
    if not objects and scalars:
        return {"type": "exact" if scalars == {int} else "decimal" if Decimal in scalars else ""}
    return {} if types <= {bool, str, type(None)} else {"type": "text"}


def _plain(cell: Any) -> Any:
    """The cell as a built-in value, or None if it is missing."""
    if isinstance(cell, np.floating):
        cell = Decimal(str(cell)) if cell.itemsize > 8 else float(str(cell))
    elif isinstance(cell, np.datetime64):
        return None if np.isnat(cell) else str(cell)
    elif isinstance(cell, np.timedelta64):
        return _plain(cell / np.timedelta64(1, "s"))
    elif isinstance(cell, np.generic):
        cell = cell.item()
    if type(cell).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if isinstance(cell, timedelta):
        return Fraction(cell // timedelta(microseconds=1), 10**6)
    if isinstance(cell, Decimal) and not cell.is_finite():
        return None if cell.is_nan() else float(cell)
    return None if isinstance(cell, float) and math.isnan(cell) else cell


def _exact(number: int | Decimal | Fraction) -> Decimal:
    if not isinstance(number, Decimal):
        top, bottom = number.numerator, number.denominator
        if max(top.bit_length(), bottom.bit_length()) > 4 * (limits.DIGITS + limits.EXPONENT):
            raise InputError(
                f"A number has more than {limits.DIGITS:,} digits, which is the limit. Round it."
            )
        places = bottom.bit_length() - 1
        if 10**places % bottom:
            raise InputError(
                f"{quoted(number)} has no exact decimal. Multiply its column to clear the fraction."
            )
        number = EXACT.scaleb(Decimal(top * 10**places // bottom), -places)
    try:
        return exact_number(str(EXACT.normalize(number)))
    except BadCell as cell:
        raise InputError(f"{quoted(cell.text)} {cell.fault}") from None


def text_of(cell: Any) -> str:
    if isinstance(cell, str | bool):
        return str(cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, float | Decimal) and not Decimal(cell).is_finite():
        return str(cell)
    if isinstance(cell, _NUMBERS):
        return number_text(decimal(cell) if isinstance(cell, float) else _exact(cell))
    raise InputError(f"A cell holds a {type(cell).__name__}. Give numbers, text, dates or Booleans.")
