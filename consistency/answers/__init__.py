"""What the questions return."""

from consistency.answers.audit import Audit
from consistency.answers.audit_parts import AuditedRule, Pocket, Predictor
from consistency.answers.evaluation import Evaluation
from consistency.answers.hypothesis import Hypothesis
from consistency.answers.results import Answer, Minimum, Repair, Result, Verdict
from consistency.answers.separation import Explanation, Separation
from consistency.answers.surveys import EachLabel, Survey

__all__ = ["Answer", "EachLabel", "Evaluation", "Explanation", "Hypothesis", "Minimum", "Repair", "Result"]
__all__ += ["Audit", "AuditedRule", "Pocket", "Predictor", "Separation", "Survey", "Verdict"]
