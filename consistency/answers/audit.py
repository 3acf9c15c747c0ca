"""How far a label is from a simple rule, and which rows stand out."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from consistency.answers.hypothesis import Hypothesis
from consistency.answers.results import OPEN, YES, Result
from consistency.answers.suspects import save_flagged
from consistency.core.certificate import plain
from consistency.core.errors import counted, listing, quoted
from consistency.core.evidence import Json
from consistency.core.files import PathLike
from consistency.core.rules import DecisionList
from consistency.core.sample import Sample
from consistency.core.weights import Amount, amount_text, as_number
from consistency.render.findings import Findings, Point, TradeOff
from consistency.render.rows import joined, named, positions
from consistency.render.rule_lines import rule_size
from consistency.render.rule_text import word

_NAMED_GROUPS, _NAMED_ROWS = 3, 4
_CAPTION = (
    "Errors and bounds are verified exactly, and a bound holds for every rule of its class. Held out is "
    "an estimate, by five-fold cross-validation of the same search."
)


@dataclass(frozen=True, kw_only=True)
class AuditedRule:
    """The hypothesis errs by `upper`, and no member of its class by less than `lower`. Both are verified.

    `holdout_error` is an estimate, as a share of the rows or of their weight.
    """

    concept_class: str
    tests: int
    lower: Amount
    upper: Amount
    holdout_error: float
    hypothesis: Hypothesis

    @property
    def positive(self) -> list[Any] | None:
        """The labels that the rule describes; None if it names every label."""
        return None if self.hypothesis.labels.every else list(self.hypothesis.labels.positive)

    @property
    def optimal(self) -> bool:
        return self.lower == self.upper

    def as_json(self) -> Json:
        return {
            "class": self.concept_class,
            "positive": self.positive and list(map(plain, self.positive)),
            "tests": self.tests,
            "lower": as_number(self.lower),
            "upper": as_number(self.upper),
            "optimal": self.optimal,
            "holdout_error": self.holdout_error,
            "hypothesis": self.hypothesis.as_json(),
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class Audit(Result):
    """`finding` is "exact", "none", "near" or "partial"; "unknown" if time ran out before any rule stood out.

    `sample` has the recommended rule's side as its positive one. `leaks` are the columns that nearly decide
    the label alone, and `set_aside` those that look like row ids.
    """

    finding: str = "unknown"
    baseline_errors: Amount | None = None
    recommended: AuditedRule | None = field(default=None, repr=False)
    rules: list[AuditedRule] = field(default_factory=list, repr=False)
    suspect_rows: list[int] = field(default_factory=list, repr=False)
    contradictions: list[list[int]] = field(default_factory=list, repr=False)
    leaks: list[str] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)
    weights_are_counts: bool = field(default=False, repr=False)

    @property
    def hypothesis(self) -> Hypothesis | None:
        return self.recommended.hypothesis if self.recommended else None

    @property
    def errors(self) -> Amount | None:
        return self.recommended.upper if self.recommended else None

    @property
    def exit_code(self) -> int:
        return OPEN if self.finding == "unknown" else YES

    def save_flagged(self, path: PathLike) -> None:
        """Write the suspect rows as CSV, with their line, the rule's label and the term responsible."""
        save_flagged(path, self.hypothesis, self.sample, self.suspect_rows)

    def headline(self) -> tuple[str, str]:
        if self.finding == "unknown" or self.recommended is None:
            return "UNKNOWN", f"No rule stood out before {self.reason or 'the search stopped'}."
        always = f"Always saying {_constant_label(self.rules[0], quoted)}"
        baseline = f"{always} gets {self._wrong(self.baseline_errors or 0)} wrong."
        if self.finding == "none":
            return "NONE", f"No simple rule beats a constant on held-out rows. {baseline}"
        if not self.recommended.tests:
            return "EXACT", "Every row has the same label."
        subject = "One test" if self.recommended.tests == 1 else f"A rule of {self.recommended.tests} tests"
        rows = f"all but {self._wrong(self.errors)}" if self.errors else "every row"
        return self.finding.upper(), f"{subject} predicts {rows}. {baseline}"

    def _wrong(self, amount: Amount) -> str:
        return f"a weight of {amount_text(amount, 1)}" if self._is_weighted else counted(int(amount), "row")

    def findings(self) -> Findings:
        if self.sample is None or self.recommended is None:
            return super().findings()
        total = self.sample.amount(self.sample.costs.sum())
        table = [["rule", "for", "class", "errors", "fewest possible", "held out", ""]]
        table += map(self._table_row, self.rules)
        if self.sample.labels.every:
            table = [[size, *rest] for size, _, *rest in table]
        points = [
            Point(
                r.tests,
                float(r.upper / total),
                float(r.lower / total),
                r.holdout_error,
                r is self.recommended,
            )
            for r in self.rules
        ]
        return replace(
            super().findings(),
            rule=self.hypothesis,
            drop_rows=self.suspect_rows,
            trade_off=TradeOff(table, _CAPTION, points),
            notes=self._notes(self.sample),
        )

    def _table_row(self, rule: AuditedRule) -> list[str]:
        size = rule_size(rule.hypothesis) if rule.tests else "a constant"
        label = " or ".join(map(word, rule.positive or ())) if rule.tests else _constant_label(rule, word)
        bound = "yes" if rule.optimal else f"at least {amount_text(rule.lower, 1)}"
        mark = "← recommended" if rule is self.recommended and self.finding != "unknown" else ""
        errors = amount_text(rule.upper, 1)
        return [size, label, rule.concept_class, errors, bound, f"{rule.holdout_error:.2%}", mark]

    def _notes(self, sample: Sample) -> list[str]:
        notes = []
        if self.leaks:
            one, names = len(self.leaks) == 1, joined(list(map(word, self.leaks)))
            claim = (
                "alone nearly decides the label, so it" if one else "each nearly decide the label, so each"
            )
            notes.append(
                f"{names} {claim} may be a leak. If a column is recorded after the outcome, --ignore it."
            )
        if (last := self.rules[-1]) is not self.recommended and not last.upper:
            notes.append(
                f"The rule of {counted(last.tests, 'test')} fits every row, but too few rows speak for it to "
                "rule out luck. `minimize` finds the smallest rule that fits."
            )
        if groups := self.contradictions:
            first = [named(sample, positions(sample, rows), _NAMED_ROWS) for rows in groups[:_NAMED_GROUPS]]
            more = f"; and {len(groups) - len(first):,} more" if len(groups) > len(first) else ""
            notes.append(
                f"In {counted(len(groups), 'group')} of equal rows the labels differ, so no rule fits every "
                f"row: {'; '.join(first)}{more}."
            )
        if self.set_aside:
            notes.append(
                f"Set aside as row ids: {listing(self.set_aside)}. To keep one, list it in --columns."
            )
        if self._is_weighted:
            how = "as counts, and split" if self.weights_are_counts else "as costs, and kept whole"
            notes.append(f"The weights were taken {how} when rows were held out.")
        if self.reason and self.finding != "unknown":
            notes.append(f"The search ended early, since {self.reason}. A larger rule may do better.")
        return notes

    def as_json(self) -> Json:
        found = {
            "finding": self.finding,
            "baseline_errors": None if self.baseline_errors is None else as_number(self.baseline_errors),
            "errors": None if self.errors is None else as_number(self.errors),
            "hypothesis": self.hypothesis and self.hypothesis.as_json(),
            "rules": [rule.as_json() for rule in self.rules],
        }
        lists = ("suspect_rows", "contradictions", "leaks", "set_aside")
        return super().as_json() | found | {name: getattr(self, name) for name in lists}


def _constant_label(constant: AuditedRule, spell: Callable[[object], str]) -> str:
    labels, rule = constant.hypothesis.labels, constant.hypothesis.rule
    if isinstance(rule, DecisionList):
        return spell(labels.predictions[rule.default])
    side = labels.positive if rule.parts else labels.negative
    return " or ".join(map(spell, side)) if len(side) <= _NAMED_GROUPS else "one of the other labels"
