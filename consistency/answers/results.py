"""Answers. Each holds only what the verifier has accepted."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, NoReturn

from consistency.answers.hypothesis import Hypothesis
from consistency.core.certificate import Certificate
from consistency.core.rules import Literal
from consistency.core.sample import Sample


class Verdict(StrEnum):
    CONSISTENT = "consistent"
    INCONSISTENT = "inconsistent"
    UNKNOWN = "unknown"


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

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "An answer is not true or false, since it may be unknown. Compare its verdict or bounds."
        )

    def __str__(self) -> str:
        from consistency.render.text import answer_text

        return answer_text(self)

    def _repr_html_(self) -> str:
        from consistency.render.report import fragment

        return fragment(self)


@dataclass(frozen=True, eq=False, kw_only=True)
class Answer(Result):
    """Whether a member of the class fits. `witness_rows` are inconsistent on their own."""

    verdict: Verdict = Verdict.UNKNOWN
    hypothesis: Hypothesis | None = None
    witness_rows: list[int] | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Survey(Result):
    """Answers for several classes: consistent if any is, inconsistent if all are."""

    results: tuple[Answer, ...] = ()

    @property
    def verdict(self) -> Verdict:
        verdicts = {answer.verdict for answer in self.results}
        if Verdict.CONSISTENT in verdicts:
            return Verdict.CONSISTENT
        return Verdict.INCONSISTENT if verdicts == {Verdict.INCONSISTENT} else Verdict.UNKNOWN

    @property
    def hypothesis(self) -> Hypothesis | None:
        """The rule of the first class that fits."""
        return next((answer.hypothesis for answer in self.results if answer.hypothesis), None)

    def __iter__(self) -> Iterator[Answer]:
        return iter(self.results)


@dataclass(frozen=True, eq=False, kw_only=True)
class Minimum(Answer):
    """Bounds on the smallest k that fits. Both are None if no k does."""

    lower: int | None = 0
    upper: int | None = None

    @property
    def optimal(self) -> bool:
        return self.upper is not None and self.lower == self.upper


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


class Explanation(NamedTuple):
    """All of the `rows` rows on which the literal holds have this outcome."""

    literal: Literal
    positive: bool
    rows: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Separation(Result):
    """`explanations` use one column each; `direction` accounts for the `unexplained` separated rows."""

    separation: str = "unknown"
    separated_rows: list[int] = field(default_factory=list, repr=False)
    diverging: dict[str, str] = field(default_factory=dict)
    aliased: list[str] = field(default_factory=list)
    explanations: tuple[Explanation, ...] = field(default=(), repr=False)
    unexplained: int = field(default=0, repr=False)
    direction: Hypothesis | None = field(default=None, repr=False)
