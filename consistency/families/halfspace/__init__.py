"""Halfspaces: w·x + b > 0 on the positives and < 0 on the negatives."""

from collections.abc import Iterator
from decimal import Decimal
from typing import ClassVar

import numpy as np

from consistency.core.arrays import Bools, Floats
from consistency.core.budget import Budget
from consistency.core.evidence import Refutation
from consistency.core.files import PathLike
from consistency.core.linear import Design, all_features
from consistency.core.rules import Halfspace, Rule
from consistency.core.sample import Sample
from consistency.families.halfspace import search
from consistency.families.halfspace.cone import Cone
from consistency.families.halfspace.conflicts import VertexFinder
from consistency.families.halfspace.export import write_inequalities
from consistency.families.halfspace.robust import few_errors
from consistency.families.halfspace.rounding import simplified
from consistency.families.halfspace.wide.descent import trimmed_hinges
from consistency.families.halfspace.wide.rows import Rows
from consistency.families.protocol import Family
from consistency.render.reasons import Reason, Witness

_VERTEX_CELLS = 400_000  # up to this size, one LP over all the rows is the quickest source of conflicts


class HalfspaceFamily(Family):
    intercept: bool
    export_suffixes: ClassVar = [".lp", ".mps"]
    closed_under_negation = True
    generates_rows = True

    def _constant(self, sample: Sample) -> Halfspace | None:
        if self.intercept and sample.positives in (0, len(sample)):
            return Halfspace((), Decimal(1 if sample.positives else -1))
        return None

    def solve(self, sample: Sample, budget: Budget) -> Rule | Refutation:
        return self._constant(sample) or search.solve(sample, self.intercept, budget)

    def tidy(self, rule: Halfspace, sample: Sample, budget: Budget) -> Rule:
        if constant := self._constant(sample):
            return constant
        return rule if Design(sample).is_sparse else simplified(rule, sample, self.intercept, budget)

    def approximate(self, sample: Sample, weights: Floats, budget: Budget) -> Iterator[Rule | None]:
        majority = 1 if weights[sample.y].sum() > weights[~sample.y].sum() else -1
        yield Halfspace((), Decimal(majority if self.intercept else 0))
        if (design := Design(sample)).is_sparse:
            rows = Rows(design, sample.y, self.intercept)
            yield from (rows.rounded(v, budget) for v in trimmed_hinges(rows.matrix, weights, budget))
        cone = Cone(design, sample.y, self.intercept)
        for v in few_errors(cone.floats(np.arange(len(sample))), weights, budget):
            yield None if v is None else cone.rule(cone.to_exact(v))

    def conflict_finder(self, sample: Sample, budget: Budget) -> VertexFinder | None:
        small = len(sample) * len(all_features(sample.columns)) <= _VERTEX_CELLS
        return VertexFinder(sample, self.intercept, budget) if small and not budget.lp_solver else None

    def unfit_rows(self, sample: Sample) -> Bools:
        """Without a bias, a row of zeros lies on every halfspace."""
        return super().unfit_rows(sample) if self.intercept else Design(sample).zero_rows()

    def untied(self, rule: Halfspace, sample: Sample, budget: Budget) -> Rule:
        return search.untied(rule, sample, self.intercept, self.unfit_rows(sample), budget)

    def explain(self, witness: Witness) -> Reason:
        few, many = sorted([witness.own, witness.other], key=len)
        these, those = witness.labelled(few), witness.labelled(many)
        if witness.evidence["kind"] == "nearby-multipliers" and self.intercept:
            return Reason(
                f"a weighted average of {these} equals a weighted average of {those}. With so many columns, "
                "these rows are not shrunk to a minimal set.",
                hulls=True,
            )
        if not self.intercept and len(witness.rows) == 1:
            return Reason(f"{those} is all zeros, so it lies on every halfspace through the origin.")
        if not self.intercept:
            total = f"a positive mix of {these}" if len(few) else "zero"
            return Reason(f"some positive multiples of {those} add up to {total}.")
        if len(witness.rows) == 3:
            between = "midway between" if witness.evidence["multipliers"].count("0x1") == 2 else "between"
            return Reason(f"{these} lies {between} {those}.", hulls=True)
        subject = f"{these} is" if len(few) == 1 else f"a weighted average of {these} equals"
        return Reason(f"{subject} a weighted average of {those}.", hulls=True)

    def export(self, sample: Sample, path: PathLike) -> tuple[str, list[str]]:
        return write_inequalities(sample, self.name, self.intercept, path)

    def vc_dimension(self, d: int) -> int:
        return d + 1 if self.intercept else d
