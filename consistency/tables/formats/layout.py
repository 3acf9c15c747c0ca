"""Where the table lies in a file, and what follows from that for a grid of cells."""

import codecs
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from consistency.core import files, limits
from consistency.core.arrays import Array
from consistency.core.errors import InputError, counted
from consistency.tables.cells.table import Field, Table, column_names, default_names
from consistency.tables.options import Options, parse

Row = Sequence[str]
_FLAGS = ("format", "sheet", "delimiter", "header")
BINARY_FORMATS = ("xlsx", "parquet")
# Version 1 took merged cells for missing, Excel's errors for text and a frame's index for a column. It knew
# three encodings and no weights in ARFF.
VERSION = 2
_VERSION_1 = {"version": 1, "encoding": None, "commented": True, "escapes": False, "longest_signs": 0}
ENCODINGS_1 = ("utf_8", "utf_16", "cp1252")


class Layout(NamedTuple):
    """Where a table lies in its file, and how the file is written.

    Most of this is for delimited text and workbooks. The other formats state their own layout.
    """

    format: str
    sheet: str | None = None
    delimiter: str | None = None
    titles: int = 0  # rows above the table that are not blank
    header: bool | None = None
    width: int = 0  # without the row names
    row_names: bool = False  # each row of data starts with a cell that the header does not name
    commented: bool = False  # the header starts with a # that is no part of its first name
    escapes: bool = False  # a quote within quotes is written \", as R does
    longest_signs: int = 0  # a row of dashes is data if none of its cells is longer than this
    encoding: str | None = None  # None for UTF-8, and where a flag gives the encoding
    version: int = VERSION  # the version of the rules by which the readers work

    @property
    def encodings(self) -> Sequence[str]:
        return ENCODINGS_1 if self.version == 1 else [self.encoding or "utf_8"]


def recorded_layout(record: Any, options: Options) -> Layout:
    """A certificate's layout, which is untrusted input. A flag takes the place of what it records."""
    if isinstance(record, dict) and "version" not in record:
        record = record | _VERSION_1
    if not isinstance(record, dict) or record.keys() != set(Layout._fields) or not record["format"]:
        raise InputError("The recorded layout is incomplete.")
    numbers = {name: record[name] for name in ("titles", "width", "longest_signs", "version")}
    if any(type(number) is not int or number < 0 for number in numbers.values()):
        raise InputError("The recorded layout needs whole numbers.")
    encodings = [None, *(codecs.lookup(name).name for name in files.ENCODINGS)]
    if not 1 <= record["version"] <= VERSION or record["encoding"] not in encodings:
        raise InputError("The recorded layout is of an unknown kind.")
    limits.check_cells(1, record["width"])
    stated = parse({name: record[name] for name in _FLAGS})
    flags = {name: getattr(options if options.gives(name) else stated, name) for name in _FLAGS}
    switches: dict[str, Any] = {name: bool(record[name]) for name in ("row_names", "commented", "escapes")}
    layout = Layout(**flags, **numbers, **switches, encoding=record["encoding"])
    # What the format's reader does not apply must not appear in the claim.
    if layout.format in BINARY_FORMATS or options.encoding:
        layout = layout._replace(encoding=None)
    if layout.format == "xlsx":
        return layout._replace(delimiter=None, escapes=False)
    if layout.format in ("csv", "tsv"):
        return layout._replace(sheet=None)
    return Layout(layout.format, encoding=layout.encoding, version=layout.version)


def extent(row: Row) -> int:
    """The width without trailing empty cells."""
    return next((j for j in range(len(row), 0, -1) if row[j - 1].strip()), 0)


def uncommented(header: Row, width: int) -> Row:
    """The header's cells without the mark of a comment, which numpy.savetxt puts before them."""
    first = header[0].strip()
    if first.startswith("# "):
        return [first[2:].strip(), *header[1:]]
    return header[1:] if first == "#" and extent(header) == width + 1 else header


def ragged(line: int, cells: int, width: int) -> InputError:
    advice = "Quote any cell that holds the delimiter" if cells > width else "Add the cells that it lacks"
    return InputError(
        f"Line {line} has {counted(cells, 'cell')} where the table has {counted(width, 'column')}. "
        f"{advice}, or leave the line out with --skip {line}."
    )


def grid_table(
    layout: Layout,
    header: Row,
    fields: list[Field],
    lines: Array,
    passed_over: int,
    unreadable: dict[int, str] | None = None,
    cells_on: Callable[[Array], list[Row]] | None = None,
) -> Table:
    """The table, without columns that have neither a name nor a cell: the margins and spacers of a sheet.

    `passed_over` counts the lines that are blank, drawn or comments. `cells_on` gives the rows on some lines
    as they are written.
    """
    cells = uncommented(header, layout.width) if layout.header and layout.commented else header
    cells = cells[: layout.width] if layout.header else ()
    names = column_names(cells) if layout.header else default_names(layout.width)
    if len(names) < layout.width:
        raise InputError(f"The header has {counted(len(names), 'name')} for {layout.width:,} columns.")
    faults, kept = unreadable or {}, list(range(layout.width))
    if layout.header and len(lines):
        unnamed = (j for j in kept if names[j] == f"c{j + 1}" and j not in faults)
        kept = sorted(set(kept) - {j for j in unnamed if not (any(fields[j].texts) or fields[j].has_numbers)})
    notes = ["header" if layout.header else "no header"]
    if cells and cells[0] != header[0]:
        notes = ["header, without its #"]
    if layout.row_names:
        notes.append("row names left out")
    if layout.titles:
        notes.append(f"{counted(layout.titles, 'title line')} skipped")
    if passed_over:
        noun = "more line" if layout.titles else "line"
        notes.append(f"{counted(passed_over, noun)} with no data passed over")
    if len(kept) < layout.width:
        notes.append(f"{counted(layout.width - len(kept), 'empty column')} left out")

    def row_texts(rows: Array) -> list[list[str]]:
        return [[row[j].strip() for j in kept] for row in cells_on(lines[rows])] if cells_on else []

    return Table(
        [names[j] for j in kept],
        len(lines),
        dict(enumerate(fields[j] for j in kept)),
        named=bool(layout.header),
        lines=lines,
        header=bool(layout.header),
        delimiter=layout.delimiter or "",
        notes=tuple(notes),
        own_names=[header[j] if len(header) == layout.width else cells[j] for j in kept] if cells else (),
        unreadable={kept.index(j): why for j, why in faults.items()},
        row_texts=row_texts if cells_on else None,
    )
