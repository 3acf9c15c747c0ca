"""The two forms of evidence for a separation diagnosis. Each checks the rows, the signs and the aliases.

A row is the vector a = y·(x, 1), and a direction v is feasible if a·v ≥ 0 on every row.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from consistency.core.arrays import Bools
from consistency.core.errors import require


class Stated(NamedTuple):
    """A diagnosis of a model's own rows and columns."""

    separated: Bools
    diverging: Mapping[str, object]
    aliased: Sequence[object]


def has_one_sign(weights: Iterable[int], stated: object) -> bool:
    """Check a coefficient's stated sign against its weights in some feasible directions."""
    seen = {"+" if weight > 0 else "-" for weight in weights if weight}
    require(seen and stated == ("either" if len(seen) == 2 else min(seen)), "a sign is not shown")
    return len(seen) == 1
