"""Delimited text: its dialect, and its rows as the csv module splits them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from consistency.core import limits
from consistency.core.errors import InputError
from consistency.tables import layout
from consistency.tables.layout import Expected
from consistency.tables.options import Options
from consistency.tables.table import Table, text_field

LARGE = 1_500_000  # bytes at which importing polars pays
WIDE = 400  # columns beyond which its cost for each one raises that size
_CANDIDATES = "\t;|,"  # on a tie the comma loses, since it is also a decimal mark
_RULE = re.compile(r"(?=.*[-=_]{3})[-=_+|: ]++|```[a-z]*")
Record = tuple[int, list[str]]


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    options: Options
    keeps_empty: bool = False  # new rows may have nothing but missing cells

    def records(self, lines: Iterable[bytes], first: int = 1, strict: bool = True) -> Iterator[Record]:
        """The rows that are not blank, each with the line on which it starts."""
        reader = csv.reader(
            self._texts(lines, first), delimiter=self.delimiter, skipinitialspace=True, strict=strict
        )
        line = first
        try:
            for row in reader:
                if row and (not _is_blank(row) or (self.keeps_empty and len(row) > 1 and not any(row))):
                    yield line, row
                line = first + reader.line_num
        except csv.Error as error:
            fault = "has a quote that is never closed, or text after a closing quote"
            if "limit" in str(error):
                fault = f"has an unclosed quote, or a cell of over {csv.field_size_limit():,} characters"
            raise InputError(
                f"Line {line} {fault}. Correct it, or leave it out with --skip {line}."
            ) from None

    def _texts(self, lines: Iterable[bytes], first: int) -> Iterator[str]:
        padded = re.compile(f'" +(?={re.escape(self.delimiter)}|$)')
        for number, line in enumerate(lines, first):
            if not number % 256 or len(line) > 10_000:
                self.options.budget.check(0)
            text = "\n" if self.options.skip and self.options.skips(number) else line.decode()
            if len(text) > limits.COLUMNS and self.delimiter != " ":
                limits.check_cells(1, text.count(self.delimiter))
            if self.delimiter == " ":
                yield text.replace("\t", " ").strip() + "\n"
            elif '" ' in text:
                yield _unpadded(text, padded)
            else:
                yield text

    def fitted(
        self, records: Iterable[Record], width: int, before: int = 0
    ) -> tuple[list[int], list[list[str]]]:
        """Lines and rows, every row of this width. `before` rows have been read already."""
        lines, rows = [], []
        for line, row in records:
            if len(row) != width:
                if len(row) < width or layout.extent(row) > width:
                    if row[0].startswith("# " if len(row) > 1 else "#"):
                        continue
                    layout.ragged(line, row, width)
                del row[width:]
            lines.append(line)
            rows.append(row)
            if (before + len(rows)) * width > limits.CELLS:
                limits.check_cells(before + len(rows), width)
        return lines, rows


def _unpadded(text: str, padded: re.Pattern[str]) -> str:
    """Drop spaces after closing quotes, which are those with an odd number of quotes before them."""
    parts, start, quotes = [], 0, 0
    for found in padded.finditer(text):
        quotes += text.count('"', start, found.end())
        parts.append(text[start : found.end() if quotes % 2 else found.start() + 1])
        start = found.end()
    return "".join(parts) + text[start:]


def _is_blank(row: Sequence[str]) -> bool:
    """Whether the row is empty, or only a line drawn across the table."""
    if row[0][:1].isalnum():
        return False
    cells = [cell for cell in map(str.strip, row) if cell]
    return all(map(_RULE.fullmatch, cells))


def _head(records: Iterator[Record]) -> list[Record]:
    head, cells = [], 0
    for record in records:
        head.append(record)
        cells += len(record[1])
        if len(head) >= layout.HEAD or (cells > 200_000 and len(head) >= 10):
            break
    return head


def _delimiter(data: bytes, options: Options, expected: Expected | None) -> str:
    """The delimiter that gives most rows the same width."""
    end = data.find(b"\n", 1 << 16)
    for _ in range(5):  # the rows of a wide table are longer than that
        end = data.find(b"\n", end + 1) if 0 < end < 1 << 22 else end
    start = data[: end if end > 0 else len(data)]
    scores, widths = {}, {}
    for delimiter in _CANDIDATES + " ":
        if delimiter.encode() not in start:
            continue
        try:
            head = _head(Dialect(delimiter, options).records(io.BytesIO(start), strict=False))
        except InputError:  # reading with the chosen one will say what is wrong
            continue
        rows = [row for _, row in head if not row[0].startswith("#")] or [row for _, row in head]
        counts = Counter(len(row) for row in rows if len(row) > 1)
        if counts:
            widths[delimiter], number = counts.most_common(1)[0]
            # Where some rows end in a delimiter, they still agree with the others.
            number = max(number, *Counter(n for row in rows if (n := layout.extent(row)) > 1).values(), 0)
            scores[delimiter] = number / len(rows)
    if expected and 1 in expected.widths:  # the new rows may well be one column, with spaces in its cells
        if scores.get(" ") != 1 or widths[" "] not in expected.widths:
            scores.pop(" ", None)
        if max(scores.values(), default=0) < 0.5:
            return "\x1f"
    best = max((d for d in scores if d != " "), key=scores.__getitem__, default=",")
    return " " if scores.get(best, 0) < min(0.6, scores.get(" ", 0)) and scores[" "] >= 0.4 else best


def _own_names(data: bytes, line: int, dialect: Dialect, found: layout.Layout) -> list[str]:
    """The header as a loader splits it that does not skip spaces."""
    texts = (raw.decode() for raw in islice(io.BytesIO(data), line - 1, None))
    try:
        cells = next(csv.reader(texts, delimiter=dialect.delimiter))[: len(found.names)]
    except csv.Error:
        return []
    return cells if dialect.delimiter != " " and len(cells) == len(found.names) else []


def read(data: bytes, options: Options, expected: Expected | None) -> Table:
    """`data` is UTF-8 with line feeds."""
    delimiter = options.delimiter or ("\t" if options.format == "tsv" else None)
    if declared := re.match(rb'"?sep=([\t -~])"?[,;]*\n', data):  # Excel's own hint
        delimiter = delimiter or declared[1].decode()
        options = replace(options, skip=(*options.skip, range(1, 2)))
    dialect = Dialect(delimiter or _delimiter(data, options, expected), options)
    head = _head(dialect.records(io.BytesIO(data)))
    found = layout.find([row for _, row in head], [line for line, _ in head], options, expected)
    width = len(found.names) + found.row_names
    first = head[found.start][0] if found.start < len(head) else data.count(b"\n") + 2
    if expected and found.header:  # the first of the new rows may be empty, and so not in the head
        line, names = head[found.start - 1]
        first = line + 1 + sum(name.count("\n") for name in names)
    stream = io.BytesIO(data)
    for _ in range(first - 1):
        stream.readline()
    dialect = replace(dialect, keeps_empty=expected is not None)
    if len(data) > limits.CELLS and b'"' not in data and b"\n\n" not in data:
        limits.check_cells(data.count(b"\n") - first, width)
    if len(data) >= LARGE * max(1, width // WIDE):
        from consistency.tables import large

        specimens = dialect.fitted(head[found.start :], width)[1]
        lines, fields = large.read(data, stream.tell(), first, dialect, width, specimens)
    else:
        numbers, rows = dialect.fitted(dialect.records(stream, first), width)
        lines, fields = np.array(numbers, int), {}
        for j, cells in enumerate(zip(*rows, strict=True) if rows else [()] * width):
            options.budget.check(0)
            fields[j] = text_field(cells)
    if found.row_names:
        fields = {j - 1: cells for j, cells in fields.items() if j}
    return Table(
        found.names,
        len(lines),
        fields,
        named=found.header,
        lines=lines,
        header=found.header,
        delimiter=dialect.delimiter,
        notes=found.notes,
        own_names=_own_names(data, head[found.start - 1][0], dialect, found) if found.header else (),
    )
