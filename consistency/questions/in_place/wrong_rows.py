"""Streaming the rows that a rule gets wrong to a file, however many there are."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from consistency.answers.suspects import Verdicts, flagged_table
from consistency.core.arrays import Floats
from consistency.core.budget import Budget
from consistency.core.files import PathLike
from consistency.core.sample import Sample
from consistency.engines.base import Query
from consistency.engines.rows import Rows
from consistency.in_place.held import Held
from consistency.tables import write_csv


class Wrong(NamedTuple):
    """Some wrong rows of a sample, with a score for each if there is one."""

    sample: Sample
    said: Verdicts
    scores: Floats | None = None


class WrongRows:
    """`where` selects every row that may be wrong.

    `wrong_in` gives those that are, among the rows added to `held`.
    """

    def __init__(self, held: Held, where: str, wrong_in: Callable[[Held], Wrong]) -> None:
        self._held, self._where, self._wrong_in = held, where, wrong_in

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds no way into the database."""
        return type(None), ()

    def __call__(self, path: PathLike) -> None:
        """This opens the table again, and takes as long as it needs."""
        with self._held.scanner.connected(Budget()):
            tables = self._tables()
            header, first = next(tables)
            write_csv(path, header, chain(first, (row for _, rows in tables for row in rows)))

    def _tables(self) -> Iterator[tuple[list[str], Iterator[list[object]]]]:
        scanner, query = self._held.scanner, Query(where=self._where)
        none = Rows.of([], scanner.engine.types(query))  # It gives the header even if no row is wrong.
        for batch in chain([none], scanner.scan(query, "writing the wrong rows")):
            sample, said, scores = self._wrong_in(self._held.with_rows(batch))
            yield flagged_table(sample, said, None if scores is None else scores.tolist(), has_places=False)
