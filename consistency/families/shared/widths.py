"""The families whose k is a width, and the least width that fits, by linear search from both ends."""

from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, replace

from consistency.core.budget import Budget
from consistency.core.errors import OutOfTime, Undecided
from consistency.core.evidence import Refutation
from consistency.core.rules import Rule
from consistency.core.sample import Sample
from consistency.families.protocol import TooSmall
from consistency.families.shared.cnf import PropositionalFamily

_ANY_WIDTH = 10**8  # more literals than any table has
_FIRST_SECONDS = 0.5  # for each end; it doubles after a round in which neither moves
FLOAT_BITS = 1000  # a count of terms with more bits than this is too near overflow, and is taken as infinite


@dataclass(frozen=True)
class BoundedWidthFamily(PropositionalFamily):
    """A family whose terms have at most k literals each."""

    k: int

    def smallest(self, sample: Sample, budget: Budget) -> Generator[Rule | TooSmall, None, None]:
        """Work on the two ends in turn, for ever longer, so that a hard k does not starve the other."""
        lower, upper, seconds = 0, _ANY_WIDTH + 1, _FIRST_SECONDS
        while lower < upper:
            before = lower, upper
            for at_top in (True, False):
                k = upper - 1 if at_top else lower
                family = replace(self, k=k)
                try:
                    unshared = k == _ANY_WIDTH or lower + 1 == upper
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
