"""What SQL and pandas share: a rule as code over a table in which a comparison may be unknown.

A comparison with a missing cell may be false or unknown. A negation is never applied to one: it is written
as "missing, or the opposite comparison". AND and OR keep that order, so at the end unknown means false.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from decimal import Decimal
from typing import ClassVar

from consistency.answers import Hypothesis
from consistency.core.linear import MISSING, Feature
from consistency.core.numbers import EXACT, number_text
from consistency.core.rules import Box, Cnf, DecisionList, Dnf, Halfspace, Literal, Parity, Term
from consistency.core.sample import Column, Kind
from consistency.tables.options import MARKS

Value = str | Decimal | bool
_GROUP = 50  # operands in a row; SQLite and Python both limit an expression's depth
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")
_OPPOSITE = {">=": "<", "<=": ">"}


def _typed(text: str) -> Value:
    """What a loader would make of a cell."""
    if text.casefold() in ("true", "false"):
        return text.casefold() == "true"
    return Decimal(text) if _NUMBER.fullmatch(text) else text


def chained(operator: str, parts: Sequence[str]) -> str:
    if len(parts) > _GROUP:
        groups = [chained(operator, parts[i : i + _GROUP]) for i in range(0, len(parts), _GROUP)]
        return chained(operator, groups)
    return parts[0] if len(parts) == 1 else f"({f' {operator} '.join(parts)})"


class Code(ABC):
    """Every method returns text that is safe as an operand of AND and OR."""

    AND: ClassVar[str]
    OR: ClassVar[str]

    def __init__(self, hypothesis: Hypothesis) -> None:
        self.rule, self.columns = hypothesis.rule, hypothesis.columns
        self.marks = [str(mark) for mark in hypothesis.reading.get("na") or MARKS]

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
    def compare(self, column: Column, sign: str, threshold: Decimal) -> str: ...
    @abstractmethod
    def number(self, column: Column) -> str:
        """The column's number, with 0 for a null."""

    @abstractmethod
    def indicator(self, condition: str) -> str: ...
    @abstractmethod
    def definite(self, condition: str) -> str: ...
    @abstractmethod
    def first_of(self, steps: Sequence[tuple[str, bool]], default: bool) -> str: ...

    def condition(self) -> str:
        match self.rule.as_dnf() if isinstance(self.rule, Box) else self.rule:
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
                return self.constant(value)
            case Halfspace() as rule:
                return self._halfspace(rule)

    def _all(self, parts: Sequence[str]) -> str:
        return chained(self.AND, parts) if parts else self.constant(True)

    def _any(self, parts: Sequence[str]) -> str:
        return chained(self.OR, parts) if parts else self.constant(False)

    def _term(self, term: Term) -> str:
        return self._all([self._literal(literal) for literal in term])

    def _literal(self, literal: Literal) -> str:
        column, negated = self.columns[literal.column], literal.negated
        if literal.test == "missing":
            return self._missing(column, negated)
        if literal.test != "in":
            sign = _OPPOSITE[literal.test] if negated else literal.test
            test = self.compare(column, sign, literal.threshold)
            if negated:
                return self._any([self._missing(column, False), test])
            return self._all([test, *self._marked(column, True)])
        if column.kind is Kind.CATEGORICAL:
            return self.among(column, _values(column, literal.levels), negated)
        if _is_number(column):
            return self.among(column, [Decimal(level) for level in literal.levels], negated)
        words = [(column.levels[v].lower(), ("false", "true")[v], f"{v}", f"{v}.0") for v in literal.levels]
        return self.spelled(column, list(dict.fromkeys(word for own in words for word in own)), negated)

    def _missing(self, column: Column, negated: bool) -> str:
        parts = [self.null(column, negated), *self._marked(column, negated)]
        return self._all(parts) if negated else self._any(parts)

    def _marked(self, column: Column, negated: bool) -> list[str]:
        """A test for the missing marks that a loader would leave in place: words in text, -999 in numbers."""
        if _is_number(column):
            numbers = [value for value in map(_typed, self.marks) if isinstance(value, Decimal)]
            return [self.among(column, numbers, negated)] if numbers and not column.unit else []
        words = {mark.lower() for mark in ("", *self.marks)} - {level.lower() for level in column.levels}
        words |= {f"{word}.0" for word in words if word.lstrip("-").isdigit()}
        return [self.spelled(column, sorted(words), negated)] if words else []

    def _feature(self, feature: Feature) -> str:
        j, level = feature
        column = self.columns[j]
        if level == MISSING:
            return self.indicator(self._missing(column, False))
        if not _is_number(column):
            return self.indicator(self._literal(Literal(j, "in", (1 if level is None else level,))))
        return " * ".join([self.number(column), *map(self.indicator, self._marked(column, True))])

    def _halfspace(self, rule: Halfspace) -> str:
        if not rule.weights:
            return self.constant(rule.bias > 0)
        # Weights too long for a machine integer become floats of about 1, which cannot overflow.
        digits = Decimal(max(abs(weight) for _, weight in rule.weights)).adjusted()
        shift = -digits if digits >= 15 else 0
        terms = [
            f"{number_text(EXACT.scaleb(Decimal(weight), shift))} * {self._feature(feature)}"
            for feature, weight in rule.weights
        ]
        return f"({chained('+', terms)} > {number_text(EXACT.scaleb(EXACT.minus(rule.bias), shift))})"


def _is_number(column: Column) -> bool:
    return column.kind is Kind.NUMERIC or (column.kind is Kind.YES_NO and column.levels == ("0", "1"))


def _values(column: Column, levels: Sequence[int]) -> list[Value]:
    """The levels' texts, then as numbers or truth values, unless another level would be the same one."""
    texts = [column.levels[level] for level in levels]
    typed = [value for value in map(_typed, texts) if not isinstance(value, str)]
    others = {_typed(text) for text in column.levels if text not in texts} if typed else set()
    return [*texts, *(value for value in typed if value not in others)]
