"""The forms that a rule takes, and their exact evaluation."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from typing import Any, ClassVar, NamedTuple

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array, Bools, Floats, Indices
from consistency.core.errors import InputError
from consistency.core.linear import Design, Feature
from consistency.core.numbers import EXACT, decimal, nearest_float, split
from consistency.core.sample import UNSEEN, Cells, Column, Kind, Labels
from consistency.core.sparse import fitting

_OPPOSITES = {"<=": ">", ">": "<=", ">=": "<", "<": ">=", "in": "not in", "not in": "in"}
_ORDERS = {"<=": operator.le, ">": operator.gt, ">=": operator.ge, "<": operator.lt}


@dataclass(frozen=True)
class Literal:
    """A test or its negation. Of the tests, only "missing" is true on a missing cell."""

    column: int
    test: str  # "in" or "not in" (`levels`); "<=", ">=", "<" or ">" (`threshold`); or "missing"
    levels: tuple[int, ...] = ()
    threshold: Decimal = Decimal(0)
    negated: bool = False

    def __invert__(self) -> "Literal":
        return replace(self, negated=not self.negated)

    @property
    def opposite(self) -> "Literal":
        """The literal that differs from this one on every value, and agrees with it on a missing cell."""
        return replace(self, test=_OPPOSITES[self.test])

    @property
    def on_values(self) -> "Literal":
        """The test that agrees with this literal on every value, and is false on a missing cell."""
        return ~self.opposite if self.negated else self

    def holds(self, table: Cells) -> Bools:
        cells = table.column(self.column)
        long = table.exact.get(self.column, {})
        if self.test == "missing":
            result = np.isnan(cells)
        elif self.test in ("in", "not in"):
            result = cells == self.levels[0] if len(self.levels) == 1 else np.isin(cells, self.levels)
            result[list(long)] = False
            if self.test == "not in":
                result = ~(result | np.isnan(cells))
        else:
            # Rounding keeps order, so only cells that round to the threshold's float need decimals.
            cut = nearest_float(self.threshold)
            result = cells > cut if self.test in (">=", ">") else cells < cut
            ties = np.flatnonzero(cells == cut)
            result[ties] = self.passes(decimal(cut))
            for row in long.keys() & ties.tolist() if long else ():
                result[row] = self.passes(long[row])
        return ~result if self.negated else result

    def passes(self, value: Decimal) -> bool:
        """Whether a number meets the threshold, before any negation."""
        return _ORDERS[self.test](value, self.threshold)


Rewriting = Callable[[Literal], Literal]
Term = tuple[Literal, ...]


def by_column(term: Term) -> dict[int, list[Literal]]:
    groups: dict[int, list[Literal]] = {}
    for literal in term:
        groups.setdefault(literal.column, []).append(literal)
    return groups


def tests_of(term: Term, columns: Sequence[Column]) -> list[Term]:
    """The literals, grouped as a person counts them: all those on one category make one set of values."""
    tests: list[Term] = []
    for j, own in by_column(term).items():
        tests += [(literal,) for literal in own] if columns[j].kind is Kind.NUMERIC else [tuple(own)]
    return tests


class Masks:
    """Evaluates terms on one table, each literal once."""

    def __init__(self, table: Cells) -> None:
        self.table = table
        self._known: dict[Literal, Bools] = {}

    def all_of(self, term: Iterable[Literal]) -> Bools:
        result = np.ones(len(self.table), bool)
        for literal in term:
            if literal not in self._known:
                if len(self._known) * len(self.table) > 1 << 28:
                    self._known.clear()
                if len(self._known) == 4 * len(self.table.columns):
                    self.table = self.table.by_columns()
                self._known[literal] = literal.holds(self.table)
            result &= self._known[literal]
        return result


class _OfLiterals:
    """The forms of rule that are made of literals."""

    @property
    def parts(self) -> Sequence[Term]:
        """The rule's parts: its terms, its clauses, the terms of its steps, or else its literals."""
        raise NotImplementedError

    def literals_used(self) -> Iterable[Literal]:
        return (literal for part in self.parts for literal in part)


@dataclass(frozen=True)
class Dnf(_OfLiterals):
    terms: tuple[Term, ...]

    @property
    def parts(self) -> Sequence[Term]:
        return self.terms

    def with_literals(self, rewritten: Rewriting) -> "Dnf":
        return Dnf(tuple(tuple(map(rewritten, term)) for term in self.terms))

    def __invert__(self) -> "Cnf":
        return Cnf(tuple(tuple(~literal for literal in term) for term in self.terms))

    def accepts(self, table: Cells) -> Bools:
        masks, result = Masks(table), np.zeros(len(table), bool)
        for term in self.terms:
            result |= masks.all_of(term)
        return result


@dataclass(frozen=True)
class Cnf(_OfLiterals):
    clauses: tuple[Term, ...]

    @property
    def parts(self) -> Sequence[Term]:
        return self.clauses

    def with_literals(self, rewritten: Rewriting) -> "Cnf":
        return Cnf(tuple(tuple(map(rewritten, clause)) for clause in self.clauses))

    def __invert__(self) -> Dnf:
        return Dnf(tuple(tuple(~literal for literal in clause) for clause in self.clauses))

    def accepts(self, table: Cells) -> Bools:
        return ~(~self).accepts(table)


@dataclass(frozen=True)
class DecisionList(_OfLiterals):
    """An ordered list of steps. Each step, and the default, names a side or the code of a label."""

    steps: tuple[tuple[Term, int], ...]
    default: int

    @property
    def parts(self) -> Sequence[Term]:
        return [term for term, _ in self.steps]

    def with_literals(self, rewritten: Rewriting) -> "DecisionList":
        return replace(self, steps=tuple((tuple(map(rewritten, term)), says) for term, says in self.steps))

    def outcomes(self, table: Cells) -> Array:
        masks, result = Masks(table), np.full(len(table), self.default)
        for term, outcome in reversed(self.steps):
            result[masks.all_of(term)] = outcome
        return result

    def accepts(self, table: Cells) -> Bools:
        return self.outcomes(table) == 1


class Interval(NamedTuple):
    low: Decimal
    high: Decimal


@dataclass(frozen=True)
class Box(_OfLiterals):
    intervals: tuple[Interval, ...] | None  # one per column; None is the empty box

    @property
    def parts(self) -> tuple[Term, ...]:
        if self.intervals is None:
            return ()
        literals = []
        for j, (low, high) in enumerate(self.intervals):
            literals += [Literal(j, ">=", threshold=low), Literal(j, "<=", threshold=high)]
        return (tuple(literals),)

    def accepts(self, table: Cells) -> Bools:
        return Dnf(self.parts).accepts(table)


@dataclass(frozen=True)
class Parity(_OfLiterals):
    """True when an odd number of the literals hold; an even number if negated."""

    literals: Term
    negated: bool

    @property
    def parts(self) -> Sequence[Term]:
        return [self.literals]

    def with_literals(self, rewritten: Rewriting) -> "Parity":
        return replace(self, literals=tuple(map(rewritten, self.literals)))

    def accepts(self, table: Cells) -> Bools:
        result = np.full(len(table), self.negated)
        for literal in self.literals:
            result ^= literal.holds(table)
        return result


def _without_unseen(table: Cells) -> Cells:
    """The table with 0 for each unseen value, so that it turns no indicator on, like an unseen category."""
    if table.largest != UNSEEN:
        return table
    return replace(table, store=np.where(table.cells == UNSEEN, 0.0, table.cells))


def _power_of_ten(places: int, weights: int) -> int:
    if places * weights > 1000 * limits.CERTIFICATE_DIGITS:
        raise InputError("The halfspace's numbers are too long to evaluate.")
    return 10**places


@dataclass(frozen=True)
class Halfspace:
    """True when Σ weight·feature + bias > 0, and no `required` column is missing. Any other counts as 0."""

    weights: tuple[tuple[Feature, int], ...]
    bias: Decimal
    required: frozenset[int] = frozenset()
    parts: ClassVar[Sequence[Term]] = ()

    def signs(self, table: Cells) -> Array:
        table, weights = _without_unseen(table), dict[Feature, int]()
        if 2 * len(self.weights) > len(table.columns) and not any(c.has_missing for c in table.columns):
            # Zeros for the other columns spare a copy of the table.
            weights = dict.fromkeys(map(Feature, range(len(table.columns))), 0)
        for feature, weight in self.weights:
            weights[feature] = weights.get(feature, 0) + weight
        bias, places = split(self.bias)
        scale = _power_of_ten(places, len(weights))
        signs = Design(table, list(weights)).signs([*(weight * scale for weight in weights.values()), bias])
        for j in self.required:
            if table.columns[j].has_missing:
                signs[np.isnan(table.column(j))] = -1
        return signs

    def accepts(self, table: Cells) -> Bools:
        return self.signs(table) > 0

    def __sub__(self, other: "Halfspace") -> "Halfspace":
        totals: dict[Feature, int] = {}
        for sign, weights in ((1, self.weights), (-1, other.weights)):
            for feature, weight in weights:
                totals[feature] = totals.get(feature, 0) + sign * weight
        return Halfspace(tuple(x for x in totals.items() if x[1]), EXACT.subtract(self.bias, other.bias))


@dataclass(frozen=True)
class Scores:
    """A linear score for each label. A row gets the first label whose score is the highest."""

    scores: tuple[Halfspace, ...]
    parts: ClassVar[Sequence[Term]] = ()

    @property
    def weights(self) -> list[tuple[Feature, int]]:
        return [weighted for score in self.scores for weighted in score.weights]

    def leaders(self, table: Cells) -> tuple[Indices, Bools]:
        """Each row's outcome, and whether another label ties with it."""
        features, directions = self._in_floats()
        leader = Design(_without_unseen(table), features).clear_leaders(directions)
        is_tied, close = np.zeros(len(table), bool), np.flatnonzero(leader < 0)
        leader[close] = 0
        for label, score in enumerate(self.scores[1:], 1):
            for rival in np.unique(leader[close]).tolist():
                rows = close[leader[close] == rival]
                own = Cells(table.columns, fitting(table.store[rows]), table.exact_of(rows))
                signs = (score - self.scores[rival]).signs(own)
                leader[rows[signs > 0]], is_tied[rows[signs >= 0]] = label, signs[signs >= 0] == 0
        return leader, is_tied

    def _in_floats(self) -> tuple[list[Feature], Floats]:
        """A column for each score, with its bias last, all divided by the largest number among them."""
        places = {feature: f for f, feature in enumerate(dict(self.weights))}
        if len(places) * len(self.scores) > limits.CELLS:
            raise InputError("The scores have too many weights to evaluate.")
        whole = np.zeros((len(places) + 1, len(self.scores)), object)
        scale = _power_of_ten(max(split(score.bias)[1] for score in self.scores), whole.size)
        for label, score in enumerate(self.scores):
            whole[-1, label] = int(Fraction(score.bias) * scale)
            for feature, weight in score.weights:
                whole[places[feature], label] += weight * scale
        return list(places), (whole / (np.abs(whole).max() or 1)).astype(float)

    def outcomes(self, table: Cells) -> Array:
        return self.leaders(table)[0]

    def accepts(self, table: Cells) -> Bools:
        return self.outcomes(table) == 1


Linear = Halfspace | Scores
Rule = Dnf | Cnf | DecisionList | Box | Parity | Halfspace | Scores


def steps_of(rule: Dnf | DecisionList) -> list[tuple[Term, int]]:
    """A DNF is the list whose steps all say positive."""
    return [(term, True) for term in rule.terms] if isinstance(rule, Dnf) else list(rule.steps)


def outcomes(rule: Rule, table: Cells) -> Array:
    """What the rule says of each row, in the form of a sample's `y`."""
    return rule.outcomes(table) if isinstance(rule, DecisionList | Scores) else rule.accepts(table)


def mistakes(rule: Rule, table: Cells, y: Array) -> Bools:
    """The rows that the rule does not fit. A halfspace fits no row that lies on it, and scores no tie."""
    if isinstance(rule, Halfspace):
        return rule.signs(table) != 2 * y.view(np.int8) - 1
    if isinstance(rule, Scores):
        leader, is_tied = rule.leaders(table)
        return (leader != y) | is_tied
    return outcomes(rule, table) != y


def decided_rows(rule: Rule, table: Cells) -> Iterator[tuple[Bools, int]]:
    """For each term, clause, score, step and default: the rows that it decides, and its outcome."""
    masks = Masks(table)
    match rule:
        case Dnf() | Box():
            yield from ((masks.all_of(term), True) for term in rule.parts)
        case Cnf():
            yield from ((masks.all_of(~literal for literal in clause), False) for clause in rule.parts)
        case DecisionList(steps, default):
            left = np.ones(len(table), bool)
            for term, outcome in (*steps, ((), default)):
                yield (taken := left & masks.all_of(term)), outcome
                left = left & ~taken
        case Scores(scores):
            said = rule.outcomes(table)
            yield from ((said == label, label) for label in range(len(scores)))


def moved(rule: Dnf | DecisionList, places: Mapping[int, int]) -> Dnf | DecisionList:
    """The same rule, over a table that has its columns in these places."""
    return rule.with_literals(lambda literal: replace(literal, column=places[literal.column]))


def used_columns(rule: Rule) -> list[int]:
    """The columns that the rule reads, in order of first use."""
    if isinstance(rule, Linear):
        return list(dict.fromkeys(feature.column for feature, _ in rule.weights))
    return list(dict.fromkeys(literal.column for literal in rule.literals_used()))


def count_tests(rule: Rule, columns: Sequence[Column]) -> int:
    """A set of values counts as one test, and so does each weight of a halfspace."""
    if isinstance(rule, Linear):
        return len(rule.weights)
    return sum(len(tests_of(part, columns)) for part in rule.parts)


@dataclass(frozen=True, repr=False)
class NamedRule:
    """A rule with the names and labels of its table, and the flags with which that table was read."""

    rule: Rule
    columns: tuple[Column, ...]
    labels: Labels = field(default_factory=Labels)
    all_columns: tuple[str, ...] = ()
    reading: Mapping[str, Any] = field(default_factory=dict, compare=False)
