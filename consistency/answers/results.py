"""Answers about one class. Each holds only what the verifier has accepted."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import NoReturn, Self

from consistency.answers import lengths
from consistency.answers.hypothesis import Hypothesis
from consistency.answers.suspects import save_flagged
from consistency.core import files
from consistency.core.certificate import Certificate, label_facts
from consistency.core.errors import counted, warn
from consistency.core.evidence import Json
from consistency.core.files import PathLike
from consistency.core.sample import Sample, Whole
from consistency.core.weights import Amount, amount_text, as_number
from consistency.render.findings import Findings
from consistency.render.reasons import Reason
from consistency.render.rows import summary
from consistency.render.text import findings_text

YES, NO, OPEN = 0, 1, 3  # These are the exit codes of an answer.
_LABEL_KEYS = ("label", "positive", "labels")


class Verdict(StrEnum):
    CONSISTENT = "consistent"
    INCONSISTENT = "inconsistent"
    UNKNOWN = "unknown"

    @property
    def exit_code(self) -> int:
        return {Verdict.CONSISTENT: YES, Verdict.INCONSISTENT: NO}.get(self, OPEN)


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    """What every answer has.

    `reason` says why the search stopped early. `sample` is None if time ran out during reading.

    It is None in an answer `without_table` too, which takes its counts from the certificate. For a table
    that stayed in its engine, `whole` has the counts, and `sample` only some rows.
    """

    concept_class: str
    sample: Sample | None = field(default=None, repr=False)
    certificate: Certificate | None = field(default=None, repr=False)
    reason: str | None = None
    seconds: float = 0.0
    whole: Whole | None = field(default=None, repr=False)

    @property
    def engine(self) -> str | None:
        return self.whole.engine if self.whole else None

    @property
    def scans(self) -> int | None:
        return self.whole.scans if self.whole else None

    @property
    def rows_fetched(self) -> int | None:
        return self.whole.rows_fetched if self.whole else None

    @property
    def rows(self) -> int | None:
        if self.whole:
            return self.whole.rows or None
        return self._described.get("rows") if self.sample is None else len(self.sample)

    @property
    def positives(self) -> int | None:
        if self.sample is None:
            return self._described.get("positives")
        if self.sample.labels.every:
            return None
        return self.whole.counts[1] if self.whole else self.sample.positives

    def _assurance(self, *, has_rule: bool) -> str:
        if self.whole and has_rule:
            return f"{self.whole.title} checked the rule on all {counted(self.whole.rows, 'row')}."
        return "Verified exactly."

    @property
    def _described(self) -> Json:
        return {} if self.certificate is None else self.certificate.data

    @property
    def _is_weighted(self) -> bool:
        return (
            bool(self._described.get("weighted")) if self.sample is None else self.sample.weights is not None
        )

    def without_table(self) -> Self:
        """The answer with its rule, its bounds and its certificate, and none of the table's cells."""
        return replace(self, sample=None)

    @property
    def exit_code(self) -> int:
        return OPEN

    def headline(self) -> tuple[str, str]:
        """A word in capitals, and a sentence."""
        return "UNKNOWN", f"Nothing is proved: {self.reason or 'the search stopped'}."

    def table_summary(self) -> str:
        return self.whole.summary if self.whole else "" if self.sample is None else summary(self.sample)

    def findings(self) -> Findings:
        return Findings(*self.headline(), self.concept_class, self.sample, self.certificate is not None)

    def as_json(self) -> Json:
        """The object that `--json` prints."""
        found: Json = {"class": self.concept_class, "rows": self.rows, "positives": self.positives}
        found |= {"seconds": round(self.seconds, 4), "reason": self.reason}
        found |= {key: getattr(self, key) for key in ("engine", "rows_fetched", "scans") if self.whole}
        if self.sample is None:
            return found | {key: self._described[key] for key in _LABEL_KEYS if key in self._described}
        return found | label_facts(self.sample) | {"positives": self.positives}

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "An answer is not true or false, since it may be unknown. Compare its verdict or bounds."
        )

    def __str__(self) -> str:
        return findings_text(self.findings())

    def _repr_html_(self) -> str | None:
        from consistency.render.report import fragment

        return fragment(self.findings())


@dataclass(frozen=True, eq=False, kw_only=True)
class Answer(Result):
    """Whether a member of the class fits. `witness_rows` are inconsistent on their own, as `why` says."""

    verdict: Verdict = Verdict.UNKNOWN
    hypothesis: Hypothesis | None = None
    witness_rows: list[int] | None = None
    why: Reason | None = field(default=None, repr=False)
    witness_csv: bytes | None = field(
        default=None, repr=False
    )  # the table that the certificate is then about

    @property
    def exit_code(self) -> int:
        return self.verdict.exit_code

    @cached_property
    def memorising(self) -> bool | None:
        """Whether the rule takes more bits than the labels do; None if there is no rule."""
        return _memorises(self.hypothesis, self.sample)

    def without_table(self) -> Self:
        stripped = replace(super().without_table(), witness_csv=None)
        vars(stripped)["memorising"] = self.memorising  # It cannot be worked out later.
        return stripped

    def headline(self) -> tuple[str, str]:
        if self.verdict is Verdict.UNKNOWN:
            return super().headline()
        name, how = self.concept_class, ", but only by memorising" if self.memorising else ""
        fits = f"This {name} fits every row{how}" if self.verdict is Verdict.CONSISTENT else f"No {name} fits"
        return self.verdict.upper(), f"{fits}. {self._assurance(has_rule=self.hypothesis is not None)}"

    def findings(self) -> Findings:
        rows, rule = self.witness_rows or (), self.hypothesis
        notes = _memorising_note(rule, self.sample) if self.memorising else []
        if self.whole and self.why and self.certificate and self.verdict is Verdict.INCONSISTENT:
            rows = sorted(self.certificate.evidence["refutation"]["rows"])
            notes.append("These lines are those of the table that --witness saves.")
        reason = self.why if rows else None
        return replace(super().findings(), rule=rule, witness_rows=rows, reason=reason, notes=notes)

    def save_witness(self, path: PathLike) -> None:
        """Write the rows of a "no", or of a lower bound, as the CSV table that the certificate is about."""
        if self.witness_csv is None:
            warn([f"The answer has no witness to save, so {path} was not written."], stacklevel=3)
        else:
            files.write(path, self.witness_csv)

    def as_json(self) -> Json:
        rule = self.hypothesis and self.hypothesis.as_json()
        found = {"verdict": str(self.verdict), "hypothesis": rule, "witness_rows": self.witness_rows}
        return super().as_json() | found | {"memorising": self.memorising}


@dataclass(frozen=True, eq=False, kw_only=True)
class Minimum(Answer):
    """Bounds on the smallest k that fits. Both are None if no k does.

    With `max_errors`, a rule fits if its errors weigh no more than that, and the hypothesis errs on
    `drop_rows`.
    """

    lower: int | None = 0
    upper: int | None = None
    max_errors: Amount | None = None
    drop_rows: list[int] | None = field(default=None, repr=False)

    @property
    def optimal(self) -> bool:
        return self.upper is not None and self.lower == self.upper

    @property
    def exit_code(self) -> int:
        return NO if self.lower is None else YES if self.optimal else OPEN

    def headline(self) -> tuple[str, str]:
        name, within = f"k-{self.concept_class}", ""
        if self.max_errors is not None:
            most, noun = amount_text(self.max_errors), "error" if self.max_errors == 1 else "errors"
            limit = f"errors that weigh at most {most}" if self._is_weighted else f"at most {most} {noun}"
            within = f" with {limit}"
        if self.lower is None:
            return "INCONSISTENT", f"No {name} fits{within}, whatever k is. Verified exactly."
        subject = f"The smallest {name}{within} has k"
        subject = f"{subject} =" if self.optimal else subject
        if not self.whole or not self.hypothesis:
            return _bounds_headline(subject, self)
        word, sentence = _bounds_headline(subject, self, "The lower bound is")
        return word, f"{sentence} {self._assurance(has_rule=True)}"

    def findings(self) -> Findings:
        is_exact = not (self.whole and self.max_errors)
        return replace(super().findings(), drop_rows=self.drop_rows or (), is_exact=is_exact)

    def as_json(self) -> Json:
        found = super().as_json() | {"lower": self.lower, "upper": self.upper, "optimal": self.optimal}
        if self.max_errors is not None:
            found |= {"max_errors": as_number(self.max_errors), "drop_rows": self.drop_rows}
        return found


@dataclass(frozen=True, eq=False, kw_only=True)
class Repair(Result):
    """Bounds on the fewest rows to drop, or on their least weight. The hypothesis fits all but `drop_rows`.

    A weight that is not whole is a `Fraction`.
    """

    lower: Amount = 0
    upper: Amount | None = None
    hypothesis: Hypothesis | None = None
    drop_rows: list[int] | None = field(default=None, repr=False)

    @property
    def optimal(self) -> bool:
        return self.lower == self.upper

    @property
    def implied_verdict(self) -> Verdict:
        """What the bounds say of whether a member fits every row."""
        if self.upper == 0:
            return Verdict.CONSISTENT
        return Verdict.INCONSISTENT if self.lower else Verdict.UNKNOWN

    @property
    def exit_code(self) -> int:
        return YES if self.optimal else OPEN

    def headline(self) -> tuple[str, str]:
        article = "an" if self.concept_class.startswith(("8", "11-", "18-")) else "a"
        what = "least weight" if self._is_weighted else "fewest rows"
        return _bounds_headline(f"The {what} to drop for {article} {self.concept_class}:", self)

    def findings(self) -> Findings:
        rule, sample = self.hypothesis, self.sample
        notes = _memorising_note(rule, sample) if _memorises(rule, sample) else []
        return replace(super().findings(), rule=rule, drop_rows=self.drop_rows or (), notes=notes)

    def save_flagged(self, path: PathLike) -> None:
        """Write the rows to drop as CSV, with their line, the rule's label and the term responsible."""
        save_flagged(path, self.hypothesis, self.sample, self.drop_rows or ())

    def as_json(self) -> Json:
        upper = None if self.upper is None else as_number(self.upper)
        bounds = {"lower": as_number(self.lower), "upper": upper, "optimal": self.optimal}
        rule = self.hypothesis and self.hypothesis.as_json()
        return super().as_json() | {"hypothesis": rule, **bounds, "drop_rows": self.drop_rows}


def _memorises(rule: Hypothesis | None, sample: Sample | None) -> bool | None:
    return None if rule is None or sample is None else lengths.memorises(rule.rule, sample)


def _memorising_note(rule: Hypothesis | None, sample: Sample | None) -> list[str]:
    if rule is None or sample is None:
        return []
    own, labels = lengths.rule_bits(rule.rule, sample), lengths.label_bits(sample)
    return [
        f"This rule is memorising: it takes {own:,.0f} bits, and the labels themselves only "
        f"{labels:,.0f}. That it fits says nothing about new rows."
    ]


def _bounds_headline(subject: str, best: Minimum | Repair, verified: str = "") -> tuple[str, str]:
    lower = amount_text(best.lower or 0)
    if best.optimal:
        return "OPTIMAL", f"{subject} {lower}. {f'{verified} verified' if verified else 'Verified'} exactly."
    span = f"at least {lower}" if best.upper is None else f"from {lower} to {amount_text(best.upper)}"
    return (
        "GAP",
        f"{subject} {span}. {verified or 'That much is'} verified; {best.reason or 'the search stopped'}.",
    )
