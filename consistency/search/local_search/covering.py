"""Lists with few errors, by sequential covering.

The penalty on a step's errors falls as the list grows, so that nearly pure terms come first. The first pass
is quick. Later ones raise the penalty again after each step, which takes longer and errs less.
"""

from collections.abc import Iterator

import numpy as np

from consistency.core.arrays import Array, Floats
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.rules import DecisionList, Term
from consistency.search.local_search.hill_climbing import Climber
from consistency.search.terms import accepted, to_term

_LOG10_PENALTY = (1, 2.5)  # the range from which a pass draws what an error costs at first
_LOG10_SHORT_PENALTY = (0, 1.5)  # for a list with a limit on its steps, each of which must take many rows
_PENALTY_DECAY = 0.6  # the penalty's factor when no step is worth taking
_FIRST_RECOVERY = 0.97  # the penalty's factor after a step in the first pass
_RECOVERY = (1.1, 3)  # the range of that factor in later passes
_TOLERANCE = 1e-9


def few_errors(
    chains: Chains, y: Array, weights: Floats, budget: Budget, *, terms: float, width: float
) -> Iterator[DecisionList | None]:
    """Yield each list that errs less than all before it, and None between steps."""
    climber, codes, labels = Climber(chains, width, budget), y.astype(np.intp), np.unique(y).tolist()
    recovery, fewest, is_short = _FIRST_RECOVERY, np.inf, terms < len(y)
    while True:
        left, errors = weights.astype(float), 0.0
        steps: list[tuple[Term, int]] = []
        penalty = strictest = 10 ** climber.rng.uniform(*_LOG10_SHORT_PENALTY if is_short else _LOG10_PENALTY)
        while True:
            totals = np.bincount(codes, left)
            if is_better := (reached := errors + totals.sum() - totals.max()) < fewest - _TOLERANCE:
                fewest = reached
            yield DecisionList(tuple(steps), y.dtype.type(totals.argmax()).item()) if is_better else None
            budget.check()
            if penalty < 1 or len(steps) >= terms or not left.any():
                break
            before = len(steps)
            for label in climber.rng.permutation(labels).tolist() if is_short else labels:
                gains = np.where(y == label, left, -penalty * left)
                options = climber.restart(gains), climber.climb({}, gains)
                cuts = max(options, key=lambda option: climber.gain(option, gains))
                if climber.gain(cuts, gains) > 0 and len(steps) < terms:
                    steps.append((to_term(chains, cuts), label))
                    taken = accepted(cuts, chains.ranks)
                    errors += left[taken & (y != label)].sum()
                    left[taken] = 0
            penalty = min(strictest, penalty * (_PENALTY_DECAY if len(steps) == before else recovery))
        recovery = climber.rng.uniform(*_RECOVERY)
