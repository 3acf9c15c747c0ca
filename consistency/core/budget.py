"""What a search may spend, and the choices that steer it."""

import math
import numbers
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from consistency.core.errors import TIME_IS_UP, InputError, OutOfTime

SEARCH_THREAD = "consistency-search"  # the name of each thread that may be inside native code


def deadline(time_limit: float | None) -> float:
    """When a time limit that starts now ends. A limit of 0 or None is no limit."""
    if time_limit is not None and not (isinstance(time_limit, numbers.Real) and time_limit >= 0):
        raise InputError(f"The time limit must be a number of seconds, or 0 for none, not {time_limit!r}.")
    return time.monotonic() + (time_limit or math.inf)


class Pending(ABC):
    """Work that goes on in another thread or process."""

    @abstractmethod
    def ready(self, wait: float = 0.0) -> bool:
        """Whether it has ended, after waiting at most so many seconds for that."""


@dataclass
class _Work:
    seconds: float = 0.0
    waited: float = 0.0  # the seconds spent waiting for kernels to load
    stopped: bool = False
    pause: Callable[[], object] | None = None
    cancels: list[Callable[[], object]] = field(default_factory=list)


def _silent(_: object) -> None:
    pass


@dataclass(frozen=True)
class Budget:
    """A time limit, with the seed and the solvers that go with it.

    Searches call `check` often, with a guess at the seconds that the last step took.

    A repeatable budget reads the time from those guesses, so that the same seed takes the same steps.
    The wall clock is then only a backstop.
    """

    end: float = math.inf
    backstop: float = math.inf
    repeatable: bool = False
    seed: int = 0
    sat_solver: str | None = None
    lp_solver: str | None = None
    progress: Callable[[str], None] = _silent  # takes a few words on what is being done
    report: Callable[[Any], None] = _silent  # takes the answer as it stands, even before anything is proved
    work: _Work = field(default_factory=_Work)

    def now(self) -> float:
        return self.work.seconds if self.repeatable else time.monotonic()

    @property
    def remaining(self) -> float:
        return self.end - self.now()

    @property
    def wall_remaining(self) -> float:
        return (self.backstop if self.repeatable else min(self.end, self.backstop)) - time.monotonic()

    def working_time(self) -> float:
        """A clock that stands still while this budget is `waiting`."""
        return self.work.seconds if self.repeatable else time.monotonic() - self.work.waited

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """The time inside counts against the limit, but is no search's own."""
        start = time.monotonic()
        try:
            yield
        finally:
            self.work.waited += time.monotonic() - start

    def check(self, work: float = 1e-4) -> None:
        self.work.seconds += work
        if self.work.pause:
            self.work.pause()
        if self.work.stopped or self.now() >= self.end or time.monotonic() >= self.backstop:
            raise OutOfTime(TIME_IS_UP)

    def stop(self) -> None:
        """End this budget and all its parts, from any thread."""
        self.work.stopped = True
        for cancel in list(self.work.cancels):
            cancel()

    @contextmanager
    def on_stop(self, cancel: Callable[[], object]) -> Iterator[None]:
        """Have `stop` cancel work that would outlive this process, such as a query on a server."""
        self.work.cancels.append(cancel)
        try:
            yield
        finally:
            self.work.cancels.remove(cancel)

    def within(self, seconds: float) -> "Budget":
        """A part of this budget."""
        return replace(self, end=min(self.end, self.now() + seconds))

    def fraction(self, part: float) -> "Budget":
        """A budget with this part of what is left, of both the estimated work and the clock."""
        now = time.monotonic()
        return replace(self.within(part * self.remaining), backstop=now + part * (self.backstop - now))

    def extended(self, seconds: float = 0.5) -> "Budget":
        """This budget and a moment more, to check a result that arrived at the last instant."""
        end = math.inf if self.repeatable else self.end + seconds
        return replace(self, end=end, backstop=self.backstop + seconds)

    def apart(self, pause: Callable[[], object]) -> "Budget":
        """The same limits for another thread, which `stop` ends on its own. Each check calls `pause`."""
        return replace(self, work=_Work(pause=pause))

    def quiet(self) -> "Budget":
        return replace(self, progress=_silent)

    def titled(self, title: str) -> "Budget":
        return replace(self, progress=lambda note: self.progress(f"{title}: {note}"))

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)
