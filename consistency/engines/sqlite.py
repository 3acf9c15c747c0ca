"""SQLite: a database file or a connection. A column's declared type binds none of its cells."""

import math
import sqlite3
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from consistency.core.budget import Budget
from consistency.core.errors import Unreadable, quoted
from consistency.engines.base import Engine, Query, bracketed, first_line, table_query
from consistency.engines.rows import EngineColumn, Holds, Rows
from consistency.engines.sources import Place

_SOURCE = "consistency_source"
_TABLES = """SELECT 'temp', name FROM sqlite_temp_master WHERE type IN ('table', 'view') UNION ALL
    SELECT 'main', name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"""
_MANTISSA_BITS, _SHIFT_BITS = 53, 62
_MOST_ARGUMENTS = 100  # of one function


class Sqlite(Engine):
    name, title = "sqlite", "SQLite"
    errors = (sqlite3.Error,)
    RANDOM = f"(random() / {2**64}.0 + 0.5)"
    DOUBLE = "REAL"
    declares_text = False  # Dates are text there, and so is every cell of an imported CSV file.

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def take(self, query: str) -> None:
        self._source = f"SELECT * FROM {bracketed(query)}"
        names = [entry[0] for entry in self.executed(f"{self._source} LIMIT 0").description]
        # The plus keeps SQLite from converting a constant to the column's declared type.
        self.columns = [EngineColumn(name, Holds.ANY, "+{} COLLATE BINARY") for name in names]

    def executed(self, sql: str) -> sqlite3.Cursor:
        cursor = self._connection.cursor()
        cursor.row_factory = None
        return cursor.execute(sql)

    def run(self, query: Query) -> Generator[Rows, None, None]:
        sql = f"WITH {_SOURCE}({self.aliases}) AS ({self._source}) {self.sql(query, _SOURCE)}"
        with closing(self.executed(sql)) as cursor:
            while records := cursor.fetchmany(self.batch_rows(query)):
                yield Rows.of(records, self.types(query))

    def count_up_to(self, most: int) -> int:
        return self.executed(
            f"SELECT COUNT(*) FROM (SELECT 1 FROM ({self._source}) LIMIT {most})"
        ).fetchall()[0][0]

    def cancel(self) -> None:
        self._connection.interrupt()

    def escaped(self, text: str) -> str:
        codes = [str(ord(character)) for character in text]
        pieces = (", ".join(codes[i : i + _MOST_ARGUMENTS]) for i in range(0, len(codes), _MOST_ARGUMENTS))
        return f"({' || '.join(f'char({piece})' for piece in pieces)})"

    def double(self, value: float) -> str:
        """SQLite may round a numeral wrongly, so the float is built from its mantissa and its exponent."""
        fraction, exponent = math.frexp(value)
        whole, rest = divmod(abs(shift := exponent - _MANTISSA_BITS), _SHIFT_BITS)
        factors = [
            f"CAST({int(fraction * 2**_MANTISSA_BITS)} AS REAL)",
            str(2**rest),
            *[str(2**_SHIFT_BITS)] * whole,
        ]
        return f"({(' * ' if shift > 0 else ' / ').join(factors)})"

    def is_plain_text(self, cell: str) -> str:
        is_ascii = f"NOT {cell} GLOB '*[^ -~]*' AND length({cell}) = length(CAST({cell} AS BLOB))"
        return f"typeof({cell}) = 'text' AND {is_ascii} AND {cell} = trim({cell})"

    def number_in_text(self, cell: str) -> tuple[str, str]:
        faults = " OR ".join(
            f"{cell} GLOB '{form}'"
            for form in ("*[^0-9.-]*", "?*-*", "*.*.*", "*[^0-9]", "", "0[0-9]*", "-0[0-9]*")
        )
        is_number = (
            f"{cell} < '' OR (typeof({cell}) = 'text' AND NOT ({faults}))"  # Numbers sort before text.
        )
        is_small = f"abs(CAST({cell} AS REAL)) < {2**_MANTISSA_BITS}"
        is_sure = f"typeof({cell}) = 'real' OR (NOT {cell} GLOB '*.*' AND {is_small})"
        return f"CASE WHEN {is_number} THEN CAST({cell} AS REAL) END", f"({is_sure})"

    def microseconds_in_text(self, cell: str) -> str:
        start, fraction = f"substr({cell}, 1, 19)", f"substr({cell}, 21)"
        is_date = (
            f"typeof({cell}) = 'text' AND replace({start}, 'T', ' ') IN (date({start}), datetime({start}))"
        )
        has_digits = f"substr({cell}, 20) GLOB '.[0-9]*' AND NOT {fraction} GLOB '*[^0-9]*'"
        is_fraction = f"length({cell}) <= 19 OR (length({cell}) <= 26 AND {has_digits})"
        count = f"strftime('%s', {start}) * 1000000 + substr({fraction} || '000000', 1, 6)"
        return f"CASE WHEN {is_date} AND ({is_fraction}) THEN {count} END"


@contextmanager
def opened(place: Place, budget: Budget) -> Iterator[Engine]:
    with ExitStack() as stack:
        connection = place.source
        if not isinstance(connection, sqlite3.Connection):
            try:
                connection = sqlite3.connect(f"{Path(place.source).absolute().as_uri()}?mode=ro", uri=True)
            except sqlite3.Error as error:
                raise Unreadable(f"Cannot open {quoted(place.source, 300)}: {first_line(error)}") from None
            stack.callback(connection.close)
        stack.callback(setattr, connection, "text_factory", connection.text_factory)
        connection.text_factory = str
        with (engine := Sqlite(connection)).watched(budget):
            if not engine.executed("PRAGMA query_only").fetchall()[0][0]:
                engine.executed("PRAGMA query_only = ON")
                stack.callback(engine.executed, "PRAGMA query_only = OFF")
            if not connection.in_transaction:  # Every scan then sees the same rows.
                engine.executed("BEGIN")
                stack.callback(lambda: connection.in_transaction and engine.executed("ROLLBACK"))
            engine.take(place.query or table_query(place.table, engine.executed(_TABLES).fetchall()))
        yield engine
