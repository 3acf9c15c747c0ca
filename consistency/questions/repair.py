"""What are the fewest rows to drop so that a member of the class fits?"""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any, Unpack

from consistency.answers import Repair
from consistency.core.budget import Budget
from consistency.core.errors import InputError
from consistency.core.evidence import Json
from consistency.core.files import PathLike
from consistency.core.rules import Rule, mistakes
from consistency.core.sample import Sample
from consistency.families import FAMILIES, Family
from consistency.questions.asking import Keywords, ask, label_and_class, question_keywords
from consistency.questions.certifying import Proposal, Proposals, certified
from consistency.search.progress import Lower
from consistency.strategies import solving
from consistency.strategies.repair.bounds import bounds
from consistency.tables import as_sample
from consistency.tables.reading import with_own_cells
from consistency.verifier.classes import CLASSES

# The most that verifying may take, while a packing or a shortest path keeps raising the bound.
_VERIFYING_SHARE = 0.2


@question_keywords
def repair(
    X: Any,
    y: Any = None,
    concept_class: str | None = None,
    *,
    flagged: PathLike | bool = False,
    **options: Unpack[Keywords],
) -> Repair:
    """Find the member with the fewest errors, or a good one and a proved lower bound when time runs out.

    Parameters
    ----------
    X, y
        The table and its labels, as for `check`.
    concept_class : str
        A spec such as "halfspace".
    flagged : path or bool, default False
        Write the rows to drop to this CSV file. True only keeps all their cells for `save_flagged`.

    Returns
    -------
    Repair
        `lower` and `upper` bound the number, or the weight, of the rows to drop. `hypothesis` fits all but
        `drop_rows`, which come to `upper`.

    Raises
    ------
    InputError
        If the table, the class or an option cannot be used as given.

    Examples
    --------
    >>> repair([[1], [2], [3], [4], [5], [6]], [0, 0, 1, 0, 0, 0], "halfspace").drop_rows
    [2]
    """
    y, concept_class = label_and_class(y, concept_class, options)
    if concept_class is None:
        raise InputError('`repair` needs a class, such as "halfspace".')
    family = FAMILIES[concept_class]
    blank, read = Repair(concept_class=family.name), with_own_cells if flagged else as_sample
    answer = ask(X, y, blank, lambda s, b: repairs(s, family, b), options, read)
    if not isinstance(flagged, bool):
        answer.save_flagged(flagged)
    return answer


def repairs(
    sample: Sample,
    family: Family,
    budget: Budget,
    start: Rule | None = None,
    *,
    is_fixed: bool = False,
    most: int | None = None,
) -> Iterator[Repair]:
    """Ever better answers, each with a certificate for exactly its bounds.

    The first has the rule `start`, if there is one. If that `is_fixed`, only the lower bound improves. Given
    `most`, the answers end once it is known whether some member's errors cost no more than that.
    """
    waiting: list[Lower] = []  # the highest bound that has not been proposed yet

    def proposed(rule: Rule) -> Proposal:
        wrong = mistakes(rule, sample, sample.y)
        upper = sample.amount(sample.costs[wrong].sum())
        return Proposal({"upper": upper}, {"drop_rows": sample.row_ids[wrong].tolist()}, rule)

    def proposed_bound(lower: Lower) -> Proposal:
        return Proposal({"lower": sample.amount(lower.bound)}, bound_evidence(lower))

    def search(_: Repair) -> Proposals:
        first = proposed(start) if start else Proposal({"upper": None})
        yield replace(first, claim={"lower": 0} | first.claim)
        due = 0.0
        with closing(bounds(family, sample, budget, most=most, start=start)) as findings:
            for found in findings:
                if isinstance(found, Lower):
                    waiting[:] = [found]
                elif found and not is_fixed and found != start:
                    yield proposed(found)
                if waiting and (now := budget.now()) >= due:
                    yield (proposal := proposed_bound(waiting.pop()))
                    evidence = proposal.evidence
                    rises_often = len(evidence["tree"] or ()) == 1 or evidence["search"] == "prefixes"
                    due = now + (budget.now() - now) / _VERIFYING_SHARE if rises_often else 0.0

    def last_bound(best: Repair) -> Proposals:
        yield from (proposed_bound(lower) for lower in waiting if sample.amount(lower.bound) > best.lower)

    def tidy(best: Repair) -> Proposals:
        if best.hypothesis and not (start and best.upper == proposed(start).claim["upper"]):
            yield proposed(solving.tidy_where_right(family, best.hypothesis.rule, sample, budget.extended()))

    CLASSES[family.name].check_table(sample)
    return certified(
        "repair", Repair(concept_class=family.name), family, sample, budget, search, last_bound, tidy
    )


def bound_evidence(lower: Lower) -> Json:
    """The evidence for a lower bound, in place of all that an earlier one had."""
    return dict.fromkeys(("apart", "search", "smaller", "conflicts", "tree")) | lower.evidence()
