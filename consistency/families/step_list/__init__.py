"""Step lists: an if-then-else chain of at most k steps, with terms of any length, and a default."""

import math
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from statistics import mode

import numpy as np

from consistency.core.arrays import Floats
from consistency.core.budget import Budget
from consistency.core.errors import counted
from consistency.core.evidence import Refutation
from consistency.core.rules import DecisionList, Rule
from consistency.core.sample import Column, Sample
from consistency.families import lists
from consistency.families.propositional import Encoder, PropositionalFamily
from consistency.families.protocol import TooSmall
from consistency.families.protocol.members import Members
from consistency.families.step_list.arranging import rearranged
from consistency.render.reasons import Reason, Witness
from consistency.search.progress import Finding, Progress
from consistency.search.scheduler import Pause
from consistency.search.terms import among_levels


@dataclass(frozen=True)
class StepListFamily(PropositionalFamily):
    k: int
    closed_under_negation = True

    def solve(self, sample: Sample, budget: Budget) -> Rule | Refutation:
        from consistency.families.step_list.portfolio import bounds

        with closing(bounds(sample, budget, self.k)) as findings:
            found = next(findings)
        return found.refutation if isinstance(found, TooSmall) else found

    def smallest(self, sample: Sample, budget: Budget) -> Generator[Rule | TooSmall, None, None]:
        from consistency.families.step_list.portfolio import bounds

        return bounds(sample, budget)

    def tidy(self, rule: DecisionList, sample: Sample, budget: Budget) -> Rule:
        return rearranged(lists.tidy(rule, sample, budget, value_sets=True), sample, budget)

    def approximate(self, sample: Sample, weights: Floats, budget: Budget) -> Iterator[Rule | Pause]:
        from consistency.search.local_search.shapes import Ordered
        from consistency.search.local_search.stages import few_errors

        return few_errors(sample, weights, budget, self.k, shape=Ordered)

    def lower_bounds(self, progress: Progress, budget: Budget) -> list[Iterator[Finding]]:
        from consistency.families.step_list.one_step import by_pairs_of_labels

        has_too_few = self.k + 1 < progress.sample.label_count
        searches = [lists.by_few_labels(progress, self.k + 1)] if has_too_few else []
        return [*searches, by_pairs_of_labels(progress, budget)] if self.k == 1 else searches

    def size_of(self, rule: Rule, columns: Sequence[Column]) -> int:
        return len(rule.parts)

    def by_value(self, j: int, labels: Mapping[int, int]) -> Rule | None:
        default = mode(labels.values())
        steps = tuple(
            (among_levels(j, labels, label), label) for label in sorted({*labels.values()} - {default})
        )
        return DecisionList(steps, default) if len(steps) <= self.k else None

    def explain(self, witness: Witness) -> Reason:
        steps = counted(self.k, "step")
        if witness.evidence["kind"] == "labels":
            return Reason(
                f"{witness.all} have {len(witness.rows)} labels, too many for {steps} and a default."
            )
        length = counted(witness.evidence["proof"].lemmas, "lemma")
        return Reason(
            f"however {witness.all} are shared among {steps} and a default, some step also takes a later row "
            f"of another label. A SAT proof of {length} shows it."
        )

    def encode(self, encoder: Encoder) -> str:
        taken = lists.encode_steps(encoder, min(self.k, len(encoder.y)), None)
        (default,) = encoder.formula.block(1, meanings=["the default is positive"])
        encoder.formula.add(-encoder.fits, taken, np.where(encoder.y, default, -default))
        return f"{lists.READING} If there is none, it gets the default."

    def log_size(self, d: int) -> float:
        """2 · Σ S^j over j ≤ k, for S = 2 · 3^d steps."""
        log_steps = math.log(2) + d * math.log(3)
        series = math.log1p(-math.exp(-(self.k + 1) * log_steps)) - math.log1p(-math.exp(-log_steps))
        return math.log(2) + self.k * log_steps + series

    def members(self, members: Members) -> dict[int, Rule]:
        return lists.all_lists(members, self.k, None)
