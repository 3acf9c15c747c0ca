"""The contract of a concept class, and the wrapper that gives each class its dual."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from consistency.core.arrays import Bools
from consistency.core.budget import Budget
from consistency.core.errors import require
from consistency.core.evidence import Json
from consistency.core.rules import Cnf, Rule
from consistency.core.sample import Sample

CONTRADICTION = "contradiction"


class ConceptClass(ABC):
    search: ClassVar[str]  # its module in `consistency.search`, which the verifier never loads

    @property
    @abstractmethod
    def name(self) -> str:
        """The spec, as users type it."""

    def check_columns(self, sample: Sample) -> None:  # noqa: B027
        """Raise `InputError` if the class is not defined on these columns."""

    @abstractmethod
    def contains(self, rule: Rule, sample: Sample) -> bool:
        """Whether the rule is a member."""

    @abstractmethod
    def check_evidence(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """Raise `InvalidCertificate` unless the evidence shows that no member fits these rows."""

    def check_refutation(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """Lemma: a rule is a function of the cells, so it fits no two equal rows with different labels."""
        if evidence.get("kind") != CONTRADICTION:
            self.check_evidence(rows, evidence, budget)
            return
        require(len(rows) == 2 and rows.positives == 1, "a contradiction is a positive and a negative row")
        equal = all(rows.value(0, j) == rows.value(1, j) for j in range(len(rows.columns)))
        require(equal, "the two rows differ")

    def unfit_rows(self, sample: Sample) -> Bools:
        """Rows that no member fits with either label."""
        return np.zeros(len(sample), bool)

    def log_size(self, d: int) -> float | None:
        """The log of a bound on the number of members over d Boolean features; None if infinite."""
        return None

    def vc_dimension(self, d: int) -> int | None:
        """The VC dimension over d numeric features, for the infinite classes."""
        return None


@dataclass(frozen=True)
class Dual(ConceptClass):
    """The negations of a class of DNFs. One fits a sample when its negation fits the flipped sample."""

    primal: ConceptClass
    spec: str

    @property
    def name(self) -> str:
        return self.spec

    def contains(self, rule: Rule, sample: Sample) -> bool:
        return isinstance(rule, Cnf) and self.primal.contains(~rule, sample)

    def check_evidence(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        self.primal.check_evidence(rows.flipped(), evidence, budget)

    def log_size(self, d: int) -> float | None:
        return self.primal.log_size(d)


def log_sum(logs: Iterable[float]) -> float:
    values = list(logs)
    top = max(values)
    return top + math.log(sum(math.exp(value - top) for value in values))
