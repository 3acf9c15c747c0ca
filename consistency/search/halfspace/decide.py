"""From a floating-point hint to an exact answer, with exact pivoting when the hint fails."""

from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Floats, Indices
from consistency.core.budget import Budget
from consistency.core.evidence import Refutation
from consistency.search.halfspace.cone import System
from consistency.search.halfspace.margin import Margin
from consistency.solvers.exact import Vector, echelon, simplex


class Circuit(NamedTuple):
    """Rows that positive multipliers sum to zero, with none to spare."""

    rows: Indices
    multipliers: Vector

    def refutation(self) -> Refutation:
        return Refutation(
            self.rows, {"kind": "multipliers", "multipliers": list(map(hex, self.multipliers))}, True
        )


def exact_circuit(system: System, rows: Indices, budget: Budget) -> Circuit | None:
    """A circuit within these rows, if elimination alone shows one."""
    for vector in echelon(system.integers(rows).T, budget)[1] if len(rows) else ():
        if min(vector) >= 0 or max(vector) <= 0:
            return Circuit(rows[[bool(value) for value in vector]], [abs(value) for value in vector if value])
    return None


def first_guess(system: System) -> Floats:
    """The least-squares direction of some rows."""
    some = np.clip(system.floats(np.arange(0, system.size, max(1, system.size // 2000))), -100, 100)
    if system.dimension > len(some):
        return some.sum(axis=0)
    return np.linalg.solve(some.T @ some + 1e-3 * np.eye(system.dimension), some.sum(axis=0))


def decide(system: System, budget: Budget, margin: Margin | None = None) -> Vector | Circuit:
    """A direction that is strictly positive on every row, or a circuit. Both are exact."""
    if margin is None:
        margin = Margin(system, budget)
        margin.start_near(first_guess(system))
    if (v := margin.solve()) is not None:
        direction = system.to_exact(v)
        if (system.signs(direction) > 0).all():
            return direction
    order = np.argsort(-margin.duals)
    support = margin.active[order[: np.count_nonzero(margin.duals > 1e-11)]]
    return (v is None and exact_circuit(system, support, budget)) or _pivot(system, support, budget)


def _pivot(system: System, start: Indices, budget: Budget) -> Vector | Circuit:
    budget.progress("exact pivoting")
    rng = budget.rng()

    def named(rows: Indices) -> list[tuple[int, Vector]]:
        return list(zip(rows.tolist(), system.integers(rows).tolist(), strict=True))

    def violated(direction: Vector) -> list[tuple[int, Vector]]:
        budget.check(system.size * system.dimension * 2e-9)
        return named(
            rng.permutation(np.flatnonzero(system.signs(direction) <= 0))[: 2 * system.dimension + 2]
        )

    direction, rows = simplex(system.dimension, named(start), violated, budget)
    if direction is not None:
        return direction
    circuit = exact_circuit(system, np.array(rows), budget)
    if circuit is None:
        raise RuntimeError("the exact simplex ended on rows that hold no circuit")
    return circuit
