"""What every question does around its search: start the clock, read the table, and hand on each answer."""

import importlib
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypedDict

from consistency.answers import Separation
from consistency.core.budget import Budget
from consistency.core.errors import InputError, OutOfTime, unknown_name, warn
from consistency.core.sample import Sample
from consistency.flags import Flags
from consistency.keywords import keywords
from consistency.questions.certifying import STOPS, R, reason_for
from consistency.questions.settings import TIME_LIMIT, budget_for
from consistency.tables import as_sample
from consistency.tables.options import Options, parse
from consistency.tables.stored import located, stays_in_place

if TYPE_CHECKING:
    from consistency.in_place.scanner import Scanner

_NO_COUNTS = "Only `separation` takes counts. Give a row for each outcome, and its count as --weight."


class Solving(TypedDict, total=False):
    """The keywords of every question, beside the table flags.

    time_limit : float or None, default 60
        Seconds for reading, search and verification; 0 or None for no limit.
    seed : int, default 0
        Seeds the random choices. No verdict or proved optimum depends on it.
    sat_solver, lp_solver : str, optional
        Any solver of python-sat in place of CaDiCaL, and any that PuLP has in place of HiGHS.
    on_update : callable, optional
        Receives each better answer, verified and with its certificate.
    """

    time_limit: float | None
    seed: int
    sat_solver: str | None
    lp_solver: str | None
    on_update: Callable[[Any], None] | None


class Keywords(Solving, Flags, total=False):
    pass


question_keywords = keywords(Solving, Flags, time_limit=TIME_LIMIT, seed=0)


def label_and_class(y: Any, concept_class: Any, options: Flags) -> tuple[Any, Any]:
    """The labels and the class. A table that holds its labels needs no `y`, so the class may stand there."""
    if not isinstance(y, str):
        return y, concept_class
    if concept_class is None:
        return None, y
    options.setdefault("label", y)
    return None, concept_class


def ask(
    X: Any,
    y: Any,
    blank: R,
    answers: Callable[[Sample, Budget], Iterator[R]],
    options: Mapping[str, Any],
    read: Callable[..., Sample] = as_sample,
    in_place: Callable[["Scanner"], Iterator[R]] | None = None,
) -> R:
    """Return the last of the ever better answers; `blank` if there is no time for one.

    `in_place` gives those for a table that stays in its engine, if the question can be asked there.
    """
    start, flags = time.monotonic(), dict(options)
    if "sample_weight" in flags:
        raise InputError("There is no option sample_weight. Give the rows' weights as weight=.")
    for name in flags.keys() - Keywords.__annotations__.keys():
        raise unknown_name("option", name, Keywords.__annotations__)
    on_update = flags.pop("on_update", None)
    own = budget_for(**{key: flags.pop(key) for key in Solving.__annotations__ if key in flags})
    budget = flags.pop("budget", None) or own
    budget.report(blank)
    try:
        scanner = scanner_for(X, y, parse(flags | {"budget": budget})) if in_place else None
        sample = None if scanner else read(X, y, budget=budget, **flags)
    except OutOfTime as stop:
        return replace(blank, reason=f"{stop} while the table was read", seconds=time.monotonic() - start)
    except InputError as error:
        if "--" in str(error):
            error.add_note("In Python each flag is a keyword argument: --date-order is date_order=.")
        raise
    if scanner and in_place:
        latest, found = blank, scanned(scanner, blank, in_place)
    elif sample is not None:
        if sample.origin.counts and not isinstance(blank, Separation):
            raise InputError(_NO_COUNTS)
        warn(sample.origin.warnings if sample is not X else (), stacklevel=3)
        budget.report(latest := replace(blank, sample=sample))
        budget.progress("searching")
        found = answers(sample, budget)
    for answer in found:
        budget.report(latest := replace(answer, seconds=time.monotonic() - start))
        if on_update:
            on_update(latest)
    return latest


def scanner_for(X: Any, y: Any, options: Options) -> "Scanner | None":
    """The way to the table in its engine, if it is to stay there."""
    place, options = located(X, options)
    if place is None or not stays_in_place(place, options):
        return None
    if y is not None:
        raise InputError("A table in place has no order, so its label must be one of its columns.")
    if options.successes is not None:
        raise InputError(_NO_COUNTS)
    from consistency.in_place.scanner import Scanner

    return Scanner(place, options)


def scanned(scanner: "Scanner", blank: R, answers: Callable[["Scanner"], Iterator[R]]) -> Iterator[R]:
    """Yield each answer while the engine is open, and at the end why the search stopped, if it did."""
    latest, is_open = blank, False
    try:
        with scanner.connected(scanner.budget):
            is_open = True
            scanner.budget.report(latest := replace(blank, whole=scanner.spent()))
            for latest in answers(scanner):
                yield latest
    except STOPS as stop:
        whole = latest.whole
        if whole and is_open:
            whole = whole._replace(scans=scanner.scans, rows_fetched=scanner.rows_fetched)
        yield replace(latest, reason=reason_for(stop), whole=whole)


def in_place(name: str, *arguments: Any) -> Callable[[Any], Iterator[Any]]:
    """A function of `questions.in_place` with its first arguments.

    It is imported only for a table in place.
    """
    module, _, function = f"consistency.questions.in_place.{name}".rpartition(".")
    return lambda scanner: getattr(importlib.import_module(module), function)(*arguments, scanner)
