"""Gordan's alternative, decided exactly: a direction that is positive on every row, or a circuit.

Floats go first: Newton's method, then the largest-margin LP. Their direction is checked in integers, and the
support of the LP's duals is searched for a circuit by exact elimination. If neither holds up, the exact
simplex method decides.
"""

from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Floats, Indices
from consistency.core.budget import Budget
from consistency.core.errors import SolverFailure
from consistency.core.evidence import Refutation
from consistency.families.halfspace.cone import System
from consistency.families.halfspace.margin import Margin
from consistency.families.halfspace.newton import first_direction
from consistency.solvers import work
from consistency.solvers.exact import Vector, echelon, simplex

_DUAL_TOLERANCE = 1e-11
_BASES_PER_BATCH = 2  # the exact simplex is given enough violated rows at a time to fill this many bases


class Circuit(NamedTuple):
    """Rows that positive multipliers sum to zero, with none to spare."""

    rows: Indices
    multipliers: Vector

    def refutation(self) -> Refutation:
        evidence = {"kind": "multipliers", "multipliers": list(map(hex, self.multipliers))}
        return Refutation(self.rows, evidence, minimal=True)


def exact_circuit(system: System, rows: Indices, budget: Budget) -> Circuit | None:
    """A circuit within these rows, if elimination alone shows one."""
    for vector in echelon(system.integers(rows).T, budget)[1] if len(rows) else ():
        if min(vector) >= 0 or max(vector) <= 0:
            return Circuit(rows[[bool(value) for value in vector]], [abs(value) for value in vector if value])
    return None


def decide(system: System, budget: Budget, near: Indices | None = None) -> Vector | Circuit:
    """A direction that is strictly positive on every row, or a circuit. Both are exact.

    `near` are the rows to start from, if the caller knows which are likely to matter.
    """
    margin = Margin(system, budget)
    if near is None:
        guess, margins = first_direction(system, budget)
        if margins.min() > 0 and not budget.lp_solver and (direction := _if_strict(system, guess)):
            return direction
        margin.start_near(margins)
    else:
        margin.add(near)
    if (v := margin.solve()) is not None and (direction := _if_strict(system, v)):
        return direction
    order = np.argsort(-margin.duals)
    support = margin.active[order[: np.count_nonzero(margin.duals > _DUAL_TOLERANCE)]]
    return (v is None and exact_circuit(system, support, budget)) or _pivot(system, support, budget)


def _if_strict(system: System, v: Floats) -> Vector | None:
    direction = system.to_exact(v)
    return direction if (system.signs(direction) > 0).all() else None


def _pivot(system: System, start: Indices, budget: Budget) -> Vector | Circuit:
    budget.progress("exact pivoting")
    rng = budget.rng()

    def named(rows: Indices) -> list[tuple[int, Vector]]:
        return list(zip(rows.tolist(), system.integers(rows).tolist(), strict=True))

    def violated(direction: Vector) -> list[tuple[int, Vector]]:
        budget.check(system.size * system.dimension * work.CELL)
        wrong = rng.permutation(np.flatnonzero(system.signs(direction) <= 0))
        return named(wrong[: _BASES_PER_BATCH * (system.dimension + 1)])

    direction, rows = simplex(system.dimension, named(start), violated, budget)
    if direction is not None:
        return direction
    circuit = exact_circuit(system, np.array(rows), budget)
    if circuit is None:
        raise SolverFailure("the exact simplex ended on rows that hold no circuit")
    return circuit
