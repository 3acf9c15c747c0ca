"""An if-then-else chain of terms of at most k literals, with a default."""

from dataclasses import dataclass

import numpy as np

from consistency.core.arrays import Array
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.errors import require
from consistency.core.evidence import Json
from consistency.core.rules import DecisionList, Rule
from consistency.core.sample import Sample
from consistency.verifier.classes.base import ConceptClass, require_kind, require_search
from consistency.verifier.classes.narrow_dnf import has_narrow_term, width
from consistency.verifier.classes.step_list import check_few_labels
from consistency.verifier.searches import prefixes


@dataclass(frozen=True)
class DecisionLists(ConceptClass):
    k: int
    takes_all_labels = True

    def contains(self, rule: Rule, sample: Sample) -> bool:
        return isinstance(rule, DecisionList) and all(width(term) <= self.k for term, _ in rule.steps)

    def check_refutation(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """Lemma: the first step that takes any of these rows must take none of another label."""
        require_kind(evidence, "no-first-step")
        require(len(rows), "there are no rows")
        ranks = Chains(rows, budget).ranks
        for label in rows.outcomes:
            others = ranks[:, rows.y != label]
            for row in np.flatnonzero(rows.y == label).tolist():
                found = has_narrow_term(ranks[:, row], others, self.k, budget)
                require(not found, "some term takes rows of one label only")

    def check_bound(self, rows: Sample, costs: Array, bound: int, evidence: Json, budget: Budget) -> None:
        require(self.k <= 1, "this class has no exhaustive search")
        if self.k == 0:
            check_few_labels(rows, costs, 1, bound, evidence)
        else:
            require_search(evidence, "prefixes")
            prefixes.check_bound(Chains(rows, budget), rows.y, costs, bound, budget)
