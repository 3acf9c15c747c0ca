"""How the searches for the fewest errors share the time.

The local search gets much while it still improves. Among the searches for a lower bound, whichever has the
highest gets most. A family's own search often closes the gap at once, so it starts with a trial at a larger
share.
"""

import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial

from consistency.core.budget import Budget, Pending
from consistency.core.errors import SolverFailure
from consistency.core.rules import Rule
from consistency.families.protocol.progress import Finding, Idle, Lower, Progress
from consistency.families.shared.background import SMALL_CELLS
from consistency.families.shared.race import Share, race

_IMPROVING_SHARE, _STAGNANT_SHARE = 2, 0.7
_CROWDED_SHARE = 12  # for an improving local search that must keep up with searches on trial
_LEADING_SHARE, _TRAILING_SHARE, _TRIAL_SHARE = 6, 0.7, 20
_TRIAL_SECONDS, _TRIAL_PART = 3, 0.3  # a trial lasts at most so long, and such a part of the time limit
_ROUND_ROBIN_SECONDS = 0.05
_HEAD_START_TURNS = 8  # for the local search, so that a hard instance cannot hold up the first good rule
_HEAD_START_SECONDS = 0.2  # for a family's own search, which may need less than one turn over conflicts takes
_LONGEST_TURN_SECONDS = 0.1  # a longer one was spent loading a kernel
_PATIENCE_SECONDS = 0.7
_PATIENCE_FACTOR = 2  # times the time that the best rule took to find


@dataclass
class _Entry:
    """A search, and what it has done. Times are its own."""

    search: Iterator[Finding]
    trial: float = 0.0
    spent: float = 0.0
    reached: int = 0
    at_work: bool = False
    ended: bool = False


class Schedule:
    def __init__(
        self,
        local_search: Iterator[Finding],
        conflicts: Iterator[Finding],
        own: Sequence[Iterator[Finding]],
        progress: Progress,
        budget: Budget,
    ) -> None:
        self.progress, self.budget, self.start = progress, budget, budget.now()
        self.local_search, self.conflicts = _Entry(local_search), _Entry(self._held_back(conflicts))
        self.own = [_Entry(search, min(_TRIAL_SECONDS, _TRIAL_PART * budget.remaining)) for search in own]
        self.improved = -math.inf if progress.is_warm else 0.0  # the local search's time at its last gain
        self.failures: list[SolverFailure] = []

    def findings(self) -> Generator[Rule | Lower | None, None, None]:
        """A search that fails leaves the others running, until none is left for the lower bound."""
        from_below, upper = [self.conflicts, *self.own], self.progress.upper
        small = self.progress.sample.store.size < SMALL_CELLS
        round_robin = math.inf if not self.own else _ROUND_ROBIN_SECONDS if small else 0
        with ExitStack() as stack:
            searches: list[tuple[Iterator[Finding], Share]] = [
                (stack.enter_context(closing(self._followed(entry))), partial(self._share, entry))
                for entry in [self.local_search, *from_below]
            ]
            for found in race(searches, self.budget, round_robin):
                yield found
                if self.progress.upper < upper and not self.progress.is_warm:
                    upper, self.improved = self.progress.upper, self.local_search.spent
                if all(entry.ended for entry in from_below):
                    raise (
                        self.failures[0] if self.failures else SolverFailure("no search could close the gap")
                    )

    def _held_back(self, conflicts: Iterator[Finding]) -> Iterator[Finding]:
        yield from [None] * _HEAD_START_TURNS
        while self.budget.now() < self.start + _HEAD_START_SECONDS and any(e.at_work for e in self.own):
            yield Idle()
        yield from conflicts

    def _followed(self, entry: _Entry) -> Generator[Finding, None, None]:
        start = self.budget.now()
        try:
            for found in entry.search:
                entry.spent += min(self.budget.now() - start, _LONGEST_TURN_SECONDS)
                entry.reached = found.bound if isinstance(found, Lower) else entry.reached
                entry.at_work = not isinstance(found, Idle | Pending)
                yield found
                start = self.budget.now()
        except SolverFailure as failure:
            self.failures.append(failure)
        finally:
            if isinstance(entry.search, Generator):
                entry.search.close()
        entry.at_work, entry.ended = False, True

    def _share(self, entry: _Entry) -> float:
        if entry is self.local_search:
            if entry.spent - self.improved >= _PATIENCE_SECONDS + _PATIENCE_FACTOR * self.improved:
                return _STAGNANT_SHARE
            return _CROWDED_SHARE if any(other.at_work for other in self.own) else _IMPROVING_SHARE
        if entry.spent < entry.trial or (entry is self.conflicts and not self.progress.lower):
            return _TRIAL_SHARE
        return _LEADING_SHARE if entry.reached >= self.progress.lower > 0 else _TRAILING_SHARE
