"""Parquet, whose declared types are kept."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from consistency.core import limits
from consistency.core.errors import InputError, listing, quoted
from consistency.tables.cells.arrow import arrow_table
from consistency.tables.cells.table import Table
from consistency.tables.formats.layout import Layout
from consistency.tables.formats.source import Source

_NANOSECONDS_PER_MICROSECOND = 1000


def read(source: Source, layout: Layout) -> Table:
    try:
        columns = _columns(source.data)
        index = (columns.schema.pandas_metadata or {}).get("index_columns", ())
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(
            f"The file is not readable Parquet ({quoted(error, 120)}). Write it again."
        ) from None
    unnamed = [name for name in columns.column_names if name.startswith("__index_level_")]
    columns = columns.drop_columns(unnamed)
    table = arrow_table(columns, source.options, strings_declared=True)
    return _leaving_out(table, index if layout.version > 1 else ())


def without_index(table: Table, path: str) -> Table:
    """A table that an engine has read from this file and others like it, with their index left out."""
    return _leaving_out(table, (pq.read_schema(path).pandas_metadata or {}).get("index_columns", ()))


def _leaving_out(table: Table, index: Sequence[Any]) -> Table:
    """pandas stores a frame's row labels beside its columns."""
    left_out = {j for j, name in enumerate(table.own_names) if name in index}
    note = f"index {listing(table.names[j] for j in sorted(left_out))} left out"
    return replace(table, left_out=left_out, notes=(note,)) if left_out else table


def _columns(data: bytes) -> Any:
    file = pq.ParquetFile(pa.BufferReader(data), coerce_int96_timestamp_unit="us")
    # The footer gives the size, so a small file that unpacks to a huge table is never unpacked.
    limits.check_cells(file.metadata.num_rows, len(file.schema_arrow))
    table = file.read()
    # Spark's INT96 times have nanoseconds, but 64 bits of those reach only from 1677 to 2262.
    int96 = {column.path for column in file.schema if column.physical_type == "INT96"}
    for j, name in enumerate(table.column_names):
        if name in int96:
            fine = pq.ParquetFile(pa.BufferReader(data)).read([name]).column(0)
            if (_ticks(fine) // _NANOSECONDS_PER_MICROSECOND == _ticks(table.column(j))).all():
                table = table.set_column(j, name, fine)
    return table


def _ticks(times: Any) -> Any:
    return times.cast(pa.int64()).fill_null(0).to_numpy()
