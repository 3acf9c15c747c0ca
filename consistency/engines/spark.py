"""Spark, by a Spark Connect URL, a session or a DataFrame.

It has no transactions, so only queries are sent.
"""

import secrets
import warnings
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from typing import Any

from consistency.core.budget import Budget
from consistency.core.errors import InputError, Unreadable, passwords_in
from consistency.engines.base import NOT_PLAIN, Engine, Query, bracketed, first_line
from consistency.engines.rows import EngineColumn, Holds, Rows, ticks
from consistency.engines.sources import Place

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # It warns of versions of pandas, which we do not use.
    from pyspark.errors import AnalysisException, PySparkException
    from pyspark.sql import DataFrame, SparkSession

_TYPES = {"boolean": Holds.TRUTH, "float": Holds.FLOAT32, "double": Holds.FLOAT64}
_TYPES |= dict.fromkeys(("byte", "short", "integer", "long"), Holds.INTEGER)
_RETRIES = 3  # By default it would try an absent server for ten minutes.


class Spark(Engine):
    name, title = "spark", "Spark"
    errors = (Exception,)  # Its errors come from pyspark, gRPC and Py4J, which share no base.
    RANDOM = "rand()"

    def __init__(self, session: Any, url: str = "") -> None:
        self._session, self._url, self.tag = session, url, f"consistency-{secrets.token_hex(8)}"

    def take(self, frame: Any) -> None:
        self.columns = [_column(field.name, field.dataType) for field in frame.schema.fields]
        self._frame = frame.toDF(*self.aliases.split(", ")).selectExpr(*self.casts)

    def run(self, query: Query) -> Generator[Rows, None, None]:
        names = [f"item{i}" for i in range(len(self.items(query)))]
        items = (f"{item} AS {name}" for (item, _), name in zip(self.items(query), names, strict=True))
        frame = self._frame.where(query.where).selectExpr(*items)
        if query.is_grouped:
            frame = frame.groupBy(*names).count()
        if query.is_shuffled:
            frame = frame.selectExpr("*", f"{self.RANDOM} AS place").orderBy("place")
        if query.limit is not None:
            frame = frame.limit(query.limit)
        records = (
            frame.toLocalIterator(prefetchPartitions=True) if query.limit is None else iter(frame.collect())
        )
        types = self.types(query)
        while batch := [record[: len(types)] for record in islice(records, self.batch_rows(query))]:
            yield Rows.of(batch, types)

    def count_up_to(self, most: int) -> int:
        return self._frame.limit(most).count()

    def cancel(self) -> None:
        self._session.interruptTag(self.tag)

    def failure(self, error: BaseException) -> InputError:
        message = first_line(error)
        if "RETRIES_EXCEEDED" in message or "UNAVAILABLE" in str(error):
            return Unreadable(
                "The Spark Connect server does not answer. Check that it runs, and its address."
            )
        for secret in passwords_in(self._url):
            message = message.replace(secret, "***")
        return Unreadable(f"Spark could not read the table: {message}")

    def escaped(self, text: str) -> str:
        return f"CAST(X'{text.encode(errors='replace').hex()}' AS STRING)"

    def is_plain_text(self, cell: str) -> str:
        return f"NOT {cell} RLIKE {self.text(NOT_PLAIN)}"


def _column(name: str, kind: Any) -> EngineColumn:
    match kind.typeName():
        case known if known in _TYPES:
            return EngineColumn(name, _TYPES[known])
        case "decimal":
            return EngineColumn(name, Holds.DECIMAL, places=kind.scale, digits=kind.precision)
        case "date":
            return ticks(name, "CAST(unix_date({}) AS BIGINT) * 86400", "date", 0)
        case "timestamp":
            return ticks(name, "unix_micros({})", "date", zoned=True)
        case "timestamp_ntz":
            return ticks(name, "timestampdiff(MICROSECOND, TIMESTAMP_NTZ '1970-01-01 00:00:00', {})", "date")
        case "daytimeinterval":
            seconds = "CAST(CAST({} AS INTERVAL SECOND) AS DECIMAL(19, 6))"
            return ticks(name, f"CAST({seconds} * 1000000 AS BIGINT)", "")
    # By way of bytes, a text loses its collation.
    return EngineColumn(name, Holds.TEXT, "CAST(CAST(CAST({} AS STRING) AS BINARY) AS STRING)")


@contextmanager
def opened(place: Place, budget: Budget) -> Iterator[Engine]:
    source = place.source
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore", category=FutureWarning))
        if isinstance(source, str):
            engine = Spark(session := stack.enter_context(_own_session(source)), source)
        else:
            engine = Spark(session := source.sparkSession if isinstance(source, DataFrame) else source)
        with engine.watched(budget):
            session.addTag(engine.tag)
            stack.callback(session.removeTag, engine.tag)
            engine.take(source if isinstance(source, DataFrame) else _frame(session, place))
        yield engine


@contextmanager
def _own_session(url: str) -> Iterator[Any]:
    try:
        from pyspark.sql.connect.client.retries import DefaultPolicy

        session = SparkSession.builder.remote(url).create()
    except ImportError as error:
        raise InputError(f"Spark Connect needs the extra `spark`: {first_line(error)}") from None
    except (PySparkException, ValueError):
        raise InputError("A Spark Connect URL has the form sc://host:15002/;name=value.") from None
    session.client.set_retry_policies([DefaultPolicy(max_retries=_RETRIES)])
    try:
        yield session
    finally:
        with suppress(Exception):
            session.stop()


def _frame(session: Any, place: Place) -> Any:
    if place.query:
        return session.sql(f"SELECT * FROM {bracketed(place.query)}")  # A command cannot be parsed there.
    if place.table is None:
        raise InputError("Name a table of Spark's with --table, or give a --query.")
    with suppress(AnalysisException):  # The name may be qualified, or else have any characters.
        if (frame := session.table(place.table)).schema:
            return frame
    return session.table(f"`{place.table.replace('`', '``')}`")
