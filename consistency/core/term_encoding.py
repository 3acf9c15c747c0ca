"""k-term DNF as a CNF that grows with the rows. Version 1; certificates depend on every clause's position.

Proposition: if a DNF of at most k terms fits the rows, the CNF is satisfiable. Give each positive to one term
that accepts it. Pinned rows are pairwise incompatible, so their terms differ: number those first, and the
other terms in order of first use. Set `takes[t, row]` by that assignment, `rejects[t, chain, rank]` if term
t's literal on the chain is false at that rank, and `used[t, row]` if term t takes this row or an earlier one.
"""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array, Bools, Indices
from consistency.core.chains import Chains
from consistency.core.errors import SolverFailure

VERSION = 1


class Encoding:
    """Variables come in blocks of k, one for each term; a block is named by its first variable."""

    def __init__(self, ranks: Array, binary: Bools, k: int, pinned: int) -> None:
        self.ranks, self.binary, self.k, self.pinned = ranks, binary, k, pinned
        self.variables = 0
        self.size = 0
        self.positives: list[int] = []
        self.takes = np.zeros(ranks.shape[1], np.int32)
        self.open = np.zeros((ranks.shape[1], k), bool)  # the terms that may take a row
        self._used = 0
        self._described = 0  # positives that have their clauses about literals
        self._binary_blocks: Array | None = None
        self._ladders: dict[int, tuple[list[int], list[int]]] = {
            c: ([], []) for c in np.flatnonzero(~binary).tolist()
        }
        self._parts: list[Array] = []

    def add(self, positives: Sequence[int], pairs: Array, negatives: Sequence[int]) -> Array:
        """Return the zero-terminated clauses for more rows. Each pair is a new positive and any positive."""
        first = len(self.positives)
        self.positives += positives
        for order, row in enumerate(positives, first):
            self.takes[row] = self._block()
            self.open[row] = np.arange(self.k) == order if order < self.pinned else True
        self._add_pairs(pairs)
        for order, row in enumerate(positives, first):
            self._emit(np.append(self.takes[row] + np.flatnonzero(self.open[row]), 0))
            if order >= self.pinned and self.k - self.pinned > 1:
                self._add_first_use(int(self.takes[row]))
        # Until a negative needs them, the literals are left out: the pairs alone often decide.
        if len(negatives) or self._binary_blocks is not None:
            self._add_literals(negatives)
        clauses, self._parts = np.concatenate([np.zeros(0, np.int32), *self._parts]), []
        return clauses

    def _add_pairs(self, pairs: Array) -> None:
        for term, row in enumerate(self.positives[: self.pinned]):
            self.open[pairs[pairs[:, 0] == row, 1], term] = False
            self.open[pairs[pairs[:, 1] == row, 0], term] = False
        self._reserve(len(pairs) * self.k)
        which, terms = np.nonzero(self.open[pairs[:, 0]] & self.open[pairs[:, 1]])
        both = self.takes[pairs[which]] + terms[:, None]
        self._emit(np.column_stack([-both, np.zeros(len(both), np.int32)]))

    def _add_first_use(self, takes: int) -> None:
        """A free term takes a row only if the free term before it took an earlier one."""
        before, self._used = self._used, self._block()
        terms = np.arange(self.pinned, self.k - 1)
        earlier = [before] if before else []
        self._for_terms([-(takes + 1), *earlier, 0, -self._used, *earlier, takes, 0], terms)

    def _add_literals(self, negatives: Sequence[int]) -> None:
        for row in self.positives[self._described :]:
            rejects = self._rejects(row)
            clauses = np.zeros((len(rejects), 3), np.int32)
            clauses[:, 0], clauses[:, 1] = -self.takes[row], -rejects
            self._for_terms(clauses.ravel(), np.flatnonzero(self.open[row]))
        self._described = len(self.positives)
        for row in negatives:
            self._for_terms(np.append(self._rejects(row), 0), np.arange(self.k))

    def _rejects(self, row: int) -> Array:
        """The blocks that reject this row, one for each chain that can."""
        if self._binary_blocks is None:
            self._binary_blocks = np.array([self._block() for _ in range(int(self.binary.sum()))], np.int32)
        ranks = self.ranks[:, row]
        found, implications = [], []
        for (values, ladder), rank in zip(self._ladders.values(), ranks[~self.binary].tolist(), strict=True):
            at = bisect_left(values, rank)
            if at == len(values) or values[at] != rank:
                values.insert(at, rank)
                ladder.insert(at, self._block())
                # To reject a rank is to reject all below it.
                if at > 0:
                    implications += [-ladder[at], ladder[at - 1], 0]
                if at + 1 < len(ladder):
                    implications += [-ladder[at + 1], ladder[at], 0]
            found.append(ladder[at])
        self._for_terms(implications, np.arange(self.k))
        return np.concatenate([self._binary_blocks[ranks[self.binary] == 0], np.array(found, np.int32)])

    def _block(self) -> int:
        self.variables += self.k
        self._reserve(self.variables)
        return self.variables - self.k + 1

    def _for_terms(self, clauses: Sequence[int] | Array, terms: Array) -> None:
        """Emit clauses that are written for term 0 once for each of the terms."""
        self._reserve(len(clauses) * len(terms))
        template = np.asarray(clauses, np.int32)
        self._emit(template + np.sign(template) * terms[:, None])

    def _emit(self, clauses: Array) -> None:
        self.size += clauses.size
        self._parts.append(clauses.astype(np.int32).ravel())

    def _reserve(self, literals: int) -> None:
        if self.size + literals > limits.CNF_LITERALS:
            raise SolverFailure(f"the SAT problem is past the limit of {limits.CNF_LITERALS:,} literals")


def whole(chains: Chains, positives: Indices, negatives: Indices, k: int) -> Array:
    """The CNF for these rows at once, with no pair given. The first k positives are pinned."""
    encoding = Encoding(chains.ranks, chains.binary, k, k)
    return encoding.add(positives.tolist(), np.zeros((0, 2), np.intp), negatives.tolist())
