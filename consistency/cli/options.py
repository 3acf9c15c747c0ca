"""Flags that several commands share, each declared once."""

import os
import textwrap
from collections.abc import Callable, Iterable
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

import click

from consistency.core.errors import InputError
from consistency.flags import FLAGS, Form, Section

F = TypeVar("F", bound=Callable[..., Any])
Values = dict[str, Any]

_SEARCH, _OUTPUT = "The search", "Output"


class _Option(click.Option):
    def __init__(self, *arguments: Any, section: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.section = section


def _option(section: str, *names: str, **settings: Any) -> Callable[[F], F]:
    return click.option(*names, cls=_Option, section=section, **settings)


def _all_of(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    """One decorator that does what these would, written one above the other."""
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


def _table_flag(keyword: str) -> Callable[[F], F]:
    name, flag = keyword.replace("_", "-"), FLAGS[keyword]
    if flag.form is Form.SWITCH:
        names = f"--{name}/--no-{name}" if flag.default is None else f"--{name}"
        return _option(flag.section, names, is_flag=True, default=None, help=flag.help)
    text = f"{flag.help} Repeatable." if flag.form.is_list and flag.section is Section.LABEL else flag.help
    return _option(flag.section, f"--{name}", multiple=flag.form.is_list, metavar=flag.placeholder, help=text)


_COUNTS = [keyword for keyword, flag in FLAGS.items() if flag.section is Section.MODEL]
table_flags = _all_of(*(_table_flag(keyword) for keyword in FLAGS if keyword not in (*_COUNTS, "all_labels")))
all_labels_flag = _all_of(_table_flag("all_labels"))
model_flags = _all_of(
    _option(Section.MODEL, "--formula", metavar="TEXT", help='The model, as in "y ~ a * b + log(c)".'),
    *map(_table_flag, _COUNTS),
)
json_flag = _option(_OUTPUT, "--json", "as_json", is_flag=True, help="Print one JSON object.")
seed_flag = _option(_SEARCH, "--seed", type=int, default=0, help="Seed for the random choices.")
time_limit_flag = _option(
    _SEARCH, "--time-limit", type=float, default=60, metavar="SECONDS", show_default=True, help="0 for none."
)
report_flag = _option(
    _OUTPUT, "--report", metavar="FILE.html", help="Write the answer as one self-contained page."
)
solving_flags = _all_of(
    time_limit_flag,
    _option(_OUTPUT, "--certificate", metavar="FILE", help="Save the certificate; .gz compresses it."),
    json_flag,
    seed_flag,
    _option(_SEARCH, "--sat-solver", metavar="NAME", help="Any solver of python-sat, in place of CaDiCaL."),
    _option(_SEARCH, "--lp-solver", metavar="NAME", help="Any solver that PuLP has, in place of HiGHS."),
    _option(_OUTPUT, "--plot", metavar="FILE", help="Draw the answer, as .png, .svg or .pdf."),
    report_flag,
)
_LANGUAGES = click.Choice(["pandas", "sql", "latex"])
_DIALECTS = click.Choice(["sqlite", "postgres", "duckdb"])
dialect_flag = click.option("--dialect", type=_DIALECTS, help="The database whose SQL the rule is in.")
language_flags = _all_of(
    _option(_OUTPUT, "--as", "language", type=_LANGUAGES, help="Print only the rule, in this form."),
    _option(_OUTPUT, "--dialect", type=_DIALECTS, help="The database for --as sql."),
)
_DELTA = "Bound the error on new rows, with this chance of failure."
rule_flags = _all_of(_option(_OUTPUT, "--delta", type=float, help=_DELTA), language_flags)
fold_flags = _all_of(
    click.option("--group", metavar="COLUMN", help="Hold out rows with the same value together, or none."),
    click.option("--time", metavar="COLUMN", help="Hold out contiguous spans of this column, or none."),
)
witness_flag = _option(
    _OUTPUT,
    "--witness",
    metavar="FILE.csv",
    help='Save the rows of a "no". The certificate is then about them.',
)
flagged_flag = _option(
    _OUTPUT, "--flagged", metavar="FILE.csv", help="Write the rule's wrong rows, for review in a spreadsheet."
)


class SectionedCommand(click.Command):
    """A command whose help lists its own options first, and then the shared ones under headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {s: [] for s in ("Options", _OUTPUT, _SEARCH, *Section)}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (entry := parameter.get_help_record(ctx)):
                sections[getattr(parameter, "section", "Options")].append(entry)
        for heading, entries in sections.items():
            if entries:
                with formatter.section(heading):
                    formatter.write_dl(entries)


class ClassCommand(SectionedCommand):
    """A command whose help ends in the classes and the examples. They are loaded only for that."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from consistency.tables.examples import EXAMPLES
        from consistency.verifier.classes import CLASSES

        examples = [f"example:{name}" for name in EXAMPLES]
        for title, names in (
            ("Classes (any k and w, as in 3-term-dnf)", CLASSES.makers),
            ("Examples", examples),
        ):
            lines = textwrap.wrap("  ".join(names), formatter.width - 2, break_on_hyphens=False)
            with formatter.section(title):
                formatter.write_text("\n".join(["\b", *lines]))


def model_values(values: Values) -> Values:
    return {name: values[name] for name in ("formula", *_COUNTS) if values[name] is not None}


def table_values(values: Values) -> Values:
    """The table flags that were given, as keyword arguments for `read_table`."""
    return {
        name: values[name] for name in FLAGS if name not in _COUNTS and values.get(name) not in (None, ())
    }


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str]) -> None:
    """Refuse, before any work is done, a path that cannot be written or would overwrite something needed."""
    taken = [Path("/dev/stdin" if name == "-" else name) for name in inputs]
    for path in (Path(name) for name in outputs if name is not None):
        if os.path.isdir(path) or not os.path.isdir(path.parent):
            raise InputError(f"Cannot write {path}: it must be a file in a folder that exists.")
        for other in taken:
            if (
                os.path.isdir(other)
                and path.suffix == ".csv"
                and path.resolve().is_relative_to(other.resolve())
            ):
                raise InputError(
                    f"{path} would become a part of the table in {other}. Choose another folder."
                )
            linked = os.path.isfile(path) and os.path.isfile(other) and path.samefile(other)
            if linked or os.path.realpath(path) == os.path.realpath(other):
                raise InputError(
                    f"{path} is already this command's input or another output. Choose another path."
                )
        taken.append(path)
