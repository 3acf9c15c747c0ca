"""What each question claims. A module has the claim's `KEYS`, and `check_claim` for its evidence."""

from dataclasses import dataclass, field

from consistency.core.evidence import Json
from consistency.core.sample import Sample
from consistency.core.weights import Amount, exact_text


@dataclass(frozen=True)
class Claim:
    """A claim that has been checked. It is about `sample`: the table as the flags in `reading` read it."""

    question: str
    concept_class: str
    verdict: str | None
    statement: str
    lower: Amount | None = None
    upper: Amount | None = None
    reading: Json = field(default_factory=dict)
    sample: Sample | None = field(default=None, repr=False, compare=False)

    def __str__(self) -> str:
        return self.statement


def span(lower: Amount, upper: Amount | None) -> str:
    if upper is None:
        return f"at least {exact_text(lower)}"
    return exact_text(lower) if lower == upper else f"between {exact_text(lower)} and {exact_text(upper)}"
