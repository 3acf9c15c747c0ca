"""k-DNF: any number of terms, each of at most k literals."""

import math
from dataclasses import dataclass

import numpy as np

from consistency.classes.base import ConceptClass
from consistency.classes.chains import Chains
from consistency.core.arrays import Array, members, rows_to_bits, to_bits
from consistency.core.budget import Budget
from consistency.core.errors import require
from consistency.core.evidence import Json
from consistency.core.rules import Dnf, Rule, Term
from consistency.core.sample import Sample


@dataclass(frozen=True)
class NarrowDnf(ConceptClass):
    k: int
    search = "narrow_dnf"

    @property
    def name(self) -> str:
        return f"{self.k}-dnf"

    def contains(self, rule: Rule, sample: Sample) -> bool:
        return isinstance(rule, Dnf) and all(width(term) <= self.k for term in rule.terms)

    def check_evidence(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """Lemma: some term must accept the positive row and reject every negative."""
        require(evidence.get("kind") == "no-narrow-term", "this evidence is for another class")
        require(rows.positives == 1, "this evidence is one row against rows of the other label")
        ranks = Chains(rows, budget).ranks
        found = TermFinder(ranks[:, ~rows.y] < ranks[:, rows.y], budget).find(self.k)
        require(found is None, f"{self.k} literals tell the row from all the others")

    def log_size(self, d: int) -> float:
        m = min(self.k, d)
        count = math.comb(d, m) * 2**m if m <= 1000 else 2**1000
        return count * math.log(2) if count.bit_length() < 1000 else math.inf


def width(term: Term) -> int:
    """The number of literals. A set of values is no single literal, so it is past every limit."""
    return sum(1 if len(literal.levels) <= 1 else 1 << 60 for literal in term)


class TermFinder:
    """Finds at most k of a row's literals that together reject all rows of the other label, if any do.

    `rejects[c, other]` says whether the row's strongest literal on chain c rejects that other row.
    Lemma: any row not yet rejected needs one of the literals that reject it, so branching on those misses
    nothing, and a literal whose branch failed is of no use to its siblings.
    """

    def __init__(self, rejects: Array, budget: Budget) -> None:
        budget.check(1e-4 + rejects.size * 2e-9)
        self.budget = budget
        self.chains = np.flatnonzero(rejects.any(axis=1))
        rejects = rejects[self.chains]
        # The highest bit is the row with the fewest literals to branch on.
        self.order = np.argsort(-rejects.sum(axis=0, dtype=np.int32), kind="stable")
        self._rejects = rejects.take(self.order, axis=1)
        self.spares = rows_to_bits(~self._rejects)
        self.options: dict[int, int] = {}  # for each row that the search has looked at, what rejects it

    def find(self, k: int) -> list[int] | None:
        found = self.extend((1 << len(self.order)) - 1, (1 << len(self.chains)) - 1, k)
        return None if found is None else self.chains[found].tolist()

    def options_for(self, row: int) -> int:
        if row not in self.options:
            self.options[row] = to_bits(self._rejects[:, row])
        return self.options[row]

    def extend(self, left: int, allowed: int, k: int) -> list[int] | None:
        if not left:
            return []
        if k == 0:
            return None
        spares, options = self.spares, allowed & self.options_for(left.bit_length() - 1)
        if k == 1:
            while options:
                c = options.bit_length() - 1
                if not (missed := left & spares[c]):
                    return [c]
                options &= self.options_for(missed.bit_length() - 1)
            return None
        self.budget.check()
        for c in sorted(members(options), key=lambda c: (left & spares[c]).bit_count()):
            allowed ^= 1 << c
            if (rest := self.extend(left & spares[c], allowed, k - 1)) is not None:
                return [c, *rest]
        return None
