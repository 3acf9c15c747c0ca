"""k-term w-DNF and k-clause w-CNF: at most k terms, or clauses, of at most w literals each."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from consistency.core.arrays import Floats
from consistency.core.budget import Budget
from consistency.core.errors import SolverFailure, counted
from consistency.core.evidence import Refutation
from consistency.core.rules import Dnf, Rule
from consistency.core.sample import Column, Sample
from consistency.families.narrow_dnf import NarrowDnfFamily
from consistency.families.propositional import Encoder, PropositionalFamily
from consistency.families.protocol.members import Members
from consistency.families.sizes import log_subsets
from consistency.families.term_dnf import TermDnfFamily
from consistency.render.reasons import Reason, Witness
from consistency.search.progress import Finding, Progress
from consistency.search.scheduler import Pause, Search, in_ever_longer_tries, take_turns

_SET_COVER_SHARE, _ANY_WIDTH_SHARE, _LOCAL_SEARCH_SHARE = 3, 1, 1
_HEAD_START_TURNS = 20  # for set cover, which ends within them on a small table
_FIRST_SECONDS = 0.05  # for the tries with terms of any length
_PACKING_WIDTH = 3  # the packing takes no account of the width, so it is weak for narrower terms
_SUMMED_WIDTHS = 1000


@dataclass(frozen=True)
class SmallDnfFamily(PropositionalFamily):
    """k terms of w literals. A refutation of k-term DNF or of w-DNF refutes this class too."""

    k: int
    w: int

    @property
    def few_terms(self) -> TermDnfFamily:
        return TermDnfFamily(self.name, self.k, dual=self.dual)

    @property
    def narrow_terms(self) -> NarrowDnfFamily:
        return NarrowDnfFamily(self.name, self.w, dual=self.dual)

    def solve(self, sample: Sample, budget: Budget) -> Rule | Refutation:
        found = self.narrow_terms.solve(sample, budget)
        if not isinstance(found, Dnf) or len(found.terms) <= self.k:
            return found
        searches: list[Search[Rule | Refutation]] = [
            Search(self._by_set_cover(sample, budget), _SET_COVER_SHARE),
            Search(self._with_any_width(sample, budget), _ANY_WIDTH_SHARE),
            Search(self._by_local_search(sample, budget), _LOCAL_SEARCH_SHARE),
        ]
        with closing(take_turns(searches, budget)) as findings:
            return next(filter(None, findings))

    def _by_set_cover(self, sample: Sample, budget: Budget) -> Iterator[Rule | Refutation | None]:
        from consistency.families.small_dnf.set_cover import by_set_cover

        with suppress(SolverFailure):  # if there are too many terms to list, the others may still succeed
            yield from by_set_cover(sample, self.k, self.w, budget)

    def _with_any_width(self, sample: Sample, budget: Budget) -> Iterator[Rule | Refutation | None]:
        found = yield from in_ever_longer_tries(partial(self.few_terms.solve, sample), _FIRST_SECONDS, budget)
        if isinstance(found, Dnf):
            found = self.tidy(found, sample, budget)
        if isinstance(found, Refutation) or self.narrow_terms.size_of(found, sample.columns) <= self.w:
            yield found

    def _by_local_search(self, sample: Sample, budget: Budget) -> Iterator[Rule | Refutation | None]:
        from consistency.search.local_search.stages import few_errors

        yield from [None] * _HEAD_START_TURNS
        for rule in few_errors(sample, np.ones(len(sample)), budget, self.k, self.w):
            yield rule if rule and np.array_equal(rule.accepts(sample), sample.y) else None

    def tidy(self, rule: Dnf, sample: Sample, budget: Budget) -> Rule:
        return self.narrow_terms.tidy(rule, sample, budget)

    def approximate(self, sample: Sample, weights: Floats, budget: Budget) -> Iterator[Rule | Pause]:
        from consistency.search.local_search.stages import few_errors

        return few_errors(sample, weights, budget, self.k, self.w)

    def lower_bounds(self, progress: Progress, budget: Budget) -> list[Iterator[Finding]]:
        from consistency.families.small_dnf.covers import MOST_PICKS, by_covers, by_single_literals
        from consistency.search.forcing.packing import guided_packing

        if self.k == 0:
            return self.few_terms.lower_bounds(progress, budget)
        if self.k == self.w == 1:
            return [by_single_literals(progress, budget)]
        searches = [guided_packing(progress, budget, self.k)] if self.w >= _PACKING_WIDTH else []
        if (self.w if self.k == 1 else self.k) <= MOST_PICKS:
            searches.append(by_covers(progress, budget, self.k, self.w))
        return searches

    def size_of(self, rule: Rule, columns: Sequence[Column]) -> int:
        return len(rule.parts)

    def explain(self, witness: Witness) -> Reason:
        if witness.evidence["kind"] == "no-narrow-term":
            return self.narrow_terms.explain(witness)
        if witness.evidence["kind"] != "set-cover":
            return self.few_terms.explain(witness)
        spared = f" but none of {witness.those}" if len(witness.other) else ""
        return Reason(
            f"it takes more than {counted(self.k, witness.term)} of at most {counted(self.w, 'test')} to "
            f"{witness.accept} {witness.these}{spared}."
        )

    def encode(self, encoder: Encoder) -> str:
        encoder.terms(min(self.k, int(encoder.y.sum())), self.w)
        parts = f"the used {encoder.part}s"
        return f"The rule is the {encoder.outer} of {parts}, each the {encoder.inner} of its literals."

    def log_size(self, d: int) -> float:
        """Σ C(T, j) over j ≤ k, where T = Σ C(d, i)·2^i over i ≤ w."""
        if min(self.w, d) > _SUMMED_WIDTHS:
            return self.few_terms.log_size(d)
        return log_subsets(math.log(sum(math.comb(d, i) * 2**i for i in range(min(self.w, d) + 1))), self.k)

    def members(self, members: Members) -> dict[int, Rule]:
        return members.dnfs(self.k, self.w)

    def wider_class(self) -> str:
        """Of the two classes around this one that elimination can learn, the one of less width."""
        return (
            self.few_terms.wider_class() if self.k < self.w else f"{self.w}-{'cnf' if self.dual else 'dnf'}"
        )
