"""The fewest errors, bounded from both sides by searches that take turns.

The upper bound is the family's own local search. One search for a lower bound serves every family, and a
family may add its own.
"""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from itertools import chain

import numpy as np

from consistency.core.arrays import Array, Indices
from consistency.core.budget import Budget
from consistency.core.rules import Rule, mistakes
from consistency.core.sample import Sample
from consistency.core.weights import relative, sums_by_group
from consistency.families.protocol import Family
from consistency.families.protocol.progress import Lower, Progress
from consistency.families.shared import solving
from consistency.families.shared.repair.from_below import by_conflicts
from consistency.families.shared.repair.schedule import Schedule
from consistency.solvers import work


def bounds(
    family: Family, sample: Sample, budget: Budget, most: int | None = None, start: Rule | None = None
) -> Generator[Rule | Lower | None, None, None]:
    """Yield rules with ever cheaper errors, ever higher bounds, and None between turns, until they meet.

    Given `most`, stop as soon as it is known whether some member's errors cost no more than that. `start` is
    a member to begin with.
    """
    certain, rows, costs = merged(family, sample, budget)
    yield Lower(certain, dict)
    if most is not None and certain > most:
        return
    # The searches see neither a dual class nor the certain errors.
    primal, sample = replace(family, dual=False), solving.labels_for(family, sample)
    too_much = int(costs.sum()) + 1
    progress = Progress(sample.take(rows), costs, too_much if most is None else most - certain + 1, too_much)
    progress.is_warm = start is not None
    with closing(_findings(primal, sample, progress, budget)) as findings:
        for found in chain([solving.oriented(family, start)] if start else [], findings):
            if isinstance(found, Lower) and found.bound > progress.lower:
                progress.lower = found.bound
                yield Lower(certain + found.bound, found.evidence)
            elif isinstance(found, Rule):
                budget.check(work.STEP + progress.sample.store.size * work.CELL)
                rule = primal.untied(found, sample, budget)
                errors = int(sample.costs[mistakes(rule, sample, sample.y)].sum()) - certain
                if progress.rule is None or errors < progress.upper:
                    progress.rule, progress.upper = rule, errors
                    yield solving.oriented(family, rule)
            else:
                yield None
            if progress.lower >= progress.goal or (most is not None and progress.upper < progress.enough):
                return


def _findings(
    family: Family, sample: Sample, progress: Progress, budget: Budget
) -> Generator[Rule | Lower | None, None, None]:
    if len(progress.sample):
        local_search = family.approximate(progress.sample, relative(progress.costs), budget)
    else:  # every error is certain, so any member will do
        local_search = family.approximate(sample.take([0]), np.ones(1), budget)
    yield next(rule for rule in local_search if isinstance(rule, Rule))
    conflicts, own = by_conflicts(family, progress, budget), family.lower_bounds(progress, budget)
    yield from Schedule(local_search, conflicts, own, progress, budget).findings()


def merged(family: Family, sample: Sample, budget: Budget) -> tuple[int, Indices, Array]:
    """Merge equal rows. Return the cost of the errors that are certain, the other rows, and their costs.

    In a group of equal rows, the first one with the heavier label stands for all, and costs that label's
    lead.
    """
    unfit, groups = family.unfit_rows(sample), sample.first_equal
    signs = np.where(sample.y, 1, -1)
    lead = sums_by_group(groups, np.where(unfit, 0, signs) * sample.costs, len(sample))
    first = sample.labelled_groups()[0]
    costs = np.zeros_like(lead)
    costs[first] = np.maximum(0, signs[first] * lead[groups[first]])
    certain = int(sample.costs.sum() + sample.costs[unfit].sum() - costs.sum()) // 2
    rows = np.flatnonzero(costs)
    rows = solving.in_canonical_order(sample, rows) if budget.repeatable else rows
    return certain, rows, costs[rows]
