"""Growing one box that accepts no negative and much of the wanted weight."""

from functools import cached_property

import numpy as np

from consistency.core.arrays import Array, Indices, blocks, to_words
from consistency.families.term_dnf.space import Space

_MATRIX_CELLS = 3_000_000  # thresholds are thinned to about this many cells, but no chain loses all of them
_TABLE_BITS = 1 << 29
_WORDS_PER_BOX = 1_200_000


class Grower:
    def __init__(self, space: Space) -> None:
        self.space, self.rng = space, space.rng
        self.can_absorb = len(space.chain_of) * len(space.negatives) <= _TABLE_BITS
        self._credit = 1.0

    @cached_property
    def _matrices(self) -> tuple[Indices, Array, Array]:
        space = self.space
        rows = len(space.positives) + len(space.negatives)
        most = int(
            np.clip(_MATRIX_CELLS // (rows * len(space.kept)), 4 if rows * len(space.kept) < 3e7 else 1, 16)
        )
        stride = -(-(space.levels - 1) // most)[space.chain_of]
        literals = np.flatnonzero((space.level_of > 0) & (space.level_of % stride == stride // 2))
        chains, levels = space.chain_of[literals], space.level_of[literals, None]
        pos, neg = (
            (side[chains] >= levels).T.astype(np.float32, order="C") for side in (space.pos, space.neg)
        )
        return literals, pos, neg

    @cached_property
    def _negatives_by_literal(self) -> Array:
        space = self.space
        parts = blocks(len(space.chain_of), len(space.negatives), 1 << 22)
        return np.concatenate(
            [to_words(space.neg[space.chain_of[at]] >= space.level_of[at, None]) for at in parts]
        )

    def narrowed(self, seed: int, wanted: Array) -> Array | None:
        """Top down: add the literal of the seed with the best information gain, until no negative is left.

        Where each literal rejects hardly any, this gives up, and soon stops trying.
        """
        space = self.space
        if self._credit < 0:
            self._credit += 0.01
            return None
        literals, pos, neg = self._matrices
        row = space.pos_rows[seed]
        usable = row[space.chain_of[literals]] >= space.level_of[literals]
        box = np.zeros_like(row)
        rows = np.flatnonzero(wanted)
        pos, good = pos[rows], wanted[rows].astype(np.float32)
        bad = np.ones(len(neg), np.float32)
        left = float(len(neg))
        good *= left / good.sum() * 2 ** self.rng.uniform(-4, 0)
        noise = self.rng.choice([0.05, 0.2, 0.5])
        crawling = 0
        while left:
            space.budget.check(4e-5 + (pos.size + neg.size) * 2e-10)
            p, n = good @ pos + 1e-9, bad @ neg
            total = good.sum()
            gain = p * (np.log(p / (p + n)) - np.log(total / (total + left)))
            gain *= 1 + noise * self.rng.random(len(gain))
            gain[~usable | (n >= left)] = -np.inf
            best = int(gain.argmax())
            if gain[best] == -np.inf:
                # The thresholds that would finish the box were thinned away, so use the seed's own.
                while len(inside := np.flatnonzero(space.wrongly_covered(box))):
                    c = (space.neg[:, inside] < row[:, None]).sum(axis=1).argmax()
                    box[c] = row[c]
                break
            crawling += n[best] > 0.97 * left and left > 40
            if crawling > 4 and self.can_absorb:
                self._credit -= 1
                return None
            box[space.chain_of[literals[best]]] = space.level_of[literals[best]]
            good, bad, left = good * pos[:, best], bad * neg[:, best], float(n[best])
            if neg.size > 40_000 and 3 * left < len(neg):
                neg, bad = neg[bad > 0], bad[bad > 0]
                pos, good = pos[good > 0], good[good > 0]
        self._credit = min(10, self._credit + 1)
        return box

    def absorbed(self, box: Array, rows: Indices) -> Array:
        """Bottom up: take in each of the rows, in order, that brings no negative with it."""
        if not self.can_absorb:
            return box
        space, table = self.space, self._negatives_by_literal
        effort = 0
        while len(rows) and effort < _WORDS_PER_BOX:
            active = np.flatnonzero(box)
            if not len(active):
                break
            size = max(8, 60_000 // (len(active) * table.shape[1]))
            batch, rows = rows[:size], rows[size:]
            joined = np.minimum(space.pos[active[:, None], batch], box[active, None])
            effort += joined.size * table.shape[1]
            space.budget.check(3e-5 + joined.size * table.shape[1] * 2e-9)
            inside = np.bitwise_and.reduce(table.take(joined + space.offsets[active, None], axis=0), axis=0)
            possible = np.flatnonzero(~inside.any(axis=1) & (joined != box[active, None]).any(axis=0))
            if len(possible):
                box = box.copy()
                box[active] = joined[:, possible[0]]
                rows = np.concatenate([batch[possible[1:]], rows])
        return box
