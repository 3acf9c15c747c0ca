"""Columns of pandas and polars frames. Neither package is imported unless the object is its own."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from consistency.core import limits
from consistency.core.errors import InputError, quoted
from consistency.core.sample import Stored
from consistency.tables.cells.python_values import array_field, object_field, ticks_field
from consistency.tables.cells.table import Field, Table, coded, column_names
from consistency.tables.options import Options


def package_of(value: Any) -> str:
    packages = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((name for name in packages if name in ("pandas", "polars", "scipy")), "")


def _expanded(values: Field, codes: Any) -> Field:
    """A field from its distinct values and each row's index into them, which is -1 for a gap."""
    padded = replace(
        values,
        size=values.size + 1,
        numbers=None if values.numbers is None else np.append(values.numbers, np.nan),
        codes=None if values.codes is None else np.append(values.codes, np.int8(-1)),
    )
    return padded.take(np.asarray(codes, np.intp))


def pandas_field(series: Any) -> Field:
    """From a series, an index or an extension array."""
    dtype, array = series.dtype, getattr(series, "array", series)
    if dtype.name == "category":
        levels = pandas_field(array.categories).as_text()
        return replace(_expanded(levels, array.codes), declared=True)
    if getattr(dtype, "tz", None):
        return _zoned(array_field(array.tz_convert(None).to_numpy()))
    if isinstance(dtype, np.dtype):
        return array_field(series.to_numpy())
    if dtype.kind in "iufb" and hasattr(dtype, "numpy_dtype"):
        gaps = np.asarray(series.isna())
        present = array_field(series[~gaps].to_numpy(dtype.numpy_dtype))
        return _expanded(present, np.where(gaps, -1, np.cumsum(~gaps) - 1))
    codes, distinct = series.factorize()
    spell = str if dtype.name.startswith(("interval", "period")) else lambda value: value
    values = object_field([spell(value) for value in distinct])
    if spell is str:
        values = replace(values, stored=Stored(type="text"))
    return _expanded(values, codes)


def _zoned(moments: Field) -> Field:
    return replace(moments, stored=moments.stored._replace(zoned=True))


def polars_codes(series: Any) -> tuple[list[str], Any]:
    """The distinct texts of a string column, and each row's index into them."""
    import polars as pl

    distinct = series.drop_nulls().unique(maintain_order=True)
    codes = series.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(-1)
    return distinct.to_list(), codes.to_numpy()


def polars_field(series: Any, strings_declared: bool = False) -> Field:
    import polars as pl

    dtype = series.dtype
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        field = coded(*polars_codes(series.cast(pl.String)))
        return replace(field, declared=strings_declared or dtype != pl.String)
    if dtype.is_temporal():
        if dtype == pl.Date:
            series = series.cast(pl.Datetime("ms"))
        places = {"ms": 3, "us": 6, "ns": 9}[getattr(series.dtype, "time_unit", "ns")]
        unit = "time" if dtype == pl.Time else "" if dtype == pl.Duration else "date"
        ticks = series.to_physical().fill_null(0).to_numpy()
        field = ticks_field(ticks, series.is_null().to_numpy(), places, unit)
        return _zoned(field) if getattr(dtype, "time_zone", None) else field
    if dtype.is_float() or dtype == pl.Boolean or (dtype.is_integer() and "128" not in str(dtype)):
        present = array_field(series.drop_nulls().to_numpy())
        if not series.null_count():
            return present
        gaps = series.is_null().to_numpy()
        return _expanded(present, np.where(gaps, -1, np.cumsum(~gaps) - 1))
    return object_field(series.to_list())


def by_columns(
    names: Sequence[Any], columns: Sequence[Any], read: Callable[[Any], Field], options: Options
) -> Table:
    fields, unreadable = {}, {}
    for j, (name, column) in enumerate(zip(names, columns, strict=True)):
        options.budget.check(0)
        try:
            fields[j] = read(column)
        except InputError as error:
            unreadable[j] = f"Column {quoted(name)}: {error}"
            if not options.columns and str(name) not in map(str, options.ignore):
                raise InputError(unreadable[j]) from None
            fields[j] = Field(len(column))
        limits.check_cells(fields[0].size, len(names))
        if fields[j].size != fields[0].size:
            raise InputError(
                f"Columns {quoted(names[0])} and {quoted(name)} differ in length. Make them equal."
            )
    size = fields[0].size if fields else 0
    return Table(column_names(map(str, names)), size, fields, own_names=names, unreadable=unreadable)


def polars_table(frame: Any, options: Options, strings_declared: bool = False) -> Table:
    limits.check_cells(*frame.shape)
    return by_columns(
        frame.columns, frame.get_columns(), lambda s: polars_field(s, strings_declared), options
    )
