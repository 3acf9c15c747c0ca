"""Where the data starts in a grid of text: title lines, the header and the width."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from consistency.core import limits
from consistency.core.errors import InputError
from consistency.core.spelling import TRUTH, YES_NO, plain_value
from consistency.tables.cells.dates import moment
from consistency.tables.cells.numerals import is_number
from consistency.tables.formats.delimited import EXCEL_ERRORS
from consistency.tables.formats.layout import Layout, Row, extent, uncommented
from consistency.tables.meaning.roles import LABEL_NAMES
from consistency.tables.options import Options

HEAD = 1000  # rows that the guesses look at
_COLUMNS_SEEN = 200
_ROWS_SEEN = 20  # the rows that suffice where a few show what the rest are like
_LEAST_OTHERS = 0.9  # the share of the rows that differ from a header, however often it is repeated
_MOST_TITLES = 40
_COUNTED_ENDINGS = ("s", "children", "people", "men", "staff", "ed", "sold", "won", "lost", "paid", "sent")
_MOST_KEYED_TITLES = 8


@dataclass(frozen=True)
class Expected:
    """What is known of new rows from the table that a rule was made from. Texts are case-folded."""

    names: frozenset[str]
    levels: frozenset[str]
    widths: frozenset[int]
    is_nameless: bool  # the columns are known by position, so any first row would be accepted as a header


def grid_layout(
    rows: Sequence[Row], lines: Sequence[int], options: Options, expected: Expected | None
) -> Layout:
    """Guess the title lines, the header and the width.

    `rows` are the first rows that are not blank. The format is left for the caller to fill in.
    """
    if not rows:
        raise InputError("The table is empty. Give a file that has rows of data.")
    limits.check_cells(1, max(map(extent, rows)))
    rows = [[cell.strip() for cell in row] for row in rows]
    lengths = Counter(len(row) for row in rows if len(row) > 1)
    usual = lengths.most_common(1)[0][0] if lengths else 1
    width = max(extent(row) for row in rows if len(row) == usual)
    if _has_row_names(rows, width, options, expected):
        return Layout("", header=True, width=width - 1, row_names=True)
    titles = _titles(rows, lines, width, options, expected)
    first, *body = rows[titles:]
    commented = _is_commented(first, body, width, titles > 0 and rows[titles - 1][0].startswith("#"))
    first = list(uncommented(first, width)) if commented else first
    header = has_header([first, *body], options, expected) if options.header is None else options.header
    if header:
        width = max(extent(first), width if len(first) >= width else 0)
    elif expected and usual in expected.widths:
        width = usual
    return Layout("", titles=titles, header=header, width=width, commented=commented and header)


def _is_commented(first: Row, body: Sequence[Row], width: int, follows_comment: bool) -> bool:
    """Whether a # before the first name marks a comment. In "# of rooms" or "# visits" it means a count."""
    if uncommented(first, width) == first:
        return False
    name = first[0].removeprefix("#").strip().casefold()
    reads_as_count = " " in name or name.endswith(_COUNTED_ENDINGS)
    holds_counts = all(row[0].isdecimal() or not is_number(row[0]) for row in body) and any(
        row[0].isdecimal() for row in body
    )
    return follows_comment or not (reads_as_count and holds_counts)


def _has_row_names(rows: Sequence[Row], width: int, options: Options, expected: Expected | None) -> bool:
    """Whether each row starts with a name that the header leaves out.

    R's `write.table` leaves the header one cell short. Its row names are distinct, and no measurements.
    """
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
    used = len({j for row in rows[len(rows) // 2 :][:_ROWS_SEEN] for j, cell in enumerate(row) if cell})

    def is_full(row: Row) -> bool:
        return extent(row) >= width and (2 * sum(map(bool, row)) > used or (width == 2 and not row[0]))

    def is_prose(row: Row) -> bool:
        if row[0].startswith("#") and (len(row) != width or row[0].startswith("# ")):
            return True
        return len(row) == 1 < width and not is_number(row[0])

    def heads(start: int) -> bool:
        return options.header is not False and has_header(rows[start:], options, expected)

    top = rows[: _MOST_TITLES + 1]
    start = next((i for i, row in enumerate(top) if is_full(row) and not is_prose(row)), 0)
    if start and heads(start) and not any(sum(map(is_number, row)) > 1 for row in rows[:start]):
        # In a table of words, a row that only lacks its last cell would pass for a title.
        sparse = all(len(row) < width or 2 * sum(map(bool, row)) <= width for row in rows[:start])
        if sparse or any(_is_value(cell) for row in rows[start + 1 : start + 3] for cell in row):
            return start
    prose = next((i for i, row in enumerate(top) if not is_prose(row)), 0)
    last = rows[prose - 1]
    if prose and options.header is not False and extent(last[1:] if last[0] == "#" else last) == width:
        return prose - 1  # a header that is written as a comment
    # Lines such as "Exported,2024-01-31" are as wide as a narrow table. A blank line sets them apart.
    gap = next((i for i in range(1, min(_MOST_KEYED_TITLES, len(top) - 1)) if lines[i] > lines[i - 1] + 1), 0)
    pairs = gap > prose and all(extent(row) <= 2 and not _is_value(row[0]) for row in rows[:gap])
    if pairs and not any(map(_is_value, rows[gap])) and any(map(_is_value, rows[gap + 1])):
        return gap if heads(gap) and not heads(0) else prose
    return prose


def _is_value(text: str) -> bool:
    return is_number(text) or moment(text) is not None


def has_header(rows: Sequence[Row], options: Options, expected: Expected | None) -> bool:
    """Whether the first row names the columns.

    A header's cells are words above numbers, or at least do not recur in their own columns.
    """
    first = [cell.casefold() for cell in rows[0]]
    body = [row for row in rows[1:] if len(row) >= extent(first)]
    # Files that were joined end to end repeat their header, and that does not make its words values.
    others = [row for row in body if list(row) != list(rows[0])]
    body = others if len(others) > _ROWS_SEEN and len(others) >= _LEAST_OTHERS * len(body) else body
    blank = {"", *(mark.casefold() for mark in (*options.na, *EXCEL_ERRORS))}
    if expected:
        known = {cell for cell in first if cell in expected.names}
        values = expected.levels | (TRUTH.keys() if any(map(is_number, first)) else set())
        if any(cell not in values and not is_number(cell) for cell in known):
            return True
        if len(known) == len(first) > 2 or (len(known) == len(first) and not body):
            return True
        if any(cell in expected.levels for cell in first):
            return False
    flagged = {str(options.label).casefold(), str(options.weight).casefold()} - {
        "first",
        "last",
        "none",
        *TRUTH,
    }
    # Each cell of the first row is a number or a date, a value that recurs below, or a word that does not.
    numbers, recurring_numbers, recurring, above_numbers, above_levels = [], 0, 0, 0, 0
    last = len(first) - 1
    named = (j for j, cell in enumerate(first) if cell in LABEL_NAMES)
    for j in sorted({*range(min(len(first), _COLUMNS_SEEN)), last, *named}):
        cell = first[j]
        below = [text for row in body if j < len(row) and (text := row[j].casefold()) not in blank]
        distinct = set(below)
        if cell in blank:
            continue
        if _is_value(rows[0][j]):
            numbers.append(plain_value(cell))
            recurring_numbers += cell in distinct
        elif cell in distinct or (distinct and any({cell, *distinct} <= set(pair) for pair in YES_NO)):
            # After other names, a last cell "y" is the label's name, even above y and n.
            if not (cell == "y" and j == last and (above_levels or above_numbers)):
                recurring += 1
        elif cell in LABEL_NAMES or cell in flagged:
            return True
        elif 2 * sum(map(_is_value, below[:_ROWS_SEEN])) > len(below[:_ROWS_SEEN]):
            above_numbers += 1
        elif 2 * len(distinct) <= len(below):
            above_levels += 1
    if expected and expected.is_nameless and not above_numbers:
        return False  # a rule need not know the table's rare words, so one of those shows no header
    if not numbers:
        looks_like_data = recurring or (expected and not above_numbers)
        return above_numbers + above_levels > recurring or not looks_like_data
    # Numbers can be names too, if they rise as years or positions do.
    counting = len(numbers) > 1 and numbers in (list(range(len(numbers))), list(range(1, len(numbers) + 1)))
    rising = all(a < b for a, b in pairwise(number for number in numbers if number is not None))
    if recurring or not rising or (recurring_numbers and not counting):
        return False
    if counting and len(numbers) > 2 and recurring_numbers < len(numbers) and first[0] == "0":
        labels = {row[last] for row in body if len(row) > last}
        if len(body) > 4 and len(labels) <= 2 and rows[0][-1] not in labels:
            return True  # pandas' default names
    return bool(above_numbers or (above_levels and len(numbers) > 2))
