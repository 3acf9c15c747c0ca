"""Good rules of up to k tests, by local search under a price on each test."""

from collections.abc import Iterator

import numpy as np

from consistency.core.arrays import Floats
from consistency.core.budget import Budget
from consistency.core.kernels import Loader
from consistency.core.rules import Dnf
from consistency.core.sample import Sample
from consistency.search.bins import Bins
from consistency.search.local_search.frontier import Frontier
from consistency.search.local_search.shapes import Union
from consistency.search.local_search.stages import KERNEL

_FIRST_PRICE = 1 / 4  # of the positives' weight
_STEPS, _STEPS_WORK = 12, 0.02  # at one price
_SPARE_TESTS = 1  # The price falls until the leader has more tests to spare, which elimination then drops.


def best_by_size(
    sample: Sample, weights: Floats, k: int, budget: Budget, *, forever: bool = False
) -> Iterator[tuple[int, Dnf | None]]:
    """Yield each rule that is the best so far of its size, with that size, and None after each turn.

    One pass lowers the price until the rules are too long. With `forever`, such passes repeat.
    """
    bins, shape, columns = Bins(sample, budget), Union(sample.y, weights), np.arange(len(sample.columns))
    climb, rng = Loader.of(KERNEL).module(budget).climb, budget.rng()
    frontier = Frontier(climb, bins, columns, shape, rng, budget, most_terms=k, prices_values=False)
    gains = np.zeros(k + 1)  # the best so far within each size
    price = first_price = max(1.0, shape.missed * _FIRST_PRICE)
    while True:
        frontier.set_price(price)
        frontier.improve(_STEPS, _STEPS_WORK)
        frontier.eliminate_backwards(0)
        budget.check(frontier.work)
        for size, entry in frontier.archived():
            if size <= k and entry.gain > gains[size]:
                gains[size:] = np.maximum(gains[size:], entry.gain)
                yield size, Dnf(tuple(frontier.rule_of(entry.terms).parts))
        yield 0, None
        price /= 2
        if frontier.tests(frontier.leader) > k + _SPARE_TESTS or price < max(weights.min(), 0.1) / k:
            if not forever:
                return
            price = first_price * rng.uniform(0.5, 1)
