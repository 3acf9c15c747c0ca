"""A labelled table, exactly as it was understood."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from html import escape
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from consistency.core.arrays import Array, Floats, Indices, blocks, canonical
from consistency.core.digest import Exact, digest, digest_1
from consistency.core.errors import InputError, printable
from consistency.core.numbers import date_text, decimal, number_text, time_text
from consistency.core.sparse import Matrix, Sparse, dense, fitting, is_sparse
from consistency.core.weights import Amount, Weights, sums_by_group, whole_if_possible

MARKS = ("?", "NA", "N/A", "NaN", "null")  # what marks a missing cell, unless --na says otherwise
MARK_WORDS = MARKS[1:]  # those that may also be values, as NA is for North America
# In new rows, the cell of a yes/no column that is neither. No table holds an infinity of its own.
UNSEEN = np.inf
# Stands for a level that a certificate or a pickle does not give away. No real one has spaces around it.
WITHHELD = " "
_COPIED_CELLS = 1 << 24
_SHOWN_ROWS, _SHOWN_COLUMNS = 30, 20


class Kind(StrEnum):
    NUMERIC = "numeric"
    YES_NO = "yes/no"
    CATEGORICAL = "categorical"


class Stored(NamedTuple):
    """How the source holds a column. It is no part of the digest, but `verify` and exported code need it."""

    name: Any = None  # a frame's own name for it, where that is not the trimmed text
    type: str = ""  # one of STORED_TYPES
    zoned: bool = False  # its dates or times carry a UTC offset
    padded: bool = False  # some cells have spaces around them, or write an accent apart from its letter
    padded_name: bool = False  # its name in a file's header is padded too, which loaders treat differently
    decimal: str = ""  # "," if its numbers were read with a decimal comma
    date_order: str = ""  # "dmy" or "mdy", if that makes a difference to its dates
    symbol: str = ""  # the unit written beside its numbers
    grouped: bool = False  # a comma that could be a decimal mark was read as separating thousands
    marks: tuple[str, ...] | None = None  # how its missing cells are spelled; None if that was not noted
    padding: str = ""  # the characters around its `padded` cells, if they were noted
    same_case: bool = False  # its yes and its no both occur, each in one spelling
    years_from: int = 0  # the first of the hundred years in which its two-digit years lie, if it has such
    unpadded: bool = False  # numbers that differ only in their leading zeros were read as one
    order: tuple[int, ...] = ()  # its levels' positions, in the order that a frame declares for them


# "text" is text or Python objects in a frame, where a database would hold numbers or dates.
# "written" is text such as 12% or 03/04/2024, which no loader takes for its value.
# "pointed" is codes that are written as 2.0.
# "exact" is numbers among which no NaN can be: integers, or the numerals of a file.
STORED_TYPES = (
    *("", "float16", "float32", "float64", "exact", "decimal", "bool"),
    *("date", "time", "duration", "text", "written", "pointed"),
)


class Derivation(NamedTuple):
    """How a derived column follows from the table's own. `core.derived` says what its cells hold."""

    expression: str
    parts: tuple["Column", ...]  # those that the expression names, in order of first use
    is_rounded: bool = False  # it is a quotient, whose cells are stand-ins
    places: int | None = None  # to which code that works in floats must round it, if it must


@dataclass(frozen=True)
class Column:
    """One column of a table.

    `levels` are the values that its codes stand for, or its words for no and yes.
    """

    name: str
    kind: Kind = Kind.NUMERIC
    levels: tuple[str, ...] = ()
    has_missing: bool = False
    unit: str = ""  # "date" or "time": the numbers are seconds, and print as such
    stored: Stored = field(default=Stored(), compare=False, repr=False)
    derivation: Derivation | None = field(default=None, repr=False)

    @property
    def holds_numbers(self) -> bool:
        """Whether its cells are written as numbers, or else as dates or times. 1 and 0 are numbers too."""
        return self.kind is Kind.NUMERIC or (self.kind is Kind.YES_NO and self.levels == ("0", "1"))

    @property
    def parts(self) -> tuple["Column", ...]:
        """The table's own columns on which this one rests."""
        return self.derivation.parts if self.derivation else (self,)

    def text(self, value: Decimal) -> str:
        if self.kind is not Kind.NUMERIC and 0 <= value < len(self.levels) and value == int(value):
            return self.levels[int(value)]
        return {"date": date_text, "time": time_text}.get(self.unit, number_text)(value)


@dataclass(frozen=True)
class Labels:
    """The label column's name, and the user's own values on each side.

    Where all labels are kept apart there are no sides, and `every` lists the labels in sort order.
    """

    name: str = "label"
    positive: tuple[Any, ...] = (1,)
    negative: tuple[Any, ...] = (0,)
    every: tuple[Any, ...] = ()

    @property
    def values(self) -> tuple[Any, ...]:
        return self.every or self.positive + self.negative

    @property
    def predictions(self) -> tuple[Any, ...]:
        """What to call each outcome: the negative and the positive one, or every label."""
        if self.every:
            return self.every
        if len(self.positive) == len(self.negative) == 1:
            return self.negative[0], self.positive[0]
        return False, True


class Whole(NamedTuple):
    """A table that stayed in its engine, and what a question has cost there so far.

    `counts` are its rows with each outcome, and `summary` is the first line of an answer about it.
    """

    engine: str
    title: str  # the engine's name in a sentence
    scans: int = 0
    rows_fetched: int = 0
    counts: tuple[int, ...] = ()
    weight: Amount = 0
    summary: str = ""

    @property
    def rows(self) -> int:
        return sum(self.counts)


@dataclass(frozen=True, eq=False)
class Origin:
    """Where the rows came from, and every choice made in reading them."""

    source: str = "data"
    options: Mapping[str, Any] = field(default_factory=dict)  # table flags that repeat this reading
    all_columns: tuple[str, ...] = ()  # with the label and the ignored ones
    named: bool = True
    lines: Array | None = None  # by row id
    label_values: Sequence[Any] = ()
    label_codes: Array | None = None  # by row id, into `label_values`
    label_order: tuple[int, ...] = ()  # with all labels, the outcomes in the order that a frame declares
    commonest: int = 0  # with all labels, the outcome whose rows weigh most
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    usual: tuple[tuple[str, Any], ...] = ()  # the `options` that hold when no flag says otherwise
    layout: Mapping[str, Any] | None = None  # where the table lies in its file
    drawn_lines: tuple[int, ...] = ()  # the rows of dashes that were passed over
    counts: tuple[tuple[str, str], ...] = ()  # in place of a label: two columns' flags, and their names
    engine: str = ""  # the one that the rows were fetched from
    whole: Whole | None = None  # the table of which these rows are only a part
    stands_for: Floats | None = None  # by row id, how many of its rows each stands for, if that differs
    # Gives the source's own text for some row ids, under `all_columns`; None if the text was not kept.
    own_cells: Callable[[Indices], list[list[str]]] | None = None


@dataclass(frozen=True, eq=False)
class Cells:
    """Rows without labels.

    `store` holds numbers, level codes, and NaN for missing. A float stands for its shortest decimal, unless
    `exact[column][row]` has a number with more digits; the float is then the nearest one. A large table that
    is mostly zeros is stored sparse, and stays so for as long as nothing asks for its `cells`.
    """

    columns: tuple[Column, ...]
    store: Matrix
    exact: Mapping[int, Mapping[int, Decimal]]

    def __len__(self) -> int:
        return int(self.store.shape[0])

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update({"store": state.get("cells")} | state)  # an older pickle has only `cells`

    @cached_property
    def cells(self) -> Floats:
        return dense(self.store)

    @property
    def is_sparse(self) -> bool:
        return is_sparse(self.store)

    @cached_property
    def _by_column(self) -> Sparse:
        return self.store.tocsc()

    def column(self, j: int) -> Floats:
        if not self.is_sparse:
            return self.store[:, j]
        matrix, cells = self._by_column, np.zeros(len(self))
        own = slice(matrix.indptr[j], matrix.indptr[j + 1])
        cells[matrix.indices[own]] = matrix.data[own]
        return cells

    def rows(self, at: Indices | slice) -> Floats:
        return dense(self.store[at])

    @cached_property
    def largest(self) -> float:
        """The largest absolute value of any cell."""
        cells = self.store.data[:, None] if self.is_sparse else self.store
        parts = (cells[block] for block in blocks(*cells.shape))
        ends = (abs(pick.reduce(part, axis=None, initial=0)) for part in parts for pick in (np.fmax, np.fmin))
        return float(max(ends, default=0))

    def by_columns(self) -> Self:
        """The same table laid out for many tests on single columns, if a copy is affordable."""
        is_copied = not self.is_sparse and self.store.size < _COPIED_CELLS
        return replace(self, store=np.asfortranarray(self.store)) if is_copied else self

    def only_columns(self, kept: Sequence[int]) -> Self:
        exact = {at: self.exact[j] for at, j in enumerate(kept) if j in self.exact}
        columns = tuple(self.columns[j] for j in kept)
        return replace(self, columns=columns, store=fitting(self.store[:, list(kept)]), exact=exact)

    def value(self, row: int, column: int) -> Decimal | None:
        cell = self.store[row, column]
        if cell != cell:
            return None
        return self.exact.get(column, {}).get(int(row), decimal(cell))

    def text(self, row: int, column: int) -> str:
        value = self.value(row, column)
        return "?" if value is None else self.columns[column].text(value)

    def exact_of(self, rows: Indices) -> dict[int, dict[int, Decimal]]:
        return exact_in(self.exact, rows)


def exact_in(exact: Exact, rows: Indices) -> dict[int, dict[int, Decimal]]:
    """The long numbers of some rows, by their places in `rows`."""
    places: dict[int, list[int]] = {}
    for i, row in enumerate(rows.tolist() if exact else ()):
        places.setdefault(row, []).append(i)
    taken = {
        j: {i: long[row] for row in long.keys() & places.keys() for i in places[row]}
        for j, long in exact.items()
    }
    return {j: long for j, long in taken.items() if long}


@dataclass(frozen=True, eq=False, repr=False)
class Sample(Cells):
    """Labelled rows. `row_ids` are their positions among the source's data rows.

    `y` has each row's outcome, which indexes `labels.predictions`. With two sides it is Boolean.
    """

    y: Array
    row_ids: Indices
    labels: Labels = field(default_factory=Labels)
    origin: Origin = field(default_factory=Origin)
    weights: Weights | None = None  # None if no weights were given

    def __repr__(self) -> str:
        labels = f"{self.label_count} labels" if self.labels.every else f"{self.positives} positive"
        return f"<Sample: {len(self)} rows, {len(self.columns)} columns, {labels}>"

    def _repr_html_(self) -> str:
        """The first rows and columns as a table, for a notebook."""
        shown = range(min(len(self.columns), _SHOWN_COLUMNS))
        table = [["", *(self.columns[j].name for j in shown), self.labels.name]]
        for row in range(min(len(self), _SHOWN_ROWS)):
            table.append([self.row_ids[row], *(self.text(row, j) for j in shown), self.label_of(row)])
        cells = ([escape(printable(str(cell))) for cell in row] for row in table)
        rows = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in cells)
        return f'<table class="tex2jax_ignore mathjax_ignore">{rows}</table><p>{escape(repr(self))}</p>'

    @property
    def positives(self) -> int:
        return 0 if self.labels.every else int(np.count_nonzero(self.y))

    @property
    def label_count(self) -> int:
        """The number of outcomes, whether or not each has a row here."""
        return len(self.labels.predictions)

    @property
    def outcomes(self) -> list[int]:
        """The outcomes that some row has, in order."""
        if self.labels.every:
            return np.unique(self.y).tolist()
        return [
            side for side, count in ((False, len(self) - self.positives), (True, self.positives)) if count
        ]

    def as_outcome(self, code: Any) -> int:
        """A code as a rule holds it, which for a side is True or False."""
        return int(code) if self.labels.every else bool(code)

    def heaviest(self, weights: Array) -> int:
        """The outcome whose rows weigh most, or the first of those."""
        return self.as_outcome(sums_by_group(self.y.astype(np.intp), weights, self.label_count).argmax())

    def require_sides(self, what: str) -> None:
        if self.labels.every:
            raise InputError(f"{what} is for two sides. Leave out --all-labels, and give --positive.")

    @property
    def costs(self) -> Array:
        """What an error on each row costs, as a whole number of `unit`s."""
        return np.ones(len(self), np.int64) if self.weights is None else self.weights.costs

    @property
    def unit(self) -> Fraction:
        return Fraction(1) if self.weights is None else self.weights.unit

    def amount(self, cost: int) -> Amount:
        """The weight that a cost, counted in `unit`s, stands for."""
        return whole_if_possible(int(cost) * self.unit)

    @property
    def total_weight(self) -> Amount:
        return self.amount(self.costs.sum())

    def take(self, rows: Sequence[int] | Array) -> "Sample":
        """Some rows, with the columns' kinds and levels still those of the whole table."""
        at = np.asarray(rows, dtype=np.intp)
        cells, exact = fitting(self.store[at]), self.exact_of(at)
        y, row_ids, weights = self.y[at], self.row_ids[at], self.weights and self.weights.take(at)
        return Sample(self.columns, cells, exact, y, row_ids, self.labels, self.origin, weights)

    def flipped(self) -> "Sample":
        return replace(self, y=~self.y)

    def two_sided(self, positive: int) -> "Sample":
        """The same rows, with one outcome against the rest."""
        return replace(self, y=self.y == positive, labels=Labels())

    def place(self, row_id: int) -> tuple[str, int]:
        """How text output names a row: by its line if it has one, else by its position."""
        lines = self.origin.lines
        return ("row", row_id) if lines is None else ("line", int(lines[row_id]))

    def label_of(self, row: int) -> Any:
        if self.origin.label_codes is None:
            return self.labels.predictions[int(self.y[row])]
        return self.origin.label_values[self.origin.label_codes[self.row_ids[row]]]

    @property
    def digest(self) -> str:
        """SHA-256 of what the table means, whatever its file format or spelling."""
        return self._digest_2  # an older pickle has version 1 cached as "digest", which a property hides

    @cached_property
    def _digest_2(self) -> str:
        weights = self.weights.texts() if self.weights else ()
        return digest(self._kinds(), self.store, self.exact, self.row_ids, self.y, weights)

    @cached_property
    def digest_1(self) -> str:
        """The digest in a certificate of version 1."""
        return digest_1(self._kinds(), self.cells, self.exact, self.row_ids, self.y)

    def _kinds(self) -> list[Any]:
        return [[c.kind, c.levels if c.kind is Kind.CATEGORICAL else []] for c in self.columns]

    @cached_property
    def first_equal(self) -> Indices:
        """For each row, the first row that has the same cells."""
        if self.is_sparse:
            return self._first_equal_if_sparse()
        first = np.arange(len(self))
        coded = all(c.kind is not Kind.NUMERIC and len(c.levels) < 255 for c in self.columns)
        suspects = first.copy() if coded else self._maybe_repeated()
        seen: dict[object, int] = {}
        for block in blocks(len(suspects), len(self.columns)):
            rows = suspects[block].tolist()
            part: Array
            if coded:  # a byte for each cell, with 255 for missing
                part = np.fmin(self.cells[block], 255).astype(np.uint8, order="C")
            else:
                part = canonical(self.cells[rows])
            contents = part.view(f"V{part.itemsize * part.shape[1]}").ravel().tolist()
            for long in self.exact.values():
                contents = [(content, long.get(row)) for content, row in zip(contents, rows, strict=True)]
            first[rows] = list(map(seen.setdefault, contents, rows))
        return first

    def _first_equal_if_sparse(self) -> Indices:
        columns, values = self.store.indices, canonical(self.store.data)
        contents: list[tuple[object, ...]] = [
            (columns[start:end].tobytes(), values[start:end].tobytes())
            for start, end in pairwise(self.store.indptr.tolist())
        ]
        for j, long in self.exact.items():
            for row, value in long.items():
                contents[row] += (j, value)
        seen: dict[object, int] = {}
        return np.array(list(map(seen.setdefault, contents, range(len(self)))), np.intp)

    @property
    def distinct_rows(self) -> Indices:
        """The first of each group of equal rows."""
        return np.flatnonzero(self.first_equal == np.arange(len(self)))

    def labelled_groups(self) -> tuple[Indices, Indices]:
        """Of the rows that are equal in cells and label: each group's first row, and each row's group."""
        keys = self.label_count * self.first_equal + self.y
        _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
        return first, groups

    def _maybe_repeated(self) -> Indices:
        """The rows that may have a copy.

        The first column, or a hash of a few, rules out most rows of measurements.
        """
        first = np.sort(self.cells[:, :1], axis=None)
        if self.columns and (first[1:] > first[:-1]).all():
            return np.zeros(0, np.intp)
        keys = np.empty(len(self), np.uint64)
        for block in blocks(len(self), 8):
            head = canonical(self.cells[block, : len(_MIXERS)].T).view(np.uint64)
            keys[block] = ((head ^ (head >> np.uint64(29))) * _MIXERS[: len(head), None]).sum(axis=0)
        ordered = np.sort(keys)
        repeated = ordered[1:][ordered[1:] == ordered[:-1]]
        return np.flatnonzero(np.isin(keys, repeated) if len(repeated) else [])


_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)
