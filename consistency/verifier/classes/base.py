"""The contract of a concept class, and the wrapper that gives each class its dual."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from consistency.core.arrays import Array, Bools
from consistency.core.budget import Budget
from consistency.core.derived import refuse_quotients
from consistency.core.errors import InputError, InvalidCertificate, require
from consistency.core.evidence import Json
from consistency.core.rules import Cnf, Rule
from consistency.core.sample import Sample

ALL_LABELS_CLASSES = "The classes for all labels are k-step-list, k-decision-list, k-columns and halfspace."


@dataclass(frozen=True)
class ConceptClass(ABC):
    name: str
    takes_all_labels: ClassVar = False
    needs_only_order: ClassVar = (
        True  # its members compare cells with thresholds, and do no arithmetic on them
    )

    def check_table(self, sample: Sample) -> None:
        """Raise `InputError` if the class is not defined on this table."""
        if sample.labels.every and not self.takes_all_labels:
            raise InputError(
                f"A {self.name} has two sides, so it cannot keep all labels apart. Ask about each with "
                f"`check --each-label`, or about one with --positive. {ALL_LABELS_CLASSES}"
            )
        if not self.needs_only_order:
            refuse_quotients(sample.columns, f"A {self.name}")
        self.check_columns(sample)

    def check_columns(self, sample: Sample) -> None:  # noqa: B027
        """Raise `InputError` if the class is not defined on these columns."""

    @abstractmethod
    def contains(self, rule: Rule, sample: Sample) -> bool:
        """Whether the rule is a member."""

    @abstractmethod
    def check_refutation(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """Raise `InvalidCertificate` unless the evidence shows that no member fits these rows."""

    def check_bound(self, rows: Sample, costs: Array, bound: int, evidence: Json, budget: Budget) -> None:
        """Raise `InvalidCertificate` unless the search that the evidence names shows that none errs less."""
        raise InvalidCertificate("this class has no exhaustive search")

    def formula(self, rows: Sample, evidence: Json, budget: Budget) -> Array | None:
        """For verified evidence: the CNF that its `proof` refutes, or else one that probing refutes."""
        return None

    def unfit_rows(self, sample: Sample) -> Bools:
        """Rows that no member fits with either label."""
        return np.zeros(len(sample), bool)


@dataclass(frozen=True)
class Dual(ConceptClass):
    """The negations of a class of DNFs. Lemma: a rule fits when its negation fits the flipped sample."""

    primal: ConceptClass

    def contains(self, rule: Rule, sample: Sample) -> bool:
        return isinstance(rule, Cnf) and self.primal.contains(~rule, sample)

    def check_refutation(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        self.primal.check_refutation(rows.flipped(), evidence, budget)

    def check_bound(self, rows: Sample, costs: Array, bound: int, evidence: Json, budget: Budget) -> None:
        self.primal.check_bound(rows.flipped(), costs, bound, evidence, budget)

    def formula(self, rows: Sample, evidence: Json, budget: Budget) -> Array | None:
        return self.primal.formula(rows.flipped(), evidence, budget)


def dual(primal: Callable[..., ConceptClass]) -> Callable[..., ConceptClass]:
    return lambda name, *numbers: Dual(name, primal(name, *numbers))


def require_kind(evidence: Json, kind: str) -> None:
    require(evidence.get("kind") == kind, "this evidence is for another class")


def require_search(evidence: Json, search: str) -> None:
    require(evidence.get("search") == search, "this search is for another class")
