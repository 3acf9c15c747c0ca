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

__all__ = ["Bound", "Generalisation", "bound", "error_interval", "sample_size"]
__all__ += ["Eliminated", "Learned", "eliminate", "expand", "learn"]
__all__ += ["Conservative", "Elimination", "Halving", "OnlineLearner", "Perceptron", "run_online"]
__all__ += ["Cycled", "Pac", "consistency_to_pac", "mistake_bound_to_consistency", "mistake_bound_to_pac"]
__all__ += ["coins", "planted_oracle", "survival_length", "table_oracle", "unit_cube"]
