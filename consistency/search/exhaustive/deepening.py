"""Iterative deepening: an exact search is quick against a low target, so it gives a bound at any time."""

from collections.abc import Callable, Generator, Iterator

from consistency.core.budget import Budget
from consistency.core.evidence import Json
from consistency.core.rules import Rule
from consistency.search.progress import Finding, Lower, Progress

# Yields rules below a target, which may fall meanwhile, and None between steps. It ends when there are no
# more.
Attempt = Callable[[Callable[[], int]], Iterator[Rule | None]]
# A try at closing the gap at once takes at most so long, and such a share of the time left.
_FIRST_SECONDS, _FIRST_SHARE = 3, 0.25
_FIRST_STEPS = 8  # if that try fails, the gap is divided into this many steps
_QUICK_SECONDS = 0.03
_SLOW_GROWTH, _FAST_GROWTH = 2, 5  # in the time from one target to the next; the step adapts to lie between
_HOPELESS_GROWTH = 15


def deepening(
    attempt: Attempt,
    evidence: Callable[[], Json],
    progress: Progress,
    budget: Budget,
    first_seconds: float | None = None,
) -> Iterator[Finding]:
    """Raise the lower bound by exhaustive searches for ever higher targets (iterative deepening).

    `evidence` names the verifier's search, for the attempt that has just ended.
    """

    whole = attempt(lambda: progress.goal)

    def prove(target: int, allowance: float) -> Generator[Finding, None, float | None]:
        """Search for one target. Return the time that this took, or None if it passed the allowance."""
        spent, start = 0.0, budget.now()
        for found in whole if target >= progress.goal else attempt(lambda: min(target, progress.goal)):
            spent += budget.now() - start
            yield found
            if spent > allowance:
                return None
            start = budget.now()
        spent += budget.now() - start
        own = evidence()
        yield Lower(min(target, progress.goal), lambda: own)
        return spent

    yield from prove(progress.goal, min(first_seconds or _FIRST_SECONDS, budget.remaining * _FIRST_SHARE))
    least = int(progress.costs.sum()) // len(progress.costs)
    proved, step, last = 0, max(least, progress.goal // _FIRST_STEPS), _QUICK_SECONDS
    while proved < progress.goal:
        spent = yield from prove(proved + step, _HOPELESS_GROWTH * last if step > least else float("inf"))
        if spent is not None:
            proved += step
        if spent is None or spent > _FAST_GROWTH * last:
            step = max(least, step // 2)
        elif spent < _SLOW_GROWTH * last:
            step += max(least, step // 2)
        last = last if spent is None else max(spent, _QUICK_SECONDS)
