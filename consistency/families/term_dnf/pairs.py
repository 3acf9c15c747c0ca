"""The lower bound with no solver: positives whose tightest common term accepts a negative."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from consistency.core.arrays import Array, Bools, Indices, blocks, from_words, smallest, to_words
from consistency.families.term_dnf.space import Space

_CANDIDATES = 8192
_TABLE_BITS = 1 << 29
_WORDS_PER_ROW = 100_000


class Pairs:
    """Incompatible pairs among the first `size` positives, found a row at a time.

    Only the negatives nearest to a row are tried, so a pair may be missed, but none is invented.
    """

    def __init__(self, space: Space) -> None:
        self.space = space
        self.size = min(len(space.positives), _CANDIDATES, max(64, _TABLE_BITS // len(space.chain_of)))
        self._shadows: dict[int, tuple[Indices, Array]] = {}
        self._against: dict[int, Array] = {}

    @cached_property
    def _tables(self) -> tuple[Array, Array, Array | None]:
        space = self.space
        pos, parts = space.pos[:, : self.size], blocks(len(space.chain_of), self.size, 1 << 22)
        at_most = np.concatenate(
            [to_words(pos[space.chain_of[at]] <= space.level_of[at, None]) for at in parts]
        )
        neg_rows = np.ascontiguousarray(space.neg.T)
        zeros = np.ascontiguousarray(to_words(neg_rows == 0).T) if space.levels.max() == 2 else None
        return at_most, neg_rows, zeros

    def against(self, p: int) -> Bools:
        """The candidates that cannot share a term with positive p."""
        if p not in self._against:
            self._find(p)
        return from_words(self._against[p], self.size)

    def _find(self, p: int) -> None:
        """A negative is inside the box of p and q when q is no higher on any chain where it is below p."""
        space = self.space
        at_most, neg_rows, zeros = self._tables
        row = space.pos_rows[p]
        if zeros is None:
            distance = (space.neg < row[:, None]).sum(axis=0, dtype=np.int32)
        else:
            distance = np.bitwise_count(zeros & to_words(row > 0)[:, None]).sum(axis=0, dtype=np.int32)
        nearest = min(2000, int(np.count_nonzero(distance == distance.min())))
        near = smallest(distance, max(nearest, _WORDS_PER_ROW // len(row)))
        ends = np.cumsum(distance[near])
        near = near[: max(nearest, int(np.searchsorted(ends, _WORDS_PER_ROW // at_most.shape[1])))]
        ranks = neg_rows[near]
        below = np.flatnonzero(ranks < row)
        words = at_most.take(space.offsets[below % len(row)] + ranks.ravel()[below], axis=0)
        shadows = np.bitwise_and.reduceat(words, ends[: len(near)] - distance[near], axis=0)
        space.budget.check(1e-4 + words.size * 3e-9 + space.neg.size * 2e-10)
        union = np.bitwise_or.accumulate(shadows, axis=0)
        news = np.concatenate([[True], (union[1:] != union[:-1]).any(axis=1)])
        self._shadows[p], self._against[p] = (near[news], shadows[news]), union[-1].copy()

    def among(self, rows: list[int], first_new: int = 0) -> Array:
        """The known incompatible pairs that involve one of `rows[first_new:]`."""
        known = np.array([row for row in rows if row < self.size], np.intp)
        if not len(known):
            return np.zeros((0, 2), np.intp)
        matrix = np.array([self.against(row)[known] for row in known.tolist()])
        matrix = np.tril(matrix | matrix.T, -1)
        matrix[: sum(row < self.size for row in rows[:first_new])] = False
        return known[np.argwhere(matrix)]

    def with_negatives(self, pairs: Array) -> Array:
        """Each pair with a negative that shows it, all as rows of the sample."""
        between = np.full(len(pairs), -1)
        for own, other in (pairs.T, pairs.T[::-1]):
            for p in np.unique(own[between < 0]).tolist():
                at = np.flatnonzero((own == p) & (between < 0))
                negatives, shadows = self._shadows[p]
                shown = from_words(shadows, self.size)[:, other[at]]
                between[at] = np.where(shown.any(axis=0), negatives[shown.argmax(axis=0)], -1)
        return np.column_stack([self.space.positives[pairs], self.space.negatives[between]])

    def cliques(self, hardness: Callable[[], Array]) -> Iterator[list[int] | None]:
        """Yield ever larger sets of pairwise incompatible rows: add one, else swap one, else force one in."""
        rng, best = self.space.rng, 0
        clique: list[int] = []
        misses = np.zeros(self.size, np.int32)  # members that a row can share a term with
        blame = np.zeros(self.size, np.intp)  # their sum
        barred = np.zeros(self.size, np.intp)  # the step until which a row may not enter
        penalty, degree = np.ones(self.size), np.ones(self.size)
        step = swaps = 0

        def move(row: int, change: int) -> None:
            nonlocal misses, blame
            fresh = row not in self._against
            against = self.against(row)
            if fresh:
                degree[against] += 1
            shares = ~against
            shares[row] = False
            misses += change * shares
            blame += change * row * shares
            barred[row] = 1 << 60 if change > 0 else step + 3 + rng.integers(8)
            (clique.append if change > 0 else clique.remove)(row)

        while len(clique) < self.size:
            score = np.sqrt(hardness()[: self.size]) * degree / penalty
            known = len(self._against)
            for _ in range(20):
                step += 1
                self.space.budget.check(4e-5)
                free = barred < step
                if not len(options := np.flatnonzero(free & (misses == 0))):
                    swaps += 1
                    options = np.flatnonzero(free & (misses == 1))
                    if not len(options) or swaps > 20 + 4 * len(clique):
                        penalty[clique] += 0.2
                        options, swaps = np.flatnonzero(free), 0
                if not len(options):
                    continue
                row = int(options[(score[options] * (0.2 + rng.random(len(options)))).argmax()])
                if misses[row] == 1:
                    move(int(blame[row]), -1)
                elif misses[row]:
                    for member in [member for member in clique if not self.against(member)[row]]:
                        move(member, -1)
                move(row, 1)
                if len(clique) > best and not (misses[barred < step] == 0).any():
                    best, swaps = len(clique), 0
                    yield list(clique)
                if len(self._against) > known + 3 and swaps:
                    break
            yield None
