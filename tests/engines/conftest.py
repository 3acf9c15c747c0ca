"""Real engines, each behind one call that stores typed columns and returns the table to ask about.

Spark takes part if CONSISTENCY_SPARK has the URL of a Spark Connect server. docs/engines.md starts one.
"""

import os
import sqlite3
from datetime import date
from decimal import Decimal

import duckdb
import pytest

import consistency
from consistency.in_place import scanner

SPARK = os.environ.get("CONSISTENCY_SPARK")
SPARK_TYPES = {"TEXT": "STRING", "DOUBLE PRECISION": "DOUBLE", "TIMESTAMP": "TIMESTAMP_NTZ"}


def quoted(name, quote='"'):
    return quote + name.replace(quote, 2 * quote) + quote


class Store:
    def __init__(self, name, connection):
        self.name, self.connection = name, connection

    def __call__(self, columns, table='the "log"; --'):
        """`columns` maps each name to its SQL type and its values."""
        rows = list(zip(*(values for _, values in columns.values()), strict=True))
        if self.name == "spark":
            return self._frame(columns, rows)
        types = ", ".join(f"{quoted(name)} {kind}" for name, (kind, _) in columns.items())
        self.connection.execute(f"DROP TABLE IF EXISTS {quoted(table)}")
        self.connection.execute(f"CREATE TABLE {quoted(table)} ({types})")
        if self.name == "sqlite":
            rows = [[self._for_sqlite(cell) for cell in row] for row in rows]
        marks = f"({', '.join(['%s' if self.name == 'postgresql' else '?'] * len(columns))})"
        self.connection.execute(
            f"INSERT INTO {quoted(table)} VALUES {', '.join([marks] * len(rows))}",
            [c for row in rows for c in row],
        )
        return consistency.read_sql(self.connection, table=table)

    @staticmethod
    def _for_sqlite(cell):
        return float(cell) if isinstance(cell, Decimal) else str(cell) if isinstance(cell, date) else cell

    def _frame(self, columns, rows):
        texts = [[None if cell is None else str(cell) for cell in row] for row in rows]
        frame = self.connection.createDataFrame(texts, ", ".join(f"c{j} STRING" for j in range(len(columns))))
        casts = (
            f"CAST(c{j} AS {SPARK_TYPES.get(kind, kind)})" for j, (kind, _) in enumerate(columns.values())
        )
        return frame.repartition(2).selectExpr(*casts).toDF(*columns)


@pytest.fixture(scope="session")
def spark():
    from pyspark.sql import SparkSession

    session = SparkSession.builder.remote(SPARK).create()
    session.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    yield session
    session.stop()


@pytest.fixture(params=["duckdb", "sqlite", "postgresql", *["spark"] * bool(SPARK)])
def store(request):
    if request.param == "spark":
        yield Store("spark", request.getfixturevalue("spark"))
        return
    if request.param == "postgresql":
        import psycopg

        socket = request.getfixturevalue("postgres_socket")
        connection = psycopg.connect(host=socket, user="tests", dbname="postgres", autocommit=True)
        connection.execute("SET TIME ZONE 'Asia/Tokyo'; SET standard_conforming_strings = off")
    elif request.param == "duckdb":
        connection = duckdb.connect(config={"threads": 1, "default_collation": "nocase"})
        connection.execute("SET TimeZone = 'Asia/Tokyo'")
    else:
        connection = sqlite3.connect(":memory:")
    yield Store(request.param, connection)
    connection.close()


@pytest.fixture
def tiny_samples(monkeypatch):
    """So few rows are fetched at first that a small table needs the engine's help."""
    monkeypatch.setattr(scanner, "LEAST_SAMPLE_ROWS", 20)
    monkeypatch.setattr(scanner, "MOST_SAMPLE_ROWS", 20)
    monkeypatch.setattr(scanner, "LEAST_LABEL_ROWS", 20)
