"""Tables in a database or a folder: how they are named, whether they are small enough, and loading them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from consistency.core import limits
from consistency.core.errors import InputError, quoted
from consistency.engines.sources import Files, Place, place_of
from consistency.flags import Flags
from consistency.keywords import keywords
from consistency.tables.cells.python_values import object_field, ticks_field
from consistency.tables.cells.table import Field, Table, by_columns, distinct_names
from consistency.tables.options import NAMES, Options, parse
from consistency.tables.text_folders import joined_texts

if TYPE_CHECKING:
    from consistency.engines.base import Engine
    from consistency.engines.rows import EngineColumn, Rows

_IN_PLACE_COMMANDS = "Only `check`, `minimize`, `evaluate` and `audit` work in place"
_FOR_FILES = ("sheet", "format", "skip")
_FOR_TEXT = ("delimiter", "header", "encoding")


@dataclass(frozen=True, repr=False)
class StoredTable:
    """A table in a database, with the flags for reading it. It holds no rows, and opens nothing by itself."""

    place: Place
    flags: Mapping[str, Any]

    def __repr__(self) -> str:
        return f"<StoredTable: {_name(self.place, self.flags.get('table'), self.flags.get('query'))}>"


@keywords(Flags)
def read_sql(source: Any, **flags: Unpack[Flags]) -> StoredTable:
    """Name a table or a query in a database, to ask questions about it.

    Parameters
    ----------
    source : path, URL or connection
        A DuckDB or SQLite file; a postgresql:// or sc:// URL; or an open connection of DuckDB, sqlite3 or
        psycopg 3, or a Spark session. An open one is only read, and is left open.

    Returns
    -------
    StoredTable
        Accepted wherever `X` is. Each question reads the rows anew, with these flags unless it has its own.

    Raises
    ------
    InputError
        If the database cannot be opened, or has no such table.

    Examples
    --------
    >>> import sqlite3
    >>> from consistency import check
    >>> rows = "SELECT 70 AS age, 'yes' AS label UNION SELECT 20, 'no'"
    >>> log = read_sql(sqlite3.connect(":memory:"), query=rows)
    >>> print(check(log, "conjunction").hypothesis)
    age ≥ 50
    """
    if (place := place_of(source)) is None:
        is_path = isinstance(source, str | os.PathLike)
        what = quoted(os.fspath(source), 300) if is_path else f"A {type(source).__name__}"
        fault = "does not exist" if is_path and not os.path.exists(source) else "is no database"
        raise InputError(f"{what} {fault}. Give a DuckDB or SQLite file, a URL or an open connection.")
    stored = StoredTable(place, {name: flag for name, flag in flags.items() if name != "budget"})
    found, options = located(stored, parse(flags))
    with (found or place).opened(options.budget):
        return stored


def add_own_flags(X: Any, flags: Any) -> None:
    """Add the flags that `read_sql` was given to those of a question."""
    for name, flag in X.flags.items() if isinstance(X, StoredTable) else ():
        flags.setdefault(name, flag)


def located(X: Any, options: Options) -> tuple[Place | None, Options]:
    """Where the table lies, if that is an engine; and the options, with those that `read_sql` was given."""
    if isinstance(X, StoredTable):
        own = parse(X.flags)
        taken = {name: getattr(own, name) for name in NAMES if own.gives(name) and not options.demands(name)}
        place, options = X.place, options.changed(replayed=options.replayed - taken.keys(), **taken)
    elif (found := place_of(X, takes_any_file=bool(options.in_place))) is not None:
        place = found
    elif isinstance(X, Table):
        return None, options
    else:
        _refuse(options, ("table", "query"), "a database")
        if options.in_place:
            raise InputError(
                "--in-place is for a database, or for Parquet or CSV files. This table is in memory."
            )
        return None, options
    _refuse(options, _FOR_FILES, "a single file that is loaded")
    if not isinstance(place.source, Files) or place.source.is_parquet:
        _refuse(options, _FOR_TEXT, "delimited text")
    if not place.has_tables:
        _refuse(options, ("table", "query"), "a database")
        return place, options
    if options.query and options.demands("table"):
        raise InputError("Give --table or --query, not both.")
    table, query = None if options.query else options.table, options.query
    return replace(place, shown=_name(place, table, query), table=table, query=query), options


def _name(place: Place, table: str | None, query: str | None) -> str:
    return place.shown + (", a query" if query else f", table {quoted(table)}" if table else "")


def _refuse(options: Options, names: tuple[str, ...], what: str) -> None:
    for name in filter(options.demands, names):
        raise InputError(f"--{name} is for {what}, and this is not one. Remove the flag.")


def is_text(place: Place) -> bool:
    return isinstance(place.source, Files) and not place.source.is_parquet


def stays_in_place(place: Place, options: Options) -> bool:
    if options.in_place is not None:
        return bool(options.in_place)
    if is_text(place):
        return sum(map(_unpacked_size, place.source.paths)) > limits.LOADED_TEXT_BYTES
    with place.opened(options.budget) as engine:
        return _has_more_cells(engine, limits.LOADED_CELLS, options)


def _unpacked_size(path: str) -> int:
    """A rough size, for which gzip packs a table to a quarter."""
    return os.path.getsize(path) * (4 if path.lower().endswith(".gz") else 1)


def _has_more_cells(engine: "Engine", cells: int, options: Options) -> bool:
    most = cells // max(1, len(engine.columns))
    with engine.watched(options.budget):
        return engine.count_up_to(most + 1) > most


def loaded(place: Place, options: Options) -> Table:
    """All the rows, for a question that needs them in memory."""
    from consistency.engines.base import Query

    if options.in_place:
        raise InputError(
            f"{_IN_PLACE_COMMANDS}, since the others need every row in memory. Leave out --in-place."
        )
    too_large = InputError(
        f"The table is past the limit of {limits.CELLS:,} cells or {limits.FILE_BYTES >> 30} GiB of text in "
        f"memory, where this needs every row. {_IN_PLACE_COMMANDS}. For the rest, take a part of the table."
    )
    if is_text(place):
        if sum(map(os.path.getsize, place.source.paths)) > limits.FILE_BYTES:
            raise too_large
        return joined_texts(place, options)
    with place.opened(options.budget) as engine:
        if _has_more_cells(engine, limits.CELLS, options):
            raise too_large
        return table_of(engine.rows(Query(), options.budget), engine, place, options)


def table_of(rows: "Rows", engine: "Engine", place: Place, options: Options) -> Table:
    """Fetched rows as a table. Whether few or all of them were fetched, a cell means the same."""
    names = distinct_names([column.name for column in engine.columns])
    kinds = iter(engine.columns)
    table = by_columns(
        names, rows.columns, lambda cells: field_of(cells, next(kinds), engine.declares_text), options
    )
    table = replace(table, source=place.shown, engine=engine.name)
    if not isinstance(files := place.source, Files):
        return table
    if files.is_parquet:
        from consistency.tables.formats.parquet import without_index

        return without_index(table, files.paths[0])
    notes = ("header" if files.header else "no header",)
    return replace(table, from_file=True, named=files.header, delimiter=files.delimiter or "", notes=notes)


def field_of(cells: Any, column: "EngineColumn", declares_text: bool) -> Field:
    from consistency.tables.cells.arrow import arrow_field

    if isinstance(cells, list):
        return object_field(cells)
    if column.unit is None:
        return arrow_field(cells, strings_declared=declares_text)
    gaps = cells.is_null().to_numpy(zero_copy_only=False)
    field = ticks_field(cells.fill_null(0).to_numpy().astype(np.int64), gaps, column.places or 0, column.unit)
    return field.zoned() if column.is_zoned else field
