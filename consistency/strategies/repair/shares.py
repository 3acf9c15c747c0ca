"""The shares of the time that the searches for the fewest errors get from the scheduler.

The local search gets much while it still improves. Among the searches for a lower bound, whichever has the
highest gets most. A family's own search often closes the gap at once, so it starts with a trial at a larger
share. One that is complete keeps that share, and the search over conflicts runs only if it fails.
"""

import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from functools import partial

from consistency.core.budget import Budget
from consistency.core.errors import SolverFailure
from consistency.core.rules import Rule
from consistency.search.background import SMALL_CELLS
from consistency.search.progress import Finding, Lower, Progress
from consistency.search.scheduler import Idle, Search, take_turns

_IMPROVING_SHARE, _STAGNANT_SHARE = 2, 0.7
_CROWDED_SHARE = 12  # for an improving local search that must keep up with searches on trial
_LEADING_SHARE, _TRAILING_SHARE, _TRIAL_SHARE = 6, 0.7, 20
_TRIAL_SECONDS, _TRIAL_PART = 3, 0.3  # a trial lasts at most so long, and such a part of the time limit
_ROUND_ROBIN_SECONDS = 0.05
_HEAD_START_TURNS = 8  # for the local search, so that a hard instance cannot hold up the first good rule
_HEAD_START_SECONDS = 0.2  # for a family's own search, which may need less than one turn over conflicts takes
# The local search counts as improving for so long after its last gain, plus a multiple of the time it took.
_PATIENCE_SECONDS, _PATIENCE_FACTOR = 0.7, 2


class RepairSearches:
    """The local search, the search over conflicts, and the family's own searches for a lower bound."""

    def __init__(
        self,
        local_search: Iterator[Finding],
        conflicts: Iterator[Finding],
        own: Sequence[Iterator[Finding]],
        is_own_complete: bool,
        progress: Progress,
        budget: Budget,
    ) -> None:
        self._progress, self._budget = progress, budget
        self._is_own_complete = is_own_complete
        self._start = budget.now()
        self._trial_seconds = min(_TRIAL_SECONDS, _TRIAL_PART * budget.remaining)
        self._last_gain = -math.inf if progress.is_warm else 0.0  # in the local search's own time
        self._failures: list[SolverFailure] = []
        # The one over conflicts, and then the family's own.
        self._lower_searches: list[Search[Rule | Lower]] = []
        self._reached = [0] * (1 + len(own))
        self._local = Search(self._noting(local_search), self._local_share, self._is_improving)
        for i, turns in enumerate([self._held_back(conflicts), *own]):
            self._lower_searches.append(Search(self._noting(turns, i), partial(self._bound_share, i)))

    def findings(self) -> Generator[Rule | Lower | None, None, None]:
        """A search that fails leaves the others running, until none is left for the lower bound."""
        progress, upper = self._progress, self._progress.upper
        is_small = progress.sample.store.size < SMALL_CELLS
        round_robin = math.inf if not self._own else _ROUND_ROBIN_SECONDS if is_small else 0
        with closing(take_turns([self._local, *self._lower_searches], self._budget, round_robin)) as turns:
            for found in turns:
                yield found
                if progress.upper < upper and not progress.is_warm:
                    upper = progress.upper
                    self._last_gain = self._local.spent
                if all(search.has_ended for search in self._lower_searches):
                    raise next(iter(self._failures), SolverFailure("no search could close the gap"))

    @property
    def _own(self) -> Sequence[Search[Rule | Lower]]:
        return self._lower_searches[1:]

    def _held_back(self, conflicts: Iterator[Finding]) -> Iterator[Finding]:
        yield from [None] * _HEAD_START_TURNS
        while self._budget.now() < self._start + _HEAD_START_SECONDS and any(s.is_at_work for s in self._own):
            yield Idle()
        while self._is_own_complete and not all(search.has_ended for search in self._own):
            yield Idle()
        yield from conflicts

    def _noting(self, turns: Iterator[Finding], position: int = 0) -> Generator[Finding, None, None]:
        """The same turns, with a note of each lower bound and of a failure."""
        try:
            for found in turns:
                if isinstance(found, Lower):
                    self._reached[position] = found.bound
                yield found
        except SolverFailure as failure:
            self._failures.append(failure)
        finally:
            if isinstance(turns, Generator):
                turns.close()

    def _is_improving(self) -> bool:
        return self._local.spent - self._last_gain < _PATIENCE_SECONDS + _PATIENCE_FACTOR * self._last_gain

    def _local_share(self) -> float:
        if not self._is_improving():
            return _STAGNANT_SHARE
        return _CROWDED_SHARE if any(search.is_at_work for search in self._own) else _IMPROVING_SHARE

    def _bound_share(self, position: int) -> float:
        lower, is_own = self._progress.lower, position > 0
        is_on_trial = self._lower_searches[position].spent < self._trial_seconds if is_own else not lower
        if is_on_trial or (is_own and self._is_own_complete):
            return _TRIAL_SHARE
        return _LEADING_SHARE if self._reached[position] >= lower > 0 else _TRAILING_SHARE
