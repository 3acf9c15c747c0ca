"""Decision lists: an if-then-else chain of terms of at most k literals, with a default."""

import math
from collections.abc import Iterator, Mapping
from statistics import mode

from consistency.core.arrays import Floats
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.errors import counted
from consistency.core.evidence import Refutation
from consistency.core.rules import DecisionList, Rule
from consistency.core.sample import Sample
from consistency.families import lists
from consistency.families.decision_list import search
from consistency.families.decision_list.shortest_path import by_shortest_path
from consistency.families.propositional import Encoder
from consistency.families.protocol.members import Members
from consistency.families.sizes import FLOAT_BITS, BoundedWidthFamily
from consistency.render.reasons import Reason, Witness
from consistency.search.local_search import covering
from consistency.search.progress import Finding, Progress
from consistency.search.terms import has_level


class DecisionListFamily(BoundedWidthFamily):
    closed_under_negation = True

    def solve(self, sample: Sample, budget: Budget) -> Rule | Refutation:
        return search.solve(self.k, sample, budget)

    def tidy(self, rule: DecisionList, sample: Sample, budget: Budget) -> Rule:
        return lists.tidy(rule, sample, budget, value_sets=False)

    def approximate(self, sample: Sample, weights: Floats, budget: Budget) -> Iterator[Rule | None]:
        chains = Chains(sample, budget)
        return covering.few_errors(chains, sample.y, weights, budget, terms=math.inf, width=self.k)

    def lower_bounds(self, progress: Progress, budget: Budget) -> list[Iterator[Finding]]:
        if self.k == 1:
            return [by_shortest_path(progress, budget)]
        return [] if self.k else [lists.by_few_labels(progress, 1)]

    def by_value(self, j: int, labels: Mapping[int, int]) -> Rule | None:
        default = mode(labels.values())
        steps = tuple(((has_level(j, v),), labels[v]) for v in sorted(labels) if labels[v] != default)
        return DecisionList(steps, default) if self.k else None

    def explain(self, witness: Witness) -> Reason:
        return Reason(
            f"no step can come first: any term of at most {counted(self.k, 'test')} that takes one of "
            f"{witness.all} takes {witness.several_labels}."
        )

    def encode(self, encoder: Encoder) -> str:
        """Encode a list with a step for each row. That is enough, since a step that takes no row can go."""
        encoder.formula.add(-encoder.fits, lists.encode_steps(encoder, len(encoder.y), self.k))
        return lists.READING

    def log_size(self, d: int) -> float:
        """Each of the T terms is used at most once, in some order: at most 3^T · T! lists, and 2 defaults."""
        terms = sum(math.comb(d, m) * 2**m for m in range(min(self.k, d, FLOAT_BITS) + 1))
        if terms.bit_length() > FLOAT_BITS:
            return math.inf
        return terms * math.log(3) + math.lgamma(terms + 1) + math.log(2)

    def members(self, members: Members) -> dict[int, Rule]:
        return lists.all_lists(members, None, self.k)
