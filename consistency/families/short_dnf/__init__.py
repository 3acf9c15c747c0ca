"""k-test DNF and k-test CNF: at most k tests in all, in terms or clauses of any number and width."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from consistency.core.arrays import Floats, to_bits
from consistency.core.budget import Budget
from consistency.core.errors import SolverFailure, counted
from consistency.core.evidence import Refutation
from consistency.core.limits import SEARCHED_TESTS
from consistency.core.linear import MISSING
from consistency.core.rules import Dnf, Rule, Term, count_tests
from consistency.core.sample import Column, Kind, Sample
from consistency.families.propositional import COUNTER_LITERALS, Encoder, PropositionalFamily
from consistency.families.protocol.members import Members
from consistency.families.term_dnf import TermDnfFamily
from consistency.render.reasons import Reason, Witness
from consistency.search.background import kernels
from consistency.search.progress import Finding, Lower, Progress
from consistency.search.scheduler import Idle, Pause, Search, in_ever_longer_tries, take_turns
from consistency.search.terms import among_levels, has_level

_EXACT_SHARE, _ANY_WIDTH_SHARE, _LOCAL_SEARCH_SHARE = 6, 1, 1
_FIRST_SECONDS = 0.05  # for the tries with terms of any length
_CLOSED_TESTS = 8  # Up to this k, the exact search is the best hope for a rule as well as for a bound.
_PRICED_TESTS = 100  # Beyond this k, the local search counts terms and not tests.


@dataclass(frozen=True)
class ShortDnfFamily(PropositionalFamily):
    """k tests in all. A refutation of k-term DNF refutes this class too."""

    k: int

    @property
    def few_terms(self) -> TermDnfFamily:
        return TermDnfFamily(self.name, max(1, self.k), dual=self.dual)

    @property
    def has_complete_search(self) -> bool:
        return self.k <= _CLOSED_TESTS

    def solve(self, sample: Sample, budget: Budget) -> Rule | Refutation:
        searches: list[Search[Rule | Refutation]] = [
            Search(self._by_local_search(sample, budget), _LOCAL_SEARCH_SHARE),
            Search(self._with_any_width(sample, budget), _ANY_WIDTH_SHARE),
            Search(self._exactly(sample, budget), _EXACT_SHARE),
        ]
        with closing(take_turns(searches, budget)) as findings:
            return next(filter(None, findings))

    def _with_any_width(self, sample: Sample, budget: Budget) -> Iterator[Rule | Refutation | None]:
        found = yield from in_ever_longer_tries(partial(self.few_terms.solve, sample), _FIRST_SECONDS, budget)
        if isinstance(found, Dnf):
            found = self.tidy(found, sample, budget)
        if isinstance(found, Refutation):
            yield replace(found, minimal=False)  # This smaller class may need fewer rows.
        elif self.size_of(found, sample.columns) <= self.k:
            yield found

    def _exactly(self, sample: Sample, budget: Budget) -> Iterator[Rule | Refutation | Pause]:
        progress = Progress(sample, np.ones(len(sample), np.int64), 1, len(sample) + 1)
        with suppress(SolverFailure):  # The others may still succeed.
            for found in chain(*self.lower_bounds(progress, budget)):
                if isinstance(found, Lower):
                    evidence = {"kind": "tests", "smaller": found.evidence()["smaller"]}
                    yield Refutation(np.arange(len(sample)), evidence) if found.bound else None
                elif isinstance(found, Dnf):
                    progress.upper = min(progress.upper, int((found.accepts(sample) != sample.y).sum()))
                    yield None if progress.upper else found
                else:
                    yield found

    def _by_local_search(self, sample: Sample, budget: Budget) -> Iterator[Rule | Pause]:
        for found in self.approximate(sample, np.ones(len(sample)), budget):
            is_wrong = isinstance(found, Dnf) and not np.array_equal(found.accepts(sample), sample.y)
            yield None if is_wrong else found

    def tidy(self, rule: Dnf, sample: Sample, budget: Budget) -> Rule:
        return self.few_terms.tidy(rule, sample, budget)

    def approximate(self, sample: Sample, weights: Floats, budget: Budget) -> Iterator[Rule | Pause]:
        from consistency.families.short_dnf.pricing import best_by_size
        from consistency.search.local_search.stages import KERNEL, few_errors

        yield Dnf(((),) if weights[sample.y].sum() > weights[~sample.y].sum() else ())
        if self.k > _PRICED_TESTS:
            for found in few_errors(sample, weights, budget, self.k):
                yield None if found and self.size_of(found, sample.columns) > self.k else found
        while not self.k:
            yield Idle()
        yield from kernels(KERNEL, sample, budget, for_rules=True)
        for _, rule in best_by_size(sample, weights, self.k, budget, forever=True):
            yield rule or (Idle() if self.has_complete_search else None)

    def lower_bounds(self, progress: Progress, budget: Budget) -> list[Iterator[Finding]]:
        from consistency.families.short_dnf.search import by_tests

        return [by_tests(progress, budget, self.k)] if self.k <= SEARCHED_TESTS else []

    def size_of(self, rule: Rule, columns: Sequence[Column]) -> int:
        return count_tests(rule, columns)

    def by_value(self, j: int, labels: Mapping[int, int]) -> Rule | None:
        return Dnf((among_levels(j, labels, True),)) if self.k else None

    def explain(self, witness: Witness) -> Reason:
        if witness.evidence["kind"] != "tests":
            return self.few_terms.explain(witness)
        return Reason(
            f"no rule of {counted(self.k, 'test')} {witness.accept}s {witness.these} but none of "
            f"{witness.those}. An exhaustive search shows it."
        )

    def encode(self, encoder: Encoder) -> str:
        """Count a test for each chain of thresholds that a term uses, and for each column of values."""
        has = encoder.terms(min(max(1, self.k), int(encoder.y.sum())), len(encoder.tops))
        are_numeric = [column.kind is Kind.NUMERIC for column in encoder.rows.columns]
        keys = [i if are_numeric[own.column] else ~own.column for i, own in enumerate(encoder.chains.chains)]
        names, tests = np.unique(keys, return_inverse=True)
        count = len(has) * len(names)
        encoder.reserve(COUNTER_LITERALS * count * self.k if self.k < count else 0)
        is_used = encoder.formula.block(len(has), len(names))
        encoder.formula.add(-has[:, encoder.starts], is_used[:, tests])
        encoder.formula.at_most(self.k, is_used.reshape(1, -1))
        parts = f"the used {encoder.part}s"
        return f"The rule is the {encoder.outer} of {parts}, each the {encoder.inner} of its literals."

    def log_size(self, d: int) -> float:
        """Each of k places has no test, or one of 2d literals that either ends its term or does not."""
        return min(math.log(2) + self.k * math.log(4 * d + 1), self.few_terms.log_size(d))

    def members(self, members: Members) -> dict[int, Rule]:
        """A breadth-first search, whose state has the rows of the finished terms and of the open one."""
        size = len(members.table)

        def extended(state: int, step: tuple[int, bool]) -> int:
            finished, term = state >> size, state & step[0]
            return (finished | term) << size | members.everyone if step[1] else finished << size | term

        tests = _tests(members).items()
        steps = [((bits, ends), (test, ends)) for bits, test in tests for ends in (False, True)]
        found: dict[int, Rule] = {members.everyone: Dnf(((),))}
        for state, path in members.closure({members.everyone: ()}, steps, extended, self.k).items():
            terms: list[Term] = [()]
            for test, ends in path:
                terms[-1:] = [terms[-1] + test, ()] if ends else [terms[-1] + test]
            found.setdefault(state >> size, Dnf(tuple(terms[:-1])))
        return found

    def wider_class(self) -> str:
        return self.few_terms.wider_class()


def _tests(members: Members) -> dict[int, Term]:
    """Every test on the table, by its rows: each threshold, and each set of a column's values."""
    table = members.table
    tests: dict[int, Term] = {bits: (literal,) for bits, literal in members.literals.items()}
    for j, column in enumerate(table.columns):
        if column.kind is not Kind.NUMERIC:
            levels = np.unique(np.fmax(table.column(j), MISSING)).astype(int).tolist()
            steps = [(to_bits(own.holds(table)), own) for own in (~has_level(j, level) for level in levels)]
            tests = members.closure({members.everyone: ()}, steps, int.__and__, None) | tests
    return tests
