"""An algorithm portfolio in one thread: searches are generators that take turns.

The first turns go round-robin. After those, the next turn goes to the search that has had the least time for
its share.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from consistency.core.budget import Budget, Pending
from consistency.families.protocol.progress import Idle, Pause
from consistency.solvers import work

T = TypeVar("T")
Share = float | Callable[[], float]  # a function gives a share that changes as the search goes on
_FIXED_TURNS = 60  # easy problems end within these, so their rules do not depend on the clock
_SLEEP_TURNS = 8
_POLL_SECONDS = 0.02


def race(
    searches: Sequence[tuple[Iterator[T | Pause], Share]], budget: Budget, fixed_seconds: float = math.inf
) -> Iterator[T | None]:
    """After each turn, yield what the search found, or None. Go on until all have ended.

    A search that yields something `Pending` is waiting for the other core. It is passed over until that is
    ready, but for an occasional turn to see whether its question has been settled meanwhile. A search that
    yields `Idle` sleeps, and is not owed that time afterwards. The round-robin lasts `fixed_seconds` at most.
    """
    spent = dict.fromkeys(range(len(searches)), 0.0)
    waking = dict.fromkeys(spent, 0)
    waiting: dict[int, Pending] = {}
    turn, fixed_end = 0, budget.now() + fixed_seconds
    while spent:
        turn += 1
        free = [i for i in spent if turn >= waking[i] or (i in waiting and waiting[i].ready())]
        if not free:
            budget.check(0)
            for pending in waiting.values():
                pending.ready(_POLL_SECONDS)
            continue
        is_fixed = turn <= _FIXED_TURNS and budget.now() < fixed_end
        i = free[turn % len(free)] if is_fixed else min(free, key=spent.__getitem__)
        waiting.pop(i, None)
        (search, share), start, waking[i] = searches[i], budget.now(), 0
        try:
            found = next(search)
        except StopIteration:
            del spent[i]
            continue
        spent[i] += (budget.now() - start + work.TINY_STEP) / (share() if callable(share) else share)
        if isinstance(found, Pending):
            waiting[i], waking[i] = found, turn + _SLEEP_TURNS
        elif isinstance(found, Idle):
            spent[i] = max(spent[j] for j in free)
            waking[i] = turn if is_fixed else turn + _SLEEP_TURNS
        yield None if isinstance(found, Pending | Idle) else found
        budget.check(work.TINY_STEP)
