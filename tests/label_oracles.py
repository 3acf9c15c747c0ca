"""Brute force for any number of labels, from the definitions. It shares no code with the package."""

from functools import cache
from itertools import combinations
from operator import and_

import oracles
from oracles import Table, closure, mask

SPECS = [
    "halfspace",
    "homogeneous-halfspace",
    *(f"{k}-{family}" for family in ("step-list", "decision-list", "columns") for k in (0, 1, 2, 3)),
]
NAMES = ["ash", "elm", "fir", "oak"]


def random_table(rng, spec="", rows=(3, 8)):
    is_linear = spec.endswith("halfspace")
    table = oracles.random_table(rng, rows=(3, 6) if is_linear else rows, columns=(1, 2 if is_linear else 3))
    names = NAMES[: rng.randint(3, 4)]
    own = {tuple(row): rng.choice(names) for row in table.rows}
    is_noisy = rng.random() < 0.4
    return Table(table.rows, [rng.choice(names) if is_noisy else own[tuple(row)] for row in table.rows])


def inequalities(table, affine):
    """For each row and rival label: the row, and a vector whose product with all the weights is its lead."""
    vectors = oracles.signed_vectors(Table(table.rows, [1] * len(table.y)), affine)
    names = sorted(set(table.y))
    return [
        (row, [x * ((name == own) - (name == rival)) for name in names[1:] for x in vectors[row]])
        for row, own in enumerate(table.y)
        for rival in names
        if rival != own
    ]


def is_feasible(vectors, bounds):
    """Whether some v has a·v ≥ b for each. On such small whole numbers, floats decide that safely."""
    from scipy.optimize import linprog

    if not vectors:
        return True
    matrix = [[-float(x) for x in vector] for vector in vectors]
    return linprog([0] * len(matrix[0]), matrix, [-b for b in bounds], bounds=(None, None)).status == 0


def fitter(table, spec):
    """A function that says whether some member fits these rows."""
    if spec.endswith("halfspace"):
        system = inequalities(table, spec == "halfspace")
        return lambda rows: is_feasible(own := [a for row, a in system if row in rows], [1] * len(own))
    k, family = int(spec.split("-")[0]), spec.split("-", 1)[1]
    if family == "columns":
        choices = list(combinations(range(len(table.columns)), min(k, len(table.columns))))

        def decides(rows, columns):
            seen = {(tuple(table.rows[row][j] for j in columns), table.y[row]) for row in rows}
            return len(seen) == len(dict(seen))

        return lambda rows: any(decides(rows, columns) for columns in choices)
    width, length = (k, 99) if family == "decision-list" else (99, k)
    terms = closure(oracles.literals(table, False), and_, (1 << len(table.y)) - 1, width)
    labelled = [mask(label == name for label in table.y) for name in set(table.y)]

    def is_pure(rows):
        return any(not rows & ~own for own in labelled)

    @cache
    def has_list(rows, steps):
        firsts = (term for term in terms if rows & term and is_pure(rows & term))
        return is_pure(rows) or (steps > 0 and any(has_list(rows & ~term, steps - 1) for term in firsts))

    return lambda rows: has_list(sum(1 << row for row in rows), length)


def fits(table, spec, rows=None):
    return fitter(table, spec)(range(len(table.y)) if rows is None else rows)


def fewest_errors(table, spec, weights=None):
    rows, fit = range(len(table.y)), fitter(table, spec)
    weights = weights or [1] * len(rows)
    subsets = (kept for size in range(len(rows) + 1) for kept in combinations(rows, size))
    by_weight = sorted((sum(weights) - sum(weights[row] for row in kept), kept) for kept in subsets)
    return next(errors for errors, kept in by_weight if fit(kept))


def separation(table, intercept):
    """The diagnosis, and the rows all of whose inequalities can be strict."""
    system = inequalities(table, intercept)
    vectors = [vector for _, vector in system]
    strict = [is_feasible(vectors, [int(j == i) for j in range(len(system))]) for i in range(len(system))]
    tied = {row for (row, _), is_strict in zip(system, strict, strict=True) if not is_strict}
    verdict = "complete" if all(strict) else "quasi-complete" if any(strict) else "overlap"
    return verdict, [row for row in range(len(table.y)) if row not in tied]
