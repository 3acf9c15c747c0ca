"""An answer as one self-contained HTML page, or as a fragment for a notebook."""

import base64
import json
import os
import shlex
from functools import cache
from typing import Any

import jinja2

from consistency import __version__
from consistency.answers import Result, Survey
from consistency.core import files
from consistency.core.errors import printable
from consistency.core.sample import Sample
from consistency.render.report_parts import Section, column_table, coverage, findings, representative
from consistency.render.rows import MOST_ROWS, summary
from consistency.render.text import headline

PAGE_ROWS = 200
_COLOURS = {
    "CONSISTENT": "#0072B2",
    "OPTIMAL": "#0072B2",
    "OVERLAP": "#0072B2",
    "GAP": "#666",
    "UNKNOWN": "#666",
}


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("consistency.render", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _render(template: str, answer: Result, sections: list[Section], **more: Any) -> str:
    verdict, sentence = headline(answer)
    table = "" if answer.sample is None else summary(answer.sample)
    facts = {"verdict": verdict, "sentence": sentence, "colour": _COLOURS.get(verdict, "#B34700")}
    return _templates().get_template(template).render(facts, summary=table, sections=sections, **more)


def fragment(answer: Result) -> str:
    """The verdict with its rule or its witness. It draws nothing and evaluates no rule."""
    sections = [] if answer.sample is None else findings(answer, answer.sample, MOST_ROWS)
    return _render("report_answer.html", answer, sections, plot="")


def save_report(
    answer: Result,
    path: files.PathLike,
    *,
    data: files.PathLike = "DATA",
    certificate: files.PathLike | None = None,
) -> None:
    """`data` and `certificate` are the paths for the command that verifies the answer."""
    from consistency.render.plot import picture

    sample, sections, plot = answer.sample, [], ""
    if sample is not None:
        sections = findings(answer, sample, PAGE_ROWS)
        if hypothesis := getattr(representative(answer), "hypothesis", None):
            sections.append(coverage(hypothesis, sample))
        sections.append(_reading(sample))
        plot = base64.b64encode(picture(answer, "svg")).decode()
    sections.append(_verifying(answer, data, certificate))
    files.write(path, _render("report.html", answer, sections, plot=plot, version=__version__))


def _reading(sample: Sample) -> Section:
    table, note = column_table(sample)
    choices = [
        f"{key}: {json.dumps(value, ensure_ascii=False, default=str)}"
        for key, value in sample.origin.options.items()
        if value not in (None, [], ())
    ]
    text = " ".join(f"Warning: {warning}" for warning in sample.origin.warnings)
    return Section("How the table was read", text, [*choices, f"digest: {sample.digest}"], table, note)


def _verifying(answer: Result, data: files.PathLike, certificate: files.PathLike | None) -> Section:
    title = "Verify it"
    if representative(answer).certificate is None:
        return Section(title, "Nothing was proved, so there is nothing to verify.")
    text = "This checks the certificate against the table, with no solver:"
    if certificate is None:
        single = "one --class and " * isinstance(answer, Survey)
        text = f"No certificate was saved. Ask again with {single}--certificate answer.json, then run:"
    paths = [os.fspath(certificate or "answer.json"), os.fspath(data)]
    ends_flags = ["--"] * any(name.startswith("-") and name != "-" for name in paths)
    return Section(title, text, [shlex.join(["consistency", "verify", *ends_flags, *paths])])
