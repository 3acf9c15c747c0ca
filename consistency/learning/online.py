"""The protocol of the mistake-bound model, and what works on any learner that follows it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from consistency.core.arrays import Array, Bools
from consistency.core.budget import Budget
from consistency.core.errors import InputError

Example = tuple[Any, Any]  # It is a vector, and a label that is true or false, or 1, 0 or −1.


class OnlineLearner(Protocol):
    """A learner is a value: `update` leaves it as it was, so every earlier hypothesis stays usable."""

    @property
    def mistake_bound(self) -> int | None:
        """The most mistakes on any sequence that a member of the class fits; None if not known in advance."""

    @property
    def proper(self) -> bool:
        """Whether it always predicts as some member of the class does."""

    def predict(self, x: Any) -> bool | None:
        """The label that the learner predicts. None takes no side, which is a mistake whatever the label."""

    def update(self, x: Any, y: bool) -> Self:
        """The learner that has also seen this example; `self` if that changes nothing."""


L = TypeVar("L", bound=OnlineLearner)


@dataclass(frozen=True)
class Conservative(Generic[L]):
    """A wrapper that shows a learner only its mistakes.

    They are a sequence of their own, so the learner's mistake bound still holds.
    """

    learner: L

    @property
    def mistake_bound(self) -> int | None:
        return self.learner.mistake_bound

    @property
    def proper(self) -> bool:
        return self.learner.proper

    def predict(self, x: Any) -> bool | None:
        return self.learner.predict(x)

    def update(self, x: Any, y: bool) -> Self:
        if self.learner.predict(x) == y:
            return self
        updated = self.learner.update(x, y)
        return self if updated is self.learner else type(self)(updated)


class Run(NamedTuple, Generic[L]):
    learner: L
    mistakes: int


def run_online(learner: L, examples: Iterable[Example], budget: Budget | None = None) -> Run[L]:
    """Predict, see the label and update, for each example in turn.

    Parameters
    ----------
    learner : OnlineLearner
        It is left as it was.
    examples : iterable of (x, y)
        A label is true or false, or 1, 0 or −1.
    budget : Budget, optional
        A time limit, which is checked before each example.

    Returns
    -------
    Run
        The pair of the last `learner` and the number of `mistakes`.

    Raises
    ------
    InputError
        If a label is none of those, or the learner cannot take an example.

    Examples
    --------
    >>> from consistency.learning import Perceptron
    >>> learner, mistakes = run_online(Perceptron.start(1), [([2], 1), ([3], 1), ([-2], 0)])
    >>> mistakes, learner.predict([5])
    (1, True)
    """
    mistakes = 0
    for x, label in examples:
        if budget:
            budget.check()
        y = truth(label)
        mistakes += int(learner.predict(x) != y)
        learner = learner.update(x, y)
    return Run(learner, mistakes)


def truth(label: Any) -> bool:
    if np.ndim(label) or label not in (1, 0, -1):
        raise InputError(f"An example's label is true or false, or 1, 0 or -1, not {label!r}.")
    return bool(label == 1)


def vector(x: Any, size: int) -> Array:
    values = np.asarray(x)
    if values.shape != (size,) or values.dtype.kind not in "biufO":
        raise InputError(f"This learner takes examples of {size:,} numbers each.")
    return values


def bits(x: Any, size: int) -> Bools:
    values = vector(x, size)
    if values.dtype != bool and not ((values == 0) | (values == 1)).all():
        raise InputError("This learner takes Boolean features, 0 or 1. `learn` makes them from any table.")
    return values.astype(bool, copy=False)
