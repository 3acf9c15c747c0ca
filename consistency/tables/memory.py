"""Tables and labels that are already in memory."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array
from consistency.core.errors import InputError, counted, quoted
from consistency.core.forking import USE_SPAWN, can_use_polars
from consistency.core.sample import Cells, Sample
from consistency.core.sparse import dense, is_worth_sparse
from consistency.tables.cells.frames import package_of, pandas_field, polars_field
from consistency.tables.cells.marks import has_real_nulls
from consistency.tables.cells.python_values import array_field, fits_float, object_field, widened
from consistency.tables.cells.table import Field, Table, by_columns, coded, column_names, default_names
from consistency.tables.options import Options

# Given a table's rows of text, whether the first is a header.
HeaderTest = Callable[[list[Any]], bool]


def table_of(data: Any, options: Options, guess: HeaderTest, size: int | None = None) -> Table:
    """The table that an array, a frame, a mapping or a list of rows holds.

    `size` is the number of labels, if they came apart from the table. `guess` is the last resort.
    """
    if options.demands("skip"):
        raise InputError("skip= names lines of a file. Leave rows out of data in memory before you pass it.")
    if isinstance(data, Table):
        return data
    if isinstance(data, np.ndarray):
        return _array(data, options, guess, size)
    if isinstance(data, Cells):
        return _cells(data)
    package = package_of(data)
    if package == "scipy" and hasattr(data, "toarray") and data.ndim == 2:
        limits.check_cells(data.shape[0], data.shape[1], data.nnz)
        return _sparse(data) or _array(dense(data), options, guess, size)
    if package == "polars" and hasattr(data, "collect"):
        if not can_use_polars():
            raise InputError(f"This process was forked, so a lazy polars frame would hang. {USE_SPAWN}")
        data = data.collect()
    if package in ("pandas", "polars") and hasattr(data, "to_frame"):
        data = data.to_frame()
    if package == "pandas" and hasattr(data, "columns"):
        return _pandas(data, options)
    if package == "polars" and hasattr(data, "columns"):
        limits.check_cells(*data.shape)
        return by_columns(data.columns, data.get_columns(), polars_field, options)
    if package == "pyarrow" and hasattr(data, "columns"):
        from consistency.tables.cells.arrow import arrow_table

        return arrow_table(data, options)
    if isinstance(data, Mapping):
        return by_columns(list(data), list(data.values()), column_field, options)
    if hasattr(data, "__array__"):
        return _array(np.asarray(data), options, guess, size)
    if isinstance(data, Iterable) and not isinstance(data, bytes) and not hasattr(data, "read"):
        return _rows(list(data), options, guess, size)
    raise InputError(
        f"A {type(data).__name__} is not a table. Give a path, an array, a list of rows or a frame."
    )


def paired(table: Table, X: Any, **given: Any) -> Table:
    """The table, with a warning if pandas would have paired its rows with what is given otherwise."""
    for name, series in given.items():
        both_indexed = all(package_of(data) == "pandas" and hasattr(data, "iloc") for data in (X, series))
        if (
            both_indexed
            and len(X) == len(series)
            and not X.index.equals(series.index)
            and X.index.isin(series.index).all()
        ):
            notice = f"X and {name} are indexed in different orders, but paired by position."
            table = replace(table, warnings=(*table.warnings, f"{notice} Try {name}.loc[X.index]."))
    return table


def _pandas(frame: Any, options: Options) -> Table:
    limits.check_cells(*frame.shape)
    names = list(frame.columns)
    if all(dtype == np.float64 for dtype in frame.dtypes):
        table = Table(
            column_names(map(str, names)), len(frame), {}, frame.to_numpy(copy=True), own_names=names
        )
    else:
        table = by_columns(names, [series for _, series in frame.items()], pandas_field, options)
    return replace(table, named=names != list(range(len(names))))


def _array(array: Array, options: Options, guess: HeaderTest, size: int | None) -> Table:
    if array.dtype.names and array.ndim == 1:
        return by_columns(
            array.dtype.names, [array[name] for name in array.dtype.names], column_field, options
        )
    if array.ndim != 2:
        raise InputError(f"X must have 2 dimensions, rows and columns, not {array.ndim}. Reshape your data.")
    limits.check_cells(*array.shape)
    names = default_names(array.shape[1])
    if np.ma.isMaskedArray(array):
        return replace(by_columns(names, list(array.T), column_field, options), named=False)
    array = np.asarray(array)
    if array.dtype.kind in "OUST":
        return _rows(array.tolist(), options, guess, size)
    if array.dtype.kind != "b" and not fits_float(array):
        return replace(by_columns(names, list(array.T), array_field, options), named=False)
    return Table(
        names, len(array), {}, widened(array), None if array.dtype == np.float64 else array, named=False
    )


def _sparse(data: Any) -> Table | None:
    """A sparse table, or None unless the matrix is worth keeping sparse and floats hold its numbers."""
    from scipy.sparse import csr_array

    if not is_worth_sparse(data.shape, data.nnz):
        return None
    (original := csr_array(data, copy=True)).sum_duplicates()
    original.eliminate_zeros()
    if original.dtype != bool and not fits_float(original.data):
        return None
    matrix = csr_array((widened(original.data), original.indices, original.indptr), data.shape)
    names = default_names(data.shape[1])
    return Table(names, data.shape[0], {}, matrix, None if data.dtype == float else original, named=False)


def _rows(rows: list[Any], options: Options, guess: HeaderTest, size: int | None) -> Table:
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = list(dict.fromkeys(key for row in rows for key in row))
        limits.check_cells(len(rows), len(keys))
        return by_columns(keys, [[row.get(key) for row in rows] for key in keys], object_field, options)
    for i, row in enumerate(rows):
        if isinstance(row, str | bytes | Mapping | set) or not isinstance(row, Collection):
            raise InputError(f"Row {i} is a {type(row).__name__}, not a list of cells. Give a list of rows.")
        if len(row) != len(rows[0]):
            raise InputError(
                f"Row {i} has {counted(len(row), 'cell')} and row 0 has {len(rows[0])}. Make them equal."
            )
    width = len(rows[0]) if rows else 0
    limits.check_cells(len(rows), width)
    header = None
    if width and all(isinstance(cell, str) for cell in rows[0]):
        header = _has_header(rows, options, guess, size)
    names = list(rows[0]) if header else default_names(width)
    columns = list(zip(*rows[bool(header) :], strict=True)) or [()] * width
    table = by_columns(names, columns, object_field, options)
    notes = ("header",) if header else ()
    return replace(table, size=len(rows) - bool(header), named=bool(header), header=header, notes=notes)


def _has_header(rows: list[Any], options: Options, guess: HeaderTest, size: int | None) -> bool:
    if options.demands("header"):
        return bool(options.header)
    if size is not None:
        return bool(options.header) and len(rows) == size + 1
    if options.header is not None:
        return options.header and (options.label is None or options.label in map(str.strip, rows[0]))
    return guess(rows)


def _cells(data: Cells) -> Table:
    fields = {}
    for j, column in enumerate(data.columns):
        if column.holds_numbers and data.is_sparse and not column.unit:
            continue
        values = data.column(j)
        if column.holds_numbers:
            fields[j] = Field(len(data), values, exact=dict(data.exact.get(j, {})), unit=column.unit)
        else:
            field = coded(column.levels, np.nan_to_num(values, nan=-1).astype(int))
            fields[j] = replace(field.take(np.arange(len(data))), literal=True)
    named = not isinstance(data, Sample) or data.origin.named
    names, matrix = [column.name for column in data.columns], data.store if data.is_sparse else None
    return Table(names, len(data), fields, matrix, named=named, exact=data.exact)


def column_field(values: Any) -> Field:
    package = package_of(values)
    if package not in ("", "pyarrow") and getattr(values, "shape", (0,))[1:] == (1,):
        values = values.toarray() if package == "scipy" else values[values.columns[0]]
    if package == "pandas" and hasattr(values, "dtype"):
        return pandas_field(values)
    if package == "polars" and hasattr(values, "dtype"):
        return polars_field(values)
    if package == "pyarrow" and hasattr(values, "type"):
        from consistency.tables.cells.arrow import arrow_field

        return arrow_field(values)
    if hasattr(values, "__array__"):
        array = np.asanyarray(values)
        if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
            raise InputError(f"Expected one value for each row, not an array of shape {array.shape}.")
        if np.ma.isMaskedArray(array):
            return object_field(list(array.ravel()))
        return array_field(np.asarray(array).ravel())
    if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable):
        raise InputError(
            f"Expected one value for each row, not {quoted(values)}. To name a column, use label=."
        )
    return object_field([v[0] if isinstance(v, list | tuple) and len(v) == 1 else v for v in values])


def labels_of(y: Any) -> tuple[str, Field]:
    name = getattr(y, "name", None)
    cells = column_field(y)
    return name if isinstance(name, str) and name else "label", replace(cells, keeps_na=has_real_nulls(cells))


def weights_of(values: Any) -> tuple[str, Field]:
    """The column of weights that were given apart from the table.

    A fraction may have no decimal form, and a mask stands for ones and zeros, so both are spelled out.
    """
    if isinstance(values, Mapping | set):
        raise InputError(f"weight= takes a column, or a number for each row, not a {type(values).__name__}.")
    if isinstance(values, list | tuple) or getattr(getattr(values, "dtype", None), "kind", "") in ("O", "b"):
        values = [
            str(Fraction(v)) if isinstance(v, Fraction | bool) else v
            for v in np.array(values, object).ravel()
        ]
    return "weight", column_field(values)
