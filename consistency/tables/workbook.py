"""Excel workbooks, with each cell's own type."""

import io
import re
import zipfile
import zlib
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from consistency.core import limits
from consistency.core.errors import InputError, listing, quoted, unknown_name
from consistency.tables import layout
from consistency.tables.layout import Expected
from consistency.tables.memory import by_columns
from consistency.tables.options import Options
from consistency.tables.python_values import object_field
from consistency.tables.sheet_xml import SheetXml, column_number
from consistency.tables.sources import check_size
from consistency.tables.table import Table

_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br\s*=\s*["']([A-Za-z]+)([0-9]{1,12})["'][^<>]*+(?<!/)>""")
_ROW = re.compile(
    rb"""<(?:\w+:)?row\s[^<>]*?\br\s*=\s*["']([0-9]{1,12})["'][^<>]*+>\s*<(?:\w+:)?c(?:>|\s(?![^<>]*\br\s*=))"""
)
_DAY_ZERO = datetime(1899, 12, 30)
_LONGEST_DURATION = 366  # days; a later serial number in a column of times is meant as a date


class _Unsaved(NamedTuple):
    """A formula with no result. To the guess of the layout it is a number."""

    reference: str

    def __str__(self) -> str:
        return "0"


def _check_extent(data: bytes, options: Options) -> None:
    """The reader allocates a sheet's whole rectangle, so one far-away cell could exhaust memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()))
        if not any(name.lower().endswith("workbook.xml") for name in archive.namelist()):
            raise InputError(
                "The file is a zip archive, not an xlsx workbook. Unpack it, or save it as xlsx."
            )
        for member in archive.infolist():
            rows, filled, tail = 0, 0, b""
            columns: set[bytes] = set()
            with archive.open(member) as stream:
                while piece := stream.read(1 << 22):
                    options.budget.check(0)
                    text = tail + piece
                    cells = _CELL.findall(text)
                    columns.update(letters for letters, _ in cells)
                    rows = max(rows, *(int(row) for _, row in cells), *map(int, _ROW.findall(text)), 0)
                    filled, tail = filled + len(cells), text[-1000:]
            width = max(map(column_number, columns), default=1)
            if rows * width > max(limits.CELLS // 10, 20 * filled):
                raise InputError(
                    f"A sheet reaches to row {rows:,} and column {width:,}, but is nearly empty. "
                    "Delete the cells that lie far from the table, or save it as CSV."
                )
            limits.check_cells(rows, width)


def _sheet(book: CalamineWorkbook, wanted: str | int | None) -> tuple[str, list[list[Any]], tuple[str, ...]]:
    """The sheet's name and rows, and a warning if another one might have been meant."""
    names = book.sheet_names
    if wanted is not None:
        called = [name for name in names if name.casefold() == str(wanted).casefold()]
        called += [name for i, name in enumerate(names, 1) if str(i) == str(wanted)]
        if not called:
            raise unknown_name("sheet", wanted, names)
        return called[0], book.get_sheet_by_name(called[0]).to_python(skip_empty_area=False), ()
    shown = (s for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible)
    sheets = [book.get_sheet_by_name(s.name) for s in shown if s.typ == SheetTypeEnum.WorkSheet]
    tables = [s for s in sheets if s.height > 1 and s.width > 1] or [s for s in sheets if s.height]
    if not tables:
        raise InputError("The workbook has no visible sheet with data. Name a hidden one with --sheet.")
    others = listing(sheet.name for sheet in tables[1:])
    warnings = (f"Sheet {quoted(tables[0].name)} was read. Give --sheet to read {others}.",) * bool(others)
    return tables[0].name, tables[0].to_python(skip_empty_area=False), warnings


def _cell(value: Any) -> Any:
    """A workbook stores every number as a float."""
    return int(value) if type(value) is float and abs(value) < 2**53 and value.is_integer() else value


def _mark_unsaved(grid: list[list[Any]], xml: SheetXml) -> None:
    places = xml.unsaved_formulas()
    width = max([*(place.column + 1 for place in places), *map(len, grid[:1])], default=0)
    grid += [[] for _ in range(len(grid), max((place.row + 1 for place in places), default=0))]
    for row in grid if places else ():
        row += [""] * (width - len(row))
    for place in places:
        grid[place.row][place.column] = _Unsaved(place.reference)


def _mend_times(grid: list[list[Any]], xml: SheetXml) -> None:
    """calamine makes a time of day of any serial number below 1, and a date of any other.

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


def read(data: bytes, options: Options, expected: Expected | None) -> Table:
    try:
        _check_extent(data, options)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        name, grid, warnings = _sheet(book, options.sheet)
        xml = SheetXml(data, name)
        _mark_unsaved(grid, xml)
        _mend_times(grid, xml)
    except InputError:
        raise
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        ElementTree.ParseError,
        EOFError,
        KeyError,
        OverflowError,
        RuntimeError,
        ValueError,
        OSError,
    ) as error:
        raise InputError(
            f"The file is not a readable xlsx workbook ({quoted(error)}). Save it again."
        ) from None
    lines = [i for i, row in enumerate(grid, 1) if any(str(c).strip() for c in row) and not options.skips(i)]
    rows = [grid[i - 1] for i in lines]
    margin = next((j for j in range(len(rows[0])) if any(row[j] != "" for row in rows)), 0) if rows else 0
    head = [[str(_cell(cell)) for cell in row[margin:]] for row in rows[: layout.HEAD]]
    found = layout.find(head, lines, options, expected)
    end = margin + len(found.names)
    for line, row in zip(lines[found.start :], rows[found.start :], strict=True):
        if any(str(cell).strip() for cell in row[end:]):
            layout.ragged(line, [str(cell) for cell in row[margin:]], len(found.names))
    columns = [[row[j] for row in rows[found.start :]] for j in range(margin, end)]
    if found.header and (fault := _unsaved_fault(rows[found.start - 1])):
        raise InputError(fault)
    unreadable = {j: fault for j, cells in enumerate(columns) if (fault := _unsaved_fault(cells))}
    columns = [[""] * len(cells) if j in unreadable else cells for j, cells in enumerate(columns)]
    return replace(
        by_columns(found.names, columns, lambda cells: object_field(list(map(_cell, cells))), options),
        named=found.header,
        header=found.header,
        lines=np.array(lines[found.start :], int),
        notes=(*[f"sheet {quoted(name)}"] * (len(book.sheet_names) > 1), *found.notes),
        warnings=warnings,
        unreadable=unreadable,
        own_names=head[found.start - 1][: len(found.names)] if found.header else (),
    )
