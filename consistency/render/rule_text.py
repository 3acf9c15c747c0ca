"""A rule in words and the table's own names. What is printed is exactly the rule."""

import re
from collections.abc import Sequence
from decimal import Decimal

from consistency.core.errors import printable
from consistency.core.linear import MISSING, Feature
from consistency.core.numbers import EXACT, number_text
from consistency.core.rules import (
    Box,
    Cnf,
    DecisionList,
    Dnf,
    Halfspace,
    Literal,
    NamedRule,
    Parity,
    Term,
    by_column,
)
from consistency.core.sample import Column

_PLAIN = re.compile(r"[\w.+\-/%$#@'?]+")
_RESERVED = {"and", "or", "not", "xor", "in", "is", "if", "then", "else", "missing", "true", "false"}
_SIGNS = {(">=", False): "≥", ("<=", False): "≤", (">=", True): "<", ("<=", True): ">"}


def word(text: object) -> str:
    """A name or a value, in quotes where it could be misread."""
    text = str(text)
    if _PLAIN.fullmatch(text) and (text.casefold() not in _RESERVED or text.casefold() in ("true", "false")):
        return text
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def _name(column: Column) -> str:
    return f'"{column.name}"' if re.fullmatch(r"[-+.\d]+", column.name) else word(column.name)


def literal_text(literal: Literal, columns: Sequence[Column]) -> str:
    column = columns[literal.column]
    name = _name(column)
    if literal.test == "missing":
        return f"{name} is {'not ' * literal.negated}missing"
    if literal.test == "in":
        values = [word(column.levels[level]) for level in literal.levels]
        if len(values) == 1:
            return f"{name} {'≠' if literal.negated else '='} {values[0]}"
        return f"{name} {'not ' * literal.negated}in {{{', '.join(values)}}}"
    text = f"{name} {_SIGNS[literal.test, literal.negated]} {column.text(literal.threshold)}"
    return f"({text} OR {name} is missing)" if literal.negated and column.has_missing else text


def _pieces(literals: Term, columns: Sequence[Column], joined_by_and: bool) -> list[str]:
    """The literals column by column, with two thresholds as an interval and several values as a set."""
    pieces = []
    for j, own in by_column(literals).items():
        values = [x for x in own if x.test == "in" and x.negated == joined_by_and]
        if len(values) > 1:
            levels = tuple(sorted({level for literal in values for level in literal.levels}))
            own = [Literal(j, "in", levels, negated=joined_by_and), *(x for x in own if x not in values)]
        above = [x for x in own if (x.test, x.negated) in ((">=", False), ("<=", True))]
        below = [x for x in own if (x.test, x.negated) in (("<=", False), (">=", True))]
        if joined_by_and and len(above) == len(below) == 1:
            (low,), (high,), column = above, below, columns[j]
            ends = column.text(low.threshold), column.text(high.threshold)
            text = f"{ends[0]} {'≤<'[low.negated]} {_name(column)} {'≤<'[high.negated]} {ends[1]}"
            if low.negated and high.negated and column.has_missing:
                text = f"({text} OR {_name(column)} is missing)"
            pieces.append(text)
            own = [literal for literal in own if literal not in (low, high)]
        pieces += [literal_text(literal, columns) for literal in own]
    return pieces


def term_text(term: Term, columns: Sequence[Column]) -> str:
    return " AND ".join(_pieces(term, columns, True)) or "TRUE"


def clause_text(clause: Term, columns: Sequence[Column]) -> str:
    return " OR ".join(_pieces(clause, columns, False)) or "FALSE"


def _lines(groups: Sequence[Term], columns: Sequence[Column], joiner: str, empty: str) -> str:
    is_dnf = joiner == "OR"
    parts = [(term_text if is_dnf else clause_text)(group, columns) for group in groups]
    if len(parts) < 2:
        return parts[0] if parts else empty
    compound = [len(group) > 1 and len(_pieces(group, columns, is_dnf)) > 1 for group in groups]
    parts = [f"({part})" if several else part for part, several in zip(parts, compound, strict=True)]
    return " " * (len(joiner) + 1) + f"\n{joiner} ".join(parts)


def feature_text(feature: Feature, columns: Sequence[Column]) -> str:
    if feature.level is None:
        column = columns[feature.column]
        return f"({_name(column)} or 0)" if column.has_missing else _name(column)
    test = (
        Literal(feature.column, "missing")
        if feature.level == MISSING
        else Literal(feature.column, "in", (feature.level,))
    )
    return f"[{literal_text(test, columns)}]"


def sum_text(rule: Halfspace, columns: Sequence[Column]) -> str:
    text = ""
    for feature, weight in rule.weights:
        factor = "" if abs(weight) == 1 else f"{number_text(Decimal(abs(weight)))}*"
        text += f" {'-' if weight < 0 else '+'} {factor}{feature_text(feature, columns)}"
    return (text[3:] if text[1] == "+" else "-" + text[3:]) if text else "0"


def _halfspace_text(rule: Halfspace, columns: Sequence[Column]) -> str:
    sign, threshold = ">", EXACT.minus(rule.bias)
    if rule.weights and all(weight < 0 for _, weight in rule.weights):
        sign, threshold = "<", rule.bias
        rule = Halfspace(tuple((feature, -weight) for feature, weight in rule.weights), rule.bias)
    if not rule.weights and rule.bias:
        return "TRUE" if rule.bias > 0 else "FALSE"
    right = number_text(threshold)
    if len(rule.weights) == 1 and rule.weights[0][1] == 1 and rule.weights[0][0].level is None:
        column = columns[rule.weights[0][0].column]
        right = column.text(threshold) if column.unit else right
    return f"{sum_text(rule, columns)} {sign} {right}"


def named_text(named: NamedRule) -> str:
    """The condition for a positive row; a decision list names the label at each step."""
    rule, columns, labels = named.rule, named.columns, named.labels.predictions
    match rule:
        case Dnf():
            return _lines(rule.terms, columns, "OR", "FALSE")
        case Cnf():
            return _lines(rule.clauses, columns, "AND", "TRUE")
        case Box():
            ends = [
                [number_text(end) if not c.unit else c.text(end) for end in pair]
                for c, pair in zip(columns, rule.intervals or (), strict=False)
            ]
            sides = [
                f"{low} ≤ {_name(column)} ≤ {high}"
                for column, (low, high) in zip(columns, ends, strict=False)
            ]
            return " AND ".join(sides) or "FALSE"
        case Parity():
            text = " XOR ".join(f"({literal_text(literal, columns)})" for literal in rule.literals)
            return (f"NOT ({text})" if rule.negated else text) if text else str(rule.negated).upper()
        case DecisionList():
            steps = [
                f"IF {term_text(term, columns)} THEN {word(labels[outcome])}" for term, outcome in rule.steps
            ]
            return (
                "\nELSE ".join([*steps, word(labels[rule.default])]) if steps else str(rule.default).upper()
            )
        case Halfspace():
            return _halfspace_text(rule, columns)
