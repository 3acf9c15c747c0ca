"""One term, over all literals or the monotone ones."""

import math
from dataclasses import dataclass

import numpy as np

from consistency.classes.base import ConceptClass, log_sum
from consistency.classes.chains import Allowed, Chains
from consistency.core.budget import Budget
from consistency.core.errors import require
from consistency.core.evidence import Json
from consistency.core.rules import Dnf, Rule
from consistency.core.sample import Sample


@dataclass(frozen=True)
class Conjunction(ConceptClass):
    allowed: Allowed = Allowed.ALL
    search = "conjunction"

    @property
    def name(self) -> str:
        return "conjunction" if self.allowed is Allowed.ALL else "monotone-conjunction"

    def contains(self, rule: Rule, sample: Sample) -> bool:
        if not isinstance(rule, Dnf) or len(rule.terms) > 1:
            return False
        if not rule.terms:
            return self.allowed is Allowed.ALL  # false is x AND NOT x
        return all(self.allowed.admits(literal, sample.columns) for literal in rule.terms[0])

    def check_evidence(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """Lemma: a term that accepts the positives accepts all that their tightest term accepts."""
        require(evidence.get("kind") == "tightest-term", "this evidence is for another class")
        chains = Chains(rows, budget, self.allowed)
        term = chains.tightest(np.flatnonzero(rows.y))
        accepted = (chains.ranks[:, ~rows.y] >= term[:, None]).all(axis=0)
        require(accepted.any(), "the tightest rule over these rows fits them")

    def log_size(self, d: int) -> float:
        return log_sum([d * math.log(3), 0]) if self.allowed is Allowed.ALL else d * math.log(2)
