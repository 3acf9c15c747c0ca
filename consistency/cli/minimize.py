from typing import Any

import click

from consistency.cli.options import rule_flags, solving_flags, table_flags


@click.command("minimize")
@click.argument("data")
@click.option(
    "--class",
    "name",
    required=True,
    metavar="FAMILY",
    help="term-dnf, clause-cnf, dnf, cnf or decision-list.",
)
@solving_flags
@rule_flags
@table_flags
def command(data: str, name: str, **values: Any) -> int:
    """Find the smallest k that fits.

    At the time limit or on Ctrl-C it gives the best rule so far and a proved lower bound.
    Exit: 0 optimum proved, 1 no size fits, 3 a gap remains.
    """
    from consistency.answers import Minimum
    from consistency.classes import registry
    from consistency.cli.solving import answer_table
    from consistency.questions.minimize import minima

    family = registry.family(name)
    return answer_table(data, values, Minimum(concept_class=family), lambda s, b: minima(s, family, b))
