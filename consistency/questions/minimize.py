"""What is the smallest k that fits?"""

from collections.abc import Iterator
from contextlib import closing
from typing import Any, Unpack

from consistency.answers import Minimum, Verdict
from consistency.core.budget import Budget
from consistency.core.errors import InputError
from consistency.core.rules import Rule
from consistency.core.sample import Sample
from consistency.families import FAMILIES
from consistency.families.protocol import TooSmall
from consistency.families.shared import solving
from consistency.questions.asking import Options, ask, label_and_class, question_keywords
from consistency.questions.certifying import Proposal, Proposals, certified
from consistency.verifier.classes import CLASSES

_TIDIED_AT_THE_END = 150  # a larger rule could not be tidied in the moment after the time limit


@question_keywords
def minimize(
    X: Any,
    y: Any = None,
    concept_class: str | None = None,
    *,
    family: str | None = None,
    **options: Unpack[Options],
) -> Minimum:
    """Find the smallest k that fits, or proved bounds on it when time runs out.

    Parameters
    ----------
    X, y
        The table and its labels, as for `check`.
    concept_class, family : str
        Two names for the same thing: a spec without its k, such as "term-dnf" or "cnf".

    Returns
    -------
    Minimum
        `lower` and `upper` bound k, and `hypothesis` is a rule of size `upper`.

    Raises
    ------
    InputError
        If the table, the family or an option cannot be used as given.

    Examples
    --------
    >>> minimize([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], "term-dnf").upper
    2
    """
    y, spec = label_and_class(y, concept_class or family, options)
    if spec is None or (concept_class and family):
        raise InputError('`minimize` needs one family, such as "term-dnf".')
    name = FAMILIES.family(spec)
    return ask(X, y, Minimum(concept_class=name), lambda s, b: minima(s, name, b), options)


def minima(sample: Sample, name: str, budget: Budget) -> Iterator[Minimum]:
    """Ever better answers, each with a certificate for exactly its bounds."""
    family = FAMILIES[f"0-{name}"]

    def proposed(rule: Rule) -> Proposal:
        return Proposal({"verdict": Verdict.CONSISTENT, "upper": family.size_of(rule)}, rule=rule)

    def search(_: Minimum) -> Proposals:
        yield Proposal({"verdict": Verdict.UNKNOWN, "lower": 0, "upper": None})
        if clash := solving.contradiction(sample):
            claim = {"verdict": Verdict.INCONSISTENT, "lower": None}
            yield Proposal(claim, {"refutation": clash.dumped(sample.row_ids)})
            return
        with closing(solving.smallest(family, sample, budget)) as findings:
            for found in findings:
                if isinstance(found, TooSmall):
                    yield Proposal(
                        {"lower": found.k + 1}, {"refutation": found.refutation.dumped(sample.row_ids)}
                    )
                else:
                    large = family.size_of(found) > _TIDIED_AT_THE_END
                    yield proposed(solving.tidy(family, found, sample, budget) if large else found)

    def tidy(best: Minimum) -> Proposals:
        if best.hypothesis and (best.optimal or (best.upper or 0) <= _TIDIED_AT_THE_END):
            yield proposed(solving.tidy(family, best.hypothesis.rule, sample, budget.extended()))

    CLASSES[family.name].check_columns(sample)
    return certified("minimize", Minimum(concept_class=name), family, sample, budget, search, tidy)
