"""A lower bound from the fractional cover: weights on the positives, of which no term can accept much.

The weights are the dual of the set-cover LP, which is solved by column generation. Boxes that accept too much
are sought in the pool, then by greedy growth, and last by branch and bound, whose failure proves the bound.
"""

import math
from collections.abc import Generator
from typing import Any

import numpy as np

from consistency.core.arrays import Array, smallest
from consistency.core.evidence import Refutation
from consistency.families.term_dnf.cover import Cover
from consistency.families.term_dnf.pricing import Pricing
from consistency.solvers import work
from consistency.solvers.lp import INFINITY, OBJECTIVE_TOLERANCE, Lp

SCALE = 100_000  # the integer that stands for a weight of 1
MOST_WEIGHT = SCALE + 50  # a box that accepts no more than this does not join the LP
_CANDIDATES = 4000
_BOXES_PER_ROUND = 40
_HARDNESS_BONUS = 1e-3  # a slight preference for hard rows keeps the weight from hopping among equals
_SEEDS_PER_ROUND, _SEEDS_PER_TURN = 300, 20
_TURNS_AFTER_FIRST = 60  # once branch and bound has a box, it gets this long to find more


class CoveringLp:
    """Maximise the total weight while no known box accepts more than 1, and look for boxes that do."""

    def __init__(self, cover: Cover, kernel: Any) -> None:
        self.cover, self.space = cover, cover.space
        self.rows = smallest(-cover.hardness, _CANDIDATES)
        size = len(self.rows)
        self.pricing = Pricing(self.space, self.rows, kernel)
        self.lp = Lp(np.arange(size) * (_HARDNESS_BONUS / size) - 1, np.zeros(size), np.ones(size))
        self.total = np.inf  # the LP's total weight only falls, and so bounds the fractional cover from above
        self.values = np.zeros(size, np.int64)

    def refute(self, k: int) -> Generator[None, None, Refutation | None]:
        """A refutation of k terms by weights, or None if this bound can refute neither k nor more."""
        while self._solve() and self.total >= k + OBJECTIVE_TOLERANCE:
            cap = max(SCALE, (int(self.values.sum()) - 1) // k)
            if not (yield from self._add_boxes(cap)):
                return self._refutation() if k * cap < self.values.sum() else None
        return None

    def settle(self) -> Generator[None, None, bool]:
        """Bring the weights to their optimum, where no box accepts more than `MOST_WEIGHT`, if the LP can."""
        while self._solve():
            if not (yield from self._add_boxes(MOST_WEIGHT)):
                return True
        return False

    def _solve(self) -> bool:
        if (solution := self.lp.solve(self.space.budget)) is not None:
            self.total, self.values = (
                solution.values.sum(),
                (solution.values.clip(0) * SCALE).astype(np.int64),
            )
        return solution is not None

    def _add_boxes(self, cap: int) -> Generator[None, None, bool]:
        """Constrain the weights by boxes that accept too much, and return whether any were found."""
        covers = self._from_pool()
        if not covers:
            boxes = (yield from self._grown(cap)) or (yield from self._sought(cap))
            places = {self.cover.add_to_pool(box): self.space.covered(box)[self.rows] for box in boxes}
            covers = list(places.values())
        if covers:
            self.lp.add_sets([np.flatnonzero(cover) for cover in covers], -INFINITY, 1.0)
        yield None
        return bool(covers)

    def _from_pool(self) -> list[Array]:
        covers, support = self.cover.covers[:, : len(self.cover.boxes)], np.flatnonzero(self.values)
        loads = self.values[support].astype(np.float32) @ covers[self.rows[support]].astype(np.float32)
        self.space.budget.check(len(support) * covers.shape[1] * work.CELL)
        worst = smallest(-loads, _BOXES_PER_ROUND)
        return [covers[self.rows, i] for i in worst if loads[i] > MOST_WEIGHT]

    def _grown(self, cap: int) -> Generator[None, None, list[Array]]:
        boxes = []
        for seeds, box in enumerate(self.pricing.greedy(self.values, cap, _SEEDS_PER_ROUND), 1):
            if box is not None:
                boxes.append(self.pricing.filled(box, self.values))
            if len(boxes) >= _BOXES_PER_ROUND:
                break
            if seeds % _SEEDS_PER_TURN == 0:
                yield None
        return boxes

    def _sought(self, cap: int) -> Generator[None, None, list[Array]]:
        """Heavy boxes from the exhaustive search: one from each turn, since those of a turn are alike."""
        boxes, turns, is_new_turn = list[Array](), math.inf, True
        for box in self.pricing.exhaustive(self.values, cap):
            if box is None:
                turns, is_new_turn = turns - 1, True
                if turns <= 0:
                    break
                yield None
            elif is_new_turn:
                boxes.append(self.pricing.filled(box, self.values))
                turns, is_new_turn = min(turns, _TURNS_AFTER_FIRST), False
        return boxes

    def _refutation(self) -> Refutation:
        support = np.flatnonzero(self.values)
        listed = np.append(self.space.positives[self.rows[support]], self.space.negatives)
        return Refutation(listed, {"kind": "weights", "weights": self.values[support].tolist()})
