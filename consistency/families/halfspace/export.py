"""The linear program that is feasible exactly when a halfspace fits, as an LP or MPS file."""

import numpy as np

from consistency.core.errors import InputError, counted, listing, quoted
from consistency.core.files import PathLike
from consistency.core.linear import Design
from consistency.core.sample import Sample
from consistency.solvers.lp import NEGLIGIBLE

LP_COEFFICIENTS = 10_000_000  # the most in an exported LP, since PuLP keeps a Python object for each
_HUGE = 1e15  # HiGHS refuses a coefficient from this size
_NAME_LENGTH = 100
_NAMES_LISTED = 5


def write_inequalities(sample: Sample, name: str, intercept: bool, path: PathLike) -> tuple[str, list[str]]:
    """Write y·(w·x + b) ≥ 1 for each row. Any strict separator can be scaled to satisfy those."""
    from consistency.solvers import pulp_files

    design = Design(sample)
    if (size := np.count_nonzero(design.matrix) + len(sample)) > LP_COEFFICIENTS:
        raise InputError(
            f"The linear program has {size:,} coefficients; the limit is {LP_COEFFICIENTS:,}. "
            "Export fewer rows or columns, or use `consistency check`."
        )
    names = [feature.name(sample.columns) for feature in design.features]
    meaning = f"It is feasible exactly when some {name} fits."
    comments = [meaning, "The rule is w.x + b > 0. A missing number counts as 0, and yes as 1."]
    comments += [f"w{f} is the weight of {quoted(name, _NAME_LENGTH)}" for f, name in enumerate(names, 1)]
    rows = ["{}{}".format(*sample.place(row)) for row in sample.row_ids.tolist()]
    mps = str(path).lower().endswith(".mps")
    pulp_files.write_margins(path, design.matrix, sample.y, rows, comments, intercept=intercept, mps=mps)

    rounded, extreme = [], []
    for f, feature in enumerate(names):
        sizes = np.unique(np.abs(design.matrix[:, f]))
        if f in design.long or any(float(f"{x:.{pulp_files.DIGITS}g}") != x for x in sizes.tolist()):
            rounded.append(feature)
        if ((sizes > 0) & (sizes <= NEGLIGIBLE) | (sizes >= _HUGE)).any():
            extreme.append(feature)
    faults = {
        f"have more than the {pulp_files.DIGITS} digits that the file is sure to keep, so they may be rounded"
        " and a solver's verdict may not be the table's.": rounded,
        "are so small or so large that an LP solver may drop or refuse them. Rescale them.": extreme,
    }
    notices = [f"Some numbers in {listing(at, _NAMES_LISTED)} {fault}" for fault, at in faults.items() if at]
    return f"{counted(len(names) + 1, 'variable')} and {counted(len(rows), 'constraint')}. {meaning}", notices
