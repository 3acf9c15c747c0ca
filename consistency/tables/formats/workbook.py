"""Excel workbooks, with each cell's own type."""

import io
import re
import zipfile
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import cache, partial
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from consistency.core import limits
from consistency.core.errors import InputError, quoted, unknown_name
from consistency.core.files import PIECE_BYTES
from consistency.tables.cells.python_values import WHOLE_FLOATS, object_field
from consistency.tables.cells.table import Table, by_columns
from consistency.tables.formats.layout import Layout, extent, grid_table, ragged
from consistency.tables.formats.sheet_xml import SheetXml, column_number
from consistency.tables.formats.source import Source
from consistency.tables.options import Options

_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br\s*=\s*["']([A-Za-z]+)([0-9]{1,12})["'][^<>]*+(?<!/)>""")
_ROW = re.compile(
    rb"""<(?:\w+:)?row\s[^<>]*?\br\s*=\s*["']([0-9]{1,12})["'][^<>]*+>\s*<(?:\w+:)?c(?:>|\s(?![^<>]*\br\s*=))"""
)
_LONGEST_TAG = 1000
_LEAST_FILLED = 0.05  # the least share of a large sheet's rectangle that must hold cells
_DAY_ZERO = datetime(1899, 12, 30)
_LONGEST_DURATION = 366  # days; a later serial number in a column of times is meant as a date


class _Unsaved(NamedTuple):
    """A formula with no result. To the guess of the layout it is a number."""

    reference: str

    def __str__(self) -> str:
        return "0"


class _Merged(NamedTuple):
    """Cells that show one value, which the file keeps in the first of them."""

    lines: range
    columns: range
    value: Any


class Grid(NamedTuple):
    lines: list[int]
    rows: list[list[Any]]
    merged: list[_Merged]


def _check_extent(data: bytes, options: Options) -> None:
    """Refuse a sheet that is vast and nearly empty.

    The reader allocates a sheet's whole rectangle, so one far-away cell could exhaust memory.
    """
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()), limits.FILE_BYTES)
        if not any(name.lower().endswith("workbook.xml") for name in archive.namelist()):
            raise InputError(
                "The file is a zip archive, not an xlsx workbook. Unpack it, or save it as xlsx."
            )
        for member in archive.infolist():
            rows, filled, tail = 0, 0, b""
            columns: set[bytes] = set()
            with archive.open(member) as stream:
                while piece := stream.read(PIECE_BYTES):
                    options.budget.check(0)
                    text = tail + piece
                    cells = _CELL.findall(text)
                    columns.update(letters for letters, _ in cells)
                    rows = max(rows, *(int(row) for _, row in cells), *map(int, _ROW.findall(text)), 0)
                    filled, tail = filled + len(cells), text[-_LONGEST_TAG:]
            width = max(map(column_number, columns), default=1)
            if rows * width > max(limits.CELLS // 10, filled / _LEAST_FILLED):
                raise InputError(
                    f"A sheet reaches to row {rows:,} and column {width:,}, but is nearly empty. "
                    "Delete the cells that lie far from the table, or save it as CSV."
                )
            limits.check_cells(rows, width)


def _cell(value: Any) -> Any:
    """The cell's value. A workbook stores every number as a float, so a whole one becomes an integer."""
    return int(value) if type(value) is float and abs(value) < WHOLE_FLOATS and value.is_integer() else value


def text_in(cell: Any) -> str:
    return str(_cell(cell))


def _mark_unsaved(grid: list[list[Any]], xml: SheetXml) -> None:
    places = xml.unsaved_formulas()
    width = max([*(place.column + 1 for place in places), *map(len, grid[:1])], default=0)
    grid += [[] for _ in range(len(grid), max((place.row + 1 for place in places), default=0))]
    for row in grid if places else ():
        row += [""] * (width - len(row))
    for place in places:
        grid[place.row][place.column] = _Unsaved(place.reference)


def _mend_times(grid: list[list[Any]], xml: SheetXml) -> None:
    """Give dates and times their true values.

    calamine makes a time of day of any serial number below 1, and a date of any other.

    So 25:00 would be a day in 1900, and a date before 1900 would lose its day.
    """
    for j, cells in enumerate(zip(*grid, strict=True)):
        types = set(map(type, cells))
        if time not in types or not (types & {date, datetime} or xml.has_negatives):
            continue
        days = xml.serial_numbers({(i, j) for i, cell in enumerate(cells) if isinstance(cell, date | time)})
        are_dates = max(days.values(), default=0) > _LONGEST_DURATION
        if all(0 <= serial < 1 for serial in days.values()):
            continue
        for (i, _), serial in days.items():
            span = timedelta(milliseconds=round(serial * 86_400_000))
            if not are_dates:
                grid[i][j] = span
            elif serial < 0:
                grid[i][j] = _DAY_ZERO + span


def _unsaved_fault(cells: list[Any]) -> str | None:
    formula = next((cell for cell in cells if type(cell) is _Unsaved), None)
    if formula is None:
        return None
    return (
        f"Cell {formula.reference} is a formula with no saved result. Open the workbook in a spreadsheet "
        "program, recalculate and save it, or write values in place of the formulas."
    )


@contextmanager
def _readable() -> Iterator[None]:
    damage = (CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError, EOFError, OSError)
    try:
        yield
    except InputError:
        raise
    except (*damage, KeyError, OverflowError, RuntimeError, ValueError) as error:
        raise InputError(
            f"The file is not a readable xlsx workbook ({quoted(error)}). Save it again."
        ) from None


class Workbook:
    """An xlsx file. Each sheet is parsed once, though a guess looks at it first."""

    @_readable()
    def __init__(self, data: bytes, options: Options) -> None:
        _check_extent(data, options)
        self.data, self.options, self.book = data, options, CalamineWorkbook.from_filelike(io.BytesIO(data))
        self.names = self.book.sheet_names
        self._sheet = cache(partial(self.book.get_sheet_by_name, load_merged_cells=True))
        self.grid = cache(self._grid)

    def name_of(self, wanted: object) -> str:
        called = [name for name in self.names if name.casefold() == str(wanted).casefold()]
        called += [name for i, name in enumerate(self.names, 1) if str(i) == str(wanted)]
        if not called:
            raise unknown_name("sheet", wanted, self.names)
        return called[0]

    @_readable()
    def sheets_with_data(self) -> list[str]:
        shown = (s for s in self.book.sheets_metadata if s.visible == SheetVisibleEnum.Visible)
        sheets = [self._sheet(s.name) for s in shown if s.typ == SheetTypeEnum.WorkSheet]
        tables = [s for s in sheets if s.height > 1 and s.width > 1] or [s for s in sheets if s.height]
        if not tables:
            raise InputError("The workbook has no visible sheet with data. Name a hidden one with --sheet.")
        return [sheet.name for sheet in tables]

    @_readable()
    def _grid(self, name: str) -> Grid:
        """The rows that are neither blank nor skipped, without the empty margin on their left."""
        grid, xml = self._sheet(name).to_python(skip_empty_area=False), SheetXml(self.data, name)
        _mark_unsaved(grid, xml)
        _mend_times(grid, xml)
        filled = (i for i, row in enumerate(grid, 1) if any(str(cell).strip() for cell in row))
        lines = [i for i in filled if not self.options.skips(i)]
        rows = [grid[i - 1] for i in lines]
        margin = next((j for j in range(len(rows[0])) if any(row[j] != "" for row in rows)), 0) if rows else 0
        merged = [
            _Merged(range(top + 1, bottom + 2), range(left - margin, right + 1 - margin), grid[top][left])
            for (top, left), (bottom, right) in self._sheet(name).merged_cell_ranges or ()
            if top < len(grid) and margin <= left < len(grid[top])
        ]
        return Grid(lines, [row[margin:] for row in rows], merged)


def opened(source: Source) -> Workbook:
    if "workbook" not in source.parsed:
        source.parsed["workbook"] = Workbook(source.data, source.options)
    return source.parsed["workbook"]


def _fill_merged(columns: list[list[Any]], lines: list[int], merged: list[_Merged], header_line: int) -> None:
    """Give each merged cell of the data its value. One that spans the whole table is a heading."""
    filled = 0
    for area in merged:
        if area.lines.start > header_line and len(area.columns) < len(columns):
            first, end = bisect_left(lines, area.lines.start), bisect_left(lines, area.lines.stop)
            for column in columns[area.columns.start : area.columns.stop]:
                column[first:end] = [_cell(area.value)] * (end - first)
                filled += end - first
            if filled > len(lines) * len(columns):
                raise InputError("The sheet's merged cells overlap. Save it again.")


def read(source: Source, layout: Layout) -> Table:
    book = opened(source)
    name = book.name_of(layout.sheet)
    lines, rows, merged = book.grid(name)
    start, width = layout.titles + bool(layout.header), layout.width
    if not rows or start > len(rows) or width > len(rows[0]) or layout.row_names:
        raise InputError("The sheet does not have this layout.")
    header = rows[layout.titles] if layout.header else []
    if fault := _unsaved_fault(header):
        raise InputError(fault)
    if source.new_rows:  # A new row gets its prediction even if all its cells are missing.
        filled, first = dict(zip(lines, rows, strict=True)), lines[start - 1] + 1 if start else lines[0]
        lines = [*lines[:start], *(i for i in range(first, lines[-1] + 1) if not source.options.skips(i))]
        rows = [filled.get(line) or [""] * width for line in lines]
    for line, row in zip(lines[start:], rows[start:], strict=True):
        if any(str(cell).strip() for cell in row[width:]):
            raise ragged(line, extent(list(map(str, row))), width)
    columns = [[_cell(row[j]) for row in rows[start:]] for j in range(width)]
    if layout.version > 1:
        _fill_merged(columns, lines[start:], merged, lines[start - 1] if start else 0)
    unreadable = {j: fault for j, cells in enumerate(columns) if (fault := _unsaved_fault(cells))}
    columns = [[""] * len(cells) if j in unreadable else cells for j, cells in enumerate(columns)]
    fields = list(by_columns(range(1, width + 1), columns, object_field, source.options).fields.values())
    blank = sum(not source.options.skips(line) for line in set(range(1, lines[-1])) - set(lines))
    names, numbers = list(map(text_in, header)), np.array(lines[start:], int)
    table = grid_table(layout, names, fields, numbers, blank, unreadable)
    return replace(table, notes=(f"sheet {quoted(name)}", *table.notes)) if len(book.names) > 1 else table
