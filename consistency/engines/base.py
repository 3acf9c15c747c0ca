"""What every engine does: run one kind of query within a time limit, and spell constants in its SQL.

Queries name the columns by position, as c0, c1 and so on, so no column's name is ever part of one.
"""

import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import ClassVar, NamedTuple

from consistency.core.budget import Budget
from consistency.core.errors import InputError, Unreadable, listing, shortened, unknown_name
from consistency.engines.rows import EngineColumn, Holds, Rows

BATCH_CELLS = 1_000_000
NOT_PLAIN = "[^ -~]|^ | $"  # A text is plain if it is printable ASCII, with no space around it.
_HARMLESS = re.compile(r"[A-Za-z0-9 _.,:/+<>=()|^\[\]~-]*")  # in quotes, in every engine and setting
_POLL_SECONDS = 0.05
_LONGEST_MESSAGE = 300


class Query(NamedTuple):
    """Some expressions over the rows where a condition is true. With no `items`, it gives whole rows.

    If it `is_grouped`, each distinct result comes once, and a last column counts its rows.
    """

    items: Sequence[tuple[str, Holds]] = ()
    where: str = "TRUE"
    is_grouped: bool = False
    limit: int | None = None
    is_shuffled: bool = False


class Engine(ABC):
    """An open table. `columns` is set by the subclass."""

    name: ClassVar[str]
    title: ClassVar[str]
    errors: ClassVar[tuple[type[BaseException], ...]]
    RANDOM: ClassVar = "random()"  # uniform from 0 to 1
    DOUBLE: ClassVar = "DOUBLE"
    columns: Sequence[EngineColumn]
    declares_text = True  # Text is a category, whatever it spells.

    @abstractmethod
    def run(self, query: Query) -> Generator[Rows, None, None]: ...

    @abstractmethod
    def cancel(self) -> None:
        """Stop the running query. Another thread calls this."""

    @abstractmethod
    def escaped(self, text: str) -> str:
        """A constant for any text, written with letters and digits alone."""

    @abstractmethod
    def is_plain_text(self, cell: str) -> str: ...

    def is_nan(self, cell: str) -> str:
        return f"isnan({cell})"

    def number_in_text(self, cell: str) -> tuple[str, str]:
        """The float nearest to a plain numeral, else NULL; and whether that float stands for the numeral."""
        return "NULL", "FALSE"

    def microseconds_in_text(self, cell: str) -> str:
        """The time since 1970 of a date in ISO form without a zone, else NULL."""
        return "NULL"

    def as_double(self, number: str) -> str:
        return f"CAST({number} AS {self.DOUBLE})"

    def text(self, text: str) -> str:
        return f"'{text}'" if _HARMLESS.fullmatch(text) else self.escaped(text)

    def double(self, value: float) -> str:
        """A constant for exactly this finite float."""
        return f"CAST('{float(value)!r}' AS {self.DOUBLE})"

    def items(self, query: Query) -> Sequence[tuple[str, Holds]]:
        return query.items or [(f"c{j}", column.holds) for j, column in enumerate(self.columns)]

    def types(self, query: Query) -> list[Holds]:
        return [holds for _, holds in self.items(query)] + [Holds.INTEGER] * query.is_grouped

    def batch_rows(self, query: Query) -> int:
        return max(1, BATCH_CELLS // len(self.types(query)))

    @property
    def aliases(self) -> str:
        return ", ".join(f"c{j}" for j in range(len(self.columns)))

    @property
    def casts(self) -> list[str]:
        return [f"{column.cast.format(f'c{j}')} AS c{j}" for j, column in enumerate(self.columns)]

    def sql(self, query: Query, source: str) -> str:
        """`source` follows FROM, and gives the columns their `aliases`."""
        items = [item for item, _ in self.items(query)]
        parts = [f"SELECT {', '.join([*items, 'COUNT(*)'] if query.is_grouped else items)}"]
        parts.append(f"FROM (SELECT {', '.join(self.casts)} FROM {source}) AS cells WHERE {query.where}")
        if query.is_grouped:
            parts.append(f"GROUP BY {', '.join(str(i + 1) for i in range(len(items)))}")
        if query.is_shuffled:
            parts.append(f"ORDER BY {self.RANDOM}")
        if query.limit is not None:
            parts.append(f"LIMIT {query.limit}")
        return " ".join(parts)

    @abstractmethod
    def count_up_to(self, most: int) -> int:
        """The number of rows, but no more than this."""

    def batches(self, query: Query, budget: Budget) -> Iterator[Rows]:
        with self.watched(budget), closing(self.run(query)) as batches:
            for batch in batches:
                budget.check(0)
                yield batch

    def rows(self, query: Query, budget: Budget) -> Rows:
        return Rows.joined([Rows.of([], self.types(query)), *self.batches(query, budget)])

    @contextmanager
    def watched(self, budget: Budget) -> Iterator[None]:
        """Cancel what runs inside when the budget ends, and turn the engine's errors into ours."""
        budget.check(0)
        done = threading.Event()

        def cancel() -> None:
            with suppress(*self.errors):
                self.cancel()

        def watch() -> None:
            while not done.wait(_POLL_SECONDS):
                if budget.wall_remaining <= 0 or budget.work.stopped:
                    cancel()

        (watcher := threading.Thread(target=watch, daemon=True)).start()
        try:
            with budget.on_stop(cancel):
                yield
        except self.errors as error:
            budget.check(0)
            raise self.failure(error) from None
        finally:
            done.set()
            watcher.join()

    def failure(self, error: BaseException) -> InputError:
        return Unreadable(f"{self.title} could not read the table: {first_line(error)}")


def first_line(error: BaseException) -> str:
    """The lines after it quote our own query, which would only confuse."""
    line = shortened(str(error).strip().partition("\n")[0], _LONGEST_MESSAGE)
    return line if line.endswith((".", "?", "!")) else f"{line}."


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def bracketed(query: str) -> str:
    """The user's query as a subquery. The line break ends any comment in it."""
    return f"(\n{query.strip().rstrip(';')}\n)"


def table_query(wanted: str | None, tables: Sequence[Sequence[str]]) -> str:
    """A query for the table of this name, or for the only one.

    Each table is given by its qualified name's parts. Of those that a name suits, the first is taken.
    """
    shown = list(dict.fromkeys(parts[-1] for parts in tables))
    if wanted is None and len(tables) != 1:
        known = f"It has {listing(shown)}." if tables else "It has none that can be seen."
        raise InputError(f"Name a table of the database with --table, or give a --query. {known}")
    for spell in (str, str.casefold):
        for parts in tables:
            names = (
                ".".join(form[i:]) for form in (parts, [*map(identifier, parts)]) for i in range(len(parts))
            )
            if wanted is None or spell(wanted) in map(spell, names):
                return f"SELECT * FROM {'.'.join(map(identifier, parts))}"
    raise unknown_name("table", wanted, shown)
