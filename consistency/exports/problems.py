"""What `consistency export` writes."""

from itertools import chain
from pathlib import Path

import numpy as np

from consistency.classes.base import ConceptClass
from consistency.classes.halfspace import Halfspaces
from consistency.core.errors import InputError, counted, listing, printable, quoted
from consistency.core.files import PathLike
from consistency.core.linear import Design
from consistency.core.sample import Sample
from consistency.exports.dimacs import write_dimacs
from consistency.exports.encodings import Encoder
from consistency.render.rows import summary

LP_COEFFICIENTS = 10_000_000  # PuLP keeps a Python object for each
_TINY, _HUGE = 1e-9, 1e15  # HiGHS drops a coefficient up to the first, and refuses one from the second


def format_for(spec: ConceptClass, path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    suitable = (".lp", ".mps") if isinstance(spec, Halfspaces) else (".cnf", ".wcnf")
    if suffix not in suitable:
        raise InputError(f"{spec.name} is exported as {' or '.join(suitable)}. End the name in one of them.")
    return suffix


def write_problem(sample: Sample, spec: ConceptClass, path: PathLike) -> tuple[str, list[str]]:
    """Write the format that the name ends in. Return a sentence about the file, and warnings."""
    suffix = format_for(spec, path)
    spec.check_columns(sample)
    if isinstance(spec, Halfspaces):
        facts, notices = _write_inequalities(sample, spec, path, suffix == ".mps")
    else:
        facts, notices = _write_clauses(sample, spec, path, suffix == ".wcnf"), []
    return f"Wrote {printable(str(path))}: {facts}", notices


def _write_clauses(sample: Sample, spec: ConceptClass, path: PathLike, weighted: bool) -> str:
    encoder = Encoder(sample, spec, weighted)
    reading, formula = encoder.encode(), encoder.formula
    meaning = f"It is satisfiable exactly when some {spec.name} fits."
    soft = None
    if weighted:
        meaning = f"Its least cost is the fewest rows to drop so that some {spec.name} fits."
        soft = list(zip(encoder.weights.tolist(), encoder.fits.tolist(), strict=True))
    preface = [f"Table {summary(sample)}", meaning, reading, "Variables, apart from the auxiliary ones:"]
    comments = chain(preface, formula.variable_map())
    count = write_dimacs(path, comments, formula.variables, formula.clauses(), soft)
    return f"{counted(formula.variables, 'variable')} and {counted(count, 'clause')}. {meaning}"


def _write_inequalities(sample: Sample, spec: Halfspaces, path: PathLike, mps: bool) -> tuple[str, list[str]]:
    """A strict separator can be scaled until every row has y·(w·x + b) ≥ 1."""
    from consistency.solvers import pulp_files

    design = Design(sample)
    if (size := np.count_nonzero(design.matrix) + len(sample)) > LP_COEFFICIENTS:
        raise InputError(
            f"The linear program has {size:,} coefficients; the limit is {LP_COEFFICIENTS:,}. "
            "Export fewer rows or columns, or use `consistency check`."
        )
    names = [feature.name(sample.columns) for feature in design.features]
    meaning = f"It is feasible exactly when some {spec.name} fits."
    comments = [meaning, "The rule is w.x + b > 0. A missing number counts as 0, and yes as 1."]
    comments += [f"w{f} is the weight of {quoted(name, 100)}" for f, name in enumerate(names, 1)]
    rows = ["{}{}".format(*sample.place(row)) for row in sample.row_ids.tolist()]
    pulp_files.write_margins(path, design.matrix, sample.y, rows, comments, affine=spec.affine, mps=mps)

    rounded, extreme = [], []
    for f, name in enumerate(names):
        sizes = np.unique(np.abs(design.matrix[:, f]))
        if f in design.long or any(float(f"{x:.{pulp_files.DIGITS}g}") != x for x in sizes.tolist()):
            rounded.append(name)
        if ((sizes > 0) & (sizes <= _TINY) | (sizes >= _HUGE)).any():
            extreme.append(name)
    faults = {
        f"have more than the {pulp_files.DIGITS} digits that the file is sure to keep, so they may be rounded"
        " and a solver's verdict may not be the table's.": rounded,
        "are so small or so large that an LP solver may drop or refuse them. Rescale them.": extreme,
    }
    notices = [f"Some numbers in {listing(found, 5)} {fault}" for fault, found in faults.items() if found]
    return f"{counted(len(names) + 1, 'variable')} and {counted(len(rows), 'constraint')}. {meaning}", notices
