"""Counterexample-guided SAT, for what the heuristics leave open.

The formula shares a few positives among k terms, so that no term accepts any of a few negatives. A model's
terms are tested on the whole table, and rows that they get wrong join the formula. Pinning the members of a
clique of incompatible positives to different terms breaks the symmetry between the terms.
"""

from collections.abc import Generator
from contextlib import closing
from typing import Any

import numpy as np

from consistency.core import term_encoding
from consistency.core.arrays import Array, Indices
from consistency.core.evidence import Proof, Refutation
from consistency.families.term_dnf.cover import Cover
from consistency.families.term_dnf.pairs import Pairs
from consistency.solvers import work
from consistency.solvers.child import Child
from consistency.solvers.sat import Sat

_LEAST_NEW_ROWS = 2
_POSITIVES_PER_NEW, _NEGATIVES_PER_NEW = 30, 40  # a round adds one more row for each so many in the formula
_GENERALISED_ROWS = 30
_MISSED_BONUS, _HARDNESS_BONUS = 0.5, 0.4  # they sum to less than 1, so they only break ties of degree
_LITERAL_WORK = 2e-7


class LazySat:
    """Decides one k. Positives and negatives are numbered as in the `Space`."""

    def __init__(self, k: int, pinned: list[int], cover: Cover, pairs: Pairs) -> None:
        self.k, self.pinned, self.cover, self.pairs = k, pinned, cover, pairs
        self.space = space = cover.space
        ranks, binary = space.chains.ranks[space.kept], space.chains.binary[space.kept]
        self.encoding = term_encoding.Encoding(ranks, binary, k, len(pinned))
        self.positives: list[int] = []
        self.negatives: list[int] = []
        self._steps: list[tuple[list[int], Array, list[int]]] = []

    def run(
        self, earlier: "LazySat | None" = None
    ) -> Generator[Child | None, None, list[Array] | Refutation]:
        """Return k boxes that fit, or a refutation. The rows that an earlier run needed are a good start."""
        positives = list(dict.fromkeys(self.pinned + (earlier.positives if earlier else [])))
        negatives = earlier.negatives if earlier else []
        with closing(Sat(self.space.budget)) as sat:
            while True:
                for row in positives:
                    if row < self.pairs.size:
                        self.pairs.incompatible_with(row)
                sat.add(self._add(positives, negatives))
                model = yield from sat.solve()
                if model is None:
                    return self._refutation((yield from sat.proof()))
                boxes = self._boxes(model)
                positives, negatives = [], self._wrong_negatives(boxes)
                if not negatives:
                    boxes, missed = self._extended(boxes)
                    if not len(missed):
                        return boxes
                    positives = self._next_positives(missed)
                yield None

    def _add(self, positives: list[int], negatives: list[int]) -> Array:
        first_new = len(self.positives)
        self.positives += positives
        self.negatives += negatives
        pairs = self.pairs.among(self.positives, first_new) if positives else np.zeros((0, 2), np.intp)
        self._steps.append((positives, pairs, negatives))
        rows, others = self.space.positives, self.space.negatives
        clauses = self.encoding.add(rows[positives].tolist(), rows[pairs], others[negatives].tolist())
        self.space.budget.check(work.LONG_STEP + len(clauses) * _LITERAL_WORK)
        return clauses

    def _boxes(self, model: Array) -> list[Array]:
        """The tightest box around each term's rows, which accepts the fewest negatives."""
        values = np.zeros(self.encoding.variables + 1, bool)
        values[: len(model)] = model
        positives = np.array(self.positives)
        rows = self.space.positives[positives]
        takes = values[self.encoding.takes[rows, None] + np.arange(self.k)] & self.encoding.open[rows]
        term = takes.argmax(axis=1)
        return [self.space.pos_rows[positives[term == t]].min(axis=0) for t in np.unique(term)]

    def _wrong_negatives(self, boxes: list[Array]) -> list[int]:
        wrong: list[int] = []
        count = _LEAST_NEW_ROWS + len(self.negatives) // _NEGATIVES_PER_NEW
        for box in boxes:
            inside = np.flatnonzero(self.space.wrongly_covered(box))
            wrong += self.space.rng.permutation(inside)[:count].tolist()
        return list(dict.fromkeys(wrong))

    def _extended(self, boxes: list[Array]) -> tuple[list[Array], Indices]:
        """Extend the boxes over other positives. Also return those still uncovered, the hardest first."""
        left = np.ones(len(self.space.positives), bool)
        for box in boxes:
            left &= ~self.space.covered(box)
        order = np.argsort(-self.cover.hardness)
        wide, tried = [], _GENERALISED_ROWS if self.negatives else 0
        for box in boxes:
            box = self.cover.grower.generalised(box, order[left[order]][:tried])
            wide.append(self.space.widened(box))
            self.cover.add_to_pool(wide[-1])
            left &= ~self.space.covered(wide[-1])
        return wide, order[left[order]]

    def _next_positives(self, missed: Indices) -> list[int]:
        """The positives to add to the formula, given those that the last model missed.

        Until the formula has a negative it is a graph colouring, and rows are cheap. Their number is then
        doubled, taking first those that are incompatible with the most rows already there.
        """
        if self.negatives:
            return missed[: _LEAST_NEW_ROWS + len(self.positives) // _POSITIVES_PER_NEW].tolist()
        scores = np.zeros(len(self.space.positives))
        hardness = self.cover.hardness
        scores[missed] = _MISSED_BONUS
        scores += _HARDNESS_BONUS * hardness / hardness.max()
        chosen: list[int] = []
        row = int(missed[0])
        for earlier in self.positives:
            self._count_neighbours(earlier, scores)
        while scores[row] >= 0 and len(chosen) <= len(self.positives):
            chosen.append(row)
            self._count_neighbours(row, scores)
            row = int(scores.argmax())
        return chosen

    def _count_neighbours(self, row: int, scores: Array) -> None:
        if row < self.pairs.size:
            scores[: self.pairs.size] += self.pairs.incompatible_with(row)
        scores[row] = -np.inf

    def _refutation(self, proof: Proof) -> Refutation:
        space = self.space
        triples = self.pairs.with_negatives(np.concatenate([pairs for _, pairs, _ in self._steps]))
        encoded = np.append(space.positives[self.positives], space.negatives[self.negatives])
        rows = np.union1d(encoded, triples)

        def placed(some: Array) -> Any:
            return np.searchsorted(rows, some).ravel().tolist()

        steps, start = [], 0
        for positives, pairs, negatives in self._steps:
            step = {"positives": space.positives[positives], "negatives": space.negatives[negatives]}
            step["pairs"] = triples[start : (start := start + len(pairs))]
            steps.append({key: placed(some) for key, some in step.items()})
        evidence = {"proof": proof, "chains": space.kept.tolist(), "pinned": len(self.pinned), "steps": steps}
        return Refutation(rows, {"kind": "sat", "version": term_encoding.VERSION} | evidence)
