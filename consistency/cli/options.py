"""Flags that several commands share, each declared once."""

import os
import textwrap
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

from consistency.core.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])
Values = dict[str, Any]

_TABLE = {
    "label": click.option(
        "--label", metavar="COLUMN", help="The label column: a name, a position, first or last."
    ),
    "positive": click.option(
        "--positive", multiple=True, metavar="LABEL", help="A positive label; repeatable."
    ),
    "negative": click.option(
        "--negative", multiple=True, metavar="LABEL", help="Keep only the labels named; repeatable."
    ),
    "ignore": click.option(
        "--ignore", multiple=True, metavar="COLUMNS", help="Columns to leave out, with commas between."
    ),
    "categorical": click.option(
        "--categorical", multiple=True, metavar="COLUMNS", help="Columns whose numbers are codes."
    ),
    "missing": click.option(
        "--missing", metavar="keep|drop|error", help="What to do with rows that have a missing cell."
    ),
    "na": click.option(
        "--na", multiple=True, metavar="MARKS", help="Marks for a missing cell, in place of the usual ones."
    ),
    "header": click.option(
        "--header/--no-header", default=None, help="Whether the first row names the columns."
    ),
    "delimiter": click.option(
        "--delimiter", metavar="CHAR", help="What separates cells: a character, tab or space."
    ),
    "decimal": click.option("--decimal", metavar=".|,", help="The decimal mark."),
    "date_order": click.option("--date-order", metavar="dmy|mdy", help="How to read 03/04/2024."),
    "skip": click.option(
        "--skip", multiple=True, metavar="LINES", help="Lines of the file to leave out, as in 1-3,90."
    ),
    "encoding": click.option("--encoding", metavar="NAME", help="The text encoding."),
    "sheet": click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    "format": click.option("--format", metavar="NAME", help="csv, xlsx, parquet, arff, libsvm or pla."),
}
json_flag = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
seed_flag = click.option("--seed", type=int, default=0, help="Seed for the random choices.")
time_limit_flag = click.option(
    "--time-limit", type=float, default=60, metavar="SECONDS", show_default=True, help="0 for none."
)
_SOLVING = [
    time_limit_flag,
    click.option("--certificate", metavar="FILE", help="Save the certificate; .gz compresses it."),
    json_flag,
    seed_flag,
    click.option("--sat-solver", metavar="NAME", help="Any solver of python-sat, in place of CaDiCaL."),
    click.option("--lp-solver", metavar="NAME", help="Any solver that PuLP has, in place of HiGHS."),
    click.option("--plot", metavar="FILE", help="Draw the answer, as .png, .svg or .pdf."),
    click.option("--report", metavar="FILE.html", help="Write the answer as one self-contained page."),
]
_RULE = [
    click.option(
        "--delta", type=float, help="Say that rows are independent draws, and bound the error on new ones."
    ),
    click.option(
        "--as",
        "language",
        type=click.Choice(["pandas", "sql", "latex"]),
        help="Print only the rule, in this form.",
    ),
    click.option(
        "--dialect", type=click.Choice(["sqlite", "postgres", "duckdb"]), help="The database for --as sql."
    ),
]


def _all_of(options: Iterable[Callable[[Any], Any]]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(list(options)):
            function = option(function)
        return function

    return decorate


table_flags = _all_of(list(_TABLE.values()))
solving_flags = _all_of(_SOLVING)
rule_flags = _all_of(_RULE)


class ClassCommand(click.Command):
    """A command whose help ends in the classes and the examples. They are loaded only for that."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from consistency.tables import EXAMPLES
        from consistency.verifier.classes import CLASSES

        lists = {
            "Classes (any k, as in 3-term-dnf)": CLASSES.makers,
            "Examples": [f"example:{e}" for e in EXAMPLES],
        }
        for title, names in lists.items():
            lines = textwrap.wrap("  ".join(names), formatter.width - 2, break_on_hyphens=False)
            with formatter.section(title):
                formatter.write_text("\n".join(["\b", *lines]))


def table_values(values: Values) -> Values:
    """The table flags that were given, as keyword arguments for `read_table`."""
    return {name: values[name] for name in _TABLE if values.get(name) not in (None, ())}


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str]) -> None:
    """Refuse, before any work is done, a path that cannot be written or would overwrite something needed."""
    taken = [Path("/dev/stdin" if name == "-" else name) for name in inputs]
    for path in (Path(name) for name in outputs if name is not None):
        if os.path.isdir(path) or not os.path.isdir(path.parent):
            raise InputError(f"Cannot write {path}: it must be a file in a folder that exists.")
        for other in taken:
            linked = os.path.isfile(path) and os.path.isfile(other) and path.samefile(other)
            if linked or os.path.realpath(path) == os.path.realpath(other):
                raise InputError(
                    f"{path} is already this command's input or another output. Choose another path."
                )
        taken.append(path)
