from typing import Any

import click

from consistency.cli.options import json_flag, seed_flag, table_flags, table_values, time_limit_flag

LEARNERS = """\b
Learners:
  proper         a member of --class that fits, as `check` finds it
  fewest-errors  the member of --class that errs least, as `repair` finds it
  improper       a k-cnf for k-term-dnf, or a k-dnf for k-clause-cnf, by elimination
  elimination    online, for conjunction (the default), disjunction, k-cnf and k-dnf
  halving        online, for a class small enough to list; conjunction by default
  perceptron     online, for halfspace (the default) and homogeneous-halfspace"""


@click.command("learn", epilog=LEARNERS)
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
@time_limit_flag
@json_flag
@seed_flag
@table_flags
def command(data: str, learner: str, name: str | None, **values: Any) -> int:
    """Learn a rule from some rows, and measure its error on the others.

    Exit: 0 the rule fits the training rows, 1 no member of the class does, 3 unknown.
    """
    import json
    import time
    from collections.abc import Iterator
    from contextlib import suppress
    from dataclasses import replace

    from consistency.cli.solving import exit_code, warn
    from consistency.cli.watchdog import watch
    from consistency.core.budget import Budget
    from consistency.core.errors import OutOfTime
    from consistency.learning.experiment import Experiment, Learned
    from consistency.questions.asking import budget_for
    from consistency.render.rows import summary
    from consistency.tables import read_table

    experiment = Experiment.checked(learner, name, values["holdout"], values["delta"], values["passes"])
    began = time.monotonic()

    def written(found: Learned) -> tuple[Learned, str]:
        found = replace(found, seconds=time.monotonic() - began)
        if values["as_json"]:
            return found, json.dumps(found.as_json())
        return found, "\n\n".join([summary(found.sample), str(found)] if found.sample else [str(found)])

    def work(budget: Budget) -> Iterator[tuple[Learned, str]]:
        """A rule of a million clauses is slow to write out, so that happens on the clock too."""
        with suppress(OutOfTime):
            sample = read_table(data, budget=budget, **table_values(values))
            warn(sample.origin.warnings)
            yield replace(experiment.blank, sample=sample), ""
            budget.progress("learning")
            yield from map(written, experiment.results(sample, budget))

    outcome = watch(work, (experiment.blank, ""), budget_for(values["time_limit"], values["seed"]))
    found, text = outcome.latest
    why = "it was interrupted" if outcome.interrupted else "the time limit was reached"
    if not text:
        found, text = written(replace(found, reason=why))
    elif not outcome.finished:
        warn([f"This is the learner's last state before {why}."])
    click.echo(text)
    if learner == "proper" and exit_code(found) == 1 and not values["as_json"]:
        click.echo("\nFor noisy data, use --learner fewest-errors.")
    return 130 if outcome.interrupted else exit_code(found)
