"""The families with a k: the least k that fits, by linear search from both ends, and their sizes."""

import math
import sys
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from consistency.core.budget import Budget
from consistency.core.errors import OutOfTime, Undecided
from consistency.core.evidence import Refutation
from consistency.core.limits import ANY_SIZE
from consistency.core.rules import Rule
from consistency.core.sample import Sample
from consistency.families.protocol import Family, TooSmall
from consistency.families.shared.cnf import PropositionalFamily

_FIRST_SECONDS = 0.5  # for each end; it doubles after a round in which neither moves
_SUMMED_TERMS = 100_000  # beyond this k, a size is bounded and not summed
FLOAT_BITS = 1000  # a count of terms with more bits than this is too near overflow, and is taken as infinite


@dataclass(frozen=True)
class BoundedWidthFamily(PropositionalFamily):
    """A family whose terms have at most k literals each."""

    k: int

    def smallest(self, sample: Sample, budget: Budget) -> Generator[Rule | TooSmall, None, None]:
        return from_both_ends(self.of_size, sample, budget)


def from_both_ends(
    of_size: Callable[[int], Family], sample: Sample, budget: Budget
) -> Generator[Rule | TooSmall, None, None]:
    """Work on the two ends in turn, for ever longer, so that a hard k does not starve the other."""
    lower, upper, seconds = 0, ANY_SIZE + 1, _FIRST_SECONDS
    while lower < upper:
        before = lower, upper
        for at_top in (True, False):
            family = of_size(k := upper - 1 if at_top else lower)
            try:
                unshared = k == ANY_SIZE or lower + 1 == upper
                found = family.solve(sample, budget if unshared else budget.within(seconds))
            except OutOfTime:
                budget.check()
                continue
            if isinstance(found, Refutation):
                lower = k + 1
                yield TooSmall(k, found)
            else:
                with suppress(Undecided):
                    found = family.tidy(found, sample, budget)
                upper = family.size_of(found)
                yield found
            if lower == upper:
                return
        if (lower, upper) == before:
            seconds *= 2


def log_subsets(log_terms: float, k: int) -> float:
    """The log of Σ C(T, j) over j ≤ k: the ways to choose at most k of T terms, given the log of T."""
    terms = float(round(math.exp(log_terms))) if log_terms < math.log(sys.float_info.max) else math.inf
    if k >= terms:
        return terms * math.log(2)
    if k > _SUMMED_TERMS:
        return k * (1 + log_terms - math.log(k))  # the sum is at most (e·T/k)^k
    logs = [0.0]
    for j in range(k):
        logs.append(logs[-1] + log_terms + math.log1p(-j / terms) - math.log(j + 1))
    return float(np.logaddexp.reduce(logs))
