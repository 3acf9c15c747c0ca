from typing import Any

import click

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
    from consistency.answers import Separation
    from consistency.classes.halfspace import Halfspaces
    from consistency.cli.solving import answer_table
    from consistency.questions.separation import diagnosis

    blank = Separation(concept_class=Halfspaces(intercept).name)
    return answer_table(data, values, blank, lambda s, b: iter([diagnosis(s, intercept, b)]))
