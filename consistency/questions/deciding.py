"""Whether a class fits a sample, and how several classes and samples share the time."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

from consistency.answers import Answer, Survey, Verdict
from consistency.core.budget import Budget
from consistency.core.errors import TIME_IS_UP
from consistency.core.evidence import Refutation
from consistency.core.sample import Sample
from consistency.families import Family
from consistency.questions.certifying import Proposal, Proposals, certified
from consistency.search.scheduler import in_slices
from consistency.strategies import solving
from consistency.verifier.classes import CLASSES

# A witness that a person might read is worth a longer wait while it shrinks.
_READABLE_ROWS = 32
_SHRINK_SECONDS_IF_READABLE = 0.6
_SHRINK_SECONDS = 0.05
_SHRINK_SHARE = 0.1  # shrinking also gets this share of the time that the search took


def decide(sample: Sample, family: Family, budget: Budget) -> Answer:
    def search(_: Answer) -> Proposals:
        start, rows = budget.now(), solving.searched(sample, budget)
        found = solving.solve(family, rows, budget)
        if isinstance(found, Refutation):
            seconds = _SHRINK_SECONDS_IF_READABLE if len(found.rows) <= _READABLE_ROWS else _SHRINK_SECONDS
            share = budget.within(seconds + _SHRINK_SHARE * (budget.now() - start))
            found = solving.shrink(family, rows, found, share)
            yield Proposal({"verdict": Verdict.INCONSISTENT}, {"refutation": found.dumped(rows.row_ids)})
        else:
            yield Proposal({"verdict": Verdict.CONSISTENT}, rule=solving.tidy(family, found, rows, budget))

    CLASSES[family.name].check_table(sample)
    return deque(certified("check", Answer(concept_class=family.name), family, sample, budget, search))[-1]


def blank_survey(families: Sequence[Family], sample: Sample | None = None) -> Survey:
    results = tuple(Answer(concept_class=f.name, sample=sample, reason=TIME_IS_UP) for f in families)
    return Survey(concept_class=",".join(family.name for family in families), sample=sample, results=results)


def in_turn(
    samples: Sequence[Sample],
    families: Sequence[Family],
    budget: Budget,
    deciders: Sequence[Callable[[Family, Budget], Answer]] = (),
) -> Iterator[list[Survey]]:
    """Give each class on each sample an even share of the time left, then the rest to those that ran out.

    `deciders` answer for the tables of which the samples are only parts.
    """
    deciders = deciders or [partial(decide, sample) for sample in samples]
    for family in families:
        CLASSES[family.name].check_table(samples[0])
    surveys = [blank_survey(families, sample) for sample in samples]

    def is_open(task: tuple[int, int]) -> bool:
        return surveys[task[0]].results[task[1]].verdict is Verdict.UNKNOWN

    tasks = list(product(range(len(samples)), range(len(families))))
    for (s, f), share in in_slices(tasks, is_open, budget, rounds=2):
        results = list(surveys[s].results)
        results[f] = deciders[s](families[f], share.titled(families[f].name))
        surveys[s] = replace(surveys[s], results=tuple(results))
        yield surveys
