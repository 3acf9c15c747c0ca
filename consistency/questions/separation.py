"""Does a logistic regression on this table have finite coefficients?"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from consistency.answers import Explanation, Hypothesis, Separation
from consistency.core.arrays import Bools
from consistency.core.budget import Budget
from consistency.core.rules import Halfspace, Rule
from consistency.core.sample import Sample
from consistency.families import FAMILIES
from consistency.families.halfspace.causes import candidates
from consistency.families.halfspace.separation import diagnose
from consistency.families.shared import solving
from consistency.questions.asking import Options, ask, question_keywords
from consistency.questions.certifying import Proposal, Proposals, certified


@question_keywords
def separation(X: Any, y: Any = None, *, intercept: bool = True, **options: Unpack[Options]) -> Separation:
    """Diagnose complete separation, quasi-complete separation or overlap, exactly.

    Parameters
    ----------
    X, y
        The table and its labels, as for `check`.
    intercept : bool, default True
        Whether the model has an intercept.

    Returns
    -------
    Separation
        The diagnosis, the rows that are predicted perfectly, and the `diverging` and `aliased` columns.

    Raises
    ------
    InputError
        If the table or an option cannot be used as given.

    Examples
    --------
    >>> separation([[0], [0], [1], [1]], [0, 1, 1, 1]).diverging
    {'c1': '+'}
    """
    blank = Separation(
        concept_class="halfspace" if intercept else "homogeneous-halfspace", intercept=bool(intercept)
    )
    return ask(X, y, blank, lambda s, b: _diagnoses(blank, s, b), options)


def _diagnoses(blank: Separation, sample: Sample, budget: Budget) -> Iterator[Separation]:
    family, directions = FAMILIES[blank.concept_class], list[Rule]()

    def search(_: Separation) -> Proposals:
        claim, evidence, direction = diagnose(sample, blank.intercept, budget)
        directions.append(direction)
        yield Proposal(claim, evidence)

    for answer in certified("separation", blank, family, sample, budget, search):
        if answer.separated_rows:
            separated = np.zeros(len(sample), bool)
            separated[np.searchsorted(sample.row_ids, answer.separated_rows)] = True
            explanations, left = _by_single_columns(sample, separated, budget)
            rule = (
                solving.tidy(family, directions[0], sample, budget)
                if left and separated.all()
                else directions[0]
            )
            # The rule that is shown may be rounder than the certificate's, so it is evaluated too.
            if (
                isinstance(rule, Halfspace)
                and (rule.signs(sample) == np.where(sample.y, 1, -1) * separated).all()
            ):
                answer = replace(answer, direction=Hypothesis.of(rule, sample))
            answer = replace(answer, explanations=explanations, unexplained=left)
        yield answer


def _by_single_columns(
    sample: Sample, separated: Bools, budget: Budget
) -> tuple[tuple[Explanation, ...], int]:
    """Few one-column facts that account for separated rows, and how many such rows they leave."""
    facts = []
    for literal in candidates(sample, budget):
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
