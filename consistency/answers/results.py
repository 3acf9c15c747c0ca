"""Answers about one class. Each holds only what the verifier has accepted."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NoReturn

from consistency.answers.hypothesis import Hypothesis
from consistency.core.certificate import Certificate, plain
from consistency.core.evidence import Json
from consistency.core.sample import Sample
from consistency.render.findings import Findings
from consistency.render.reasons import Reason
from consistency.render.rows import summary
from consistency.render.text import findings_text

YES, NO, OPEN = 0, 1, 3  # These are the exit codes of an answer.


class Verdict(StrEnum):
    CONSISTENT = "consistent"
    INCONSISTENT = "inconsistent"
    UNKNOWN = "unknown"

    @property
    def exit_code(self) -> int:
        return {Verdict.CONSISTENT: YES, Verdict.INCONSISTENT: NO}.get(self, OPEN)


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    """`reason` says why the search stopped early. `sample` is None if time ran out during reading."""

    concept_class: str
    sample: Sample | None = field(default=None, repr=False)
    certificate: Certificate | None = field(default=None, repr=False)
    reason: str | None = None
    seconds: float = 0.0

    @property
    def rows(self) -> int | None:
        return None if self.sample is None else len(self.sample)

    @property
    def positives(self) -> int | None:
        return None if self.sample is None else self.sample.positives

    @property
    def exit_code(self) -> int:
        return OPEN

    def headline(self) -> tuple[str, str]:
        """A word in capitals, and a sentence."""
        return "UNKNOWN", f"Nothing is proved: {self.reason or 'the search stopped'}."

    def table_summary(self) -> str:
        return "" if self.sample is None else summary(self.sample)

    def findings(self) -> Findings:
        return Findings(*self.headline(), self.concept_class, self.sample, self.certificate is not None)

    def as_json(self) -> Json:
        """The object that `--json` prints."""
        found: Json = {"class": self.concept_class, "rows": self.rows, "positives": self.positives}
        found |= {"seconds": round(self.seconds, 4), "reason": self.reason}
        if self.sample is not None:
            labels = self.sample.labels
            found |= {"label": labels.name, "positive": [plain(label) for label in labels.positive]}
        return found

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

    @property
    def exit_code(self) -> int:
        return self.verdict.exit_code

    def headline(self) -> tuple[str, str]:
        if self.verdict is Verdict.UNKNOWN:
            return super().headline()
        name = self.concept_class
        fits = f"This {name} fits every row" if self.verdict is Verdict.CONSISTENT else f"No {name} fits"
        return self.verdict.upper(), f"{fits}. Verified exactly."

    def findings(self) -> Findings:
        rows = self.witness_rows or ()
        return replace(super().findings(), rule=self.hypothesis, witness_rows=rows, reason=self.why)

    def as_json(self) -> Json:
        rule = self.hypothesis and self.hypothesis.as_json()
        found = {"verdict": str(self.verdict), "hypothesis": rule, "witness_rows": self.witness_rows}
        return super().as_json() | found


@dataclass(frozen=True, eq=False, kw_only=True)
class Minimum(Answer):
    """Bounds on the smallest k that fits. Both are None if no k does."""

    lower: int | None = 0
    upper: int | None = None

    @property
    def optimal(self) -> bool:
        return self.upper is not None and self.lower == self.upper

    @property
    def exit_code(self) -> int:
        return NO if self.lower is None else YES if self.optimal else OPEN

    def headline(self) -> tuple[str, str]:
        if self.lower is None:
            return "INCONSISTENT", f"No k-{self.concept_class} fits, whatever k is. Verified exactly."
        subject = f"The smallest k-{self.concept_class} has k"
        return _bounds_headline(f"{subject} =" if self.optimal else subject, self)

    def as_json(self) -> Json:
        return super().as_json() | {"lower": self.lower, "upper": self.upper, "optimal": self.optimal}


@dataclass(frozen=True, eq=False, kw_only=True)
class Repair(Result):
    """Bounds on the fewest rows to drop. The hypothesis fits all but `drop_rows`."""

    lower: int = 0
    upper: int | None = None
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
        return _bounds_headline(f"The fewest rows to drop for {article} {self.concept_class}:", self)

    def findings(self) -> Findings:
        return replace(super().findings(), rule=self.hypothesis, drop_rows=self.drop_rows or ())

    def as_json(self) -> Json:
        bounds = {"lower": self.lower, "upper": self.upper, "optimal": self.optimal}
        rule = self.hypothesis and self.hypothesis.as_json()
        return super().as_json() | {"hypothesis": rule, **bounds, "drop_rows": self.drop_rows}


def _bounds_headline(subject: str, best: Minimum | Repair) -> tuple[str, str]:
    if best.optimal:
        return "OPTIMAL", f"{subject} {best.lower:,}. Verified exactly."
    span = f"at least {best.lower:,}" if best.upper is None else f"from {best.lower:,} to {best.upper:,}"
    return "GAP", f"{subject} {span}. That much is verified; {best.reason or 'the search stopped'}."
