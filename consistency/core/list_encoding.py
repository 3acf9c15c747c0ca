"""A list of k steps as a CNF that grows with the rows. Version 1; certificates depend on each clause's place.

Proposition: if a list of at most k ≥ 1 steps fits the rows, the CNF is satisfiable. Delete the steps that
take no row, and then the last step for as long as it has the default's label. If none is left, let one step
take every row, with no default. Repeat the first step until there are k. Set `says[label][t]` if step t, or
for t = k the default, has that label; `left[row][t]` if no step up to t takes the row; and `rejects[chain,
rank][t]` if step t's literal on the chain is false at that rank. Each term accepts some row, so none rejects
rank 1 of a binary chain, and that rank needs no variable.
"""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.errors import SolverFailure

VERSION = 1
_ROW_WORK, _CHAIN_WORK = 1e-4, 2e-5


class ListEncoding:
    """Variables come in blocks of k + 1, for the steps and the default. A block is named by its first."""

    def __init__(self, k: int, chains: Chains, budget: Budget) -> None:
        self.k, self._chains, self._budget = k, chains, budget
        self.variables = self.size = 0
        self.says: dict[int, int] = {}
        self.left: list[int] = []  # by row, in the order added
        self._ladders: dict[int, tuple[list[int], list[int]]] = {}  # by chain: ranks, and their blocks
        self._parts: list[Array] = []

    def add(self, rows: Sequence[int], y: Sequence[int]) -> Array:
        """Return the zero-terminated clauses for more rows, which have these labels."""
        for row, label in zip(rows, y, strict=True):
            ranks = self._chains.ranks[:, row]
            self._budget.check(_ROW_WORK + len(ranks) * _CHAIN_WORK)
            chains = np.flatnonzero(~self._chains.binary | (ranks == 0)).tolist()
            self._add_row([self._rejects(c, int(ranks[c])) for c in chains], self._says(label))
        clauses, self._parts = np.concatenate([np.zeros(0, np.int32), *self._parts]), []
        return clauses

    def _add_row(self, rejects: list[int], says: int) -> None:
        left, first, later = self._block(), range(1), range(1, self.k)
        self.left.append(left)
        self._emit([-left, *rejects, 0], range(self.k))
        self._emit([-left, left - 1, 0], later)
        for steps, has_not_come in ((first, []), (later, [1 - left])):
            taken = [*has_not_come, left]
            self._emit([literal for block in rejects for literal in (*taken, -block, 0)], steps)
            self._emit([*taken, says, 0], steps)
        self._emit([1 - left, says, 0], [self.k])

    def _says(self, label: int) -> int:
        if label not in self.says:
            block = self._block()
            self._emit([x for other in self.says.values() for x in (-block, -other, 0)], range(self.k + 1))
            self._emit([-block, -block - 1, 0], [self.k - 1])
            self.says[label] = block
        return self.says[label]

    def _rejects(self, c: int, rank: int) -> int:
        ranks, ladder = self._ladders.setdefault(c, ([], []))
        at = bisect_left(ranks, rank)
        if at == len(ranks) or ranks[at] != rank:
            ranks.insert(at, rank)
            ladder.insert(at, self._block())
            # To reject a rank is to reject all below it.
            for upper in (u for u in (at, at + 1) if 0 < u < len(ladder)):
                self._emit([-ladder[upper], ladder[upper - 1], 0], range(self.k))
        return ladder[at]

    def _block(self) -> int:
        self.variables += self.k + 1
        return self.variables - self.k

    def _emit(self, clauses: Sequence[int], steps: Sequence[int]) -> None:
        """Emit clauses that are written for step 0 once for each of the steps."""
        self.size += len(clauses) * len(steps)
        if self.size + self.variables > limits.CNF_LITERALS:
            raise SolverFailure(f"the SAT problem is past the limit of {limits.CNF_LITERALS:,} literals")
        template = np.array(clauses, np.int32)
        self._parts.append((template + np.sign(template) * np.array(steps, np.int32)[:, None]).ravel())
