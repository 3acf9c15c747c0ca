"""The k columns with the fewest errors, where each group of rows gets its heavier label."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from consistency.core.arrays import Array, Floats, Indices
from consistency.core.budget import Budget
from consistency.core.rules import Dnf
from consistency.core.sample import Sample
from consistency.core.weights import sums_by_group
from consistency.families.columns.groups import Groups
from consistency.families.protocol.progress import Finding, Lower, Progress

_MOST_SUBSETS = 1_000_000  # the verifier tries each one
_TOLERANCE = 1e-9


class _Scorer:
    def __init__(self, sample: Sample, costs: Array, budget: Budget) -> None:
        self.groups = Groups(sample, budget)
        self._gains, self._missed = np.where(sample.y, costs, -costs), costs[sample.y].sum()

    def _leads(self, partition: Indices) -> Array:
        return sums_by_group(partition, self._gains, int(partition.max()) + 1)

    def errors(self, partition: Indices) -> float:
        return self._missed - np.maximum(self._leads(partition), 0).sum()

    def rule(self, columns: Sequence[int]) -> Dnf:
        partition = self.groups.by(columns)
        return self.groups.rule(columns, (self._leads(partition) > 0)[partition])


def by_swaps(sample: Sample, weights: Floats, k: int, budget: Budget) -> Iterator[Dnf | None]:
    """Iterated greedy search: give up some columns at random, and add the best ones until there are k."""
    scorer, rng, width = _Scorer(sample, weights, budget), budget.rng(), len(sample.columns)
    groups, best, fewest = scorer.groups, list[int](), scorer.errors(np.zeros(len(sample), np.intp))
    yield scorer.rule(best)
    chosen: list[int] = []
    while True:
        partition = groups.by(chosen)
        while len(chosen) < min(k, width) and fewest > _TOLERANCE:
            others = rng.permutation(np.setdiff1d(np.arange(width), chosen)).tolist()
            chosen.append(min(others, key=lambda j: scorer.errors(groups.split(partition, j))))
            partition = groups.split(partition, chosen[-1])
            if improved := (errors := scorer.errors(partition)) < fewest - _TOLERANCE:
                best, fewest = list(chosen), errors
            yield scorer.rule(best) if improved else None
        budget.check()
        yield None
        kept = rng.permutation(best)[: rng.integers(max(1, min(k - 1, len(best) + 1)))].tolist()
        chosen = list({*kept, int(rng.integers(width))}) if k > 1 else []


def by_subsets(progress: Progress, k: int, budget: Budget) -> Iterator[Finding]:
    """Depth-first search over all sets of k columns. Sets that begin alike share the work on that part."""
    width = len(progress.sample.columns)
    if math.comb(width, k := min(k, width)) > _MOST_SUBSETS:
        return
    scorer = _Scorer(progress.sample, progress.costs, budget)

    def extend(chosen: list[int], partition: Indices) -> Iterator[Finding]:
        if len(chosen) == k:
            yield scorer.rule(chosen) if scorer.errors(partition) < progress.goal else None
            return
        for j in range(chosen[-1] + 1 if chosen else 0, width - k + len(chosen) + 1):
            yield from extend([*chosen, j], scorer.groups.split(partition, j))

    yield from extend([], scorer.groups.whole)
    yield Lower(progress.goal, lambda: {"search": "subsets"})
