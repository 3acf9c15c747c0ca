"""A table's rows and its reading, in words."""

import json
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from decimal import Context
from typing import Any

import numpy as np

from consistency.core.arrays import Indices
from consistency.core.derived import is_quotient
from consistency.core.errors import counted, listing, plural, printable, quoted, shortened
from consistency.core.numbers import number_text
from consistency.core.sample import Sample
from consistency.core.weights import amount_text

_QUOTIENT = Context(prec=6)
MOST_ROWS = 16
MOST_COLUMNS = 10
_MOST_COLUMNS_IN_TEXT = 20
# These widths are in characters. A narrower terminal lowers the first two, but not below the third.
WIDEST, _WIDEST_TABLE, _NARROWEST, _WIDEST_CELL = 110, 130, 40, 30


def joined(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def summary(sample: Sample, sides: str = "") -> str:
    """Every guess made in reading the table, in one line."""
    if (whole := sample.origin.whole) and whole.summary:
        return whole.summary
    rows, positives = (whole.rows, whole.counts[-1]) if whole else (len(sample), sample.positives)
    counts = {name: flag for flag, name in sample.origin.counts}
    kinds = Counter(c.unit or str(c.kind) for c in sample.columns if c.name not in counts)
    columns = joined([f"{count:,} {kind}" for kind, count in kinds.items()])
    columns += " columns" if kinds.total() > 1 else " column" if kinds else "no other column"
    labels = sample.labels
    positive = f"positive {listing(labels.positive)}" if labels.positive else "no positive label"
    if labels.every:
        sides = f"{counted(len(labels.every), 'label')} kept apart: {listing(labels.every)}"
    sides = sides or f"{positive} ({counted(positives, 'row')})"
    shape = f"{printable(sample.origin.source)}: {counted(rows, 'row')}, {columns}"
    outcomes = ", ".join(f"{flag} {quoted(name)}" for name, flag in counts.items())
    return "; ".join([shape, outcomes or f"label {quoted(labels.name)}, {sides}", *sample.origin.notes])


def chosen(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The table flags that have a value."""
    return {key: value for key, value in flags.items() if value not in (None, [], ())}


def choices_text(flags: Mapping[str, Any], between: str) -> list[str]:
    return [k + between + json.dumps(v, ensure_ascii=False, default=str) for k, v in chosen(flags).items()]


def positions(sample: Sample, row_ids: Sequence[int]) -> Indices:
    return np.searchsorted(sample.row_ids, np.array(row_ids, np.intp))


def named(sample: Sample, rows: Indices, most: int = 8) -> str:
    """Some rows by name, as in `lines 17 and 203`."""
    noun = sample.place(0)[0]
    numbers = [str(sample.place(row_id)[1]) for row_id in np.sort(sample.row_ids[rows])[:most].tolist()]
    more = [f"{len(rows) - most:,} more"] if len(rows) > most else []
    return f"{plural(noun, len(rows))} {joined(numbers + more)}"


def row_table(
    sample: Sample, rows: Indices, prefer: Sequence[int] = (), most: int = MOST_ROWS, wide: int = MOST_COLUMNS
) -> tuple[list[list[str]], str]:
    """A header and cells for some rows, and a note on what did not fit."""
    shown, columns = rows[:most], list(range(len(sample.columns)))
    if len(columns) > wide:
        cells = np.nan_to_num(sample.rows(shown), nan=np.inf)
        varying = np.flatnonzero((cells != cells[:1]).any(axis=0)).tolist()
        columns = sorted(list(dict.fromkeys([*prefer, *(varying or columns)]))[:wide])
    names = [
        c.derivation.expression if c.derivation else c.name for c in (sample.columns[j] for j in columns)
    ]
    table = [[sample.place(0)[0], *names, sample.labels.name]]
    for row in shown.tolist():
        place = sample.place(int(sample.row_ids[row]))[1]
        table.append([str(place), *(_cell(sample, row, j) for j in columns), str(sample.label_of(row))])
    if sample.weights:
        weights = (amount_text(sample.amount(cost), longest=1) for cost in sample.costs[shown].tolist())
        table = [[*cells, weight] for cells, weight in zip(table, ["(weight)", *weights], strict=True)]
    if sample.origin.whole and sample.origin.lines is None:  # Such a table has no order.
        table = [cells[1:] for cells in table]
    hidden = [(len(rows) - len(shown), "more row"), (len(sample.columns) - len(columns), "more column")]
    note = joined([counted(count, noun) for count, noun in hidden if count])
    return table, note and f"and {note}"


def _cell(sample: Sample, row: int, j: int) -> str:
    """A cell as text. A quotient's last digits are not its own, so it is rounded."""
    value = sample.value(row, j)
    if value is None or not is_quotient(sample.columns[j]) or (short := _QUOTIENT.plus(value)) == value:
        return sample.text(row, j)
    return f"≈{number_text(short)}"


def aligned(table: Sequence[Sequence[str]], *, left: bool = False) -> list[str]:
    def clipped(cell: str) -> str:
        return printable(cell) if left else shortened(cell, _WIDEST_CELL)

    cells = [list(map(clipped, row)) for row in table]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    pad = str.ljust if left else str.rjust
    return ["  " + "  ".join(map(pad, row, widths)).rstrip() for row in cells]


def rows_text(sample: Sample, rows: Indices, prefer: Sequence[int] = (), most: int = MOST_ROWS) -> list[str]:
    """Some rows as a table of text, with as many columns as fit on a line."""
    for wide in range(min(len(sample.columns), _MOST_COLUMNS_IN_TEXT), 0, -1):
        table, note = row_table(sample, rows, prefer, most, wide)
        if fits(lines := aligned(table)):
            break
    return [*lines, f"  … {note}"] if note else lines


def fits(table_lines: Sequence[str]) -> bool:
    return max(map(len, table_lines)) <= line_width(_WIDEST_TABLE)


def line_width(most: int = WIDEST) -> int:
    terminal = shutil.get_terminal_size().columns - 1 if sys.stdout.isatty() else most
    return min(most, max(_NARROWEST, terminal))


def wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, line_width(), break_on_hyphens=False, break_long_words=False)


def paragraphs_text(paragraphs: Iterable[Sequence[str]]) -> str:
    """Lists of lines, with a blank line between those that are not empty."""
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)
