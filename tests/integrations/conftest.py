"""Real databases, each behind one call: load typed columns, then evaluate a condition on every row."""

import sqlite3

import duckdb
import pytest


class Database:
    def __init__(self, dialect, connection, mark, error):
        self.dialect, self.connection, self.mark, self.error = dialect, connection, mark, error

    def load(self, columns):
        """`columns` maps each name to its SQL type and its values."""
        names = ['"' + name.replace('"', '""') + '"' for name in columns]
        types = ", ".join(f"{name} {kind}" for name, (kind, _) in zip(names, columns.values(), strict=True))
        self.connection.execute("DROP TABLE IF EXISTS loaded")
        self.connection.execute(f"CREATE TABLE loaded (position_ INTEGER, {types})")
        rows = list(enumerate(zip(*(values for _, values in columns.values()), strict=True)))
        for position, row in rows:
            marks = ", ".join([self.mark] * (len(row) + 1))
            self.connection.execute(f"INSERT INTO loaded VALUES ({marks})", [position, *row])

    def values(self, expression):
        rows = self.connection.execute(f"SELECT {expression} FROM loaded ORDER BY position_").fetchall()
        return [value for (value,) in rows]

    def selected(self, condition):
        values = self.values(condition)
        assert None not in values, condition
        return [bool(value) for value in values]


@pytest.fixture(params=["sqlite", "postgres", "duckdb"])
def database(request):
    """The servers are in a zone other than UTC, on which no rule may depend."""
    if request.param == "postgres":
        socket = request.getfixturevalue("postgres_socket")
        import psycopg

        connection = psycopg.connect(host=socket, user="tests", dbname="postgres", autocommit=True)
        connection.execute("SET TIME ZONE 'Asia/Tokyo'")
        yield Database("postgres", connection, "%s", psycopg.errors.UndefinedColumn)
    elif request.param == "duckdb":
        connection = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
        connection.execute("SET TimeZone = 'Asia/Tokyo'")
        yield Database("duckdb", connection, "?", duckdb.BinderException)
    else:
        connection = sqlite3.connect(":memory:")
        yield Database(request.param, connection, "?", sqlite3.OperationalError)
    connection.close()
