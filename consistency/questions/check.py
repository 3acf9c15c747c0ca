"""Does any member of the class fit?"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Unpack, overload

from consistency.answers import Answer, Hypothesis, Survey, Verdict
from consistency.classes import registry
from consistency.classes.base import ConceptClass
from consistency.core.budget import Budget
from consistency.core.certificate import Certificate, describe
from consistency.core.errors import InputError
from consistency.core.evidence import Refutation
from consistency.core.rule_json import dump_rule
from consistency.core.sample import Sample
from consistency.questions.asking import STOPS, Options, ask, label_and_class, reason_for, start_digest
from consistency.search import dispatch
from consistency.verifier import check_certificate
from consistency.verifier.parts import dump_refutation


@overload
def check(X: Any, y: Any, concept_class: str, **options: Unpack[Options]) -> Answer: ...
@overload
def check(X: Any, *, concept_class: str, **options: Unpack[Options]) -> Answer: ...
@overload
def check(
    X: Any, y: Any = None, concept_class: Sequence[str] | None = None, **options: Unpack[Options]
) -> Any: ...
def check(
    X: Any, y: Any = None, concept_class: str | Sequence[str] | None = None, **options: Unpack[Options]
) -> Any:
    """Return a rule that fits every row, or rows that no rule fits, with a verified certificate.

    With several classes, or none for the usual ones, the result is a `Survey` and they share the time limit.

    >>> print(check([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1], "conjunction").hypothesis)
    c1 = 1 AND c2 = 1
    """
    y, concept_class = label_and_class(y, concept_class, options)
    if isinstance(concept_class, str):
        spec = registry.concept_class(concept_class)
        return ask(X, y, Answer(concept_class=spec.name), lambda s, b: iter([decide(s, spec, b)]), **options)
    specs = classes_named(concept_class)
    return ask(X, y, blank_survey(specs), lambda s, b: survey(s, specs, b), **options)


def classes_named(names: Sequence[str] | None) -> list[ConceptClass]:
    if not isinstance(names, Sequence | None):
        raise InputError(
            f'Name a class such as "halfspace", or a list of them, not a {type(names).__name__}.'
        )
    return list(dict.fromkeys(map(registry.concept_class, names or registry.USUAL)))


def decide(sample: Sample, spec: ConceptClass, budget: Budget) -> Answer:
    spec.check_columns(sample)
    start, clock = time.monotonic(), budget.now()
    answer = Answer(concept_class=spec.name, sample=sample)
    start_digest(sample)
    try:
        found = dispatch.solve(spec, sample, budget)
        if isinstance(found, Refutation):
            # A witness that a person might read is worth a longer wait.
            patience = (0.6 if len(found.rows) <= 32 else 0.05) + (budget.now() - clock) / 10
            found = dispatch.shrink(spec, sample, found, budget.within(patience))
            evidence = {"refutation": dump_refutation(found, sample)}
            answer = replace(
                answer, verdict=Verdict.INCONSISTENT, witness_rows=sorted(evidence["refutation"]["rows"])
            )
        else:
            found = dispatch.tidy(spec, found, sample, budget)
            evidence = {"rule": dump_rule(found)}
            answer = replace(answer, verdict=Verdict.CONSISTENT, hypothesis=Hypothesis.of(found, sample))
        claim = {"question": "check", "class": spec.name, "verdict": str(answer.verdict)}
        certificate = Certificate(claim, describe(sample), evidence)
        budget.progress("verifying")
        check_certificate(certificate, sample, budget.extended())
        answer = replace(answer, certificate=certificate)
    except STOPS as stop:
        answer = Answer(concept_class=spec.name, sample=sample, reason=reason_for(stop))
    return replace(answer, seconds=time.monotonic() - start)


def blank_survey(specs: Sequence[ConceptClass], sample: Sample | None = None) -> Survey:
    results = tuple(
        Answer(concept_class=spec.name, sample=sample, reason="the time limit was reached") for spec in specs
    )
    return Survey(concept_class=",".join(spec.name for spec in specs), sample=sample, results=results)


def survey(sample: Sample, specs: Sequence[ConceptClass], budget: Budget) -> Iterator[Survey]:
    for spec in specs:
        spec.check_columns(sample)
    blank = blank_survey(specs, sample)
    for results in in_turn([(sample, spec) for spec in specs], budget):
        yield replace(
            blank,
            results=tuple(
                old if new is None else new for old, new in zip(blank.results, results, strict=True)
            ),
        )


def in_turn(
    questions: Sequence[tuple[Sample, ConceptClass]], budget: Budget
) -> Iterator[list[Answer | None]]:
    """Give each question an even share of the time left, then what remains to those that ran out."""
    results: list[Answer | None] = [None] * len(questions)
    waiting, shares = list(range(len(questions))), [0.0] * len(questions)
    for _ in range(2):
        for position, i in enumerate(waiting):
            sample, spec = questions[i]
            share = budget.remaining / (len(waiting) - position)
            if results[i] is None or share > 1.5 * shares[i]:
                shares[i] = share

                def progress(note: str, name: str = spec.name) -> None:
                    budget.progress(f"{name}: {note}")

                results[i] = decide(sample, spec, replace(budget.within(share), progress=progress))
                yield list(results)
        waiting = [
            i for i, answer in enumerate(results) if answer is None or answer.verdict is Verdict.UNKNOWN
        ]
