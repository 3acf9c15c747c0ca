"""An if-then-else chain of terms of at most k literals, with a default."""

from dataclasses import dataclass

from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.errors import require
from consistency.core.evidence import Json
from consistency.core.rules import DecisionList, Rule
from consistency.core.sample import Sample
from consistency.verifier.classes.base import ConceptClass, require_kind
from consistency.verifier.classes.narrow_dnf import has_narrow_term, width


@dataclass(frozen=True)
class DecisionLists(ConceptClass):
    k: int

    def contains(self, rule: Rule, sample: Sample) -> bool:
        return isinstance(rule, DecisionList) and all(width(term) <= self.k for term, _ in rule.steps)

    def check_refutation(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """Lemma: the first step that takes any of these rows must take none of the other label."""
        require_kind(evidence, "no-first-step")
        require(len(rows), "there are no rows")
        ranks = Chains(rows, budget).ranks
        others = [ranks[:, rows.y], ranks[:, ~rows.y]]
        for row, label in enumerate(rows.y.tolist()):
            found = has_narrow_term(ranks[:, row], others[label], self.k, budget)
            require(not found, "some term takes rows of one label only")
