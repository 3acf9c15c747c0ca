"""The feature columns of a sparse table, in time and memory that follow its non-zeros."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from consistency.core import sparse
from consistency.core.arrays import Bools, Indices
from consistency.core.errors import BadCell
from consistency.core.sample import Cells, Column, Kind, exact_in
from consistency.core.spelling import YES_NO
from consistency.tables.cells.table import Table
from consistency.tables.meaning.columns import Reading
from consistency.tables.meaning.features import INFINITE, marks_numbers
from consistency.tables.options import Options

_MANY_COLUMNS = 1000  # too many to read one by one, even if a few rows of a sparse format are held dense


def plain_columns(table: Table, chosen: Collection[int], options: Options) -> set[int]:
    """Those of the columns that can be taken from a sparse matrix as they stand."""
    is_wide = table.sparse and len(table.names) > _MANY_COLUMNS
    if table.matrix is None or not (is_wide or sparse.is_sparse(table.matrix)) or marks_numbers(options):
        return set()
    return set(chosen) - table.fields.keys()


def without_gaps(table: Table, columns: set[int]) -> set[int]:
    if not columns:
        return columns
    _, at, values = sparse.entries(table.matrix)
    return columns - set(at[np.isnan(values)].tolist())


def gathered(
    table: Table, places: Sequence[int | None], rows: Indices | None, readings: Mapping[int, Reading]
) -> Cells:
    """Gather the features into a sparse matrix.

    Column i is `readings[i]`, or else column `places[i]` of the table's matrix, or else all zeros.
    """
    taken = {j: i for i, j in enumerate(places) if j is not None and i not in readings}
    matrix: sparse.Sparse = table.matrix
    at, sources, values = sparse.entries((matrix if rows is None else matrix[rows])[:, list(taken)])
    columns = np.array(list(taken.values()), np.intp)[sources]
    if np.isinf(values).any():
        first = int(np.isinf(values).argmax())
        row, name = at[first] if rows is None else rows[at[first]], table.names[list(taken)[sources[first]]]
        raise table.fault(row, name, BadCell(str(values[first]), INFINITE))
    exact = {taken[j]: dict(long) for j, long in table.exact.items() if j in taken}
    exact = exact if rows is None else exact_in(exact, rows)
    exact |= {i: reading.exact for i, reading in readings.items() if reading.exact}
    parts = [(at, columns, values)]
    for i, reading in readings.items():
        filled = np.flatnonzero(reading.values)
        parts.append((filled, np.full(len(filled), i), reading.values[filled]))
    at, columns, values = map(np.concatenate, zip(*parts, strict=True))
    shape = table.size if rows is None else len(rows), len(places)

    def counts(chosen: Bools) -> list[int]:
        return np.bincount(columns[chosen], minlength=len(places)).tolist()

    described, is_gap = [], np.isnan(values)
    for i, (j, gaps, others) in enumerate(
        zip(places, counts(is_gap), counts(~is_gap & (values != 1)), strict=True)
    ):
        name = "" if j is None else table.names[j]
        if i in readings:
            described.append(replace(readings[i].column, has_missing=gaps > 0))
        elif others or i in exact or gaps == shape[0]:
            described.append(Column(name, has_missing=gaps > 0))
        else:
            described.append(Column(name, Kind.YES_NO, YES_NO[0], gaps > 0))
    return Cells(tuple(described), sparse.stored(at, columns, values, shape), exact)
