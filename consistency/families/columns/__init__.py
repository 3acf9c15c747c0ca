"""k-juntas: any function of at most k columns. The searches choose the columns, and the rule is a table."""

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from consistency.core.arrays import Floats, to_bits
from consistency.core.budget import Budget
from consistency.core.errors import counted
from consistency.core.evidence import Refutation
from consistency.core.rules import Dnf, Masks, Rule, used_columns
from consistency.core.sample import Column, Sample
from consistency.families.columns.groups import Groups
from consistency.families.propositional import Encoder, PropositionalFamily
from consistency.families.protocol import TooSmall
from consistency.families.protocol.members import Members
from consistency.families.sizes import FLOAT_BITS
from consistency.render.reasons import Reason, Witness
from consistency.render.rule_text import word
from consistency.search.progress import Finding, Progress
from consistency.search.scheduler import Pause


@dataclass(frozen=True)
class ColumnsFamily(PropositionalFamily):
    k: int
    closed_under_negation = True
    keeps_every_test = True

    def solve(self, sample: Sample, budget: Budget) -> Rule | Refutation:
        from consistency.families.columns.fewest import fewest_columns

        found = next(fewest_columns(sample, budget, self.k))
        return found.refutation if isinstance(found, TooSmall) else found

    def smallest(self, sample: Sample, budget: Budget) -> Generator[Rule | TooSmall, None, None]:
        from consistency.families.columns.fewest import fewest_columns

        return fewest_columns(sample, budget)

    def tidy(self, rule: Rule, sample: Sample, budget: Budget) -> Rule:
        """The rule without the columns that it does not need.

        Only whole columns can go: to drop a single test would accept a combination that was never seen.
        """
        groups = Groups(sample, budget)
        return groups.rule(groups.irredundant(used_columns(rule), sample.y), sample.y, sample)

    def approximate(self, sample: Sample, weights: Floats, budget: Budget) -> Iterator[Rule | Pause]:
        from consistency.families.columns.errors import by_swaps

        return by_swaps(sample, weights, self.k, budget)

    def lower_bounds(self, progress: Progress, budget: Budget) -> list[Iterator[Finding]]:
        from consistency.families.columns.errors import by_subsets

        return [by_subsets(progress, self.k, budget)]

    def size_of(self, rule: Rule, columns: Sequence[Column]) -> int:
        return len(used_columns(rule))

    def explain(self, witness: Witness) -> Reason:
        if witness.has_many_labels:
            reads = f"whichever {counted(self.k, 'column')} a rule reads"
            return Reason(f"{reads}, two of {witness.all} with different labels look the same.")
        if self.k == 0:
            return Reason(f"it takes a column to tell {witness.these} from {witness.those}.")
        return Reason(
            f"whichever {counted(self.k, 'column')} a rule reads, one of {witness.these} looks the same "
            f"as one of {witness.those}."
        )

    def encode(self, encoder: Encoder) -> str:
        """Require, for each positive and negative that both fit, a chosen column in which they differ."""
        formula, codes = encoder.formula, Groups(encoder.rows, Budget()).codes.T
        positives, negatives = np.flatnonzero(encoder.y), np.flatnonzero(~encoder.y)
        columns = encoder.rows.columns
        encoder.reserve(len(positives) * len(negatives) * (len(columns) + 3))
        reads = formula.block(len(columns), meanings=(f"the rule reads {word(c.name)}" for c in columns))
        formula.at_most(self.k, reads[None])
        for row in positives.tolist():
            differing = np.where(codes[negatives] != codes[row], reads, 0)
            formula.add(-encoder.fits[row], -encoder.fits[negatives], any_of=differing)
        return "The rule accepts what the positives that it fits have in the columns that it reads."

    def log_size(self, d: int) -> float:
        """C(d, m) · 2^(2^m), where m = min(k, d)."""
        m = min(self.k, d)
        return math.log(math.comb(d, m)) + 2**m * math.log(2) if m < FLOAT_BITS else math.inf

    def members(self, members: Members) -> dict[int, Rule]:
        groups, found = Groups(members.table, members.budget), dict[int, Rule]()
        for columns in combinations(range(len(groups.codes)), min(self.k, len(groups.codes))):
            terms = [groups.term(columns, row) for row in groups.representatives(columns).tolist()]
            steps = [(to_bits(Masks(members.table).all_of(term)), term) for term in terms]
            found = {
                bits: Dnf(path) for bits, path in members.closure({0: ()}, steps, int.__or__, None).items()
            } | found
            members.check_count(len(found))
        return found
