"""Which engine, if any, holds the caller's data. Telling that imports none of them."""

import glob
import importlib
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from consistency.core import limits
from consistency.core.budget import Budget
from consistency.core.errors import InputError, Unreadable, quoted, without_password

if TYPE_CHECKING:
    from consistency.engines.base import Engine

_EXTRAS = {"postgres": "psycopg", "spark": "pyspark"}  # each extra's package
_PACKAGES = {
    "duckdb": "duck",
    "_duckdb": "duck",
    "sqlite3": "sqlite",
    "psycopg": "postgres",
    "pyspark": "spark",
}
_SCHEMES = {"postgresql": "postgres", "postgres": "postgres", "sc": "spark"}
_FRAMES = ("DuckDBPyRelation", "DataFrame")
_MAGIC = {b"SQLite format 3\0": "sqlite", b"PAR1": "parquet"}
_DUCKDB_MAGIC = slice(8, 12), b"DUCK"
_DATA_FILE = re.compile(r"(?i).*\.(?:parquet|parq|pq|(?:csv|tsv)(?:\.gz)?)")
_TABLE_FORMATS = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata/version-hint.text": "Iceberg"}


class Files(NamedTuple):
    """Parquet files, or delimited ones.

    `root` is the folder below which a folder's name may give a column.
    """

    root: str
    paths: tuple[str, ...]
    is_parquet: bool
    delimiter: str | None = None
    header: bool = True


@dataclass(frozen=True, repr=False)
class Place:
    """A table in the engine of this `module`. `source` may hold a password, and `shown` does not."""

    module: str
    source: Any
    shown: str
    table: str | None = None
    query: str | None = None

    def __repr__(self) -> str:
        return f"<{self.shown}>"

    def opened(self, budget: Budget) -> AbstractContextManager["Engine"]:
        try:
            module = importlib.import_module(f"consistency.engines.{self.module}")
        except ImportError as error:
            if self.module not in _EXTRAS:
                raise
            command = f'pip install ".[{self.module}]"'
            missing = error.name or _EXTRAS[self.module]
            raise Unreadable(
                f"This source needs {missing}. In the project's folder, run: {command}"
            ) from None
        return module.opened(self, budget)

    @property
    def has_tables(self) -> bool:
        return not isinstance(self.source, Files) and type(self.source).__name__ not in _FRAMES


def place_of(X: Any, *, takes_any_file: bool = False) -> Place | None:
    """Where the data lies, or None for an array, a frame or a file that we read ourselves."""
    if not isinstance(X, str | os.PathLike):
        return _of_object(X)
    name = os.fsdecode(X)
    if name == "-" or "\0" in name or name.startswith("example:"):
        return None
    if os.path.isdir(name):
        return _of_files(name, name, list(_files_below(name)))
    if os.path.isfile(name):
        form = _format(name)
        if form in ("duck", "sqlite"):
            return Place(form, name, name)
        if takes_any_file or (form == "parquet" and _is_past_limit(name)):
            return Place("duck", Files(os.path.dirname(name), (name,), form == "parquet"), name)
        return None
    if url := re.match(r"([a-zA-Z][\w:]+?)(?:\+\w+)?://", name):
        if url[1] not in _SCHEMES:
            raise Unreadable(
                f"A URL must start with postgresql:// or sc://, not {url[1]}://. Give a file by its path."
            )
        return Place(_SCHEMES[url[1]], name, without_password(name))
    if without_password(name) != name:
        raise Unreadable("Give a database as a URL, as in postgresql://user@host/name.")
    if magic := re.search(r"[*?[]", name):
        matches = sorted(glob.glob(name, recursive=True))
        paths = (
            path for match in matches for path in (_files_below(match) if os.path.isdir(match) else [match])
        )
        kept = [path for path in dict.fromkeys(paths) if not os.path.basename(path).startswith("_")]
        return _of_files(name, os.path.dirname(name[: magic.start()]), kept)
    return None


def _of_object(X: Any) -> Place | None:
    X = (
        getattr(X.connection, "driver_connection", X)
        if _packages(X) & {"sqlalchemy"} and hasattr(type(X), "connection")
        else X
    )
    for package in _packages(X) & _PACKAGES.keys():
        if not hasattr(type(X), "fetchone") or "duckdb" in package:  # The others' cursors are rows in memory.
            return Place(_PACKAGES[package], X, "data")
    if _packages(X) & {"sqlalchemy", "psycopg2"} and not hasattr(type(X), "fetchone"):
        raise InputError("Give the database's URL, or a connection of psycopg 3, sqlite3 or DuckDB.")
    return None


def _packages(X: Any) -> set[str]:
    is_rows = isinstance(X, list | tuple)
    return set() if is_rows else {kind.__module__.partition(".")[0] for kind in type(X).__mro__}


def _format(path: str) -> str:
    try:
        with open(path, "rb") as file:
            start = file.read(16)
    except OSError as error:
        raise Unreadable(f"Cannot read {quoted(path, 300)}: {error.strerror}. Check the path.") from None
    if start[_DUCKDB_MAGIC[0]] == _DUCKDB_MAGIC[1] and b"\0" in start:
        return "duck"
    return next((form for magic, form in _MAGIC.items() if start.startswith(magic)), "")


def _is_past_limit(path: str) -> bool:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        footer = pq.read_metadata(path)
    except (pa.ArrowException, OSError):
        return False  # Our own reader says what is wrong with it.
    return footer.num_rows * footer.num_columns > limits.CELLS or os.path.getsize(path) > limits.FILE_BYTES


def _files_below(folder: str) -> Iterator[str]:
    """The files of data.

    Writers keep their own records under names that start with a dot or an underscore.
    """
    for marker, form in _TABLE_FORMATS.items():
        if os.path.exists(os.path.join(folder, marker)):
            raise InputError(
                f"{quoted(folder, 300)} is a {form} table, whose files may hold rows that were deleted. "
                "Read it with Spark or DuckDB, and give the DataFrame or the relation."
            )

    def refuse(error: OSError) -> None:
        raise Unreadable(f"Cannot read {quoted(error.filename, 300)}: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = sorted(name for name in folders if "=" in name or not name.startswith((".", "_")))
        paths = (os.path.join(parent, name) for name in sorted(names) if not name.startswith((".", "_")))
        yield from (path for path in paths if _DATA_FILE.fullmatch(path) or _format(path) == "parquet")


def _of_files(name: str, root: str, paths: list[str]) -> Place:
    if not paths:
        raise Unreadable(f"There is no Parquet or CSV file in {quoted(name, 300)}. Check the path.")
    is_parquet = {_format(path) == "parquet": path for path in paths if os.path.getsize(path)}
    if len(is_parquet) > 1:
        raise InputError(
            f"{quoted(is_parquet[True], 300)} is Parquet and {quoted(is_parquet[False], 300)} is not. "
            "Choose one kind with a pattern in quotes, such as 'logs/*.parquet'."
        )
    filled = tuple(path for path in paths if os.path.getsize(path)) or tuple(paths)
    return Place("duck", Files(root, filled, True in is_parquet), name)
