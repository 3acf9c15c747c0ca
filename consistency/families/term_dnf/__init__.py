"""k-term DNF and k-clause CNF: at most k terms, or clauses, of any length."""

import math
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass

from consistency.core.arrays import Floats
from consistency.core.budget import Budget
from consistency.core.errors import counted
from consistency.core.evidence import Refutation
from consistency.core.rules import Dnf, Rule
from consistency.core.sample import Column, Sample
from consistency.families.conjunction import ConjunctionFamily
from consistency.families.conjunction.search import tightest_term
from consistency.families.propositional import Encoder, PropositionalFamily
from consistency.families.protocol import TooSmall
from consistency.families.protocol.members import Members
from consistency.families.sizes import log_subsets
from consistency.families.term_dnf.portfolio import bounds
from consistency.render.reasons import Reason, Witness
from consistency.search.progress import Finding, Progress
from consistency.search.scheduler import Pause
from consistency.search.terms import among_levels
from consistency.search.tidying import Tidier

_FEW_TERMS = 10


@dataclass(frozen=True)
class TermDnfFamily(PropositionalFamily):
    k: int

    @property
    def is_learnt_from_few_rows(self) -> bool:
        return 1 < self.k <= _FEW_TERMS

    def solve(self, sample: Sample, budget: Budget) -> Rule | Refutation:
        if self.k == 1:
            return tightest_term(sample, budget)
        with closing(bounds(sample, budget, self.k)) as findings:
            found = next(findings)
        return found.refutation if isinstance(found, TooSmall) else found

    def tidy(self, rule: Dnf, sample: Sample, budget: Budget) -> Rule:
        return Tidier(sample, budget, dual=self.dual).dnf(rule, value_sets=True)

    def approximate(self, sample: Sample, weights: Floats, budget: Budget) -> Iterator[Rule | Pause]:
        from consistency.search.local_search.stages import few_errors

        return few_errors(sample, weights, budget, self.k)

    def lower_bounds(self, progress: Progress, budget: Budget) -> list[Iterator[Finding]]:
        from consistency.search.exhaustive.ranges import by_ranges
        from consistency.search.forcing.packing import guided_packing

        return [by_ranges(progress, budget, self.k), guided_packing(progress, budget, self.k)]

    def smallest(self, sample: Sample, budget: Budget) -> Generator[Rule | TooSmall, None, None]:
        return bounds(sample, budget)

    def size_of(self, rule: Rule, columns: Sequence[Column]) -> int:
        return len(rule.parts)

    def by_value(self, j: int, labels: Mapping[int, int]) -> Rule | None:
        return Dnf((among_levels(j, labels, True),)) if self.k else None

    def explain(self, witness: Witness) -> Reason:
        term, accept, these, those = witness.term, witness.accept, witness.these, witness.those
        match witness.evidence["kind"]:
            case "tightest-term":
                return Reason(ConjunctionFamily(self.name, dual=self.dual).explain(witness).sentence)
            case "weights":
                return Reason(
                    f"{these} can be weighted so that any {term} that {accept}s 1/{self.k} of their weight "
                    f"also {accept}s one of {those}."
                )
            case "heavy-terms":
                return Reason(
                    f"{these} can be weighted so that each of {counted(self.k, term)} must {accept} nearly "
                    f"1/{self.k} of their weight. All such {term}s that {accept} none of {those} were "
                    f"listed, and no {self.k} of them are enough."
                )
            case "incompatible" if not len(witness.other):
                return Reason(f"it takes a {term} to {accept} {these}.")
            case "incompatible":
                return Reason(
                    f"no two of {these} can share a {term}, since it would also {accept} one of {those}. "
                    f"So they need {len(witness.own)} {term}s."
                )
        steps = counted(witness.evidence["proof"].lemmas, "step")
        return Reason(
            f"however {these} are shared among {counted(self.k, term)}, some {term} also {accept}s one of "
            f"{those}. A SAT proof of {steps} shows it."
        )

    def encode(self, encoder: Encoder) -> str:
        encoder.terms(min(self.k, int(encoder.y.sum())))
        parts = f"the {encoder.part}s"
        return f"The rule is the {encoder.outer} of {parts}, each the {encoder.inner} of its literals."

    def log_size(self, d: int) -> float:
        """Σ C(3^d, j) over j ≤ k."""
        return log_subsets(d * math.log(3), self.k)

    def members(self, members: Members) -> dict[int, Rule]:
        return members.dnfs(self.k, None)

    def wider_class(self) -> str:
        """The class k-CNF, which by distributivity holds every k-term DNF."""
        return f"{self.k}-{'dnf' if self.dual else 'cnf'}"
