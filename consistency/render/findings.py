"""What an answer has to show, in any medium. Text, pages and plots draw whichever parts are there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from consistency.core.rules import NamedRule
from consistency.core.sample import Sample
from consistency.render.reasons import Reason


@dataclass(frozen=True)
class Findings:
    """`verdict` is a word in capitals. Under a `table` of several answers, the rest is about one class."""

    verdict: str
    sentence: str
    concept_class: str
    sample: Sample | None
    proved: bool
    table: Sequence[list[str]] = ()  # Its first row is the header.
    rule: NamedRule | None = None
    drop_rows: Sequence[int] = ()
    witness_rows: Sequence[int] = ()
    reason: Reason | None = None
    diagnosis: Sequence[list[str]] = ()  # These are paragraphs on a separation.
    direction: NamedRule | None = None
    separated_rows: Sequence[int] = ()

    @property
    def headline(self) -> str:
        return f"{self.verdict}  {self.sentence}"


class Showable(Protocol):
    def findings(self) -> Findings: ...
