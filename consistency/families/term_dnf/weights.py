"""A lower bound from the fractional cover: weights on the positives, of which no term can accept much.

The weights are the dual of the set-cover LP, which is solved by column generation. Boxes that accept too much
are sought in the pool, then by greedy growth, and last by branch and bound, whose failure proves the bound.
"""

from collections.abc import Generator

import numpy as np

from consistency.core.arrays import Array, smallest
from consistency.core.evidence import Refutation
from consistency.families.term_dnf.cover import Cover
from consistency.families.term_dnf.heavy_sets import heavy_sets
from consistency.solvers import work
from consistency.solvers.lp import INFINITY, OBJECTIVE_TOLERANCE, Lp

_CANDIDATES = 4000
_SCALE = 100_000  # the integer that stands for a weight of 1
_BOXES_PER_ROUND = 40
_HARDNESS_BONUS = 1e-3  # a slight preference for hard rows keeps the weight from hopping among equals
_OVERLOAD = 1.001  # a box in the pool joins the LP when it accepts more weight than this
_SEEDS_PER_ROUND, _GROWN_PER_ROUND = 100, 10
_GENERALISED_ROWS = 200


class Weights:
    """Maximise the total weight while no known box accepts more than 1, and look for boxes that do."""

    def __init__(self, cover: Cover) -> None:
        self.cover, self.space = cover, cover.space
        self.rows = smallest(-cover.hardness, _CANDIDATES)
        size = len(self.rows)
        self.lp = Lp(np.arange(size) * (_HARDNESS_BONUS / size) - 1, np.zeros(size), np.ones(size))
        self.total = np.inf

    def refute(self, k: int) -> Generator[None, None, Refutation | None]:
        """None means that this bound cannot refute k, or any larger number."""
        space = self.space
        while (solution := self.lp.solve(space.budget)) is not None:
            self.total = solution.values.sum()
            if self.total < k + OBJECTIVE_TOLERANCE:
                break
            support = np.flatnonzero(solution.values * _SCALE >= 1)
            rows, weights = self.rows[support], (solution.values[support] * _SCALE).astype(np.int64)
            cap = max(_SCALE, (int(weights.sum()) - 1) // k)
            covers = self._from_pool(rows, weights)
            if not covers:
                boxes = yield from self._grown(rows, weights, cap)
                if not boxes:
                    boxes = yield from self._exhaustive(rows, weights, cap)
                if not boxes:
                    return self._refutation(rows, weights) if k * cap < weights.sum() else None
                covers = [space.covered(box)[self.rows] for box in boxes]
                for box in boxes:
                    self.cover.add_to_pool(box)
            self.lp.add_sets([np.flatnonzero(cover) for cover in covers], -INFINITY, 1.0)
            yield None
        return None

    def _from_pool(self, rows: Array, weights: Array) -> list[Array]:
        covers = self.cover.covers[:, : len(self.cover.boxes)]
        loads = weights.astype(np.float32) @ covers[rows].astype(np.float32)
        self.space.budget.check(len(rows) * covers.shape[1] * work.CELL)
        worst = smallest(-loads, _BOXES_PER_ROUND)
        return [covers[self.rows, i] for i in worst if loads[i] > _SCALE * _OVERLOAD]

    def _grown(self, rows: Array, weights: Array, cap: int) -> Generator[None, None, list[Array]]:
        space, boxes = self.space, []
        for seed in space.rng.permutation(rows)[:_SEEDS_PER_ROUND]:
            order = rows[np.argsort(-weights * space.rng.random(len(rows)))]
            box = self.cover.grower.generalised(space.pos_rows[seed], order)
            if weights[(space.pos_rows[rows] >= box).all(axis=1)].sum() > cap:
                boxes.append(self._extended(box))
            if len(boxes) >= _GROWN_PER_ROUND:
                break
            yield None
        return boxes

    def _exhaustive(self, rows: Array, weights: Array, cap: int) -> Generator[None, None, list[Array]]:
        """Boxes heavier than `cap`, if there are any. After the first, the search gets a few more turns."""
        space, boxes, turns = self.space, [], 0
        for members in heavy_sets(space.pos[:, rows], space.neg, weights, cap, space.budget):
            if members:
                boxes.append(self._extended(space.pos_rows[rows[members]].min(axis=0)))
            if boxes:
                turns += 1
            if turns >= _BOXES_PER_ROUND:
                break
            yield None
        return boxes

    def _extended(self, box: Array) -> Array:
        return self.space.widened(self.cover.grower.generalised(box, self.rows[:_GENERALISED_ROWS]))

    def _refutation(self, rows: Array, weights: Array) -> Refutation:
        listed = np.append(self.space.positives[rows], self.space.negatives)
        return Refutation(listed, {"kind": "weights", "weights": weights.tolist()})
