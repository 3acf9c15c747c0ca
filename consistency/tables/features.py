"""The feature columns of a table as one matrix."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from consistency.core.arrays import Bools, Floats, Indices, blocks
from consistency.core.errors import quoted
from consistency.core.sample import Cells, Column, Kind
from consistency.tables import kinds
from consistency.tables.kinds import Reading
from consistency.tables.numerals import BadCell
from consistency.tables.options import Options
from consistency.tables.table import Field, Table, plain_value

_INFINITE = "is not a finite number. Replace it, with NaN if the value is missing."
_ID_NAME = re.compile(
    r"(?i:(?:.*[ _.-])?(?:id|index|key|uuid)|row ?(?:names?)?|no\.?|#|unnamed: 0)|.*[a-z]I[dD]"
)


def in_matrix(table: Table, chosen: Collection[int], options: Options) -> bool:
    """Whether these columns can be taken from the table's matrix as they stand."""
    marked = any(plain_value(mark) is not None for mark in options.na)
    return table.matrix is not None and not marked and table.fields.keys().isdisjoint(chosen)


def matrix_part(table: Table, chosen: Sequence[int], rows: Indices | None) -> tuple[Floats, Bools]:
    """The cells, copied only if some are left out, and which of their columns have gaps."""
    cells = np.asarray(table.matrix)
    if list(chosen) != list(range(cells.shape[1])):
        cells = cells.take(chosen, axis=1)
    cells = cells.view() if rows is None else cells[rows]
    cells.flags.writeable = False  # they may be the caller's
    gaps = np.zeros(len(chosen), bool)
    with np.errstate(over="ignore", invalid="ignore"):
        if np.isfinite(cells.sum()):
            return cells, gaps
    for block in blocks(*cells.shape):
        gaps |= np.isnan(cells[block]).any(axis=0)
        if np.isinf(cells[block]).any():
            i, j = np.argwhere(np.isinf(cells[block]))[0] + (block.start, 0)
            raise table.fault(
                i if rows is None else rows[i], table.names[chosen[j]], BadCell(str(cells[i, j]), _INFINITE)
            )
    return cells, gaps


def from_matrix(table: Table, chosen: Sequence[int], rows: Indices | None) -> Cells:
    cells, gaps = matrix_part(table, chosen, rows)
    binary, seen = np.ones(len(chosen), bool), ~gaps
    for block in (slice(0, 8), *blocks(*cells.shape)):
        if not binary.any():
            break
        part = cells[block] if binary.all() else cells[block][:, binary]
        fits = (part == 0) | (part == 1)
        if gaps.any():
            seen[binary] |= fits.any(axis=0)
            fits |= np.isnan(part)
        if not fits.all():
            binary[binary] = fits.all(axis=0)
    columns = (
        Column(table.names[j], Kind.YES_NO, kinds.YES_NO[0], gap)
        if two
        else Column(table.names[j], has_missing=gap)
        for j, two, gap in zip(chosen, (binary & seen).tolist(), gaps.tolist(), strict=True)
    )
    return Cells(tuple(columns), cells, {})


@contextmanager
def located(table: Table, column: int, cells: Field, rows: Indices | None = None) -> Iterator[None]:
    """Give a bad cell's message its line and column."""
    try:
        if cells.numbers is not None and np.isinf(cells.numbers).any():
            row = int(np.argmax(np.isinf(cells.numbers)))
            cell = BadCell(str(cells.numbers[row]), _INFINITE)
            raise table.fault(row if rows is None else rows[row], table.names[column], cell)
        yield
    except BadCell as cell:
        row = (cells if cell.text in cells.texts else cells.as_text()).row_of(cell.text)
        raise table.fault(row if rows is None else rows[row], table.names[column], cell) from None


def read_columns(
    table: Table, chosen: Sequence[int], rows: Indices | None, forced: Collection[int], options: Options
) -> list[Reading]:
    context, readings = kinds.context_of(table, options), []
    for j in chosen:
        options.budget.check(0)
        cells, name = table.field(j).without(options.na), table.names[j]
        cells = cells if rows is None else cells.take(rows)
        with located(table, j, cells, rows):
            reading = kinds.categories(name, cells) if j in forced else kinds.interpret(name, cells, context)
        readings.append(reading)
    return readings


def _side_by_side(columns: Sequence[Floats], size: int) -> Floats:
    """The columns as a matrix: a view if they are neighbours in one array already, as in a large file."""
    base = columns[0].base if columns else None
    if isinstance(base, np.ndarray) and base.ndim == 2 and all(column.base is base for column in columns):
        first = (columns[0].ctypes.data - base.ctypes.data) // base.strides[0]
        view = base[first : first + len(columns), :size]
        if [row.__array_interface__ for row in view] == [column.__array_interface__ for column in columns]:
            return view.T
    cells = np.empty((size, len(columns)))
    for block in blocks(size, min(len(columns), 32)):
        for j, column in enumerate(columns):
            cells[block, j] = column[block]
    return cells


def joined(readings: Sequence[Reading], size: int) -> Cells:
    cells = _side_by_side([reading.values for reading in readings], size)
    columns = tuple(replace(r.column, has_missing=bool(np.isnan(r.values).any())) for r in readings)
    return Cells(columns, cells, {j: reading.exact for j, reading in enumerate(readings) if reading.exact})


def id_warnings(cells: Cells, table: Table) -> list[str]:
    if len(cells) < 8:
        return []
    head = cells.cells[:8]
    steps = np.diff(head / 2, axis=0)  # halves cannot overflow
    varied = np.flatnonzero(((head == np.floor(head)).all(axis=0)) & (steps != 0).all(axis=0))
    return [
        f"Column {quoted(name)} looks like a row id, which lets a rule fit by memorising rows. "
        f"Leave it out with --ignore {name if name.isidentifier() else quoted(name)}."
        for j in varied[:100].tolist()
        if _is_id(cells.columns[j], cells.cells[:, j], j == 0 and table.from_file and not table.named)
        for name in [cells.columns[j].name]
    ]


def _is_id(column: Column, values: Floats, unnamed_first: bool) -> bool:
    if column.kind is Kind.CATEGORICAL:
        return len(column.levels) >= 0.95 * len(values)
    values = values[:5000]
    if column.unit or (values != np.floor(values)).any():
        return False
    if _ID_NAME.fullmatch(column.name) or (unnamed_first and len(values) >= 100 and values.min() >= 1000):
        return len(np.unique(values)) >= 0.9 * len(values)
    return len(values) >= 20 and values[0] in (0, 1) and bool((values[1:] == values[:-1] + 1).all())
