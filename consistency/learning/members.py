"""Every member of a small class, one for each way of labelling some rows."""

import itertools
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from consistency.classes.base import ConceptClass, Dual
from consistency.classes.box import Boxes
from consistency.classes.chains import Allowed
from consistency.classes.conjunction import Conjunction
from consistency.classes.decision_list import DecisionLists
from consistency.classes.narrow_dnf import NarrowDnf
from consistency.classes.parity import Parities
from consistency.classes.term_dnf import TermDnf
from consistency.core.arrays import to_bits
from consistency.core.budget import Budget
from consistency.core.errors import InputError, quoted
from consistency.core.rules import DecisionList, Dnf, Parity, Rule
from consistency.core.sample import Cells, Column, Kind
from consistency.learning.literals import every_literal
from consistency.learning.theorems import check_count
from consistency.search.dispatch import negation

MOST_MEMBERS = 200_000
MOST_BITS = 2**30  # members × rows
MOST_FEATURES = 20
T = TypeVar("T")


def cube(d: int) -> Cells:
    """All Boolean points; point i has bit j of i in column j."""
    check_count("To list a class, features", d, 1, MOST_FEATURES)
    columns = tuple(Column(f"c{j + 1}", Kind.YES_NO, ("0", "1")) for j in range(d))
    return Cells(columns, (np.arange(2**d)[:, None] >> np.arange(d) & 1).astype(float), {})


def members(spec: ConceptClass, table: Cells, budget: Budget) -> dict[int, Rule]:
    """For each set of rows that some member accepts, as a bitset, one such member."""
    everyone = (1 << len(table)) - 1
    if isinstance(spec, Dual):
        return {everyone ^ bits: negation(rule) for bits, rule in members(spec.primal, table, budget).items()}
    if not isinstance(spec, Conjunction | Boxes | TermDnf | NarrowDnf | DecisionLists | Parities):
        raise InputError(f"The members of {quoted(spec.name)} cannot be listed. Use --learner perceptron.")
    most = min(MOST_MEMBERS, MOST_BITS // len(table))

    def check_size(size: int) -> None:
        budget.check()
        if size > most:
            raise InputError(
                f"Halving lists its class, and {spec.name} labels these {len(table):,} points in over "
                f"{most:,} ways. Use fewer columns, a smaller class, or another learner."
            )

    def closure(
        start: dict[int, tuple[Any, ...]],
        steps: Iterable[tuple[T, Any]],
        apply: Callable[[int, T], int],
        depth: int | None = None,
    ) -> dict[int, tuple[Any, ...]]:
        """All that `depth` steps can reach, each with a shortest path."""
        found, frontier, moves = dict(start), list(start), list(steps)
        for _ in itertools.count() if depth is None else range(depth):
            known = len(found)
            for bits in frontier:
                for operand, name in moves:
                    if (new := apply(bits, operand)) not in found:
                        found[new] = (*found[bits], name)
                check_size(len(found))
            if not (frontier := list(found)[known:]):
                break
        return found

    literals: dict[int, Any] = {}
    allowed = spec.allowed if isinstance(spec, Conjunction) else Allowed.ALL
    for literal in every_literal(table, allowed, budget):
        literals.setdefault(to_bits(literal.holds(table)), literal)
        check_size(len(literals))
    if isinstance(spec, Parities):
        sums = closure({0: (False,), everyone: (True,)}, literals.items(), int.__xor__)
        return {bits: Parity(path[1:], path[0]) for bits, path in sums.items()}
    width = spec.k if isinstance(spec, NarrowDnf | DecisionLists) else None
    terms = closure({everyone: ()}, literals.items(), int.__and__, width)
    if isinstance(spec, Conjunction | Boxes):
        return {bits: Dnf((term,)) for bits, term in terms.items()}
    if isinstance(spec, DecisionLists):
        steps = [((bits, say), (term, say)) for bits, term in terms.items() for say in (False, True)]
        lists = closure(
            {0: (False,), everyone: (True,)},
            steps,
            lambda rest, step: rest | step[0] if step[1] else rest & ~step[0],
        )
        return {bits: DecisionList(path[:0:-1], path[0]) for bits, path in lists.items()}
    unions = closure({0: ()}, terms.items(), int.__or__, spec.k if isinstance(spec, TermDnf) else None)
    return {bits: Dnf(path) for bits, path in unions.items()}
