"""How the terms of a local search make a rule: as the steps of a list, or as a DNF.

A DNF is the list whose steps all say positive and whose default is negative. Its order does not matter, and a
row is worth the same to every term, so `Union` does that case with less work.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Array, Bools, Floats, from_words, to_words
from consistency.core.rules import DecisionList, Dnf, Term
from consistency.solvers import work

_TOLERANCE = 1e-9
_MOVE_CHANCE = 0.3  # the chance that a perturbed step also changes its place in the list


@dataclass(frozen=True, eq=False)
class Draft:
    """A term under construction: the arrays that the kernel changes, and the bitset of its rows.

    In a list, it says `label`, and steps of lower `rank` come before it.
    """

    allowed: Array
    passes: Array
    widths: Array
    extras: Array
    rows: Array
    label: int = True
    rank: float = 0.0


class Stakes(NamedTuple):
    """For one term: its gain from accepting each row, and the bitset of the rows that it decides."""

    gains: Floats
    open_rows: Array


class Shape(ABC):
    """How terms combine into a rule, and so what each term stands to gain.

    Rows of weight 0 are held out. A gain is counted from the rule with no term, which errs by `missed`.
    """

    missed: float
    upkeep = 0.0  # the work, in estimated seconds, that a climb takes outside the kernel

    def __init__(self, y: Array, weights: Floats) -> None:
        self.y, self.weights = y, weights
        self._weighed = to_words(weights != 0)

    @abstractmethod
    def stakes(self, term: Draft, others: Sequence[Draft]) -> Stakes: ...
    @abstractmethod
    def gain(self, terms: Sequence[Draft]) -> float: ...
    @abstractmethod
    def wrong(self, terms: Sequence[Draft]) -> Bools: ...
    @abstractmethod
    def rule(self, terms: Sequence[Draft], literals: Sequence[Term]) -> Dnf | DecisionList: ...
    @abstractmethod
    def labels(self) -> list[int]:
        """The labels that a rule's first term may give, the heaviest first."""

    def added(self, term: Draft, others: Sequence[Draft]) -> float:
        return self.gain([*others, term]) - self.gain(others)

    def is_idle(self, term: Draft, others: Sequence[Draft]) -> bool:
        return self.added(term, others) < _TOLERANCE

    def wanted(self, terms: Sequence[Draft]) -> Bools:
        """The rows that one more term could put right."""
        return self.wrong(terms) & (self.weights > 0)

    def aimed(self, term: Draft, row: int, others: Sequence[Draft], rng: np.random.Generator) -> Draft:
        """The term, with a label and a place from which it can put this row right."""
        return term

    def moved(self, term: Draft, others: Sequence[Draft], rng: np.random.Generator) -> Draft:
        return term

    def _union(self, terms: Sequence[Draft]) -> Array:
        rows = np.zeros(len(self._weighed), np.uint64)
        for term in terms:
            rows |= term.rows
        return rows

    def _mask(self, rows: Array) -> Bools:
        return from_words(rows, len(self.y))


class Union(Shape):
    def __init__(self, y: Bools, weights: Floats) -> None:
        super().__init__(y, weights)
        self._gains = np.where(y, weights, -weights).astype(float)
        self.missed = float(weights[y].sum())

    def stakes(self, term: Draft, others: Sequence[Draft]) -> Stakes:
        return Stakes(self._gains, self._weighed & ~self._union(others))

    def gain(self, terms: Sequence[Draft]) -> float:
        return float(self._gains @ self._mask(self._union(terms)))

    def wrong(self, terms: Sequence[Draft]) -> Bools:
        return self._mask(self._union(terms)) != self.y

    def rule(self, terms: Sequence[Draft], literals: Sequence[Term]) -> Dnf:
        return Dnf(tuple(literals))

    def labels(self) -> list[int]:
        return [True]

    def added(self, term: Draft, others: Sequence[Draft]) -> float:
        return float(self._gains @ self._mask(term.rows & ~self._union(others)))

    def is_idle(self, term: Draft, others: Sequence[Draft]) -> bool:
        return not (term.rows & ~self._union(others)).any()

    def wanted(self, terms: Sequence[Draft]) -> Bools:
        return (self._gains > 0) & ~self._mask(self._union(terms))


class Ordered(Shape):
    """The shape of a step list. Its default is the heaviest label of the rows that no step takes."""

    def __init__(self, y: Array, weights: Floats) -> None:
        super().__init__(y, weights)
        self._codes, self._bitsets = y.astype(np.intp), dict[int, Array]()
        self._totals = np.bincount(self._codes, weights)
        self.missed = float(self._totals.sum() - self._totals.max())
        self.upkeep = 2 * work.SHORT_STEP + len(y) * 12 * work.CELL

    def stakes(self, term: Draft, others: Sequence[Draft]) -> Stakes:
        default = self._default([*others, term] if term.widths.any() else others)
        later = self._right([other for other in others if other.rank >= term.rank], default)
        taken, own = self._union([o for o in others if o.rank < term.rank]), self._having(term.label)
        gains = self.weights * (self._mask(own).view(np.int8) - self._mask(later).view(np.int8))
        return Stakes(gains, self._weighed & ~taken & (own ^ later))

    def gain(self, terms: Sequence[Draft]) -> float:
        return self.missed - float(self.weights @ self.wrong(terms))

    def wrong(self, terms: Sequence[Draft]) -> Bools:
        return ~self._mask(self._right(terms, self._default(terms)))

    def rule(self, terms: Sequence[Draft], literals: Sequence[Term]) -> DecisionList:
        order = sorted(range(len(terms)), key=lambda i: terms[i].rank)
        steps = tuple((literals[i], self._outcome(terms[i].label)) for i in order)
        return DecisionList(steps, self._outcome(self._default(terms)))

    def labels(self) -> list[int]:
        return np.argsort(-self._totals, kind="stable")[1:].tolist()

    def aimed(self, term: Draft, row: int, others: Sequence[Draft], rng: np.random.Generator) -> Draft:
        ordered = _in_order(others)
        takers = (i for i, other in enumerate(ordered) if int(other.rows[row // 64]) >> row % 64 & 1)
        position = int(rng.integers(next(takers, len(ordered)) + 1))
        return replace(term, label=int(self._codes[row]), rank=_rank_at(position, ordered, rng))

    def moved(self, term: Draft, others: Sequence[Draft], rng: np.random.Generator) -> Draft:
        if rng.random() > _MOVE_CHANCE:
            return term
        return replace(term, rank=_rank_at(int(rng.integers(len(others) + 1)), _in_order(others), rng))

    def _outcome(self, label: int) -> int:
        return self.y.dtype.type(label).item()

    def _having(self, label: int) -> Array:
        if label not in self._bitsets:
            self._bitsets[label] = to_words(self._codes == label)
        return self._bitsets[label]

    def _default(self, terms: Sequence[Draft]) -> int:
        return int(np.bincount(self._codes, self.weights * self._mask(~self._union(terms))).argmax())

    def _right(self, terms: Sequence[Draft], default: int) -> Array:
        right = self._having(default)
        for term in reversed(_in_order(terms)):
            right = term.rows & self._having(term.label) | right & ~term.rows
        return right


def _in_order(terms: Sequence[Draft]) -> list[Draft]:
    return sorted(terms, key=attrgetter("rank"))


def _rank_at(position: int, ordered: Sequence[Draft], rng: np.random.Generator) -> float:
    ranks = [term.rank for term in ordered] or [0.0]
    ends = [ranks[0] - 1, *ranks, ranks[-1] + 1]
    return float(rng.uniform(ends[position], ends[position + 1]))
