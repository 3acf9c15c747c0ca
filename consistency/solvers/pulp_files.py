"""LP and MPS files, written by PuLP."""

from collections.abc import Sequence

import numpy as np
import pulp

from consistency.core import files
from consistency.core.arrays import Bools, Floats

DIGITS = 12  # the fewest significant digits that PuLP writes


def write_margins(
    path: files.PathLike,
    matrix: Floats,
    y: Bools,
    names: Sequence[str],
    comments: Sequence[str],
    *,
    intercept: bool,
    mps: bool,
) -> None:
    """Write w·x + b ≥ 1 for the positive rows and ≤ −1 for the others. Each comment must be one line."""
    problem = pulp.LpProblem("halfspace", pulp.LpMinimize)
    weights = [problem.add_variable(f"w{j + 1}") for j in range(matrix.shape[1])]
    # Without an intercept the bias is fixed at 0, not left out, so that a row of zeros still has a variable.
    bias = problem.add_variable("b") if intercept else problem.add_variable("b", 0, 0)
    problem += 0 * bias
    for row, positive, name in zip(matrix, y.tolist(), names, strict=True):
        form = pulp.lpSum([*(float(row[j]) * weights[j] for j in np.flatnonzero(row).tolist()), bias])
        problem += (form >= 1 if positive else form <= -1), name
    comment_mark = "*" if mps else "\\"
    preface = "".join(f"{comment_mark} {line}\n" for line in comments)
    with files.atomic(path) as scratch:
        (problem.writeMPS if mps else problem.writeLP)(str(scratch))
        scratch.write_bytes(preface.encode() + scratch.read_bytes())
