"""Large delimited files, a chunk at a time through polars.

polars fills short rows in silence and has its own view of stray quotes. So it gets only chunks that are shown
to be regular; the csv module splits the others, exactly as it does a small file.
"""

import io
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from consistency.core import limits
from consistency.core.arrays import Array, Floats, blocks
from consistency.tables import numerals
from consistency.tables.frames import polars_codes
from consistency.tables.table import Field, code_type, coded

if TYPE_CHECKING:
    from consistency.tables.delimited import Dialect

CHUNK = 1 << 23
FEW = 12  # distinct values at the top of a column, up to which it is cheaper kept as codes


@dataclass
class _Column:
    """One column so far. Without a decimal mark all its cells are kept as text."""

    mark: str = ""
    numbers: Floats = field(default_factory=lambda: np.empty(0))  # with room for every line of the file
    size: int = 0
    codes: list[tuple[int, Array | slice, Array]] = field(default_factory=list)  # offset, rows, their codes
    index: dict[str, int] = field(default_factory=dict)
    exact: dict[int, Decimal] = field(default_factory=dict)

    def add_texts(self, texts: pl.Series, rows: Array | slice) -> None:
        distinct, codes = polars_codes(texts)
        known = [self.index.setdefault(text, len(self.index)) for text in distinct]
        self.codes.append((self.size, rows, np.array([*known, -1], code_type(len(self.index)))[codes]))

    def add_numbers(self, texts: pl.Series, cast: pl.Series, lengths: pl.Series) -> None:
        numbers = self.numbers[self.size : self.size + len(cast)]
        numbers[:] = cast.to_numpy()
        size = np.abs(numbers)
        longest = lengths.max()
        short = isinstance(longest, int) and longest <= numerals.SAFE_LENGTH
        if not (short and size.min() >= numerals.SAFE_SIZE and size.max() < np.inf):
            length = lengths.fill_null(0).to_numpy()
            odd = ~np.isfinite(numbers) | ((size < numerals.SAFE_SIZE) & (length > 4))
            zeros = np.flatnonzero(odd & (size == 0))
            odd[zeros] = texts.gather(zeros).str.contains("[eE1-9]").to_numpy() | (length[zeros] > 100)
            odd |= length > 100  # the limits are checked where the line can be named
            long = np.flatnonzero((length > numerals.SAFE_LENGTH) & ~odd & (size > 0))
            if len(long):
                self._keep_exact(_pointed(texts.gather(long), self.mark), cast.gather(long), long)
            if len(rows := np.flatnonzero(odd)):
                numbers[rows] = np.nan
                self.add_texts(texts.gather(rows), rows)

    def _keep_exact(self, texts: pl.Series, numbers: pl.Series, rows: Array) -> None:
        shortest = numbers.cast(pl.String)
        differ = texts != shortest
        texts, shortest, rows = texts.filter(differ), shortest.filter(differ), rows[differ.to_numpy()]
        # Two spellings of one float are the same number if they have the same significant digits.
        differ = _digits(texts) != _digits(shortest)
        rows = rows[differ.to_numpy()] + self.size
        self.exact.update(zip(rows.tolist(), map(Decimal, texts.filter(differ).to_list()), strict=True))

    def finished(self) -> Field:
        cells = Field(self.size)
        if self.index:
            codes = np.full(self.size, -1, code_type(len(self.index)))
            for offset, rows, part in self.codes:
                codes[offset:][rows] = part
            cells = coded(list(self.index), codes)
        return replace(cells, numbers=self.numbers[: self.size] if self.mark else None, exact=self.exact)


def _digits(texts: pl.Series) -> pl.Series:
    return texts.str.replace("[eE].*", "").str.replace(".", "", literal=True).str.strip_chars("+-0")


def _pointed(texts: pl.Series, mark: str) -> pl.Series:
    """Plain spellings. A point that may not be the decimal mark is spoilt, so its cell stays text."""
    if mark != ".":
        texts = texts.str.replace(".", "_", literal=True)
    return texts.str.replace(",", ".", literal=True) if mark == "," else texts


def _marks(specimens: Sequence[Sequence[str]], dialect: "Dialect") -> list[str]:
    """For each column whose top is plain numbers, their decimal mark, or "whole" if they show none."""
    given = dialect.options.decimal
    commas = dialect.delimiter == ";" or any("," in text for texts in specimens for text in texts)
    marks = []
    for texts in specimens:
        found = [numerals.numeral(text) for text in texts[:200]]
        shown = {given} if given else numerals.marks_shown(found)
        if len(shown) == 1:
            mark = shown.pop()
        elif all(n is None or n.point == n.comma for n in found):
            mark = "whole"
        else:
            mark = "" if commas else "."
        plain = sum(bool(numerals.PLAIN.fullmatch(text.replace(",", "."))) for text in texts)
        marks.append(mark if len(texts) > FEW and plain >= 0.8 * len(texts) else "")
    return marks


def read(
    data: bytes, offset: int, first: int, dialect: "Dialect", width: int, head: Sequence[Sequence[str]]
) -> tuple[Array, dict[int, Field]]:
    """Each row's line and the fields, from the byte `offset`, which starts line `first`."""
    specimens = [list(dict.fromkeys(row[j].strip() for row in head)) for j in range(width)]
    marks = _marks(specimens, dialect)
    room = min(_count(data, "\n") + 1, limits.CELLS // width)
    block = iter(np.empty((sum(map(bool, marks)), room)))  # one piece, so that joining them needs no copy
    columns = [_Column(mark, next(block) if mark else np.empty(0)) for mark in marks]
    chunks = partial(_chunks, data, offset, first, dialect, width)
    lines = [np.zeros(0, int)]
    for numbers, frame in _ahead(chunks()):
        lines.append(numbers)
        texts = frame.get_columns()
        plain = pl.DataFrame([_pointed(texts[j], mark) for j, mark in enumerate(marks) if mark])
        casts = plain.select(pl.all().cast(pl.Float64, strict=False))
        lengths = plain.select(pl.all().str.len_bytes())
        for column, series in zip(columns, texts, strict=True):
            if column.mark:
                column.add_numbers(series, casts[series.name], lengths[series.name])
            else:
                column.add_texts(series, slice(0, len(series)))
            column.size += len(series)

    def respell(j: int) -> Field:
        column = _Column()
        for _, frame in chunks():
            column.add_texts(frame.to_series(j), slice(0, len(frame)))
            column.size += len(frame)
        return column.finished()

    fields = {j: column.finished() for j, column in enumerate(columns)}
    for j, mark in enumerate(marks):
        if mark:
            fields[j] = replace(fields[j], respell=partial(respell, j), specimen=specimens[j], mark=mark)
    return np.concatenate(lines), fields


def _ahead(chunks: Iterator[tuple[Array, pl.DataFrame]]) -> Iterator[tuple[Array, pl.DataFrame]]:
    """Split the next chunk on the other core while this one is converted."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, chunks, None)
        while chunk := coming.result():
            coming = thread.submit(next, chunks, None)
            yield chunk


def _chunks(
    data: bytes, offset: int, line: int, dialect: "Dialect", width: int
) -> Iterator[tuple[Array, pl.DataFrame]]:
    schema = {str(j): pl.String for j in range(width)}
    rows = 0
    while offset < len(data):
        dialect.options.budget.check(0)
        end = _end(data, offset, CHUNK * max(1, width // 1000))
        chunk = data[offset:end]
        size = _count(chunk, "\n") + (not chunk.endswith(b"\n"))
        skipped = any(r.start < line + size and r.stop > line for r in dialect.options.skip)
        regular = None if skipped else _regular(chunk, size, dialect.delimiter, width)
        if regular is None:
            numbers, records = dialect.fitted(dialect.records(io.BytesIO(chunk), line), width, rows)
            lines, frame = np.array(numbers, int), pl.DataFrame(records, schema, orient="row")
        else:
            lines, frame = regular[0] + line, regular[1]
        rows += len(frame)
        limits.check_cells(rows, width)
        if len(frame):
            yield lines, frame
        offset, line = end, line + size


def _end(data: bytes, offset: int, size: int) -> int:
    """The end of a line about `size` bytes ahead, outside quotes."""
    end = data.find(b"\n", offset + size) + 1 or len(data)
    quotes = data.count(b'"', offset, end) if data.find(b'"', offset, end) >= 0 else 0
    while quotes % 2 and end < len(data):
        quote = data.find(b'"', end)
        if quote < 0:
            break
        after = data.find(b"\n", quote) + 1 or len(data)
        quotes, end = quotes + data.count(b'"', end, after), after
    return end


def _regular(chunk: bytes, size: int, delimiter: str, width: int) -> tuple[Array, pl.DataFrame] | None:
    """Line offsets and cells, if every line is blank or one row of the same width with tidy quotes."""
    gap, quotes = f"\\x{ord(delimiter):02x}", b'"' in chunk
    if chunk.startswith(b"\xef\xbb\xbf") or (delimiter == " " and quotes) or width < 2:
        return None
    if delimiter == " ":
        chunk = (
            _whole(chunk).str.replace_all(r"[ \t]+", " ").str.replace_all("(?m)^ | $", "").cast(pl.Binary)[0]
        )
    cell = f'(?:"(?:[^"\\n]|"")*"|[^"\\n{gap}]*)'
    if quotes and not _whole(chunk).str.contains(f"^(?:{cell}[\\n{gap}])*{cell}$")[0]:
        return None
    lines = np.arange(size)
    if len(chunk) < 2 or chunk[0] == 10:
        return None
    stop = chunk.find(b"\n")
    extra = not quotes and chunk.count(delimiter.encode(), 0, stop) == width  # a trailing separator
    schema = {str(j): pl.String for j in range(width + extra)}
    try:
        frame = pl.read_csv(chunk, has_header=False, separator=delimiter, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    if len(frame) != size or (extra and frame.to_series(width).null_count() < size):
        return None
    gaps = _count(chunk, delimiter)
    if quotes and gaps != size * (width - 1):
        gaps -= sum(frame.select(pl.all().str.count_matches(delimiter, literal=True).sum()).row(0))
    frame = frame.drop(str(width)) if extra else frame
    if delimiter != " " and b" " in chunk:
        frame = frame.select(pl.all().str.strip_chars(" "))
    empty = 0
    # Only a row whose first cell has no letter or digit can be blank or a drawn line.
    if not (plain := frame.to_series(0).str.contains("[0-9A-Za-z]").fill_null(False)).all():
        filled = frame.select(
            plain | pl.any_horizontal(pl.all().str.contains("[0-9A-Za-z]").fill_null(False))
        )
        ends = np.append(np.flatnonzero(np.frombuffer(chunk, np.uint8) == 10), len(chunk))[:size]
        blank = np.diff(ends, prepend=-1) == 1
        if not np.array_equal(blank, ~filled.to_series().to_numpy()):
            return None
        frame, lines, empty = frame.filter(~blank), lines[~blank], int(blank.sum())
    return (lines, frame) if gaps == (size - empty) * (width - 1 + extra) else None


def _count(data: bytes, character: str) -> int:
    """As `bytes.count`, but vectorised."""
    octets = np.frombuffer(data, np.uint8)
    return sum(int(np.count_nonzero(octets[b] == ord(character))) for b in blocks(len(octets), 1, 1 << 18))


def _whole(chunk: bytes) -> pl.Series:
    return pl.Series([chunk]).cast(pl.String)
