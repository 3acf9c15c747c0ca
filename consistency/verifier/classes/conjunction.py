"""One term, over all literals or the monotone ones."""

from dataclasses import dataclass

import numpy as np

from consistency.core import term_encoding
from consistency.core.arrays import Array
from consistency.core.budget import Budget
from consistency.core.chains import Allowed, Chains
from consistency.core.errors import require
from consistency.core.evidence import CONTRADICTION, Json
from consistency.core.rules import Dnf, Rule
from consistency.core.sample import Sample
from consistency.verifier.classes.base import ConceptClass, require_kind
from consistency.verifier.searches import ranges


@dataclass(frozen=True)
class Conjunctions(ConceptClass):
    allowed: Allowed = Allowed.ALL

    def contains(self, rule: Rule, sample: Sample) -> bool:
        if not isinstance(rule, Dnf) or len(rule.terms) > 1:
            return False
        if not rule.terms:
            return self.allowed is Allowed.ALL  # false is x AND NOT x
        return all(self.allowed.admits(literal, sample.columns) for literal in rule.terms[0])

    def check_refutation(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """Lemma: a term that accepts the positives accepts all that their tightest term accepts."""
        require_kind(evidence, "tightest-term")
        chains = Chains(rows, budget, self.allowed)
        term = chains.tightest(np.flatnonzero(rows.y))
        accepted = (chains.ranks[:, ~rows.y] >= term[:, None]).all(axis=0)
        require(accepted.any(), "the tightest rule over these rows fits them")

    def check_bound(self, rows: Sample, costs: Array, bound: int, evidence: Json, budget: Budget) -> None:
        ranges.check_bound(Chains(rows, budget, self.allowed), rows.y, costs, 1, bound, evidence, budget)

    def formula(self, rows: Sample, evidence: Json, budget: Budget) -> Array | None:
        """The CNF of one term on these rows.

        A contradiction has one positive, so one term stands for any number.
        """
        if self.allowed is not Allowed.ALL or evidence["kind"] not in ("tightest-term", CONTRADICTION):
            return None
        return term_encoding.whole(Chains(rows, budget), np.flatnonzero(rows.y), np.flatnonzero(~rows.y), 1)
