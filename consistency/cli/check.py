from functools import partial
from typing import Any

import click

import consistency
from consistency.cli.options import (
    ClassCommand,
    Values,
    all_labels_flag,
    rule_flags,
    solving_flags,
    table_flags,
    witness_flag,
)
from consistency.core.errors import InputError

_FOR_ONE_LABEL = ("language", "certificate", "plot", "report", "delta", "positive")


@click.command("check", cls=ClassCommand)
@click.argument("data")
@click.option(
    "--class", "classes", multiple=True, metavar="SPEC", help="A class; repeatable. Default: the usual ones."
)
@click.option("--each-label", is_flag=True, help="Ask for each label against the rest.")
@witness_flag
@all_labels_flag
@solving_flags
@rule_flags
@table_flags
def command(data: str, classes: tuple[str, ...], each_label: bool, **values: Any) -> int:
    """Does a member of the class fit every row?

    DATA is a file, a folder, a database, - for standard input, or an example. Exit: 0 consistent, 1
    inconsistent, 3 unknown.
    """
    from consistency.cli.solving import answer_table
    from consistency.questions.check import families_named

    listed = [name for some in classes for name in some.split(",")]
    names = [family.name for family in families_named(listed, bool(values["all_labels"]))]
    if each_label and (given := [key for key in _FOR_ONE_LABEL if values[key] not in (None, ())]):
        flag = "as" if given[0] == "language" else given[0]
        raise InputError(f"--{flag} is for one label. Drop --each-label, and name the label with --positive.")
    if values["certificate"] and len(names) > 1:
        raise InputError("--certificate needs a single class. Name one with --class.")
    asked = names if len(names) > 1 else names[0]
    question = partial(
        consistency.check, concept_class=asked, each_label=each_label, witness=bool(values["witness"])
    )
    if each_label:
        hint = "To see one label's rule or witness, use --positive LABEL in place of --each-label."
        return answer_table(question, data, values, lambda _: [hint])
    return answer_table(question, data, values, partial(_next_steps, data, classes, values))


def _next_steps(data: str, classes: tuple[str, ...], values: Values, answer: Any) -> list[str]:
    """After a "no", or a rule that memorises, the commands that are worth trying on the same table."""
    from consistency.answers.lengths import LEAST_ROWS
    from consistency.cli.solving import audit_hint, follow_up, longer_hint
    from consistency.core.evidence import CONTRADICTION
    from consistency.families import FAMILIES

    if answer.verdict != "inconsistent":
        return audit_hint(data, values, answer) if answer.memorising else longer_hint(answer)
    results: Any = answer.results if isinstance(answer, consistency.Survey) else [answer]
    families = [FAMILIES[result.concept_class] for result in results]
    linear = [family for family in families if family.intercept is not None]
    ideas = {"Fewest rows to drop": ["repair", "--class", [*linear, *families][0].name]}
    sized = [family.name.partition("-")[2] for family in families if family.name not in FAMILIES.plain]
    if (
        sized
        and results[0].certificate
        and results[0].certificate.evidence["refutation"]["kind"] != CONTRADICTION
    ):
        ideas["Smallest k that fits"] = ["minimize", "--class", min(sized, key=FAMILIES.position)]
    other = None if values["positive"] or values["negative"] else answer.sample.labels.predictions[0]
    if isinstance(other, str) and not all(family.closed_under_negation for family in families):
        chosen = [word for name in classes for word in ("--class", name)]
        ideas["A rule for the other label"] = ["check", *chosen, "--positive", other]
    if len(families) == len(linear) == 1:
        more = [] if linear[0].intercept else ["--no-intercept"]
        ideas["For logistic regression, a part may still separate"] = ["separation", *more]
    if answer.whole:
        ideas = {idea: words for idea, words in ideas.items() if words[0] in ("check", "minimize")}
    steps = [f"{idea}: {follow_up(verb, data, values, *more)}" for idea, (verb, *more) in ideas.items()]
    return audit_hint(data, values, answer) + steps if answer.rows >= LEAST_ROWS else steps
