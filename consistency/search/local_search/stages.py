"""The local search for k terms or steps of w literals, in stages that start from the best rule so far.

Hill climbing needs no kernel, so it comes first. Two walkers then take over, one on each core. They begin
with the narrower class of two literals a term, and with a part of a large table.
"""

import itertools
import math
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress

import numpy as np

from consistency.core.arrays import Floats, Indices
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.errors import SolverFailure
from consistency.core.kernels import CORES, Loader, side_by_side
from consistency.core.rules import DecisionList, Dnf
from consistency.core.sample import Sample
from consistency.search.background import kernels
from consistency.search.bins import Bins
from consistency.search.local_search import covering, hill_climbing
from consistency.search.local_search.shapes import Shape, Union
from consistency.search.local_search.walker import ANY_WIDTH, Walker
from consistency.search.terms import most_chains

KERNEL = "consistency.search.local_search.kernel"
_NO_TERM: Dnf | DecisionList = Dnf(())
_NARROW_WIDTH, _NARROW_STEPS = 2, 40
_PART_ROWS, _PART_STEPS = 6000, 150
_CLIMBED_CELLS, _LEAST_CLIMBED_ROWS = 4_000_000, 200
_SLICE_WORK = 0.01  # the work of one turn; the first turns are shorter, since an exact search may soon end
_RESTART_STEPS = 1000  # after this many steps without a gain, the second walker starts afresh


def few_errors(
    sample: Sample, weights: Floats, budget: Budget, k: int, w: int = ANY_WIDTH, shape: type[Shape] = Union
) -> Iterator[Dnf | DecisionList | None]:
    def climbed(rows: Indices | slice, table: Sample) -> Iterator[Dnf | DecisionList | None]:
        search = hill_climbing.few_errors if shape is Union else covering.few_errors
        return search(Chains(table, budget), sample.y[rows], weights[rows], budget, terms=k, width=w)

    rng, best = budget.rng(), _NO_TERM
    is_large = len(sample) > 2 * _PART_ROWS
    rows = rng.permutation(len(sample))[:_PART_ROWS] if is_large else np.arange(len(sample))
    part = sample.take(rows)
    few = rng.permutation(len(sample))[: max(_LEAST_CLIMBED_ROWS, _CLIMBED_CELLS // most_chains(sample))]
    climbing = climbed(few, sample.take(few))
    yield next(climbing)
    with suppress(SolverFailure):
        for _ in kernels(KERNEL, sample, budget, for_rules=True) if k and w else itertools.count():
            yield (rule := next(climbing))
            best = rule or best
        del climbing
        climb = Loader.of(KERNEL).module(budget).climb
        bins, on_part = Bins(part, budget), shape(part.y, weights[rows])
        starts = [best, _NO_TERM]
        if w > _NARROW_WIDTH:
            narrow = _walk(climb, bins, on_part, k, _NARROW_WIDTH, [_NO_TERM] * CORES, _NARROW_STEPS, budget)
            starts[1] = yield from narrow
        if is_large:
            starts = [(yield from _walk(climb, bins, on_part, k, w, starts, _PART_STEPS, budget))] * CORES
            bins = Bins(sample, budget)
        yield from _walk(climb, bins, shape(sample.y, weights), k, w, starts, math.inf, budget)
    yield from climbed(slice(None), sample)  # only if the kernel cannot be loaded


def _walk(
    climb: Callable[..., int],
    bins: Bins,
    shape: Shape,
    k: int,
    w: int,
    starts: list[Dnf | DecisionList],
    steps: float,
    budget: Budget,
) -> Generator[Dnf | DecisionList | None, None, Dnf | DecisionList]:
    """Yield each better rule, and return the best after so many steps of each walker."""
    rng = budget.rng()

    def new_walker() -> Walker:
        return Walker(climb, bins, shape, k, w, rng.spawn(1)[0], budget)

    def slice_of(walker: Walker) -> int:
        walker.work, taken = 0.0, 0
        while walker.work < _SLICE_WORK and taken <= step:
            walker.step()
            taken += 1
        return taken

    walkers = [new_walker() for _ in starts]
    for walker, rule in zip(walkers, starts, strict=True):
        walker.start_from(rule)
    best, value, step, gained = walkers[0].rule_of([]), 0.0, 0, 0
    yield best
    while True:
        leader = max(walkers, key=lambda walker: walker.best_value)
        if leader.best_value > value:
            best, value, gained = leader.best_rule(), leader.best_value, step
            yield best
        if step >= steps:
            return best
        if step - gained > _RESTART_STEPS:
            walkers, gained = [leader, new_walker()], step
        yield None
        step += min(side_by_side(slice_of, walkers))
        budget.check(max(walker.work for walker in walkers))
