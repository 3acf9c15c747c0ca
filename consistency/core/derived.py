"""The cells of a derived column, such as debt / income.

A quotient may have no finite decimal, so its cell holds a stand-in. Lemma: two stand-ins compare as their
true values do, and so does a stand-in with any decimal of at most `THRESHOLD_DIGITS` digits. So a rule with
such thresholds gives the same labels on either, and a proof about the rows' order holds of the true values.
"""

import math
import operator
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Context, Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from consistency.core.arithmetic import Numbers, Ratios
from consistency.core.arrays import Array, Bools, Floats, Indices, blocks
from consistency.core.budget import Budget
from consistency.core.errors import InputError, quoted
from consistency.core.expressions import Expression, Operation, names_in, parse, written
from consistency.core.numbers import EXACT, decimal, roundest
from consistency.core.rules import Box, Linear, Literal, Rule, used_columns
from consistency.core.sample import Cells, Column, Derivation

THRESHOLD_DIGITS = 14
DAY = Decimal(86400)
OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_LARGEST = 1e250  # the limit on a value's size, and on its reciprocal's
_MOST_BITS = 2000  # in a numerator or a denominator
_ROWS_BETWEEN_CHECKS = 2048
_WHOLE_FLOATS = 2**53
_NOISE_QUANTILE, _SPARE_PLACES, _MOST_PLACES = 0.9, 2, 15


class Derived(NamedTuple):
    derivation: Derivation
    values: Floats
    long: dict[int, Decimal]


def in_numbers(expression: Expression, parts: Sequence[Column]) -> Expression:
    """The expression over the cells' own numbers, which for a date are seconds."""
    columns = {part.name: part for part in parts}
    match expression:
        case Operation("-", str(a), str(b)) if columns[a].unit == columns[b].unit == "date":
            return Operation("/", expression, DAY)
        case Operation(sign, left, right):
            return Operation(sign, in_numbers(left, parts), in_numbers(right, parts))
        case str(name) if columns[name].unit:
            raise InputError(
                f"{quoted(name)} holds {columns[name].unit}s. Only a date less a date is a number."
            )
        case str(name) if not columns[name].holds_numbers:
            raise InputError(f"{quoted(name)} holds words, and a derived column needs numbers.")
    return expression


def numbers_of(expression: Expression, parts: Cells) -> Numbers:
    columns = {
        c.name: Numbers.of(parts.column(j), parts.exact.get(j, {})) for j, c in enumerate(parts.columns)
    }

    def value(part: Expression) -> Numbers:
        if isinstance(part, Operation):
            return OPERATIONS[part.sign](value(part.left), value(part.right))
        return columns[part] if isinstance(part, str) else Numbers.constant(part, len(parts))

    return value(in_numbers(expression, parts.columns))


def derive(expression: Expression, parts: Cells, budget: Budget) -> Derived:
    """`parts` has the columns that the expression names."""
    numbers = numbers_of(expression, parts)
    rows = np.flatnonzero(~numbers.missing)
    ratios = _exactly(numbers, rows, budget)
    floats, is_short = _stand_ins(ratios, _nearest(ratios, expression))
    is_rounded = _divides(expression) or not _are_finite(Ratios(*(ends[~is_short] for ends in ratios)))
    long: dict[int, Decimal] = {}
    if not is_short.all() and not (is_rounded and _stay_apart(floats, ratios)):
        decimals = _long_stand_ins(ratios, budget)
        floats = np.array(list(map(float, decimals)))
        long = {
            int(row): x for row, x, near in zip(rows, decimals, floats, strict=True) if x != decimal(near)
        }
    values = np.full(len(parts), np.nan)
    values[rows] = floats
    places = None if _is_whole(expression, parts, ratios) else _clean_places(numbers.error[rows])
    columns = tuple(replace(part, has_missing=False) for part in parts.columns)
    return Derived(Derivation(written(expression), columns, is_rounded, places), values, long)


def _exactly(numbers: Numbers, rows: Indices, budget: Budget) -> Ratios:
    ratios = Ratios(np.empty(len(rows), object), np.empty(len(rows), object))
    for block in blocks(len(rows), 1, _ROWS_BETWEEN_CHECKS):
        budget.check(0)
        ratios.tops[block], ratios.bottoms[block] = numbers.exactly(rows[block]).checked(_MOST_BITS)
    return ratios


def _divides(expression: Expression) -> bool:
    """Whether the expression has a division that could give some row no finite decimal."""
    if not isinstance(expression, Operation):
        return False
    sign, left, right = expression
    is_harmless = isinstance(right, Decimal) and right and _is_finite(1, Fraction(right).numerator)
    return (sign == "/" and not is_harmless) or _divides(left) or _divides(right)


def _is_finite(top: int, bottom: int) -> bool:
    return top * pow(10, bottom.bit_length(), bottom) % bottom == 0


def _are_finite(ratios: Ratios) -> bool:
    return all(map(_is_finite, *ratios))


def _nearest(ratios: Ratios, expression: Expression) -> Floats:
    with suppress(OverflowError):
        floats = (ratios.tops / ratios.bottoms).astype(float)
        if (np.abs(floats) <= _LARGEST).all() and not ratios.tops[np.abs(floats) < 1 / _LARGEST].any():
            return floats
    raise InputError(f"{quoted(written(expression))} has values beyond 1e±250, which is the limit.")


def _stand_ins(ratios: Ratios, floats: Floats) -> tuple[Floats, Bools]:
    """The stand-ins, given the nearest floats, and which values are short decimals.

    A float that spells a short decimal other than its value moves one step towards that value.
    """
    places = THRESHOLD_DIGITS - 1 - np.floor(np.log10(np.abs(floats) + (floats == 0))).astype(int)
    scaled = floats * 10.0**places
    rows = np.flatnonzero(np.abs(scaled - np.rint(scaled)) < 0.1)  # The others are several steps from any.
    ups, downs = (10 ** np.maximum(0, sign * places[rows]).astype(object) for sign in (1, -1))
    short = np.rint(scaled[rows]).astype(np.int64).astype(object) * downs
    sides = np.sign(ratios.tops[rows] * ups - short * ratios.bottoms[rows]).astype(float)
    is_moved = (sides != 0) & ((short / ups).astype(float) == floats[rows])
    floats[rows[is_moved]] = np.nextafter(floats[rows[is_moved]], sides[is_moved] * np.inf)
    is_short = np.zeros(len(floats), bool)
    is_short[rows[sides == 0]] = True
    return floats, is_short


def _stay_apart(floats: Floats, ratios: Ratios) -> bool:
    """Whether rows have equal floats only if their values are equal."""
    order = np.argsort(floats)
    ties = np.flatnonzero(np.diff(floats[order]) == 0)
    these, those = order[ties], order[ties + 1]
    return bool(
        (ratios.tops[these] * ratios.bottoms[those] == ratios.tops[those] * ratios.bottoms[these]).all()
    )


def _long_stand_ins(ratios: Ratios, budget: Budget) -> list[Decimal]:
    """Decimals that are exact where the value has a finite one, and otherwise long enough for the lemma.

    Two different fractions a/b and c/d differ by at least 1/(a·d) of the first. If a/b has a finite decimal,
    that has no more digits than a has digits and b has bits.
    """
    digits = (
        math.ceil(np.abs(ratios.tops).max().bit_length() * math.log10(2)) + ratios.bottoms.max().bit_length()
    )
    context, decimals = Context(digits + THRESHOLD_DIGITS + 2), list[Decimal]()
    for block in blocks(len(ratios.tops), 1, _ROWS_BETWEEN_CHECKS):
        budget.check(0)
        decimals += map(context.divide, ratios.tops[block], ratios.bottoms[block])
    return decimals


def _is_whole(expression: Expression, parts: Cells, ratios: Ratios) -> bool:
    """Whether floats hold every step but one last division exactly, so that a database needs no rounding."""
    cells = np.nan_to_num(parts.cells)
    is_small = max(np.abs(ratios.tops).max(initial=0), ratios.bottoms.max(initial=0)) < _WHOLE_FLOATS
    return is_small and _has_whole_constants(expression) and bool((cells == np.rint(cells)).all())


def _has_whole_constants(expression: Expression) -> bool:
    if isinstance(expression, Operation):
        return _has_whole_constants(expression.left) and _has_whole_constants(expression.right)
    return isinstance(expression, str) or expression == expression.to_integral_value()


def _clean_places(errors: Array) -> int:
    """The decimal places that arithmetic in floats gets right, with some to spare."""
    usual = np.quantile(errors[np.isfinite(errors)], _NOISE_QUANTILE) if np.isfinite(errors).any() else 1
    return int(np.clip(-np.log10(usual) - _SPARE_PLACES, 0, _MOST_PLACES))


def rederived(column: Column, parts: Cells, budget: Budget) -> Derived:
    """The cells of a derived column on other rows. `parts` has its parts, among others."""
    expression = parse(column.derivation.expression if column.derivation else "")
    places = {part.name: j for j, part in enumerate(parts.columns) if part.holds_numbers}
    return derive(expression, parts.only_columns([places[name] for name in names_in(expression)]), budget)


def is_quotient(column: Column) -> bool:
    """Whether the column's cells are stand-ins."""
    return column.derivation is not None and column.derivation.is_rounded


def refuse_quotients(columns: Sequence[Column], subject: str) -> None:
    for column in filter(is_quotient, columns):
        raise InputError(
            f"{subject} cannot take the derived column {quoted(column.name)} exactly: it is a quotient. "
            "Leave it out, or ask about a class of thresholds, such as conjunction or 3-term-dnf."
        )


def _is_short(threshold: Decimal) -> bool:
    return len(EXACT.normalize(threshold).as_tuple().digits) <= THRESHOLD_DIGITS


def is_exact_on(rule: Rule, columns: Sequence[Column]) -> bool:
    """Whether the rule gives the stand-ins the labels that it gives the true values."""
    if not any(map(is_quotient, columns)):
        return True
    if isinstance(rule, Linear | Box):
        return not any(is_quotient(columns[j]) for j in used_columns(rule))
    return all(_is_short(x.threshold) for x in rule.literals_used() if is_quotient(columns[x.column]))


def with_short_thresholds(rule: Rule, table: Cells) -> Rule:
    """The rule with each long threshold on a quotient moved to a round one that parts the rows alike."""
    if isinstance(rule, Linear | Box) or is_exact_on(rule, table.columns):
        return rule
    return rule.with_literals(lambda literal: _shortened(literal, table))


def _shortened(literal: Literal, table: Cells) -> Literal:
    if not is_quotient(table.columns[literal.column]) or _is_short(literal.threshold):
        return literal
    cells, long = table.column(literal.column), table.exact.get(literal.column, {})
    test = ">=" if literal.test in (">=", "<") else ">"
    is_above = Literal(literal.column, test, threshold=literal.threshold).holds(table)
    low, high = _extreme(cells, long, ~is_above & ~np.isnan(cells), 1), _extreme(cells, long, is_above, -1)
    own = Fraction(literal.threshold)
    threshold = roundest(own - abs(own) if low is None else low, own + abs(own) if high is None else high)
    return replace(literal, threshold=threshold)


def _extreme(cells: Floats, long: Mapping[int, Decimal], rows: Bools, sign: int) -> Fraction | None:
    """The largest value on these rows, or with a sign of −1 the smallest."""
    if not rows.any():
        return None
    ends = np.flatnonzero(rows & (cells == sign * (sign * cells[rows]).max())).tolist()
    return sign * max(
        sign * Fraction(long.get(row, decimal(cells[row]))) for row in (ends if long else ends[:1])
    )
