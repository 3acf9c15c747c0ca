"""k-test DNF: at most k tests in all, in terms of any number and width."""

from dataclasses import dataclass

import numpy as np

from consistency.core.arrays import Array
from consistency.core.budget import Budget
from consistency.core.errors import require
from consistency.core.evidence import Json, big_integers
from consistency.core.rules import Dnf, Rule, count_tests
from consistency.core.sample import Sample
from consistency.verifier.classes.base import ConceptClass, require_search
from consistency.verifier.classes.term_dnf import TermDnfs


@dataclass(frozen=True)
class ShortDnfs(ConceptClass):
    """Lemma: a member is a k-term DNF, or else the constant true, which is one term."""

    k: int

    @property
    def few_terms(self) -> TermDnfs:
        return TermDnfs(self.name, max(1, self.k))

    def contains(self, rule: Rule, sample: Sample) -> bool:
        return isinstance(rule, Dnf) and count_tests(rule, sample.columns) <= self.k

    def check_refutation(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        if evidence.get("kind") == "tests":
            self._search(rows, np.ones(len(rows), np.int64), 1, evidence, budget)
        else:
            self.few_terms.check_refutation(rows, evidence, budget)

    def check_bound(self, rows: Sample, costs: Array, bound: int, evidence: Json, budget: Budget) -> None:
        require_search(evidence, "tests")
        self._search(rows, costs, bound, evidence, budget)

    def formula(self, rows: Sample, evidence: Json, budget: Budget) -> Array | None:
        return None if evidence["kind"] == "tests" else self.few_terms.formula(rows, evidence, budget)

    def _search(self, rows: Sample, costs: Array, bound: int, evidence: Json, budget: Budget) -> None:
        """The evidence has a bound for each smaller number of tests. Those are proved first."""
        from consistency.verifier.searches.short_rules import check_bounds

        smaller = big_integers(evidence.get("smaller"), "the bounds for fewer tests")
        require(len(smaller) == self.k, "there must be one bound for each smaller number of tests")
        check_bounds(rows, costs, [*smaller, bound], budget)
