"""Comparisons of an engine's numbers, which are exact or else in doubt.

A column is compared with a constant exactly, by moving the constant to a value of the column's own type.
Arithmetic runs in doubles beside a bound on its error, and a sign counts only where it exceeds that bound.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from consistency.core.expressions import Expression, Operation, names_in
from consistency.core.numbers import EXACT, nearest_float, split
from consistency.engines.base import Engine
from consistency.engines.rows import Holds
from consistency.in_place.logic import DOUBT, FALSE, TRUE, all_of, any_of, case, negated

_FLOAT_TYPES = {Holds.FLOAT32: np.float32, Holds.FLOAT64: np.float64}
_INTEGER_DIGITS = 20
# The relative errors of one conversion or operation in doubles, and of a float32 as the decimal that it
# stands for. Each has a factor of at least two to spare, which covers their products.
_STEP_ERROR, _FLOAT32_ERROR = 2.0**-49, 2.0**-22
# A float counts as at least this large in a bound, which then covers any underflow in the arithmetic.
_LEAST_SIZE = 1e-30
_SMALLEST, _LARGEST = 1e-280, 1e280
_ONE, _INVERSE = Decimal(1), Context(prec=20)
_ANY_PLACES = 300  # With so many, no bound is small enough to show that a value is 0.


class Number(NamedTuple):
    """A row's number is `value` × `scale`, unless it is `missing`.

    An exact value is a multiple of 10**-places, if `places` is known. A value that `is_parsed` from text is
    NULL where the text is unusual. It is the cell's own number where `is_sure`, and otherwise a near one.
    """

    value: str
    missing: str
    holds: Holds
    scale: Decimal = _ONE
    places: int | None = None
    digits: int | None = None
    is_parsed: bool = False
    is_sure: str = TRUE
    has_marks: bool = False  # Some numbers stand for a missing cell.

    def or_zero(self) -> "Number":
        value = case([(self.missing, 0), (negated(self.missing), self.value)])
        return self._replace(value=value, missing=FALSE, is_sure=any_of([self.missing, self.is_sure]))


def exceeds(engine: Engine, number: Number, threshold: Fraction, or_equal: bool) -> str:
    """Whether a number that is not missing is above the threshold, or at least it."""
    value, threshold = number.value, threshold / Fraction(number.scale)
    if number.holds in _FLOAT_TYPES:
        return _float_exceeds(engine, number, threshold, or_equal)
    if number.places is None or (number.holds is Holds.DECIMAL and number.digits is None):
        # Only PostgreSQL has such a type, and its arithmetic is exact.
        return f"({value} * {threshold.denominator} {'>=' if or_equal else '>'} {threshold.numerator})"
    steps, most = threshold * 10**number.places, 10 ** (number.digits or _INTEGER_DIGITS) - 1
    least = math.ceil(steps) if or_equal else math.floor(steps) + 1
    bound = exact_constant(EXACT.scaleb(Decimal(max(-most, min(most, least))), -number.places), number.digits)
    return f"({value} {'>' if least > most else '>='} {bound})"


def exact_constant(value: Decimal, digits: int | None) -> str:
    if digits is None:
        return f"({value:f})"
    return f"CAST('{value:f}' AS DECIMAL({digits}, {max(0, -int(value.as_tuple().exponent))}))"


def _float_exceeds(engine: Engine, number: Number, threshold: Fraction, or_equal: bool) -> str:
    """A float stands for its shortest decimal, and those are in the floats' own order."""
    kind: Any = _FLOAT_TYPES[number.holds]
    largest = np.finfo(kind).max
    near = kind(float(max(-Fraction(float(largest)), min(Fraction(float(largest)), threshold))))
    around = [np.nextafter(near, -largest), near, np.nextafter(near, largest)]
    passing = [
        x for x in around if Fraction(str(x)) > threshold or (or_equal and Fraction(str(x)) == threshold)
    ]
    sign, bound = (">=", passing[0]) if passing else (">", around[-1])
    holds = f"({number.value} {sign} {engine.double(float(bound))})"
    if number.is_sure == TRUE:
        return holds
    slack = abs(float(near)) * _STEP_ERROR + _SMALLEST
    low, high = (engine.double(nearest_float(Decimal(float(near) + own))) for own in (-slack, slack))
    return case([(any_of([f"{number.value} NOT BETWEEN {low} AND {high}", number.is_sure]), holds)])


class _Rounded(NamedTuple):
    """A polynomial in doubles, and its `size`: the same with every term made positive.

    The size is at least `least`, and the error at most `error` times the size.
    """

    value: str
    size: str
    error: float
    least: float
    places: int  # The true value is a multiple of 10**-places, if the floats in it are whole.


@dataclass(frozen=True)
class Quantity:
    """Arithmetic on some `numbers`, by name. It is missing where one of them is, or where a divisor is 0."""

    engine: Engine
    expression: Expression
    numbers: Mapping[str, Number]

    def is_missing(self) -> str:
        own = (self.numbers[name] for name in names_in(self.expression))
        unusual = (all_of([f"({number.value} IS NULL)", DOUBT]) for number in own if number.is_parsed)
        return any_of([self._is_known_missing(), *unusual])

    def _is_known_missing(self) -> str:
        zeros = (f"({self.sign(divisor)} = 0)" for divisor in _divisors(self.expression))
        return any_of([*(self.numbers[name].missing for name in names_in(self.expression)), *zeros])

    def passes(self, test: str, threshold: Fraction) -> str:
        """A comparison that is false where the quantity is missing. `test` is <, <=, >= or >."""
        holds = self._exceeds(threshold, or_equal=test in (">=", "<"))
        return all_of([negated(self._is_known_missing()), holds if test in (">=", ">") else negated(holds)])

    def _exceeds(self, threshold: Fraction, or_equal: bool) -> str:
        if isinstance(self.expression, str):
            return exceeds(self.engine, self.numbers[self.expression], threshold, or_equal)
        top, bottom = _as_fraction(self.expression)
        if threshold:
            own = _times(bottom, Decimal(threshold.numerator))
            top = Operation("-", _times(top, Decimal(threshold.denominator)), own)
        return f"({self.sign(top)} * {self.sign(bottom)} {'>=' if or_equal else '>'} 0)"

    def sign(self, polynomial: Expression) -> str:
        """−1, 0 or 1, and NULL in doubt."""
        match polynomial:
            case Decimal():
                return f"({polynomial.compare(0)})"
            case str():
                above, at_least = (
                    exceeds(self.engine, self.numbers[polynomial], Fraction(0), x) for x in (False, True)
                )
                return case([(above, 1), (negated(at_least), -1), (all_of([at_least, negated(above)]), 0)])
            case Operation("-", str(a), str(b)) if _are_alike(
                first := self.numbers[a], second := self.numbers[b]
            ):
                return case((f"{first.value} {sign} {second.value}", i - 1) for i, sign in enumerate("<=>"))
            case Operation("*", left, Decimal() as factor) if factor > 0:
                return self.sign(left)
        if (rounded := self._rounded(polynomial)) is None:
            return "CAST(NULL AS INTEGER)"
        # A value within the error bound of 0 is 0, if the bound is below the step between its values.
        step = self.engine.double(10.0**-rounded.places / 4 if rounded.places < _ANY_PLACES else 0.0)
        used = [self.numbers[name] for name in names_in(polynomial)]
        whole = (f"{n.value} = ROUND({n.value})" for n in used if n.places is None)
        is_zero = all_of([f"{self._bound(rounded)} < {step}", *whole, *(n.is_sure for n in used)])
        return case([(self._beyond(rounded, "1"), 1), (self._beyond(rounded, "-1"), -1), (is_zero, 0)])

    def is_beyond(self, side: str, margin: float) -> str:
        """Whether a polynomial surely exceeds this margin on one side of 0. `side` is 1 or −1, in SQL."""
        rounded = self._rounded(self.expression)
        return DOUBT if rounded is None else self._beyond(rounded, side, margin)

    def _beyond(self, rounded: _Rounded, side: str, margin: float = 0.0) -> str:
        # An overflow gives NaN, which engines put above every number. In this form it fails the test.
        return f"({self._bound(rounded)} - ({side}) * {rounded.value} < {self.engine.double(-margin)})"

    def _bound(self, rounded: _Rounded) -> str:
        return f"{self.engine.double(rounded.error)} * {rounded.size}"

    def _rounded(self, polynomial: Expression) -> _Rounded | None:
        """None if a constant, or a product of several, is too large or too small for doubles."""
        if isinstance(polynomial, str):
            number = self.numbers[polynomial]
            own = self._rounded_number(number)
            return own if number.scale == 1 else _combined("*", own, self._rounded(number.scale))
        if (
            isinstance(polynomial, Operation) and polynomial.sign == "/"
        ):  # A halfspace may divide by a constant.
            divisor = self._rounded(polynomial.right) if isinstance(polynomial.right, Decimal) else None
            inverse = divisor and self._rounded(_INVERSE.divide(1, polynomial.right))  # type: ignore[arg-type]
            return _combined(
                "*", self._rounded(polynomial.left), inverse and inverse._replace(places=_ANY_PLACES)
            )
        if isinstance(polynomial, Operation):
            return _combined(polynomial.sign, self._rounded(polynomial.left), self._rounded(polynomial.right))
        if polynomial and not _SMALLEST < abs(float(polynomial)) < _LARGEST:
            return None
        size = abs(value := float(polynomial)) or _LEAST_SIZE
        return _Rounded(
            self.engine.double(value), self.engine.double(size), _STEP_ERROR, size, split(polynomial)[1]
        )

    def _rounded_number(self, number: Number) -> _Rounded:
        value = self.engine.as_double(number.value)
        error = _FLOAT32_ERROR if number.holds is Holds.FLOAT32 else 2 * _STEP_ERROR
        size = f"(ABS({value}) + {self.engine.double(_LEAST_SIZE)})"
        return _Rounded(value, size, error, _LEAST_SIZE, number.places or 0)


def _combined(sign: str, a: _Rounded | None, b: _Rounded | None) -> _Rounded | None:
    if a is None or b is None:
        return None
    value = f"({a.value} {sign} {b.value})"
    if sign != "*":
        error = max(a.error, b.error) + _STEP_ERROR
        return _Rounded(
            value, f"({a.size} + {b.size})", error, max(a.least, b.least), max(a.places, b.places)
        )
    if not _SMALLEST < a.least * b.least < _LARGEST:
        return None
    error = a.error + b.error + _STEP_ERROR
    return _Rounded(value, f"({a.size} * {b.size})", error, a.least * b.least, a.places + b.places)


def _are_alike(a: Number, b: Number) -> bool:
    """Whether the engine's own comparison of the two is exact."""
    return (a.holds, a.scale, a.places, a.is_sure) == (
        b.holds,
        b.scale,
        b.places,
        b.is_sure,
    ) and a.is_sure == TRUE


def _as_fraction(expression: Expression) -> tuple[Expression, Expression]:
    """A numerator and a denominator with no division in them."""
    if not isinstance(expression, Operation):
        return expression, _ONE
    (a, b), (c, d) = _as_fraction(expression.left), _as_fraction(expression.right)
    if expression.sign == "*":
        return _times(a, c), _times(b, d)
    if expression.sign == "/":
        return _times(a, d), _times(b, c)
    return Operation(expression.sign, _times(a, d), _times(c, b)), _times(b, d)


def _divisors(expression: Expression) -> list[Expression]:
    """The numerator of each divisor."""
    if not isinstance(expression, Operation):
        return []
    own = [_as_fraction(expression.right)[0]] if expression.sign == "/" else []
    own = [top for top in own if not (isinstance(top, Decimal) and top)]
    return [*_divisors(expression.left), *_divisors(expression.right), *own]


def _times(a: Expression, b: Expression) -> Expression:
    if isinstance(a, Decimal) and isinstance(b, Decimal):
        return EXACT.multiply(a, b)
    return b if a == _ONE else a if b == _ONE else Operation("*", a, b)


def total(summands: list[Expression]) -> Expression:
    """Their sum as a balanced tree, since engines limit the depth of an expression."""
    if len(summands) == 1:
        return summands[0]
    middle = len(summands) // 2
    return Operation("+", total(summands[:middle]), total(summands[middle:]))
