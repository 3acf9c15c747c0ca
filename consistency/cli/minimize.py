from functools import partial
from typing import Any

import click

import consistency
from consistency.cli.options import (
    ClassCommand,
    all_labels_flag,
    rule_flags,
    solving_flags,
    table_flags,
    witness_flag,
)


@click.command("minimize", cls=ClassCommand)
@click.argument("data")
@click.option(
    "--class", "name", required=True, metavar="FAMILY", help="A class without its k, as in term-dnf."
)
@click.option(
    "--max-errors", metavar="N|P%", help="Let the rule be wrong on so many rows, or so much weight."
)
@witness_flag
@all_labels_flag
@solving_flags
@rule_flags
@table_flags
def command(data: str, name: str, max_errors: str | None, **values: Any) -> int:
    """Find the smallest k that fits.

    At the time limit or on Ctrl-C it gives the best rule so far and a proved lower bound.
    Exit: 0 optimum proved, 1 no size fits, 3 a gap remains.
    """
    from consistency.answers.lengths import LEAST_ROWS
    from consistency.cli.solving import answer_table, audit_hint

    def hints(answer: "consistency.Minimum") -> list[str]:
        refuted = answer.verdict == "inconsistent" and (answer.rows or 0) >= LEAST_ROWS
        return audit_hint(data, values, answer) if refuted or answer.memorising else []

    question = partial(
        consistency.minimize, family=name, max_errors=max_errors, witness=bool(values["witness"])
    )
    return answer_table(question, data, values, hints)
