"""What is the smallest k that fits?"""

from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any, Unpack

from consistency.answers import Minimum
from consistency.core.budget import Budget
from consistency.core.errors import InputError
from consistency.core.files import PathLike
from consistency.core.sample import Sample
from consistency.families import FAMILIES
from consistency.questions.asking import Keywords, ask, in_place, label_and_class, question_keywords
from consistency.questions.settings import allowance
from consistency.questions.smallest import minima, minima_within
from consistency.questions.witness import with_witness
from consistency.tables.stored import add_own_flags


@question_keywords
def minimize(
    X: Any,
    y: Any = None,
    family: str | None = None,
    *,
    max_errors: float | Fraction | Decimal | str | None = None,
    witness: PathLike | bool = False,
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
    witness : path or bool, default False
        Save the rows that prove the lower bound, as for `check`.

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
    add_own_flags(X, options)
    y, spec = label_and_class(y, family, options)
    if spec is None:
        raise InputError('`minimize` needs one family, such as "term-dnf".')
    name = FAMILIES.family(spec)
    allowed = None if max_errors is None else allowance(max_errors)

    def answers(sample: Sample, budget: Budget) -> Iterator[Minimum]:
        if allowed is None:
            return minima(sample, name, budget)
        return minima_within(sample, name, allowed(sample.total_weight), budget)

    on_engine = in_place("minimize.smallest", name, allowed)
    return with_witness(
        partial(ask, X, y, Minimum(concept_class=name), options=options, in_place=on_engine), answers, witness
    )
