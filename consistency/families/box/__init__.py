"""Boxes: the tightest one around the positives. Every box is a conjunction, which supplies the rest."""

from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from consistency.core.arrays import Bools, Indices
from consistency.core.budget import Budget
from consistency.core.evidence import Refutation
from consistency.core.rules import Box, Interval, Rule
from consistency.core.sample import Sample
from consistency.families.conjunction import ConjunctionFamily
from consistency.families.shared.tidying import extreme
from consistency.render.reasons import Reason, Witness


class BoxFamily(ConjunctionFamily):
    returns_tightest_box = True

    def solve(self, sample: Sample, budget: Budget) -> Rule | Refutation:
        box = _around(sample, sample.y, budget)
        inside = np.flatnonzero(box.accepts(sample) & ~sample.y)
        if not len(inside):
            return box
        rows = np.append(np.flatnonzero(sample.y), inside[0])
        found = super().solve(sample.take(rows), budget)
        return found.through(rows) if isinstance(found, Refutation) else found

    def tidy(self, rule: Rule, sample: Sample, budget: Budget) -> Rule:
        return _around(sample, sample.y, budget)

    def approximate(self, sample: Sample, weights: Indices, budget: Budget) -> Iterator[Rule | None]:
        for rule in super().approximate(sample, weights, budget):
            yield rule and _around(sample, rule.accepts(sample) & sample.y, budget)

    def explain(self, witness: Witness) -> Reason:
        return Reason(
            f"{witness.those} lies inside the tightest box around {witness.these}.", box_around=True
        )

    def log_size(self, d: int) -> None:
        return None

    def vc_dimension(self, d: int) -> int:
        return 2 * d

    def clause_form(self) -> None:
        return None


def _around(sample: Sample, rows: Bools, budget: Budget) -> Box:
    if not rows.any():
        return Box(None)
    intervals = []
    for j in range(len(sample.columns)):
        budget.check()
        intervals.append(Interval(*(extreme(sample, rows, j, end) or Decimal(0) for end in (False, True))))
    return Box(tuple(intervals))
