"""From the mistake-bound model to consistency, and from each of those to PAC."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from consistency.answers import Verdict
from consistency.core import limits
from consistency.core.arrays import Array, Bools
from consistency.core.budget import Budget
from consistency.core.errors import InputError
from consistency.families import FAMILIES
from consistency.learning.bounds import sample_size
from consistency.learning.online import Conservative, Example, L, bits, run_online, truth, vector
from consistency.learning.theorems import MOST, check_count, check_fraction
from consistency.questions.check import check
from consistency.questions.settings import TIME_LIMIT

H = TypeVar("H")
PASSES = 100


@dataclass(frozen=True)
class Cycled(Generic[L]):
    """The result of cycling an online learner through a sample.

    `fits` says that `learner` labels the sample correctly, and `verdict` is about the learner's class.
    """

    verdict: Verdict
    learner: L
    fits: bool
    mistakes: int
    passes: int
    reason: str


@dataclass(frozen=True)
class Pac(Generic[H]):
    """The result of the conversion to a PAC learner.

    With probability 1 − δ, no hypothesis of risk above ε is returned. If none is returned, `reason` says why.
    """

    hypothesis: H | None
    examples: int
    most_examples: int
    reason: str | None = None


def mistake_bound_to_consistency(learner: L, examples: Iterable[Example], passes: int = PASSES) -> Cycled[L]:
    """Cycle through the sample until a pass is clean or the mistake bound is broken.

    Parameters
    ----------
    learner : OnlineLearner
        A learner that has seen no example yet.
    examples : iterable of (x, y)
        The sample.
    passes : int, default 100
        The limit for a learner with no mistake bound. Reaching it leaves the verdict unknown.

    Returns
    -------
    Cycled
        The verdict about the learner's class, and the learner as it ended.

    Raises
    ------
    InputError
        If `passes` is below 1, or the learner cannot take an example.

    Examples
    --------
    >>> from consistency.learning import Elimination
    >>> xor = [([0, 0], 0), ([0, 1], 1), ([1, 0], 1), ([1, 1], 0)]
    >>> print(mistake_bound_to_consistency(Elimination.start("conjunction", 2), xor).verdict)
    inconsistent
    """
    return deque(cycles(learner, list(examples), passes, Budget()), maxlen=1)[0]


def cycles(learner: L, examples: Sequence[Example], passes: int, budget: Budget) -> Iterator[Cycled[L]]:
    """The state after each pass, of which the last is the answer."""
    check_count("passes", passes, 1, MOST)
    state, bound, mistakes, done = Conservative(learner), learner.mistake_bound, 0, 0
    while True:
        before = state
        state, new = run_online(state, examples, budget)
        mistakes, done = mistakes + new, done + 1
        verdict = Verdict.UNKNOWN
        if not new and learner.proper:
            verdict, reason = Verdict.CONSISTENT, "a pass was clean"
        elif not new:
            reason = "a pass was clean, but the hypothesis may lie outside the class"
        elif bound is not None and mistakes > bound:
            verdict, reason = Verdict.INCONSISTENT, f"it made more than its bound of {bound:,} mistakes"
        elif state is before:
            # Every later pass would be this one again, so there is no need to wait for mistake M + 1.
            verdict = Verdict.UNKNOWN if bound is None else Verdict.INCONSISTENT
            reason = "it would repeat the same mistakes for ever"
        elif bound is None and done >= passes:
            reason = f"no pass was clean by pass {done:,}"
        else:
            yield Cycled(verdict, state.learner, False, mistakes, done, "no pass was clean yet")
            continue
        yield Cycled(verdict, state.learner, not new, mistakes, done, reason)
        return


def consistency_to_pac(
    concept_class: str,
    features: int,
    oracle: Iterable[Example],
    epsilon: float,
    delta: float = 0.05,
    solve: Callable[[Array, Bools], Any] | None = None,
    time_limit: float | None = TIME_LIMIT,
) -> Pac[Any]:
    """Draw the examples that the class's bound asks for, and fit them.

    Parameters
    ----------
    concept_class : str
        A spec such as "3-term-dnf". For "box" the labels must come from a box.
    features : int
        The length of each example.
    oracle : iterable of (x, y)
        Independent examples.
    epsilon : float
        The risk to reach.
    delta : float, default 0.05
        The chance of missing it.
    solve : callable, optional
        `solve(X, y)` stands in for `check`. It returns a member that fits, for "box" the tightest, or None.
    time_limit : float or None, default 60
        Seconds for `check`.

    Returns
    -------
    Pac
        The hypothesis, or the reason why there is none.

    Raises
    ------
    InputError
        If an argument is out of range, the sample would be too large, or the oracle runs out.

    Examples
    --------
    >>> from consistency.learning import coins, planted_oracle
    >>> oracle = planted_oracle(lambda X: X[:, 0] == 1, coins([0.5] * 10))
    >>> found = consistency_to_pac("monotone-conjunction", 10, oracle, epsilon=0.1)
    >>> found.examples, str(found.hypothesis)
    (100, 'c1 = 1')
    """
    family, n = FAMILIES[concept_class], sample_size(concept_class, features, epsilon, delta)
    if n * features > limits.CELLS:
        raise InputError(
            f"The bound asks for {n:.4g} examples of {features:,} features; the limit is {limits.CELLS:,} "
            "cells. Use a larger epsilon or a smaller class."
        )
    finite, source = family.vc_dimension(features) is None, iter(oracle)
    drawn = [_draw(source, i, n) for i in range(n)]
    X = np.array([bits(x, features).view(np.uint8) if finite else vector(x, features) for x, _ in drawn])
    y = np.array([label for _, label in drawn])
    unfit = f"no {family.name} fits the examples, so the labels do not come from the class"
    if solve:
        found = solve(X, y)
        return Pac(found, n, n, unfit if found is None else None)
    answer = check(X, y, family.name, time_limit=time_limit)
    return Pac(answer.hypothesis, n, n, None if answer.hypothesis else answer.reason or unfit)


def survival_length(hypotheses: int, epsilon: float, delta: float) -> int:
    """How many right answers in a row show that a hypothesis has risk at most ε.

    Parameters
    ----------
    hypotheses : int
        How many will be tested.
    epsilon : float
        The risk to rule out.
    delta : float
        The chance that any hypothesis of a higher risk passes.

    Returns
    -------
    int
        ⌈ln(hypotheses / δ) / ε⌉, or 0 if there is none to test.

    Raises
    ------
    InputError
        If `epsilon` or `delta` is not between 0 and 1, or the length is above 1e300.

    Examples
    --------
    >>> survival_length(100, 0.1, 0.05)
    77
    """
    check_fraction("epsilon", epsilon)
    check_fraction("delta", delta)
    if not hypotheses:
        return 0
    length = (math.log(hypotheses) - math.log(delta)) / epsilon
    if length > MOST:
        raise InputError(f"This takes over {MOST:.0e} examples. Use a larger epsilon.")
    return math.ceil(length)


def mistake_bound_to_pac(
    learner: L, oracle: Iterable[Example], epsilon: float, delta: float = 0.05, realisable: bool = True
) -> Pac[L]:
    """Return the first hypothesis that survives enough fresh examples in a row.

    Parameters
    ----------
    learner : OnlineLearner
        A learner with a mistake bound M, which has seen no example yet.
    oracle : iterable of (x, y)
        Independent examples.
    epsilon : float
        The risk to reach.
    delta : float, default 0.05
        The chance of missing it.
    realisable : bool, default True
        Whether the labels come from the class. If so, the hypothesis after mistake M is exact and needs no
        test. If not, it is tested like the others, and there is no hypothesis if it fails too.

    Returns
    -------
    Pac
        The surviving learner, and the number of examples drawn.

    Raises
    ------
    InputError
        If the learner has no mistake bound, an argument is out of range, or the oracle runs out.

    Examples
    --------
    >>> from consistency.learning import Elimination, coins, planted_oracle
    >>> oracle = planted_oracle(lambda X: X[:, 0] == 1, coins([0.5] * 3))
    >>> found = mistake_bound_to_pac(Elimination.start("conjunction", 3), oracle, epsilon=0.1)
    >>> found.most_examples, found.hypothesis.predict([1, 0, 0])
    (176, True)
    """
    if learner.mistake_bound is None:
        raise InputError("This needs a mistake bound in advance. Give the Perceptron a radius and a margin.")
    tested = learner.mistake_bound if realisable else learner.mistake_bound + 1
    needed, source, drawn = survival_length(tested, epsilon, delta), iter(oracle), 0
    most = tested * needed
    for _ in range(tested):
        for _ in range(needed):
            x, y = _draw(source, drawn, most)
            drawn += 1
            if learner.predict(x) != y:
                learner = learner.update(x, y)
                break
        else:
            return Pac(learner, drawn, most)
    if realisable:
        return Pac(learner, drawn, most)
    return Pac(None, drawn, most, "the mistake bound was broken, so the labels do not come from the class")


def _draw(source: Iterator[Example], drawn: int, most: int) -> tuple[Any, bool]:
    example = next(source, None)
    if example is None:
        raise InputError(
            f"The oracle ran out after {drawn:,} examples, and up to {most:,} are needed. "
            "Give more, or a larger epsilon."
        )
    if not isinstance(example, tuple | list) or len(example) != 2:
        raise InputError("An oracle yields (x, y) pairs. For a table, use table_oracle.")
    return np.array(example[0]), truth(example[1])  # The oracle may reuse its buffer, so x is copied.
