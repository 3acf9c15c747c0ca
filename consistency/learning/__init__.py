"""Learning theory that runs: bounds, improper and online learners, and the conversions between models."""

from consistency.learning.bounds import Bound, bound, sample_size
from consistency.learning.conversions import (
    Cycled,
    Pac,
    consistency_to_pac,
    mistake_bound_to_consistency,
    mistake_bound_to_pac,
    survival_length,
)
from consistency.learning.elimination import Eliminated, eliminate, expand
from consistency.learning.experiment import learn
from consistency.learning.generalisation import Generalisation
from consistency.learning.learned import Learned
from consistency.learning.learners import Elimination, Halving, Perceptron
from consistency.learning.online import Conservative, OnlineLearner, run_online
from consistency.learning.oracles import coins, planted_oracle, table_oracle, unit_cube
from consistency.learning.theorems import error_interval

__all__ = [
    "Bound",
    "Conservative",
    "Cycled",
    "Eliminated",
    "Elimination",
    "Generalisation",
    "Halving",
    "Learned",
    "OnlineLearner",
    "Pac",
    "Perceptron",
    "bound",
    "coins",
    "consistency_to_pac",
    "eliminate",
    "error_interval",
    "expand",
    "learn",
    "mistake_bound_to_consistency",
    "mistake_bound_to_pac",
    "planted_oracle",
    "run_online",
    "sample_size",
    "survival_length",
    "table_oracle",
    "unit_cube",
]
