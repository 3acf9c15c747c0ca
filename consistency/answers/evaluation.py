"""How far a table follows a rule that the user gave."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from consistency.answers.audit import Audit
from consistency.answers.hypothesis import Hypothesis
from consistency.answers.results import NO, YES, Result
from consistency.answers.suspects import Verdicts, write_rows
from consistency.core.arrays import Bools, Indices
from consistency.core.errors import counted, listing, warn
from consistency.core.evidence import Json
from consistency.core.files import PathLike
from consistency.core.sample import Sample
from consistency.core.spelling import lower_truth
from consistency.core.weights import Amount, amount_text, as_number
from consistency.render.findings import Findings, Section
from consistency.render.rows import row_table
from consistency.render.rule_lines import rule_lines

_MOST_ROWS = 200  # a report lists at most this many wrong rows, and this many parts of the rule
_DECIDES = {"term": "selects", "clause": "rejects", "step": "takes"}


class Share(NamedTuple):
    """One term, clause or step of a rule: the rows that it decides, and its errors among them, by weight."""

    text: str
    rows: int
    errors: Amount


class Parts(NamedTuple):
    """A rule's parts. The last has the rows that no other decides, and `first` is each row's first part."""

    noun: str
    text: Callable[[int], str]
    rows: Sequence[int]
    errors: Sequence[Amount]
    first: Indices


@dataclass(frozen=True, eq=False, kw_only=True)
class Evaluation(Result):
    """A given rule's errors on a table, counted exactly. `sample` has the columns that the rule tests.

    Errors are by weight, and `wrong_rows` are positions in the source. With all labels there are no sides, so
    the false positives, the false negatives, the precision and the recall are None.
    """

    sample: Sample = field(repr=False)
    errors: Amount
    wrong_count: int  # of rows, whatever they weigh
    max_errors: Amount = 0
    false_positives: Amount | None = None
    false_negatives: Amount | None = None
    precision: float | None = None
    recall: float | None = None
    is_wrong: Bools = field(repr=False)
    says: Callable[[int], object] = field(repr=False)  # the rule's label for a row of `sample`
    parts: Parts = field(repr=False)
    explanation: Audit | None = field(default=None, repr=False)  # the audit of which rows are wrong
    stream_flagged: Callable[[PathLike], None] | None = field(
        default=None, repr=False
    )  # for a table in place

    @cached_property
    def wrong_rows(self) -> list[int] | None:
        return None if self.whole else self.sample.row_ids[self.is_wrong].tolist()

    @property
    def pattern(self) -> Hypothesis | None:
        """A short rule that tells the wrong rows from the rest, if one holds on held-out rows."""
        found = self.explanation
        return (
            found.hypothesis if found is not None and found.finding in ("exact", "near", "partial") else None
        )

    @property
    def terms(self) -> list[Share]:
        """Each term's share, or each clause's or step's, and last that of the rows which none decides."""
        return list(map(self._share, range(len(self.parts.rows))))

    def _share(self, part: int) -> Share:
        return Share(self.parts.text(part), self.parts.rows[part], self.parts.errors[part])

    @property
    def exit_code(self) -> int:
        return YES if self.errors <= self.max_errors else NO

    def headline(self) -> tuple[str, str]:
        wrong, total = self.wrong_count, self.whole.weight if self.whole else self.sample.total_weight
        rows = counted(self.rows or 0, "row")
        if not wrong:
            return "FOLLOWS", f"The rule is right on all {rows}."
        weight = (
            f", of weight {amount_text(self.errors)} in {amount_text(total)}" if self._is_weighted else ""
        )
        sentence = f"The rule is wrong on {wrong:,} of {rows}{weight}"
        sentence += f" ({float(self.errors / total):.2%})"
        if self.max_errors:
            sentence += (
                f", {'above' if self.exit_code else 'within'} the {amount_text(self.max_errors)} allowed"
            )
        return "BROKEN" if self.exit_code else "FOLLOWS", f"{sentence}."

    def findings(self) -> Findings:
        sections = [self._sides(), self._shares(), self._wrong(), self._explained()]
        return replace(super().findings(), sections=[section for section in sections if section])

    def _sides(self) -> Section | None:
        if self.false_positives is None or self.false_negatives is None:
            return None
        precision, recall = ("undefined" if x is None else f"{x:.2%}" for x in (self.precision, self.recall))
        positive = listing(self.sample.labels.positive) or "a positive label"
        errors = (
            f"{amount_text(self.false_positives)} and false negatives {amount_text(self.false_negatives)}"
        )
        return Section(
            "", f"For {positive}: precision {precision}, recall {recall}; false positives {errors}."
        )

    def _shares(self) -> Section:
        noun, count = self.parts.noun, len(self.parts.rows)
        shown = map(self._share, [*range(min(count, _MOST_ROWS) - 1), count - 1])
        table = [[share.text, f"{share.rows:,}", amount_text(share.errors)] for share in shown]
        header = [noun, f"rows that it {_DECIDES[noun]}", "errors"]
        return Section(f"Each {noun}", table=[header, *table], hidden=count - len(table))

    def _wrong(self) -> Section | None:
        if not len(rows := np.flatnonzero(self.is_wrong)):
            return None
        table = row_table(self.sample, rows, most=_MOST_ROWS)[0]
        says = ["the rule says", *(_label_text(self.says(row)) for row in rows[:_MOST_ROWS].tolist())]
        table = [[*cells, label] for cells, label in zip(table, says, strict=True)]
        lead = "Some wrong rows:" if self.whole else "The first wrong rows:"
        return Section("Wrong rows", lead, table=table, hidden=self.wrong_count + 1 - len(table))

    def _explained(self) -> Section | None:
        found, title = self.explanation, "How practice differs"
        if found is None:
            return None
        if self.pattern is None or found.sample is None or found.recommended is None:
            why = f"was found, since {found.reason}" if found.reason else "holds on held-out rows"
            return Section(title, f"No short rule that describes the wrong rows {why}.")
        missed, errors = amount_text(found.recommended.upper), amount_text(self.errors)
        if found.sample.origin.stands_for is not None:
            missed = f"an estimated {round(found.recommended.upper):,}"
        text = (
            "This describes the wrong rows, and by cross-validation it holds on held-out rows too. "
            f"With it, the errors that are left unexplained fall from {errors} to {missed}:"
        )
        return Section(title, text, rule_lines(self.pattern, None if self.whole else found.sample))

    def save_flagged(self, path: PathLike) -> None:
        """Write the wrong rows as CSV, with their line, the rule's label and the term responsible."""
        if self.stream_flagged:
            self.stream_flagged(path)
        else:
            write_rows(path, self.sample, self.verdicts(np.flatnonzero(self.is_wrong)))

    def verdicts(self, rows: Indices) -> Verdicts:
        parts = self.parts.first[rows].tolist()
        texts = {part: self.parts.text(part) for part in set(parts)}
        return Verdicts(rows, list(map(self.says, rows.tolist())), [texts[part] for part in parts])

    def as_json(self) -> Json:
        amounts = {
            key: getattr(self, key) for key in ("errors", "max_errors", "false_positives", "false_negatives")
        }
        found = {key: amount if amount is None else as_number(amount) for key, amount in amounts.items()}
        terms = [share._asdict() | {"errors": as_number(share.errors)} for share in self.terms]
        rates = {"precision": self.precision, "recall": self.recall, "wrong_rows": self.wrong_rows}
        pattern = self.pattern and self.pattern.as_json()
        return super().as_json() | found | rates | {"terms": terms, "pattern": pattern}


@dataclass(frozen=True, eq=False, kw_only=True)
class Unevaluated(Result):
    """The answer if an engine did not finish counting in time. It has an evaluation's keys, and no values."""

    errors = false_positives = false_negatives = precision = recall = wrong_rows = terms = pattern = None

    def save_flagged(self, path: PathLike) -> None:
        warn([f"The rows were not counted in time, so {path} was not written."], stacklevel=3)

    def as_json(self) -> Json:
        return super().as_json() | dict.fromkeys(
            key for key, value in vars(Unevaluated).items() if value is None
        )


def side_counts(is_positive: Bools, said: Indices, weight: Callable[[Bools], Amount]) -> dict[str, Any]:
    """The errors and the rates for two sides, given the outcomes that a rule has `said`."""
    missed, extra, hit = map(
        weight, (is_positive & (said != 1), ~is_positive & (said == 1), is_positive & (said == 1))
    )
    return {
        "false_positives": extra,
        "false_negatives": missed,
        "precision": float(hit / (hit + extra)) if hit + extra else None,
        "recall": float(hit / (hit + missed)) if hit + missed else None,
    }


def _label_text(label: object) -> str:
    return "NULL" if label is None else str(lower_truth(label))
