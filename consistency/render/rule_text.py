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
    Scores,
    Term,
    by_column,
)
from consistency.core.sample import Column

_PLAIN = re.compile(r"[\w.+\-/%$#@'?]+")
_RESERVED = {"and", "or", "not", "xor", "in", "is", "if", "then", "else", "missing"}
_SIGNS = {(">=", False): "≥", ("<=", False): "≤", (">=", True): "<", ("<=", True): ">"}


def word(text: object) -> str:
    """A name or a value, in quotes where it could be misread."""
    text = str(text)
    if _PLAIN.fullmatch(text) and text.casefold() not in _RESERVED:
        return text
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def _name(column: Column) -> str:
    return f'"{column.name}"' if re.fullmatch(r"[-+.\d]+", column.name) else word(column.name)


def literal_text(literal: Literal, columns: Sequence[Column]) -> str:
    column = columns[literal.column]
    name, negation = _name(column), "not " if literal.negated else ""
    if literal.test == "missing":
        return f"{name} is {negation}missing"
    if literal.test == "in":
        values = [word(column.levels[level]) for level in literal.levels]
        if len(values) == 1:
            return f"{name} {'≠' if literal.negated else '='} {values[0]}"
        return f"{name} {negation}in {{{', '.join(values)}}}"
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
            left, right = ("<" if end.negated else "≤" for end in (low, high))
            between = f" {left} {_name(column)} {right} "
            text = column.text(low.threshold) + between + column.text(high.threshold)
            if low.threshold == high.threshold and not (low.negated or high.negated):
                text = f"{_name(column)} = {column.text(low.threshold)}"
            elif low.negated and high.negated and column.has_missing:
                text = f"({text} OR {_name(column)} is missing)"
            pieces.append(text)
            own = [literal for literal in own if literal not in (low, high)]
        pieces += [literal_text(literal, columns) for literal in own]
    return pieces


def term_text(term: Term, columns: Sequence[Column]) -> str:
    return " AND ".join(_pieces(term, columns, True)) or "TRUE"


def clause_text(clause: Term, columns: Sequence[Column]) -> str:
    return " OR ".join(_pieces(clause, columns, False)) or "FALSE"


def _normal_form_text(rule: Dnf | Cnf, columns: Sequence[Column]) -> str:
    """Each term or clause has a line of its own."""
    is_dnf = isinstance(rule, Dnf)
    part_text, joiner, empty = (term_text, "OR", "FALSE") if is_dnf else (clause_text, "AND", "TRUE")
    lines = []
    for part in rule.parts:
        compound = len(rule.parts) > 1 and len(part) > 1 and len(_pieces(part, columns, is_dnf)) > 1
        lines.append(f"({part_text(part, columns)})" if compound else part_text(part, columns))
    indent = " " * (len(joiner) + 1) if len(lines) > 1 else ""
    return indent + f"\n{joiner} ".join(lines) or empty


def indicated(feature: Feature) -> Literal:
    """The test that a 0/1 feature stands for. A yes/no column's number indicates its yes."""
    if feature.level == MISSING:
        return Literal(feature.column, "missing")
    return Literal(feature.column, "in", (1 if feature.level is None else feature.level,))


def feature_text(feature: Feature, columns: Sequence[Column]) -> str:
    if feature.level is not None:
        return f"[{literal_text(indicated(feature), columns)}]"
    column = columns[feature.column]
    return f"({_name(column)} or 0)" if column.has_missing else _name(column)


def sum_text(rule: Halfspace, columns: Sequence[Column]) -> str:
    text = ""
    for feature, weight in rule.weights:
        factor = "" if abs(weight) == 1 else f"{number_text(Decimal(abs(weight)))}*"
        text += f" {'-' if weight < 0 else '+'} {factor}{feature_text(feature, columns)}"
    return f"-{text.removeprefix(' - ')}" if text.startswith(" - ") else text.removeprefix(" + ") or "0"


def _halfspace_text(rule: Halfspace, columns: Sequence[Column]) -> str:
    sign, threshold = ">", EXACT.minus(rule.bias)
    if rule.weights and all(weight < 0 for _, weight in rule.weights):
        sign, threshold = "<", rule.bias
        rule = Halfspace(tuple((feature, -weight) for feature, weight in rule.weights), rule.bias)
    if not rule.weights and rule.bias:
        return "TRUE" if rule.bias > 0 else "FALSE"
    match rule.weights:
        case [(Feature(j, None), 1)] if columns[j].unit:  # One date or time is compared with another.
            right = columns[j].text(threshold)
        case _:
            right = number_text(threshold)
    return f"{sum_text(rule, columns)} {sign} {right}"


def _score_text(score: Halfspace, columns: Sequence[Column]) -> str:
    if not score.weights:
        return number_text(score.bias)
    bias = f" {'-' if score.bias < 0 else '+'} {number_text(score.bias.copy_abs())}" if score.bias else ""
    return sum_text(score, columns) + bias


def named_text(named: NamedRule) -> str:
    """The condition for a positive row; a list names the label at each step, and so do scores."""
    rule, columns, labels = named.rule, named.columns, named.labels.predictions
    match rule:
        case Dnf() | Cnf():
            return _normal_form_text(rule, columns)
        case Box():
            sides = []
            for column, (low, high) in zip(columns, rule.intervals or (), strict=False):
                shown = column.text if column.unit else number_text
                sides.append(f"{shown(low)} ≤ {_name(column)} ≤ {shown(high)}")
            return " AND ".join(sides) or "FALSE"
        case Parity():
            text = " XOR ".join(f"({literal_text(literal, columns)})" for literal in rule.literals)
            return (f"NOT ({text})" if rule.negated else text) if text else str(rule.negated).upper()
        case DecisionList(steps, default):
            lines = [f"IF {term_text(term, columns)} THEN {word(labels[says])}" for term, says in steps]
            return (
                "\nELSE ".join([*lines, word(labels[default])])
                if steps or named.labels.every
                else str(default).upper()
            )
        case Halfspace():
            return _halfspace_text(rule, columns)
        case Scores(scores):
            pairs = zip(labels, scores, strict=True)
            return "\n".join(f"score({word(label)}) = {_score_text(own, columns)}" for label, own in pairs)
