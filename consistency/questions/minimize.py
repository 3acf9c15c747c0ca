"""What is the smallest k that fits?"""

from collections.abc import Iterator
from contextlib import closing
from decimal import Decimal
from fractions import Fraction
from typing import Any, Unpack

from consistency.answers import Minimum, Verdict
from consistency.core.budget import Budget
from consistency.core.errors import InputError, warn
from consistency.core.evidence import Json
from consistency.core.limits import ANY_SIZE
from consistency.core.rules import Rule, mistakes
from consistency.core.sample import Sample
from consistency.core.weights import Amount, amount_text
from consistency.families import FAMILIES
from consistency.families.protocol import TooSmall
from consistency.questions.asking import Keywords, ask, label_and_class, question_keywords
from consistency.questions.certifying import Proposal, Proposals, certified
from consistency.questions.repair import bound_evidence
from consistency.questions.settings import allowance
from consistency.strategies import solving
from consistency.strategies.repair.smallest import TooManyErrors, smallest_within
from consistency.verifier.classes import CLASSES

_TIDIED_AT_THE_END = 150  # a larger rule could not be tidied in the moment after the time limit


@question_keywords
def minimize(
    X: Any,
    y: Any = None,
    family: str | None = None,
    *,
    max_errors: float | Fraction | Decimal | str | None = None,
    **options: Unpack[Keywords],
) -> Minimum:
    """Find the smallest k that fits, or proved bounds on it when time runs out.

    Parameters
    ----------
    X, y
        The table and its labels, as for `check`.
    family : str
        A class's name without its k, such as "term-dnf" or "cnf".
    max_errors : number or str, optional
        Let the rule be wrong on so many rows, or so much weight. Text such as "2%" is a share of the total.

    Returns
    -------
    Minimum
        `lower` and `upper` bound k, and `hypothesis` is a rule of size `upper`. With `max_errors`, it fits
        all but `drop_rows`.

    Raises
    ------
    InputError
        If the table, the family or an option cannot be used as given.

    Examples
    --------
    >>> minimize([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], "term-dnf").upper
    2
    >>> minimize([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], "term-dnf", max_errors="25%").upper
    1
    """
    y, spec = label_and_class(y, family, options)
    if spec is None:
        raise InputError('`minimize` needs one family, such as "term-dnf".')
    name = FAMILIES.family(spec)
    if max_errors is None:
        return ask(X, y, Minimum(concept_class=name), lambda s, b: minima(s, name, b), options)
    allowed = allowance(max_errors)
    return ask(X, y, Minimum(concept_class=name), lambda s, b: minima_within(s, name, allowed(s), b), options)


def minima(sample: Sample, name: str, budget: Budget) -> Iterator[Minimum]:
    """Ever better answers, each with a certificate for exactly its bounds."""
    family = FAMILIES[f"0-{name}"]

    def proposed(rule: Rule) -> Proposal:
        return Proposal(
            {"verdict": Verdict.CONSISTENT, "upper": family.size_of(rule, sample.columns)}, rule=rule
        )

    def search(_: Minimum) -> Proposals:
        yield Proposal({"verdict": Verdict.UNKNOWN, "lower": 0, "upper": None})
        if clash := solving.contradiction(sample):
            yield Proposal(_beyond(ANY_SIZE), {"refutation": clash.dumped(sample.row_ids)})
            return
        with closing(solving.smallest(family, sample, budget)) as findings:
            for found in findings:
                if isinstance(found, TooSmall):
                    yield Proposal(_beyond(found.k), {"refutation": found.refutation.dumped(sample.row_ids)})
                else:
                    large = family.size_of(found, sample.columns) > _TIDIED_AT_THE_END
                    yield proposed(solving.tidy(family, found, sample, budget) if large else found)

    def tidy(best: Minimum) -> Proposals:
        if best.hypothesis and (best.optimal or (best.upper or 0) <= _TIDIED_AT_THE_END):
            yield proposed(solving.tidy(family, best.hypothesis.rule, sample, budget.extended()))

    CLASSES[family.name].check_table(sample)
    return certified("minimize", Minimum(concept_class=name), family, sample, budget, search, tidy)


def minima_within(sample: Sample, name: str, allowed: Amount, budget: Budget) -> Iterator[Minimum]:
    """Ever better answers about the smallest rule whose errors weigh at most what is allowed."""
    family = FAMILIES[f"0-{name}"]
    if 0 < allowed < 1 and not sample.weights:
        warn([f"--max-errors {amount_text(allowed)} allows no wrong row. For a share, write it as in 10%."])

    def proposed(rule: Rule) -> Proposal:
        rows = sample.row_ids[mistakes(rule, sample, sample.y)].tolist()
        return Proposal(
            {"verdict": Verdict.CONSISTENT, "upper": family.size_of(rule, sample.columns)},
            {"drop_rows": rows},
            rule,
        )

    def search(_: Minimum) -> Proposals:
        yield Proposal({"verdict": Verdict.UNKNOWN, "lower": 0, "upper": None, "max_errors": allowed})
        sizes = smallest_within(lambda k: FAMILIES[f"{k}-{name}"], sample, allowed // sample.unit, budget)
        with closing(sizes) as findings:
            for found in findings:
                if isinstance(found, TooManyErrors):
                    yield Proposal(_beyond(found.k), bound_evidence(found.lower))
                else:
                    yield proposed(found)

    def tidy(best: Minimum) -> Proposals:
        if best.hypothesis:
            yield proposed(solving.tidy_where_right(family, best.hypothesis.rule, sample, budget.extended()))

    CLASSES[family.name].check_table(sample)
    return certified("minimize", Minimum(concept_class=name), family, sample, budget, search, tidy)


def _beyond(k: int) -> Json:
    """The claim that size k is too small."""
    return {"verdict": Verdict.INCONSISTENT, "lower": None} if k == ANY_SIZE else {"lower": k + 1}
