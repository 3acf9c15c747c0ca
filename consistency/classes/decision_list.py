"""An if-then-else chain of terms of at most k literals, with a default."""

import math
from dataclasses import dataclass

from consistency.classes.base import ConceptClass
from consistency.classes.chains import Chains
from consistency.classes.narrow_dnf import TermFinder, width
from consistency.core.budget import Budget
from consistency.core.errors import require
from consistency.core.evidence import Json
from consistency.core.rules import DecisionList, Rule
from consistency.core.sample import Sample


@dataclass(frozen=True)
class DecisionLists(ConceptClass):
    k: int
    search = "decision_list"

    @property
    def name(self) -> str:
        return f"{self.k}-decision-list"

    def contains(self, rule: Rule, sample: Sample) -> bool:
        return isinstance(rule, DecisionList) and all(width(term) <= self.k for term, _ in rule.steps)

    def check_evidence(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """Lemma: the first step that takes any of these rows must take none of the other label."""
        require(evidence.get("kind") == "no-first-step", "this evidence is for another class")
        require(len(rows), "there are no rows")
        ranks = Chains(rows, budget).ranks
        others = [ranks[:, rows.y], ranks[:, ~rows.y]]
        for row, label in enumerate(rows.y.tolist()):
            found = TermFinder(others[label] < ranks[:, row, None], budget).find(self.k)
            require(found is None, "some term takes rows of one label only")

    def log_size(self, d: int) -> float:
        """Each of the T terms is used at most once, in some order: at most 3^T · T! lists, and 2 defaults."""
        terms = sum(math.comb(d, m) * 2**m for m in range(min(self.k, d, 1000) + 1))
        if terms.bit_length() > 1000:
            return math.inf
        return terms * math.log(3) + math.lgamma(terms + 1) + math.log(2)
