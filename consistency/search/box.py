"""The tightest box around the positives."""

from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from consistency.classes.box import Boxes
from consistency.classes.conjunction import Conjunction
from consistency.core.arrays import Bools, Indices
from consistency.core.budget import Budget
from consistency.core.evidence import Refutation
from consistency.core.rules import Box, Interval
from consistency.core.sample import Sample
from consistency.search import conjunction
from consistency.search.readable import extreme


def around(sample: Sample, rows: Bools, budget: Budget) -> Box:
    if not rows.any():
        return Box(None)
    intervals = []
    for j in range(len(sample.columns)):
        budget.check()
        intervals.append(Interval(*(extreme(sample, rows, j, end) or Decimal(0) for end in (False, True))))
    return Box(tuple(intervals))


def solve(spec: Boxes, sample: Sample, budget: Budget) -> Box | Refutation:
    box = around(sample, sample.y, budget)
    inside = np.flatnonzero(box.accepts(sample) & ~sample.y)
    if not len(inside):
        return box
    rows = np.append(np.flatnonzero(sample.y), inside[0])
    found = conjunction.solve(Conjunction(), sample.take(rows), budget)
    if not isinstance(found, Refutation):
        raise RuntimeError("a conjunction rejects a row of the tightest box")
    return found.through(rows)


def tidy(spec: Boxes, rule: Box, sample: Sample, budget: Budget, dual: bool) -> Box:
    return around(sample, sample.y, budget)


def approximate(spec: Boxes, sample: Sample, weights: Indices, budget: Budget) -> Iterator[Box | None]:
    for rule in conjunction.approximate(Conjunction(), sample, weights, budget):
        yield None if rule is None else around(sample, rule.accepts(sample) & sample.y, budget)
