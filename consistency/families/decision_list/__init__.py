"""Decision lists: an if-then-else chain of terms of at most k literals, with a default."""

import math
from collections.abc import Iterator

import numpy as np

from consistency.core.arrays import Floats
from consistency.core.arrays import Indices as Indices
from consistency.core.budget import Budget
from consistency.core.errors import counted
from consistency.core.evidence import Refutation
from consistency.core.rules import DecisionList, Rule
from consistency.core.sample import Sample
from consistency.families.decision_list import search
from consistency.families.protocol.members import Members
from consistency.families.shared.cnf import Encoder
from consistency.families.shared.sizes import FLOAT_BITS, BoundedWidthFamily
from consistency.render.reasons import Reason, Witness


class DecisionListFamily(BoundedWidthFamily):
    closed_under_negation = True

    def solve(self, sample: Sample, budget: Budget) -> Rule | Refutation:
        return search.solve(self.k, sample, budget)

    def tidy(self, rule: DecisionList, sample: Sample, budget: Budget) -> Rule:
        return search.tidy(rule, sample, budget)

    def approximate(self, sample: Sample, weights: Floats, budget: Budget) -> Iterator[Rule | None]:
        return search.approximate(self.k, sample, weights, budget)

    def explain(self, witness: Witness) -> Reason:
        return Reason(
            f"no step can come first: any term of at most {counted(self.k, 'test')} that takes one of "
            f"{witness.all} takes both labels."
        )

    def encode(self, encoder: Encoder) -> str:
        """A step for each row is enough, counting the default, since a step that takes none can go.

        A row is `taken` only once a step has accepted it. Until then, steps of the other outcome reject it.
        """
        rows = np.arange(len(encoder.y))
        has = encoder.literals("step", len(rows), self.k)
        says = encoder.formula.block(len(rows), meanings=(f"step {s + 1} says positive" for s in rows))
        before = np.zeros(len(rows), np.int32)
        for term, outcome in zip(has, says.tolist(), strict=True):
            taken, right = encoder.formula.block(len(rows)), np.where(encoder.y, outcome, -outcome)
            encoder.accept(term, rows, before, -taken)
            encoder.formula.add(-encoder.fits, before, right, any_of=encoder.rejecting(term, rows))
            before = taken
        encoder.formula.add(-encoder.fits, before)
        return "A row gets the outcome of the first step all of whose literals hold on it."

    def log_size(self, d: int) -> float:
        """Each of the T terms is used at most once, in some order: at most 3^T · T! lists, and 2 defaults."""
        terms = sum(math.comb(d, m) * 2**m for m in range(min(self.k, d, FLOAT_BITS) + 1))
        if terms.bit_length() > FLOAT_BITS:
            return math.inf
        return terms * math.log(3) + math.lgamma(terms + 1) + math.log(2)

    def members(self, members: Members) -> dict[int, Rule]:
        def prepended(rest: int, step: tuple[int, bool]) -> int:
            return rest | step[0] if step[1] else rest & ~step[0]

        terms = members.terms(self.k).items()
        steps = [((bits, label), (term, label)) for bits, term in terms for label in (False, True)]
        lists = members.closure({0: (False,), members.everyone: (True,)}, steps, prepended, None)
        return {bits: DecisionList(path[:0:-1], path[0]) for bits, path in lists.items()}
