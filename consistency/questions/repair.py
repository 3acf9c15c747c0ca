"""What are the fewest rows to drop so that a member of the class fits?"""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from consistency.answers import Hypothesis, Repair
from consistency.classes import registry
from consistency.classes.base import ConceptClass
from consistency.core.budget import Budget
from consistency.core.certificate import Certificate, describe
from consistency.core.errors import InputError
from consistency.core.evidence import Json
from consistency.core.rule_json import dump_rule
from consistency.core.rules import Rule, mistakes
from consistency.core.sample import Sample
from consistency.questions.asking import STOPS, Options, ask, label_and_class, reason_for
from consistency.search import dispatch
from consistency.search.repair.bounds import Lower, bounds
from consistency.verifier.fewest_errors import Checked, check_lower_bound
from consistency.verifier.parts import check_rule


def repair(X: Any, y: Any = None, concept_class: str | None = None, **options: Unpack[Options]) -> Repair:
    """Find the member with the fewest errors, or a good one and a proved lower bound when time runs out.

    >>> repair([[1], [2], [3], [4], [5], [6]], [0, 0, 1, 0, 0, 0], "halfspace").drop_rows
    [2]
    """
    y, concept_class = label_and_class(y, concept_class, options)
    if concept_class is None:
        raise InputError('`repair` needs a class, such as "halfspace".')
    spec = registry.concept_class(concept_class)
    return ask(X, y, Repair(concept_class=spec.name), lambda s, b: repairs(s, spec, b), **options)


def repairs(sample: Sample, spec: ConceptClass, budget: Budget) -> Iterator[Repair]:
    """Ever better answers, each with a certificate for exactly its bounds."""
    spec.check_columns(sample)
    ledger = _Ledger(sample, spec, budget)
    yield ledger.best
    reason = None
    try:
        with closing(bounds(spec, sample, budget)) as findings:
            for finding in findings:
                if isinstance(finding, Lower):
                    ledger.pending = finding
                else:
                    ledger.take_rule(finding)
                if ledger.check_pending(last=False) or not isinstance(finding, Lower):
                    yield ledger.best
    except STOPS as stop:
        reason = reason_for(stop)
    try:
        ledger.check_pending(last=True)
    except STOPS as stop:
        reason = reason or reason_for(stop)
    with suppress(*STOPS):
        ledger.tidy()
    yield replace(ledger.best, reason=None if ledger.best.optimal else reason)


class _Ledger:
    """The bounds that have been verified, and the lower bound that is waiting to be."""

    def __init__(self, sample: Sample, spec: ConceptClass, budget: Budget) -> None:
        self.sample, self.spec, self.budget = sample, spec, budget
        self.pending: Lower | None = None
        self._data, self._next_check = describe(sample), 0.0
        self._evidence: Json = {}
        self._checked: Checked = {}
        self._record(Repair(concept_class=spec.name, sample=sample), {})

    def _record(self, answer: Repair, evidence: Json) -> None:
        self._evidence = self._evidence | evidence
        claim = {"question": "repair", "class": self.spec.name, "lower": answer.lower, "upper": answer.upper}
        self.best = replace(answer, certificate=Certificate(claim, self._data, self._evidence))

    def take_rule(self, rule: Rule) -> None:
        dropped, source = np.flatnonzero(mistakes(rule, self.sample, self.sample.y)), dump_rule(rule)
        if self.best.upper is None or len(dropped) <= self.best.upper:
            check_rule(self.spec, self.sample, source, dropped)
            rows, hypothesis = self.sample.row_ids[dropped].tolist(), Hypothesis.of(rule, self.sample)
            found = replace(self.best, upper=len(rows), drop_rows=rows, hypothesis=hypothesis)
            self._record(found, {"rule": source, "drop_rows": list(rows)})

    def check_pending(self, *, last: bool) -> bool:
        """Bounds can rise by the thousand, so checking takes at most a fifth of the time."""
        start = self.budget.now()
        if self.pending is None or (start < self._next_check and not last):
            return False
        (bound, evidence), self.pending = self.pending, None
        if bound > self.best.lower:
            source = evidence()
            check_lower_bound(self.spec, self.sample, bound, source, self.budget.extended(0.3), self._checked)
            self._record(replace(self.best, lower=bound), source)
            spent = self.budget.now() - start
            self._next_check = start + (5 * spent if "tree" in source and len(source["tree"]) == 1 else 0)
        return True

    def tidy(self) -> None:
        if self.best.hypothesis:
            rule = self.best.hypothesis.rule
            if len(kept := np.flatnonzero(~mistakes(rule, self.sample, self.sample.y))):
                self.take_rule(dispatch.tidy(self.spec, rule, self.sample.take(kept), self.budget.extended()))
