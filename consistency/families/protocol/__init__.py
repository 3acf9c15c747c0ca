"""What the rest of the package may ask of a family."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from consistency.core.arrays import Bools, Floats
from consistency.core.budget import Budget
from consistency.core.chains import Allowed
from consistency.core.errors import InputError, quoted
from consistency.core.evidence import Refutation
from consistency.core.files import PathLike
from consistency.core.rules import Rule
from consistency.core.sample import Column, Sample
from consistency.families.protocol.members import Members
from consistency.render.reasons import Reason, Witness
from consistency.search.conflict import Finder
from consistency.search.progress import Finding, Progress
from consistency.search.scheduler import Pause


class TooSmall(NamedTuple):
    """A refutation of size k."""

    k: int
    refutation: Refutation


class ClauseForm(NamedTuple):
    """A class as all the clauses of some width, or as the negation of those."""

    width: int
    negated: bool


@dataclass(frozen=True)
class Family(ABC):
    """One class of a family, with its searches. Whatever they return is only a proposal.

    A `dual` class holds the negations of the family's rules. `strategies.solving` flips the labels and
    negates the rule for it, so the searches heed `dual` only to make a rule read well once it is negated.
    """

    name: str
    _: KW_ONLY
    dual: bool = False
    allowed: Allowed = Allowed.ALL
    intercept: bool | None = None  # whether a member has a bias; None unless the members are linear

    export_suffixes: ClassVar = [".cnf", ".wcnf"]
    closed_under_negation: ClassVar = False  # so that the choice of the positive label does not matter
    generates_rows: ClassVar = False  # `solve` starts from a few rows by itself, and allows contradictions
    has_literals: ClassVar = False  # its searches work on `Chains`, which grow with the values of a column
    keeps_every_test: ClassVar = False  # tidying drops no test, since a member accepts only what it has seen
    returns_tightest_box: ClassVar = False  # the tightest box has a sample bound of its own

    @property
    def is_learnt_from_few_rows(self) -> bool:
        """Whether a member that fits a random part of a large table is likely to fit nearly all of it."""
        return False

    @property
    def has_complete_search(self) -> bool:
        """Whether the family's own search for the fewest errors is so good that no other need run."""
        return False

    @abstractmethod
    def solve(self, sample: Sample, budget: Budget) -> Rule | Refutation:
        """A member that fits a sample with no contradiction, or rows that none fits."""

    @abstractmethod
    def tidy(self, rule: Any, sample: Sample, budget: Budget) -> Rule:
        """Given a rule of this family that fits, one that still fits and is easier to read."""

    @abstractmethod
    def approximate(self, sample: Sample, weights: Floats, budget: Budget) -> Iterator[Rule | Pause]:
        """Yield, without end, members whose errors weigh little, and None whenever another search may run."""

    @abstractmethod
    def explain(self, witness: Witness) -> Reason:
        """Why no member fits these rows, given a verified refutation that is no contradiction."""

    @abstractmethod
    def export(self, sample: Sample, path: PathLike) -> tuple[str, list[str]]:
        """Write the problem for another solver. Return a sentence about the file, and warnings."""

    def smallest(self, sample: Sample, budget: Budget) -> Generator[Rule | TooSmall, None, None] | None:
        """The family's own search for the least k: ever smaller rules and ever larger refuted sizes.

        With None, each k is solved on its own.
        """
        return None

    def of_size(self, k: int) -> "Family":
        """For a family with a k, its class of that size."""
        return replace(self, **dict[str, Any](k=k))

    def by_value(self, j: int, labels: Mapping[int, int]) -> Rule | None:
        """A member that gives these labels to the levels of column j, where −1 is the missing cell."""
        return None

    def size_of(self, rule: Rule, columns: Sequence[Column]) -> int:
        """The least k for which the rule is in the family. Unless a family says otherwise, k is a width."""
        return max(map(len, rule.parts), default=0)

    def lower_bounds(self, progress: Progress, budget: Budget) -> list[Iterator[Finding]]:
        """Searches of the family's own for `repair`. They run beside the one over conflicts.

        Each yields rules, pauses, and ever higher `Lower` bounds in the costs of `progress`. This is not
        called for a table with a column of row ids.
        """
        return []

    def conflict_finder(self, sample: Sample, budget: Budget) -> Finder | None:
        """A quicker way to the conflicts of `repair` than calling `solve` again and again."""
        return None

    def unfit_rows(self, sample: Sample) -> Bools:
        """Rows that no member fits with either label."""
        return np.zeros(len(sample), bool)

    def untied(self, rule: Any, sample: Sample, budget: Budget) -> Rule:
        """The rule, moved off any rows on which it takes neither side."""
        return rule

    def log_size(self, d: int) -> float | None:
        """The log of a bound on the number of members over d Boolean features; None if it is infinite."""
        return None

    def vc_dimension(self, d: int) -> int | None:
        """The VC dimension over d numeric features, for the infinite classes."""
        return None

    def members(self, members: Members) -> dict[int, Rule]:
        """For each set of rows that some member accepts, as a bitset, one such member."""
        raise InputError(f"The members of {quoted(self.name)} cannot be listed. Use --learner perceptron.")

    def clause_form(self) -> ClauseForm | None:
        """How clause elimination learns this class, if it can."""
        return None

    def wider_class(self) -> str:
        """The class from which the improper learner answers."""
        return self.name
