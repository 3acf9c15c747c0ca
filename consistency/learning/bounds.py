"""Sample sizes."""

import math

from consistency.classes import registry


def sample_size(spec: str, features: int, epsilon: float, delta: float = 0.05) -> int:
    """How many independent examples make every consistent member's risk at most ε, with probability 1 − δ."""
    chosen = registry.concept_class(spec)
    log_size = chosen.log_size(features)
    if log_size is not None:
        return math.ceil((log_size - math.log(delta)) / epsilon)
    vc = chosen.vc_dimension(features) or 0
    if chosen.name == "box":
        return math.ceil(vc / epsilon * math.log(vc / delta))
    return math.ceil(max(4 * math.log2(2 / delta), 8 * vc * math.log2(13 / epsilon)) / epsilon)
