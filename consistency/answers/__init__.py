"""What the questions return."""

from consistency.answers.hypothesis import Hypothesis
from consistency.answers.results import (
    Answer,
    Explanation,
    Minimum,
    Repair,
    Result,
    Separation,
    Survey,
    Verdict,
)

__all__ = [
    "Answer",
    "Explanation",
    "Hypothesis",
    "Minimum",
    "Repair",
    "Result",
    "Separation",
    "Survey",
    "Verdict",
]
