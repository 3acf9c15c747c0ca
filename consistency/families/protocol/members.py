"""Listing a small class by breadth-first search over the sets of rows that its members accept."""

import itertools
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from consistency.core.arrays import to_bits
from consistency.core.budget import Budget
from consistency.core.errors import InputError
from consistency.core.rules import Dnf, Literal, Rule
from consistency.core.sample import Cells

MOST_MEMBERS = 200_000
MOST_BITS = 2**30  # members × rows
T = TypeVar("T")
Paths = dict[int, tuple[Any, ...]]  # for each bitset of rows, the shortest way to build it


class Members:
    def __init__(self, name: str, table: Cells, literals: Iterable[Literal], budget: Budget) -> None:
        self.name, self.table, self.budget = name, table, budget
        self.everyone = (1 << len(table)) - 1
        self.literals: dict[int, Literal] = {}
        for literal in literals:
            self.literals.setdefault(to_bits(literal.holds(table)), literal)
            self.check_count(len(self.literals))

    def closure(
        self, start: Paths, steps: Iterable[tuple[T, Any]], apply: Callable[[int, T], int], depth: int | None
    ) -> Paths:
        """All that `depth` steps can reach. A step is an operand for `apply`, and its name in a path."""
        found, frontier, moves = dict(start), list(start), list(steps)
        for _ in itertools.count() if depth is None else range(depth):
            known = len(found)
            for bits in frontier:
                for operand, name in moves:
                    if (new := apply(bits, operand)) not in found:
                        found[new] = (*found[bits], name)
                self.check_count(len(found))
            if not (frontier := list(found)[known:]):
                break
        return found

    def terms(self, width: int | None) -> Paths:
        return self.closure({self.everyone: ()}, self.literals.items(), int.__and__, width)

    def dnfs(self, terms: int | None, width: int | None) -> dict[int, Rule]:
        unions = self.closure({0: ()}, self.terms(width).items(), int.__or__, terms)
        return {bits: Dnf(path) for bits, path in unions.items()}

    def check_count(self, count: int) -> None:
        self.budget.check()
        if count > (most := min(MOST_MEMBERS, MOST_BITS // len(self.table))):
            raise InputError(
                f"Halving lists its class, and {self.name} labels these {len(self.table):,} points in over "
                f"{most:,} ways. Use fewer columns, a smaller class, or another learner."
            )
