"""PostgreSQL, by a URL or a connection of psycopg 3."""

import re
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from typing import Any
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import tuple_row

from consistency.core.budget import Budget
from consistency.core.errors import InputError, Unreadable, passwords_in
from consistency.engines.base import NOT_PLAIN, Engine, Query, bracketed, first_line, table_query
from consistency.engines.rows import EngineColumn, Holds, Rows, finite_ticks, ticks
from consistency.engines.sources import Place

_CONNECT_SECONDS = 10
_CHUNK_ROWS = 1000
_TABLES = """SELECT nspname::TEXT, relname::TEXT FROM pg_catalog.pg_class AS c
    JOIN pg_catalog.pg_namespace AS n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'v', 'm', 'f', 'p') AND nspname NOT IN ('pg_catalog', 'information_schema')
    ORDER BY NOT pg_catalog.pg_table_is_visible(c.oid), relispartition, relname"""
# Floats must print every digit, and a table must be read from its start, since a digest follows the order.
_SETTINGS = "SET LOCAL extra_float_digits = 3; SET LOCAL synchronize_seqscans = off; SET LOCAL jit = off"
_MICROSECONDS = "CAST(EXTRACT(EPOCH FROM {0}) * 1000000 AS BIGINT)"
_TYPES = {"bool": Holds.TRUTH, "float4": Holds.FLOAT32, "float8": Holds.FLOAT64}
_TYPES |= dict.fromkeys(("int2", "int4", "int8"), Holds.INTEGER)
_EXACT_EPOCHS = 140000  # From this version, EXTRACT gives a NUMERIC.


class Postgres(Engine):
    name, title = "postgresql", "PostgreSQL"
    errors = (psycopg.Error,)
    DOUBLE = "DOUBLE PRECISION"

    def __init__(self, connection: Any) -> None:
        self._connection = connection

    def take(self, query: str) -> None:
        self._source = bracketed(query)
        with self._cursor() as cursor:
            # A parameter makes the server refuse a second statement, which could end the transaction.
            cursor.execute(f"SELECT * FROM {self._source} AS source LIMIT $1", [0])
            self.columns = list(map(_column, cursor.description))

    def _cursor(self) -> Any:
        return psycopg.RawCursor(self._connection, row_factory=tuple_row)

    def records(self, sql: str) -> Generator[tuple[Any, ...], None, None]:
        with self._cursor() as cursor:
            yield from cursor.stream(
                sql, size=_CHUNK_ROWS if psycopg.capabilities.has_stream_chunked() else 1
            )

    def run(self, query: Query) -> Generator[Rows, None, None]:
        with closing(self.records(self.sql(query, f"{self._source} AS source({self.aliases})"))) as records:
            while batch := list(islice(records, self.batch_rows(query))):
                yield Rows.of(batch, self.types(query))

    def count_up_to(self, most: int) -> int:
        [(count,)] = self.records(f"SELECT COUNT(*) FROM (SELECT FROM {self._source} AS s LIMIT {most}) AS t")
        return count

    def cancel(self) -> None:
        self._connection.cancel_safe(timeout=_CONNECT_SECONDS)

    def failure(self, error: BaseException) -> InputError:
        if self._connection.broken:
            return Unreadable(f"The connection to PostgreSQL was lost: {first_line(error)} Ask again.")
        return super().failure(error)

    def escaped(self, text: str) -> str:
        codes = "".join(f"\\U{ord(character):08X}" for character in text.replace("\0", "\ufffd"))
        return f"E'{codes}'"

    def is_plain_text(self, cell: str) -> str:
        return f"{cell} !~ {self.text(NOT_PLAIN)}"

    def as_double(self, number: str) -> str:
        """An overflow or an underflow is an error here, so an extreme number is left in doubt."""
        is_usual = f"{number} BETWEEN 1e-60 AND 1e60 OR {number} BETWEEN -1e60 AND -1e-60 OR {number} = 0"
        return f"CASE WHEN {is_usual} THEN {super().as_double(number)} END"

    def is_nan(self, cell: str) -> str:
        return f"{cell} = 'NaN'"


def _column(described: Any) -> EngineColumn:
    name, known = described.name, psycopg.postgres.types.get(described.type_code)
    match kind := known.name if known and known.oid == described.type_code else "":
        case _ if kind in _TYPES:
            return EngineColumn(name, _TYPES[kind])
        case "numeric" | "money":
            places = described.scale if kind == "numeric" and (described.scale or 0) >= 0 else None
            return EngineColumn(name, Holds.DECIMAL, "NULLIF(CAST({} AS NUMERIC), 'NaN')", places)
        case "date":
            return ticks(name, finite_ticks("CAST({0} - DATE '1970-01-01' AS BIGINT) * 86400", 0), "date", 0)
        case "timestamp" | "timestamptz":
            return ticks(name, finite_ticks(_MICROSECONDS, 6), "date", zoned=kind == "timestamptz")
        case "time" | "interval":
            return ticks(name, _MICROSECONDS, "time" if kind == "time" else "")
    return EngineColumn(name, Holds.TEXT, 'CAST({} AS TEXT) COLLATE "C"')


@contextmanager
def opened(place: Place, budget: Budget) -> Iterator[Engine]:
    with ExitStack() as stack:
        connection = place.source
        if isinstance(connection, str):
            connection = stack.enter_context(closing(_connected(connection, budget)))
        with (engine := Postgres(connection)).watched(budget):
            if connection.info.server_version < _EXACT_EPOCHS:
                raise InputError("This PostgreSQL is too old. Version 14 or later is needed.")
            is_idle = connection.info.transaction_status == psycopg.pq.TransactionStatus.IDLE
            # Inside the caller's own transaction this is a savepoint, whose end undoes the settings.
            stack.enter_context(connection.transaction(force_rollback=True))
            level = ", ISOLATION LEVEL REPEATABLE READ" if is_idle else ""
            connection.execute(f"SET TRANSACTION READ ONLY{level}; {_SETTINGS}")
            engine.take(place.query or table_query(place.table, list(engine.records(_TABLES))))
        yield engine


def _connected(url: str, budget: Budget) -> Any:
    secrets = passwords_in(url)
    if any(re.search("[@/]", secret) and f":{secret}@" in url for secret in secrets):
        raise InputError("The password has an @ or a /. In a URL, write those as %40 and %2F.")
    seconds = int(max(2, min(_CONNECT_SECONDS, budget.wall_remaining)))
    try:
        given = conninfo_to_dict(
            re.sub(r"^\w+\+\w+:", "postgresql:", url)
        )  # SQLAlchemy names a driver there.
        usual: dict[str, Any] = {
            "connect_timeout": seconds,
            "application_name": "consistency",
            "client_encoding": "UTF8",
        }
        return psycopg.connect(psycopg.conninfo.make_conninfo("", **(usual | given)), autocommit=True)
    except (psycopg.Error, ValueError) as error:
        message = str(error)
        for secret in (*secrets, *map(unquote, secrets)):
            message = message.replace(secret, "***")
    # This is outside the handler, so that the error does not keep the first one as its context.
    raise Unreadable(f"Cannot connect to PostgreSQL: {first_line(Exception(message))}")
