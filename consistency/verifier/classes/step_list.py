"""An if-then-else chain of at most k steps, with terms of any length, and a default."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from consistency.core import list_encoding
from consistency.core.arrays import Array
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.errors import require
from consistency.core.evidence import Json, Proof, member
from consistency.core.rules import DecisionList, Rule
from consistency.core.sample import Sample
from consistency.core.weights import sums_by_group
from consistency.verifier.classes.base import ConceptClass, require_kind, require_search
from consistency.verifier.lrat import check_proof
from consistency.verifier.searches import ranges


@dataclass(frozen=True)
class StepLists(ConceptClass):
    k: int
    takes_all_labels = True

    def contains(self, rule: Rule, sample: Sample) -> bool:
        return isinstance(rule, DecisionList) and len(rule.steps) <= self.k

    def check_refutation(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """Lemma: k steps and a default name at most k + 1 labels."""
        if evidence.get("kind") == "labels":
            require(len(rows.outcomes) > self.k + 1, "the rows have too few labels")
        else:
            require_kind(evidence, "list-sat")
            check_proof(self._rebuild(rows, evidence, budget), member(evidence, "proof", Proof), budget)

    def check_bound(self, rows: Sample, costs: Array, bound: int, evidence: Json, budget: Budget) -> None:
        """Lemma: one step is a conjunction that tells its label from the default, and is wrong on all others.

        A conjunction can accept every row or none, so this covers the constants, given two labels.
        """
        if evidence.get("search") != "ranges":
            check_few_labels(rows, costs, self.k + 1, bound, evidence)
            return
        require(self.k <= 1 < len(rows.outcomes), "this search is for one step, and several labels")
        for label, default in permutations(rows.outcomes, 2):
            budget.check()
            own = np.flatnonzero(np.isin(rows.y, (label, default)))
            if (rest := bound - int(costs.sum() - costs[own].sum())) > 0:
                chains = Chains(rows.take(own), budget)
                ranges.check_bound(chains, rows.y[own] == label, costs[own], 1, rest, evidence, budget)

    def formula(self, rows: Sample, evidence: Json, budget: Budget) -> Array | None:
        return self._rebuild(rows, evidence, budget) if evidence["kind"] == "list-sat" else None

    def _rebuild(self, rows: Sample, evidence: Json, budget: Budget) -> Array:
        """`core.list_encoding` says why this CNF is satisfiable if any member fits."""
        require(
            member(evidence, "version", int) == list_encoding.VERSION, "the encoding's version is unknown"
        )
        require(0 < self.k < len(rows), "k is out of range")
        encoding = list_encoding.ListEncoding(self.k, Chains(rows, budget), budget)
        return encoding.add(range(len(rows)), rows.y.tolist())


def check_few_labels(rows: Sample, costs: Array, most: int, bound: int, evidence: Json) -> None:
    """Lemma: a rule that names at most so many labels is wrong on every row of the others."""
    require_search(evidence, "labels")
    weights = sorted(sums_by_group(rows.y.astype(np.intp), costs, rows.label_count).tolist(), reverse=True)
    require(sum(weights[most:]) >= bound, "the lightest labels weigh less than the bound")
