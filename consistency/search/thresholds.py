"""The roundest threshold between two numbers."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np

from consistency.core.numbers import EXACT, roundest

_TIME_STEPS = (86400, 3600, 60)  # a day, an hour and a minute, in seconds
_MONTH_STEPS = (12, 3, 1)


def threshold(low: Decimal, high: Decimal, unit: str, test: str, *, either: bool) -> tuple[str, Decimal]:
    """A test, "<=" or ">=", and a threshold with which it tells `low` from `high`.

    Each test rules out one end of the gap. If `either` test will do, the other is taken where that end is
    rounder than all the rest, as in x < 50000 for x ≤ 49995.
    """
    if unit == "date" and (test == ">=" or either) and (start := _start_of_a_month(low, high)) is not None:
        return ">=", start
    if test == ">=":
        own, other, end = _above(Fraction(low), Fraction(high), unit), "<=", low
    else:
        own, other, end = _above(-Fraction(high), -Fraction(low), unit).copy_negate(), ">=", high
    return (other, end) if either and _roundness(end, unit) > _roundness(own, unit) else (test, own)


def _above(low: Fraction, high: Fraction, unit: str) -> Decimal:
    """A round number in (low, high]; for dates, a whole day, hour or minute if there is one."""
    for step in _TIME_STEPS if unit else ():
        first, last = math.floor(low / step) + 1, math.floor(high / step)
        if first <= last:
            return Decimal((first + last) // 2 * step)
    return roundest(low, high, closed=True)


def _start_of_a_month(low: Decimal, high: Decimal) -> Decimal | None:
    """The midnight in (low, high] that starts a year, or else a quarter or a month.

    Policies change on those.
    """
    ends = np.array([math.floor(low), math.floor(high)], "datetime64[s]").astype("datetime64[M]").astype(int)
    for months in _MONTH_STEPS:
        first, last = ends[0] // months + 1, ends[1] // months
        if first <= last:
            month = np.datetime64(int((first + last) // 2 * months), "M")
            return Decimal(int(month.astype("datetime64[s]").astype(int)))
    return None


def _roundness(number: Decimal, unit: str) -> float:
    """How round a number is. This rises from 1 to 5 to 10 to 50, as `roundest` ranks them."""
    if unit:
        return sum(Fraction(number) % step == 0 for step in _TIME_STEPS)
    _, digits, exponent = EXACT.normalize(number).as_tuple()
    return 2 * int(exponent) + (digits[-1] == 5) if number else math.inf
