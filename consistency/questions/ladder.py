"""The rules of an audit as repairs: each is tidied, verified, and given a lower bound for its size."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

from consistency.answers import AuditedRule, Hypothesis, Repair
from consistency.core.budget import Budget
from consistency.core.certificate import Certificate
from consistency.core.errors import InputError, Undecided
from consistency.core.limits import ANY_SIZE
from consistency.core.rules import DecisionList, Dnf, Rule, count_tests, mistakes, moved, tests_of
from consistency.core.sample import Sample
from consistency.families import FAMILIES, Family
from consistency.questions.repair import repairs
from consistency.search.scheduler import in_slices
from consistency.strategies import solving
from consistency.strategies.trade_off.path import Candidate

_LIST_SHARE = 0.55  # of the time left for bounds, which one list may use
_LEAST_SECONDS = 0.05
# No proof for more tests ends in an audit's time. A rule is clean if the constant errs that much more.
_NOISY_TESTS, _CLEAN_TESTS, _CLEAN_FACTOR = 5, 8, 4
_BITS_PER_ERROR = 2  # A recommended rule is replaced only by one whose further set values pay at this rate.
_MOST_SET_BITS = (
    600  # Where a rule can list this much, the best of its size memorises, and no bound is sought.
)


@dataclass(eq=False)
class _Line:
    """One rule of an audit.

    A DNF accepts the rows of its `side`, and its class has k tests; a list's k steps.
    """

    side: bool
    rule: Dnf | DecisionList
    k: int
    audited: AuditedRule

    def family(self, *, negated: bool = False) -> Family:
        return family_of(self.rule, self.k, negated)


def family_of(rule: Dnf | DecisionList, k: int, negated: bool = False) -> Family:
    return FAMILIES[
        f"{k}-step-list" if isinstance(rule, DecisionList) else f"{k}-test-{'cnf' if negated else 'dnf'}"
    ]


class Ladder:
    """Verifies the rules of an audit, and proves for each a lower bound that holds on all the `sides`.

    If the caller gave a `Sample`, the certificate is about that one, whichever side is described. `rates`
    gives a candidate's precision and recall.
    """

    def __init__(
        self,
        sides: Mapping[bool, Sample],
        candidates: Sequence[Candidate],
        chosen: int,
        callers: Sample | None,
        rates: Callable[[Candidate], tuple[float | None, float | None]],
        budget: Budget,
    ) -> None:
        self._sides, self._callers, self._budget = sides, callers, budget
        budget.progress("verifying")
        self._lines = [self._tidied(candidate, *rates(candidate)) for candidate in candidates]
        self._chosen = self._lines[chosen]
        self._drop_needless()
        self.certificate: Certificate | None = None
        for line in self._lines:
            self._verify(line)

    @property
    def rules(self) -> list[AuditedRule]:
        return [line.audited for line in self._lines]

    @property
    def recommended(self) -> AuditedRule:
        return self._chosen.audited

    @property
    def sample(self) -> Sample:
        return self._sides[self._chosen.side]

    def _tidied(self, candidate: Candidate, precision: float | None, recall: float | None) -> _Line:
        sample, rule = self._sides[candidate.side], candidate.rule
        if candidate.tests:
            tidied = solving.tidy_where_right(family_of(rule, ANY_SIZE), rule, sample, self._budget)
            rule = cast(Dnf | DecisionList, tidied)
        tests = count_tests(rule, sample.columns)
        k = len(rule.parts) if isinstance(rule, DecisionList) else tests
        audited = AuditedRule(
            concept_class=family_of(rule, k).name,
            tests=tests,
            lower=0,
            upper=sample.amount(sample.costs[mistakes(rule, sample, sample.y)].sum()),
            holdout_error=candidate.holdout_error,
            precision=precision,
            recall=recall,
            hypothesis=Hypothesis.of(rule, sample),
        )
        return _Line(candidate.side, rule, k, audited)

    def _drop_needless(self) -> None:
        """Drop each rule, but the recommended one, that another of no more tests matches."""

        def is_needless(i: int, own: AuditedRule) -> bool:
            rivals = [self.recommended, *self.rules[:i]]
            return any(other.tests <= own.tests and other.upper <= own.upper for other in rivals)

        lines = enumerate(self._lines)
        kept = [
            line for i, line in lines if line is self._chosen or not i or not is_needless(i, line.audited)
        ]
        self._lines = sorted(kept, key=lambda line: line.audited.tests)

    def _verify(self, line: _Line) -> None:
        sample, family, rule = self._sides[line.side], line.family(), line.rule
        if line is self._chosen and self._callers is not None:
            names = {column.name: j for j, column in enumerate(self._callers.columns)}
            rule = moved(rule, {j: names[column.name] for j, column in enumerate(sample.columns)})
            sample, family = self._callers, line.family(negated=not line.side)
        first = next(repairs(sample, family, self._budget, solving.oriented(family, rule)))
        if first.upper != line.audited.upper:
            raise Undecided(first.reason)
        if line is self._chosen:
            self.certificate = first.certificate

    def prove_recommended(self, budget: Budget) -> None:
        deque(self._prove(self._chosen, budget), maxlen=0)

    def raise_bounds(self, budget: Budget) -> Iterator[None]:
        """Raise the lower bounds from the smallest rule up, and yield after each change.

        A DNF's proof rests on those of the smaller sizes, so it may take all the time that is left.
        """
        are_lists = isinstance(self._chosen.rule, DecisionList)

        def is_open(line: _Line) -> bool:
            is_clean = line.audited.upper * _CLEAN_FACTOR <= self.rules[0].upper
            is_in_reach = are_lists or line.k <= (_CLEAN_TESTS if is_clean else _NOISY_TESTS)
            has_gap = line in self._lines and not line.audited.optimal
            return has_gap and is_in_reach and budget.remaining > _LEAST_SECONDS

        for line, share in in_slices(self._lines, is_open, budget, part=_LIST_SHARE if are_lists else 1):
            yield from self._prove(line, share.titled(f"bound for {line.audited.concept_class}"))

    def _prove(self, line: _Line, budget: Budget) -> Iterator[None]:
        """Bound the line's class on each side. Its own goes last, so that the certificate proves no more."""
        floors = dict.fromkeys(self._sides, line.audited.lower)
        waiting = sorted(self._sides, key=lambda side: side == line.side)
        while waiting and budget.remaining > 0:
            side = waiting.pop(0)
            is_own = side == line.side
            try:
                for found in self._repairs(line, side, budget):
                    if (
                        found.hypothesis
                        and _set_bits(found.hypothesis.rule, self._sides[side]) > _MOST_SET_BITS
                    ):
                        return
            except InputError:  # The table is too large for this search.
                return
            floors[side] = max(floors[side], found.lower)
            if self._replace(line, side, found) and not is_own:
                waiting.append(side)
            has_own_rule = side == line.side and found.upper == line.audited.upper
            if (
                line is self._chosen
                and has_own_rule
                and (self._callers is None or found.sample is self._callers)
            ):
                self.certificate = found.certificate
            line.audited = replace(line.audited, lower=min(floors.values()))
            self._drop_needless()
            yield

    def _repairs(self, line: _Line, side: bool, budget: Budget) -> Iterator[Repair]:
        sample, family = self._sides[side], line.family()
        if side != line.side:
            return repairs(sample, family, budget, most=int(line.audited.upper / sample.unit) - 1)
        if line is self._chosen and self._callers is not None and self._callers.columns == sample.columns:
            sample, family = self._callers, line.family(negated=not side)
        start = solving.oriented(family, line.rule)
        return repairs(sample, family, budget, start, is_fixed=isinstance(start, DecisionList))

    def _replace(self, line: _Line, side: bool, found: Repair) -> bool:
        """Take the rule that a proof has found, if it is better, and return whether it was."""
        if found.hypothesis is None or found.upper is None or found.upper >= line.audited.upper:
            return False
        sample, rule = (
            self._sides[side],
            cast(Dnf, solving.oriented(FAMILIES[found.concept_class], found.hypothesis.rule)),
        )
        saved = (line.audited.upper - found.upper) / sample.amount(sample.costs.sum()) * len(sample)
        if (
            line is self._chosen
            and _set_bits(rule, sample) - _set_bits(line.rule, sample) > saved * _BITS_PER_ERROR
        ):
            return False
        line.side, line.rule, hypothesis = side, rule, Hypothesis.of(rule, sample)
        tests = count_tests(rule, sample.columns)
        line.audited = replace(line.audited, tests=tests, upper=found.upper, hypothesis=hypothesis)
        if line is self._chosen and self._callers is not None:
            self._verify(line)
        return True


def _set_bits(rule: Rule, sample: Sample) -> float:
    """The bits that it takes to spell the values which the rule's sets name beyond their first."""
    bits = 0.0
    for test in (test for term in rule.parts for test in tests_of(term, sample.columns)):
        if levels := len(sample.columns[test[0].column].levels):
            named = sum(len(literal.levels) for literal in test)
            bits += max(0, min(named, levels - named) - 1) * math.log2(levels)
    return bits
