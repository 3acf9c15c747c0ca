"""An answer as one self-contained HTML page, or as a fragment for a notebook."""

import base64
import os
import shlex
from functools import cache
from typing import Any

import jinja2

from consistency.core import RELEASE, files
from consistency.core.errors import printable, without_password
from consistency.core.sample import Sample
from consistency.render.findings import Findings, Section, Showable
from consistency.render.report_parts import column_table, coverage, sections_of
from consistency.render.rows import MOST_ROWS, choices_text, summary
from consistency.render.rule_lines import rule_heading, rule_lines

PAGE_ROWS = 200
_YES, _OPEN, _NO = "#0072B2", "#666", "#B34700"
_COLOURS = dict.fromkeys(("CONSISTENT", "OPTIMAL", "OVERLAP", "EXACT", "NEAR", "FOLLOWS"), _YES)
_COLOURS |= dict.fromkeys(("GAP", "UNKNOWN", "PARTIAL"), _OPEN)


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


def _render(template: str, found: Findings, sections: list[Section], **more: Any) -> str:
    table = "" if found.sample is None else summary(found.sample)
    facts = {"verdict": found.verdict, "sentence": found.sentence, "colour": _COLOURS.get(found.verdict, _NO)}
    return _templates().get_template(template).render(facts, summary=table, sections=sections, **more)


def fragment(found: Findings) -> str:
    """The verdict with its rule or its witness. It draws nothing and evaluates no rule."""
    sections = []
    if found.sample is not None:
        sections = sections_of(found, found.sample, MOST_ROWS, whole=False)
    elif found.rule:
        heading = rule_heading(found.rule, exact=not found.drop_rows)
        sections = [Section("Rule", code=[heading, *rule_lines(found.rule)])]
    return _render("report_answer.html", found, sections, plot="")


def save_report(
    answer: Showable,
    path: files.PathLike,
    *,
    data: files.PathLike = "DATA",
    certificate: files.PathLike | None = None,
) -> None:
    """Write an answer as one HTML page, with no scripts and no links to other files.

    Parameters
    ----------
    answer : Answer, Survey, Minimum, Repair, Audit, Evaluation or Separation
        What a question returned.
    path : path
        The file to write.
    data, certificate : path, optional
        The paths to show in the command that verifies the answer.

    Returns
    -------
    None
        The file is written whole or not at all.

    Raises
    ------
    InputError
        If the file cannot be written.

    Examples
    --------
    >>> from consistency import check
    >>> save_report(check("example:xor", "halfspace"), "xor.html", data="example:xor")
    """
    from consistency.render.plot import picture

    found, sections, plot = answer.findings(), [], ""
    is_plain = found.sections and not found.trade_off  # It is about no class, so it has no plot and no proof.
    if (sample := found.sample) is not None:
        sections = sections_of(found, sample, PAGE_ROWS, whole=True)
        if found.rule and not sample.origin.whole:
            sections.append(coverage(found.rule, sample))
        sections.append(_reading(sample))
        plot = "" if is_plain else base64.b64encode(picture(found, "svg")).decode()
    sections += [] if is_plain else [_verifying(found, data, certificate)]
    files.write(path, _render("report.html", found, sections, plot=plot, version=RELEASE))


def _reading(sample: Sample) -> Section:
    table, note = column_table(sample)
    choices = choices_text(sample.origin.options, ": ")
    text = " ".join(f"Warning: {warning}" for warning in sample.origin.warnings)
    if sample.origin.whole:
        text = f"The values are those of {len(sample):,} rows that were fetched. {text}"
        return Section("How the table was read", text, choices, table, note)
    return Section("How the table was read", text, [*choices, f"digest: {sample.digest}"], table, note)


def _verifying(found: Findings, data: files.PathLike, certificate: files.PathLike | None) -> Section:
    title = "Verify it"
    if not found.proved:
        return Section(title, "Nothing was proved, so there is nothing to verify.")
    if found.sample is not None and found.sample.origin.whole:
        text = (
            "The table stayed in its engine. `verify` checks a refutation or a lower bound against the "
            "rows that --witness saves, and `evaluate` counts the errors of a certificate's rule again."
        )
        return Section(title, text)
    text = "This checks the certificate against the table, with no solver:"
    if certificate is None:
        single = "one --class and " if found.table else ""
        text = f"No certificate was saved. Ask again with {single}--certificate answer.json, then run:"
    paths = [os.fspath(certificate or "answer.json"), without_password(os.fspath(data))]
    ends_flags = ["--"] if any(name.startswith("-") and name != "-" for name in paths) else []
    return Section(title, text, [shlex.join(["consistency", "verify", *ends_flags, *paths])])
