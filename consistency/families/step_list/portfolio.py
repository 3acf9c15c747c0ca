"""The fewest steps: SAT raises the lower bound, while greedy covering and local search lower the upper."""

from collections.abc import Callable, Generator
from contextlib import closing

import numpy as np

from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.evidence import Refutation
from consistency.core.rules import DecisionList, Rule, mistakes
from consistency.core.sample import Sample
from consistency.families.protocol import TooSmall
from consistency.families.step_list import lazy_sat
from consistency.families.step_list.greedy import Greedy
from consistency.search.local_search.shapes import Ordered
from consistency.search.local_search.stages import few_errors
from consistency.search.scheduler import Idle, Pause, Search, take_turns

_Turns = Generator[Rule | TooSmall | Pause, None, None]
_SAT_SHARE, _GREEDY_SHARE, _LOCAL_SHARE = 3, 1, 1
# The local search waits this long, since it needs a kernel and easy tables do without it.
_HEAD_START_SECONDS = 0.5
_MOST_LOCAL_STEPS = 60


def bounds(sample: Sample, budget: Budget, k: int | None = None) -> Generator[Rule | TooSmall, None, None]:
    """Yield ever better bounds on the number of steps until they meet; given a k, only what decides it."""
    one_of_each = np.unique(sample.y, return_index=True)[1]
    lower, upper = (0, len(sample) + 1) if k is None else (k, k + 1)
    if len(one_of_each) < 2:
        yield DecisionList((), sample.as_outcome(sample.y.max(initial=0)))
        return
    if (too_few := min(len(one_of_each) - 2, upper - 1)) >= lower:
        lower = too_few + 1
        yield TooSmall(too_few, Refutation(one_of_each[: too_few + 2], {"kind": "labels"}, minimal=True))
    if lower >= upper:
        return
    chains = Chains(sample, budget)
    searches: list[Search[Rule | TooSmall]] = [
        Search(_from_below(lower, chains, sample, one_of_each.tolist(), budget), _SAT_SHARE),
        Search(Greedy(chains, sample, budget).lists(), _GREEDY_SHARE),
        Search(_from_above(lambda: upper - 1, sample, budget), _LOCAL_SHARE),
    ]
    with closing(take_turns(searches, budget)) as findings:
        for found in findings:
            if isinstance(found, TooSmall):
                lower = found.k + 1
                yield found
            elif found and len(found.parts) < upper:
                upper = len(found.parts)
                yield found
            if lower >= upper:
                return


def _from_below(k: int, chains: Chains, sample: Sample, rows: list[int], budget: Budget) -> _Turns:
    """Refute ever larger k by SAT, until one fits.

    With a step for each row but one, any greedy pass fits, so such a k needs no SAT.
    """
    while k < len(sample) - 1:
        found = yield from lazy_sat.decide(k, chains, sample, rows, budget)
        if isinstance(found, DecisionList):
            yield found
            return
        yield TooSmall(k, found)
        k, rows = k + 1, found.rows.tolist()


def _from_above(wanted: Callable[[], int], sample: Sample, budget: Budget) -> _Turns:
    """Local search for a list of the size that is wanted next, until it makes no error."""
    start = budget.now() + _HEAD_START_SECONDS
    while True:
        while budget.now() < start or (k := wanted()) > _MOST_LOCAL_STEPS:
            yield Idle()
        for rule in few_errors(sample, np.ones(len(sample)), budget, k, shape=Ordered):
            yield rule if rule and not mistakes(rule, sample, sample.y).any() else None
            if wanted() < k:
                break
