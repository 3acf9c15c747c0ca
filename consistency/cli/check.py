from typing import Any

import click

from consistency.cli.options import rule_flags, solving_flags, table_flags

CLASSES = """\b
Classes (any k):
  conjunction  disjunction  monotone-conjunction  monotone-disjunction
  3-cnf  2-dnf  3-term-dnf  3-clause-cnf  2-decision-list
  halfspace  homogeneous-halfspace  box  parity
\b
Examples to try as DATA:
  example:tic-tac-toe  example:monk-1 (to -3)  example:xor  example:rectangle"""


@click.command("check", epilog=CLASSES)
@click.argument("data")
@click.option(
    "--class", "classes", multiple=True, metavar="SPEC", help="A class; repeatable. Default: the usual ones."
)
@click.option("--each-label", is_flag=True, help="Ask for each label against the rest.")
@solving_flags
@rule_flags
@table_flags
def command(data: str, classes: tuple[str, ...], each_label: bool, **values: Any) -> int:
    """Does a member of the class fit every row?

    DATA is a file, - for standard input, or an example. Exit: 0 consistent, 1 inconsistent, 3 unknown.
    """
    from consistency.answers import Answer, Survey, Verdict
    from consistency.classes.base import CONTRADICTION
    from consistency.cli.solving import answer_table, follow_up, longer_hint
    from consistency.core.errors import InputError
    from consistency.questions import check

    specs = check.classes_named([name for listed in classes for name in listed.split(",")])
    if each_label:
        from consistency.cli.each_label import answer_each_label

        return answer_each_label(data, specs, values)

    def hints(answer: Answer | Survey) -> list[str]:
        if answer.verdict is not Verdict.INCONSISTENT:
            return longer_hint(answer)
        results = answer.results if isinstance(answer, Survey) else (answer,)
        names = [result.concept_class for result in results]
        ideas = {
            "Fewest rows to drop": ["repair", "--class", "halfspace" if "halfspace" in names else names[0]]
        }
        sized = [name for name in ("3-term-dnf", *names) if name in names and name[0].isdigit()]
        evidence = results[0].certificate.evidence if results[0].certificate else {}
        if sized and evidence["refutation"]["kind"] != CONTRADICTION:
            ideas["Smallest k that fits"] = ["minimize", "--class", sized[0].split("-", 1)[1]]
        labels = answer.sample.labels if answer.sample else None
        guessed = labels and not values["positive"] and not values["negative"] and labels.predictions[0]
        if isinstance(guessed, str) and not all(
            name.endswith(("halfspace", "list", "parity")) for name in names
        ):
            chosen = [word for name in classes for word in ("--class", name)]
            ideas["A rule for the other label"] = ["check", *chosen, "--positive", guessed]
        if names in (["halfspace"], ["homogeneous-halfspace"]):
            more = ["--no-intercept"] * (names != ["halfspace"])
            ideas["For logistic regression, a part may still separate"] = ["separation", *more]
        return [f"{idea}: {follow_up(verb, data, values, *more)}" for idea, (verb, *more) in ideas.items()]

    if len(specs) == 1:
        blank = Answer(concept_class=specs[0].name)
        return answer_table(data, values, blank, lambda s, b: iter([check.decide(s, specs[0], b)]), hints)
    if values["certificate"]:
        raise InputError("--certificate needs a single class. Name one with --class.")
    return answer_table(
        data, values, check.blank_survey(specs), lambda s, b: check.survey(s, specs, b), hints
    )
