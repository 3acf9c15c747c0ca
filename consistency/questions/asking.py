"""What the questions share: their options, their clock, and what it means to stop early."""

import math
import numbers
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar, Unpack

from consistency.answers import Result
from consistency.core.budget import Budget
from consistency.core.errors import InputError, InvalidCertificate, OutOfTime, Undecided, unknown_name
from consistency.core.sample import Sample
from consistency.tables import Flags, as_sample

R = TypeVar("R", bound=Result)
TIME_LIMIT = 60.0
STOPS = (Undecided, MemoryError, RecursionError, InvalidCertificate)


class Options(Flags, total=False):
    """Keyword arguments of every question, beside the table flags."""

    time_limit: float | None
    seed: int
    sat_solver: str | None
    lp_solver: str | None
    on_update: Callable[[Any], None] | None


def reason_for(stop: BaseException) -> str:
    if isinstance(stop, InvalidCertificate):
        return f"the verifier rejected what the search proposed ({stop}); please report this"
    return str(stop) if isinstance(stop, Undecided) else "the search ran out of memory"


def budget_for(
    time_limit: float | None = TIME_LIMIT,
    seed: int = 0,
    sat_solver: str | None = None,
    lp_solver: str | None = None,
) -> Budget:
    """A budget that starts now. A limit of 0 or None is no limit."""
    start = time.monotonic()
    if time_limit is not None and not (isinstance(time_limit, numbers.Real) and time_limit >= 0):
        raise InputError(f"The time limit must be a number of seconds, or 0 for none, not {time_limit!r}.")
    if not isinstance(seed, numbers.Integral) or seed < 0:
        raise InputError(f"The seed must be a whole number from 0 up, not {seed!r}.")
    if sat_solver:
        from consistency.solvers import sat

        sat_solver = sat.solver_name(sat_solver)
    if lp_solver:
        from consistency.solvers import pulp_lp

        lp_solver = pulp_lp.solver_name(lp_solver)
    return Budget(
        start + (time_limit or math.inf), seed=int(seed), sat_solver=sat_solver, lp_solver=lp_solver
    )


def start_digest(sample: Sample) -> None:
    """Hash a large table on the other core while the search runs."""
    if sample.cells.size > 1 << 18:
        threading.Thread(target=lambda: sample.digest, daemon=True).start()


def label_and_class(y: Any, concept_class: Any, options: Options) -> tuple[Any, Any]:
    """A table that holds its labels needs no `y`, so the class may stand in its place."""
    if not isinstance(y, str):
        return y, concept_class
    if concept_class is None:
        return None, y
    options.setdefault("label", y)
    return None, concept_class


def ask(
    X: Any, y: Any, blank: R, answers: Callable[[Sample, Budget], Iterator[R]], **options: Unpack[Options]
) -> R:
    """Read the table, and return the last of the ever better answers; `blank` if there is no time for one."""
    start = time.monotonic()
    flags: dict[str, Any] = dict(options)
    for name in flags.keys() - Options.__annotations__.keys():
        raise unknown_name("option", name, Options.__annotations__)
    on_update = flags.pop("on_update", None)
    budget = budget_for(
        **{key: flags.pop(key) for key in ("time_limit", "seed", "sat_solver", "lp_solver") if key in flags}
    )
    try:
        sample = as_sample(X, y, budget=budget, **flags)
    except OutOfTime as stop:
        return replace(blank, reason=f"{stop} while the table was read", seconds=time.monotonic() - start)
    except InputError as error:
        if "--" in str(error):
            error.add_note("In Python each flag is a keyword argument: --date-order is date_order=.")
        raise
    for notice in sample.origin.warnings if sample is not X else ():
        warnings.warn(notice, stacklevel=3)
    latest = blank
    for answer in answers(sample, budget):
        latest = replace(answer, seconds=time.monotonic() - start)
        if on_update:
            on_update(latest)
    return latest
