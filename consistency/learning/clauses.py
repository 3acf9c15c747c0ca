"""Many narrow clauses in little memory: those that differ only in one literal share a bitset."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array, Bools, Indices, blocks, from_words, set_bits, to_words
from consistency.core.budget import Budget
from consistency.core.errors import InputError
from consistency.core.rules import Cnf, Dnf, Literal, Rewriting, Term
from consistency.core.sample import Cells

CACHE_WORDS = 1 << 15  # a block of bitsets of this size stays in the cache
_TRANSPOSED_CELLS = 1 << 22


def count_bits(words: Array) -> int:
    return int(np.bitwise_count(words).sum(dtype=np.int64))


def transposed(words: Array, size: int) -> Array:
    """Transpose a matrix of bits: from bitsets of `size` bits, make one bitset for each position."""
    parts = blocks(words.shape[1], 64 * len(words), _TRANSPOSED_CELLS)
    bits = (np.unpackbits(words[:, part].copy().view(np.uint8), axis=1, bitorder="little") for part in parts)
    return np.concatenate([to_words(np.ascontiguousarray(part.T)) for part in bits])[:size]


def in_all(bitsets: Array, numbers: Array, start: Array) -> Array:
    """For each row of numbers, the intersection of `start` with the bitsets that have those numbers."""
    if not numbers.shape[1]:
        return np.tile(start, (len(numbers), 1))
    common = bitsets.take(numbers[:, 0], axis=0) & start
    for column in numbers.T[1:]:
        common &= bitsets.take(column, axis=0)
    return common


class Group(NamedTuple):
    """Clauses of one width. Each is a row of `stems`, with one more literal from that row's `tips`."""

    stems: Array  # numbers of literals
    tips: Array  # bitsets of literals

    def listed(self) -> Array:
        """A row for each clause, with the tip first."""
        stems, tips = set_bits(self.tips)
        return np.column_stack([tips, self.stems[stems]])

    def without_empty_rows(self) -> "Group":
        kept = np.flatnonzero(np.bitwise_or.reduce(self.tips, axis=1))
        return Group(self.stems[kept], self.tips[kept])


@dataclass(frozen=True, eq=False)
class Clauses:
    """A packed set of clauses, in groups of rising width.

    In a listed clause, the literals come in the order of their `places`.
    """

    literals: tuple[Literal, ...]
    places: Indices
    groups: tuple[Group, ...]
    has_empty_clause: bool = False

    @cached_property
    def size(self) -> int:
        return self.has_empty_clause + sum(count_bits(group.tips) for group in self.groups)

    @cached_property
    def used(self) -> list[int]:
        seen = np.zeros(len(self.literals) + 64, bool)
        for stems, tips in self.groups:
            seen[stems.ravel()] = True
            seen[set_bits(np.bitwise_or.reduce(tips, axis=0, keepdims=True))[1]] = True
        return sorted(np.flatnonzero(seen).tolist(), key=self.places.__getitem__)

    def _spelled(self, negate: bool) -> list[Literal]:
        """The literals, by place."""
        in_order = (self.literals[i] for i in np.argsort(self.places).tolist())
        return [~literal if negate else literal for literal in in_order]

    def _by_place(self) -> Iterator[Array]:
        if self.has_empty_clause:
            yield np.zeros((1, 0), np.intp)
        for stems, tips in self.groups:
            for part in blocks(len(tips), tips.shape[1], CACHE_WORDS):
                yield np.sort(self.places[Group(stems[part], tips[part]).listed()], axis=1)

    def one_by_one(self, negate: bool) -> Iterator[Term]:
        literals = self._spelled(negate)
        for part in self._by_place():
            yield from (tuple(literals[i] for i in clause) for clause in map(np.ndarray.tolist, part))

    def unpacked(self, negate: bool) -> tuple[Term, ...]:
        """All the clauses, by width and then by their literals."""
        if self.size > limits.CLAUSES:
            raise InputError(
                f"The rule has {self.size:,} parts, and at most {limits.CLAUSES:,} can be written out. "
                "In Python, its `parts()` gives them one at a time."
            )
        by_width: dict[int, list[Array]] = {}
        for part in self._by_place():
            by_width.setdefault(part.shape[1], []).append(part)
        literals, listed = self._spelled(negate), list[Term]()
        for clauses in map(np.concatenate, by_width.values()):
            clauses = clauses[np.lexsort(clauses.T[::-1])] if clauses.size else clauses
            listed += [tuple(literals[i] for i in clause) for clause in clauses.tolist()]
        return tuple(listed)

    def satisfied(self, table: Cells, budget: Budget) -> Bools:
        """Which rows satisfy every clause.

        Each block is tested clause by clause, or else row by row if its stems are seldom false.
        """
        unbroken = to_words(np.full(len(table), not self.has_empty_clause))
        false = np.zeros((max(1, len(self.literals)), len(unbroken)), unbroken.dtype)
        table, false_by_row = table.by_columns(), None
        for i in self.used:
            false[i] = to_words(~self.literals[i].holds(table))
        for group in self.groups:
            for part in blocks(len(group.stems), len(unbroken), CACHE_WORDS):
                budget.check()
                if not unbroken.any():
                    break
                at_risk, tips = in_all(false, group.stems[part], unbroken), group.tips[part]
                if count_bits(tips) * len(unbroken) <= count_bits(at_risk) * tips.shape[1]:
                    unbroken &= ~_broken_by_clause(at_risk, tips, false)
                    continue
                false_by_row = transposed(false, len(table)) if false_by_row is None else false_by_row
                unbroken &= ~to_words(_broken_by_row(at_risk, tips, false_by_row))
        return from_words(unbroken, len(table))


def _broken_by_clause(at_risk: Array, tips: Array, false: Array) -> Array:
    broken = np.zeros(false.shape[1], false.dtype)
    stems, literals = set_bits(tips)
    for part in blocks(len(stems), len(broken), CACHE_WORDS):
        both = at_risk.take(stems[part], axis=0) & false.take(literals[part], axis=0)
        broken |= np.bitwise_or.reduce(both, axis=0)
    return broken


def _broken_by_row(at_risk: Array, tips: Array, false_by_row: Array) -> Bools:
    broken = np.zeros(len(false_by_row), bool)
    stems, rows = set_bits(at_risk)
    for part in blocks(len(stems), tips.shape[1], CACHE_WORDS):
        both = tips.take(stems[part], axis=0) & false_by_row[rows[part], : tips.shape[1]]
        broken[rows[part][np.bitwise_or.reduce(both, axis=1) != 0]] = True
    return broken


class _Packed:
    def __init__(self, packed: Clauses) -> None:
        self.packed = packed

    def literals_used(self) -> Iterable[Literal]:
        literals = (self.packed.literals[i] for i in self.packed.used)
        return (~literal for literal in literals) if isinstance(self, Dnf) else literals

    def with_literals(self, rewritten: Rewriting) -> Self:
        is_negated = isinstance(self, Dnf)
        literals = (~rewritten(~x) if is_negated else rewritten(x) for x in self.packed.literals)
        return type(self)(replace(self.packed, literals=tuple(literals)))


class PackedCnf(_Packed, Cnf):
    """A `Cnf` that builds its clause objects only if someone reads them."""

    @cached_property
    def clauses(self) -> tuple[Term, ...]:
        return self.packed.unpacked(negate=False)

    def accepts(self, table: Cells) -> Bools:
        return self.packed.satisfied(table, Budget())


class PackedDnf(_Packed, Dnf):
    """The negation of the packed clauses."""

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return self.packed.unpacked(negate=True)

    def accepts(self, table: Cells) -> Bools:
        return ~self.packed.satisfied(table, Budget())
