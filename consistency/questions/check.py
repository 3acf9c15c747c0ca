"""Does any member of the class fit?"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, Literal, Unpack, overload

from consistency.answers import Answer, EachLabel, Survey, Verdict
from consistency.core.budget import Budget
from consistency.core.errors import InputError
from consistency.core.evidence import Refutation
from consistency.core.sample import Sample
from consistency.families import FAMILIES, USUAL, USUAL_FOR_ALL_LABELS, Family
from consistency.questions.asking import Keywords, ask, label_and_class, question_keywords
from consistency.questions.certifying import Proposal, Proposals, certified
from consistency.search.scheduler import in_slices
from consistency.strategies import solving
from consistency.tables.meaning.build import against_the_rest
from consistency.tables.reading import any_label
from consistency.verifier.classes import CLASSES

# A witness that a person might read is worth a longer wait while it shrinks.
_READABLE_ROWS = 32
_SHRINK_SECONDS_IF_READABLE = 0.6
_SHRINK_SECONDS = 0.05
_SHRINK_SHARE = 0.1  # shrinking also gets this share of the time that the search took


@overload
def check(
    X: Any,
    y: Any = None,
    *,
    concept_class: str,
    each_label: Literal[False] = False,
    **options: Unpack[Keywords],
) -> Answer: ...
@overload
def check(X: Any, y: Any, concept_class: str, **options: Unpack[Keywords]) -> Answer: ...
@overload
def check(
    X: Any, y: Any = None, concept_class: Any = None, *, each_label: bool = False, **options: Unpack[Keywords]
) -> Any: ...
@question_keywords
def check(
    X: Any,
    y: Any = None,
    concept_class: str | Sequence[str] | None = None,
    *,
    each_label: bool = False,
    **options: Unpack[Keywords],
) -> Any:
    """Find a rule that fits every row, or rows that no rule fits, with a verified certificate.

    Parameters
    ----------
    X : array, list of rows, frame, sparse matrix, path or Sample
        The table.
    y : array-like or str, optional
        The labels, or the name of their column. If the table holds them, the class may stand here.
    concept_class : str or list of str, optional
        A spec such as "3-term-dnf", or several, which share the time limit. By default, the usual ones.
    each_label : bool, default False
        Ask for each label against the rest.

    Returns
    -------
    Answer, Survey or EachLabel
        An `Answer` for one spec, a `Survey` for a list or none, and an `EachLabel` if that was asked for.
        When time runs out, the verdict is "unknown".

    Raises
    ------
    InputError
        If the table, the class or an option cannot be used as given.

    Examples
    --------
    >>> print(check([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1], "conjunction").hypothesis)
    c1 = 1 AND c2 = 1
    >>> each = check([[1], [2], [3]], ["low", "mid", "high"], "halfspace", each_label=True)
    >>> {label: str(survey.verdict) for label, survey in each.by_label.items()}
    {'high': 'consistent', 'low': 'consistent', 'mid': 'inconsistent'}
    """
    y, concept_class = label_and_class(y, concept_class, options)
    all_labels = bool(X.labels.every if isinstance(X, Sample) else options.get("all_labels"))
    families = families_named(
        [concept_class] if isinstance(concept_class, str) else concept_class, all_labels
    )
    blank = _blank_survey(families)
    if each_label:
        none = EachLabel(concept_class=blank.concept_class)
        return ask(X, y, none, lambda s, b: _each_label(none, s, families, b), options, any_label)
    if isinstance(concept_class, str):
        answer = Answer(concept_class=blank.concept_class)
        return ask(X, y, answer, lambda s, b: iter([decide(s, families[0], b)]), options)
    return ask(X, y, blank, lambda s, b: (surveys[0] for surveys in _in_turn([s], families, b)), options)


def families_named(names: Sequence[str] | None, all_labels: bool = False) -> list[Family]:
    if not isinstance(names, Sequence | None):
        raise InputError(
            f'Name a class such as "halfspace", or a list of them, not a {type(names).__name__}.'
        )
    return list(
        dict.fromkeys(FAMILIES[name] for name in names or (USUAL_FOR_ALL_LABELS if all_labels else USUAL))
    )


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


def _blank_survey(families: Sequence[Family], sample: Sample | None = None) -> Survey:
    results = tuple(
        Answer(concept_class=f.name, sample=sample, reason="the time limit was reached") for f in families
    )
    return Survey(concept_class=",".join(family.name for family in families), sample=sample, results=results)


def _in_turn(samples: Sequence[Sample], families: Sequence[Family], budget: Budget) -> Iterator[list[Survey]]:
    """Give each class on each sample an even share of the time left, then the rest to those that ran out."""
    for family in families:
        CLASSES[family.name].check_table(samples[0])
    surveys = [_blank_survey(families, sample) for sample in samples]

    def is_open(task: tuple[int, int]) -> bool:
        return surveys[task[0]].results[task[1]].verdict is Verdict.UNKNOWN

    tasks = list(product(range(len(samples)), range(len(families))))
    for (s, f), share in in_slices(tasks, is_open, budget, rounds=2):
        results = list(surveys[s].results)
        results[f] = decide(samples[s], families[f], share.titled(families[f].name))
        surveys[s] = replace(surveys[s], results=tuple(results))
        yield surveys


def _each_label(
    blank: EachLabel, sample: Sample, families: list[Family], budget: Budget
) -> Iterator[EachLabel]:
    samples = dict(against_the_rest(sample))
    for surveys in _in_turn(list(samples.values()), families, budget):
        yield replace(blank, sample=sample, by_label=dict(zip(samples, surveys, strict=True)))
