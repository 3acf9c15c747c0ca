"""Answers for several classes, or several labels, at once."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from consistency.answers.hypothesis import Hypothesis
from consistency.answers.results import Answer, Result, Verdict
from consistency.core.evidence import Json
from consistency.core.rules import count_tests
from consistency.render.findings import Findings
from consistency.render.rows import summary
from consistency.render.text import outcome


@dataclass(frozen=True, eq=False, kw_only=True)
class Survey(Result):
    """Answers for several classes: consistent if any is, inconsistent if all are."""

    results: tuple[Answer, ...] = ()

    @property
    def verdict(self) -> Verdict:
        return _overall({answer.verdict for answer in self.results}, decisive=Verdict.CONSISTENT)

    @property
    def hypothesis(self) -> Hypothesis | None:
        """The rule that the text shows, which is that of `shortest`."""
        return None if self.shortest is None else self.shortest.hypothesis

    @property
    def memorising(self) -> bool | None:
        """Whether `hypothesis` takes more bits than the labels do."""
        return None if self.shortest is None else self.shortest.memorising

    @cached_property
    def shortest(self) -> Answer | None:
        """The answer whose rule has the fewest tests, and does not memorise if there is such a one."""
        sizes = {
            answer: (answer.memorising, count_tests(rule.rule, rule.columns))
            for answer in self.results
            if (rule := answer.hypothesis)
        }
        return min(sizes, key=sizes.__getitem__, default=None)

    @property
    def exit_code(self) -> int:
        return self.verdict.exit_code

    def __iter__(self) -> Iterator[Answer]:
        return iter(self.results)

    def headline(self) -> tuple[str, str]:
        if self.verdict is Verdict.UNKNOWN:
            return "UNKNOWN", "No class is known to fit, and not all are ruled out."
        fitting = sum(result.verdict is Verdict.CONSISTENT for result in self.results)
        count = f"{fitting or 'None'} of the {len(self.results)} classes"
        how = ", but only by memorising" if self.memorising else ""
        return (
            self.verdict.upper(),
            f"{count} {'fit' if fitting > 1 else 'fits'}{how}. {self._assurance(has_rule=bool(fitting))}",
        )

    def findings(self) -> Findings:
        """The findings of the shortest rule, or else of the last refuted class, under a table of all."""
        own, refuted = super().findings(), [result for result in self.results if result.why]
        shown = own if not refuted else refuted[-1].findings()
        if self.shortest is not None:
            shown = self.shortest.findings()
        table = [["class", "verdict", ""], *map(_row, self.results)]
        return replace(shown, verdict=own.verdict, sentence=own.sentence, table=table)

    def as_json(self) -> Json:
        found: Json = {
            "verdict": str(self.verdict),
            "hypothesis": self.hypothesis and self.hypothesis.as_json(),
        }
        found["memorising"] = self.memorising
        return super().as_json() | found | {"results": [result.as_json() for result in self.results]}


@dataclass(frozen=True, eq=False, kw_only=True)
class EachLabel(Result):
    """A survey of each label against the rest: consistent if all are, inconsistent if any is."""

    by_label: Mapping[Any, Survey] = field(default_factory=dict)

    @property
    def results(self) -> tuple[Answer, ...]:
        return tuple(answer for survey in self.by_label.values() for answer in survey)

    @property
    def positives(self) -> None:
        return None

    @property
    def verdict(self) -> Verdict:
        return _overall({survey.verdict for survey in self.by_label.values()}, decisive=Verdict.INCONSISTENT)

    @property
    def exit_code(self) -> int:
        return self.verdict.exit_code

    def headline(self) -> tuple[str, str]:
        sentences = {
            Verdict.CONSISTENT: f"Every label has a rule that fits. {self._assurance(has_rule=True)}",
            Verdict.INCONSISTENT: "Some label has no rule that fits. Verified exactly.",
            Verdict.UNKNOWN: "The search stopped early for some labels; the other verdicts are verified.",
        }
        return (self.verdict.upper(), sentences[self.verdict]) if self.by_label else super().headline()

    def table_summary(self) -> str:
        return (
            super().table_summary()
            if self.sample is None or self.whole
            else summary(self.sample, "each against the rest")
        )

    def findings(self) -> Findings:
        table = [["label", "rows", "class", "verdict", ""]]
        for label, survey in self.by_label.items():
            table += [[str(label), f"{survey.positives:,}", *_row(answer)] for answer in survey]
        return replace(super().findings(), table=table)

    def as_json(self) -> Json:
        own = {key: value for key, value in super().as_json().items() if key != "positive"}
        return own | {"verdict": str(self.verdict), "results": [result.as_json() for result in self.results]}


def _overall(verdicts: set[Verdict], decisive: Verdict) -> Verdict:
    """The verdict of several answers: the `decisive` one if any has it, and otherwise their unanimous one."""
    return decisive if decisive in verdicts else verdicts.pop() if len(verdicts) == 1 else Verdict.UNKNOWN


def _row(answer: Answer) -> list[str]:
    text = outcome(answer.findings()) or answer.reason or ""
    return [answer.concept_class, str(answer.verdict), f"{text}; memorising" if answer.memorising else text]
