"""What a rule in SQL says of each row, and which of its parts says it."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from sqlglot import exp

from consistency.core.arrays import Bools, Indices
from consistency.core.errors import InputError
from consistency.core.numbers import number_text
from consistency.core.spelling import plain_value
from consistency.sql.evaluation import Evaluator
from consistency.sql.parsing import Node, Statement, operands, unbracketed
from consistency.sql.values import Nulls, Texts, Truths, Value

Label = bool | int | float | str | None


class Said(NamedTuple):
    """Row i gets `labels[codes[i]]`. A condition's labels are False and True, and None is NULL."""

    labels: list[Label]
    codes: Indices
    is_condition: bool


def names_labels(node: Node) -> bool:
    """Whether this is a constant that is no truth, or a CASE with one among its results."""
    node = unbracketed(node)
    if isinstance(node, exp.Case):
        results = [*(step.args.get("true") for step in node.args["ifs"]), node.args.get("default")]
        return any(names_labels(result) for result in results if result)
    return isinstance(node, exp.DPipe | exp.Chr) or node.is_string or node.is_number


class Applied:
    """A rule on some rows. `columns` has a value for each name that it uses."""

    def __init__(self, statement: Statement, columns: Mapping[str, Value], size: int) -> None:
        self._statement, self._size = statement, size
        self.evaluator = Evaluator(statement, columns, size)
        self.tree = unbracketed(statement.tree)

    def said(self) -> Said:
        try:
            if not names_labels(self.tree):
                return Said([False, True], self.evaluator.condition(self.tree).true.astype(np.intp), True)
            labels: dict[tuple[type, Label], int] = {}
            codes = np.zeros(self._size, np.intp)
            for rows, label in self.labelled(self.tree):
                codes[rows] = labels.setdefault((type(label), label), len(labels))
        except RecursionError:
            raise InputError(
                "The rule nests too deeply to evaluate. Group its operations in brackets."
            ) from None
        return Said([label for _, label in labels], codes, False)

    def labelled(self, node: Node) -> Iterator[tuple[Bools, Label]]:
        node, every = unbracketed(node), np.ones(self._size, bool)
        if isinstance(node, exp.Case):
            for _, rows, result in self.evaluator.steps(node):
                yield from ((rows & own, label) for own, label in self.labelled(result))
            return
        match self.evaluator.value(node):
            case Texts(levels=[text], is_constant=True):
                yield every, text
            case Nulls():
                yield every, None
            case Truths(true, _):
                yield from ((true, True), (~true, False))
            case _ if node.is_number and (number := plain_value(node.sql())) is not None:
                yield every, _plain(number)
            case _:
                raise self._statement.fault(node, "a CASE that gives the label needs a constant here.")

    def parts(self) -> tuple[str, Iterator[tuple[Node | None, Bools]]]:
        """A noun for the rule's parts, and each one with the rows that it decides. None is an ELSE."""
        node = self.tree
        if isinstance(node, exp.Is | exp.NullSafeEQ) and node.expression in (
            exp.true(),
            exp.Literal.number(1),
        ):
            node = node if node.args.get("negate") else unbracketed(node.this)
        if isinstance(node, exp.EQ) and isinstance(node.this, exp.Case):
            node = node.this
        if isinstance(node, exp.Case):
            return "step", ((test, rows) for test, rows, _ in self.evaluator.steps(node))
        holds = self.evaluator.condition
        if isinstance(node, exp.And):
            return "clause", ((part, ~holds(part).true) for part in operands(node, exp.And))
        return "term", ((part, holds(part).true) for part in operands(node, exp.Or))


def _plain(number: Decimal) -> int | float:
    return int(number) if number_text(number).lstrip("-").isdigit() else float(number)
