"""What is the smallest k that fits a table that stays in its engine?

A lower bound for the rows in memory holds for the table. An upper bound needs a scan.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace

from consistency.answers import Hypothesis, Minimum, Verdict
from consistency.core.budget import Budget
from consistency.core.sample import Sample
from consistency.core.weights import Amount
from consistency.in_place.held import Held, weighted
from consistency.in_place.scanner import Scanner
from consistency.in_place.tally import as_part_of
from consistency.questions.in_place.asking import scan_certificate, started
from consistency.questions.in_place.check import LABEL_SHARE
from consistency.questions.in_place.rounds import Rounds
from consistency.questions.smallest import minima, minima_within
from consistency.questions.witness import on_witness, with_rule_inside

# Until a rule has been confirmed, more rows may well change it, so a search gets only so long.
_BRIEF_SECONDS, _BRIEF_SHARE = 3.0, 0.3
_RESERVED_SCANS = 3  # The last search leaves time for so many.


def smallest(name: str, allowance: Callable[[Amount], Amount] | None, scanner: Scanner) -> Iterator[Minimum]:
    rounds = Rounds(started(scanner, LABEL_SHARE), is_weighed=allowance is not None)
    search = _Search(rounds, name, allowance(rounds.whole().weight) if allowance else None)
    scanner.budget.report(search.answer())
    yield from search.answers(scanner)


class _Search:
    def __init__(self, rounds: Rounds, name: str, allowed: Amount | None) -> None:
        self._rounds, self._name, self._allowed = rounds, name, allowed
        self._below = Minimum(concept_class=name, max_errors=allowed)  # the best lower bound
        self._above: Minimum | None = None  # the best rule

    def answers(self, scanner: Scanner) -> Iterator[Minimum]:
        rounds, budget, is_stuck = self._rounds, scanner.budget, False
        if self._allowed is not None:
            rounds.held = rounds.held.settled()
        if self._allowed and (rounds.stands_for > 1).any():
            # The rows in memory may be too few to use up the allowance. Weighted, they suggest a rule.
            estimate = self._minimum(weighted(rounds.held.sample, rounds.stands_for), _briefly(budget))
            if self._take_rule(estimate):
                yield self.answer()
        while self._below.lower is not None and not self.answer().optimal:
            budget.check(0)
            last = budget.within(
                max(budget.remaining / 2, budget.remaining - _RESERVED_SCANS * scanner.scan_seconds)
            )
            before = rounds.held
            found = self._minimum(before.sample, last if is_stuck else _briefly(budget))
            if self._take_rule(found):
                yield self.answer()
            if self._take_bound(found, before, budget):
                yield self.answer()
            has_new_rows = len(rounds.held.rows) > len(before.rows)
            if is_stuck and not has_new_rows:
                yield replace(self.answer(), reason=found.reason)
                return
            is_stuck = not has_new_rows or (self._above is not None and self._above.upper == found.upper)

    def _minimum(self, sample: Sample, budget: Budget) -> Minimum:
        if self._allowed is None:
            return deque(minima(sample, self._name, budget), maxlen=1)[0]
        return deque(minima_within(sample, self._name, self._allowed, budget), maxlen=1)[0]

    def _take_rule(self, found: Minimum) -> bool:
        """Try the rule on the table, if it would be the best. If it fails, more rows are now held."""
        rounds, best = self._rounds, self._above
        if found.hypothesis is None or (best is not None and (best.upper or 0) <= (found.upper or 0)):
            return False
        rule: Hypothesis | None = found.hypothesis
        class_name = f"{found.upper}-{self._name}"
        errors: Amount = 0
        if self._allowed is None:
            rule = rounds.confirmed(found.hypothesis, class_name)
        elif (errors := rounds.errors_of(found.hypothesis)) > self._allowed:
            rounds.add_wrong_rows(found.hypothesis)
            return False
        if rule is not None:
            certificate = scan_certificate(class_name, rule, rounds.held.sample, rounds.whole(), errors)
            self._above = replace(found, hypothesis=rule, sample=rounds.held.sample, certificate=certificate)
        return rule is not None

    def _take_bound(self, found: Minimum, held: Held, budget: Budget) -> bool:
        is_higher = found.lower is None or found.lower > (self._below.lower or 0)
        if is_higher and self._rounds.has_true_kinds(held):
            self._below = on_witness(found, budget)
            return True
        return False

    def answer(self) -> Minimum:
        below, above, whole = self._below, self._above, self._rounds.whole()
        answer = replace(below, whole=whole, reason=None, witness_rows=None, drop_rows=None)
        answer = replace(answer, sample=as_part_of(whole, below.sample or self._rounds.held.sample))
        if above is None or above.sample is None:
            verdict = Verdict.INCONSISTENT if below.lower is None else Verdict.UNKNOWN
            return replace(answer, verdict=verdict, hypothesis=None, upper=None)
        answer = replace(answer, verdict=Verdict.CONSISTENT, hypothesis=above.hypothesis, upper=above.upper)
        return replace(
            answer,
            sample=as_part_of(whole, above.sample),
            certificate=with_rule_inside(below.certificate, above.certificate),
        )


def _briefly(budget: Budget) -> Budget:
    return budget.within(min(_BRIEF_SECONDS, _BRIEF_SHARE * budget.remaining))
