"""What every reader returns: columns of cells whose meaning is still open."""

import dataclasses
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np

from consistency.core import limits, sparse
from consistency.core.arrays import Array, Bools, Floats, Indices
from consistency.core.budget import Budget
from consistency.core.digest import Exact
from consistency.core.errors import BadCell, InputError, quoted
from consistency.core.numbers import decimal, number_text
from consistency.core.sample import MARK_WORDS, MARKS, Cells, Column, Stored
from consistency.core.sparse import Matrix
from consistency.core.spelling import plain_value
from consistency.tables.cells import numerals
from consistency.tables.options import Options


@dataclass(frozen=True, eq=False)
class Field:
    """One column, as its source holds it.

    A cell is `texts[code]`. Where the code is -1 it is in `numbers`, and where that is NaN it is missing.

    Either array is None if it would hold nothing. Every text is trimmed and occurs in some row.
    """

    size: int
    numbers: Floats | None = None
    codes: Array | None = None
    texts: Sequence[str] = ()
    exact: dict[int, Decimal] = dataclasses.field(default_factory=dict)
    unit: str = ""
    declared: bool = False  # the source says that the texts are categories
    literal: bool = False  # the source says that "NA" or an empty text may be a category
    keeps_na: bool = False  # a flag says that words such as NA are values here
    is_ordered: bool = False  # the texts are in the order that the source declares
    has_leading_zeros: bool = False  # some of the `numbers` were written with them, and in several widths
    scalar: type = float  # what the numbers were in Python
    objects: Sequence[Any] = ()  # what each text was in Python, if not text
    stored: Stored = Stored()  # noqa: RUF009
    # Large files keep no text for their plain numbers. They can fetch it, and show some as a specimen.
    respell: Callable[[], "Field"] | None = None
    specimen: Sequence[str] = ()
    mark: str = ""  # the decimal mark that they were read with

    @property
    def has_numbers(self) -> bool:
        return self.numbers is not None and not np.isnan(self.numbers).all()

    def take(self, rows: Indices) -> "Field":
        respell, exact = self.respell, self.exact
        taken = replace(
            self,
            size=len(rows),
            numbers=None if self.numbers is None else self.numbers[rows],
            codes=None if self.codes is None else self.codes[rows],
            exact={i: exact[row] for i, row in enumerate(rows.tolist()) if row in exact} if exact else {},
            respell=(lambda: respell().take(rows)) if respell else None,
        )
        return taken._keeping(taken.counts() > 0)

    def expanded(self, places: Array) -> "Field":
        """The column whose rows hold the cells at these places of this one, or a gap for −1."""
        padded = replace(
            self,
            size=self.size + 1,
            numbers=None if self.numbers is None else np.append(self.numbers, np.nan),
            codes=None if self.codes is None else np.append(self.codes, np.int8(-1)),
        )
        return padded.take(np.asarray(places, np.intp))

    def as_categories(self, places: Array) -> "Field":
        """The column whose declared categories are these cells, in their order."""
        levels = self.as_text()
        codes = np.zeros(0, int) if levels.codes is None else levels.codes
        order = list(dict.fromkeys(codes[codes >= 0].tolist()))
        ordered = replace(
            levels,
            codes=np.append(np.argsort(order), -1).astype(codes.dtype)[codes] if order else None,
            texts=[levels.texts[code] for code in order],
            objects=[levels.objects[code] for code in order] if levels.objects else (),
        )
        return replace(ordered.expanded(places), declared=True, is_ordered=True)

    def with_gaps(self, gaps: Bools) -> "Field":
        """The longer column that has these cells wherever it has no gap."""
        return self.expanded(np.where(gaps, -1, np.cumsum(~gaps) - 1))

    def zoned(self) -> "Field":
        return replace(self, stored=self.stored._replace(zoned=True))

    def counts(self) -> Array:
        if self.codes is None:
            return np.zeros(0, int)
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.texts))

    def _keeping(self, kept: Bools) -> "Field":
        if self.codes is None or kept.all():
            return self
        at = np.flatnonzero(kept).tolist()
        codes = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1).astype(self.codes.dtype)[self.codes]
        objects = [self.objects[i] for i in at] if self.objects else ()
        return replace(self, codes=codes if at else None, texts=[self.texts[i] for i in at], objects=objects)

    def without(self, marks: Collection[str]) -> "Field":
        """The same cells, with the empty ones and those that bear a mark made missing."""
        values = MARKS if self.literal else MARK_WORDS if self.keeps_na else ()
        words = {mark.casefold() for mark in marks if mark not in values}
        if not self.literal:
            words.add("")
        numbers = {value for mark in marks if (value := plain_value(mark)) is not None}
        cleared, seen = self, list(self.stored.marks or ())
        if numbers or not words.isdisjoint(map(str.casefold, self.texts)):
            kept = [
                t.casefold() not in words and not (numbers and plain_value(t) in numbers) for t in self.texts
            ]
            cleared = self._keeping(np.array(kept, bool))
            seen += [text for text, is_kept in zip(self.texts, kept, strict=True) if not is_kept]
        if numbers and self.numbers is not None:
            marked = np.isin(self.numbers, [float(n) for n in numbers if decimal(float(n)) == n])
            marked[list(self.exact)] = [value in numbers for value in self.exact.values()]
            exact = {row: value for row, value in self.exact.items() if value not in numbers}
            cleared = replace(cleared, numbers=np.where(marked, np.nan, self.numbers), exact=exact)
            seen += [number_text(decimal(value)) for value in np.unique(self.numbers[marked]).tolist()]
        if seen or self.texts:
            cleared = replace(cleared, stored=self.stored._replace(marks=tuple(sorted(set(seen)))))
        respell = self.respell
        return replace(cleared, respell=lambda: respell().without(marks)) if respell else cleared

    def gaps(self) -> Bools:
        gaps = np.ones(self.size, bool) if self.numbers is None else np.isnan(self.numbers)
        return gaps if self.codes is None else gaps & (self.codes < 0)

    def empty_cells(self) -> Bools:
        is_blank = self.codes == self.texts.index("") if "" in self.texts else False
        return self.gaps() | is_blank

    def spread(self, values: Sequence[float] | Array) -> Floats:
        """Each row's number, given one for each text."""
        if self.codes is None:
            return np.full(self.size, np.nan) if self.numbers is None else self.numbers
        cells = np.append(np.asarray(values, float), np.nan)[self.codes]
        return cells if self.numbers is None else np.where(self.codes < 0, self.numbers, cells)

    def by_row(self, values: Mapping[int, Decimal]) -> dict[int, Decimal]:
        """Values that are given for some of the texts, for each row that holds one of those."""
        if not values or self.codes is None:
            return {}
        rows = np.flatnonzero(np.isin(self.codes, list(values)))
        return dict(zip(rows.tolist(), map(values.__getitem__, self.codes[rows].tolist()), strict=True))

    def as_text(self) -> "Field":
        """The same cells, with the numbers spelled out."""
        if self.respell:
            return self.respell()
        if self.numbers is None:
            return self
        ordinary = ~np.isnan(self.numbers)
        ordinary[list(self.exact)] = False
        distinct, inverse = np.unique(self.numbers[ordinary], return_inverse=True)
        values = [*map(decimal, distinct.tolist()), *self.exact.values()]
        codes = np.full(self.size, -1) if self.codes is None else self.codes.astype(int)
        codes[ordinary] = inverse + len(self.texts)
        codes[list(self.exact)] = np.arange(len(distinct), len(values)) + len(self.texts)
        spell = Column("", unit=self.unit).text
        texts = [spell(value) if value.is_finite() else str(float(value)) for value in values]
        objects = texts if self.unit else [self.scalar(v) if v.is_finite() else float(v) for v in values]
        spelled = coded([*self.texts, *texts], codes, [*(self.objects or self.texts), *objects])
        own_type = self.stored.type or self.unit or ("float64" if self.scalar is float else "")
        kind = "" if self.texts else own_type
        return replace(spelled, stored=self.stored._replace(type=kind))

    def row_of(self, text: str) -> int:
        if self.codes is None or text not in self.texts:
            return 0
        return int(np.argmax(self.codes == self.texts.index(text)))


def code_type(count: int) -> Any:
    return np.min_scalar_type(-count - 1)


def coded(texts: Sequence[str], codes: Array, objects: Sequence[Any] = ()) -> Field:
    """A field from texts that may be padded, may repeat, and may write an accent apart from its letter."""
    trimmed = list(map(str.strip, texts))
    if not all(map(str.isascii, trimmed)):
        trimmed = [normalize("NFC", text) for text in trimmed]
    distinct = list(dict.fromkeys(trimmed))
    if len(distinct) < len(trimmed):
        index = {text: i for i, text in enumerate(distinct)}
        codes = np.array([*map(index.__getitem__, trimmed), -1])[codes]
        first = dict(zip(reversed(trimmed), reversed(objects), strict=False))
        objects = [first[text] for text in distinct] if objects else ()
    stored = Stored() if trimmed == list(texts) else Stored(padded=True, padding=_padding(texts))
    codes = codes.astype(code_type(len(distinct)))
    return Field(len(codes), None, codes, distinct, objects=objects, stored=stored)


def _padding(texts: Iterable[str]) -> str:
    around = (text.replace(text.strip(), "", 1) for text in texts)
    return "".join(sorted({" ", *"".join(around)}))


def bool_field(values: Bools) -> Field:
    seen = [value for value in (False, True) if (values == value).any()]
    codes = values.astype(np.int8) if len(seen) == 2 else np.zeros(len(values), np.int8)
    return Field(len(values), None, codes, list(map(str, seen)), objects=seen, stored=Stored(type="bool"))


def text_field(cells: Sequence[str], spell: Callable[[str], str] = str) -> Field:
    """`spell` turns each distinct cell into its text."""
    distinct = list(dict.fromkeys(cells))
    if len(distinct) == len(cells):
        return coded(list(map(spell, distinct)), np.arange(len(cells)))
    index = {text: i for i, text in enumerate(distinct)}
    return coded(list(map(spell, distinct)), np.fromiter(map(index.__getitem__, cells), np.int32, len(cells)))


@dataclass(frozen=True, eq=False)
class Table:
    """A source's columns, before any is given a meaning.

    `matrix`, if there is one, holds every column that `fields` does not, and is used without a copy.
    """

    names: Sequence[str]
    size: int
    fields: dict[int, Field]
    matrix: Matrix | None = None
    original: Matrix | None = None  # the matrix as it was given, if that was not float64
    named: bool = True
    source: str = "data"
    lines: Array | None = None
    label: int | None = None  # where the format puts it
    header: bool | None = None  # None if the source cannot have a header row
    from_file: bool = False
    sparse: bool = False  # a column that is not there is zero
    delimiter: str = ""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    own_names: Sequence[Any] = ()  # as the frame or the header has them
    # Why a column cannot be read, if it is used.
    unreadable: Mapping[int, str] = dataclasses.field(default_factory=dict)
    left_out: Collection[int] = ()  # columns that are neither features nor the label, unless a flag says so
    layout: Mapping[str, Any] | None = None
    exact: Exact = dataclasses.field(default_factory=dict)  # the matrix's long numbers
    drawn_rows: Mapping[int, int] = dataclasses.field(default_factory=dict)  # by line: their longest cell
    weights: Field | None = None  # what the format says that each row weighs
    engine: str = ""  # the one that the rows were fetched from
    is_ordered: bool = True  # If not, a row's position says nothing to the user.
    # A quicker form of `texts`, if the reader has one.
    row_texts: Callable[[Indices], list[list[str]]] | None = None

    def field(self, column: int) -> Field:
        if column in self.unreadable:
            raise InputError(self.unreadable[column])
        if self.matrix is None or column in self.fields:
            return self.fields[column]
        cells = self._matrix_cells.column(column)
        if self.original is not None and self.original.dtype == bool:
            return bool_field(cells != 0)
        whole = self.original is not None and self.original.dtype.kind != "f"
        return Field(self.size, cells, exact=dict(self.exact.get(column, {})), scalar=int if whole else float)

    def keeping_na(self, columns: Collection[int]) -> "Table":
        kept = {j: replace(self.fields[j], keeps_na=True) for j in columns if j in self.fields}
        return replace(self, fields=self.fields | kept) if kept else self

    @cached_property
    def _matrix_cells(self) -> Cells:
        return Cells((), self.matrix, {})

    def with_numbers(self, rows: Indices, columns: Indices, texts: Sequence[str], budget: Budget) -> "Table":
        """This table, with a matrix of these plain numbers and otherwise zeros."""
        try:
            values, long = numerals.floats(texts, budget)
        except BadCell as cell:
            at = texts.index(cell.text)
            raise self.fault(rows[at], self.names[columns[at]], cell) from None
        exact: dict[int, dict[int, Decimal]] = {}
        for at, value in long.items():
            exact.setdefault(int(columns[at]), {})[int(rows[at])] = value
        return replace(
            self, matrix=sparse.stored(rows, columns, values, (self.size, len(self.names))), exact=exact
        )

    def described(self, column: Column, position: int) -> Column:
        """The column, with what the source calls it if that is not its name here."""
        stored = column.stored
        if self.original is not None and self.original.dtype.type in (np.float16, np.float32):
            stored = stored._replace(type=self.original.dtype.name)
        elif isinstance(self.original, np.ndarray) and self.original.dtype.kind != "f":
            stored = stored._replace(type="exact")
        own = self.own_names[position] if self.own_names else column.name
        if self.header and own.strip() and own != column.name:
            # A loader that keeps the spaces in a header keeps those in the cells too.
            stored = stored._replace(padded=True, padded_name=True, padding=stored.padding or " ")
        elif not self.header and not (isinstance(own, str) and own == column.name):
            stored = stored._replace(name=own)
        if self.from_file and stored.type == "text":  # a loader makes numbers or dates of it
            stored = stored._replace(type="exact" if column.holds_numbers and not column.unit else "")
        return column if stored is column.stored else replace(column, stored=stored)

    def texts(self, rows: Indices) -> list[list[str]]:
        """Some rows, as the source spells them. A column that cannot be read is left empty."""
        if self.row_texts:
            return self.row_texts(rows)
        columns = []
        for j in range(len(self.names)):
            cells = Field(len(rows)) if j in self.unreadable else self.field(j).take(rows).as_text()
            codes = [-1] * len(rows) if cells.codes is None else cells.codes.tolist()
            columns.append([cells.texts[code] if code >= 0 else "" for code in codes])
        return [list(row) for row in zip(*columns, strict=True)]

    def place(self, row: int) -> str:
        if not self.is_ordered:
            return "In some row"
        return f"Row {row}" if self.lines is None else f"Line {self.lines[row]}"

    def fault(self, row: int, name: str, cell: BadCell) -> InputError:
        return InputError(f"{self.place(row)}, column {quoted(name)}: {quoted(cell.text)} {cell.fault}")


def by_columns(
    names: Sequence[Any], columns: Sequence[Any], read: Callable[[Any], Field], options: Options
) -> Table:
    fields, unreadable = {}, {}
    for j, (name, column) in enumerate(zip(names, columns, strict=True)):
        options.budget.check(0)
        try:
            fields[j] = read(column)
        except InputError as error:
            unreadable[j] = f"Column {quoted(name)}: {error}"
            if not options.columns and str(name) not in map(str, options.ignore):
                raise InputError(unreadable[j]) from None
            fields[j] = Field(len(column))
        limits.check_cells(fields[0].size, len(names))
        if fields[j].size != fields[0].size:
            raise InputError(
                f"Columns {quoted(names[0])} and {quoted(name)} differ in length. Make them equal."
            )
    size = fields[0].size if fields else 0
    return Table(column_names(map(str, names)), size, fields, own_names=names, unreadable=unreadable)


def default_names(width: int, prefix: str = "c") -> list[str]:
    return [f"{prefix}{j}" for j in range(1, width + 1)]


def distinct_names(names: Sequence[str]) -> list[str]:
    """A join may give two columns one name. The later ones are numbered, as DuckDB does."""
    taken, found = set[str](), []
    for name, tidy in zip(names, column_names(names), strict=True):
        number = 0
        while (own := f"{tidy}_{number}" if number else tidy) in taken:
            number += 1
        taken.add(own)
        found.append(own if number else name)
    return found


def column_names(cells: Iterable[str]) -> list[str]:
    return [normalize("NFC", cell.strip()) or f"c{j}" for j, cell in enumerate(cells, 1)]
