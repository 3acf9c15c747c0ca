"""How searches share the time. docs/architecture.md has an example.

A search that can pause is a generator, and `take_turns` runs several of those in one thread. One that cannot
pause gets a part of the budget from `in_slices`, or is made to pause by `in_ever_longer_tries`.
"""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from consistency.core.budget import Budget, Pending
from consistency.core.errors import OutOfTime
from consistency.solvers import work

T = TypeVar("T", covariant=True)
Item = TypeVar("Item")

LEAST_IMPROVING_PART = 1 / 8  # the least share of the time for a search that still improves
_FIXED_TURNS = 60  # easy problems end within these, so their rules do not depend on the clock
_SLEEP_TURNS = 8
_POLL_SECONDS = 0.02
_TRY_GROWTH = 3
_RETRY_GAIN = 1.5  # a task that ran out of time is tried again only with so many times as much


class Idle:
    """A search yields this when it has nothing to do until the others have made progress."""


# A search yields None when its turn is over, and something `Pending` while it waits for the other core.
Pause = Idle | Pending | None


@dataclass(eq=False)
class Search(Generic[T]):
    """A generator that yields a finding or a pause after each turn, with its claim on the time."""

    turns: Iterator[T | Pause]
    share: float | Callable[[], float] = 1  # a function gives a share that changes as the search goes on
    is_improving: Callable[[], bool] = lambda: False
    # The scheduler keeps the rest up to date.
    spent: float = field(default=0.0, init=False)  # its own seconds, without those that it waited for kernels
    is_at_work: bool = field(default=False, init=False)  # its last turn ended in neither `Idle` nor `Pending`
    has_ended: bool = field(default=False, init=False)


@dataclass(eq=False)
class _Account(Generic[T]):
    search: Search[T]
    credit: float = 0.0  # the seconds that its share has earned, less those that it has used
    sleeps_until: int = 0  # a turn's number
    awaited: Pending | None = None

    def can_run(self, turn: int) -> bool:
        return turn >= self.sleeps_until or (self.awaited is not None and self.awaited.ready())


def take_turns(
    searches: Sequence[Search[T]], budget: Budget, fixed_seconds: float = math.inf
) -> Generator[T | None, None, None]:
    """After each turn, yield what the search found, or None. Go on until all have ended.

    The first turns go round-robin, for `fixed_seconds` at most. After those, the next turn goes to the search
    that is furthest behind its share. Debts are kept in seconds, so a search whose share has risen pays off a
    long turn at the new rate. Closing this generator closes the searches.
    """
    accounts, turn, fixed_end = [_Account(search) for search in searches], 0, budget.now() + fixed_seconds
    try:
        while accounts:
            turn += 1
            free = [account for account in accounts if account.can_run(turn)]
            if not free:
                _wait(accounts, budget)
                continue
            parts = _parts(accounts)
            is_fixed = turn <= _FIXED_TURNS and budget.now() < fixed_end
            runner = free[turn % len(free)] if is_fixed else max(free, key=lambda a: a.credit / parts[a])
            try:
                found = _run_turn(runner, parts, budget)
            except StopIteration:
                accounts.remove(runner)
                runner.search.is_at_work, runner.search.has_ended = False, True
                yield None
                continue
            runner.search.is_at_work = not isinstance(found, Idle | Pending)
            runner.awaited = found if isinstance(found, Pending) else None
            # A sleeper gets an occasional turn all the same, to see whether its question has been settled.
            is_asleep = isinstance(found, Pending) or (isinstance(found, Idle) and not is_fixed)
            runner.sleeps_until = turn + _SLEEP_TURNS if is_asleep else 0
            if isinstance(found, Idle):  # It is not owed the time for which it had no use.
                runner.credit = parts[runner] * min(account.credit / parts[account] for account in free)
            yield None if isinstance(found, Idle | Pending) else found
            budget.check(work.TINY_STEP)
    finally:
        for search in searches:
            if isinstance(search.turns, Generator):
                search.turns.close()


def _wait(accounts: Sequence[_Account[T]], budget: Budget) -> None:
    budget.check(0)
    for account in accounts:
        if account.awaited is not None:
            account.awaited.ready(_POLL_SECONDS)


def _parts(accounts: Sequence[_Account[T]]) -> dict[_Account[T], float]:
    """The part of the time that each search is due now. The parts add up to 1."""
    shares = {a: a.search.share() if callable(a.search.share) else a.search.share for a in accounts}
    for account in accounts:
        if account.search.is_improving():
            others = sum(shares.values()) - shares[account]
            shares[account] = max(shares[account], others * LEAST_IMPROVING_PART / (1 - LEAST_IMPROVING_PART))
    total = sum(shares.values())
    return {account: share / total for account, share in shares.items()}


def _run_turn(runner: _Account[T], parts: dict[_Account[T], float], budget: Budget) -> T | Pause:
    """The runner pays for its turn, and every search earns its part of that time."""
    start = budget.working_time()
    found = next(runner.search.turns)
    seconds = budget.working_time() - start
    runner.search.spent += seconds
    runner.credit -= seconds + work.TINY_STEP
    for account, part in parts.items():
        account.credit += part * (seconds + work.TINY_STEP)
    return found


def in_ever_longer_tries(
    search: Callable[[Budget], T], seconds: float, budget: Budget
) -> Generator[None, None, T]:
    """Restart a search that cannot pause with more time until it ends, so that others get turns between."""
    while True:
        try:
            return search(budget.within(seconds))
        except OutOfTime:
            budget.check()
        seconds *= _TRY_GROWTH
        yield None


def in_slices(
    tasks: Sequence[Item],
    is_open: Callable[[Item], bool],
    budget: Budget,
    *,
    part: float | None = None,
    rounds: int = 1,
) -> Iterator[tuple[Item, Budget]]:
    """Yield each task that is still open with a budget of its own, for the caller to run it on.

    A task gets this `part` of the time that is left, or by default an even part. In a later round, those that
    ran out of time share what the others spared.
    """
    given = dict.fromkeys(range(len(tasks)), -math.inf)
    for _ in range(rounds):
        waiting = [i for i, task in enumerate(tasks) if is_open(task)]
        for position, i in enumerate(waiting):
            seconds = budget.remaining * (part or 1 / (len(waiting) - position))
            if is_open(tasks[i]) and seconds > _RETRY_GAIN * given[i]:
                given[i] = max(0, seconds)
                yield tasks[i], budget.within(seconds)
