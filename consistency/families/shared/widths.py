"""The least width that fits, by linear search from both ends."""

from collections.abc import Callable, Generator
from contextlib import suppress

from consistency.core.budget import Budget
from consistency.core.errors import OutOfTime, Undecided
from consistency.core.evidence import Refutation
from consistency.core.rules import Rule
from consistency.core.sample import Sample
from consistency.families.protocol import Family, TooSmall

_ANY_WIDTH = 10**8
_FIRST_SECONDS = 0.5


def least_width(
    sized: Callable[[int], Family], sample: Sample, budget: Budget
) -> Generator[Rule | TooSmall, None, None]:
    """Work on the two ends in turn, for ever longer, so that a hard k does not starve the other end."""
    lower, upper, seconds = 0, _ANY_WIDTH + 1, _FIRST_SECONDS
    while lower < upper:
        before = lower, upper
        for at_top in (True, False):
            k = upper - 1 if at_top else lower
            family = sized(k)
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
