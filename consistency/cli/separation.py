from functools import partial
from typing import Any

import click

import consistency
from consistency.cli.options import solving_flags, table_flags


@click.command("separation")
@click.argument("data")
@click.option("--intercept/--no-intercept", default=True, help="Whether the model has an intercept.")
@solving_flags
@table_flags
def command(data: str, intercept: bool, **values: Any) -> int:
    """Diagnose separation for a logistic regression.

    The verdict is complete, quasi-complete or overlap. Exit: 0 overlap, 1 separated, 3 unknown.
    """
    from consistency.cli.solving import answer_table

    return answer_table(partial(consistency.separation, intercept=intercept), data, values)
