"""The upper bound: row-weighting local search for set cover, over a growing pool of boxes.

One box leaves and one enters at each step, and a box that has just moved is tabu. Rows that stay uncovered
gain weight, which steers both the choice from the pool and the growth of new boxes.
"""

from collections.abc import Iterator

import numpy as np

from consistency.core.arrays import Array, Indices
from consistency.families.term_dnf.growth import Grower
from consistency.families.term_dnf.space import Space
from consistency.solvers import work

_POOL_CELLS = 1 << 27
_POOL_BOXES = 12_000
_FIRST_POOL_BOXES = 64
_POOL_PER_CHOSEN = 4  # a pool is halved only if it has this many boxes for each chosen one
_OPEN_ROWS, _SINGLY_COVERED_ROWS = 200, 40  # a new box tries to take in this many rows of each kind
_EXACT_GAIN_CELLS = 1_000_000  # beyond this, gains are estimated from a sample of the open rows
_STEPS_TO_STAY, _STEPS_TO_RETURN = 1, 2  # the tabu tenures
_TABU_LOSS = 1e18
_FIRST_STEP = 10  # above the tenures, so that a box that has never moved is not tabu
_GROWTH_PERIOD = 3  # a new box is grown once in this many steps
_TOP_DOWN_CHANCE = 0.5
_HURRY_SHARE = 0.55  # with this share of the time left, the first cover is finished the quickest way
_ROW_WORK = 1e-8


class Cover:
    def __init__(self, space: Space) -> None:
        self.space, self.rng, self.grower = space, space.rng, Grower(space)
        size = len(space.positives)
        self.weights = np.ones(size, np.float32)
        self.times_covered = np.zeros(size)
        self.count = np.zeros(size, np.int32)
        self.owner = np.zeros(size, np.intp)  # the sum of the chosen boxes that cover a row
        self.chosen: list[int] = []
        self.boxes: list[Array] = []
        self.covers = np.zeros((size, _FIRST_POOL_BOXES), bool)
        self.moved = np.zeros(_FIRST_POOL_BOXES, np.intp)  # the step at which a box last entered or left
        self._known: dict[bytes, int] = {}
        self._rows: dict[int, Indices] = {}
        self.step = _FIRST_STEP
        self.building = True  # until the first cover is complete, or has as many boxes as it may
        self._hurry_seconds = _HURRY_SHARE * space.budget.remaining

    @property
    def hardness(self) -> Array:
        """A score for each positive, which is high if few boxes cover it and it is often left out."""
        return self.weights / (1 + self.times_covered)

    def add_to_pool(self, box: Array) -> int:
        """Return the box's place in the pool. Boxes that cover the same positives count as one."""
        cover = self.space.covered(box)
        key = np.packbits(cover).tobytes()
        if key not in self._known:
            if len(self.boxes) == len(self.moved):
                self._make_room()
            self._known[key] = len(self.boxes)
            self.covers[:, len(self.boxes)] = cover
            self.boxes.append(box)
            self.times_covered += cover
        return self._known[key]

    def _make_room(self) -> None:
        """Double the pool, or if it is too large for that, keep the chosen boxes and the more recent half."""
        size = len(self.boxes)
        kept = np.arange(size)
        too_large = size >= _POOL_BOXES or 2 * self.covers.size > _POOL_CELLS
        if too_large and size > _POOL_PER_CHOSEN * len(self.chosen):
            recent = np.argsort(self.moved + self.rng.random(size))[-size // 2 :]
            kept = np.union1d(recent, self.chosen).astype(np.intp)
        else:
            size *= 2
        chosen = np.searchsorted(kept, self.chosen).tolist()
        for i in list(self.chosen):
            self._move(i, -1)
        covers, moved = np.zeros((len(self.count), size), bool), np.zeros(size, np.intp)
        covers[:, : len(kept)], moved[: len(kept)] = self.covers.take(kept, axis=1), self.moved[kept]
        place = {old: new for new, old in enumerate(kept.tolist())}
        self._known = {key: place[i] for key, i in self._known.items() if i in place}
        self.covers, self.moved, self.boxes = covers, moved, [self.boxes[i] for i in kept]
        for i in chosen:
            self._move(i, 1)

    def _move(self, i: int, change: int) -> None:
        if change > 0:
            self.chosen.append(i)
            rows = self._rows[i] = np.flatnonzero(self.covers[:, i])
        else:
            self.chosen.remove(i)
            rows = self._rows.pop(i)
        self.count[rows] += change
        self.owner[rows] += change * i
        self.moved[i] = self.step

    def _remove_least_needed(self) -> None:
        alone = np.flatnonzero(self.count == 1)
        chosen = np.array(self.chosen)
        loss = np.bincount(self.owner[alone], self.weights[alone], len(self.boxes))[chosen]
        loss[(self.moved[chosen] >= self.step - _STEPS_TO_STAY) & (loss > 0)] += _TABU_LOSS
        self._move(int(chosen[loss.argmin()]), -1)

    def _grow(self, seed: int, open_rows: Indices, top_down: bool) -> None:
        space, grower = self.space, self.grower
        box = space.pos_rows[seed]
        if self.building and space.budget.remaining < self._hurry_seconds:
            self.add_to_pool(space.widened(box))  # a poor cover is better than none
            return
        if top_down or not space.has_literal_table:
            wanted = np.where(self.count == 0, self.weights, 0)
            if (specialised := grower.specialised(seed, wanted)) is not None:
                box = space.pos_rows[space.covered(specialised) & (wanted > 0)].min(axis=0)
        for rows, most in ((open_rows, _OPEN_ROWS), (np.flatnonzero(self.count == 1), _SINGLY_COVERED_ROWS)):
            priority = self.weights[rows] * self.rng.random(len(rows))
            box = grower.generalised(box, rows[np.argsort(-priority)[:most]])
        self.add_to_pool(space.widened(box))

    def _add_best(self, grow: bool, top_down: bool) -> None:
        """Cover a random open row with the box that gains the most weight; of equals, the longest unmoved."""
        open_rows = np.flatnonzero(self.count == 0)
        seed = int(open_rows[self.rng.integers(len(open_rows))])
        if grow or not self.covers[seed].any():
            self._grow(seed, open_rows, top_down)
        options = np.flatnonzero(self.covers[seed, : len(self.boxes)])
        if len(open_rows) > _OPEN_ROWS and len(open_rows) * len(self.boxes) > _EXACT_GAIN_CELLS:
            open_rows = self.rng.choice(open_rows, _OPEN_ROWS, replace=False)
        covers = self.covers[open_rows, : len(self.boxes)].take(options, axis=1)
        self.space.budget.check(work.STEP + covers.size * work.GATHERED_CELL + len(self.count) * _ROW_WORK)
        gain = self.weights[open_rows] @ covers.astype(np.float32) - self.moved[options] / (2 * self.step)
        gain[self.moved[options] >= self.step - _STEPS_TO_RETURN] = -1
        self._move(int(options[gain.argmax()]), 1)

    def search(self, most: int, start: list[Array]) -> Iterator[list[Array] | None]:
        """Yield ever smaller covers of at most `most` boxes, and None between steps."""
        for box in start[:most]:
            self._move(self.add_to_pool(box), 1)
        while most:
            self.step += 1
            if len(self.chosen) >= most and not self.count.all():
                self.building = False
                self._remove_least_needed()
            if not self.count.all():
                grow = self.building or self.step % _GROWTH_PERIOD == 0
                self._add_best(grow, top_down=self.building or self.rng.random() < _TOP_DOWN_CHANCE)
            if not self.count.all():
                if not self.building:
                    self.weights += self.count == 0
                yield None
                continue
            self.building = False
            for i in self.chosen[::-1]:
                if self.count[self._rows[i]].min() > 1:
                    self._move(i, -1)
            yield [self.boxes[i] for i in self.chosen]
            most = len(self.chosen) - 1
            self._remove_least_needed()
