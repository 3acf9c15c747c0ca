"""Exact linear algebra over the integers, for when floats cannot decide.

Null spaces come from FLINT's reduced echelon form. Feasibility is decided by the revised simplex method with
integer pivoting and column generation.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

from consistency.core.arrays import Array
from consistency.core.budget import Budget
from consistency.solvers import work
from consistency.solvers.child import call_once
from consistency.solvers.worker import Exact

Vector = list[int]
_PRIME = 2**31 - 1
_LOCAL_OPERATIONS = 1e9  # FLINT cannot be interrupted, so more than about 0.25 s of work goes to a child
_ENTRY_OVERHEAD_BITS = 8
_LONG_MINOR_BITS = 10_000  # beyond this length, arithmetic on the minors slows in proportion
_OPERATION_WORK = 2e-10
_PIVOT_CELL_WORK = 1e-6


def primitive(vector: Sequence[int]) -> Vector:
    divisor = math.gcd(*vector) or 1
    return [value // divisor for value in vector]


def echelon(matrix: Array, budget: Budget) -> tuple[list[int], list[Vector]]:
    """The first independent columns of an integer matrix, and a null vector for each of the others."""
    rows = [primitive(row) for row in matrix.tolist() if any(row)] or [[0] * matrix.shape[1]]
    bits = max(max(map(abs, row), default=0) for row in rows).bit_length()
    rank = min(len(rows), matrix.shape[1])
    slowdown = max(1, bits * rank / _LONG_MINOR_BITS)
    operations = len(rows) * matrix.shape[1] * rank * (bits + _ENTRY_OVERHEAD_BITS) * slowdown
    budget.check(work.STEP + operations * _OPERATION_WORK)
    local = operations < _LOCAL_OPERATIONS
    pivots, basis = Exact().echelon(rows) if local else call_once(budget, "Exact", "echelon", rows)
    return pivots, [primitive(vector) for vector in basis]


def independent_rows(matrix: Array) -> list[int]:
    """The first rows of an integer matrix that are independent modulo a prime, and so independent."""
    from flint import nmod_mat

    reduced, rank = nmod_mat((matrix.T % _PRIME).tolist(), _PRIME).rref()
    pivots: list[int] = []
    for row in range(len(matrix)):
        if len(pivots) < rank and reduced[len(pivots), row]:
            pivots.append(row)
    return pivots


Pricer = Callable[[Vector], list[tuple[int, Vector]]]


def simplex(
    size: int, start: list[tuple[int, Vector]], violated: Pricer, budget: Budget
) -> tuple[Vector | None, list[int]]:
    """Find v with a·v > 0 for every row a, or else rows with zero in their convex hull.

    This is phase one on Σ λ·(a, 1) = (0, 1), λ ≥ 0, whose duals are the candidates for v. `violated`
    supplies rows with a·v ≤ 0 when the rows in hand run out. The basis inverse is kept as its adjugate,
    and the lexicographic rule prevents cycling.
    """
    from flint import fmpz, fmpz_mat

    m = size + 1
    inverse: Any = fmpz_mat([[int(i == j) for j in range(m)] for i in range(m)])
    determinant: Any = fmpz(1)
    basis: list[int | None] = [None] * m
    pool, matrix, norms = [], None, []
    fresh = start
    while True:
        budget.check(work.STEP + m * m * _PIVOT_CELL_WORK)
        if fresh:
            pool += fresh
            matrix = fmpz_mat([[*row, 1] for _, row in pool])
            norms = [max(1, *map(abs, row)) for _, row in pool]
            fresh = []
        duals = fmpz_mat([[int(name is None) for name in basis]]) * inverse
        if not duals[0, size]:
            return None, [name for i, name in enumerate(basis) if name is not None and inverse[i, size]]
        # a·v ≤ 0 for v = -duals exactly when this gain is at least the objective.
        gains = (matrix * duals.transpose()).entries() if pool else []
        useful = [j for j, gain in enumerate(gains) if gain >= duals[0, size]]
        if not useful:
            direction = primitive([-int(duals[0, j]) for j in range(size)])
            if not (fresh := violated(direction)):
                return direction, []
            continue
        name, row = pool[max(useful, key=lambda j: gains[j] // norms[j])]
        column = inverse * fmpz_mat(m, 1, [*row, 1])
        steps = column.entries()
        leaving, *rivals = (i for i in range(m) if steps[i] > 0)
        for i in rivals:
            for j in (size, *range(size)):
                if difference := inverse[i, j] * steps[leaving] - inverse[leaving, j] * steps[i]:
                    leaving = i if difference < 0 else leaving
                    break
        pivot_row = fmpz_mat(1, m, [inverse[leaving, j] for j in range(m)])
        column[leaving, 0] -= determinant  # so that the update leaves the pivot's row as it is
        inverse = (inverse * steps[leaving] - column * pivot_row) / determinant
        determinant, basis[leaving] = steps[leaving], name
