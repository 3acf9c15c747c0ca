"""Splits the rows of a large delimited file through polars, and converts plain numbers on the way.

The rows are regular and free of quotes by now, so polars decides nothing about the file. The decimal mark
tried on a column is only a bet: `Field.mark` says which it was, and `Field.respell` gives the texts back.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial

import numpy as np
import polars as pl

from consistency.core import limits
from consistency.core.arrays import Array, Floats, blocks
from consistency.core.spelling import PLAIN
from consistency.tables.cells import numerals
from consistency.tables.cells.table import Field, code_type, coded
from consistency.tables.formats.quoting import BREAK, Unquoted

FEW = 12  # a column that starts with at most this many distinct values is cheaper kept as codes
_PLAIN_SHARE = 0.8  # a column is converted to numbers if this share of its first values are plain ones
_TEXTS_SEEN = 200
_LONG = 100  # characters, beyond which a number stays text, so that a limit can name its line
_FIRST_NAME = 0x10000  # columns are named by characters from here on, none of which can be a delimiter
Chunks = Callable[[], Iterator[tuple[Array, bytes]]]
Frame = tuple[Array, pl.DataFrame, bool]  # the rows' lines, their cells, and whether any has a space


@dataclass
class _Column:
    """One column so far. Without a decimal mark all its cells are kept as text."""

    mark: str = ""
    numbers: Floats = field(default_factory=lambda: np.empty(0))  # with room for every line of the file
    size: int = 0
    codes: list[tuple[int, Array | slice, Array]] = field(default_factory=list)  # offset, rows, their codes
    index: dict[str, int] = field(default_factory=dict)
    exact: dict[int, Decimal] = field(default_factory=dict)
    has_empty_cells: bool = False
    has_leading_zeros: bool = False
    widths: set[object] = field(default_factory=set)  # the least and the most, in each chunk

    def add_texts(self, texts: pl.Series, rows: Array | slice) -> None:
        distinct = texts.drop_nulls().unique(maintain_order=True)
        codes = texts.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        known = [self.index.setdefault(text, len(self.index)) for text in distinct.to_list()]
        self.has_empty_cells |= texts.has_nulls()
        self.codes.append((self.size, rows, np.array([*known, -1], code_type(len(self.index)))[codes]))

    def add_numbers(self, texts: pl.Series, cast: pl.Series, lengths: pl.Series) -> None:
        numbers = self.numbers[self.size : self.size + len(cast)]
        numbers[:] = cast.to_numpy()
        size = np.abs(numbers)
        longest = lengths.max()
        if longest is not None:
            self._note_leading_zeros(texts, numbers, lengths.to_numpy())
        short = isinstance(longest, int) and longest <= numerals.SAFE_LENGTH
        if not (short and size.min() >= numerals.SAFE_SIZE and size.max() < np.inf):
            length = lengths.fill_null(0).to_numpy()
            odd = ~np.isfinite(numbers) | ((size < numerals.SAFE_SIZE) & (length > numerals.SHORT_ZERO))
            zeros = np.flatnonzero(odd & (size == 0))
            odd[zeros] = texts.gather(zeros).str.contains("[eE1-9]").to_numpy() | (length[zeros] > _LONG)
            odd |= length > _LONG
            long = np.flatnonzero((length > numerals.SAFE_LENGTH) & ~odd & (size > 0))
            if len(long):
                self._keep_exact(_pointed(texts.gather(long), self.mark), cast.gather(long), long)
            if len(rows := np.flatnonzero(odd)):
                numbers[rows] = np.nan
                self.add_texts(texts.gather(rows), rows)

    def _note_leading_zeros(self, texts: pl.Series, numbers: Floats, lengths: Array) -> None:
        """Zeros that pad every number to one width need no second look at the texts."""
        self.widths |= {np.fmin.reduce(lengths), np.fmax.reduce(lengths)}
        # Below 1, a number of the usual kind starts with a zero too.
        suspects = (numbers >= 1) | (
            (numbers == 0) & (lengths > 1) if self.mark == numerals.NO_MARK else False
        )
        if not self.has_leading_zeros and suspects.any():
            self.has_leading_zeros = bool(texts.str.starts_with("0").filter(suspects).any())

    def _keep_exact(self, texts: pl.Series, numbers: pl.Series, rows: Array) -> None:
        shortest = numbers.cast(pl.String)
        differ = texts != shortest
        texts, shortest, rows = texts.filter(differ), shortest.filter(differ), rows[differ.to_numpy()]
        # Two spellings of one float are the same number if they have the same significant digits.
        differ = _digits(texts) != _digits(shortest)
        rows = rows[differ.to_numpy()] + self.size
        self.exact.update(zip(rows.tolist(), map(Decimal, texts.filter(differ).to_list()), strict=True))

    def finished(self, unquoted: Unquoted) -> Field:
        cells = Field(self.size)
        if self.index:
            codes = np.full(self.size, -1, code_type(len(self.index)))
            for offset, rows, part in self.codes:
                codes[offset:][rows] = part
            cells = coded(list(map(unquoted.cell, self.index)), codes)
        numbers, marks = self.numbers[: self.size] if self.mark else None, ("",) * self.has_empty_cells
        stored = cells.stored._replace(type="text" if self.mark else "", marks=marks)
        is_padded = self.has_leading_zeros and len(self.widths) > 1
        return replace(cells, numbers=numbers, exact=self.exact, stored=stored, has_leading_zeros=is_padded)


def _digits(texts: pl.Series) -> pl.Series:
    return texts.str.replace("[eE].*", "").str.replace(".", "", literal=True).str.strip_chars("+-0")


def _pointed(texts: pl.Series, mark: str) -> pl.Series:
    """The texts with a point for their decimal mark.

    Plain spellings. A point that may not be the decimal mark is spoilt, so its cell stays text.
    """
    if mark != ".":
        texts = texts.str.replace(".", "_", literal=True)
    return texts.str.replace(",", ".", literal=True) if mark == "," else texts


def _marks(specimens: Sequence[Sequence[str]], delimiter: str, given: str | None) -> list[str]:
    """For each column whose top is plain numbers, the decimal mark to try on it."""
    commas = delimiter == ";" or any("," in text for texts in specimens for text in texts)
    marks = []
    for texts in specimens:
        found = [numerals.numeral(text) for text in texts[:_TEXTS_SEEN]]
        mark = given or numerals.decimal_mark(found) or ("" if commas else ".")
        plain = sum(bool(PLAIN.fullmatch(text.replace(",", "."))) for text in texts)
        marks.append(mark if len(texts) > FEW and plain >= _PLAIN_SHARE * len(texts) else "")
    return marks


def read(
    chunks: Chunks, unquoted: Unquoted, top: Sequence[Sequence[str]], decimal: str | None
) -> tuple[Array, list[Field]]:
    """Each row's line, and the fields. `top` has the first cells of each column."""
    specimens = [[unquoted.cell(text).strip() for text in dict.fromkeys(cells)] for cells in top]
    marks, width = _marks(specimens, unquoted.delimiter, decimal), len(top)
    octets = np.frombuffer(unquoted.text, np.uint8)
    breaks = sum(int(np.count_nonzero(octets[block] == BREAK)) for block in blocks(len(octets), 1))
    # One piece of memory, so that joining the columns needs no copy.
    room = iter(np.empty((sum(map(bool, marks)), min(breaks + 1, limits.CELLS // width))))
    columns = [_Column(mark, next(room) if mark else np.empty(0)) for mark in marks]
    lines = [np.zeros(0, int)]
    for numbers, frame, padded in _ahead(_frames(chunks, unquoted.delimiter, width)):
        lines.append(numbers)
        texts = frame.get_columns()
        texts = [
            s.str.strip_chars(" ") if padded and mark else s for s, mark in zip(texts, marks, strict=True)
        ]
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
        for _, frame, _ in _frames(chunks, unquoted.delimiter, width):
            column.add_texts(frame.to_series(j), slice(0, len(frame)))
            column.size += len(frame)
        return column.finished(unquoted)

    fields = [column.finished(unquoted) for column in columns]
    for j, mark in enumerate(marks):
        if mark:
            fields[j] = replace(fields[j], respell=partial(respell, j), specimen=specimens[j], mark=mark)
    return np.concatenate(lines), fields


def _frames(chunks: Chunks, delimiter: str, width: int) -> Iterator[Frame]:
    # With a header of its own, no chunk's first row is taken for a byte-order mark or for the width.
    schema = {chr(_FIRST_NAME + j): pl.String for j in range(width)}
    header = delimiter.join(schema).encode() + b"\n"
    for lines, rows in chunks():
        if len(lines):
            frame = pl.read_csv(
                header + rows, separator=delimiter, quote_char=None, schema=schema, truncate_ragged_lines=True
            )
            yield lines, frame, b" " in rows


def _ahead(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Split the next chunk on the other core while this one is converted."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, frames, None)
        while frame := coming.result():
            coming = thread.submit(next, frames, None)
            yield frame
