import json
from typing import Any

import click

from consistency.cli.options import (
    SectionedCommand,
    fold_flags,
    json_flag,
    seed_flag,
    table_flags,
    table_values,
    time_limit_flag,
)
from consistency.cli.streams import INTERRUPTED

LEARNERS = """\b
Learners:
  proper         a member of --class that fits, as `check` finds it
  fewest-errors  the member of --class that errs least, as `repair` finds it
  improper       a k-cnf for k-term-dnf, or a k-dnf for k-clause-cnf, by elimination
  elimination    online, for conjunction (the default), disjunction, k-cnf and k-dnf
  halving        online, for a class small enough to list; conjunction by default
  perceptron     online, for halfspace (the default) and homogeneous-halfspace"""


@click.command("learn", cls=SectionedCommand, epilog=LEARNERS)
@click.argument("data")
@click.option(
    "--learner", default="proper", show_default=True, metavar="NAME", help="One of the learners below."
)
@click.option("--class", "name", metavar="SPEC", help="The class to learn.")
@click.option(
    "--holdout", type=float, default=0.2, show_default=True, help="The fraction of rows to test on."
)
@click.option(
    "--passes", type=int, default=100, show_default=True, help="The most that the Perceptron makes."
)
@click.option(
    "--delta", type=float, help="One minus the confidence (0.05); adds a bound from the training rows."
)
@fold_flags
@time_limit_flag
@json_flag
@seed_flag
@table_flags
def command(data: str, learner: str, name: str | None, **values: Any) -> int:
    """Learn a rule from some rows, and measure its error on the others.

    Exit: 0 the rule fits the training rows, 1 no member of the class does, 3 unknown. The fewest-errors
    learner exits with 0 whenever it has a rule.
    """
    from consistency import learning
    from consistency.cli.watchdog import watch
    from consistency.questions.settings import budget_for

    settings = {key: values[key] for key in ("holdout", "delta", "passes", "group", "time")} | table_values(
        values
    )
    found, interrupted = watch(
        lambda budget: learning.learn(data, concept_class=name, learner=learner, budget=budget, **settings),
        budget_for(values["time_limit"], values["seed"]),
        # A rule of a million clauses is slow to write out, so that happens on the clock too.
        prepare=lambda state: values["as_json"] and state.hypothesis and state.hypothesis.as_json(),
    )
    paragraphs = [found.table_summary(), str(found)]
    if learner == "proper" and found.verdict == "inconsistent":
        paragraphs.append("For noisy data, use --learner fewest-errors.")
    click.echo(json.dumps(found.as_json()) if values["as_json"] else "\n\n".join(filter(None, paragraphs)))
    return INTERRUPTED if interrupted else found.exit_code
