"""Several searches taking turns in one thread."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from consistency.core.budget import Budget
from consistency.solvers.child import Child

T = TypeVar("T")
_FIXED_TURNS = 60  # easy problems end within these, so their rules do not depend on the clock


def race(engines: Sequence[tuple[Iterator[T | Child | None], float]], budget: Budget) -> Iterator[T]:
    """Yield what the engines find, giving each its share of the time, until all have ended.

    An engine that yields a `Child` is waiting for the other core, and is passed over until that is done.
    """
    spent = dict.fromkeys(range(len(engines)), 0.0)
    waiting: dict[int, Child] = {}
    turn = 0
    while spent:
        budget.check(0)
        turn += 1
        # A waiting engine still gets the odd turn, to see whether its question has been settled meanwhile.
        free = [i for i in spent if i not in waiting or waiting[i].ready() or turn % 16 == 0]
        if not free:
            next(iter(waiting.values())).ready(0.05)
            continue
        i = free[turn % len(free)] if turn <= _FIXED_TURNS else min(free, key=spent.__getitem__)
        waiting.pop(i, None)
        start = budget.now()
        try:
            found = next(engines[i][0])
        except StopIteration:
            del spent[i]
            continue
        spent[i] += (budget.now() - start + 1e-6) / engines[i][1]
        if isinstance(found, Child):
            waiting[i] = found
        elif found is not None:
            yield found
