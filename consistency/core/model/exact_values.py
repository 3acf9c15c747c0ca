"""A column of real numbers under the arithmetic that a formula may use."""

import math
import sys
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal, Inexact
from fractions import Fraction

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array, Bools
from consistency.core.budget import Budget
from consistency.core.errors import InputError
from consistency.core.numbers import EXACT, magnitude

DIGITS = 17
ROUNDING_NOTE = f"This is about log, exp and sqrt as correctly rounded to {DIGITS} digits."
ROUNDED = ("log", "log1p", "log2", "log10", "exp", "sqrt")
_WORKING_DIGITS = [DIGITS << doubling for doubling in range(1, 7)]  # enough for log1p(1e-1000)
_GUARD_DIGITS = 3  # cover three roundings of half a unit each
_MOST_BITS = 20_000
_LARGEST_EXPONENT = 2 * limits.EXPONENT  # the largest x for which exp(x) is worked out


class Refused(InputError):
    """An expression cannot be evaluated.

    The message completes a sentence whose subject is that expression.
    """


@dataclass(frozen=True, eq=False)
class Values:
    """Row i holds `integers[i]` · `factor` · √`radicand`, where both of those are positive."""

    integers: Array
    missing: Bools
    factor: Fraction = Fraction(1)
    radicand: Fraction = Fraction(1)
    is_rounded: bool = False

    def __post_init__(self) -> None:
        ends = (
            np.abs(self.integers).max(),
            *self.factor.as_integer_ratio(),
            *self.radicand.as_integer_ratio(),
        )
        if max(ends).bit_length() > _MOST_BITS:
            raise Refused("has numbers that are too long")

    @property
    def bytes_each(self) -> int:
        return sys.getsizeof(np.abs(self.integers).max()) + self.integers.itemsize

    @classmethod
    def constant(cls, value: Fraction, size: int) -> "Values":
        return cls(
            np.full(size, value.numerator, object), np.zeros(size, bool), Fraction(1, value.denominator)
        )

    def __neg__(self) -> "Values":
        return replace(self, integers=-self.integers)

    def __mul__(self, other: "Values") -> "Values":
        factor, radicand = self.factor * other.factor, self.radicand * other.radicand
        if root := _square_root(radicand):
            factor, radicand = factor * root, Fraction(1)
        return self._with(other, self.integers * other.integers, factor, radicand)

    def __add__(self, other: "Values") -> "Values":
        if not (root := _square_root(other.radicand / self.radicand)):
            raise Refused("adds to a scaled column, which cannot be done exactly")
        ratio = other.factor * root / self.factor
        integers = self.integers * ratio.denominator + other.integers * ratio.numerator
        return self._with(other, integers, self.factor / ratio.denominator, self.radicand)

    def _with(self, other: "Values", integers: Array, factor: Fraction, radicand: Fraction) -> "Values":
        missing, is_rounded = self.missing | other.missing, self.is_rounded or other.is_rounded
        return Values(np.where(missing, 0, integers), missing, factor, radicand, is_rounded)

    def centred(self, weights: Array) -> "Values":
        """The values less their mean. A weight is the number of observations that a row stands for."""
        count = max(1, int(weights[~self.missing].sum()))
        integers = np.where(self.missing, 0, self.integers * count - self.integers @ weights)
        return replace(self, integers=integers, factor=self.factor / count)

    def standardised(self, weights: Array, lost_degrees: int) -> "Values":
        """The centred values over their standard deviation.

        The variance is divided by the number of observations, less the lost degrees of freedom.
        """
        centred, count = self.centred(weights), int(weights[~self.missing].sum())
        if not (squares := int(centred.integers**2 @ weights)):
            raise Refused("scales a constant")
        return replace(centred, factor=Fraction(1), radicand=Fraction(count - lost_degrees, squares))

    def mapped(self, function: str, budget: Budget) -> "Values":
        """The values under one of the `ROUNDED` functions."""
        if not (root := _square_root(self.radicand)):
            raise Refused(f"takes the {function} of a scaled column, which cannot be done exactly")
        context, results = Context(DIGITS), dict[int, Decimal]()
        for integer in set(self.integers[~self.missing].tolist()):
            budget.check(0)
            results[integer] = _correctly_rounded(function, integer * self.factor * root, context)
        places = max([0, *(DIGITS - value.adjusted() for value in results.values() if value)])
        whole = {integer: int(EXACT.scaleb(value, places)) for integer, value in results.items()}
        integers = np.where(
            self.missing, 0, np.array([whole.get(i, 0) for i in self.integers.tolist()], object)
        )
        is_rounded = self.is_rounded or context.flags[Inexact]
        return Values(integers, self.missing, Fraction(1, 10**places), is_rounded=is_rounded)

    @property
    def is_decimal(self) -> bool:
        return self.radicand == 1 and not pow(
            10, self.factor.denominator.bit_length(), self.factor.denominator
        )

    def decimals(self, rows: Array) -> list[Decimal]:
        """The values if `is_decimal`, and otherwise one positive multiple of them."""
        if self.is_decimal:
            places = self.factor.denominator.bit_length()
            unit = EXACT.normalize(EXACT.scaleb(Decimal(int(self.factor * 10**places)), -places))
        else:
            unit = EXACT.scaleb(Decimal(1), magnitude(self.factor) + magnitude(self.radicand) // 2)
        return [EXACT.multiply(unit, integer) for integer in self.integers[rows].tolist()]


def _square_root(value: Fraction) -> Fraction | None:
    root = Fraction(math.isqrt(value.numerator), math.isqrt(value.denominator))
    return root if root * root == value else None


def _correctly_rounded(function: str, value: Fraction, context: Context) -> Decimal:
    """The function's value, correctly rounded.

    The module `decimal` rounds correctly. An argument such as 1/3 is enclosed until both ends agree.
    """
    if function == "log1p":
        return _correctly_rounded("log", 1 + value, context)
    if function != "exp" and (value < 0 or (value == 0 and function != "sqrt")):
        raise Refused(f"takes the {function} of {'0' if value == 0 else 'a negative number'}")
    if function == "exp" and abs(value) > _LARGEST_EXPONENT:
        raise Refused("has numbers that are too large or too small")
    top, bottom = value.as_integer_ratio()
    if function == "log2" and top.bit_count() == bottom.bit_count() == 1:
        return Decimal(top.bit_length() - bottom.bit_length())
    for digits in _WORKING_DIGITS:
        ends = {Context(digits, way).divide(top, bottom) for way in (ROUND_FLOOR, ROUND_CEILING)}
        results = {result for end in ends for result in _enclosed(function, end, digits, context)}
        if len(results) == 1:
            return results.pop()
    raise Refused(f"takes a {function} that cannot be rounded with {digits} digits")


def _enclosed(function: str, value: Decimal, digits: int, context: Context) -> list[Decimal]:
    """The rounded result, or two roundings between which it lies."""
    if function != "log2":
        return [getattr(context, "ln" if function == "log" else function)(value)]
    fine = Context(digits + _GUARD_DIGITS)
    near = fine.divide(fine.ln(value), fine.ln(2))
    error = EXACT.scaleb(near, -digits)
    return [context.subtract(near, error), context.add(near, error)]
