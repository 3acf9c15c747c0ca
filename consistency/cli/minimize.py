from functools import partial
from typing import Any

import click

import consistency
from consistency.cli.options import ClassCommand, rule_flags, solving_flags, table_flags


@click.command("minimize", cls=ClassCommand)
@click.argument("data")
@click.option(
    "--class", "name", required=True, metavar="FAMILY", help="A class without its k, as in term-dnf."
)
@click.option(
    "--max-errors", metavar="N|P%", help="Let the rule be wrong on so many rows, or so much weight."
)
@solving_flags
@rule_flags
@table_flags
def command(data: str, name: str, max_errors: str | None, **values: Any) -> int:
    """Find the smallest k that fits.

    At the time limit or on Ctrl-C it gives the best rule so far and a proved lower bound.
    Exit: 0 optimum proved, 1 no size fits, 3 a gap remains.
    """
    from consistency.cli.solving import answer_table

    return answer_table(
        partial(consistency.minimize, concept_class=name, max_errors=max_errors), data, values
    )
