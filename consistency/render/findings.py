"""What an answer has to show, in any medium. Text, pages and plots draw whichever parts are there."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from consistency.core.rules import NamedRule
from consistency.core.sample import Sample
from consistency.render.reasons import Reason


class Point(NamedTuple):
    """One rule of a trade-off. Its errors, their lower bound and their estimate are shares of the total.

    The bound is None where it says next to nothing.
    """

    tests: int
    errors: float
    lower: float | None
    held_out: float
    recommended: bool


@dataclass(frozen=True)
class Section:
    """A titled part of an answer. The first row of `table` is its header."""

    title: str
    text: str = ""
    code: list[str] = field(default_factory=list)
    table: list[list[str]] = field(default_factory=list)
    note: str = ""
    hidden: int = 0  # the rows that `table` leaves out
    screen_rows: int = 10  # A terminal shows this many,
    screen_columns: int = 10  # and this many columns even if they are too wide for it.


@dataclass(frozen=True)
class Findings:
    """What text, plots and reports show of an answer.

    `verdict` is a word in capitals. Under a `table` of several answers, the rest is about one class.
    """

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
    key_columns: Sequence[int] = ()  # These account for a separation, the most telling first.
    trade_off: Sequence[Point] = ()  # With these, the `sections` follow the rule and show its `drop_rows`.
    sections: Sequence[Section] = ()  # An answer that is about no class of rules has only these.
    is_exact: bool = True  # If not, the rule has errors even where it has no `drop_rows` to show.
    part_counts: Sequence[tuple[int, int]] = ()  # in a whole table: each part's right rows, and all its rows
    notes: Sequence[str] = ()  # These are paragraphs that end the answer.

    @property
    def headline(self) -> str:
        return f"{self.verdict}  {self.sentence}"


class Showable(Protocol):
    def findings(self) -> Findings: ...
