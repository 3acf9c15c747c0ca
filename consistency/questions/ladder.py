"""The rules of an audit as repairs: each is tidied, verified, and given a lower bound for its class."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

from consistency.answers import AuditedRule, Hypothesis, Repair
from consistency.core.budget import Budget
from consistency.core.certificate import Certificate
from consistency.core.errors import Undecided
from consistency.core.limits import ANY_SIZE
from consistency.core.rules import DecisionList, Dnf, count_tests, mistakes, moved
from consistency.core.sample import Sample
from consistency.families import FAMILIES
from consistency.questions.repair import repairs
from consistency.search.scheduler import in_slices
from consistency.strategies import solving
from consistency.strategies.trade_off.path import Candidate

_SHARE = 0.55  # of the time left for bounds, which one class may use
_LEAST_SECONDS = 0.05
_WIDEST_SEARCHED = 4  # a class of wider terms has no better bound than the class of any width


class _Rung(NamedTuple):
    """One rule of an audit, with its class: k terms of w literals, or k steps."""

    side: bool
    rule: Dnf | DecisionList
    k: int
    w: float

    def class_name(self, *, negated: bool = False) -> str:
        if isinstance(self.rule, DecisionList):
            return f"{self.k}-step-list"
        width = f"{self.w}-" if self.w < math.inf else ""
        return f"{self.k}-clause-{width}cnf" if negated else f"{self.k}-term-{width}dnf"

    def lies_in(self, other: "_Rung") -> bool:
        return self.side == other.side and self.k <= other.k and self.w <= other.w


class Ladder:
    """Verifies the rules of an audit, and proves a lower bound for each one's class.

    If the caller gave a `Sample`, the certificate is about that one, whichever side is described.
    `rates` gives a candidate's precision and recall.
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
        self._candidates, self._chosen = candidates, chosen
        self._rates = rates
        self._rungs: list[_Rung] = []
        self.rules: list[AuditedRule] = []
        self.certificate: Certificate | None = None

    @property
    def recommended(self) -> AuditedRule:
        return self.rules[self._chosen]

    @property
    def sample(self) -> Sample:
        return self._sides[self._rungs[self._chosen].side]

    def verify(self) -> None:
        """Tidy and verify each rule.

        Tidying can leave a rule no better than another of its size, and then only one of the two stays.
        """
        self._budget.progress("verifying")
        tidied = [self._tidied(candidate) for candidate in self._candidates]
        best = tidied[self._chosen][1]

        def is_needless(i: int, rule: AuditedRule) -> bool:
            rivals = [best, *(other for _, other in tidied[:i])]
            return any(o.tests <= rule.tests and o.upper <= rule.upper for o in rivals)

        kept = [
            pair for i, pair in enumerate(tidied) if pair[1] is best or not i or not is_needless(i, pair[1])
        ]
        kept.sort(key=lambda pair: pair[1].tests)
        self._rungs, self.rules = [rung for rung, _ in kept], [rule for _, rule in kept]
        self._chosen = next(i for i, rule in enumerate(self.rules) if rule is best)
        for i in range(len(kept)):
            if (first := next(self._repairs(i, self._budget))).upper != self.rules[i].upper:
                raise Undecided(first.reason)
            self._note(i, first)

    def _tidied(self, candidate: Candidate) -> tuple[_Rung, AuditedRule]:
        sample, rule = self._sides[candidate.side], candidate.rule
        if candidate.tests:
            family = FAMILIES[_Rung(candidate.side, rule, ANY_SIZE, math.inf).class_name()]
            rule = cast(Dnf | DecisionList, solving.tidy_where_right(family, rule, sample, self._budget))
        has_sets = any(len(literal.levels) > 1 for term in rule.parts for literal in term)
        width = max(map(len, rule.parts), default=math.inf)
        is_any_width = has_sets or width > _WIDEST_SEARCHED or isinstance(rule, DecisionList)
        rung = _Rung(candidate.side, rule, len(rule.parts), math.inf if is_any_width else width)
        precision, recall = self._rates(candidate)
        return rung, AuditedRule(
            concept_class=rung.class_name(),
            tests=count_tests(rule, sample.columns),
            lower=0,
            upper=sample.amount(sample.costs[mistakes(rule, sample, sample.y)].sum()),
            holdout_error=candidate.holdout_error,
            precision=precision,
            recall=recall,
            hypothesis=Hypothesis.of(rule, sample),
        )

    def raise_bounds(self, budget: Budget) -> Iterator[None]:
        """Raise the lower bounds, and yield after each rise. The two simplest rules go first."""

        def is_open(i: int) -> bool:
            rung = self._rungs[i]
            comes_again = any(rung.lies_in(later) and later.lies_in(rung) for later in self._rungs[i + 1 :])
            has_time = _SHARE * budget.remaining > _LEAST_SECONDS
            return has_time and not self.rules[i].optimal and (i == self._chosen or not comes_again)

        positions = range(len(self.rules))
        order = list(dict.fromkeys([*positions[:2], self._chosen, *positions]))
        for i, share in in_slices(order, is_open, budget, part=_SHARE):
            for repair in self._repairs(i, share.titled(f"bound for {self._rungs[i].class_name()}")):
                if repair.lower > self.rules[i].lower:
                    self._note(i, repair)
                    yield

    def _repairs(self, i: int, budget: Budget) -> Iterator[Repair]:
        rung, callers = self._rungs[i], self._callers
        sample = self._sides[rung.side]
        if callers is None or i != self._chosen:
            return repairs(sample, FAMILIES[rung.class_name()], budget, rung.rule)
        names = {column.name: j for j, column in enumerate(callers.columns)}
        rule = moved(rung.rule, {j: names[column.name] for j, column in enumerate(sample.columns)})
        family = FAMILIES[rung.class_name(negated=not rung.side)]
        return repairs(callers, family, budget, solving.oriented(family, rule))

    def _note(self, i: int, repair: Repair) -> None:
        """Record a lower bound.

        A bound holds for the classes inside too. The recommended rule keeps to its certificate's.
        """
        if i == self._chosen:
            self.certificate = repair.certificate
        for j, (rung, rule) in enumerate(zip(self._rungs, self.rules, strict=True)):
            if j == i or (j != self._chosen and rung.k and rung.lies_in(self._rungs[i])):
                self.rules[j] = replace(rule, lower=max(rule.lower, repair.lower))
