"""Where the data starts in a grid of text: title lines, the header and the width."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NoReturn
from unicodedata import normalize

from consistency.core import limits
from consistency.core.errors import InputError, counted
from consistency.tables.dates import moment
from consistency.tables.kinds import TRUTH, YES_NO
from consistency.tables.numerals import is_number
from consistency.tables.options import Options
from consistency.tables.roles import LABEL_NAMES
from consistency.tables.table import default_names, plain_value

HEAD = 1000  # rows that the guesses look at
TITLES = 40  # lines above the header, at most
Row = Sequence[str]


@dataclass(frozen=True)
class Expected:
    """What is known of new rows from the table that a rule was made from. Texts are case-folded."""

    names: frozenset[str]
    levels: frozenset[str]
    widths: frozenset[int]


@dataclass(frozen=True)
class Layout:
    start: int  # the first row of data
    names: list[str]
    header: bool
    notes: tuple[str, ...]
    row_names: bool = False  # each row of data starts with a cell that the header does not name


def column_names(cells: Iterable[str]) -> list[str]:
    return [normalize("NFC", cell.strip()) or f"c{j}" for j, cell in enumerate(cells, 1)]


def extent(row: Row) -> int:
    """The width without trailing empty cells."""
    return next((j for j in range(len(row), 0, -1) if row[j - 1].strip()), 0)


def find(rows: Sequence[Row], lines: Sequence[int], options: Options, expected: Expected | None) -> Layout:
    """`rows` are the first rows that are not blank."""
    if not rows:
        raise InputError("The table is empty. Give a file that has rows of data.")
    limits.check_cells(1, max(map(extent, rows)))
    rows = [[cell.strip() for cell in row] for row in rows]
    lengths = Counter(len(row) for row in rows if len(row) > 1)
    usual = lengths.most_common(1)[0][0] if lengths else 1
    width = max(extent(row) for row in rows if len(row) == usual)
    if _has_row_names(rows, width, options, expected):
        return Layout(1, column_names(rows[0]), True, ("header", "row names left out"), row_names=True)
    titles = _titles(rows, lines, width, options, expected)
    first, *body = rows[titles:]
    if first[0].startswith("# "):
        first = [first[0][2:].strip(), *first[1:]]  # as numpy.savetxt writes a header
    elif first[0] == "#" and extent(first) == width + 1:
        first = first[1:]
    header = has_header([first, *body], options, expected) if options.header is None else options.header
    if header:
        width = max(extent(first), width if len(first) >= width else 0)
    elif expected and usual in expected.widths:
        width = usual
    notes = (
        "header" if header else "no header",
        *[f"{counted(titles, 'title line')} skipped"] * bool(titles),
    )
    return Layout(
        titles + header, column_names(first[:width]) if header else default_names(width), header, notes
    )


def _has_row_names(rows: Sequence[Row], width: int, options: Options, expected: Expected | None) -> bool:
    """R's `write.table` leaves the header one cell short. Its row names are distinct, and no measurements."""
    first, *body = rows
    if options.header is False or len(first) != width - 1 or not all(first) or first[0].startswith("#"):
        return False
    if not body or (width == 2 and not (expected and first[0].casefold() in expected.names)):
        return False
    names = [row[0] for row in body]
    if len(set(names)) < len(names) or all(re.fullmatch(r"-?[0-9]*[.,][0-9]+", name) for name in names):
        return False
    shifted = [first, *(row[1:] for row in body)]
    if not (options.header or has_header(shifted, options, expected)):
        return False
    # A title that happens to have that many cells stands above a header of its own.
    return names[0].isdecimal() or not has_header(body, options, expected)


def _titles(
    rows: Sequence[Row], lines: Sequence[int], width: int, options: Options, expected: Expected | None
) -> int:
    """How many rows come before the table. One that may be data is a title only above a header."""
    used = len({j for row in rows[len(rows) // 2 :][:20] for j, cell in enumerate(row) if cell})

    def is_full(row: Row) -> bool:
        return extent(row) >= width and (2 * sum(map(bool, row)) > used or (width == 2 and not row[0]))

    def is_prose(row: Row) -> bool:
        if row[0].startswith("#") and (len(row) != width or row[0].startswith("# ")):
            return True
        return len(row) == 1 < width and not is_number(row[0])

    def heads(start: int) -> bool:
        return options.header is not False and has_header(rows[start:], options, expected)

    top = rows[: TITLES + 1]
    start = next((i for i, row in enumerate(top) if is_full(row) and not is_prose(row)), 0)
    if start and heads(start) and not any(sum(map(is_number, row)) > 1 for row in rows[:start]):
        # In a table of words, a row that only lacks its last cell would pass for a title.
        sparse = all(len(row) < width or 2 * sum(map(bool, row)) <= width for row in rows[:start])
        if sparse or any(_is_value(cell) for row in rows[start + 1 : start + 3] for cell in row):
            return start
    prose = next((i for i, row in enumerate(top) if not is_prose(row)), 0)
    last = rows[prose - 1]
    if prose and options.header is not False and extent(last) - (last[0] == "#") == width:
        return prose - 1  # a header that is written as a comment
    # Lines such as "Exported,2024-01-31" are as wide as a narrow table. A blank line sets them apart.
    gap = next((i for i in range(1, min(8, len(top) - 1)) if lines[i] > lines[i - 1] + 1), 0)
    pairs = gap > prose and all(extent(row) <= 2 and not _is_value(row[0]) for row in rows[:gap])
    if pairs and not any(map(_is_value, rows[gap])) and any(map(_is_value, rows[gap + 1])):
        return gap if heads(gap) and not heads(0) else prose
    return prose


def _is_value(text: str) -> bool:
    return is_number(text) or moment(text) is not None


def has_header(rows: Sequence[Row], options: Options, expected: Expected | None) -> bool:
    """A header's cells are words above numbers, or at least do not recur in their own columns."""
    first = [cell.casefold() for cell in rows[0]]
    body = [row for row in rows[1:] if len(row) >= extent(first)]
    blank = {"", *(mark.casefold() for mark in options.na)}
    if expected:
        known = {cell for cell in first if cell in expected.names}
        values = expected.levels | (TRUTH.keys() if any(map(is_number, first)) else set())
        if any(cell not in values and not is_number(cell) for cell in known):
            return True
        if len(known) == len(first) > 2 or (len(known) == len(first) and not body):
            return True
        if any(cell in expected.levels for cell in first):
            return False
    flagged = {str(options.label).casefold()} - {"first", "last", "none", *TRUTH}
    above_numbers = fresh = recurring = recurring_numbers = 0
    numbers = []
    for j in sorted(
        {*range(min(len(first), 200)), len(first) - 1, *(j for j, c in enumerate(first) if c in LABEL_NAMES)}
    ):
        cell = first[j]
        below = [text for row in body if j < len(row) and (text := row[j].casefold()) not in blank]
        distinct = set(below)
        if cell in blank:
            continue
        if _is_value(rows[0][j]):
            numbers.append(plain_value(cell))
            recurring_numbers += cell in distinct
        elif cell in distinct or (distinct and any({cell, *distinct} <= set(pair) for pair in YES_NO)):
            recurring += cell != "y" or j < len(first) - 1 or not (fresh or above_numbers)
        elif cell in LABEL_NAMES or cell in flagged:
            return True
        elif below and 2 * sum(map(_is_value, below[:20])) > len(below[:20]):
            above_numbers += 1
        else:
            fresh += 2 * len(distinct) <= len(below)
    if not numbers:
        return above_numbers + fresh > recurring or not (recurring or (expected and not above_numbers))
    known_numbers = [number for number in numbers if number is not None]
    counting = len(numbers) > 1 and numbers in (list(range(len(numbers))), list(range(1, len(numbers) + 1)))
    rising = all(a < b for a, b in pairwise(known_numbers))
    if recurring or not rising or (recurring_numbers and not counting):
        return False
    if counting and len(numbers) > 2 and recurring_numbers < len(numbers) and first[0] == "0":
        last = {row[len(first) - 1] for row in body if len(row) >= len(first)}
        if len(body) > 4 and len(last) <= 2 and rows[0][-1] not in last:
            return True  # pandas' default names
    return bool(above_numbers or (fresh and len(numbers) > 2))


def ragged(line: int, row: Row, width: int) -> NoReturn:
    cells = len(row) if len(row) < width else extent(row)
    advice = "Quote any cell that holds the delimiter" if cells > width else "Add the cells that it lacks"
    raise InputError(
        f"Line {line} has {counted(cells, 'cell')} where the table has {counted(width, 'column')}. "
        f"{advice}, or leave the line out with --skip {line}."
    )
