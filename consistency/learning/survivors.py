"""Clause elimination on bitsets: the clauses that no row breaks, and that no other such clause subsumes.

A clause is a stem and a tip, its lowest literal. Stems are numbered in colex order, and each has a bitset of
the tips that are still possible. A row on which the stem is false removes every tip that is false on it too.
The Four Russians method does that for eight rows with one look-up.

The literals come in order of falling frequency of being false, as in the Eclat algorithm. A stem's last
literal is then the one that is false on the fewest rows, and no other rows need a look.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array, Bools, Indices, blocks, from_words, set_bits, to_words
from consistency.core.budget import Budget
from consistency.core.errors import InputError
from consistency.learning.clauses import CACHE_WORDS, Group, count_bits, in_all, transposed

_ALL = ~np.uint64(0)
_GROUP_WORDS = 1 << 18
_ROWS_PER_ROUND = 64
_BYTE_PLACES = (1 << np.arange(8)).astype(np.uint8)
_ROUND_WORDS = 40_000  # the fixed cost of a round, as a number of operations on words
_CLAUSE_WORDS = 20  # and that of listing a clause


def check_candidates(literals: int, width: int) -> None:
    bits = 0
    for stem in range(min(width, literals)):
        bits += math.comb(literals, stem) * 64 * math.ceil(literals / 64)
        if bits > limits.ELIMINATION_BITS:
            raise InputError(
                f"Elimination over {literals:,} literals, up to {width:,} at a time, needs over "
                f"{limits.ELIMINATION_BITS >> 23:,} MiB for its candidates, which is the limit. Use a "
                "smaller k or fewer columns (a numeric column gives two literals per value), or `check`, "
                "which lists no candidates."
            )


class Sieve:
    """Finds the clauses that no row breaks.

    `false[i]` is the bitset of the rows on which literal i is false, among `rows` rows.
    """

    def __init__(self, false: Array, rows: int, budget: Budget) -> None:
        self.false, self.rows, self.budget = false, rows, budget
        self.count = len(false)
        self.words = max(1, math.ceil(self.count / 64))
        self.true_by_row = ~transposed(false, rows)
        self.binomials = [np.ones(self.count + 1, np.intp)]
        # By the stem's rank, the tips that survive. Pages that are never written take no memory.
        self.survivors = np.zeros((0, self.words), np.uint64)

    def widths(self, most: int) -> Iterator[list[Group]]:
        """Yield, for each width from 1, the survivors that contain no other.

        Meanwhile `survives` answers for the width that came last.
        """
        stems = np.zeros((1, 0), np.min_scalar_type(self.count))
        for width in range(1, min(most, self.count) + 1):
            narrower, groups, is_last = self.survivors, [], width == min(most, self.count)
            self.survivors = np.zeros((math.comb(self.count, width - 1), self.words), np.uint64)
            listed, any_open = [], False
            for first, part, rows in self._stems(stems, width - 1):
                self.budget.check()
                listed.append(part[: 0 if is_last else None])
                ranks = np.arange(first, first + len(part))
                if width > 1:
                    subsumed = _bit(narrower, self._ranks(part[:, 1:]), part[:, 0])
                    if not is_last:
                        self.survivors[ranks[subsumed]] = _ALL
                    part, ranks = part[~subsumed], ranks[~subsumed]
                if len(part):
                    any_open = True
                    groups.append(self._sifted(part, ranks, rows, narrower, is_last))
            yield [group for group in groups if len(group.stems)]
            if is_last or not any_open:
                return
            stems = np.concatenate(listed)
            self.binomials.append(np.concatenate([[0], np.cumsum(self.binomials[-1])[:-1]]))

    def survives(self, clauses: Array) -> Bools:
        """Which clauses survive, given with their literals in rising order.

        The answer is reliable only for clauses that contain no narrower survivor.
        """
        return _bit(self.survivors, self._ranks(clauses[:, 1:]), clauses[:, 0])

    def _stems(self, shorter: Array, length: int) -> Iterator[tuple[int, Array, Indices]]:
        """All stems in parts, each with its first rank and the rows on which its stems can be false."""
        if length < 2:
            stems = np.arange(self.count, dtype=shorter.dtype)[:, None] if length else shorter
            for part in blocks(len(stems), self.words, _GROUP_WORDS):
                yield part.start, stems[part], np.arange(self.rows)
            return
        for last in range(length - 1, self.count):
            rows = np.flatnonzero(from_words(self.false[last], self.rows))
            run = shorter[: self.binomials[length - 1][last]]
            for part in blocks(len(run), 1 + last // 64, _GROUP_WORDS):
                stems = np.column_stack([run[part], np.full(len(run[part]), last, run.dtype)])
                yield self.binomials[length][last] + part.start, stems, rows

    def _ranks(self, stems: Array) -> Indices:
        """Positions in colex order, by the combinatorial number system."""
        total = np.zeros(len(stems), np.intp)
        for position in range(stems.shape[1]):
            total += self.binomials[position + 1][stems[:, position]]
        return total

    def _sifted(self, stems: Array, ranks: Indices, rows: Indices, narrower: Array, is_last: bool) -> Group:
        """Find and record the tips of stems that do not survive on their own."""
        ends = stems[:, 0].astype(np.intp) if stems.shape[1] else np.array([self.count])
        words = 1 + (max(1, int(ends.max())) - 1) // 64
        subsumed = np.zeros((len(stems), words), np.uint64)
        for position in range(stems.shape[1]):
            subsumed |= narrower[self._ranks(np.delete(stems, position, axis=1)), :words]
        kept, tips = self._unbroken(stems, _below(ends, words) & ~subsumed, rows)
        if not is_last:
            self.survivors[ranks, :words] = subsumed
        self.survivors[ranks[kept], :words] |= tips
        return Group(stems[kept], tips)

    def _unbroken(self, stems: Array, tips: Array, rows: Indices) -> tuple[Indices, Array]:
        """The stems that have tips left after these rows, and those tips."""
        kept = np.arange(len(stems))
        for start in range(0, len(rows), _ROWS_PER_ROUND):
            self.budget.check()
            round_words = _ROUND_WORDS + (8 * len(tips) + 2048) * tips.shape[1]
            rounds_left = math.ceil((len(rows) - start) / _ROWS_PER_ROUND)
            if count_bits(tips) * (_CLAUSE_WORDS + self.false.shape[1]) < rounds_left * round_words:
                remove(Group(stems[kept], tips), self._broken)
                break
            self._apply(stems[kept], tips, rows[start : start + _ROWS_PER_ROUND])
            left = np.flatnonzero(np.bitwise_or.reduce(tips, axis=1))
            kept, tips = kept[left], tips[left]
        left = np.flatnonzero(np.bitwise_or.reduce(tips, axis=1))
        return kept[left], tips[left]

    def _apply(self, stems: Array, tips: Array, rows: Indices) -> None:
        """Clear the tips that some rows break.

        For each eight rows, a table has the literals that are true on each subset of them.
        """
        batches = math.ceil(len(rows) / 8)
        true = np.full((8 * batches, self.words), _ALL)
        true[: len(rows)] = self.true_by_row[rows]
        false = from_words(~true, int(stems.max(initial=0)) + 1).view(np.uint8).reshape(batches, 8, -1)
        subsets = in_all(np.einsum("brl,r->lb", false, _BYTE_PLACES), stems, np.full(batches, 255, np.uint8))
        by_batch = true[:, : tips.shape[1]].reshape(batches, 8, 1, -1)
        tables = np.empty((batches, 256, tips.shape[1]), np.uint64)
        tables[:, 0] = _ALL
        for row in range(8):
            np.bitwise_and(tables[:, : 1 << row], by_batch[:, row], out=tables[:, 1 << row : 2 << row])
        for table, subset in zip(tables, subsets.T, strict=True):
            tips &= table.take(subset, axis=0)

    def _broken(self, clauses: Array) -> Bools:
        """Test single clauses, in rounds of about four times as many rows as the round before."""
        broken, start = np.zeros(len(clauses), bool), 0
        while start < self.false.shape[1] and len(left := np.flatnonzero(~broken)):
            words = self.false[:, start : 4 * start + 8]
            for part in blocks(len(left), words.shape[1], CACHE_WORDS):
                self.budget.check()
                false = np.bitwise_and.reduce(words[clauses[left[part]].T], axis=0)
                broken[left[part]] = np.bitwise_or.reduce(false, axis=1)
            start += words.shape[1]
        return broken

    def has_stronger(self, clauses: Array, stronger: Indices) -> Bools:
        """Which clauses also survive with a stronger literal in the place of one of their own.

        `stronger[i]` lists the literals that imply literal i, padded with −1.
        """
        found = np.zeros(len(clauses), bool)
        for position in range(clauses.shape[1]):
            for slot in stronger.T:
                self.budget.check()
                at = np.flatnonzero(~found & (slot[clauses[:, position]] >= 0))
                changed = clauses[at]
                changed[:, position] = slot[changed[:, position]]
                changed.sort(axis=1)
                found[at] = self.survives(changed)
        return found


def remove(group: Group, unwanted: Callable[[Array], Bools]) -> None:
    """Clear, in place, the bits of the clauses that a test picks out of their list."""
    for part in blocks(len(group.tips), group.tips.shape[1], CACHE_WORDS):
        stems, tips = set_bits(group.tips[part])
        dropped = unwanted(np.column_stack([tips, group.stems[part][stems]]))
        stems, tips = stems[dropped], tips[dropped]
        np.bitwise_and.at(
            group.tips[part], (stems, tips >> 6), ~(np.uint64(1) << (tips & 63).astype(np.uint64))
        )


def _bit(bitsets: Array, rows: Indices, positions: Array) -> Bools:
    return (bitsets[rows, positions >> 6] >> (positions & 63).astype(np.uint64) & np.uint64(1)).astype(bool)


def _below(ends: Indices, words: int) -> Array:
    """For each number, the bitset of all smaller ones."""
    return _LOW_BITS.take(ends[:, None] - 64 * np.arange(words), mode="clip")


_LOW_BITS = to_words(np.tri(65, 64, -1, dtype=bool))[:, 0]
