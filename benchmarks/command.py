"""`consistency bench`."""

import importlib.util
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from consistency.core.errors import InputError, printable

from .builtin import MODULES, builtin

if TYPE_CHECKING:
    from .suite import Suite


@click.command("bench", epilog="\b\nBuilt-in suites:\n  " + "  ".join(MODULES))
@click.argument("name", metavar="SUITE")
@click.option("--out", metavar="DIR", help="The folder for records and reports. Default: bench-SUITE.")
@click.option("--full", is_flag=True, help="The long form of a built-in suite.")
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    metavar="DIR",
    help="Take the questions from this folder.",
)
@click.option(
    "--only", multiple=True, metavar="TEXT", help="Run what has this in group/instance; repeatable."
)
@click.option("--method", multiple=True, metavar="NAME", help="Run only this method; repeatable.")
@click.option("--time-limit", type=float, metavar="SECONDS", help="For each run, in place of the suite's.")
@click.option("--again", is_flag=True, help="Measure the chosen runs anew, replacing their records.")
@click.option("--list", "listed", is_flag=True, help="Show the chosen instances and methods, and run none.")
@click.option("--jobs", type=click.IntRange(1, 1024), default=1, metavar="N", help="Runs at a time.")
@click.option("--scheduler", metavar="ADDRESS", help="Send the runs to this Dask cluster.")
def command(name: str, **values: Any) -> int:
    """Run a benchmark suite, or resume it.

    SUITE is a built-in name or a TOML file. Exit: 0, or 1 if two answers disagree.
    """
    if os.name != "posix" or not importlib.util.find_spec("fcntl"):
        raise InputError("`bench` needs process groups and file locks. Run it on Linux or macOS, or in WSL.")
    if values["scheduler"] and values["jobs"] > 1:
        raise InputError("With --scheduler the cluster sets how many runs go at a time. Leave out --jobs.")
    from . import progress, runner

    suite = _suite(name, values["full"], values["data"], values["time_limit"])
    runs = runner.select(suite, values["only"], values["method"])
    chosen: dict[tuple[str, str], dict[str, None]] = {}
    for run in runs:
        chosen.setdefault((run.group, run.instance.name), {})[run.method.name] = None
    if values["listed"]:
        for (group, instance), methods in chosen.items():
            click.echo(printable(f"{group}/{instance}: {', '.join(methods)}"))
        return 0
    folder = Path(values["out"] or f"bench-{suite.name}")
    with progress.shown(len(runs)) as advance:
        options = {option: values[option] for option in ("jobs", "scheduler", "again")}
        by_key = {record.key: record for record in runner.complete(runs, folder, progress=advance, **options)}

    # These are imported late, since a run's peak memory is never measured as lower than the runner's.
    from .report import write_all
    from .summary import summarise, summary_text

    records = [by_key[run.key] for run in suite.runs() if run.key in by_key]
    summary = summarise(suite, [record for record in records if (record.group, record.instance) in chosen])
    click.echo(summary_text(summary))
    click.echo(printable(f"Report: {write_all(suite, records, folder)}"))
    return 1 if summary.disagreements else 0


def _suite(name: str, full: bool, data: Path | None, time_limit: float | None) -> "Suite":
    from .suite_file import checked_limit, read_suite

    if not name.lower().endswith(".toml"):
        suite = builtin(name, full, data)
    elif full:
        raise InputError("--full is for built-in suites. A TOML file has only one form.")
    else:
        suite = read_suite(Path(name), data)
    if time_limit is None:
        return suite
    return replace(suite, groups=[replace(g, time_limit=checked_limit(time_limit)) for g in suite.groups])
