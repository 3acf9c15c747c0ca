"""Growing one box that accepts no negative and much of the wanted weight, in the two ways of rule learning.

Top-down specialisation starts from the box that accepts everything, and adds literals by FOIL's information
gain. Bottom-up generalisation starts from a tight box, and takes its least general generalisation with one
positive after another.
"""

from functools import cached_property

import numpy as np

from consistency.core.arrays import Array, Indices
from consistency.families.term_dnf.space import Space
from consistency.solvers import work

_MATRIX_CELLS = 3_000_000  # thresholds are thinned to about this many cells, but no chain loses all of them
_LEAST_THRESHOLDS, _MOST_THRESHOLDS = 4, 16  # for each chain
_LARGE_CELLS = 3e7  # from this size, a chain may be left with a single threshold
_LOG2_BALANCE = (-4, 0)  # the range of the positives' weight, relative to the negatives'
_GAIN_NOISE = (0.05, 0.2, 0.5)
_SMOOTHING = 1e-9  # this keeps the logarithm finite
_WEAK_SHARE, _WEAK_LEAST_NEGATIVES = 0.97, 40  # a literal is weak if it keeps this share of over this many
_MOST_WEAK_LITERALS = 4
_MOST_SUCCESSES = 10  # so that a long run of successes does not excuse as many failures
_RETRY_RATE = 0.01  # the share of calls that still try top-down once it keeps failing
_COMPACTED_CELLS, _COMPACTION = 40_000, 3  # a larger matrix is compacted when it would shrink by this factor
_WORDS_PER_BOX, _WORDS_PER_BATCH = 1_200_000, 60_000
_LEAST_BATCH = 8
_BATCH_WORK = 3e-5


class Grower:
    def __init__(self, space: Space) -> None:
        self.space, self.rng = space, space.rng
        self._net_successes = 1.0

    @cached_property
    def _matrices(self) -> tuple[Indices, Array, Array]:
        """The literals left after thinning, and as 0/1 matrices where they hold on the two labels' rows."""
        space = self.space
        cells = space.pos.size + space.neg.size
        least = _LEAST_THRESHOLDS if cells < _LARGE_CELLS else 1
        most = int(np.clip(_MATRIX_CELLS // cells, least, _MOST_THRESHOLDS))
        stride = -(-(space.rank_counts - 1) // most)[space.chain_of]
        literals = np.flatnonzero((space.rank_of > 0) & (space.rank_of % stride == stride // 2))
        chains, ranks = space.chain_of[literals], space.rank_of[literals, None]
        pos = (space.pos[chains] >= ranks).T.astype(np.float32, order="C")
        neg = (space.neg[chains] >= ranks).T.astype(np.float32, order="C")
        return literals, pos, neg

    def specialised(self, seed: int, wanted: Array) -> Array | None:
        """Top down: add the literal of the seed with the best information gain, until no negative is left.

        On a table where each literal rejects hardly any negatives, this gives up and returns None. Once
        failures outnumber successes, it seldom tries at all.
        """
        space = self.space
        if self._net_successes < 0:
            self._net_successes += _RETRY_RATE
            return None
        literals, pos, neg = self._matrices
        row = space.pos_rows[seed]
        usable = row[space.chain_of[literals]] >= space.rank_of[literals]
        box = np.zeros_like(row)
        rows = np.flatnonzero(wanted)
        pos, good = pos[rows], wanted[rows].astype(np.float32)
        bad = np.ones(len(neg), np.float32)
        left = float(len(neg))
        good *= left / good.sum() * 2 ** self.rng.uniform(*_LOG2_BALANCE)
        noise = self.rng.choice(_GAIN_NOISE)
        weak_literals = 0
        while left:
            space.budget.check(work.SHORT_STEP + (pos.size + neg.size) * work.COMPACT_CELL)
            p, n = good @ pos + _SMOOTHING, bad @ neg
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
            if n[best] > _WEAK_SHARE * left and left > _WEAK_LEAST_NEGATIVES:
                weak_literals += 1
            if weak_literals > _MOST_WEAK_LITERALS and self.space.has_literal_table:
                self._net_successes -= 1
                return None
            box[space.chain_of[literals[best]]] = space.rank_of[literals[best]]
            good, bad, left = good * pos[:, best], bad * neg[:, best], float(n[best])
            if neg.size > _COMPACTED_CELLS and _COMPACTION * left < len(neg):
                neg, bad = neg[bad > 0], bad[bad > 0]
                pos, good = pos[good > 0], good[good > 0]
        self._net_successes = min(_MOST_SUCCESSES, self._net_successes + 1)
        return box

    def generalised(self, box: Array, rows: Indices) -> Array:
        """Bottom up: take in each of the rows, in order, that brings no negative with it."""
        if not self.space.has_literal_table:
            return box
        space, table = self.space, self.space.negatives_by_literal
        effort = 0
        while len(rows) and effort < _WORDS_PER_BOX:
            active = np.flatnonzero(box)
            if not len(active):
                break
            size = max(_LEAST_BATCH, _WORDS_PER_BATCH // (len(active) * table.shape[1]))
            batch, rows = rows[:size], rows[size:]
            joined = np.minimum(space.pos[active[:, None], batch], box[active, None])
            effort += joined.size * table.shape[1]
            space.budget.check(_BATCH_WORK + joined.size * table.shape[1] * work.CELL)
            inside = np.bitwise_and.reduce(table.take(joined + space.offsets[active, None], axis=0), axis=0)
            possible = np.flatnonzero(~inside.any(axis=1) & (joined != box[active, None]).any(axis=0))
            if len(possible):
                box = box.copy()
                box[active] = joined[:, possible[0]]
                rows = np.concatenate([batch[possible[1:]], rows])
        return box
