"""Does any member of the class fit?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Unpack, overload

from consistency.answers import Answer, EachLabel
from consistency.core.budget import Budget
from consistency.core.errors import InputError
from consistency.core.files import PathLike
from consistency.core.sample import Sample
from consistency.families import FAMILIES, USUAL, USUAL_FOR_ALL_LABELS, Family
from consistency.questions.asking import Keywords, ask, in_place, label_and_class, question_keywords
from consistency.questions.deciding import blank_survey, decide, in_turn
from consistency.questions.witness import with_witness
from consistency.tables.meaning.build import against_the_rest
from consistency.tables.reading import any_label
from consistency.tables.stored import add_own_flags


@overload
def check(
    X: Any,
    y: Any = None,
    *,
    concept_class: str,
    each_label: Literal[False] = False,
    witness: PathLike | bool = False,
    **options: Unpack[Keywords],
) -> Answer: ...
@overload
def check(
    X: Any, y: Any, concept_class: str, *, witness: PathLike | bool = False, **options: Unpack[Keywords]
) -> Answer: ...
@overload
def check(
    X: Any,
    y: Any = None,
    concept_class: Any = None,
    *,
    each_label: bool = False,
    witness: PathLike | bool = False,
    **options: Unpack[Keywords],
) -> Any: ...
@question_keywords
def check(
    X: Any,
    y: Any = None,
    concept_class: str | Sequence[str] | None = None,
    *,
    each_label: bool = False,
    witness: PathLike | bool = False,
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
    witness : path or bool, default False
        For one class, save the rows of a "no" as this CSV file. The certificate is then about that table.
        True only keeps the rows for `save_witness`.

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
    add_own_flags(X, options)
    y, concept_class = label_and_class(y, concept_class, options)
    if witness and (each_label or not isinstance(concept_class, str)):
        raise InputError("--witness needs a single class and a single label. Name a class with --class.")
    all_labels = bool(X.labels.every if isinstance(X, Sample) else options.get("all_labels"))
    families = families_named(
        [concept_class] if isinstance(concept_class, str) else concept_class, all_labels
    )
    blank = blank_survey(families)
    if each_label:
        none = EachLabel(concept_class=blank.concept_class)
        return ask(
            X,
            y,
            none,
            lambda s, b: _each_label(none, s, families, b),
            options,
            any_label,
            in_place("check.each_label", none, families),
        )
    if isinstance(concept_class, str):
        answer = Answer(concept_class=blank.concept_class)
        ask_one = partial(
            ask, X, y, answer, options=options, in_place=in_place("check.one_class", families[0])
        )
        return with_witness(ask_one, lambda s, b: iter([decide(s, families[0], b)]), witness)
    several = in_place("check.several_classes", families)
    return ask(
        X, y, blank, lambda s, b: (own for (own,) in in_turn([s], families, b)), options, in_place=several
    )


def families_named(names: Sequence[str] | None, all_labels: bool = False) -> list[Family]:
    if not isinstance(names, Sequence | None):
        raise InputError(
            f'Name a class such as "halfspace", or a list of them, not a {type(names).__name__}.'
        )
    return list(
        dict.fromkeys(FAMILIES[name] for name in names or (USUAL_FOR_ALL_LABELS if all_labels else USUAL))
    )


def _each_label(
    blank: EachLabel, sample: Sample, families: list[Family], budget: Budget
) -> Iterator[EachLabel]:
    samples = dict(against_the_rest(sample))
    for surveys in in_turn(list(samples.values()), families, budget):
        yield replace(blank, sample=sample, by_label=dict(zip(samples, surveys, strict=True)))
