"""The best k terms of any length, by branch and bound on ranges of thresholds, as for a maximum box.

Splitting a range in the middle settles hundreds of thresholds at once. `kernel.py` has the bound.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from consistency.core.arrays import Array
from consistency.core.budget import Budget
from consistency.core.chains import Allowed
from consistency.core.evidence import Json
from consistency.core.kernels import CORES, side_by_side
from consistency.core.rules import Dnf
from consistency.core.sample import Sample
from consistency.core.words import Words, rounded_down, rounded_up
from consistency.search.background import kernels
from consistency.search.exhaustive.cuts import CutTable
from consistency.search.exhaustive.deepening import deepening
from consistency.search.progress import Finding, Lower, Progress
from consistency.solvers import work

KERNEL = "consistency.search.exhaustive.kernel"
_MOST_TERMS = 6  # with more terms, the bound stays near 0
_SLICE_WORDS, _MOST_STEPS = 15_000_000, 4000
_WORD_WORK = 1e-9


def by_ranges(
    progress: Progress, budget: Budget, k: int, allowed: Allowed = Allowed.ALL
) -> Iterator[Finding]:
    sample, y = progress.sample, progress.sample.y
    if k == 0:
        yield Lower(int(progress.costs[y].sum()), evidence)
    if not 0 < k <= _MOST_TERMS:
        return
    kernel = yield from kernels(KERNEL, sample, budget)
    yield from deepening(
        attempts(kernel, sample, progress.costs, k, allowed, budget), evidence, progress, budget
    )


def evidence() -> Json:
    return {"search": "ranges"}


def attempts(
    kernel: Any, sample: Sample, exact_costs: Array, k: int, allowed: Allowed, budget: Budget
) -> Callable[[Callable[[], int]], Iterator[Dnf | None]]:
    """A function that yields rules of k terms until none errs by less than a target."""
    y, (costs, shift) = sample.y, rounded_down(exact_costs)
    cuts, positives, negatives = CutTable(sample, allowed, budget), Words(costs[y]), Words(costs[~y])
    table = cuts.bitsets(y, positives), cuts.bitsets(~y, negatives), positives.costs, negatives.costs
    first = cuts.first.astype(np.int32)
    step_words = k * len(first) * (len(positives.costs) + len(negatives.costs))
    steps = min(_MOST_STEPS, 1 + _SLICE_WORDS // step_words)

    def attempt(target: Callable[[], int]) -> Iterator[Dnf | None]:
        def worked(nodes: Array) -> tuple[Array, Dnf | None, int]:
            stack, found = (
                np.empty((len(nodes) + steps, *nodes.shape[1:]), np.int32),
                np.empty((k, len(first)), np.int32),
            )
            stack[: len(nodes)] = nodes
            size, taken, has_rule = kernel.branch(
                stack, len(nodes), steps, *table, first, rounded_up(target(), shift), found
            )
            return stack[:size].copy(), Dnf(tuple(map(cuts.term, found))) if has_rule else None, taken

        stacks = [np.array([[[cuts.first] * k, [cuts.last] * k]], np.int32)]
        while stacks:
            if len(stacks) < CORES:  # the other core takes over every second node
                stacks = [part for core in range(CORES) if len(part := stacks[0][core::CORES])]
            results = side_by_side(worked, stacks)
            budget.check(work.STEP + max(taken for _, _, taken in results) * step_words * _WORD_WORK)
            stacks = [nodes for nodes, _, _ in results if len(nodes)]
            yield from (rule for _, rule, _ in results if rule)
            yield None

    return attempt
