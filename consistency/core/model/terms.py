"""The design matrix of a formula's terms, with formulaic's names and order."""

import math
from collections.abc import Collection
from decimal import Decimal
from functools import reduce
from itertools import product
from operator import mul
from typing import NamedTuple

import numpy as np

from consistency.core import limits, sparse
from consistency.core.arrays import Array, Indices
from consistency.core.budget import Budget
from consistency.core.errors import InputError, printable, require
from consistency.core.evidence import Json, indices, member, typed
from consistency.core.model.categories import Categories
from consistency.core.model.exact_values import ROUNDING_NOTE, Refused, Values
from consistency.core.model.factors import Coding, Factors, columns_named, parsed, unambiguous
from consistency.core.numbers import decimal, nearest_float
from consistency.core.sample import Cells, Column, Sample

_MOST_FACTORS = 12  # in one term
_ENTRY_BYTES, _OBJECT_BYTES = 24, 200
# A model may take so much memory for each cell of its table, counted within these bounds on its columns.
_BYTES_PER_CELL, _SPARE_COLUMNS, _MOST_COLUMNS = 400, 20, 200
_FACTOR_KEYS = {"text", "column", "reduced", *Coding._fields}


class _Block(NamedTuple):
    """Columns of which each row fills at most one: that of its code, with its value or else with 1."""

    names: list[str]
    codes: Indices  # each row's level, or −1 if it has none
    values: Values | None = None


class Terms:
    """A term is a list of factors. Each has its `text`, and says whether that names a `column` or is code,
    and whether it is `reduced` to leave out a reference level. It may have the keys of a `Coding` too.
    """

    def __init__(self, listed: object, table: Sample, outcomes: Collection[int], budget: Budget) -> None:
        self._size, self._factors, self._budget = len(table), Factors(table, outcomes, budget), budget
        self._known: dict[tuple[str, bool], Categories | Values] = {}
        self._codings: dict[tuple[str, bool], Coding] = {}
        self._entries: list[tuple[Array, Array, Array]] = [(np.zeros(0, int),) * 3]
        self._exact: dict[int, dict[int, Decimal]] = {}
        self._held = -_BYTES_PER_CELL * self._size * min(len(table.columns) + _SPARE_COLUMNS, _MOST_COLUMNS)
        self.names: list[str] = []
        self.sources: list[list[str]] = []  # for each column of the design, those of the table that it uses
        self.spelled: list[str] = []  # the terms, with * for the levels of a factor
        self.cells: list[list[Categories]] = []  # each term's categorical factors
        self.references: dict[str, None] = {}  # each reference level, as column=level
        self.rounded: list[int] = []  # the columns whose values are rounded
        self.is_rescaled = False  # whether some column is only a positive multiple of the true one
        for term in typed(listed, list, "the terms"):
            require(
                0 < len(typed(term, list, "a term")) <= _MOST_FACTORS, "a term has too many factors, or none"
            )
            self._add_term(term)
        require(len(self._factors.weighings) < 2, "some means are weighted and some are not")
        rows, columns, values = map(np.concatenate, zip(*self._entries, strict=True))
        store = sparse.stored(rows, columns, values.astype(float), (self._size, len(self.names)))
        self.design = Cells(tuple(map(Column, self.names)), store, self._exact)

    def statement(self) -> str:
        terms = f"Terms: {printable(' + '.join(self.spelled)) or 'none'}."
        codings = self._codings.values()
        if self.references and any(
            coding.order and coding.order != sorted(coding.order) for coding in codings
        ):
            terms += f" Reference levels: {printable(', '.join(self.references))}."
        if self._factors.weighings == {True}:
            terms += " Means and variances weigh each row by its trials."
        return f"{terms} {ROUNDING_NOTE}" if self.is_rounded else terms

    @property
    def is_rounded(self) -> bool:
        return bool(self.rounded) or any(factor.is_rounded for factor in self._known.values())

    def _hold(self, size: int) -> None:
        """Count the model's memory beyond the allowance that the table's size gives it."""
        self._held += size
        limits.check_working_memory(self._held)

    def _coding_of(self, factor: Json) -> Coding:
        require(factor.keys() <= _FACTOR_KEYS, "a factor has extra parts")
        order = (
            indices(factor["order"], self._size, "a factor's order").tolist() if "order" in factor else None
        )
        return Coding(order, factor.get("floats") is True, factor.get("weighted") is True)

    def _add_term(self, term: list[object]) -> None:
        choices, spelled, categories, sources = [], [], [], []
        for source in term:
            text, is_column = member(source, "text", str), member(source, "column", bool)
            coding = self._coding_of(typed(source, dict, "a factor"))
            key = text, is_column
            require(self._codings.setdefault(key, coding) == coding, "a factor is coded in two ways")
            if key not in self._known:
                self._known[key] = new = self._factors.evaluated(text, is_column, coding)
                self._hold(new.codes.nbytes if isinstance(new, Categories) else self._size * new.bytes_each)
            factor, skipped = self._known[key], int(member(source, "reduced", bool))
            sources += [text] if is_column else columns_named(parsed(text))
            shown = unambiguous(text, is_column)
            if isinstance(factor, Categories):
                prefix = "T." if skipped else ""
                names = [f"{text}[{prefix}{level}]" for level in factor.levels[skipped:]]
                choices.append([_Block(names, factor.codes - skipped)])
                spelled.append(f"{shown}[{prefix}*]")
                categories.append(factor)
                self.references |= {f"{factor.column}={factor.levels[0]}": None} if skipped else {}
            else:
                gaps = factor.missing.astype(np.intp)
                indicator = [_Block([f"{text}[missing]"], gaps - 1)] if gaps.any() else []
                choices.append([_Block([text], -gaps, factor), *indicator])
                spelled.append(shown)
        self.spelled.append(":".join(spelled))
        self.cells.append(categories)
        for blocks in product(*choices):
            self._add_columns(blocks)
        self.sources += [sources] * (len(self.names) - len(self.sources))

    def _add_columns(self, blocks: tuple[_Block, ...]) -> None:
        """All the products, with the first factor varying fastest."""
        self._budget.check()
        start, count = len(self.names), math.prod(len(block.names) for block in blocks)
        limits.check_cells(self._size, start + count, self._size * len(self._entries))
        name_bytes = _OBJECT_BYTES + sum(max(map(len, block.names), default=0) for block in blocks)
        self._hold(count * name_bytes + _ENTRY_BYTES * self._size)
        self.names += [":".join(names[::-1]) for names in product(*(c.names for c in reversed(blocks)))]
        rows = np.flatnonzero(np.all([block.codes >= 0 for block in blocks], axis=0))
        columns = np.zeros(len(rows), np.intp)
        for block in reversed(blocks):
            columns = columns * len(block.names) + block.codes[rows]
        columns += start
        if not (numbers := [block.values for block in blocks if block.values]):
            self._entries.append((rows, columns, np.ones(len(rows))))
            return
        try:
            values = reduce(mul, numbers)
        except Refused as fault:
            raise InputError(f"The formula's term {printable(self.spelled[-1])} {fault}.") from None
        decimals = values.decimals(rows)
        floats = list(map(nearest_float, decimals))
        self._entries.append((rows, columns, np.array(floats)))
        for row, column, value, near in zip(rows.tolist(), columns.tolist(), decimals, floats, strict=True):
            if value != decimal(near):
                self._exact.setdefault(column, {})[row] = value
        long_numbers = sum(len(self._exact.get(column, ())) for column in range(start, start + count))
        self._hold(long_numbers * (_OBJECT_BYTES + values.bytes_each))
        self.is_rescaled |= not values.is_decimal
        self.rounded += range(start, start + count) if values.is_rounded else ()
