"""The best list of one step. For each label of the step and each default, that is the best conjunction."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import permutations

import numpy as np

from consistency.core.budget import Budget
from consistency.core.chains import Allowed
from consistency.core.rules import DecisionList, Dnf
from consistency.search.background import kernels
from consistency.search.exhaustive import ranges
from consistency.search.exhaustive.deepening import deepening
from consistency.search.progress import Finding, Progress


def by_pairs_of_labels(progress: Progress, budget: Budget) -> Iterator[Finding]:
    sample, costs = progress.sample, progress.costs
    kernel = yield from kernels(ranges.KERNEL, sample, budget)

    @cache
    def conjunctions(label: int, default: int) -> Callable[[Callable[[], int]], Iterator[Dnf | None]]:
        rows = np.flatnonzero(np.isin(sample.y, (label, default)))
        return ranges.attempts(
            kernel, sample.take(rows).two_sided(label), costs[rows], 1, Allowed.ALL, budget
        )

    def attempt(target: Callable[[], int]) -> Iterator[DecisionList | None]:
        for label, default in permutations(sample.outcomes, 2):
            if (others := int(costs[~np.isin(sample.y, (label, default))].sum())) < target():
                for found in conjunctions(label, default)(partial(_less, target, others)):
                    yield DecisionList(((found.terms[0], label),), default) if found else None

    if len(sample.outcomes) > 1:
        yield from deepening(attempt, ranges.evidence, progress, budget)


def _less(target: Callable[[], int], errors: int) -> int:
    return target() - errors
