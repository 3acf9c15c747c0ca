"""The rules of an audit, with their exact errors on a table that stays in its engine."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from consistency.answers import AuditedRule, Hypothesis
from consistency.answers.suspects import Verdicts, part_text, responsible_parts
from consistency.core.arrays import Array, Bools, Floats, Indices
from consistency.core.rules import DecisionList, Dnf, Rule, count_tests, mistakes, outcomes
from consistency.core.sample import Sample
from consistency.core.weights import Amount
from consistency.in_place.held import Held
from consistency.in_place.logic import FALSE, first_of
from consistency.in_place.rules import RuleSql
from consistency.in_place.tally import Question, Tally, tally
from consistency.questions.in_place.rounds import same_rule
from consistency.questions.in_place.wrong_rows import Wrong, WrongRows
from consistency.questions.ladder import family_of


class Counted(NamedTuple):
    """For each group of the tally, what the rule `says` and the first of its `parts` that holds."""

    rule: Hypothesis
    groups: Tally
    says: Indices
    parts: Indices

    @property
    def is_wrong(self) -> Bools:
        return self.says != self.groups.outcomes

    @property
    def errors(self) -> Amount:
        return self.groups.weight(self.is_wrong)

    @property
    def tests(self) -> int:
        return count_tests(self.rule.rule, self.rule.columns)

    def rows_by_part(self, chosen: Bools) -> Indices:
        return np.bincount(self.parts, self.groups.rows * chosen, len(self.rule.rule.parts) + 1).astype(int)

    def cost(self, price: float) -> float:
        """The errors in rows of average weight, and this price for each test."""
        return float(self.errors / self.groups.total * int(self.groups.rows.sum())) + price * self.tests

    def line(self, holdout_error: float) -> AuditedRule:
        """The precision and the recall are those on all rows, for the rarer label."""
        rule, groups = cast(Dnf | DecisionList, self.rule.rule), self.groups
        precision = recall = None
        if not self.rule.labels.every:
            rare = int(2 * (groups.rows @ groups.outcomes) <= groups.rows.sum())
            picked, own = self.says == rare, groups.outcomes == rare
            hits = int(groups.rows @ (picked & own))
            precision, recall = (
                hits / int(n) if (n := groups.rows @ rows) else None for rows in (picked, own)
            )
        return AuditedRule(
            concept_class=family_of(rule, len(rule.parts) if self.rule.labels.every else self.tests).name,
            tests=self.tests,
            lower=0,
            upper=self.errors,
            holdout_error=holdout_error,
            precision=precision,
            recall=recall,
            hypothesis=self.rule,
        )


def counted_rules(held: Held, rules: Sequence[Hypothesis]) -> list[Counted]:
    """Count them all in one scan. Each may describe either side."""

    def answer(grown: Held) -> list[Array]:
        return [first_parts(same_rule(rule, grown.sample), grown.sample) for rule in rules]

    questions = []
    for rule in (same_rule(named, held.sample) for named in rules):
        sql = RuleSql(rule, held.sample, held.cells)
        first = first_of([(sql.term(term), i) for i, term in enumerate(rule.parts)], len(rule.parts))
        questions.append(Question(first, len(rule.parts) + 1))
    groups = tally(held, questions, answer, purpose="counting the errors")
    return [
        Counted(rule, groups, _outcomes_by_part(rule, held.sample)[parts], parts)
        for rule, parts in zip(rules, groups.answers, strict=True)
    ]


def _outcomes_by_part(named: Hypothesis, sample: Sample) -> Indices:
    if isinstance(rule := named.rule, DecisionList):
        return np.array([*(outcome for _, outcome in rule.steps), rule.default], int)
    return np.array([*(1 for _ in rule.parts), 0]) ^ (named.labels != sample.labels)


def first_parts(rule: Rule, sample: Sample) -> Indices:
    """For each row, the first term or step that holds, or else the number of those."""
    return responsible_parts(rule, sample, np.arange(len(rule.parts) + 1 + isinstance(rule, DecisionList)))


def suspects(held: Held, rule: Hypothesis, scores: Floats) -> WrongRows:
    """The rule's wrong rows, each with the score of its part. A constant accuses none."""

    def wrong_in(grown: Held) -> Wrong:
        sample = grown.sample.take(grown.after(held))
        own = replace(rule, rule=same_rule(rule, sample), columns=sample.columns)
        rows = np.flatnonzero(mistakes(own.rule, sample, sample.y))
        parts, says = first_parts(own.rule, sample)[rows], outcomes(own.rule, sample)[rows].tolist()
        keys = list(zip(parts.tolist(), says, strict=True))
        texts = {key: part_text(own, *key) for key in set(keys)}
        labels = [own.labels.predictions[outcome] for outcome in says]
        return Wrong(sample, Verdicts(rows, labels, [texts[key] for key in keys]), scores[parts])

    fits = RuleSql(rule.rule, held.sample, held.cells).fits(held.outcome)
    return WrongRows(held, held.unless_right(fits) if any(rule.rule.parts) else FALSE, wrong_in)
