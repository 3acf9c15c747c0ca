"""The parts of an audit: a rule of each size, the strongest columns, and the pocket of a rare label."""

from dataclasses import asdict, dataclass
from typing import Any

from consistency.answers.hypothesis import Hypothesis
from consistency.core.certificate import plain
from consistency.core.evidence import Json
from consistency.core.weights import Amount, as_number


@dataclass(frozen=True, kw_only=True)
class AuditedRule:
    """The hypothesis errs by `upper`, and no member of its class by less than `lower`. Both are verified.
    Where an audit's rules may describe either label, the bound holds for both.

    The rest are estimates from held-out rows. `holdout_error` is a share of the rows or of their weight.
    `precision` and `recall` are for the rarer label, and None with all labels. A rule that never gives that
    label has no precision.
    """

    concept_class: str
    tests: int
    lower: Amount
    upper: Amount
    holdout_error: float
    precision: float | None = None
    recall: float | None = None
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
            "precision": self.precision,
            "recall": self.recall,
            "hypothesis": self.hypothesis.as_json(),
        }


@dataclass(frozen=True, kw_only=True)
class Predictor:
    """The test on one column that says most about a label, with its precision and recall on all the rows."""

    column: str
    test: str
    label: Any
    precision: float
    recall: float

    def as_json(self) -> Json:
        return asdict(self) | {"label": plain(self.label)}


@dataclass(frozen=True, kw_only=True)
class Pocket:
    """A rule within which a rare label is concentrated. Its precision and recall are held-out estimates."""

    hypothesis: Hypothesis
    precision: float
    recall: float

    def as_json(self) -> Json:
        return {"hypothesis": self.hypothesis.as_json(), "precision": self.precision, "recall": self.recall}
