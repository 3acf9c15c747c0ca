"""Facts about single columns that account for separated rows."""

from collections.abc import Iterator

import numpy as np

from consistency.core.budget import Budget
from consistency.core.rules import Literal
from consistency.core.sample import Kind, Sample
from consistency.families.shared.tidying import extreme

_HEAD_ROWS = 1000  # where these overlap on a column already, the rest need no look


def candidates(sample: Sample, budget: Budget) -> Iterator[Literal]:
    """Levels, and the two sides of any number at which the outcomes meet without overlapping."""
    if sample.positives in (0, len(sample)):
        return
    head, labels = sample.cells[:_HEAD_ROWS], sample.y[:_HEAD_ROWS]
    for j, column in enumerate(sample.columns):
        if budget.remaining < 0:
            return
        if column.has_missing:
            yield Literal(j, "missing")
        if column.kind is not Kind.NUMERIC:
            yield from (Literal(j, "in", (level,)) for level in range(len(column.levels)))
            continue
        for below in (False, True):
            if head[labels == below, j].max(initial=-np.inf) > head[labels != below, j].min(initial=np.inf):
                continue
            top = extreme(sample, sample.y == below, j, largest=True)
            bottom = extreme(sample, sample.y != below, j, largest=False)
            if top is not None and bottom is not None and top <= bottom:
                yield Literal(j, "<=", threshold=top) if top < bottom else Literal(j, ">=", (), top, True)
                yield Literal(j, ">=", threshold=bottom) if top < bottom else Literal(j, "<=", (), top, True)
