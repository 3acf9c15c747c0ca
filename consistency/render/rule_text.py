"""A rule in words and the table's own names. What is printed is exactly the rule."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from decimal import Decimal

from consistency.core.errors import printable
from consistency.core.expressions import Operation, parse, written
from consistency.core.linear import Feature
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
)
from consistency.core.sample import Column
from consistency.render.conditions import Condition, indicated, of_clause, of_term

_PLAIN = re.compile(r"[\w.+\-/%$#@'?]+")
_RESERVED = {"and", "or", "not", "xor", "in", "is", "if", "then", "else", "missing"}
_SIGNS = {">=": "≥", "<=": "≤", "<": "<", ">": ">", "in": "=", "not in": "≠"}
MISSING_IN_SCORES = "a missing number counts as 0"


def word(text: object) -> str:
    """A name or a value, in quotes where it could be misread."""
    text = str(text)
    if _PLAIN.fullmatch(text) and text.casefold() not in _RESERVED:
        return text
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def _own_name(name: str) -> str:
    return f'"{name}"' if re.fullmatch(r"[-+.\d]+", name) else word(name)


def _name(column: Column) -> str:
    """A derived column is named by its expression, in the table's own columns."""
    return (
        written(parse(column.derivation.expression), _own_name)
        if column.derivation
        else _own_name(column.name)
    )


def _value(column: Column, number: Decimal) -> str:
    """A threshold. That of a date less a date has its unit."""
    own = column.derivation
    is_days = (
        own
        and all(part.unit for part in own.parts)
        and parse(own.expression) == Operation("-", own.parts[0].name, own.parts[-1].name)
    )
    return column.text(number) + (" day" if abs(number) == 1 else " days") * bool(is_days)


def _comparison_text(column: Column, test: Literal) -> str:
    match parse(column.derivation.expression) if column.derivation and not test.threshold else None:
        case Operation("-", left, right):
            return f"{written(left, _own_name)} {_SIGNS[test.test]} {written(right, _own_name)}"
    return f"{_name(column)} {_SIGNS[test.test]} {_value(column, test.threshold)}"


def _condition_text(condition: Condition, columns: Sequence[Column]) -> str:
    test, upper_end, or_missing = condition
    column = columns[test.column]
    name = _name(column)
    if test.test == "missing":
        return f"{name} is {'not ' if test.negated else ''}missing"
    if len(test.levels) > 1:
        text = f"{name} {test.test} {{{', '.join(word(column.levels[level]) for level in test.levels)}}}"
    elif test.levels:
        text = f"{name} {_SIGNS[test.test]} {word(column.levels[test.levels[0]])}"
    elif upper_end is None:
        text = _comparison_text(column, test)
    elif condition.is_one_value:
        text = f"{name} = {_value(column, test.threshold)}"
    else:
        lower = f"{column.text(test.threshold)} {'≤' if test.test == '>=' else '<'}"
        text = f"{lower} {name} {_SIGNS[upper_end.test]} {_value(column, upper_end.threshold)}"
    return f"({text} OR {name} is missing)" if or_missing else text


def literal_text(literal: Literal, columns: Sequence[Column]) -> str:
    return term_text((literal,), columns)


def term_text(term: Term, columns: Sequence[Column]) -> str:
    return " AND ".join(_condition_text(condition, columns) for condition in of_term(term)) or "TRUE"


def clause_text(clause: Term, columns: Sequence[Column]) -> str:
    return " OR ".join(_condition_text(condition, columns) for condition in of_clause(clause)) or "FALSE"


def _normal_form_text(rule: Dnf | Cnf, columns: Sequence[Column]) -> str:
    """Each term or clause has a line of its own."""
    is_dnf = isinstance(rule, Dnf)
    within, between = (" AND ", "OR") if is_dnf else (" OR ", "AND")
    empty_part, empty = ("TRUE", "FALSE") if is_dnf else ("FALSE", "TRUE")
    lines = []
    for part in rule.parts:
        conditions = of_term(part) if is_dnf else of_clause(part)
        line = within.join(_condition_text(condition, columns) for condition in conditions) or empty_part
        lines.append(f"({line})" if len(rule.parts) > 1 and len(conditions) > 1 else line)
    indent = " " * (len(between) + 1) if len(lines) > 1 else ""
    return indent + f"\n{between} ".join(lines) or empty


def _feature_text(feature: Feature, columns: Sequence[Column], required: Collection[int]) -> str:
    if feature.level is not None:
        return f"[{literal_text(indicated(feature), columns)}]"
    column = columns[feature.column]
    name = f"({_name(column)})" if column.derivation else _name(column)
    return name if feature.column in required else f"({name} or 0)"


def sum_text(rule: Halfspace, columns: Sequence[Column]) -> str:
    text = ""
    for feature, weight in rule.weights:
        factor = "" if abs(weight) == 1 else f"{number_text(Decimal(abs(weight)))}*"
        text += f" {'-' if weight < 0 else '+'} {factor}{_feature_text(feature, columns, rule.required)}"
    return f"-{text.removeprefix(' - ')}" if text.startswith(" - ") else text.removeprefix(" + ") or "0"


def _halfspace_text(rule: Halfspace, columns: Sequence[Column]) -> str:
    sign, threshold = ">", EXACT.minus(rule.bias)
    if rule.weights and all(weight < 0 for _, weight in rule.weights):
        sign, threshold = "<", rule.bias
        rule = replace(rule, weights=tuple((feature, -weight) for feature, weight in rule.weights))
    if not rule.weights and rule.bias:
        return "TRUE" if rule.bias > 0 else "FALSE"
    match rule.weights:
        case [(Feature(j, None), 1)] if columns[j].unit:  # One date or time is compared with another.
            right = columns[j].text(threshold)
        case _:
            right = number_text(threshold)
    return f"{sum_text(rule, columns)} {sign} {right}"


def with_bare_numbers(score: Halfspace) -> Halfspace:
    """The scores with each number printed bare.

    For printing. One line under the scores says what `(x or 0)` would say of every number in them.
    """
    return replace(score, required=frozenset(feature.column for feature, _ in score.weights))


def _score_text(score: Halfspace, columns: Sequence[Column]) -> str:
    if not score.weights:
        return number_text(score.bias)
    bias = f" {'-' if score.bias < 0 else '+'} {number_text(score.bias.copy_abs())}" if score.bias else ""
    return sum_text(with_bare_numbers(score), columns) + bias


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
            lines = [f"score({word(label)}) = {_score_text(own, columns)}" for label, own in pairs]
            has_numbers = any(feature.level is None for feature, _ in rule.weights)
            return "\n".join([*lines, f"({MISSING_IN_SCORES})"] if has_numbers else lines)
