"""Runs a search in a thread, so that the time limit and Ctrl-C hold even while native code is busy."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

if TYPE_CHECKING:
    from consistency.core.budget import Budget

T = TypeVar("T")
_THREAD = "consistency-search"
_GRACE = 0.7  # for the search to notice the limit and hand in its last result
_QUIET = 0.5  # shorter searches show no progress


class Outcome(NamedTuple, Generic[T]):
    latest: T
    finished: bool
    interrupted: bool


def abandoned() -> bool:
    return any(thread.name == _THREAD for thread in threading.enumerate())


def watch(
    work: Callable[["Budget"], Iterator[T]],
    first: T,
    budget: "Budget",
    status: Callable[[T], str] = lambda _: "",
) -> Outcome[T]:
    """Return the last value that `work` yielded in time, or `first`. An error in the work is raised here."""
    latest, note = first, "reading"
    errors: list[BaseException] = []
    done = threading.Event()

    def progress(text: str) -> None:
        nonlocal note
        note = text

    def run() -> None:
        nonlocal latest
        try:
            for latest in work(replace(budget, progress=progress)):  # noqa: B007
                pass
        except BaseException as error:
            errors.append(error)
        finally:
            done.set()

    start, interrupted = time.monotonic(), False
    thread = threading.Thread(target=run, name=_THREAD, daemon=True)
    try:
        thread.start()
        with ExitStack() as stack:
            spinner = None
            while not done.wait(0.05) and budget.remaining > -_GRACE:
                elapsed = time.monotonic() - start
                if elapsed > _QUIET and sys.stderr.isatty():
                    from rich.console import Console
                    from rich.text import Text

                    spinner = spinner or stack.enter_context(Console(stderr=True).status(""))
                    spinner.update(Text("  ".join(filter(None, [f"{elapsed:.0f} s", status(latest), note]))))
    except KeyboardInterrupt:
        interrupted = True
    outcome = Outcome(latest, done.is_set() and not interrupted, interrupted)
    budget.stop()
    if outcome.finished:
        thread.join()
        if errors:
            raise errors[0]
    return outcome._replace(latest=latest) if outcome.finished else outcome
