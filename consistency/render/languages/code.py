"""What SQL and pandas share: a rule as code over a table in which a comparison may be unknown.

A comparison with a missing cell may be false or unknown. A negation is never applied to one: it is written
as "missing, or the opposite comparison". AND and OR keep that order, so at the end unknown means false.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import ClassVar
from unicodedata import normalize

import numpy as np

from consistency.core.certificate import plain
from consistency.core.errors import listing
from consistency.core.linear import MISSING, Feature
from consistency.core.numbers import EXACT, number_text, roundest
from consistency.core.rules import (
    Box,
    Cnf,
    DecisionList,
    Dnf,
    Halfspace,
    Literal,
    NamedRule,
    Parity,
    Scores,
    Term,
    used_columns,
)
from consistency.core.sample import MARKS, Column, Kind
from consistency.core.spelling import typed_value
from consistency.render.rule_text import indicated

Value = str | Decimal | bool
NARROW_FLOATS = ("float16", "float32")
FLOAT_DIGITS = 15  # A 64-bit float is sure to keep this many.
_GROUP = 50  # Longer chains of operands are nested, since SQLite and Python limit an expression's depth.

_OPPOSITE = {">=": "<", "<=": ">"}


def chained(operator: str, parts: Sequence[str]) -> str:
    if len(parts) > _GROUP:
        groups = [chained(operator, parts[i : i + _GROUP]) for i in range(0, len(parts), _GROUP)]
        return chained(operator, groups)
    return parts[0] if len(parts) == 1 else f"({f' {operator} '.join(parts)})"


def unit_of(column: Column) -> str:
    """Whether the column holds a "date" or a "time", as a number or as a category."""
    return column.unit or (column.stored.type if column.stored.type in ("date", "time") else "")


def is_moment(column: Column, text: str) -> bool:
    """Whether a threshold is a date or a time. Beyond the calendar, it is written as seconds."""
    return bool(unit_of(column)) and (":" in text or "-" in text[1:5])


def is_number(column: Column) -> bool:
    return column.kind is Kind.NUMERIC or (column.kind is Kind.YES_NO and column.levels == ("0", "1"))


def is_text(column: Column) -> bool:
    """Whether a column of numbers or dates must be converted to them."""
    return column.stored.type == "text"


class Code(ABC):
    """Every method that returns a condition returns one that is safe as an operand of AND and OR."""

    AND: ClassVar[str]
    OR: ClassVar[str]

    def __init__(self, hypothesis: NamedRule) -> None:
        self.rule, self.columns = hypothesis.rule, hypothesis.columns
        self.labels = [plain(label) for label in hypothesis.labels.every]
        self.marks = [str(mark) for mark in hypothesis.reading.get("na") or MARKS]
        self.used = [self.columns[j] for j in used_columns(self.rule)]

    @abstractmethod
    def constant(self, value: bool) -> str: ...
    @abstractmethod
    def null(self, column: Column, negated: bool) -> str: ...
    @abstractmethod
    def among(self, column: Column, values: Sequence[Value], negated: bool) -> str:
        """True on a null if negated. The values are texts, and what a loader may have made of them."""

    @abstractmethod
    def spelled(self, column: Column, words: Sequence[str], negated: bool) -> str:
        """The same for a cell's text in lower case."""

    @abstractmethod
    def compare(self, column: Column, sign: str, text: str) -> str:
        """A comparison with a number, or with a date or a time in ISO form. Equality is "="."""

    @abstractmethod
    def number(self, column: Column) -> str:
        """The column's number, with 0 for a null."""

    @abstractmethod
    def indicator(self, condition: str) -> str: ...
    @abstractmethod
    def definite(self, condition: str) -> str: ...
    @abstractmethod
    def first_of(self, steps: Sequence[tuple[str, int]], default: int) -> str: ...
    @abstractmethod
    def first_label(self, steps: Sequence[tuple[str, int]], default: int) -> str:
        """The same for outcomes that stand for `labels`. There may be no step."""

    def expression(self) -> str:
        """The condition for a positive row, or with all labels the row's label."""
        match Dnf(self.rule.parts) if isinstance(self.rule, Box) else self.rule:
            case Scores(scores):
                # The first score that is at least every later one is the first of the highest.
                leads = [
                    self._all([self._halfspace(own - other, ">=") for other in scores[label + 1 :]])
                    for label, own in enumerate(scores[:-1])
                ]
                return self.first_label([(lead, label) for label, lead in enumerate(leads)], len(leads))
            case DecisionList(steps, default) if self.labels:
                return self.first_label([(self._term(term), label) for term, label in steps], default)
            case Dnf(terms):
                return self.definite(self._any([self._term(term) for term in terms]))
            case Cnf(clauses):
                return self.definite(self._all([self._any([*map(self._literal, c)]) for c in clauses]))
            case DecisionList(steps, default) if steps:
                return self.first_of([(self._term(term), outcome) for term, outcome in steps], default)
            case Parity(literals, negated) if literals:
                total = chained("+", [self.indicator(self._literal(literal)) for literal in literals])
                return f"({total} % 2 {'<' if negated else '>='} 1)"
            case DecisionList(_, value) | Parity(_, value):
                return self.constant(bool(value))
            case Halfspace() as rule:
                return self._halfspace(rule)

    def warnings(self) -> list[str]:
        found = []
        if padded := [column.name for column in self.used if column.stored.padded_name]:
            found.append(
                f"The file's header pads {listing(padded)} with spaces or spells it otherwise, and a loader "
                "may keep that. The rule uses the names as shown, so trim them when you load the table."
            )
        if written := [column.name for column in self.used if column.stored.type == "written"]:
            found.append(
                f"The rule needs {listing(written)} as plain numbers or ISO dates, which is not how the "
                "table writes them. Convert them when you load it."
            )
        return found

    def marked(self, column: Column, negated: bool) -> list[str]:
        """Tests for the missing marks that a loader would leave in place: words in text, -999 in numbers."""
        if is_number(column) and not is_text(column):
            numbers = [value for value in map(typed_value, self.marks) if isinstance(value, Decimal)]
            return [self.among(column, numbers, negated)] if numbers and not column.unit else []
        words = {mark.lower() for mark in ("", *self.marks)} - {level.lower() for level in column.levels}
        words |= {f"{word}.0" for word in words if word.lstrip("-").isdigit()}
        return [self.spelled(column, sorted(words), negated)] if words else []

    def missing(self, column: Column, negated: bool = False) -> str:
        parts = [self.null(column, negated), *self.marked(column, negated)]
        return self._all(parts) if negated else self._any(parts)

    def _all(self, parts: Sequence[str]) -> str:
        return chained(self.AND, parts) if parts else self.constant(True)

    def _any(self, parts: Sequence[str]) -> str:
        return chained(self.OR, parts) if parts else self.constant(False)

    def _term(self, term: Term) -> str:
        return self._all([self._literal(literal) for literal in term])

    def _literal(self, literal: Literal) -> str:
        column, negated = self.columns[literal.column], literal.negated
        if literal.test == "missing":
            return self.missing(column, negated)
        if literal.test == "in":
            return self._one_of(column, literal.levels, negated)
        if not is_number(column):  # This is a box's side on a column of yes and no.
            inside = [level for level in (0, 1) if literal.passes(Decimal(level))]
            return self._one_of(column, inside, negated) if inside else self.constant(negated)
        threshold = _clear_of_rounding(literal, column.stored.type)
        text = column.text(threshold) if column.unit else number_text(threshold)
        if negated:
            return self._any([self.missing(column), self.compare(column, _OPPOSITE[literal.test], text)])
        return self._all([self.compare(column, literal.test, text), *self._unmarked(column)])

    def _unmarked(self, column: Column) -> list[str]:
        """Text is converted only where it is no mark, so it needs no second test."""
        return [] if is_text(column) else self.marked(column, True)

    def _one_of(self, column: Column, levels: Sequence[int], negated: bool) -> str:
        texts = [column.levels[level] for level in levels]
        if column.kind is Kind.YES_NO and is_number(column) and not is_text(column):
            return self.among(column, [Decimal(level) for level in levels], negated)
        if column.kind is Kind.YES_NO:
            words = [(column.levels[v].lower(), ("false", "true")[v], f"{v}", f"{v}.0") for v in levels]
            return self.spelled(column, list(dict.fromkeys(word for own in words for word in own)), negated)
        kind = column.stored.type
        # Each program prints these in a way of its own, so they are compared by value.
        if unit_of(column) or kind == "duration" or (kind.startswith("float") and not _are_codes(texts)):
            equal = self._any([self._equal(column, text) for text in texts])
            return f"({self.indicator(equal)} < 1)" if negated else equal
        return self.among(column, _values(column, texts), negated)

    def _equal(self, column: Column, text: str) -> str:
        if column.stored.type not in NARROW_FLOATS:
            return self.compare(column, "=", text)
        ends = (Literal(0, sign, (), Decimal(text)) for sign in (">=", "<="))
        cuts = {end.test: number_text(_clear_of_rounding(end, column.stored.type)) for end in ends}
        return self._all([self.compare(column, sign, cut) for sign, cut in cuts.items()])

    def _feature(self, feature: Feature) -> str:
        column = self.columns[feature.column]
        if feature.level == MISSING or not is_number(column):
            return self.indicator(self._literal(indicated(feature)))
        return " * ".join([self.number(column), *map(self.indicator, self._unmarked(column))])

    def _halfspace(self, rule: Halfspace, sign: str = ">") -> str:
        if not rule.weights:
            return self.constant(rule.bias > 0 or (rule.bias == 0 and sign == ">="))
        # Weights too long for a machine integer become floats of about 1, which cannot overflow.
        digits = Decimal(max(abs(weight) for _, weight in rule.weights)).adjusted()
        shift = -digits if digits >= FLOAT_DIGITS else 0
        terms = [
            f"{self.coefficient(EXACT.scaleb(Decimal(weight), shift))} * {self._feature(feature)}"
            for feature, weight in rule.weights
        ]
        return (
            f"({chained('+', terms)} {sign} {self.coefficient(EXACT.scaleb(EXACT.minus(rule.bias), shift))})"
        )

    def coefficient(self, value: Decimal) -> str:
        return number_text(value)


def _clear_of_rounding(literal: Literal, stored_type: str) -> Decimal:
    """A threshold that puts each narrow float on the same side as the decimal that it stands for.

    The float32 0.1 stands for one tenth, but is widened to 0.10000000149 before it is compared.
    """
    if stored_type not in NARROW_FLOATS:
        return literal.threshold
    with np.errstate(over="ignore"):
        nearest = np.dtype(stored_type).type(float(literal.threshold))
        meant, widened = Decimal(str(nearest)), Decimal(float(nearest))
        if literal.passes(meant) == literal.passes(widened):
            return literal.threshold
        upwards = meant < widened
        beyond = np.nextafter(nearest, nearest.dtype.type(np.inf if upwards else -np.inf))
    step = Fraction(float(beyond)) - Fraction(widened) if np.isfinite(beyond) else Fraction(widened)
    return roundest(*sorted([Fraction(widened), Fraction(widened) + step / 2]))


def _are_codes(texts: Sequence[str]) -> bool:
    return all(re.fullmatch(r"-?[1-9][0-9]{0,3}", text) for text in texts)


def _values(column: Column, texts: Sequence[str]) -> list[Value]:
    """The texts, then as numbers or truth values, unless another level would be the same one."""
    typed = [value for value in map(typed_value, texts) if not isinstance(value, str)]
    others = {typed_value(text) for text in column.levels if text not in texts} if typed else set()
    decomposed = [normalize("NFD", text) for text in texts] if column.stored.padded else []
    return [*dict.fromkeys([*texts, *decomposed]), *(value for value in typed if value not in others)]
