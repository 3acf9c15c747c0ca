"""Ever better bounds on the smallest k that fits a sample, each with its certificate."""

from collections.abc import Iterator
from contextlib import closing

from consistency.answers import Minimum, Verdict
from consistency.core.budget import Budget
from consistency.core.errors import warn
from consistency.core.evidence import Json
from consistency.core.limits import ANY_SIZE
from consistency.core.rules import Rule, mistakes
from consistency.core.sample import Sample
from consistency.core.weights import Amount, amount_text
from consistency.families import FAMILIES
from consistency.families.protocol import TooSmall
from consistency.questions.certifying import Proposal, Proposals, certified
from consistency.questions.repair import bound_evidence
from consistency.strategies import solving
from consistency.strategies.repair.smallest import TooManyErrors, smallest_within
from consistency.verifier.classes import CLASSES

_TIDIED_AT_THE_END = 150  # a larger rule could not be tidied in the moment after the time limit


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
