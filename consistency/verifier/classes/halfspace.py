"""w·x + b > 0 on the positives and < 0 on the negatives."""

from dataclasses import dataclass

import numpy as np

from consistency.core.arrays import Bools
from consistency.core.budget import Budget
from consistency.core.errors import require
from consistency.core.evidence import Json, big_integers, member
from consistency.core.linear import Design
from consistency.core.rules import Halfspace, Rule
from consistency.core.sample import Sample
from consistency.verifier import nearby
from consistency.verifier.classes.base import ConceptClass, require_kind


@dataclass(frozen=True)
class Halfspaces(ConceptClass):
    affine: bool = True

    def contains(self, rule: Rule, sample: Sample) -> bool:
        return isinstance(rule, Halfspace) and (self.affine or rule.bias == 0)

    def check_refutation(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """Lemma: if Σ λ·y·(x, 1) = 0 with every λ > 0, then y·(w·x + b) is not positive on every row."""
        if evidence.get("kind") == "nearby-multipliers":
            return self._check_nearby(rows, evidence, budget)
        require_kind(evidence, "multipliers")
        multipliers = big_integers(evidence.get("multipliers"), "the multipliers")
        require(len(multipliers) == len(rows) > 0, "there must be one multiplier per row")
        require(min(multipliers) > 0, "the multipliers must be positive")
        signed = np.array([m if y else -m for m, y in zip(multipliers, rows.y, strict=True)], dtype=object)
        total = Design(rows).combination(np.arange(len(rows)), signed)
        require(
            total.keys() <= (set() if self.affine else {-1}), "the multipliers do not sum the rows to zero"
        )

    def _check_nearby(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """A column that is zero, or a combination of others, sums to zero with the rest."""
        vectors = nearby.Rows(design := Design(rows), rows.y, self.affine)
        listed = member(evidence, "relations", list)
        relations = [nearby.vector_of(source, len(design.features), self.affine) for source in listed]
        zero = np.setdiff1d(np.arange(len(design.features)), design.used_features()).tolist()
        left_out = zero + nearby.dependent_columns(vectors, relations, budget)
        nearby.check_nearby(
            vectors, nearby.multipliers_of(evidence.get("multipliers"), len(rows)), left_out, budget
        )

    def unfit_rows(self, sample: Sample) -> Bools:
        """A row of zeros lies on every homogeneous halfspace."""
        return super().unfit_rows(sample) if self.affine else Design(sample).zero_rows()
