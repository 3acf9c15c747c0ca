"""What every solving command does around its public function: watch the clock, print, save, and exit."""

import json
import os
import shlex
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeGuard

import click

from consistency.answers import Answer, Audit, Hypothesis, Repair, Result, Survey
from consistency.answers.results import OPEN
from consistency.cli.options import Values, check_outputs, table_values
from consistency.cli.streams import INTERRUPTED, for_programs
from consistency.cli.watchdog import watch
from consistency.core.budget import Budget
from consistency.core.errors import InputError, printable, warn, without_password
from consistency.flags import flag_words
from consistency.questions.certifying import R
from consistency.questions.settings import budget_for

if TYPE_CHECKING:
    from consistency.learning.generalisation import Generalisation

_DIALECTS = {"duckdb": "duckdb", "postgresql": "postgres"}  # A rule for a database is written for that one.


class _Screen:
    """The text of an answer, whose opening may be shown before the rest is known."""

    def __init__(self, values: Values) -> None:
        # With --as or --json, standard output is for a pipe or a file.
        self._is_aside = bool(values.get("language") or values["as_json"])
        self._is_silent = values["as_json"] and not sys.stderr.isatty()
        self._shown = ""

    def early(self, answer: Result) -> Callable[[], None] | None:
        if self._shown or self._is_silent or answer.whole or not _has_finding(answer):
            return None
        return lambda: self.extend_to(f"{answer.table_summary()}\n\n{answer.opening()}")

    def extend_to(self, text: str) -> None:
        """Show what this text adds, or else all of it again."""
        if text != self._shown:
            is_continued = not self._shown or text.startswith(f"{self._shown}\n")
            again = f"\nThe proofs found a better rule, so the answer is now this.\n\n{text}"
            click.echo(text.removeprefix(f"{self._shown}\n") if is_continued else again, err=self._is_aside)
        self._shown = text


def _has_finding(answer: Result) -> TypeGuard[Audit]:
    return isinstance(answer, Audit) and answer.finding != "unknown"


def start(values: Values, inputs: Sequence[str], more_outputs: Sequence[str | None] = ()) -> Budget:
    """Check the solving flags, so that a mistake costs no solve, and start the clock."""
    check_outputs([values["certificate"], values["plot"], values["report"], *more_outputs], inputs)
    if values.get("delta") is not None and not 0 < values["delta"] < 1:
        raise InputError("--delta is a probability between 0 and 1, such as 0.05.")
    if values.get("delta") is not None and (values["weight"] is not None or values["class_weight"]):
        raise InputError("--delta takes no weights, since its bound is for rows that count alike.")
    if values.get("delta") is not None and values.get("all_labels"):
        raise InputError("--delta is for two sides. Leave out --all-labels, and give --positive.")
    if values.get("dialect") and values["language"] != "sql":
        raise InputError("--dialect is for SQL. Add --as sql.")
    if values["plot"] and not values["plot"].lower().endswith((".png", ".svg", ".pdf")):
        raise InputError("--plot needs a name that ends in .png, .svg or .pdf.")
    return budget_for(values["time_limit"], values["seed"], values["sat_solver"], values["lp_solver"])


def answer_table(
    function: Callable[..., R], data: str, values: Values, hints: Callable[[R], list[str]] = lambda _: []
) -> int:
    """Ask one question of a table, and do all that the flags ask with the answer."""
    question = partial(function, data, **table_values(values))
    screen, budget = _Screen(values), start(values, [data], [values.get("flagged"), values.get("witness")])
    answer, interrupted = watch(lambda budget: question(budget=budget), budget, early=screen.early)
    try:
        _show(answer, data, values, hints(answer), screen)
    finally:
        save_certificate(answer, values["certificate"])
        if values.get("witness") and isinstance(answer, Answer):
            answer.save_witness(values["witness"])
        elif values["certificate"] and isinstance(answer, Answer) and answer.witness_csv:
            warn(["The certificate is about the witness rows. To verify it, save those too, with --witness."])
        if values.get("flagged") and isinstance(answer, Audit | Repair):
            answer.save_flagged(values["flagged"])
    if answer.sample is not None and (not interrupted or _has_finding(answer)):
        if values["plot"]:
            from consistency.render.plot import save_plot

            save_plot(answer, values["plot"])
        save_report(answer, values, data)
    return INTERRUPTED if interrupted else answer.exit_code


def save_certificate(answer: Result, path: str | None) -> None:
    if path and answer.certificate:
        answer.certificate.save(path)
    elif path:
        warn([f"Nothing was proved, so {path} was not written."])


def save_report(answer: Result, values: Values, data: str) -> None:
    if values["report"]:
        from consistency.render import report

        saved = values["certificate"] if answer.certificate else None
        report.save_report(answer, values["report"], data=data, certificate=saved)


def longer_hint(answer: Result) -> list[str]:
    """Advice to allow more time, unless the cause was a solver that died or a limit on size."""
    parts = answer.results if isinstance(answer, Survey) else [answer]
    timed_out = answer.exit_code == OPEN and any("time limit" in (part.reason or "") for part in parts)
    return ["Give it longer with --time-limit, or 0 for no limit."] if timed_out else []


def follow_up(command: str, data: str, values: Values, *more: str) -> str:
    """Another command on the same table, read the same way."""
    flags = (word for flag in table_values(values).items() for word in flag_words(*flag))
    return command_line(command, data, *more, *flags)


def command_line(*words: str) -> str:
    """A `consistency` command, quoted for a shell."""
    return printable(shlex.join(["consistency", *map(without_password, words)]))


def _risk_bound(answer: Result, data: str, values: Values) -> "Generalisation":
    """The bound of --delta.

    A column that the flags left out may name subjects, so the file is read for it.
    """
    from consistency.learning.generalisation import risk_bound
    from consistency.questions.holding_out import Reader

    if not (values["ignore"] or values["columns"]) or not os.path.isfile(data):
        return risk_bound(answer, values["delta"])
    reader = Reader(sets_ids_aside=False)
    reader(data, budget=Budget(), **table_values(values))
    return risk_bound(answer, values["delta"], reader.prepared.dependence)


def _show(answer: Result, data: str, values: Values, hints: list[str], screen: _Screen) -> None:
    document, paragraphs, code = answer.as_json(), [answer.table_summary(), str(answer)], None
    rule = answer.findings().rule
    if isinstance(rule, Hypothesis):
        if values.get("delta") is not None and answer.whole:
            warn(["--delta must see whether the rows are independent, so it gives no bound in place."])
        elif values.get("delta") is not None:
            bound = _risk_bound(answer, data, values)
            document["generalisation"] = bound.as_json()
            paragraphs.append(str(bound))
        if language := values.get("language"):
            engine = answer.sample.origin.engine if answer.sample is not None else ""
            own = _DIALECTS.get(engine) if language == "sql" else None
            code = document["hypothesis"][language] = rule.translated(language, values["dialect"] or own)
    if values["as_json"]:
        click.echo(json.dumps(document))
        return
    screen.extend_to("\n\n".join(filter(None, [*paragraphs, "\n".join(hints)])))
    if code is not None:
        print(code, file=for_programs())


def audit_hint(data: str, values: Values, answer: Result) -> list[str]:
    """Advice to run `audit`. A sparse table gets none, since an audit would have to make it dense."""
    if answer.sample is None or answer.sample.is_sparse:
        return []
    return [f"How far the label is from a simple rule: {follow_up('audit', data, values)}"]
