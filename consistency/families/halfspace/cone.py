"""Rows as vectors a = y·(x, 1), for which a direction v with every a·v > 0 is sought.

Each system has two faces: centred and scaled floats for the LP, and exact integers in the table's own units.
"""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Protocol

import numpy as np

from consistency.core.arrays import Array, Bools, Floats, Indices
from consistency.core.linear import Design
from consistency.core.numbers import EXACT, decimal
from consistency.core.rules import Halfspace
from consistency.solvers.exact import Vector, primitive

_FLOAT_RANGE = 1e100


class System(Protocol):
    size: int
    dimension: int

    def floats(self, rows: Indices) -> Floats: ...
    def margins(self, v: Floats) -> Floats: ...
    def to_exact(self, v: Floats) -> Vector: ...
    def integers(self, rows: Indices) -> Array: ...
    def signs(self, direction: Vector) -> Array: ...


def whole_numbers(values: Sequence[Fraction]) -> Vector:
    common = math.lcm(*(value.denominator for value in values))
    return primitive([value.numerator * (common // value.denominator) for value in values])


class Cone:
    def __init__(self, design: Design, y: Bools, affine: bool) -> None:
        self.design, self.affine = design, affine
        self.sign = np.where(y, np.int8(1), np.int8(-1))
        self.size, self.dimension = len(y), len(design.features) + affine
        self.base = design.matrix
        some = np.clip(self.base[:: max(1, len(y) // 300)], -_FLOAT_RANGE, _FLOAT_RANGE)
        self.shift = np.sort(some, axis=0)[len(some) // 2] * affine
        spread = np.sqrt(((some - self.shift) ** 2).mean(axis=0))
        for f in np.flatnonzero(spread == 0).tolist():
            spread[f] = np.abs(np.clip(self.base[:, f], -_FLOAT_RANGE, _FLOAT_RANGE) - self.shift[f]).max()
        spread = np.where(np.isin(some, (0, 1)).all(axis=0) & (spread > 0), np.maximum(spread, 0.5), spread)
        self.unit = np.exp2(np.round(np.log2(np.where(spread > 0, spread, 1))))
        self.centre = [Fraction(value) for value in self.shift.tolist()]
        self.scale = [Fraction(value) for value in self.unit.tolist()]
        blurred = (spread > 0) & (spread < np.abs(self.shift) * 1e-7) | (self.unit < 1 / _FLOAT_RANGE)
        blurred |= np.abs(some).max(axis=0) >= _FLOAT_RANGE
        blurred[[f for f in design.long if not spread[f]]] = True
        if blurred.any():
            self.base = self.base.copy()
            for f in np.flatnonzero(blurred).tolist():
                self._centre_exactly(f)

    def _centre_exactly(self, f: int) -> None:
        """Floats lose this column's differences, so take those in decimals."""
        long = self.design.long.get(f, {})
        values = [long.get(row, decimal(cell)) for row, cell in enumerate(self.base[:, f].tolist())]
        centre = values[len(values) // 2] if self.affine else Decimal(0)
        values = [EXACT.subtract(value, centre) for value in values]
        exponent = max((value.adjusted() for value in values if value), default=0)
        self.base[:, f] = [float(EXACT.scaleb(value, -exponent)) for value in values]
        self.shift[f], self.unit[f] = 0, 1
        self.centre[f], self.scale[f] = Fraction(centre), Fraction(10) ** exponent

    def floats(self, rows: Indices) -> Floats:
        result = np.ones((len(rows), self.dimension))
        with np.errstate(over="ignore"):
            result[:, : len(self.unit)] = np.clip((self.base[rows] - self.shift) / self.unit, -1e30, 1e30)
        result *= self.sign[rows, None]
        return result

    def margins(self, v: Floats) -> Floats:
        w = v[: len(self.unit)] / self.unit
        with np.errstate(all="ignore"):
            result = self.base @ w
            result += v[-1] * self.affine - self.shift @ w
        result *= self.sign
        return result

    def to_exact(self, v: Floats) -> Vector:
        values = [Fraction(value) for value in v.tolist()]
        weights = [value / scale for value, scale in zip(values, self.scale, strict=False)]
        return whole_numbers([*weights, values[-1] - self.offset(weights)] if self.affine else weights)

    def _scaled(self, direction: Sequence[int | Fraction]) -> list[Fraction]:
        values = [weight * scale for weight, scale in zip(direction, self.scale, strict=False)]
        return [*values, direction[-1] + self.offset(direction[:-1])] if self.affine else values

    def length(self, direction: Sequence[int | Fraction]) -> Fraction:
        """What `to_floats` divides by."""
        return max(map(abs, self._scaled(direction))) or Fraction(1)

    def to_floats(self, direction: Sequence[int | Fraction]) -> Floats:
        length = self.length(direction)
        return np.array([float(value / length) for value in self._scaled(direction)])

    def offset(self, weights: Sequence[int | Fraction]) -> Fraction:
        return sum((w * c for w, c in zip(weights, self.centre, strict=True) if w and c), Fraction(0))

    def integers(self, rows: Indices) -> Array:
        return self.design.integers(rows)[:, : self.dimension] * self.sign[rows, None].astype(object)

    def signs(self, direction: Vector, rows: Indices | None = None) -> Array:
        signs = self.design.signs(direction if self.affine else [*direction, 0], rows)
        return signs * (self.sign if rows is None else self.sign[rows])

    def rule(self, direction: Vector, bias: Decimal | None = None) -> Halfspace:
        weights = tuple(
            (f, weight) for f, weight in zip(self.design.features, direction, strict=False) if weight
        )
        return Halfspace(weights, Decimal(direction[-1] if self.affine else 0) if bias is None else bias)
