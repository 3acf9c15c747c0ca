"""Halfspaces: row generation in floats, then an exact decision."""

from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from consistency.classes.halfspace import Halfspaces
from consistency.core.arrays import Indices, smallest
from consistency.core.budget import Budget
from consistency.core.evidence import Refutation
from consistency.core.linear import Design, all_features
from consistency.core.numbers import EXACT
from consistency.core.rules import Halfspace
from consistency.core.sample import Sample
from consistency.search.halfspace.cone import Cone
from consistency.search.halfspace.conflicts import VertexFinder
from consistency.search.halfspace.decide import Circuit, decide, exact_circuit
from consistency.search.halfspace.robust import few_errors
from consistency.search.halfspace.rounding import simplified


def solve(spec: Halfspaces, sample: Sample, budget: Budget) -> Halfspace | Refutation:
    if spec.affine and sample.positives in (0, len(sample)):
        return Halfspace((), Decimal(1 if sample.positives else -1))
    whole = Cone(Design(sample), sample.y, spec.affine)
    # n rows need at most n columns, so a wide table first tries those that go best with the label.
    features, count = whole.design.features, 2 * len(sample) + 20
    while True:
        cone = whole
        if 2 * count < len(features):
            best = smallest(-np.abs(whole.floats(np.arange(len(sample))).sum(axis=0)[: len(features)]), count)
            cone = Cone(Design(sample, [features[f] for f in np.sort(best)]), sample.y, spec.affine)
        found = decide(cone, budget)
        if not isinstance(found, Circuit):
            return cone.rule(found)
        if circuit := found if cone is whole else exact_circuit(whole, found.rows, budget):
            return circuit.refutation()
        count *= 4


def tidy(spec: Halfspaces, rule: Halfspace, sample: Sample, budget: Budget, dual: bool) -> Halfspace:
    if spec.affine and sample.positives in (0, len(sample)):
        return Halfspace((), Decimal(1 if sample.positives else -1))
    return simplified(rule, sample, spec.affine, budget)


def approximate(
    spec: Halfspaces, sample: Sample, weights: Indices, budget: Budget
) -> Iterator[Halfspace | None]:
    yield Halfspace(
        (), Decimal((1 if weights[sample.y].sum() > weights[~sample.y].sum() else -1) * spec.affine)
    )
    cone = Cone(Design(sample), sample.y, spec.affine)
    for v in few_errors(cone.floats(np.arange(len(sample))), weights, budget):
        yield None if v is None else cone.rule(cone.to_exact(v))


def conflict_finder(spec: Halfspaces, sample: Sample, budget: Budget) -> VertexFinder | None:
    width = len(all_features(sample.columns))
    return (
        VertexFinder(spec, sample, budget)
        if len(sample) * width <= 400_000 and not budget.lp_solver
        else None
    )


def clear_of_rows(spec: Halfspaces, rule: Halfspace, sample: Sample, budget: Budget) -> Halfspace:
    """Tilt a halfspace off the rows that lie on it, where it would be wrong about both labels."""
    signs, rng = rule.signs(sample), budget.rng()
    stuck, places = spec.unfit_rows(sample), 1
    while ((signs == 0) & ~stuck).any():
        budget.check()
        weights = dict(rule.weights)
        if spec.affine:
            tilted = Halfspace(rule.weights, EXACT.add(rule.bias, Decimal(f"1e-{places}")))
        else:
            tilts = {
                f: weights.get(f, 0) * 10**places + int(rng.integers(-1000, 1000))
                for f in all_features(sample.columns)
            }
            tilted = Halfspace(tuple(tilts.items()), rule.bias)
        new = tilted.signs(sample)
        if (new == signs)[signs != 0].all() and new[~stuck].all():
            return tilted
        places *= 2
    return rule
