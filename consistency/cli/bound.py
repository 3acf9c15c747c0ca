from typing import Any

import click

from consistency.cli.options import json_flag


@click.command("bound")
@click.option("--class", "concept_class", metavar="SPEC", help="The class that the learner answers from.")
@click.option(
    "--features", type=int, metavar="D", help="How many: Boolean, or numeric for boxes and halfspaces."
)
@click.option("--size", type=int, metavar="H", help="A number of hypotheses, in place of a class.")
@click.option("--epsilon", type=float, metavar="E", help="The error to reach; gives the sample size.")
@click.option("--samples", type=int, metavar="N", help="The sample size; gives the error.")
@click.option("--delta", type=float, default=0.05, show_default=True, help="The chance that the bound fails.")
@click.option("--agnostic", is_flag=True, help="For the fewest-errors rule, against the best in the class.")
@click.option("--uniform", is_flag=True, help="For each member's risk, against its error on the sample.")
@json_flag
def command(as_json: bool, **values: Any) -> int:
    """How many examples does an error need, or what error do they give?

    Try: consistency bound --class 3-term-dnf --features 20 --epsilon 0.1
    """
    import json

    from consistency.learning import bound

    found = bound(**values)
    click.echo(json.dumps(found.as_json()) if as_json else str(found))
    return 0
