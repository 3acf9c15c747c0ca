"""A user's rule in an engine's SQL. Their text is never sent: each test is written anew from the parsed tree.

What this cannot write is left in doubt, so those rows are fetched and the rule is evaluated on them here.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import cast

import numpy as np
from sqlglot import exp

from consistency.core.derived import DAY, in_numbers
from consistency.core.errors import InputError
from consistency.core.expressions import Expression, Operation, names_in
from consistency.core.numbers import JULIAN_ZERO_DAYS
from consistency.core.sample import Cells, Column, Kind
from consistency.engines.rows import Holds
from consistency.in_place.cells import CellSql
from consistency.in_place.logic import DOUBT, all_of, any_of, as_integer, constant, first_of, negated
from consistency.in_place.numbers import Number, Quantity
from consistency.sql import values
from consistency.sql.parsing import Node, name_of, operands, unbracketed
from consistency.sql.rule import Applied, Label, names_labels
from consistency.tables.cells.names import Names

_ORDERS: dict[type, str] = {exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_ARITHMETIC: dict[type, str] = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/"}
_COMPARISONS = (exp.EQ, exp.NEQ, *_ORDERS)
_WHOLE_TYPES = ("INT", "BIGINT", "SMALLINT")


class _NotArithmetic(InputError):
    """This part of the rule is no arithmetic that the engine can do."""


class OwnSql:
    """`rule` is applied to the rows in memory, of which `known` has the columns that it tests."""

    def __init__(
        self, rule: Applied, known: Cells, definitions: Mapping[str, Expression], cells: CellSql
    ) -> None:
        self._rule, self._known, self._definitions, self._cells = rule, known, definitions, cells
        self._value, self._names = rule.evaluator.value, Names([column.name for column in known.columns])
        self._numbers: dict[str, Number] = {}
        self._made: list[Node] = []  # The evaluator knows a node by its id, so none may be freed.

    def says(self) -> str:
        """The position of the row's label among those that the rule has `said`."""
        labels = [(type(label), label) for label in self._rule.said().labels]

        def position(label: Label) -> int:
            return labels.index((type(label), label))

        def labelled(node: Node) -> str:
            if isinstance(node := unbracketed(node), exp.Case):
                return self._case(node, labelled)
            if isinstance(self._value(node), values.Truths):
                return first_of([(self.holds(node), position(True))], position(False))
            return str(position(next(self._rule.labelled(node))[1]))

        return (
            labelled(self._rule.tree)
            if names_labels(self._rule.tree)
            else as_integer(self.holds(self._rule.tree))
        )

    def parts(self) -> list[str]:
        """For each of the rule's `parts` but an ELSE, whether it decides the row."""
        noun, parts = self._rule.parts()
        nodes = [node for node, _ in parts if node is not None]
        if noun != "step":
            return [negated(self.holds(node)) if noun == "clause" else self.holds(node) for node in nodes]
        first = first_of(
            [(self._step(cast(Node, node.parent)), i) for i, node in enumerate(nodes)], len(nodes)
        )
        return [f"({first} = {i})" for i in range(len(nodes))]

    def _case(self, case: exp.Case, result: Callable[[Node], str]) -> str:
        steps = [(self._step(step), result(step.args["true"])) for step in case.args["ifs"]]
        return first_of(steps, result(case.args.get("default") or exp.Null()))

    def _step(self, step: Node) -> str:
        subject = cast(Node, step.parent).this
        return self.holds(self._comparison(exp.EQ, subject, step.this) if subject else step.this)

    def _comparison(self, kind: type, left: Node, right: Node) -> Node:
        self._made.append(made := kind(this=left.copy(), expression=right.copy()))
        return made

    def holds(self, node: Node, wanted: bool = True) -> str:
        """Whether the condition is true, or else whether it is false.

        Where it is SQL's NULL, it is neither.
        """
        node = unbracketed(node)
        match node:
            case exp.And() | exp.Or():
                parts = (self.holds(part, wanted) for part in operands(node, type(node)))
                return all_of(parts) if isinstance(node, exp.And) == wanted else any_of(parts)
            case exp.Not():
                return self.holds(node.this, not wanted)
            case exp.Is() | exp.NullSafeEQ() if not isinstance(node.expression, exp.Null):
                own = self.holds(node.this, bool(node.expression.this))
                return own if wanted != bool(node.args.get("negate")) else negated(own)
            case exp.Case():
                return self._case(node, lambda result: self.holds(result, wanted))
            case _ if isinstance(node, _COMPARISONS) and isinstance(case := unbracketed(node.this), exp.Case):
                with suppress(InputError):
                    kind, other = type(node), node.expression
                    return self._case(
                        case, lambda result: self.holds(self._comparison(kind, result, other), wanted)
                    )
        names = {name_of(column) for column in node.find_all(exp.Column)}
        truths = values.as_truths(self._value(node))
        results = truths.true if wanted else truths.false
        if not names:
            return constant(results[0])
        with suppress(InputError):
            return self._numeric(node, wanted)
        if len(names) > 1 or not names.isdisjoint(self._definitions):
            return DOUBT
        column = self._column(names.pop())
        other, named = _on_other_texts(node) if column.kind is Kind.CATEGORICAL else (None, [])
        result = None if other is None else constant(other == wanted)
        return self._cells.looked_up(column.name, results, other=result, named=named)

    def _column(self, name: str) -> Column:
        return self._known.columns[self._names.called(name)[0]]

    def _numeric(self, node: Node, wanted: bool) -> str:
        match node:
            case exp.Is() | exp.NullSafeEQ():
                missing = self._quantity(self._expression(node.this, self._unit(node.this))).is_missing()
                return missing if wanted != bool(node.args.get("negate")) else negated(missing)
            case exp.Between():
                ends = [
                    self._order(node.this, node.args[end], test, wanted)
                    for end, test in (("low", ">="), ("high", "<="))
                ]
                return all_of(ends) if wanted else any_of(ends)
            case exp.In():
                items = [self._equal(node.this, item, wanted) for item in node.expressions]
                return any_of(items) if wanted else all_of(items)
            case exp.EQ() | exp.NEQ():
                return self._equal(node.this, node.expression, wanted == isinstance(node, exp.EQ))
            case _ if type(node) in _ORDERS:
                return self._order(node.this, node.expression, _ORDERS[type(node)], wanted)
        raise _NotArithmetic

    def _equal(self, left: Node, right: Node, wanted: bool) -> str:
        ends = [self._order(left, right, test, wanted) for test in (">=", "<=")]
        return all_of(ends) if wanted else any_of(ends)

    def _order(self, left: Node, right: Node, test: str, wanted: bool) -> str:
        test = test if wanted else _OPPOSITES[test]
        if not left.find(exp.Column):
            left, right, test = right, left, test.translate(str.maketrans("<>", "><"))
        expression = self._expression(left, unit := self._unit(left))
        if not right.find(exp.Column):
            return self._quantity(expression).passes(test, self._constant(right, unit))
        return self._quantity(Operation("-", expression, self._expression(right, unit))).passes(
            test, Fraction(0)
        )

    def _quantity(self, expression: Expression) -> Quantity:
        return Quantity(self._cells.engine, expression, self._numbers)

    def _unit(self, node: Node) -> str:
        return getattr(self._value(node), "unit", "")

    def _constant(self, node: Node, unit: str) -> Fraction:
        numbers = values.as_quantities(self._value(node), unit).numbers
        if numbers.missing[0]:
            raise _NotArithmetic
        return Fraction(*(int(end[0]) for end in numbers.exactly(np.zeros(1, np.intp))))

    def _named(self, number: Number | None) -> str:
        if number is None:
            raise _NotArithmetic
        self._numbers[name := f"\0{len(self._numbers)}"] = number
        return name

    def _expression(self, node: Node, unit: str) -> Expression:
        """The node as arithmetic on the engine's numbers. A date counts in seconds."""
        node = unbracketed(node)
        if not node.find(exp.Column):
            top, bottom = map(Decimal, self._constant(node, unit).as_integer_ratio())
            return top if bottom == 1 else Operation("/", top, bottom)
        value = self._value(node)
        if isinstance(value, values.Truths) and not isinstance(node, exp.Column) and not unit:
            true, false = self.holds(node), self.holds(node, False)
            return self._named(
                Number(as_integer(true), negated(any_of([true, false])), Holds.INTEGER, places=0)
            )
        if not isinstance(value, values.Quantities) or value.unit != unit:
            raise _NotArithmetic
        match node:
            case exp.Column():
                return self._own(name_of(node))
            case exp.Neg():
                return Operation("*", Decimal(-1), self._expression(node.this, ""))
            case exp.Sub() if "date" in (self._unit(node.this), self._unit(node.expression)):
                sides = (self._expression(side, "date") for side in (node.this, node.expression))
                return Operation("/", Operation("-", *sides), DAY)
            case _ if type(node) in _ARITHMETIC:
                sides = (self._expression(side, "") for side in (node.this, node.expression))
                return Operation(_ARITHMETIC[type(node)], *sides)
        return self._function(node, unit)

    def _own(self, name: str) -> Expression:
        expression = self._definitions.get(name) or self._column(name).name
        parts = [self._column(part) for part in names_in(expression)]
        for part in parts:
            self._numbers[part.name] = self._numbers[self._named(self._cells.number(part))]
        return in_numbers(expression, parts) if name in self._definitions else expression

    def _function(self, node: Node, unit: str) -> Expression:
        match node:
            case exp.Extract():
                return self._expression(node.expression, self._unit(node.expression))
            case exp.Anonymous(expressions=[moment]) if (of := self._unit(moment)) in JULIAN_ZERO_DAYS:
                return Operation("+", Operation("/", self._expression(moment, of), DAY), JULIAN_ZERO_DAYS[of])
            case exp.Cast() if (kind := node.args["to"].this.name) != "DATE":
                if kind in _WHOLE_TYPES and not isinstance(self._value(node.this), values.Truths):
                    raise _NotArithmetic  # It is refused if some row is not whole.
                return self._expression(node.this, unit)
            case exp.Nullif() if isinstance(
                self._value(node.expression), values.Nulls
            ) and not node.expression.find(exp.Column):
                return self._expression(node.this, unit)
            case exp.Cast() | exp.Nullif() | exp.Coalesce() if isinstance(
                own := self._expression(node.this, unit), str
            ):
                return self._named(self._changed(node, self._numbers[own], unit))
        raise _NotArithmetic

    def _changed(self, node: Node, number: Number, unit: str) -> Number | None:
        """One of the engine's numbers under a cast to DATE, a NULLIF or a COALESCE with 0."""
        if isinstance(node, exp.Cast):
            day = int(DAY / number.scale)
            return number._replace(value=f"({number.value} - ({number.value} % {day} + {day}) % {day})")
        other = node.expression if isinstance(node, exp.Nullif) else node.expressions[0]
        if other.find(exp.Column):
            return None
        if isinstance(node, exp.Nullif):
            is_mark = self._cells.equals(number, self._constant(other, unit))
            return number._replace(missing=any_of([number.missing, is_mark]))
        return None if self._constant(other, unit) else number.or_zero()


def _on_other_texts(node: Node) -> tuple[bool | None, list[str]]:
    """What a test of a bare column gives on any text that it does not name, and the texts that it names."""
    sides = [unbracketed(side) for side in node.iter_expressions()]
    named = [side.this for side in sides if side.is_string]
    if not any(isinstance(side, exp.Column) for side in sides):
        return None, []
    if isinstance(node, exp.Is):
        return bool(node.args.get("negate")), []
    is_equality = isinstance(node, exp.EQ | exp.NEQ | exp.In) and len(named) == len(sides) - 1
    return (isinstance(node, exp.NEQ), named) if is_equality and all(map(str.isascii, named)) else (None, [])
