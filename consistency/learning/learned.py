"""What `learn` found, as text and as JSON."""

import html
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

from consistency.answers import Answer, Hypothesis, Verdict
from consistency.answers.results import OPEN, YES
from consistency.core.errors import counted
from consistency.core.evidence import Json
from consistency.core.rules import Cnf, Dnf
from consistency.learning.elimination import Eliminated
from consistency.learning.generalisation import Generalisation
from consistency.learning.holdout import HeldOut
from consistency.learning.theorems import MOST, MOST_IN_FULL, filled, rounded_up
from consistency.render.rows import paragraphs_text
from consistency.render.rule_lines import MOST_PARTS, rule_heading, rule_lines
from consistency.render.rule_text import word


@dataclass(frozen=True, eq=False, kw_only=True)
class Learned(Answer):
    """What a learner made of a table.

    The verdict is about the training rows. If it is consistent, the rule is a member of `hypothesis_class`
    that fits them.

    If inconsistent, no member of that class does. `sample` is the whole table.
    """

    learner: str
    hypothesis_class: str
    training_rows: int | None = None
    training_errors: int | None = None
    mistakes: int | None = None
    passes: int | None = None
    mistake_bound: int | None = None
    bound_formula: str | None = None
    bound_applies: bool | None = None
    held_out: HeldOut | None = None
    group: str | None = None
    time: str | None = None
    kept_together: Sequence[str] = ()
    generalisation: Generalisation | None = None

    @property
    def allows_errors(self) -> bool:
        """Whether the learner has done its job with a rule that need not fit."""
        return self.learner == "fewest-errors" and self.hypothesis is not None

    @property
    def exit_code(self) -> int:
        if self.learner == "fewest-errors":
            return YES if self.allows_errors else OPEN
        return super().exit_code

    @property
    def memorising(self) -> None:
        """Never a concern here, since a learner is judged on its held-out rows."""

    def _repr_html_(self) -> str:
        """The plain text, since the page of other answers would claim a verdict on every row."""
        return f"<pre>{html.escape(str(self))}</pre>"

    def __str__(self) -> str:
        rule = _rule(self.hypothesis, exact=not self.training_errors) if self.hypothesis else []
        if self.training_errors and not self.allows_errors:
            rule.insert(0, "The learner's last rule, which does not fit:")
        promise = [str(self.generalisation)] if self.generalisation else []
        return paragraphs_text([[filled(_headline(self))], rule, [*_measurements(self)], promise])

    def as_json(self) -> Json:
        document, held = super().as_json(), self.held_out
        del document["witness_rows"], document["memorising"]
        names = ["learner", "hypothesis_class", "training_rows", "training_errors", "mistakes", "passes"]
        document |= {
            name: vars(self)[name] for name in (*names, "bound_formula", "bound_applies", "group", "time")
        }
        # A margin can be so thin that the bound has more digits than a JSON reader takes.
        document["mistake_bound"] = self.mistake_bound if (self.mistake_bound or 0) < MOST else None
        document["holdout"] = held._asdict() | {"error": held.error} if held else None
        document["generalisation"] = self.generalisation.as_json() if self.generalisation else None
        return document


def _headline(found: Learned) -> str:
    rows = f"the {counted(found.training_rows or 0, 'training row')}"
    asked, given = found.concept_class, found.hypothesis_class
    if found.verdict is Verdict.CONSISTENT:
        outside = "" if asked == given else f" That does not show that any {asked} does."
        return f"CONSISTENT  This {given} fits {rows}.{outside}"
    if found.allows_errors:
        best = f"The search for fewer ended, since {found.reason}." if found.reason else "None errs less."
        return f"LEARNED  This {given} is wrong on {found.training_errors:,} of {rows}. {best}"
    if found.verdict is Verdict.INCONSISTENT:
        inside = "" if asked == given else f", so no {asked} does"
        return f"INCONSISTENT  No {given} fits {rows}{inside}."
    return f"UNKNOWN  The learner has no verdict: {found.reason or 'it stopped early'}."


def _rule(hypothesis: Hypothesis, exact: bool) -> list[str]:
    if not isinstance(hypothesis, Eliminated) or hypothesis.size <= MOST_PARTS:
        return [rule_heading(hypothesis, exact=exact), *rule_lines(hypothesis)]
    # There may be millions, so only those that are shown are unpacked.
    parts = tuple(islice(hypothesis.parts(), MOST_PARTS))
    first = Dnf(parts) if isinstance(hypothesis.rule, Dnf) else Cnf(parts)
    lines = rule_lines(Hypothesis(first, hypothesis.columns, hypothesis.labels))
    return [
        rule_heading(hypothesis, exact=exact),
        *lines,
        f"  … and {hypothesis.size - MOST_PARTS:,} more, which --json lists",
    ]


def _mistakes(found: Learned) -> str:
    text = f"{found.mistakes:,} in {counted(found.passes or 0, 'pass')}"
    if (bound := found.mistake_bound) is None:
        why = "no halfspace fits" if found.bound_applies is False else "no separator was found in time"
        return f"{text}; there is no bound, since {why}"
    most = f"{bound:,}" if bound < MOST_IN_FULL else f"{Decimal(bound):.3e}"
    if found.bound_applies:
        return f"{text}, within the bound of {most}: {found.bound_formula}"
    return f"{text}; the bound of {most} does not apply, since no member fits"


def _measurements(found: Learned) -> Iterator[str]:
    if found.mistakes is not None:
        yield f"Mistakes  {_mistakes(found)}"
    if found.training_errors is not None:
        yield f"Training  {found.training_errors:,} of {found.training_rows:,} wrong"
    if held := found.held_out:
        low, high = math.floor(held.interval[0] * 1e4) / 1e4, rounded_up(held.interval[1])
        confidence = f"with confidence 1 − {held.delta:g} (Clopper–Pearson)"
        yield f"Held out  {held.errors:,} of {held.rows:,} wrong: error {held.error:.4g}"
        draws = "are independent draws"
        if held.independent_rows < held.rows:
            draws = f"count as {counted(held.independent_rows, 'independent draw')}"
        yield f"Interval  {low:g} to {high}, {confidence}, if the rows {draws}"
        if found.time:
            yield f"Split     the latest rows by {word(found.time)} were held out"
        if found.kept_together:
            yield f"Together  {'; '.join(found.kept_together)}"
