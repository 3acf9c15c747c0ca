"""Learning theory that runs: bounds, improper and online learners, and the conversions between models."""

from consistency.learning.bounds import sample_size
from consistency.learning.elimination import Eliminated, eliminate, expand

__all__ = ["Eliminated", "eliminate", "expand", "sample_size"]
