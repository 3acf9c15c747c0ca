"""Cheap conflicts for `repair`: vertices of {λ ≥ 0 : Σ λ·a = 0, Σ λ = 1}, by one warm-started LP."""

from functools import partial

import numpy as np

from consistency.core.arrays import Bools, Floats, Indices
from consistency.core.budget import Budget
from consistency.core.evidence import Refutation
from consistency.core.linear import Design
from consistency.core.sample import Sample
from consistency.families.halfspace.cone import Cone
from consistency.families.halfspace.decide import exact_circuit
from consistency.families.protocol.conflict import Conflict
from consistency.solvers.lp import INFINITY, Lp

_TRIES = 3


class VertexFinder:
    def __init__(self, sample: Sample, affine: bool, budget: Budget) -> None:
        self.cone, self.budget, self.rng = Cone(Design(sample), sample.y, affine), budget, budget.rng()
        self.all = np.arange(len(sample))
        vectors = self.cone.floats(self.all)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1), 1e-12)[:, None]
        self.lp = Lp(
            np.zeros(len(sample)), np.zeros(len(sample)), np.full(len(sample), INFINITY), primal=True
        )
        self.lp.add_rows(vectors.T[vectors.any(axis=0)], 0.0, 0.0)
        self.lp.add_rows(np.ones((1, len(sample))), 1.0, 1.0)

    def find(self, dropped: Floats, free: Bools) -> list[Conflict]:
        """Conflicts that the fractional drops do not hit, preferably with few free rows."""
        self.lp.set_bounds(self.all, 0.0, np.where(dropped < 1 - 1e-6, INFINITY, 0.0))
        found: list[Conflict] = []
        base = dropped + 0.01 * free
        emphasis = np.ones(len(base))
        for _ in range(_TRIES):
            self.lp.set_cost(base * emphasis * self.rng.uniform(1, 5, len(base)))
            solution = self.lp.solve(self.budget)
            if solution is None:
                break
            rows = np.flatnonzero(solution.values > 1e-10)
            if dropped[rows].sum() < 0.99:
                found.append(Conflict(rows, partial(self._prove, rows)))
                emphasis[rows] *= 3
            else:
                # The LP counts a row by its λ, but a cut counts it whole: charge the slight ones more.
                emphasis[rows] *= np.minimum(10, 1 + 0.5 / (len(rows) * solution.values[rows]))
        return found

    def _prove(self, rows: Indices) -> Refutation | None:
        circuit = exact_circuit(self.cone, rows, self.budget)
        return circuit and circuit.refutation()
