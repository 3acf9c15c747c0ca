"""`check --each-label`: every label against the rest, in one table."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import click

from consistency.answers import Answer, Verdict
from consistency.classes.base import ConceptClass
from consistency.cli.options import Values, table_values
from consistency.cli.solving import echo_json, start, warn
from consistency.cli.watchdog import watch
from consistency.core.budget import Budget
from consistency.core.certificate import plain
from consistency.core.errors import InputError, OutOfTime
from consistency.questions.check import in_turn
from consistency.render.as_json import answer_json
from consistency.render.rows import summary
from consistency.render.text import each_label_text
from consistency.tables import each_label


def answer_each_label(data: str, specs: Sequence[ConceptClass], values: Values) -> int:
    """Consistent if some class fits for every label; inconsistent if for some label none does."""
    for name in ("certificate", "plot", "report", "delta", "language", "positive"):
        if values[name] not in (None, ()):
            flag = "as" if name == "language" else name
            raise InputError(
                f"--{flag} is for one label. Drop --each-label, and name the label with --positive."
            )
    began = time.monotonic()

    def work(budget: Budget) -> Iterator[list[tuple[Any, Answer]]]:
        with suppress(OutOfTime):
            samples = list(each_label(data, budget=budget, **table_values(values)))
            warn(samples[0][1].origin.warnings)
            questions = [(sample, spec) for _, sample in samples for spec in specs]
            labels = [label for label, _ in samples for _ in specs]
            blanks = [
                Answer(concept_class=c.name, sample=s, reason="the search stopped early")
                for s, c in questions
            ]
            yield list(zip(labels, blanks, strict=True))
            for results in in_turn(questions, budget):
                yield [
                    (label, old if new is None else new)
                    for label, old, new in zip(labels, blanks, results, strict=True)
                ]

    none: list[tuple[Any, Answer]] = []
    answers, _, interrupted = watch(work, none, start(values, [data]))
    groups = [
        {answer.verdict for _, answer in answers[i : i + len(specs)]}
        for i in range(0, len(answers), len(specs))
    ]
    fitting = groups and all(Verdict.CONSISTENT in group for group in groups)
    code = 0 if fitting else 1 if {Verdict.INCONSISTENT} in groups else 3
    sample = answers[0][1].sample if answers else None
    if values["as_json"]:
        document = {
            "class": ",".join(spec.name for spec in specs),
            "rows": None if sample is None else len(sample),
        }
        verdict = {0: "consistent", 1: "inconsistent", 3: "unknown"}[code]
        results = [answer_json(answer) | {"positive": [plain(label)]} for label, answer in answers]
        echo_json(
            document
            | {
                "positives": None,
                "seconds": round(time.monotonic() - began, 4),
                "verdict": verdict,
                "results": results,
            }
        )
    elif sample is None:
        click.echo("UNKNOWN  Nothing is proved: the search stopped while the table was read.")
    else:
        headline = {
            0: "CONSISTENT  Every label has a rule that fits. Verified exactly.",
            1: "INCONSISTENT  Some label has no rule that fits. Verified exactly.",
            3: "UNKNOWN  The search stopped early for some labels; the other verdicts are verified.",
        }[code]
        hint = "To see one label's rule or witness, use --positive LABEL in place of --each-label."
        click.echo(
            "\n\n".join([summary(sample, "each against the rest"), headline, each_label_text(answers), hint])
        )
    return 130 if interrupted else code
