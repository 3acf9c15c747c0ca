"""An algorithm portfolio in one thread: searches are generators that take turns.

The first turns go round-robin. After those, the next turn goes to the search that has had the least time for
its share.
"""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from consistency.core.budget import Budget
from consistency.solvers import work
from consistency.solvers.child import Child

T = TypeVar("T")
_FIXED_TURNS = 60  # easy problems end within these, so their rules do not depend on the clock
_SLEEP_TURNS = 8
_POLL_SECONDS = 0.02


class Idle:
    """A search yields this when it has nothing to do until the others have made progress."""


def race(searches: Sequence[tuple[Iterator[T | Child | Idle | None], float]], budget: Budget) -> Iterator[T]:
    """Yield what the searches find, giving each its share of the time, until all have ended.

    A search that yields a `Child` is waiting for the other core. It is passed over until the child is done,
    but for an occasional turn to see whether its question has been settled meanwhile. A search that yields
    `Idle` sleeps, and is not owed that time afterwards.
    """
    spent = dict.fromkeys(range(len(searches)), 0.0)
    waking = dict.fromkeys(spent, 0)
    children: dict[int, Child] = {}
    turn = 0
    while spent:
        turn += 1
        free = [i for i in spent if turn >= waking[i] or (i in children and children[i].ready())]
        if not free:
            budget.check(0)
            for child in children.values():
                child.ready(_POLL_SECONDS)
            continue
        i = free[turn % len(free)] if turn <= _FIXED_TURNS else min(free, key=spent.__getitem__)
        children.pop(i, None)
        start, waking[i] = budget.now(), 0
        try:
            found = next(searches[i][0])
        except StopIteration:
            del spent[i]
            continue
        spent[i] += (budget.now() - start + work.TINY_STEP) / searches[i][1]
        if isinstance(found, Child):
            children[i], waking[i] = found, turn + _SLEEP_TURNS
        elif isinstance(found, Idle):
            spent[i] = max(spent[j] for j in free)
            waking[i] = turn + _SLEEP_TURNS if turn > _FIXED_TURNS else turn
        elif found is not None:
            yield found
        budget.check(work.TINY_STEP)
