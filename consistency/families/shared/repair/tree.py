"""Branch and cut for the lightest set of rows that hits every conflict.

The node with the weakest bound goes next, so the tree is a proof of some bound at every moment.
"""

import heapq
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field

import numpy as np

from consistency.core.arrays import Floats, Indices, smallest
from consistency.core.budget import Budget
from consistency.core.errors import OutOfTime, SolverFailure
from consistency.core.evidence import DUAL_SCALE, Json, Refutation
from consistency.core.rules import Rule
from consistency.core.sample import Sample
from consistency.families.protocol import Family
from consistency.families.protocol.conflict import Conflict
from consistency.families.shared import solving
from consistency.families.shared.repair.conflicts import finder_for
from consistency.solvers.lp import INFINITY, Lp

_CUTS_PER_ROUND = 40


@dataclass
class Node:
    fixed: dict[int, bool]  # row → dropped
    duals: dict[Conflict, int] = field(default_factory=dict)
    bound: int = 0
    branch: "tuple[int, Node, Node] | None" = None


def evidence(root: Node, level: int, sample: Sample) -> Json:
    """The part of the tree that proves this level, for the certificate."""
    numbers: dict[Conflict, int] = {}
    nodes: list[object] = []
    stack = [root]
    while stack:
        node = stack.pop()
        if node.branch and node.bound < level:
            nodes.append(int(sample.row_ids[node.branch[0]]))
            stack += [node.branch[2], node.branch[1]]
        else:
            used = [numbers.setdefault(conflict, len(numbers)) for conflict in node.duals]
            nodes.append({"conflicts": used, "duals": list(node.duals.values())})
    return {"conflicts": [conflict.dumped(sample) for conflict in numbers], "tree": nodes}


class Tree:
    def __init__(self, family: Family, sample: Sample, weights: Indices, budget: Budget) -> None:
        self.family, self.sample, self.budget = family, sample, budget
        self.weights, self.costs = weights.astype(float), weights * DUAL_SCALE
        self.finder = finder_for(family, sample, budget)
        self.lp = Lp(self.weights, np.zeros(len(sample)), np.full(len(sample), INFINITY))
        self.root = Node({})
        self.pool: list[Conflict] = []
        self.active: list[Conflict] = []
        self._seen: set[bytes] = set()
        self._members, self._starts = np.zeros(0, np.intp), np.zeros(0, np.intp)

    def offer(self, conflicts: list[Conflict]) -> list[Conflict]:
        new = list({c.rows.tobytes(): c for c in conflicts if c.rows.tobytes() not in self._seen}.values())
        if new:
            self._seen.update(conflict.rows.tobytes() for conflict in new)
            self.pool += new
            sizes = np.array([len(conflict.rows) for conflict in new])
            self._starts = np.append(self._starts, len(self._members) + np.cumsum(sizes) - sizes)
            self._members = np.concatenate([self._members, *(conflict.rows for conflict in new)])
        return new

    def activate(self, conflicts: list[Conflict]) -> None:
        self.lp.add_sets([conflict.rows for conflict in conflicts], 1.0)
        self.active += conflicts

    def search(self, upper: Callable[[], int]) -> Iterator[Rule | int | None]:
        """Yield each new level of the lower bound, rules met on the way, and None between steps."""
        queue, level, count = [(self.root.bound, 0, self.root)], 0, 0
        while True:
            if queue[0][0] > level:
                level = queue[0][0]
                yield level
            if level >= upper():
                return
            node = heapq.heappop(queue)[2]
            row = yield from self._tighten(node, level, upper)
            if row is not None:
                dropped, kept = (
                    Node(node.fixed | {row: drop}, node.duals, node.bound) for drop in (True, False)
                )
                node.branch = row, dropped, kept
            for following in node.branch[1:] if node.branch else [node]:
                count -= 1
                heapq.heappush(queue, (following.bound, count, following))

    def _tighten(
        self, node: Node, level: int, upper: Callable[[], int]
    ) -> Generator[Rule | None, None, int | None]:
        """Add cuts until the node's bound passes the level, or return a row to branch on."""
        free, lowest = np.ones(len(self.sample), bool), np.zeros(len(self.sample))
        free[list(node.fixed)], lowest[list(node.fixed)] = False, list(node.fixed.values())
        # A kept row is priced out, not bounded, so that the LP always has duals.
        self.lp.set_cost(np.where(free | (lowest > 0), self.weights, 200.0 * (level + 1) + self.weights))
        self.lp.set_bounds(np.arange(len(free)), lowest, INFINITY)
        history: list[float] = []
        while True:
            solution = self.lp.solve(self.budget)
            if solution is None:
                raise SolverFailure("the LP solver failed on the hitting-set problem")
            x = np.minimum(solution.values, 1)
            if solution.objective > level + 1e-3:
                if self._settle(node, solution.duals) and node.bound > level:
                    return None
                if len(self.active) < len(solution.duals):
                    continue  # a false conflict has been withdrawn
            elif len(self.active) > 60 + 3 * np.count_nonzero(solution.duals):
                self._retire(np.flatnonzero(solution.duals[: len(self.active) * 2 // 3] == 0))
            yield None
            history.append(solution.objective)
            patience = 1 if node.fixed else 12
            slow = (
                len(history) > patience
                and history[-1] - history[-1 - patience] < (level - history[-1]) * 0.5 + 1e-3
            )
            fractional = np.flatnonzero(free & (x > 1e-4) & (x < 1 - 1e-4))
            cuts = self._violated(x) or (
                [] if slow and len(fractional) else self.offer(self.finder.find(x, free))
            )
            if not cuts and len(fractional):
                return int(fractional[(x * self.weights)[fractional].argmax()])
            if not cuts:
                kept = np.flatnonzero(x < 0.5)
                found = (yield from self._solve(kept)) if len(kept) else None
                if not isinstance(found, Refutation):
                    yield found
                    if upper() > level:
                        raise SolverFailure("the hitting-set problem is too ill-conditioned to close")
                    return None
                found = solving.shrink(self.family, self.sample, found.through(kept), self.budget.within(0.1))
                self.offer(cuts := [Conflict.proved(found)])
            self.activate(cuts)

    def _solve(self, rows: Indices) -> Generator[None, None, Rule | Refutation]:
        """In ever longer tries, so that a hard solve does not starve the upper bound."""
        seconds = 1.0
        while True:
            try:
                return solving.solve_distinct(
                    self.family, self.sample.take(rows), self.budget.within(seconds)
                )
            except OutOfTime:
                self.budget.check()
            seconds *= 3
            yield None

    def _violated(self, x: Floats) -> list[Conflict]:
        if not self.pool:
            return []
        self.budget.check(len(self._members) * 2e-9)
        hit = np.add.reduceat(x.take(self._members), self._starts)
        short = np.flatnonzero(hit < 0.98)
        worst = [self.pool[i] for i in short[smallest(hit[short], _CUTS_PER_ROUND)]]
        return [conflict for conflict in worst if not conflict.disproved]

    def _settle(self, node: Node, duals: Floats) -> bool:
        """Turn the LP's duals into an exact bound for the node, if their conflicts are all true."""
        used = np.flatnonzero(duals * DUAL_SCALE >= 1).tolist()
        if false := [i for i in used if not self.active[i].refutation]:
            self._retire(np.array(false))
            return False
        exact = {self.active[i]: int(duals[i] * DUAL_SCALE) for i in used}
        reduced = self.costs.copy()
        for conflict, dual in exact.items():
            reduced[conflict.rows] -= dual
        dropped = reduced < 0
        dropped[list(node.fixed)] = list(node.fixed.values())
        bound = -(-(sum(exact.values()) + int(reduced[dropped].sum())) // DUAL_SCALE)
        if bound > node.bound:
            node.duals, node.bound = exact, bound
        return True

    def _retire(self, positions: Indices) -> None:
        self.lp.delete_rows(positions)
        gone = set(positions.tolist())
        self.active = [conflict for i, conflict in enumerate(self.active) if i not in gone]
