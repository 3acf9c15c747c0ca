"""Runs a question in a thread, so that the time limit and Ctrl-C hold even while native code is busy."""

import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace

from consistency.answers import Minimum, Repair, Result
from consistency.answers.results import OPEN
from consistency.core.budget import SEARCH_THREAD, Budget
from consistency.core.errors import TIME_IS_UP
from consistency.core.weights import amount_text
from consistency.questions.certifying import R

_GRACE_SECONDS = 0.7  # The search has this long to notice the limit and hand in its last result.
_QUIET_SECONDS = 0.5  # A shorter search shows no progress.
_POLL_SECONDS = 0.05


def watch(
    question: Callable[[Budget], R],
    budget: Budget,
    first: R | None = None,
    prepare: Callable[[R], object] = lambda _: None,
    early: Callable[[R], Callable[[], object] | None] = lambda _: None,
) -> tuple[R, bool]:
    """The last answer that the question reported in time, and whether the user interrupted it.

    `prepare` does slow work on each answer while the clock is watched. If there is something to show
    of an answer already, `early` returns the function that shows it. An error in the thread is raised here.
    """
    latest, note, errors, done = first, "reading", list[BaseException](), threading.Event()

    def progress(text: str) -> None:
        nonlocal note
        note = text

    def report(answer: R) -> None:
        nonlocal latest
        prepare(answer)
        latest = answer

    def run() -> None:
        try:
            report(question(replace(budget, progress=progress, report=report)))
        except BaseException as error:
            errors.append(error)
        finally:
            done.set()

    start, interrupted = time.monotonic(), False
    thread = threading.Thread(target=run, name=SEARCH_THREAD, daemon=True)
    try:
        thread.start()
        with ExitStack() as stack:
            spinner = None
            while not done.wait(_POLL_SECONDS) and (latest is None or budget.remaining > -_GRACE_SECONDS):
                if latest is not None and (show := early(latest)):
                    stack.close()
                    spinner = None
                    show()
                if (elapsed := time.monotonic() - start) > _QUIET_SECONDS and sys.stderr.isatty():
                    from rich.console import Console
                    from rich.text import Text

                    spinner = spinner or stack.enter_context(Console(stderr=True).status(""))
                    spinner.update(Text("  ".join(filter(None, [f"{elapsed:.0f} s", _bounds(latest), note]))))
    except KeyboardInterrupt:
        interrupted = True
    finished, answer = done.is_set() and not interrupted, latest
    budget.stop()
    if finished:
        thread.join()
    if answer is None or (finished and errors):
        raise errors[0] if finished else KeyboardInterrupt
    if not finished and answer.exit_code == OPEN:
        answer = replace(answer, reason="it was interrupted" if interrupted else TIME_IS_UP)
    return replace(answer, seconds=time.monotonic() - start), interrupted


def _bounds(answer: Result | None) -> str:
    if not isinstance(answer, Minimum | Repair) or answer.sample is None:
        return ""
    what = "k" if isinstance(answer, Minimum) else "errors"
    lower, upper = ("?" if bound is None else amount_text(bound) for bound in (answer.lower, answer.upper))
    return f"{lower} ≤ {what} ≤ {upper}"
