import json
from functools import partial
from typing import Any

import click

import consistency
from consistency.cli.options import (
    SectionedCommand,
    all_labels_flag,
    check_outputs,
    dialect_flag,
    flagged_flag,
    json_flag,
    report_flag,
    seed_flag,
    table_flags,
    table_values,
    time_limit_flag,
)
from consistency.cli.streams import INTERRUPTED


@click.command("evaluate", cls=SectionedCommand)
@click.argument("data")
@click.option("--rule", required=True, metavar="RULE", help="SQL text, a .sql file, or a certificate.")
@click.option("--max-errors", metavar="N|P%", help="The errors to allow, by weight. Default: none.")
@click.option("--explain", is_flag=True, help="Look for a short rule that describes the wrong rows.")
@dialect_flag
@flagged_flag
@report_flag
@json_flag
@time_limit_flag
@seed_flag
@all_labels_flag
@table_flags
def command(data: str, rule: str, **values: Any) -> int:
    """Does the table follow your own rule?

    The SQL is a condition that selects the positive rows, or a CASE that gives the label. It is parsed, and
    never run. The time limit is for --explain, and for a table in place. Exit: 0 within --max-errors, 1 more
    errors than that, 3 not counted in time.
    """
    from consistency.cli.watchdog import watch
    from consistency.core.budget import Budget

    check_outputs([values["flagged"], values["report"]], [data, rule])
    own = {name: values[name] for name in ("max_errors", "explain", "dialect", "time_limit", "seed")}
    question = partial(consistency.evaluate, data, rule=rule, **own, **table_values(values))
    answer, interrupted = watch(lambda budget: question(budget=budget), Budget())
    try:
        click.echo(
            json.dumps(answer.as_json())
            if values["as_json"]
            else f"{answer.table_summary()}\n\n{answer}".lstrip("\n")
        )
    finally:
        if values["flagged"]:
            answer.save_flagged(values["flagged"])
    if values["report"]:
        from consistency.render.report import save_report

        save_report(answer, values["report"])
    return INTERRUPTED if interrupted else answer.exit_code
