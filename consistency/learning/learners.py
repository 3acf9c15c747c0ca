"""Elimination, Halving and the Perceptron."""

import itertools
import math
import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import accumulate
from typing import Any, Self

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array, Bools, Indices
from consistency.core.budget import Budget
from consistency.core.chains import Allowed
from consistency.core.errors import InputError
from consistency.core.numbers import EXACT, decimal
from consistency.families import FAMILIES
from consistency.learning.elimination import form_of
from consistency.learning.members import cube, members
from consistency.learning.online import bits, vector
from consistency.learning.theorems import check_count


@dataclass(frozen=True, eq=False)
class Elimination:
    """Predicts by all the clauses that no positive has broken; if `dual`, with the labels exchanged.

    `clauses[i]` holds each clause's i-th literal: j is feature j, and `features + j` its negation.
    """

    features: int
    clauses: Array = field(repr=False)
    dual: bool
    mistake_bound: int
    proper = True

    @classmethod
    def start(cls, concept_class: str, features: int) -> Self:
        """The learner before any example, with every candidate clause.

        Parameters
        ----------
        concept_class : str
            A conjunction, disjunction, k-CNF or k-DNF.
        features : int
            The number of Boolean features.

        Returns
        -------
        Elimination

        Raises
        ------
        InputError
            If the class is another, or has too many candidate clauses.

        Examples
        --------
        >>> Elimination.start("conjunction", 2).update([1, 0], True).predict([1, 0])
        True
        """
        d = check_count("features", features, 1, limits.COLUMNS)
        form = form_of(family := FAMILIES[concept_class])
        if family.allowed is not Allowed.ALL:
            return cls(d, np.arange(d)[None] + (d if form.negated else 0), form.negated, d)
        # A narrower clause is the AND of its widenings, so clauses of the full width are enough.
        m = min(form.width, d)
        if m > limits.CLAUSES.bit_length() or math.comb(d, m) * 2**m > limits.CLAUSES:
            raise InputError(
                f"{concept_class} over {d:,} features has more than the limit of {limits.CLAUSES:,} "
                "candidate clauses. Use a smaller k or fewer features."
            )
        columns = _subsets(d, m, np.min_scalar_type(2 * d))
        signs = (d * (np.arange(2**m) >> np.arange(m)[:, None] & 1)).astype(columns.dtype)
        clauses = (columns[:, :, None] + signs[:, None, :]).reshape(m, columns.shape[1] * 2**m)
        # At width 1 the first mistake removes one literal of each of the d pairs.
        return cls(d, clauses, form.negated, d + 1 if m == 1 else clauses.shape[1])

    @classmethod
    def over_literals(cls, count: int, width: int, dual: bool) -> Self:
        """The learner whose features are literals already, so that it negates none."""
        _check_listed(count, width)
        width, dtype = min(width, max(1, count)), np.min_scalar_type(2 * count)
        groups = [_subsets(count, size, dtype) for size in range(min(1, width), width + 1)]
        padded = [np.pad(g, ((0, width - len(g)), (0, 0)), "edge") if len(g) else g for g in groups]
        clauses = np.hstack(padded)
        return cls(count, clauses, dual, clauses.shape[1])

    def _satisfied(self, x: Any) -> Bools:
        values = bits(x, self.features)
        return np.logical_or.reduce(np.concatenate([values, ~values]).take(self.clauses), axis=0)

    def predict(self, x: Any) -> bool:
        return bool(self._satisfied(x).all()) != self.dual

    def update(self, x: Any, y: bool) -> Self:
        if y == self.dual or (kept := self._satisfied(x)).all():
            return self
        return replace(self, clauses=self.clauses.compress(kept, axis=1))


def _check_listed(literals: int, width: int) -> None:
    totals = accumulate(math.comb(literals, size) for size in range(1, min(width, literals) + 1))
    if any(total > limits.CLAUSES for total in totals):
        raise InputError(
            f"Online elimination over {literals:,} literals, up to {width:,} at a time, has too many "
            f"candidates; the limit is {limits.CLAUSES:,}. Use a smaller k, fewer columns (a numeric column "
            "gives two literals per value), or --learner improper."
        )


def _subsets(count: int, size: int, dtype: Any) -> Array:
    """The subsets of range(count) of this size, one in each column."""
    flat = np.fromiter(itertools.chain.from_iterable(itertools.combinations(range(count), size)), dtype)
    return np.ascontiguousarray(flat.reshape(math.comb(count, size), size).T)


@dataclass(frozen=True, eq=False)
class Halving:
    """Predicts by a vote of the members that fit every example so far. A mistake removes half or more."""

    votes: Callable[[Any, Indices], Bools] = field(repr=False)
    alive: Indices = field(repr=False)
    mistake_bound: int
    proper = False

    @classmethod
    def start(cls, concept_class: str, features: int) -> Self:
        """The learner for a small class, with each distinct function once.

        Parameters
        ----------
        concept_class : str
            Any class but halfspaces.
        features : int
            The number of Boolean features, at most 20.

        Returns
        -------
        Halving

        Raises
        ------
        InputError
            If the class cannot be listed, or has over 200,000 members.

        Examples
        --------
        >>> Halving.start("monotone-conjunction", 5).mistake_bound
        5
        """
        table = cube(features)
        labellings = list(members(FAMILIES[concept_class], table, Budget()))
        powers = 1 << np.arange(features)
        return cls.over_points(labellings, len(table), lambda x: int(bits(x, features) @ powers))

    @classmethod
    def over(cls, rules: Sequence[Callable[[Any], object]]) -> Self:
        """The learner for any finite class.

        Parameters
        ----------
        rules : sequence of callables
            The members, each a function from an example to a label.

        Returns
        -------
        Halving

        Raises
        ------
        InputError
            If there is no rule.

        Examples
        --------
        >>> Halving.over([lambda x: x > 1, lambda x: x > 2, lambda x: x > 3]).predict(2.5)
        True
        """
        if not rules:
            raise InputError("Halving needs at least one rule.")
        listed = tuple(rules)
        return cls._of(lambda x, alive: np.array([listed[i](x) == 1 for i in alive], bool), len(listed))

    @classmethod
    def over_points(cls, labellings: Sequence[int], points: int, locate: Callable[[Any], int]) -> Self:
        """Each member is a bitset of the points that it accepts, and `locate` numbers an example's point."""
        packed = b"".join(labelling.to_bytes(math.ceil(points / 8), "little") for labelling in labellings)
        table = np.frombuffer(packed, np.uint8).reshape(len(labellings), -1)

        def votes(x: Any, alive: Indices) -> Bools:
            byte, bit = divmod(locate(x), 8)
            return (table[alive, byte] >> bit & 1).astype(bool)

        return cls._of(votes, len(labellings))

    @classmethod
    def _of(cls, votes: Callable[[Any, Indices], Bools], size: int) -> Self:
        return cls(votes, np.arange(size), size.bit_length() - 1)

    def predict(self, x: Any) -> bool | None:
        if not len(self.alive):
            return None
        return 2 * int(self.votes(x, self.alive).sum()) > len(self.alive)

    def update(self, x: Any, y: bool) -> Self:
        right = self.votes(x, self.alive) == y
        return self if right.all() else replace(self, alive=self.alive[right])


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Adds y·x to its weights whenever y(w·x) ≤ 0. If `affine`, x ends in a 1, whose weight is the bias.

    The arithmetic is exact, so a clean pass is a true fit.
    """

    weights: Array
    affine: bool
    mistake_bound: int | None = None
    proper = True

    @classmethod
    def start(
        cls, features: int, affine: bool = True, radius: float | None = None, margin: float | None = None
    ) -> Self:
        """The learner with all weights zero.

        Parameters
        ----------
        features : int
            The number of numeric features.
        affine : bool, default True
            Whether to learn a bias too.
        radius, margin : float, optional
            R and γ, both measured with the final 1. With them the class is the halfspaces of margin γ or
            more, and the mistake bound is Novikoff's (R/γ)².

        Returns
        -------
        Perceptron

        Raises
        ------
        InputError
            If a number is out of range, or only one of `radius` and `margin` is given.

        Examples
        --------
        >>> Perceptron.start(2, radius=3, margin=0.5).mistake_bound
        36
        """
        check_count("features", features, 1, limits.EXPANDED_CELLS)
        most = None
        if radius is not None or margin is not None:
            if radius is None or margin is None or not 0 < margin <= radius < math.inf:
                raise InputError("Give both radius and margin, with 0 < margin ≤ radius, or neither.")
            most = math.floor((Fraction(decimal(radius)) / Fraction(decimal(margin))) ** 2)
        return cls(np.zeros(features + 1 if affine else features, object), affine, most)

    def _point(self, x: Any) -> Array:
        values = vector(x, len(self.weights) - 1 if self.affine else len(self.weights))
        exact = [value if type(value) is int else _exact(value) for value in values.tolist()]
        return np.array([*exact, 1] if self.affine else exact, object)

    def _side(self, point: Array) -> bool | None:
        with localcontext(EXACT):
            total = self.weights @ point
        return None if total == 0 else bool(total > 0)

    def predict(self, x: Any) -> bool | None:
        return self._side(self._point(x))

    def update(self, x: Any, y: bool) -> Self:
        point = self._point(x)
        if self._side(point) == y or not any(point):
            return self
        with localcontext(EXACT):
            return replace(self, weights=self.weights + point if y else self.weights - point)


def _exact(value: Any) -> int | Decimal:
    if isinstance(value, numbers.Integral):
        return int(value)
    if not isinstance(value, float | np.floating | Decimal) or not math.isfinite(value):
        raise InputError(f"The Perceptron takes finite integers, floats or decimals, not {value!r}.")
    return value if isinstance(value, Decimal) else decimal(float(value))
