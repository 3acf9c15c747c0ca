"""Textbook methods for rules over bits."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Bools
from consistency.core.sample import Kind

from ..generators import Problem
from ..suite import Inapplicable, Outcome

_BYTE_BITS = 8  # The loop over columns keeps a row's pattern in one byte.


class Bits(NamedTuple):
    X: Bools
    y: Bools
    k: int


def bits(family: str, problem: Problem, sized: bool = True) -> Bits:
    """One bit for a column of two values, else one for each value. A missing cell is a value."""
    sample = problem.sample()
    if problem.family != family:
        raise Inapplicable(f"it takes only k-{family}")
    if any(column.kind is Kind.NUMERIC for column in sample.columns):
        raise Inapplicable("it takes no numeric column")
    columns = []
    for cells in np.nan_to_num(sample.cells, nan=-1).T:
        values = np.unique(cells)
        columns += [cells == value for value in (values if len(values) > 2 else values[-1:])]
    return Bits(np.column_stack(columns), sample.y, problem.k if sized else 0)


def _plain_cnf(X: Bools, y: Bools, k: int) -> Iterator[list[int]]:
    """Kamath et al.'s encoding: a variable for each term and literal, and for each term and positive."""
    width = X.shape[1]
    false_literals = np.arange(width) + width * X  # Literal x_j is j, and its negation is width + j.
    uses = 1 + 2 * width * np.arange(k)
    accepts = 1 + 2 * width * k
    for literals, positive in zip(false_literals, y.tolist(), strict=True):
        rejecting = (uses[:, None] + literals).tolist()
        if positive:
            yield list(range(accepts, accepts + k))
            for term, variables in enumerate(rejecting, accepts):
                yield from ([-term, -variable] for variable in variables)
            accepts += k
        else:
            yield from rejecting


def _terms_fit(X: Bools, y: Bools, k: int) -> bool:
    from pysat.solvers import Cadical195

    if k == 0:
        return not y.any()
    with Cadical195() as solver:
        for clause in _plain_cnf(X, y, k):
            solver.add_clause(clause)
        return bool(solver.solve())


def plain_cnf(problem: Bits, limit: float) -> Outcome:
    return Outcome("consistent" if _terms_fit(*problem) else "inconsistent")


def rising_cnf(problem: Bits, limit: float) -> Outcome:
    """The plain CNF for k = 0, 1, 2, … A term for each positive is enough if any number is."""
    X, y, _ = problem
    k = next((k for k in range(int(y.sum()) + 1) if _terms_fit(X, y, k)), None)
    return Outcome("inconsistent" if k is None else "consistent", k, k)


def column_loop(problem: Bits, limit: float) -> Outcome:
    """k-CNF: every negative must show, on some k columns, a pattern that no positive shows there."""
    X, y, k = problem
    if not 0 < (k := min(k, X.shape[1])) <= _BYTE_BITS:
        raise Inapplicable(f"it takes clauses of 1 to {_BYTE_BITS} literals")
    positives, negatives = (np.ascontiguousarray(X[side].T, np.uint8) for side in (y, ~y))
    places = (2 << np.arange(k - 1)).astype(np.uint8)
    for first in combinations(range(X.shape[1] - 1), k - 1):
        shown = np.einsum("j,ji->i", places, positives[list(first)])
        for last in range(max(first, default=-1) + 1, X.shape[1]):
            seen = np.bincount(shown + positives[last], minlength=2**k) > 0
            if not seen.all():
                negatives = negatives[:, seen[places @ negatives[list(first)] + negatives[last]]]
            if not negatives.shape[1]:
                return Outcome("consistent")
    return Outcome("inconsistent")


def color_graph(problem: Problem, limit: float) -> Outcome:
    """Colour the graph itself, with no sample, in another solver than the learners use."""
    from pysat.solvers import Glucose4

    if problem.graph is None:
        raise Inapplicable("it takes only graphs")
    k = problem.k
    has = {vertex: range(1 + i * k, 1 + (i + 1) * k) for i, vertex in enumerate(problem.graph)}
    clauses = [list(colors) for colors in has.values()]
    clauses += [[-a, -b] for u, v in problem.graph.edges for a, b in zip(has[u], has[v], strict=True)]
    if k >= 2 and problem.graph.number_of_edges():
        u, v = max(problem.graph.edges, key=lambda edge: sum(len(problem.graph[end]) for end in edge))
        clauses += [[has[u][0]], [has[v][1]]]  # This breaks the symmetry between the colours.
    with Glucose4(bootstrap_with=clauses) as solver:
        return Outcome("consistent" if solver.solve() else "inconsistent")
