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
from consistency.questions.asking import TIME_LIMIT
from consistency.questions.check import check

H = TypeVar("H")
PASSES = 100


@dataclass(frozen=True)
class Cycled(Generic[L]):
    """`fits` says that `learner` labels the sample correctly; `verdict` is about the learner's class."""

    verdict: Verdict
    learner: L
    fits: bool
    mistakes: int
    passes: int
    reason: str


@dataclass(frozen=True)
class Pac(Generic[H]):
    """With probability 1 − δ, no hypothesis of risk above ε is returned. `reason` says why there is none."""

    hypothesis: H | None
    examples: int
    most_examples: int
    reason: str | None = None


def mistake_bound_to_consistency(learner: L, examples: Iterable[Example], passes: int = PASSES) -> Cycled[L]:
    """Cycle through the sample until a pass is clean or the mistake bound is broken.

    The learner must be fresh. `passes` limits only one with no bound, and running out means unknown.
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
        verdict, reason, last = Verdict.UNKNOWN, "no pass was clean yet", True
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
            last = False
        yield Cycled(verdict, state.learner, not new, mistakes, done, reason)
        if last:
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

    `solve(X, y)` stands in for `check`: it returns a member that fits, or None. For `box` the bound needs the
    tightest one, and labels that come from a box.
    """
    spec, n = FAMILIES[concept_class], sample_size(concept_class, features, epsilon, delta)
    if n * features > limits.CELLS:
        raise InputError(
            f"The bound asks for {n:.4g} examples of {features:,} features; the limit is {limits.CELLS:,} "
            "cells. Use a larger epsilon or a smaller class."
        )
    finite, source = spec.vc_dimension(features) is None, iter(oracle)
    drawn = [_draw(source, i, n) for i in range(n)]
    X = np.array([bits(x, features).view(np.uint8) if finite else vector(x, features) for x, _ in drawn])
    y = np.array([label for _, label in drawn])
    unfit = f"no {spec.name} fits the examples, so the labels do not come from the class"
    if solve:
        found = solve(X, y)
        return Pac(found, n, n, unfit if found is None else None)
    answer = check(X, y, spec.name, time_limit=time_limit)
    return Pac(answer.hypothesis, n, n, None if answer.hypothesis else answer.reason or unfit)


def survival_length(hypotheses: int, epsilon: float, delta: float) -> int:
    """After this many right answers in a row, none of that many hypotheses is likely to have risk above ε."""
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

    If the labels come from the class, the one after mistake M is exact and needs no test. With
    `realisable=False` it is tested like the others, and there is no hypothesis if it fails too.
    """
    if learner.mistake_bound is None:
        raise InputError("This needs a mistake bound in advance. Give the Perceptron a radius and a margin.")
    tested = learner.mistake_bound + (not realisable)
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
    return np.array(example[0]), truth(example[1])  # a copy, in case the oracle reuses its buffer
