"""One closed interval per column."""

from dataclasses import dataclass

from consistency.core.arrays import Array
from consistency.core.budget import Budget
from consistency.core.errors import InputError, quoted
from consistency.core.evidence import Json
from consistency.core.rules import Box, Rule
from consistency.core.sample import Column, Kind, Sample
from consistency.verifier.classes.base import ConceptClass
from consistency.verifier.classes.conjunction import Conjunctions


@dataclass(frozen=True)
class Boxes(ConceptClass):
    needs_only_order = False  # Its sides lie on the rows' very values.

    def check_columns(self, sample: Sample) -> None:
        for column in sample.columns:
            if column.kind is Kind.CATEGORICAL:
                raise InputError(
                    f"A box needs numeric columns, and {quoted(column.name)} is categorical. "
                    "Leave it out with --ignore, or use --class conjunction."
                )
            refuse_missing(column, "A box")

    def contains(self, rule: Rule, sample: Sample) -> bool:
        return isinstance(rule, Box)

    def check_refutation(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """Lemma: every box is a conjunction."""
        Conjunctions(self.name).check_refutation(rows, evidence, budget)

    def check_bound(self, rows: Sample, costs: Array, bound: int, evidence: Json, budget: Budget) -> None:
        """Lemma: every box is a conjunction."""
        Conjunctions(self.name).check_bound(rows, costs, bound, evidence, budget)


def refuse_missing(column: Column, subject: str) -> None:
    if column.has_missing:
        raise InputError(
            f"{subject} takes no missing cells, and {quoted(column.name)} has some. "
            "Use --missing drop, or leave it out with --ignore."
        )
