"""k-term w-DNF: at most k terms, each of at most w literals."""

from dataclasses import dataclass

from consistency.core.arrays import Array
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.errors import require
from consistency.core.evidence import Json, big_integers, index, member
from consistency.core.rules import Rule
from consistency.core.sample import Sample
from consistency.verifier.classes.base import ConceptClass
from consistency.verifier.classes.narrow_dnf import NarrowDnfs
from consistency.verifier.classes.term_dnf import TermDnfs
from consistency.verifier.hitting_sets import check_tree, remembered
from consistency.verifier.searches import covers


@dataclass(frozen=True)
class SmallDnfs(ConceptClass):
    """Lemma: the class lies inside k-term DNF and inside w-DNF, so what holds of either holds of it."""

    k: int
    w: int

    @property
    def few_terms(self) -> TermDnfs:
        return TermDnfs(self.name, self.k)

    @property
    def narrow_terms(self) -> NarrowDnfs:
        return NarrowDnfs(self.name, self.w)

    def contains(self, rule: Rule, sample: Sample) -> bool:
        return self.few_terms.contains(rule, sample) and self.narrow_terms.contains(rule, sample)

    def check_refutation(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        if evidence.get("kind") == "set-cover":
            self._check_set_cover(rows, evidence, budget)
        else:
            wider = self.narrow_terms if evidence.get("kind") == "no-narrow-term" else self.few_terms
            wider.check_refutation(rows, evidence, budget)

    def check_bound(self, rows: Sample, costs: Array, bound: int, evidence: Json, budget: Budget) -> None:
        if evidence.get("search") == "covers":
            covers.check_bound(Chains(rows, budget), rows.y, costs, self.k, self.w, bound, budget)
        else:
            self.few_terms.check_bound(rows, costs, bound, evidence, budget)

    def formula(self, rows: Sample, evidence: Json, budget: Budget) -> Array | None:
        return self.few_terms.formula(rows, evidence, budget)

    def _check_set_cover(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """The evidence lists sets of positives, and shows that it takes over k of them to cover all.

        Lemma: if each term that accepts no negative lies inside one of the sets, it takes as many terms.
        """
        listed = big_integers(evidence.get("sets"), "the sets")
        for term in covers.pure_terms(Chains(rows, budget), rows.y, self.w, budget):
            budget.check()
            require(any(not term & ~positives for positives in listed), "a term is in none of the sets")

        def holders(row: int) -> list[int]:
            budget.check()
            return [s for s, positives in enumerate(listed) if positives >> row & 1]

        def element(node: object) -> int:
            return index(node, len(listed), "a set")

        tree, sets = member(evidence, "tree", list), remembered(holders, len(listed))
        check_tree(tree, rows.positives, sets, [1] * len(listed), self.k + 1, element, budget)
