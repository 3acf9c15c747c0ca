from functools import partial
from typing import Any

import click

import consistency
from consistency.cli.options import all_labels_flag, solving_flags, table_flags


@click.command("separation")
@click.argument("data")
@click.option("--intercept/--no-intercept", default=True, help="Whether the model has an intercept.")
@click.option("--formula", metavar="TEXT", help='The model, as in "y ~ a * b + log(c)".')
@click.option("--successes", metavar="COLUMN", help="Counts in place of a label, with one of the next two.")
@click.option("--failures", metavar="COLUMN", help="The other outcome's counts.")
@click.option("--trials", metavar="COLUMN", help="The counts of both outcomes together.")
@all_labels_flag
@solving_flags
@table_flags
def command(data: str, **values: Any) -> int:
    """Diagnose separation for a logistic regression.

    The verdict is complete, quasi-complete or overlap. Exit: 0 overlap, 1 separated, 3 unknown.
    """
    from consistency.cli.solving import answer_table

    model = {name: values[name] for name in ("intercept", "formula", "successes", "failures", "trials")}
    return answer_table(partial(consistency.separation, **model), data, values)
