"""w·x + b > 0 on the positives and < 0 on the negatives."""

from dataclasses import dataclass

import numpy as np

from consistency.core.arrays import Bools
from consistency.core.budget import Budget
from consistency.core.errors import require
from consistency.core.evidence import Json, big_integers
from consistency.core.linear import Design
from consistency.core.rules import Halfspace, Rule
from consistency.core.sample import Sample
from consistency.verifier.classes.base import ConceptClass, require_kind


@dataclass(frozen=True)
class Halfspaces(ConceptClass):
    affine: bool = True

    def contains(self, rule: Rule, sample: Sample) -> bool:
        return isinstance(rule, Halfspace) and (self.affine or rule.bias == 0)

    def check_refutation(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """Lemma: if Σ λ·y·(x, 1) = 0 with every λ > 0, then y·(w·x + b) is not positive on every row."""
        require_kind(evidence, "multipliers")
        multipliers = big_integers(evidence.get("multipliers"), "the multipliers")
        require(len(multipliers) == len(rows) > 0, "there must be one multiplier per row")
        require(min(multipliers) > 0, "the multipliers must be positive")
        signed = np.array([m if y else -m for m, y in zip(multipliers, rows.y, strict=True)], dtype=object)
        total = signed @ Design(rows).integers(np.arange(len(rows)))
        require(not any(total if self.affine else total[:-1]), "the multipliers do not sum the rows to zero")

    def unfit_rows(self, sample: Sample) -> Bools:
        """A row of zeros lies on every homogeneous halfspace."""
        if self.affine:
            return super().unfit_rows(sample)
        zero = np.count_nonzero(Design(sample).matrix, axis=1) == 0
        zero[[row for long in sample.exact.values() for row in long]] = False
        return zero
