"""The queries that one question sends to an engine, and the sample from which it starts."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Floats
from consistency.core.budget import Budget
from consistency.core.errors import InputError, NoRows, quoted
from consistency.core.sample import Whole
from consistency.engines.base import Query
from consistency.engines.rows import Holds, Rows
from consistency.engines.sources import Place
from consistency.in_place.cells import CellSql
from consistency.in_place.logic import TRUE, case
from consistency.tables.cells.names import Names
from consistency.tables.cells.table import Table
from consistency.tables.meaning.roles import assign
from consistency.tables.options import Options, PerRow
from consistency.tables.stored import table_of
from consistency.tables.text_folders import with_layout

SAMPLE_CELLS, LEAST_SAMPLE_ROWS, MOST_SAMPLE_ROWS = 400_000, 2000, 30_000
_HEAD_ROWS = 1000  # They show which column is the label.
LEAST_LABEL_ROWS = 30  # expected in the sample; the chance of none is then 1e-13


class Scanner:
    """`label` is the label's column, and `label_counts` has the rows with each of its values."""

    def __init__(self, place: Place, options: Options) -> None:
        if isinstance(options.weight, PerRow):
            raise InputError("A table in place has no order, so its weights must be one of its columns.")
        self._place, self.options = with_layout(place, options), options
        self.scans = self.rows_fetched = 0
        self.scan_seconds = 0.0  # the longest so far
        self.label_counts: dict[Any, int] = {}

    @contextmanager
    def connected(self, budget: Budget) -> Iterator[None]:
        self.options = self.options.changed(budget=budget)
        with self._place.opened(budget) as self.engine:
            try:
                yield
            except NoRows:
                if self.rows_fetched >= sum(self.label_counts.values()):
                    raise
                raise InputError(
                    f"Missing cells or weights of zero leave out all {self.rows_fetched:,} rows of a sample. "
                    "If the table has others, select them with --query, or load it with --no-in-place."
                ) from None

    @property
    def budget(self) -> Budget:
        return self.options.budget

    @property
    def sample_rows(self) -> int:
        return max(LEAST_SAMPLE_ROWS, min(MOST_SAMPLE_ROWS, SAMPLE_CELLS // len(self.engine.columns)))

    def spent(self) -> Whole:
        return Whole(self.engine.name, self.engine.title, self.scans, self.rows_fetched)

    def table(self, rows: Rows) -> Table:
        return replace(table_of(rows, self.engine, self._place, self.options), is_ordered=False)

    def scan(self, query: Query, purpose: str) -> Iterator[Rows]:
        start, self.scans = time.monotonic(), self.scans + 1
        self.budget.progress(f"scan {self.scans}: {purpose}")
        for batch in self.engine.batches(query, self.budget):
            self.rows_fetched += 0 if query.is_grouped else len(batch)
            yield batch
        self.scan_seconds = max(self.scan_seconds, time.monotonic() - start)

    def fetch(self, query: Query, purpose: str) -> Rows:
        return Rows.joined([Rows.of([], self.engine.types(query)), *self.scan(query, purpose)])

    def at_rates(self, rate: str, purpose: str, limit: int | None = None) -> tuple[Rows, Floats]:
        """Fetch each row with the chance that this SQL gives it. Also return how many each stands for."""
        items = [*self.engine.items(Query()), (f"CAST({rate} AS {self.engine.DOUBLE})", Holds.FLOAT64)]
        query = Query(items, f"{self.engine.RANDOM} < {rate}", limit=limit, is_shuffled=limit is not None)
        *columns, rates = self.fetch(query, purpose).columns
        return Rows(columns), 1 / rates.to_numpy(zero_copy_only=False)

    def first_rows(self, label_share: float) -> tuple[Rows, Floats]:
        """A random sample of the whole table, with how many rows each stands for.

        The rare labels share this part of it, so that it has each of them.
        """
        cells = self._count_labels()
        total, size = sum(self.label_counts.values()), self.sample_rows
        if total <= size:
            return self.fetch(Query(), "reading the rows"), np.ones(total)
        least = max(LEAST_LABEL_ROWS, label_share * size / len(self.label_counts))
        rates = {
            value: min(1, least / n) for value, n in self.label_counts.items() if least / n > size / total
        }
        steps = [
            (cells.among(self.label, [value]), self.engine.double(rate)) for value, rate in rates.items()
        ]
        rows, stands_for = self.at_rates(case(steps, self.engine.double(size / total)), "drawing a sample")
        if set(rows.values(self.label)) != self.label_counts.keys():
            raise InputError(
                "The table's labels changed between two scans. Give a table or a query that stays put."
            )
        return rows, stands_for

    def _count_labels(self) -> CellSql:
        head = self.engine.rows(Query(limit=_HEAD_ROWS), self.budget)
        if not len(head):
            raise InputError("The table has no rows of data.")
        table = self.table(head)
        names = Names(table.names)
        self.label = assign(table, names, self.options.changed(columns=()), None).label or 0
        self.options = self.options.changed(label=names.recorded(self.label, table.named))
        items = [self.engine.items(Query())[self.label]]
        query = Query(items, TRUE, is_grouped=True, limit=limits.IN_PLACE_LABELS + 1)
        counts = self.fetch(query, "counting the labels")
        if len(counts) > limits.IN_PLACE_LABELS:
            raise InputError(
                f"Column {quoted(table.names[self.label])} has over {limits.IN_PLACE_LABELS:,} values, "
                "which is the limit for labels in place. If it is not the label, give --label."
            )
        self.label_counts = dict(zip(counts.values(0), counts.values(1), strict=True))
        return CellSql(self.engine, head, table, (), np.arange(len(head)))
