from functools import partial
from typing import Any

import click

import consistency
from consistency.cli.options import (
    ClassCommand,
    all_labels_flag,
    flagged_flag,
    rule_flags,
    solving_flags,
    table_flags,
)


@click.command("repair", cls=ClassCommand)
@click.argument("data")
@click.option("--class", "name", required=True, metavar="SPEC", help="The class that should fit the rest.")
@flagged_flag
@all_labels_flag
@solving_flags
@rule_flags
@table_flags
def command(data: str, name: str, **values: Any) -> int:
    """Find the fewest rows to drop so that a member fits.

    At the time limit or on Ctrl-C it gives the best rule so far and a proved lower bound.
    Exit: 0 optimum proved, 3 a gap remains.
    """
    from consistency.cli.solving import answer_table

    question = partial(consistency.repair, concept_class=name, flagged=bool(values["flagged"]))
    return answer_table(question, data, values)
