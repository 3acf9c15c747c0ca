"""Parquet, whose declared types are kept."""

import io

import polars as pl

from consistency.core import limits
from consistency.core.errors import InputError, quoted
from consistency.tables.cells.frames import polars_table
from consistency.tables.cells.table import Table
from consistency.tables.formats.layout import Layout
from consistency.tables.formats.source import Source


def read(source: Source, _: Layout) -> Table:
    try:
        scan = pl.scan_parquet(io.BytesIO(source.data))
        # The footer gives the size, so a small file that unpacks to a huge table is never unpacked.
        limits.check_cells(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        frame = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(
            f"The file is not readable Parquet ({quoted(error, 120)}). Write it again."
        ) from None
    index = [name for name in frame.columns if name.startswith("__index_level_")]  # pandas' row labels
    return polars_table(frame.drop(index), source.options, strings_declared=True)
