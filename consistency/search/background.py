"""Work that goes on beside the scheduler's turns: loading kernels, and a search that cannot pause."""

import threading
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import Any, Generic, TypeVar

from consistency.core.budget import SEARCH_THREAD, Budget
from consistency.core.errors import OutOfTime
from consistency.core.kernels import Loader
from consistency.core.sample import Sample
from consistency.search.scheduler import Idle, Pause

T = TypeVar("T")
_WARM_UP_SECONDS = 0.2  # a question that ends sooner loads no kernel
SMALL_CELLS = 2000  # a smaller table never skips the warm-up, so its rule does not depend on earlier calls
_RULES_WARM_UP_WORK = 0.02
_LOAD_SECONDS = 1  # with less time than this left, a kernel would come too late
_POLL_SECONDS, _STOP_SECONDS = 0.002, 0.5


def kernels(
    name: str, sample: Sample, budget: Budget, *, for_rules: bool = False, warms_up: bool = True
) -> Generator[Pause, None, Any]:
    """Return a compiled module. Until it has loaded, yield, so that the other searches can run.

    A repeatable budget must take the same steps whether or not they were loaded before, so it always waits
    out the warm-up, and then for the module itself. A search for rules then goes first, in case compiling
    takes all the time. A search with no quick rival to wait for need not warm up.
    """
    due = budget.now() + _WARM_UP_SECONDS * warms_up
    if budget.repeatable:
        due = budget.now() + _RULES_WARM_UP_WORK if for_rules else due
        while budget.now() < due:
            yield Idle()
        return Loader.of(name).module(budget)
    while budget.now() < due and (name not in Loader.started or sample.store.size < SMALL_CELLS):
        yield Idle()
    while name not in Loader.started and budget.remaining < _LOAD_SECONDS:
        yield Idle()
    loader = Loader.of(name)
    while True:
        with budget.waiting():
            if loader.ready(_POLL_SECONDS):
                break
        budget.check(0)
        if loader.is_compiling:  # an import is waited for, since it crawls if it must share the GIL
            yield loader
    return loader.module(budget)


class Job(Generic[T]):
    """Runs a search that is no generator in turns all the same: in a thread, which waits between them.

    Left to run, it would slow the others far more than its share, since each call into NumPy or a kernel
    gives up the GIL.
    """

    def __init__(self, search: Callable[[Budget], T], budget: Budget) -> None:
        self._has_turn = threading.Event()
        self._budget = budget.apart(self._has_turn.wait)
        self._found: T | None = None
        self._error: BaseException | None = None
        self._thread = threading.Thread(target=self._run, args=[search], name=SEARCH_THREAD, daemon=True)
        self._thread.start()

    def _run(self, search: Callable[[Budget], T]) -> None:
        try:
            with suppress(OutOfTime):
                self._found = search(self._budget)
        except BaseException as error:
            self._error = error

    def run_for(self, seconds: float) -> bool:
        """Let the search run for so long, and return whether it has ended."""
        self._has_turn.set()
        self._thread.join(seconds)
        self._has_turn.clear()
        return not self._thread.is_alive()

    def result(self) -> T | None:
        if self._error:
            raise self._error
        return self._found

    def close(self) -> None:
        self._budget.stop()
        self._has_turn.set()
        self._thread.join(_STOP_SECONDS)
