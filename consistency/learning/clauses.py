"""Many narrow clauses as arrays of literal numbers, and their elimination on bitsets of rows.

Clauses of one width are numbered in colex order. Those whose last literal is t are then a run: the first
C(t, width − 1) clauses of the width below, each with t added.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array, Bools, Indices, blocks, from_words, to_words
from consistency.core.budget import Budget
from consistency.core.errors import InputError
from consistency.core.rules import Cnf, Dnf, Literal, Term
from consistency.core.sample import Cells

_HEAD = 2  # Every candidate is tested on this many 64-row words. Few survive them to be tested on the rest.
_BLOCK_WORDS = 1 << 15  # A block of bitsets of this size stays in the cache.
_BLOCK_CLAUSES = 1 << 19


@dataclass(frozen=True, eq=False)
class Clauses:
    """Each group holds the clauses of one width, a row each, as positions in `literals`."""

    literals: tuple[Literal, ...]
    groups: tuple[Array, ...]

    def __len__(self) -> int:
        return sum(map(len, self.groups))

    @cached_property
    def used(self) -> list[int]:
        seen = np.zeros(len(self.literals), bool)
        for group in self.groups:
            seen[group.ravel()] = True
        return np.flatnonzero(seen).tolist()

    def unpack(self, negate: bool) -> tuple[Term, ...]:
        literals = [~literal if negate else literal for literal in self.literals]
        return tuple(tuple(literals[i] for i in row) for group in self.groups for row in group.tolist())

    def satisfied(self, table: Cells, budget: Budget | None = None) -> Bools:
        everyone = to_words(np.ones(len(table), bool))
        false = np.zeros((len(self.literals), len(everyone)), everyone.dtype)
        for i in self.used:
            false[i] = to_words(~self.literals[i].holds(table))
        broken = np.zeros_like(everyone)
        for group in self.groups:
            if not group.shape[1] and len(group):
                return np.zeros(len(table), bool)
            for block in blocks(len(group), len(everyone), _BLOCK_WORDS):
                if budget:
                    budget.check()
                broken |= np.bitwise_or.reduce(_breaking(false, group[block]), axis=0)
                if np.array_equal(broken, everyone):
                    break
        return ~from_words(broken, len(table))


class _Packed:
    def __init__(self, packed: Clauses) -> None:
        self.packed = packed


class PackedCnf(_Packed, Cnf):
    """A `Cnf` that builds its clause objects only if someone reads them."""

    @cached_property
    def clauses(self) -> tuple[Term, ...]:
        return self.packed.unpack(negate=False)

    def accepts(self, table: Cells) -> Bools:
        return self.packed.satisfied(table)


class PackedDnf(_Packed, Dnf):
    """The negation of the packed clauses."""

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return self.packed.unpack(negate=True)

    def accepts(self, table: Cells) -> Bools:
        return ~self.packed.satisfied(table)


def check_candidates(literals: int, width: int) -> None:
    total = 0
    for size in range(1, min(width, literals) + 1):
        total += math.comb(literals, size)
        if total > limits.CLAUSES:
            raise InputError(
                f"Elimination over {literals:,} literals, up to {width:,} at a time, has {total:,} "
                f"candidates or more; the limit is {limits.CLAUSES:,}. Use a smaller k or fewer columns "
                "(a numeric column gives two literals per value), or `check`, which lists no candidates."
            )


def _breaking(false: Array, clauses: Array) -> Array:
    """For each clause, the rows on which all of its literals are false."""
    rows = false.take(clauses[:, 0], axis=0)
    for position in range(1, clauses.shape[1]):
        rows &= false.take(clauses[:, position], axis=0)
    return rows


def _unbroken(false: Array, clauses: Array, budget: Budget) -> Indices:
    """Which clauses no row breaks, in rounds of about four times as many rows as the round before."""
    left, start = np.arange(len(clauses)), 0
    while len(left) and start < false.shape[1]:
        words = np.ascontiguousarray(false[:, start : 4 * start + 8])
        broken = np.empty(len(left), bool)
        for block in blocks(len(left), words.shape[1], _BLOCK_WORDS):
            budget.check()
            broken[block] = np.bitwise_or.reduce(_breaking(words, clauses[left[block]]), axis=1)
        left, start = left[~broken], start + words.shape[1]
    return left


def _ranks(clauses: Array, binomials: Sequence[Indices]) -> Indices:
    """Each clause's position in colex order, by the combinatorial number system."""
    total = np.zeros(len(clauses), np.intp)
    for position in range(clauses.shape[1]):
        total += binomials[position + 1][clauses[:, position]]
    return total


def _with_last(prefixes: Array, last: Array) -> Array:
    return np.column_stack([prefixes, last.astype(prefixes.dtype)])


def surviving(false: Array, stronger: Indices, width: int, budget: Budget) -> Iterator[Array]:
    """Width by width from 1, the clauses that no row breaks and no other such clause subsumes.

    `false[i]` is the bitset of rows on which literal i is false. `stronger[i]` lists literals that imply it,
    padded with −1.
    """
    count = len(false)
    prefixes = np.zeros((1, 0), np.min_scalar_type(count))
    heads = np.full((min(_HEAD, false.shape[1]), 1), np.iinfo(np.uint64).max, np.uint64)
    below, binomials = np.zeros(1, bool), [np.ones(count + 1, np.intp)]
    for size in range(1, min(width, count) + 1):
        binomials.append(np.concatenate([[0], np.cumsum(binomials[-1])[:-1]]))
        starts, runs = binomials[size], binomials[size - 1]
        alive = np.empty(starts[count], bool)
        for t in range(size - 1, count):
            budget.check()
            hit = np.bitwise_or.reduce(heads[:, : runs[t]] & false[t, :_HEAD, None], axis=0)
            np.equal(hit, 0, out=alive[starts[t] : starts[t + 1]])
        found = [np.zeros((0, size), prefixes.dtype)]
        for block in blocks(len(alive), 1, _BLOCK_CLAUSES):
            at = np.flatnonzero(alive[block]) + block.start
            last = np.searchsorted(starts, at, side="right") - 1
            clauses = _with_last(prefixes[at - starts[last]], last)
            # A clause that contains a surviving one survives too, but is subsumed, so it is not tested.
            for position in range(size):
                new = ~below[_ranks(np.delete(clauses, position, axis=1), binomials)]
                at, clauses = at[new], clauses[new]
            kept = _unbroken(false[:, _HEAD:], clauses, budget)
            alive[at] = False
            alive[at[kept]] = True
            found.append(clauses[kept])
        yield _strongest(np.concatenate(found), stronger, alive, binomials, budget)
        if size == width or alive.all():
            return
        last = np.repeat(np.arange(count), runs[:count])
        parents = np.arange(len(alive)) - starts[last]
        prefixes, heads = _with_last(prefixes[parents], last), heads[:, parents] & false[last, :_HEAD].T
        heads, below = np.ascontiguousarray(heads), alive


def _strongest(
    clauses: Array, stronger: Indices, alive: Bools, binomials: Sequence[Indices], budget: Budget
) -> Array:
    """Drop each clause that also survives with a stronger literal in the place of one of its own."""
    for position in range(clauses.shape[1]):
        for slot in stronger.T:
            budget.check()
            at = np.flatnonzero(slot[clauses[:, position]] >= 0)
            changed = clauses[at]
            changed[:, position] = slot[changed[:, position]]
            changed.sort(axis=1)
            clauses = np.delete(clauses, at[alive[_ranks(changed, binomials)]], axis=0)
    return clauses[np.lexsort(clauses.T[::-1])]
