"""What each question claims. A module has the claim's `KEYS`, and `check_claim` for its evidence."""

from dataclasses import dataclass, field

from consistency.core.evidence import Json, member
from consistency.core.sample import Sample


@dataclass(frozen=True)
class Claim:
    """A claim that has been checked. It is about `sample`: the table as the flags in `reading` read it."""

    question: str
    concept_class: str
    verdict: str | None
    statement: str
    lower: int | None = None
    upper: int | None = None
    reading: Json = field(default_factory=dict)
    sample: Sample | None = field(default=None, repr=False, compare=False)

    def __str__(self) -> str:
        return self.statement


def bounds_of(claim: Json) -> tuple[int, int | None]:
    return member(claim, "lower", int), None if claim["upper"] is None else member(claim, "upper", int)


def span(lower: int, upper: int | None) -> str:
    if upper is None:
        return f"at least {lower:,}"
    return f"{lower:,}" if lower == upper else f"between {lower:,} and {upper:,}"
