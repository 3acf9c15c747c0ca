"""Several searches taking turns in one thread."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from consistency.core.budget import Budget
from consistency.solvers.child import Child

T = TypeVar("T")
_FIXED_TURNS = 60  # easy problems end within these, so their rules do not depend on the clock
_NAP = 8


class Idle:
    """An engine yields this when it has nothing to do until the others have made progress."""


def race(engines: Sequence[tuple[Iterator[T | Child | Idle | None], float]], budget: Budget) -> Iterator[T]:
    """Yield what the engines find, giving each its share of the time, until all have ended.

    An engine that yields a `Child` is waiting for the other core. It is passed over until that is done, but
    for the odd turn to see whether its question has been settled meanwhile.
    """
    spent = dict.fromkeys(range(len(engines)), 0.0)
    waking = dict.fromkeys(spent, 0)
    children: dict[int, Child] = {}
    turn = 0
    while spent:
        turn += 1
        free = [i for i in spent if turn >= waking[i] or (i in children and children[i].ready())]
        if not free:
            budget.check(0)
            for child in children.values():
                child.ready(0.02)
            continue
        i = free[turn % len(free)] if turn <= _FIXED_TURNS else min(free, key=spent.__getitem__)
        children.pop(i, None)
        start, waking[i] = budget.now(), 0
        try:
            found = next(engines[i][0])
        except StopIteration:
            del spent[i]
            continue
        spent[i] += (budget.now() - start + 1e-5) / engines[i][1]
        if isinstance(found, Child):
            children[i], waking[i] = found, turn + _NAP
        elif isinstance(found, Idle):
            # Time spent asleep is not owed afterwards.
            spent[i], waking[i] = max(spent[j] for j in free), turn + (_NAP if turn > _FIXED_TURNS else 0)
        elif found is not None:
            yield found
        budget.check(1e-5)
