"""A rule in an engine's SQL, with doubt wherever the engine might decide a row otherwise than we would."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import partial

import numpy as np

from consistency.core.expressions import Expression, Operation, substituted
from consistency.core.linear import MISSING, Feature
from consistency.core.numbers import EXACT
from consistency.core.rules import (
    Box,
    Cnf,
    DecisionList,
    Dnf,
    Halfspace,
    Literal,
    Parity,
    Rule,
    Scores,
    Term,
)
from consistency.core.sample import WITHHELD, Cells, Column, Kind
from consistency.engines.rows import Holds
from consistency.in_place.cells import CellSql
from consistency.in_place.logic import (
    DOUBT,
    FALSE,
    all_of,
    any_of,
    as_integer,
    case,
    constant,
    first_of,
    negated,
)
from consistency.in_place.numbers import Number, Quantity, total
from consistency.render.languages.code import chained

# For some thresholds, a lower and a higher one. The rows between them are left in doubt, so they are fetched.
Bands = Mapping[Literal, tuple[Decimal, Decimal]]


class RuleSql:
    """`known` has the rows in memory over the rule's columns."""

    def __init__(self, rule: Rule, known: Cells, cells: CellSql, bands: Bands | None = None) -> None:
        self._rule, self._known, self._cells, self._bands = rule, known, cells, bands or {}

    def says(self) -> str:
        """The row's outcome, as an integer."""
        match self._rule:
            case DecisionList(steps, default):
                return first_of([(self.term(term), int(outcome)) for term, outcome in steps], int(default))
            case Scores(scores):
                leads = [
                    all_of(self._is_positive(own - other, ">=") for other in scores[label + 1 :])
                    for label, own in enumerate(scores[:-1])
                ]
                return first_of(list(zip(leads, range(len(leads)), strict=True)), len(leads))
            case Parity(literals, is_negated):
                bits = [str(int(is_negated)), *map(as_integer, map(self._literal, literals))]
                return f"({chained(' + ', bits)} % 2)"
            case Halfspace() as rule:
                return as_integer(self._is_positive(rule, ">"))
            case Cnf(clauses):
                return as_integer(all_of(any_of(map(self._literal, clause)) for clause in clauses))
        return as_integer(any_of(map(self.term, self._rule.parts)))

    def fits(self, outcome: str, margin: float = 0.0) -> str:
        """Whether the rule fits a row with this outcome. No halfspace fits a row that lies on it.

        A halfspace leaves in doubt the rows within the `margin`, for weights of which the largest is about 1.
        """
        match self._rule:
            case Halfspace() as rule:
                return self._linear(rule).is_beyond(f"2 * {outcome} - 1", margin)
            case Scores(scores):
                wins = (
                    all_of(
                        self._linear(own - other).is_beyond("1", 0.0)
                        for other in scores[:i] + scores[i + 1 :]
                    )
                    for i, own in enumerate(scores)
                )
                return case(((f"{outcome} = {label}", own) for label, own in enumerate(wins)), DOUBT)
        return f"({self.says()} = {outcome})"

    def fits_throughout(self, outcome: str, margin: float) -> str:
        """As `fits`, but a row in a band may also count as wrong. That takes half the comparisons."""
        if not isinstance(self._rule, Dnf | Cnf) or not self._bands:
            return self.fits(outcome, margin)

        def end(literal: Literal, is_loose: bool) -> Literal:
            is_rising = (literal.test in (">=", ">")) != literal.negated
            band = self._bands.get(replace(literal, negated=False))
            return replace(literal, threshold=band[is_rising != is_loose]) if band else literal

        rules = (self._rule.with_literals(partial(end, is_loose=not side)) for side in (False, True))
        says = (RuleSql(rule, self._known, self._cells).says() for rule in rules)
        return f"(CASE {outcome} WHEN 0 THEN {next(says)} = 0 WHEN 1 THEN {next(says)} = 1 END)"

    def parts(self) -> list[str]:
        """For each part that `decided_rows` gives, whether it decides the row."""
        match self._rule:
            case Dnf() | Box():
                return list(map(self.term, self._rule.parts))
            case Cnf(clauses):
                return [negated(any_of(map(self._literal, clause))) for clause in clauses]
            case DecisionList(steps, _):
                first = first_of([(self.term(term), i) for i, (term, _) in enumerate(steps)], len(steps))
                return [f"({first} = {i})" for i in range(len(steps))]
        return []

    def term(self, term: Term) -> str:
        return all_of(map(self._literal, term))

    def _literal(self, literal: Literal) -> str:
        column, cells = self._known.columns[literal.column], self._cells
        if literal.negated:
            return negated(self._literal(~literal))
        if literal.test == "missing":
            return cells.is_missing(column)
        if not literal.levels and (quantity := cells.quantity(column)):
            if literal not in self._bands:
                return quantity.passes(literal.test, Fraction(literal.threshold))
            ends = [quantity.passes(literal.test, Fraction(end)) for end in self._bands[literal]]
            loose, tight = ends if literal.test in (">=", ">") else ends[::-1]
            return all_of([loose, any_of([tight, DOUBT])])
        if column.derivation:
            return DOUBT
        other = constant(literal.test == "not in") if column.kind is Kind.CATEGORICAL else None
        named = [column.levels[level] for level in literal.levels]
        return cells.looked_up(column.name, literal.holds(self._known), other=other, named=named)

    def _is_positive(self, rule: Halfspace, test: str) -> str:
        quantity = self._linear(rule)
        return f"({quantity.sign(quantity.expression)} {test} 0)"

    def _linear(self, rule: Halfspace) -> Quantity:
        """The halfspace's sum, which is NULL where a column that it requires is missing."""
        shift, by_column = weights_shift(rule), dict[int, dict[int | None, Decimal]]()
        for (j, level), weight in rule.weights:
            own = by_column.setdefault(j, {})
            own[level] = EXACT.add(own.get(level, Decimal(0)), EXACT.scaleb(Decimal(weight), shift))
        summands: list[Expression] = [EXACT.scaleb(rule.bias, shift)]
        numbers: dict[str, Number] = {}
        for j, weights in by_column.items():
            summands += self._summands(j, weights, j in rule.required, numbers)
        return Quantity(self._cells.engine, total(summands), numbers)

    def _summands(
        self, j: int, weights: Mapping[int | None, Decimal], is_required: bool, numbers: dict[str, Number]
    ) -> list[Expression]:
        """One column's share of a sum. The numbers that it names are added to `numbers`."""
        column, cells = self._known.columns[j], self._cells

        def named(number: Number) -> str:
            numbers[name := str(len(numbers))] = number
            return name

        if (quantity := cells.quantity(column)) is None:
            return [named(self._looked_up_share(j, weights, is_required))]
        missing, summands = quantity.is_missing(), list[Expression]()
        if MISSING in weights:
            is_missing = Number(as_integer(missing), FALSE, Holds.INTEGER, places=0)
            summands.append(Operation("*", weights[MISSING], named(is_missing)))
        if None in weights:
            own = {name: named(_in_sum(n, missing, is_required)) for name, n in quantity.numbers.items()}
            value = substituted(quantity.expression, own.__getitem__)
            if column.derivation and not is_required:  # Its constants too count as 0 where it is missing.
                value = Operation(
                    "*", value, named(Number(as_integer(negated(missing)), FALSE, Holds.INTEGER, places=0))
                )
            summands.append(Operation("*", weights[None], value))
        return summands

    def _looked_up_share(self, j: int, weights: Mapping[int | None, Decimal], is_required: bool) -> Number:
        column, values, engine = self._known.columns[j], self._known.column(j), self._cells.engine
        floats = {level: float(weight) for level, weight in weights.items()}

        def share(value: float) -> str:
            if np.isnan(value):
                return "NULL" if is_required else engine.double(floats.get(MISSING, 0.0))
            if column.kind is Kind.CATEGORICAL:
                return engine.double(floats.get(int(value), 0.0) if value >= 0 else 0.0)
            return engine.double(own) if np.isfinite(own := value * floats.get(None, 0.0)) else "NULL"

        named = [column.levels[level] for level in weights if level is not None and level >= 0]
        other = engine.double(0.0) if column.kind is Kind.CATEGORICAL else None
        value = (
            "NULL" if column.derivation else self._cells.looked_up(column.name, values, share, other, named)
        )
        return Number(value, FALSE, Holds.FLOAT64, is_sure=FALSE)


def _in_sum(number: Number, missing: str, is_required: bool) -> Number:
    if not is_required:
        return number._replace(missing=missing).or_zero()
    # A NULL or a NaN leaves the sum in doubt by itself, but a mark such as −999 does not.
    return number._replace(value=case([(negated(missing), number.value)])) if number.has_marks else number


def weights_shift(rule: Halfspace) -> int:
    """The power of ten that brings the largest weight to about 1."""
    return -Decimal(max((abs(weight) for _, weight in rule.weights), default=1)).adjusted()


def rebased(rule: Rule, old: Sequence[Column], new: Sequence[Column]) -> Rule | None:
    """The rule over the same table's columns as more rows show them, or None if one's kind has changed."""
    places = {column.name: j for j, column in enumerate(new)}
    codes: dict[int, dict[str, int]] = {}

    def moved(j: int, levels: Sequence[int]) -> tuple[int, tuple[int, ...]]:
        own, now = old[j], new[places[old[j].name]]
        if (own.kind, own.unit) != (now.kind, now.unit):
            raise KeyError(own.name)
        if own.kind is not Kind.CATEGORICAL:
            return places[own.name], tuple(levels)
        code = codes[j] = codes.get(j) or {
            level: i for i, level in enumerate(now.levels) if level != WITHHELD
        }
        return places[own.name], tuple(
            level if level == MISSING else code[own.levels[level]] for level in levels
        )

    def literal(own: Literal) -> Literal:
        column, levels = moved(own.column, own.levels)
        return replace(own, column=column, levels=levels)

    def halfspace(own: Halfspace) -> Halfspace:
        features = (moved(j, [] if level is None else [level]) for (j, level), _ in own.weights)
        weights = (
            (Feature(j, *level), weight)
            for (j, level), (_, weight) in zip(features, own.weights, strict=True)
        )
        return Halfspace(tuple(weights), own.bias, frozenset(places[old[j].name] for j in own.required))

    try:
        match rule:
            case Halfspace():
                return halfspace(rule)
            case Scores(scores):
                return Scores(tuple(map(halfspace, scores)))
            case Box():
                return rule
        return rule.with_literals(literal)
    except KeyError:
        return None
