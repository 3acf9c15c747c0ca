"""What the questions return."""

from consistency.answers.hypothesis import Hypothesis
from consistency.answers.results import Answer, Minimum, Repair, Result, Verdict
from consistency.answers.separation import Explanation, Separation
from consistency.answers.surveys import EachLabel, Survey

__all__ = ["Answer", "EachLabel", "Explanation", "Hypothesis", "Minimum", "Repair", "Result"]
__all__ += ["Separation", "Survey", "Verdict"]
