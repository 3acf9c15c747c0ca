"""General solvers on the fewest errors of a small rule."""

import math
import re
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import consistency
from consistency.core.arrays import Bools
from consistency.core.budget import Budget
from consistency.core.chains import Chains

from ..generators import Problem
from ..suite import Inapplicable, Outcome

_WORKERS = 2
_SMALL_DNF = re.compile(r"conjunction|([0-9]+)-term-(?:([0-9]+)-)?dnf")


class Literals(NamedTuple):
    fails: Bools  # by row and literal
    y: Bools
    k: int
    w: int | None


def literals(problem: Problem) -> Literals:
    """Every literal that differs from the others on the table."""
    if not (spec := _SMALL_DNF.fullmatch(problem.concept_class)):
        raise Inapplicable("it takes only conjunctions and k-term DNF")
    sample = problem.sample()
    chains = Chains(sample, Budget())
    fails = np.array([own < rank for own in chains.ranks for rank in range(1, int(own.max()) + 2)])
    return Literals(
        np.unique(fails, axis=0).T, sample.y, int(spec[1] or 1), int(spec[2]) if spec[2] else None
    )


def cp_sat(problem: Literals, limit: float) -> Outcome:
    """The textbook model: variables for a term's literals, for the positives that it takes, and for errors.

    OR-Tools brings a HiGHS of its own, so it must not share a process with highspy.
    """
    from ortools.sat.python import cp_model

    start, model = time.monotonic(), cp_model.CpModel()
    terms = [[model.new_bool_var("") for _ in problem.fails.T] for _ in range(problem.k)]
    if problem.w is not None:
        for term in terms:
            model.add(sum(term) <= problem.w)
    errors = [model.new_bool_var("") for _ in problem.y]
    for fails, positive, error in zip(problem.fails, problem.y, errors, strict=True):
        rejecting = [[term[i] for i in np.flatnonzero(fails)] for term in terms]
        if not positive:
            for own in rejecting:
                model.add_bool_or([error, *own])
            continue
        takes = [~error] if problem.k == 1 else [model.new_bool_var("") for _ in terms]
        model.add_bool_or([error, *takes])
        for own, taken in zip(rejecting, takes, strict=True):
            model.add_bool_and([~literal for literal in own]).only_enforce_if(taken)
    model.minimize(sum(errors))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = _WORKERS
    solver.parameters.max_time_in_seconds = max(0.0, limit - (time.monotonic() - start))
    found = solver.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return Outcome(
        None, math.ceil(solver.best_objective_bound), round(solver.objective_value) if found else None
    )


def wcnf(problem: Problem) -> Any:
    from pysat.formula import WCNF

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "problem.wcnf")
        try:
            consistency.export(problem.sample(), problem.concept_class, output=path)
        except consistency.InputError as refusal:
            raise Inapplicable(str(refusal)) from None
        return WCNF(str(path))


def rc2(formula: Any, limit: float) -> Outcome:
    """Solve by the MaxSAT solver RC2, with the options that it used in the MaxSAT Evaluations."""
    from pysat.examples.rc2 import RC2

    with RC2(formula, adapt=True, exhaust=True, minz=True) as solver:
        solver.compute()
        return Outcome(None, solver.cost, solver.cost)
