"""DuckDB: a database file, a connection or a relation, and the engine for Parquet and CSV files."""

import glob
import os
import re
import tempfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any

import duckdb
import pyarrow as pa

from consistency.core.budget import Budget
from consistency.core.errors import InputError, Unreadable, quoted
from consistency.engines.base import NOT_PLAIN, Engine, Query, bracketed, first_line, table_query
from consistency.engines.rows import EngineColumn, Holds, Rows, finite_ticks, ticks
from consistency.engines.sources import Files, Place

_SOURCE = "consistency_source"
_PLAIN_NUMERAL = r"-?(0|[1-9][0-9]{0,99})(\.[0-9]{1,99})?([eE][-+]?[0-9]{1,2})?"
_ISO_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]{1,6})?)?)?"
_SURE_CHARACTERS = 15  # No two numerals this short round to the same float.
_HUGE_DIGITS = 38
_TABLES = """SELECT table_catalog, table_schema, table_name FROM information_schema.tables ORDER BY
    table_catalog <> 'temp', table_catalog <> current_database(),
    table_schema <> current_schema(), table_name"""
_TYPES = {"boolean": Holds.TRUTH, "float": Holds.FLOAT32, "double": Holds.FLOAT64}


class DuckDb(Engine):
    name, title = "duckdb", "DuckDB"
    errors = (duckdb.Error, pa.ArrowException, OSError)  # A streamed result fails with one of the last two.

    def __init__(self, connection: Any) -> None:
        self._connection = connection

    def take(self, relation: Any, order: Sequence[int] | None = None) -> None:
        """Make this relation the table, with only these columns."""
        if order is not None:
            relation = relation.project(", ".join(f"#{j + 1}" for j in order))
        self._relation = relation
        self.columns = list(map(_column, relation.columns, relation.types))

    def run(self, query: Query) -> Generator[Rows, None, None]:
        result = self._relation.query(_SOURCE, self.sql(query, f"{_SOURCE} AS source({self.aliases})"))
        with result.to_arrow_reader(self.batch_rows(query)) as reader:
            yield from (Rows(batch.columns) for batch in reader)

    def count_up_to(self, most: int) -> int:
        return self._relation.project("1").limit(most).aggregate("count(*)").fetchall()[0][0]

    def cancel(self) -> None:
        self._connection.interrupt()

    def escaped(self, text: str) -> str:
        return f"decode(unhex('{text.encode(errors='replace').hex()}'))"

    def is_plain_text(self, cell: str) -> str:
        return f"NOT regexp_matches({cell}, {self.text(NOT_PLAIN)})"

    def number_in_text(self, cell: str) -> tuple[str, str]:
        is_numeral = f"regexp_full_match({cell}, {self.text(_PLAIN_NUMERAL)})"
        return (
            f"CASE WHEN {is_numeral} THEN TRY_CAST({cell} AS DOUBLE) END",
            f"length({cell}) <= {_SURE_CHARACTERS}",
        )

    def microseconds_in_text(self, cell: str) -> str:
        is_date = f"regexp_full_match({cell}, {self.text(_ISO_DATE)})"
        return f"CASE WHEN {is_date} THEN epoch_us(TRY_CAST({cell} AS TIMESTAMP)) END"


def _column(name: str, kind: Any) -> EngineColumn:
    match kind.id:
        case "boolean" | "float" | "double":
            return EngineColumn(name, _TYPES[kind.id])
        case (
            "tinyint" | "smallint" | "integer" | "bigint" | "utinyint" | "usmallint" | "uinteger" | "ubigint"
        ):
            return EngineColumn(name, Holds.INTEGER)
        case "hugeint" | "uhugeint":  # as sums are
            return EngineColumn(
                name, Holds.DECIMAL, f"CAST({{}} AS DECIMAL({_HUGE_DIGITS}, 0))", 0, _HUGE_DIGITS
            )
        case "decimal":
            sizes = dict(kind.children)
            return EngineColumn(name, Holds.DECIMAL, places=sizes["scale"], digits=sizes["precision"])
        case "date":
            return ticks(name, finite_ticks("CAST({0} - DATE '1970-01-01' AS BIGINT) * 86400", 0), "date", 0)
        case "timestamp_ns":
            return ticks(name, finite_ticks("epoch_ns({0})", 9), "date", 9)
        case "timestamp" | "timestamp_s" | "timestamp_ms" | "timestamp with time zone":
            return ticks(name, finite_ticks("epoch_us({0})", 6), "date", zoned="zone" in kind.id)
        case "time":
            return ticks(name, "epoch_us({})", "time")
        case "time_ns":
            return ticks(name, "epoch_ns({})", "time", 9)
        case "interval":
            return ticks(name, "epoch_us({})", "")
    return EngineColumn(name, Holds.TEXT, 'CAST({} AS VARCHAR) COLLATE "binary"')


@contextmanager
def opened(place: Place, budget: Budget) -> Iterator[Engine]:
    source = place.source
    with ExitStack() as stack:
        if isinstance(source, duckdb.DuckDBPyRelation):
            connection = source._con  # A query can be cancelled in no other way.
        elif isinstance(source, duckdb.DuckDBPyConnection):
            connection = source
        else:
            connection = stack.enter_context(_own_connection(None if isinstance(source, Files) else source))
        with (engine := DuckDb(connection)).watched(budget):
            stack.enter_context(_reading_only(connection))
            if isinstance(source, Files):
                _take_files(engine, connection, source)
            elif isinstance(source, duckdb.DuckDBPyRelation):
                engine.take(source)
            else:
                query = place.query or table_query(place.table, connection.execute(_TABLES).fetchall())
                engine.take(connection.sql(_one_select(connection, query)))
        yield engine


@contextmanager
def _own_connection(path: str | None) -> Iterator[Any]:
    try:
        connection = duckdb.connect(os.path.abspath(path), read_only=True) if path else duckdb.connect()
    except duckdb.Error as error:
        advice = "If this program has it open already, give the connection instead."
        raise Unreadable(f"Cannot open {quoted(path, 300)}: {first_line(error)} {advice}") from None
    with tempfile.TemporaryDirectory() as scratch, closing(connection):
        connection.execute("SET autoinstall_known_extensions = false; SET enable_progress_bar = false")
        connection.execute("SET temp_directory = ?", [scratch])  # It would spill beside the user's files.
        yield connection


@contextmanager
def _reading_only(connection: Any) -> Iterator[None]:
    """A read-only transaction.

    Inside the caller's own, a query that fails or is cancelled would undo their work.
    """
    if len({connection.execute("SELECT txid_current()").fetchall()[0] for _ in range(2)}) == 1:
        raise InputError(
            "This DuckDB connection is inside a transaction. End that first, or give its cursor()."
        )
    connection.execute("BEGIN TRANSACTION READ ONLY")
    try:
        yield
    finally:
        connection.execute("ROLLBACK")


def _one_select(connection: Any, query: str) -> str:
    statements = connection.extract_statements(query)
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        raise InputError("--query takes one SELECT, since the database is only ever read.")
    return f"SELECT * FROM {bracketed(query)}"


def _take_files(engine: DuckDb, connection: Any, files: Files) -> None:
    """Columns are matched by name. Those that folders such as year=2024 give come first, before any label."""
    paths = [glob.escape(os.path.abspath(path)) for path in files.paths]
    keys = {
        key for path in files.paths for key in re.findall(r"([^/=]+)=[^/]*/", path.removeprefix(files.root))
    }
    shared = {"union_by_name": True, "hive_partitioning": bool(keys)}
    if files.delimiter is None:
        relation = connection.read_parquet(paths, **shared)
    else:
        dialect = {"sep": files.delimiter, "quotechar": '"', "escapechar": '"', "comment": "", "skiprows": 0}
        relation = connection.read_csv(paths, header=files.header, all_varchar=True, **dialect, **shared)
        engine.declares_text = False
    above = set(re.findall(r"([^/=]+)=[^/]*/", os.path.abspath(files.root) + "/")) if keys else set()
    kept = [j for j, name in enumerate(relation.columns) if not re.fullmatch(r"__index_level_\d+__", name)]
    kept = [j for j in kept if relation.columns[j] not in above - keys]
    engine.take(relation, sorted(kept, key=lambda j: relation.columns[j] not in keys))
    if files.delimiter is not None and not files.header:
        own = (j for j, column in enumerate(engine.columns) if column.name not in keys)
        names = {j: f"c{position}" for position, j in enumerate(own, 1)}
        engine.columns = [c._replace(name=names.get(j, c.name)) for j, c in enumerate(engine.columns)]
