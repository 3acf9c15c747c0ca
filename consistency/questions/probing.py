"""An LRAT proof by failed-literal probing, for a CNF whose refutation needs no search."""

from collections import defaultdict

import numpy as np

from consistency.core.arrays import Array
from consistency.core.errors import SolverFailure
from consistency.core.evidence import Proof


def probing_proof(cnf: Array) -> Proof:
    """Assume each variable in turn. Where unit propagation then fails, its negation is a lemma."""
    ends = np.flatnonzero(cnf == 0)
    clauses = [part[:-1].tolist() for part in np.split(cnf, ends[:-1] + 1)]
    trail, literals, hints = _Trail(clauses), list[int](), list[int]()
    conflict = trail.propagate(list(range(len(clauses))))
    for variable in range(1, int(np.abs(cnf).max(initial=0)) + 1):
        if conflict is not None:
            break
        if variable in trail.reasons or -variable in trail.reasons:
            continue
        if (failure := trail.probe(variable)) is not None:
            literals += [-variable, 0]
            hints += [*failure, 0]
            clauses.append([-variable])
            conflict = trail.propagate([len(clauses) - 1])
    if conflict is None:
        raise SolverFailure("probing does not refute the formula")
    return Proof(np.array([*literals, 0], np.int32), np.array([*hints, *trail.hints(conflict), 0], np.int32))


class _Trail:
    def __init__(self, clauses: list[list[int]]) -> None:
        self.clauses = clauses
        self.reasons: dict[int, tuple[int, int | None]] = {}  # each true literal's turn, and its clause
        self._holding = defaultdict(list)
        for number, clause in enumerate(clauses):
            for literal in clause:
                self._holding[literal].append(number)

    def propagate(self, waiting: list[int]) -> int | None:
        """Look at these clauses, and at all that this affects. Return one that is false, if any is."""
        while waiting:
            number = waiting.pop()
            left = [literal for literal in self.clauses[number] if -literal not in self.reasons]
            if not left:
                return number
            if len(left) == 1 and left[0] not in self.reasons:
                self.reasons[left[0]] = len(self.reasons), number
                waiting += self._holding[-left[0]]
        return None

    def probe(self, literal: int) -> list[int] | None:
        """The hints that refute a literal, if it fails. The trail is left as it was."""
        size = len(self.reasons)
        self.reasons[literal] = size, None
        conflict = self.propagate(list(self._holding[-literal]))
        hints = None if conflict is None else self.hints(conflict)
        while len(self.reasons) > size:
            self.reasons.popitem()
        return hints

    def hints(self, conflict: int) -> list[int]:
        """The clauses behind a conflict, in the order of propagation and counted from 1."""
        used, waiting = dict[int, int](), [conflict]
        while waiting:
            for literal in self.clauses[waiting.pop()]:
                turn, reason = self.reasons.get(-literal, (0, None))
                if reason is not None and turn not in used:
                    used[turn] = reason
                    waiting.append(reason)
        return [*(used[turn] + 1 for turn in sorted(used)), conflict + 1]
