from typing import Any

import click

from consistency.cli.check import CLASSES
from consistency.cli.options import rule_flags, solving_flags, table_flags


@click.command("repair", epilog=CLASSES)
@click.argument("data")
@click.option("--class", "name", required=True, metavar="SPEC", help="The class that should fit the rest.")
@solving_flags
@rule_flags
@table_flags
def command(data: str, name: str, **values: Any) -> int:
    """Find the fewest rows to drop so that a member fits.

    At the time limit or on Ctrl-C it gives the best rule so far and a proved lower bound.
    Exit: 0 optimum proved, 3 a gap remains.
    """
    from consistency.answers import Repair
    from consistency.classes import registry
    from consistency.cli.solving import answer_table
    from consistency.questions.repair import repairs

    spec = registry.concept_class(name)
    return answer_table(data, values, Repair(concept_class=spec.name), lambda s, b: repairs(s, spec, b))
