"""The upper bound: local search for a small cover of the positives, over a growing pool of boxes.

One box leaves and one enters at each step. Rows that stay uncovered gain weight, which steers both the choice
from the pool and the growth of new boxes.
"""

from collections.abc import Iterator

import numpy as np

from consistency.core.arrays import Array, Indices
from consistency.families.term_dnf.growth import Grower
from consistency.families.term_dnf.space import Space

_POOL_CELLS = 1 << 27
_POOL_BOXES = 12_000
_ROWS_WEIGHED = 200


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
        self.covers = np.zeros((size, 64), bool)
        self.moved = np.zeros(64, np.intp)  # the step at which a box last entered or left
        self._known: dict[bytes, int] = {}
        self._rows: dict[int, Indices] = {}
        self.step = 10
        self.building = True  # until the first cover is complete, or has as many boxes as it may
        self._hurry = 0.55 * space.budget.remaining

    @property
    def hardness(self) -> Array:
        """High for rows that few boxes cover and that are often left out."""
        return self.weights / (1 + self.times_covered)

    def offer(self, box: Array) -> int:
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
        size = len(self.boxes)
        kept = np.arange(size)
        if (size >= _POOL_BOXES or 2 * self.covers.size > _POOL_CELLS) and size > 4 * len(self.chosen):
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
        loss[(self.moved[chosen] >= self.step - 1) & (loss > 0)] += 1e18
        self._move(int(chosen[loss.argmin()]), -1)

    def _grow(self, seed: int, open_rows: Indices, top_down: bool) -> None:
        space, grower = self.space, self.grower
        box = space.pos_rows[seed]
        if self.building and space.budget.remaining < self._hurry:
            self.offer(space.widened(box))  # a poor cover is better than none
            return
        if top_down or not grower.can_absorb:
            wanted = np.where(self.count == 0, self.weights, 0)
            if (narrowed := grower.narrowed(seed, wanted)) is not None:
                box = space.pos_rows[space.covered(narrowed) & (wanted > 0)].min(axis=0)
        priority = self.weights[open_rows] * self.rng.random(len(open_rows))
        box = grower.absorbed(box, open_rows[np.argsort(-priority)[:_ROWS_WEIGHED]])
        alone = np.flatnonzero(self.count == 1)
        priority = self.weights[alone] * self.rng.random(len(alone))
        box = grower.absorbed(box, alone[np.argsort(-priority)[:40]])
        self.offer(space.widened(box))

    def _add_best(self, grow: bool, top_down: bool) -> None:
        open_rows = np.flatnonzero(self.count == 0)
        seed = int(open_rows[self.rng.integers(len(open_rows))])
        if grow or not self.covers[seed].any():
            self._grow(seed, open_rows, top_down)
        options = np.flatnonzero(self.covers[seed, : len(self.boxes)])
        if len(open_rows) > _ROWS_WEIGHED and len(open_rows) * len(self.boxes) > 1_000_000:
            open_rows = self.rng.choice(open_rows, _ROWS_WEIGHED, replace=False)
        covers = self.covers[open_rows, : len(self.boxes)].take(options, axis=1)
        self.space.budget.check(1e-4 + covers.size * 3e-9 + len(self.count) * 1e-8)
        gain = self.weights[open_rows] @ covers.astype(np.float32) - self.moved[options] / (2 * self.step)
        gain[self.moved[options] >= self.step - 2] = -1
        self._move(int(options[gain.argmax()]), 1)

    def search(self, most: int) -> Iterator[list[Array] | None]:
        """Yield ever smaller covers of at most `most` boxes, and None between steps."""
        while most:
            self.step += 1
            if len(self.chosen) >= most:
                self.building = False
                self._remove_least_needed()
            if not self.count.all():
                self._add_best(self.building or self.step % 3 == 0, self.building or self.rng.random() < 0.5)
            if not self.count.all():
                self.weights += (self.count == 0) & (not self.building)
                yield None
                continue
            self.building = False
            for i in self.chosen[::-1]:
                if self.count[self._rows[i]].min() > 1:
                    self._move(i, -1)
            yield [self.boxes[i] for i in self.chosen]
            most = len(self.chosen) - 1
            self._remove_least_needed()
