"""The one way into the searches. It serves the dual classes by flipping labels and negating rules.

A family's module provides:

- `solve(spec, sample, budget)`: a rule that fits or a refutation, on a sample with no contradiction;
- `tidy(spec, rule, sample, budget, dual)`: a rule that still fits and is easier to read;
- `approximate(spec, sample, weights, budget)`: an endless stream of rules with few errors, or None to pause.
"""

import importlib
from collections.abc import Iterator
from types import ModuleType

import numpy as np

from consistency.classes.base import CONTRADICTION, ConceptClass, Dual
from consistency.classes.halfspace import Halfspaces
from consistency.core.arrays import Indices
from consistency.core.budget import Budget
from consistency.core.errors import OutOfTime, Undecided
from consistency.core.evidence import Refutation
from consistency.core.rules import Cnf, Dnf, Rule
from consistency.core.sample import Sample

_LARGE, _PART = 50_000, 2000


def module_of(spec: ConceptClass) -> ModuleType:
    return importlib.import_module(f"consistency.search.{spec.search}")


def negation(rule: Rule) -> Rule:
    if not isinstance(rule, Dnf | Cnf):
        raise TypeError(f"a {type(rule).__name__} has no dual")
    return ~rule


def contradiction(sample: Sample) -> Refutation | None:
    clashing = np.flatnonzero(sample.y != sample.y[sample.first_equal])
    if not len(clashing):
        return None
    return Refutation(np.array([sample.first_equal[clashing[0]], clashing[0]]), {"kind": CONTRADICTION})


def solve(spec: ConceptClass, sample: Sample, budget: Budget) -> Rule | Refutation:
    budget.check()
    if isinstance(spec, Halfspaces) and len(sample) >= _LARGE:
        # This search starts from a few rows and minds no contradiction, though one is the best witness.
        found = solve_distinct(spec, sample, budget)
        return (contradiction(sample) or found) if isinstance(found, Refutation) else found
    return (
        contradiction(sample)
        or _refuted_in_part(spec, sample, budget)
        or solve_distinct(spec, sample, budget)
    )


def _refuted_in_part(spec: ConceptClass, sample: Sample, budget: Budget) -> Refutation | None:
    """A few rows usually refute a large table."""
    if len(sample) < _LARGE:
        return None
    rows = np.sort(budget.rng().choice(len(sample), _PART, replace=False))
    try:
        found = solve_distinct(spec, sample.take(rows), budget.within(min(3, budget.remaining / 3)))
    except OutOfTime:
        return None
    return found.through(rows) if isinstance(found, Refutation) else None


def solve_distinct(spec: ConceptClass, sample: Sample, budget: Budget) -> Rule | Refutation:
    """Solve a sample that is known to hold no contradiction."""
    if not isinstance(spec, Dual):
        return module_of(spec).solve(spec, sample, budget)
    found = solve_distinct(spec.primal, sample.flipped(), budget)
    return found if isinstance(found, Refutation) else negation(found)


def tidy(spec: ConceptClass, rule: Rule, sample: Sample, budget: Budget) -> Rule:
    """If time runs out, the rule stays as it is: it still fits."""
    try:
        if not isinstance(spec, Dual):
            return module_of(spec).tidy(spec, rule, sample, budget, False)
        return negation(
            module_of(spec.primal).tidy(spec.primal, negation(rule), sample.flipped(), budget, True)
        )
    except Undecided:
        return rule


def approximate(
    spec: ConceptClass, sample: Sample, weights: Indices, budget: Budget
) -> Iterator[Rule | None]:
    if not isinstance(spec, Dual):
        return module_of(spec).approximate(spec, sample, weights, budget)
    return (rule and negation(rule) for rule in approximate(spec.primal, sample.flipped(), weights, budget))


def shrink(spec: ConceptClass, sample: Sample, found: Refutation, budget: Budget) -> Refutation:
    """Leave rows out of a refutation, many at a time and then singly, while the budget lasts."""
    needed: set[int] = set()
    budget = budget.quiet()
    count = max(1, len(found.rows) // 4 if len(found.rows) > 24 else 1)
    try:
        while not found.minimal and (spare := [row for row in found.rows.tolist() if row not in needed]):
            left_out = spare[-count:]
            rows = found.rows[~np.isin(found.rows, left_out)]
            smaller = solve(spec, sample.take(rows), budget) if len(rows) else None
            if isinstance(smaller, Refutation):
                found = smaller.through(rows)
            elif len(left_out) == 1:
                needed.update(left_out)
            else:
                count = len(left_out) // 2
    except Undecided:
        pass
    return found
