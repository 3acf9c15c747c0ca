"""Linear separability of a wide table.

The squared hinge loss either separates the rows, or ends with multipliers on those inside the margin. A small
exact circuit is sought among them. Failing that, the multipliers themselves are the evidence.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from consistency.core.arrays import Floats, Indices
from consistency.core.budget import Budget
from consistency.core.errors import OutOfTime, SolverFailure
from consistency.core.evidence import Refutation
from consistency.core.linear import Design
from consistency.core.rules import Halfspace, mistakes
from consistency.core.sample import Sample
from consistency.core.sparse import Matrix
from consistency.families.halfspace.wide.descent import balance, hinge
from consistency.families.halfspace.wide.overlap import circuit_rows
from consistency.families.halfspace.wide.rank import dumped, relations
from consistency.families.halfspace.wide.rows import ScaledRows

Exactly = Callable[[Sample, Design, Budget], Halfspace | Refutation]  # the search for narrow tables
SHORT_ROW = 20  # with at most so many non-zeros in a row, the simplex method is quick
_EXACT_FEATURES, _EXACT_CELLS = 800, 50_000_000  # the limits of the search for narrow tables
_CIRCUIT_FEATURES = 320  # with more features, the integers of a dense circuit take over a few seconds
_CIRCUIT_SECONDS = 5
_LEAST_SLACK = 1e-3  # a row with less slack is as good as outside the margin
_ROUNDS = 12
_LARGEST_MULTIPLIER = 2**52


def solve(
    sample: Sample, design: Design, intercept: bool, exactly: Exactly, budget: Budget
) -> Halfspace | Refutation:
    rows = ScaledRows(design, sample.y, intercept)
    slack = 1 - rows.matrix @ (v := hinge(rows.matrix, budget))
    if slack.max() < 1 and not mistakes(rule := rows.rounded(v, budget), sample, sample.y).any():
        return rule
    inside = _two_sided(rows.matrix, np.flatnonzero(slack > _LEAST_SLACK))

    def among(at: Indices, budget: Budget) -> Halfspace | Refutation | None:
        used = Design(part := sample.take(at), design.features).used_features()
        if len(used) > _EXACT_FEATURES or len(used) * len(at) > _EXACT_CELLS:
            return None
        found = exactly(part, Design(part, [design.features[f] for f in used.tolist()]), budget)
        return (
            found.through(at) if isinstance(found, Refutation) else found if len(at) == len(sample) else None
        )

    def brief() -> Budget:
        return budget.within(min(_CIRCUIT_SECONDS, budget.remaining / 2))

    with suppress(OutOfTime):
        is_short, share = rows.row_length <= SHORT_ROW and len(inside), brief()
        support = circuit_rows(rows.matrix[inside], share) if is_short else None
        if support is not None and (found := among(inside[support], share)):
            return found
    nearby = None
    with suppress(SolverFailure):
        nearby = _nearby(rows, inside, slack[inside], budget)
    if not nearby:
        if len(sample) * len(design.features) > _EXACT_CELLS:
            raise SolverFailure("floats cannot decide this table, and it is too large for exact pivoting")
        return exactly(sample, design, budget)
    if len(design.features) <= _CIRCUIT_FEATURES:
        with suppress(OutOfTime):
            return among(np.arange(len(sample)), brief()) or nearby
    return nearby


def _two_sided(matrix: Matrix, rows: Indices) -> Indices:
    """The rows that could have a positive multiplier.

    A column of one sign forces a zero multiplier on each of its rows, so those go, again and again.
    """
    while len(rows):
        part = matrix[rows]
        is_one_sided = ((part > 0).sum(axis=0) == 0) | ((part < 0).sum(axis=0) == 0)
        if not (is_lost := abs(part) @ is_one_sided.astype(float) > 0).any():
            break
        rows = rows[~is_lost]
    return rows


def whole_multipliers(multipliers: Floats) -> list[int]:
    return (
        np.ceil(multipliers * (_LARGEST_MULTIPLIER / multipliers.max(initial=0.0))).astype(np.int64).tolist()
    )


def _nearby(rows: ScaledRows, at: Indices, start: Floats, budget: Budget) -> Refutation | None:
    budget.progress("balancing the rows")
    for _ in range(_ROUNDS):
        if not len(at):
            break
        multipliers = balance(rows.matrix[at], start, budget)
        if multipliers.min() > 0:
            listed = list(map(dumped, relations(rows, at, multipliers, budget)[1]))
            evidence = {"multipliers": whole_multipliers(multipliers), "relations": listed}
            return Refutation(at, {"kind": "nearby-multipliers"} | evidence)
        kept = _two_sided(rows.matrix, at[multipliers > _LEAST_SLACK * start])
        at, start = kept, multipliers[np.searchsorted(at, kept)]
    return None
