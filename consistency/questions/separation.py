"""Does a logistic regression on this table have finite coefficients?"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from consistency.answers import Explanation, Hypothesis, Separation
from consistency.classes.halfspace import Halfspaces
from consistency.core.arrays import Bools
from consistency.core.budget import Budget
from consistency.core.certificate import Certificate, describe
from consistency.core.rules import Literal
from consistency.core.sample import Kind, Sample
from consistency.questions.asking import STOPS, Options, ask, reason_for, start_digest
from consistency.search import dispatch
from consistency.search.halfspace.separation import diagnose
from consistency.search.readable import extreme
from consistency.verifier import check_certificate


def separation(X: Any, y: Any = None, *, intercept: bool = True, **options: Unpack[Options]) -> Separation:
    """Diagnose complete separation, quasi-complete separation or overlap, exactly.

    >>> separation([[0], [0], [1], [1]], [0, 1, 1, 1]).diverging
    {'c1': '+'}
    """
    blank = Separation(concept_class=Halfspaces(intercept).name)
    return ask(X, y, blank, lambda s, b: iter([diagnosis(s, bool(intercept), b)]), **options)


def diagnosis(sample: Sample, intercept: bool, budget: Budget) -> Separation:
    spec = Halfspaces(intercept)
    answer = Separation(concept_class=spec.name, sample=sample)
    start_digest(sample)
    try:
        claim, evidence, direction = diagnose(sample, intercept, budget)
        certificate = Certificate(
            {"question": "separation", "class": spec.name} | claim, describe(sample), evidence
        )
        budget.progress("verifying")
        check_certificate(certificate, sample, budget.extended())
    except STOPS as stop:
        return replace(answer, reason=reason_for(stop))
    answer = replace(answer, certificate=certificate, **claim)
    if not answer.separated_rows:
        return answer
    separated = np.zeros(len(sample), bool)
    separated[np.searchsorted(sample.row_ids, answer.separated_rows)] = True
    explanations, left = _by_single_columns(sample, separated, budget)
    rule = dispatch.tidy(spec, direction, sample, budget) if left and separated.all() else direction
    return replace(answer, explanations=explanations, unexplained=left, direction=Hypothesis.of(rule, sample))


def _by_single_columns(
    sample: Sample, separated: Bools, budget: Budget
) -> tuple[tuple[Explanation, ...], int]:
    """Few one-column facts that account for separated rows, and how many such rows they leave."""
    facts = []
    for literal in _candidates(sample, budget):
        rows = literal.holds(sample)
        outcomes = sample.y[rows]
        if len(outcomes) and separated[rows].all() and (outcomes == outcomes[0]).all():
            facts.append((Explanation(literal, bool(outcomes[0]), len(outcomes)), rows))
    chosen, left = [], separated.copy()
    for fact, rows in sorted(facts, key=lambda pair: -pair[0].rows):
        if (rows & left).any():
            chosen.append(fact)
            left &= ~rows
    return tuple(chosen), int(left.sum())


def _candidates(sample: Sample, budget: Budget) -> Iterator[Literal]:
    """Levels, and the two sides of any number at which the outcomes meet without overlapping."""
    if sample.positives in (0, len(sample)):
        return
    head, labels = sample.cells[:1000], sample.y[:1000]
    for j, column in enumerate(sample.columns):
        if budget.remaining < 0:
            return
        if column.has_missing:
            yield Literal(j, "missing")
        if column.kind is not Kind.NUMERIC:
            yield from (Literal(j, "in", (level,)) for level in range(len(column.levels)))
            continue
        for below in (False, True):
            if head[labels == below, j].max(initial=-np.inf) > head[labels != below, j].min(initial=np.inf):
                continue
            top, bottom = (
                extreme(sample, sample.y == below, j, True),
                extreme(sample, sample.y != below, j, False),
            )
            if top is not None and bottom is not None and top <= bottom:
                yield Literal(j, "<=", threshold=top) if top < bottom else Literal(j, ">=", (), top, True)
                yield Literal(j, ">=", threshold=bottom) if top < bottom else Literal(j, "<=", (), top, True)
