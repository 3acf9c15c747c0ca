"""What is the smallest k that fits?"""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any, Unpack

from consistency.answers import Hypothesis, Minimum, Verdict
from consistency.classes import registry
from consistency.core.budget import Budget
from consistency.core.certificate import Certificate, describe
from consistency.core.errors import InputError
from consistency.core.evidence import Json
from consistency.core.rule_json import dump_rule
from consistency.core.rules import Rule
from consistency.core.sample import Sample
from consistency.questions.asking import STOPS, Options, ask, label_and_class, reason_for
from consistency.search import dispatch, smallest
from consistency.search.term_dnf.portfolio import Lower
from consistency.verifier import check_certificate
from consistency.verifier.parts import check_refutation, check_rule, dump_refutation

_TIDIED_AT_ONCE = 150  # a longer rule could not be tidied in the moment after the time limit


def minimize(X: Any, y: Any = None, concept_class: str | None = None, **options: Unpack[Options]) -> Minimum:
    """Find the smallest k for a family such as "term-dnf", or proved bounds on it when time runs out.

    >>> minimize([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], "term-dnf").upper
    2
    """
    y, concept_class = label_and_class(y, concept_class, options)
    if concept_class is None:
        raise InputError('`minimize` needs a family, such as "term-dnf".')
    family = registry.family(concept_class)
    return ask(X, y, Minimum(concept_class=family), lambda s, b: minima(s, family, b), **options)


def minima(sample: Sample, family: str, budget: Budget) -> Iterator[Minimum]:
    """Ever better answers, each with a certificate for exactly its bounds."""
    sized, data = registry.FAMILIES[family], describe(sample)

    def certified(answer: Minimum, **more: Json) -> Minimum:
        claim = {"question": "minimize", "class": family, "verdict": str(answer.verdict)}
        evidence = (answer.certificate.evidence if answer.certificate else {}) | more
        bounds = {"lower": answer.lower, "upper": answer.upper}
        return replace(answer, certificate=Certificate(claim | bounds, data, evidence))

    def with_rule(rule: Rule) -> Minimum:
        size, source = smallest.size_of(rule, family), dump_rule(rule)
        check_rule(sized(size), sample, source)
        found = replace(best, verdict=Verdict.CONSISTENT, upper=size, hypothesis=Hypothesis.of(rule, sample))
        return certified(found, rule=source)

    yield (best := certified(Minimum(concept_class=family, sample=sample)))
    try:
        if clash := dispatch.contradiction(sample):
            source = dump_refutation(clash, sample)
            found = replace(best, verdict=Verdict.INCONSISTENT, lower=None, witness_rows=source["rows"])
            found = certified(found, refutation=source)
            if found.certificate:
                check_certificate(found.certificate, sample, budget.extended())
            yield found
            return
        with closing(smallest.bounds(family, sample, budget)) as findings:
            for finding in findings:
                if isinstance(finding, Lower):
                    source = dump_refutation(finding.refutation, sample)
                    budget.progress(f"verifying that {finding.bound - 1} is too small")
                    check_refutation(sized(finding.bound - 1), sample, source, budget.extended(0.3))
                    best = certified(replace(best, lower=finding.bound), refutation=source)
                elif (size := smallest.size_of(finding, family)) > _TIDIED_AT_ONCE:
                    best = with_rule(dispatch.tidy(sized(size), finding, sample, budget))
                else:
                    best = with_rule(finding)
                yield best
    except STOPS as stop:
        best = replace(best, reason=reason_for(stop))
    if best.hypothesis and best.upper is not None and (best.upper <= _TIDIED_AT_ONCE or best.optimal):
        with suppress(*STOPS):
            best = with_rule(
                dispatch.tidy(sized(best.upper), best.hypothesis.rule, sample, budget.extended())
            )
    yield replace(best, reason=None) if best.optimal else best
