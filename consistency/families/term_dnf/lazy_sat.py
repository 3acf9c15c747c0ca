"""SAT for what the heuristics leave open. A row joins the problem only when a model gets it wrong."""

from collections.abc import Generator
from contextlib import closing
from typing import Any

import numpy as np

from consistency.core import term_encoding
from consistency.core.arrays import Array, Indices
from consistency.core.evidence import Json, Refutation
from consistency.families.term_dnf.cover import Cover
from consistency.families.term_dnf.pairs import Pairs
from consistency.solvers.child import Child
from consistency.solvers.sat import Sat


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
                        self.pairs.against(row)
                sat.add(self._add(positives, negatives))
                model = yield from sat.solve()
                if model is None:
                    return self._refutation({"proof": (yield from sat.proof())})
                boxes = self._boxes(model)
                positives, negatives = [], self._wrong_negatives(boxes)
                if not negatives:
                    boxes, missed = self._spread(boxes)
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
        self.space.budget.check(3e-4 + len(clauses) * 2e-7)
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
        for box in boxes:
            inside = np.flatnonzero(self.space.wrongly_covered(box))
            wrong += self.space.rng.permutation(inside)[: 2 + len(self.negatives) // 40].tolist()
        return list(dict.fromkeys(wrong))

    def _spread(self, boxes: list[Array]) -> tuple[list[Array], Indices]:
        """Stretch the boxes over as many other positives as they can take."""
        left = np.ones(len(self.space.positives), bool)
        for box in boxes:
            left &= ~self.space.covered(box)
        order = np.argsort(-self.cover.hardness)
        wide = []
        for box in boxes:
            box = self.cover.grower.absorbed(box, order[left[order]][: 30 if self.negatives else 0])
            wide.append(self.space.widened(box))
            self.cover.offer(wide[-1])
            left &= ~self.space.covered(wide[-1])
        return wide, order[left[order]]

    def _next_positives(self, missed: Indices) -> list[int]:
        if self.negatives:
            return missed[: 2 + len(self.positives) // 30].tolist()
        # While the pairs decide everything, rows are cheap: double them, taking the most constrained first.
        ties = np.zeros(len(self.space.positives))
        hardness = self.cover.hardness
        ties[missed] = 0.5
        ties += 0.4 * hardness / hardness.max()
        chosen: list[int] = []
        row = int(missed[0])
        for earlier in self.positives:
            self._tie(earlier, ties)
        while ties[row] >= 0 and len(chosen) <= len(self.positives):
            chosen.append(row)
            self._tie(row, ties)
            row = int(ties.argmax())
        return chosen

    def _tie(self, row: int, ties: Array) -> None:
        if row < self.pairs.size:
            ties[: self.pairs.size] += self.pairs.against(row)
        ties[row] = -np.inf

    def _refutation(self, evidence: Json) -> Refutation:
        space = self.space
        triples = self.pairs.with_negatives(np.concatenate([pairs for _, pairs, _ in self._steps]))
        rows = np.union1d(
            np.append(space.positives[self.positives], space.negatives[self.negatives]), triples
        )

        def placed(some: Array) -> Any:
            return np.searchsorted(rows, some).ravel().tolist()

        steps, start = [], 0
        for positives, pairs, negatives in self._steps:
            step = {"positives": space.positives[positives], "negatives": space.negatives[negatives]}
            step["pairs"] = triples[start : (start := start + len(pairs))]
            steps.append({key: placed(some) for key, some in step.items()})
        evidence |= {"chains": space.kept.tolist(), "pinned": len(self.pinned), "steps": steps}
        return Refutation(rows, {"kind": "sat", "version": term_encoding.VERSION} | evidence)
