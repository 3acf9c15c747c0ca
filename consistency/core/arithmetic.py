"""Exact arithmetic on columns of numbers, for derived columns and for a user's own rule.

Each result is worked out in floats, with a bound on its error. Only the rows whose sign that leaves in doubt
are worked out again, in integers. This is the floating-point filter of computational geometry.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Array, Bools, Floats, Indices, blocks
from consistency.core.errors import InputError
from consistency.core.numbers import decimal, nearest_float, whole_multiples

_ROUNDING = 2.0**-52  # twice the relative error of one operation, which covers the bounds' own rounding
_UNDERFLOW = 1e-300
_MOST_BITS = 20_000
_EXACT_ROWS = 1 << 16  # the rows that are worked out exactly at one time


class Ratios(NamedTuple):
    """Python integers, not in lowest terms. Each denominator is positive."""

    tops: Array
    bottoms: Array

    def checked(self, bits: int = _MOST_BITS) -> "Ratios":
        if max(np.abs(self.tops).max(initial=0), self.bottoms.max(initial=0)) >> bits:
            raise InputError(f"The arithmetic needs numbers of over {bits:,} bits, which is the limit.")
        return self


def _sum(a: Ratios, b: Ratios) -> Ratios:
    common = np.gcd(a.bottoms, b.bottoms)  # Without this, a long sum of decimals would grow with each term.
    a_scale, b_scale = b.bottoms // common, a.bottoms // common
    return Ratios(a.tops * a_scale + b.tops * b_scale, a.bottoms * a_scale)


def _product(a: Ratios, b: Ratios) -> Ratios:
    return Ratios(a.tops * b.tops, a.bottoms * b.bottoms)


def _quotient(a: Ratios, b: Ratios) -> Ratios:
    """A row whose divisor is 0 is missing, so any value will do for it."""
    return Ratios(a.tops * b.bottoms * np.sign(b.tops), a.bottoms * np.maximum(1, np.abs(b.tops)))


@dataclass(frozen=True, eq=False)
class Numbers:
    """A number for each row that is not `missing`. It is within `error` of `near`, unless those overflow."""

    near: Floats
    error: Floats
    missing: Bools
    exactly: Callable[[Indices], Ratios]
    is_plain: bool = False  # each number is the shortest decimal of its float, so floats compare exactly

    @classmethod
    def of(cls, cells: Floats, long: Mapping[int, Decimal]) -> "Numbers":
        """A table's column, with NaN for a missing cell, and by row its numbers that no float spells."""
        missing = np.isnan(cells)
        near = np.where(missing, 0, cells)

        def exactly(rows: Indices) -> Ratios:
            own = {i: long[row] for i, row in enumerate(rows.tolist()) if row in long} if long else {}
            tops, places = whole_multiples(near[rows], own)
            return Ratios(tops, np.full(len(rows), 10**places, object))

        error = _ROUNDING * np.abs(near) + _UNDERFLOW
        error[[row for row, value in long.items() if np.isinf(float(value))]] = np.inf
        return cls(near, error, missing, exactly, is_plain=not long)

    @classmethod
    def constant(cls, value: Decimal, size: int) -> "Numbers":
        near, ends = nearest_float(value), Fraction(value).as_integer_ratio()
        floats = (np.broadcast_to(x, size) for x in (near, _ROUNDING * abs(float(value)) + _UNDERFLOW))

        def exactly(rows: Indices) -> Ratios:
            return Ratios(*(np.full(len(rows), end, object) for end in ends))

        return cls(next(floats), next(floats), np.broadcast_to(False, size), exactly, decimal(near) == value)

    def __len__(self) -> int:
        return len(self.near)

    def __neg__(self) -> "Numbers":
        own = self.exactly

        def exactly(rows: Indices) -> Ratios:
            tops, bottoms = own(rows)
            return Ratios(-tops, bottoms)

        return replace(self, near=-self.near, exactly=exactly)

    @np.errstate(all="ignore")
    def __add__(self, other: "Numbers") -> "Numbers":
        return self._with(other, self.near + other.near, self.error + other.error, _sum)

    def __sub__(self, other: "Numbers") -> "Numbers":
        return self + -other

    @np.errstate(all="ignore")
    def __mul__(self, other: "Numbers") -> "Numbers":
        error = np.abs(self.near) * other.error + (np.abs(other.near) + other.error) * self.error
        return self._with(other, self.near * other.near, error, _product)

    @np.errstate(all="ignore")
    def __truediv__(self, other: "Numbers") -> "Numbers":
        """The quotient, which is missing where the divisor is 0."""
        near, least = self.near / other.near, np.abs(other.near) - other.error
        error = np.where(least > other.error, (self.error + np.abs(near) * other.error) / least, np.inf)
        return self._with(other, near, error, _quotient).unless(other.signs() == 0)

    def _with(
        self, other: "Numbers", near: Floats, error: Floats, combined: Callable[[Ratios, Ratios], Ratios]
    ) -> "Numbers":
        first, second = self.exactly, other.exactly  # The result must not keep their floats alive.
        error = error + _ROUNDING * np.abs(near) + _UNDERFLOW
        return Numbers(
            near,
            error,
            self.missing | other.missing,
            lambda rows: combined(first(rows), second(rows)).checked(),
        )

    def unless(self, rows: Bools) -> "Numbers":
        """The same numbers, but missing on these rows."""
        return replace(self, missing=self.missing | rows)

    def where(self, rows: Bools, other: "Numbers") -> "Numbers":
        """These numbers on these rows, and the other ones elsewhere."""
        first, second = self.exactly, other.exactly

        def exactly(at: Indices) -> Ratios:
            return Ratios(*(np.where(rows[at], a, b) for a, b in zip(first(at), second(at), strict=True)))

        near, error = np.where(rows, self.near, other.near), np.where(rows, self.error, other.error)
        missing = np.where(rows, self.missing, other.missing)
        return Numbers(near, error, missing, exactly, self.is_plain and other.is_plain)

    @np.errstate(all="ignore")
    def stepped(self, step: Fraction, count: Callable[[Array, Array], Array]) -> "Numbers":
        """Each number as a neighbouring multiple of `step`. `count` rounds a top over a bottom to a whole."""
        own = self.exactly

        def exactly(rows: Indices) -> Ratios:
            tops, bottoms = own(rows)
            steps = count(tops * step.denominator, bottoms * step.numerator)
            return Ratios(steps * step.numerator, np.full(len(rows), step.denominator, object))

        return Numbers(self.near, self.error + float(step), self.missing, exactly)

    def signs(self) -> Array:
        """The exact sign of each number that is not missing."""
        signs = (self.near > 0).astype(np.int8) - (self.near < 0)
        if self.is_plain:
            return signs
        doubtful = np.flatnonzero(~(np.abs(self.near) / 2 > self.error) & ~self.missing)
        for block in blocks(len(doubtful), 1, _EXACT_ROWS):
            signs[doubtful[block]] = np.sign(self.exactly(doubtful[block]).tops)
        return signs

    def order(self, other: "Numbers") -> Array:
        """For each row, −1, 0 or 1, as this number is below, at or above the other."""
        if self.is_plain and other.is_plain:
            return (self.near > other.near).astype(np.int8) - (self.near < other.near)
        return (self - other).signs()
