"""Linear separability by linear programming: row generation in floats, then an exact decision.

n rows need at most n columns, so a wide table is first tried on the columns that correlate best with the
label. A circuit on those is a refutation only if it holds on all the columns. Otherwise more are taken.
"""

from decimal import Decimal
from functools import partial

import numpy as np

from consistency.core.arrays import Bools, smallest
from consistency.core.budget import Budget
from consistency.core.evidence import Refutation
from consistency.core.linear import Design, all_features
from consistency.core.numbers import EXACT
from consistency.core.rules import Halfspace
from consistency.core.sample import Sample
from consistency.families.halfspace.cone import Cone
from consistency.families.halfspace.decide import Circuit, decide, exact_circuit

_COLUMNS_PER_ROW, _EXTRA_COLUMNS = 2, 20  # for the first try on a wide table
_COLUMNS_GROWTH = 4
_LARGEST_TILT = 1000
_MANY_LEVELS, _SPARSE_BELOW = 30, 3
_WIDE = 250  # a table with this many rows and features counts as wide


def solve(sample: Sample, intercept: bool, budget: Budget) -> Halfspace | Refutation:
    design = Design(sample)
    if not is_wide(design) or (budget.lp_solver and not design.is_sparse):
        return _exactly(intercept, sample, design, budget)
    from consistency.families.halfspace.wide import search as wide

    return wide.solve(sample, design, intercept, partial(_exactly, intercept), budget)


def is_wide(design: Design) -> bool:
    return design.is_sparse or min(len(design.table), len(design.features)) > _WIDE


def has_many_levels(design: Design) -> bool:
    """Whether a small table has too many indicators for a diagnosis in integers to be quick."""
    if len(design.features) <= _MANY_LEVELS:
        return False
    return design.by_rows.nnz * _SPARSE_BELOW < len(design.table) * len(design.features)


def _exactly(intercept: bool, sample: Sample, design: Design, budget: Budget) -> Halfspace | Refutation:
    whole = Cone(design, sample.y, intercept)
    features, count = whole.design.features, _COLUMNS_PER_ROW * len(sample) + _EXTRA_COLUMNS
    while True:
        cone = whole
        if 2 * count < len(features):
            best = smallest(-np.abs(whole.floats(np.arange(len(sample))).sum(axis=0)[: len(features)]), count)
            cone = Cone(Design(sample, [features[f] for f in np.sort(best)]), sample.y, intercept)
        found = decide(cone, budget)
        if not isinstance(found, Circuit):
            return cone.rule(found)
        if circuit := found if cone is whole else exact_circuit(whole, found.rows, budget):
            return circuit.refutation()
        count *= _COLUMNS_GROWTH


def untied(rule: Halfspace, sample: Sample, intercept: bool, unfit: Bools, budget: Budget) -> Halfspace:
    """Tilt a halfspace off the rows that lie on it, where it would be wrong about both labels."""
    signs, rng = rule.signs(sample), budget.rng()
    places = 1
    while ((signs == 0) & ~unfit).any():
        budget.check()
        weights = dict(rule.weights)
        if intercept:
            tilted = Halfspace(rule.weights, EXACT.add(rule.bias, Decimal(f"1e-{places}")))
        else:
            tilts = {
                f: weights.get(f, 0) * 10**places + int(rng.integers(-_LARGEST_TILT, _LARGEST_TILT))
                for f in all_features(sample.columns)
            }
            tilted = Halfspace(tuple(tilts.items()), rule.bias)
        new = tilted.signs(sample)
        if (new == signs)[signs != 0].all() and new[~unfit].all():
            return tilted
        places *= 2
    return rule
