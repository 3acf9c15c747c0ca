"""What every solving command does around its question: read, watch the clock, print, save, and exit."""

import json
import shlex
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import click

from consistency.answers import Answer, Minimum, Repair, Result, Separation, Survey, Verdict
from consistency.cli.options import Values, check_outputs, table_values
from consistency.cli.streams import for_programs
from consistency.cli.watchdog import Outcome, watch
from consistency.core.budget import Budget
from consistency.core.errors import InputError, OutOfTime, printable
from consistency.core.evidence import Json
from consistency.core.sample import Sample
from consistency.questions.asking import budget_for
from consistency.render.as_json import answer_json
from consistency.render.rows import summary
from consistency.render.text import answer_text
from consistency.tables import read_table

R = TypeVar("R", bound=Result)
Question = Callable[[Sample, Budget], Iterator[R]]


def start(values: Values, inputs: Sequence[str], more_outputs: Sequence[str | None] = ()) -> Budget:
    """Check the solving flags, so that a mistake costs no solve, and start the clock."""
    check_outputs([values["certificate"], values["plot"], values["report"], *more_outputs], inputs)
    if values.get("delta") is not None and not 0 < values["delta"] < 1:
        raise InputError("--delta is a probability between 0 and 1, such as 0.05.")
    if values.get("dialect") and values["language"] != "sql":
        raise InputError("--dialect is for SQL. Add --as sql.")
    if values["plot"] and not values["plot"].lower().endswith((".png", ".svg", ".pdf")):
        raise InputError("--plot needs a name that ends in .png, .svg or .pdf.")
    return budget_for(values["time_limit"], values["seed"], values["sat_solver"], values["lp_solver"])


def warn(notices: Sequence[str]) -> None:
    for notice in notices:
        click.echo(f"Warning: {printable(notice)}", err=True)


def solved(read: Callable[[Budget], Sample], blank: R, question: Question[R], budget: Budget) -> Outcome[R]:
    """The last verified answer when the search ends, time runs out, or the user interrupts."""
    began = time.monotonic()

    def work(budget: Budget) -> Iterator[R]:
        try:
            sample = read(budget)
        except OutOfTime as stop:
            yield replace(blank, reason=f"{stop} while the table was read")
            return
        warn(sample.origin.warnings)
        yield replace(blank, sample=sample)
        budget.progress("searching")
        yield from question(sample, budget)

    outcome = watch(work, blank, budget, _bounds)
    answer = replace(outcome.latest, seconds=time.monotonic() - began)
    if not outcome.finished and exit_code(answer) == 3:
        answer = replace(
            answer, reason="it was interrupted" if outcome.interrupted else "the time limit was reached"
        )
    return outcome._replace(latest=answer)


def _bounds(answer: Result) -> str:
    if not isinstance(answer, Minimum | Repair) or answer.sample is None:
        return ""
    what = "k" if isinstance(answer, Minimum) else "rows to drop"
    return f"{answer.lower} ≤ {what} ≤ {'?' if answer.upper is None else answer.upper}"


def exit_code(answer: Result) -> int:
    if isinstance(answer, Separation):
        return {"overlap": 0, "unknown": 3}.get(answer.separation, 1)
    if isinstance(answer, Answer | Survey) and answer.verdict is Verdict.INCONSISTENT:
        return 1
    if isinstance(answer, Minimum | Repair):
        return 0 if answer.optimal else 3
    return 0 if isinstance(answer, Answer | Survey) and answer.verdict is Verdict.CONSISTENT else 3


def longer_hint(answer: Result) -> list[str]:
    """More time is no remedy for a solver that died, or for a limit on size."""
    parts = answer.results if isinstance(answer, Survey) else [answer]
    timed_out = exit_code(answer) == 3 and any("time limit" in (part.reason or "") for part in parts)
    return ["Give it longer with --time-limit, or 0 for no limit."] if timed_out else []


def save_certificate(answer: Result, path: str | None) -> None:
    if path and answer.certificate:
        answer.certificate.save(path)
    elif path:
        warn([f"Nothing was proved, so {path} was not written."])


def echo_json(document: Json) -> None:
    click.echo(json.dumps(document))


def follow_up(command: str, data: str, values: Values, *more: str) -> str:
    """Another command on the same table, read the same way, quoted for a shell."""
    words = ["consistency", command, data, *more]
    for name, value in table_values(values).items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{'no-' * (not value)}{flag}")
        else:
            words += [
                word
                for item in (value if isinstance(value, tuple) else [value])
                for word in (f"--{flag}", item)
            ]
    return printable(shlex.join(words))


def answer_table(
    data: str, values: Values, blank: R, question: Question[R], hints: Callable[[R], list[str]] = lambda _: []
) -> int:
    """Ask one question of a table, and do all that the flags ask with the answer."""
    budget = start(values, [data])
    outcome = solved(lambda b: read_table(data, budget=b, **table_values(values)), blank, question, budget)
    answer = outcome.latest
    try:
        _show(answer, values, hints(answer))
    finally:
        save_certificate(answer, values["certificate"])
    if answer.sample is not None and not outcome.interrupted:
        if values["plot"]:
            from consistency.render.plot import save_plot

            save_plot(answer, values["plot"])
        if values["report"]:
            from consistency.render.report import save_report

            saved = values["certificate"] if answer.certificate else None
            save_report(answer, values["report"], data=data, certificate=saved)
    return 130 if outcome.interrupted else exit_code(answer)


def _show(answer: Result, values: Values, hints: list[str]) -> None:
    document, paragraphs = answer_json(answer), [answer_text(answer)]
    hypothesis = getattr(answer, "hypothesis", None)
    if values.get("delta") is not None and hypothesis:
        from consistency.learning.generalisation import generalisation

        guarantee = generalisation(answer, values["delta"])
        document["generalisation"] = guarantee.as_json()
        paragraphs.append(str(guarantee))
    if hypothesis and hypothesis.text.count("\n") >= 20 and answer.rows:
        hints = [
            *hints,
            "A rule this long may only memorise the rows. `consistency learn` tests it on held-out ones.",
        ]
    written = None
    if values.get("language") and hypothesis:
        from consistency.render.languages import translate

        written, notices = translate(hypothesis, values["language"], values["dialect"])
        document["hypothesis"][values["language"]] = written
        warn(notices)
    heading = [] if answer.sample is None else [summary(answer.sample)]
    if values["as_json"]:
        echo_json(document)
    else:
        # With --as, the rule alone goes to standard output, for a pipe or a file.
        text = "\n\n".join(heading + paragraphs + ["\n".join(hints)] * bool(hints))
        click.echo(text, err=bool(values.get("language")))
        if written is not None:
            print(written, file=for_programs())
