"""Counterexample-guided search: the engine looks for rows that refute a rule for those in memory.

Lemma: rows that refute a class refute the table, once their columns have the table's own kinds. A rule fits
the table if it fits every row on which the engine is not sure that it does.
"""

from collections import deque
from functools import cached_property

import numpy as np

from consistency.answers import Answer, Hypothesis, Verdict
from consistency.core.arrays import Array
from consistency.core.errors import SolverFailure
from consistency.core.rules import Rule, mistakes
from consistency.core.sample import Sample, Whole
from consistency.core.weights import Amount
from consistency.engines.base import Query
from consistency.engines.rows import Rows
from consistency.families import FAMILIES
from consistency.in_place.bands import margin_of, threshold_bands
from consistency.in_place.held import Held
from consistency.in_place.logic import any_of, as_integer
from consistency.in_place.rules import RuleSql, rebased
from consistency.in_place.tally import Question, Tally, described, tally
from consistency.questions.certifying import Proposal, Proposals, certified
from consistency.questions.in_place.asking import Start

FETCHED_SAMPLES = 3  # One scan fetches at most so many times the rows of the first sample.
# A halfspace that fits n random rows errs on about d / n of the others. So many times that are fetched.
_MARGIN_ERRORS, _MARGIN_SHARE = 4, 0.6  # and they are at most this share of what a scan may fetch
_MARGIN_DECAY = 0.05  # from one scan to the next
_PURPOSE = "looking for wrong rows"


class Rounds:
    """`held` only grows, so the classes of one question gain from each other's scans."""

    def __init__(self, start: Start, *, is_weighed: bool = False) -> None:
        self.held, self.stands_for = start
        self._is_weighed, self._margins_used = is_weighed, 0

    @cached_property
    def totals(self) -> Tally:
        return tally(self.held, is_weighed=self._is_weighed)

    def whole(self, sides: str = "") -> Whole:
        return described(self.held, self.held.sample, self.totals, self._is_weighed, sides)

    def has_true_kinds(self, earlier: Held) -> bool:
        """Whether those rows were read as they are in the whole table. This may take a scan."""
        self.held = self.held.settled()
        return earlier.kinds == self.held.kinds

    def confirmed(self, rule: Hypothesis, class_name: str) -> Hypothesis | None:
        """The rule over the columns as they now are, if it fits the table. If not, more rows are now held."""
        before, scanner = self.held, self.held.scanner
        most = FETCHED_SAMPLES * scanner.sample_rows
        query = Query(
            where=any_of([self._near_or_wrong(rule.rule), before.would_widen]), limit=most, is_shuffled=True
        )
        fetched = scanner.fetch(query, _PURPOSE)
        self.held = before.with_rows(fetched)
        if before.kinds != self.held.kinds:  # The engine has judged the other rows by another reading.
            return None
        if len(fetched) < most and self.held.would_widen == before.would_widen:
            self.held = self.held.as_settled()
        found = _fitting(rule, self.held, class_name)
        if found is None or len(fetched) < most:
            return found
        return self._confirmed_on_every_doubt(found, class_name, most)

    def _near_or_wrong(self, rule: Rule) -> str:
        held, sample = self.held, self.held.sample
        if (self.stands_for == 1).all():
            return self._not_surely_right(rule)
        first = sample.take(np.flatnonzero(sample.row_ids < len(self.stands_for)))
        rows = _MARGIN_ERRORS * len(sample.columns) * self.stands_for.mean()
        rows = min(rows, _MARGIN_SHARE * FETCHED_SAMPLES * held.scanner.sample_rows)
        margin = (
            margin_of(rule, first, self.stands_for[first.row_ids], rows) * _MARGIN_DECAY**self._margins_used
        )
        self._margins_used += margin > 0
        bands = threshold_bands(rule, sample, np.ones(len(sample)), 1)
        return held.unless_right(
            RuleSql(rule, sample, held.cells, bands).fits_throughout(held.outcome, margin)
        )

    def _not_surely_right(self, rule: Rule) -> str:
        held = self.held
        return held.unless_right(RuleSql(rule, held.sample, held.cells).fits(held.outcome))

    def _confirmed_on_every_doubt(self, rule: Hypothesis, class_name: str, most: int) -> Hypothesis | None:
        """Too many rows are in doubt to hold, so they pass through, and only those that matter stay."""
        held, news = self.held, list[Rows]()
        for batch in held.scanner.scan(
            Query(where=self._not_surely_right(rule.rule)), "fetching the rows in doubt"
        ):
            if sum(map(len, news)) < most and not _fitting(rule, grown := held.with_rows(batch), class_name):
                own = rebased(rule.rule, rule.columns, grown.sample.columns)
                wrong = grown.sample.row_ids[mistakes(own, grown.sample, grown.sample.y)] if own else ()
                news.append(grown.rows.take(np.asarray(wrong)) if len(wrong) else batch)
        self.held = held.with_rows(Rows.joined(news)) if news else held
        return None if news else rule

    def errors_of(self, rule: Hypothesis) -> Amount:
        """The weight of the table's rows that a rule over the present columns gets wrong."""
        held = self.held

        def is_right(grown: Held) -> list[Array]:
            return [~mistakes(same_rule(rule, grown.sample), grown.sample, grown.sample.y)]

        fits = Question(as_integer(RuleSql(rule.rule, held.sample, held.cells).fits(held.outcome)), 2)
        counts = tally(held, [fits], is_right, purpose="counting the errors")
        return counts.weight(counts.answers[0] == 0)

    def add_wrong_rows(self, rule: Hypothesis) -> None:
        """Hold more of the rule's wrong rows. Each counts as an error, so none may be held twice."""
        most = max(FETCHED_SAMPLES * self.held.scanner.sample_rows, 2 * len(self.held.rows))
        query = Query(where=self._not_surely_right(rule.rule), limit=most, is_shuffled=True)
        self.held = self.held.with_new_rows(self.held.scanner.fetch(query, _PURPOSE))


def same_rule(rule: Hypothesis, sample: Sample) -> Rule:
    """The rule over a sample with more rows, whose columns' kinds were settled before the rule was found."""
    if (own := rebased(rule.rule, rule.columns, sample.columns)) is None:
        raise SolverFailure("a column turned out to be of another kind")
    return own


def _fitting(rule: Hypothesis, held: Held, class_name: str) -> Hypothesis | None:
    """The rule over the held rows' columns, if the verifier accepts it there as a member that fits."""
    sample, budget = held.sample, held.scanner.budget
    own = rebased(rule.rule, rule.columns, sample.columns)
    if own is None or sample.labels != rule.labels or mistakes(own, sample, sample.y).any():
        return None

    def propose(_: Answer) -> Proposals:
        yield Proposal({"verdict": Verdict.CONSISTENT}, rule=own)

    blank = Answer(concept_class=class_name)
    found = deque(certified("check", blank, FAMILIES[class_name], sample, budget, propose))[-1].hypothesis
    budget.check(0)
    return found
