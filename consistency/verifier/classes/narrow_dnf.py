"""k-DNF: any number of terms, each of at most k literals."""

from dataclasses import dataclass

import numpy as np

from consistency.core.arrays import Array, rows_to_bits
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.errors import require
from consistency.core.evidence import Json
from consistency.core.rules import Dnf, Rule, Term
from consistency.core.sample import Sample
from consistency.verifier.classes.base import ConceptClass, require_kind


@dataclass(frozen=True)
class NarrowDnfs(ConceptClass):
    k: int

    def contains(self, rule: Rule, sample: Sample) -> bool:
        return isinstance(rule, Dnf) and all(width(term) <= self.k for term in rule.terms)

    def check_refutation(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """Lemma: some term must accept the positive row and reject every negative."""
        require_kind(evidence, "no-narrow-term")
        require(rows.positives == 1, "this evidence is one row against rows of the other label")
        ranks = Chains(rows, budget).ranks
        found = has_narrow_term(ranks[:, rows.y.argmax()], ranks[:, ~rows.y], self.k, budget)
        require(not found, f"{self.k} literals tell the row from all the others")


def width(term: Term) -> int:
    """The number of literals. A set of values is no single literal, so it is past every limit."""
    return sum(1 if len(literal.levels) <= 1 else 1 << 60 for literal in term)


def has_narrow_term(row: Array, others: Array, k: int, budget: Budget) -> bool:
    """Whether some k literals accept the row and together reject all the others. Both are given as ranks.

    Lemma: on each chain, the row's strongest literal rejects all that any of its literals there does.
    """
    rejects = others < row[:, None]
    # Any order is sound. Rows that few literals reject come first, since they give the fewest branches.
    rejects = rejects[rejects.any(axis=1)][:, np.argsort(rejects.sum(axis=0), kind="stable")]
    return _can_reject((1 << others.shape[1]) - 1, rows_to_bits(~rejects), k, budget)


def _can_reject(rows: int, literals: list[int], k: int, budget: Budget) -> bool:
    """Whether k of the literals, each a bitset of the rows that it accepts, reject all of these rows.

    Lemma: some of the literals chosen reject the first row. The branch for the earliest of those finds them.
    """
    if not rows or not k:
        return not rows
    if k == 1:
        return not all(map(rows.__and__, literals))
    budget.check()
    first = rows & -rows
    rejecting = [literal for literal in literals if not literal & first]
    accepting = [literal for literal in literals if literal & first]
    return any(
        _can_reject(rows & literal, rejecting[i + 1 :] + accepting, k - 1, budget)
        for i, literal in enumerate(rejecting)
    )
