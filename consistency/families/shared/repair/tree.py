"""Implicit hitting sets by branch and cut: the lightest set of rows that hits every conflict.

The LP has a variable for each row, which says how far it is dropped, and a constraint for each conflict found
so far. Violated conflicts are the cutting planes. The LP's duals, rounded down to integers, give an exact
bound. The search is best-first, so the tree is a proof of some bound at every moment.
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
from consistency.solvers import work
from consistency.solvers.lp import INFINITY, OBJECTIVE_TOLERANCE, Lp

_CUTS_PER_ROUND = 40
_POOL_VIOLATED_BELOW = 0.98
_INTEGER_TOLERANCE = 1e-4
_KEPT_ROW_PENALTY = 200.0  # for each unit of the bound
_SLACK_CUTS, _CUTS_PER_BINDING = 60, 3  # an LP with more cuts than these allow loses its old slack ones
_ROOT_PATIENCE = 12  # rounds of cuts over which the root's progress is judged; other nodes get one
_LEAST_PROGRESS = 0.5  # the share of the gap that those rounds must close
_SHRINK_SECONDS = 0.1
_FIRST_SOLVE_SECONDS, _SOLVE_GROWTH = 1.0, 3


@dataclass
class Node:
    fixed: dict[int, bool]  # row → dropped
    duals: dict[Conflict, int] = field(default_factory=dict)
    bound: int = 0
    branch: "tuple[int, Node, Node] | None" = None


def evidence(root: Node, lower: int, sample: Sample) -> Json:
    """The part of the tree that proves this lower bound, for the certificate."""
    numbers: dict[Conflict, int] = {}
    nodes: list[object] = []
    stack = [root]
    while stack:
        node = stack.pop()
        if node.branch and node.bound < lower:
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

    def add_to_pool(self, conflicts: list[Conflict]) -> list[Conflict]:
        """Remember the conflicts, and return those that are new."""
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
        """Yield each new lower bound, rules met on the way, and None between steps."""
        queue, lower, count = [(self.root.bound, 0, self.root)], 0, 0
        while True:
            if queue[0][0] > lower:
                lower = queue[0][0]
                yield lower
            if lower >= upper():
                return
            node = heapq.heappop(queue)[2]
            row = yield from self._tighten(node, lower, upper)
            if row is not None:
                dropped = Node(node.fixed | {row: True}, node.duals, node.bound)
                kept = Node(node.fixed | {row: False}, node.duals, node.bound)
                node.branch = row, dropped, kept
            for following in node.branch[1:] if node.branch else [node]:
                count -= 1
                heapq.heappush(queue, (following.bound, count, following))

    def _tighten(
        self, node: Node, lower: int, upper: Callable[[], int]
    ) -> Generator[Rule | None, None, int | None]:
        """Add cuts until the node's bound passes `lower`, or return a row to branch on.

        A row that the node keeps gets a large penalty and not an upper bound, so that the LP stays feasible
        and always has duals.
        """
        free, lowest = np.ones(len(self.sample), bool), np.zeros(len(self.sample))
        free[list(node.fixed)], lowest[list(node.fixed)] = False, list(node.fixed.values())
        self.lp.set_cost(self.weights + np.where(free | (lowest > 0), 0, _KEPT_ROW_PENALTY * (lower + 1)))
        self.lp.set_bounds(np.arange(len(free)), lowest, INFINITY)
        history: list[float] = []
        while True:
            solution = self.lp.solve(self.budget)
            if solution is None:
                raise SolverFailure("the LP solver failed on the hitting-set problem")
            x = np.minimum(solution.values, 1)
            if solution.objective > lower + OBJECTIVE_TOLERANCE:
                if self._certify(node, solution.duals) and node.bound > lower:
                    return None
                if len(self.active) < len(solution.duals):
                    continue  # a false conflict has been withdrawn
            elif len(self.active) > _SLACK_CUTS + _CUTS_PER_BINDING * np.count_nonzero(solution.duals):
                oldest_two_thirds = solution.duals[: len(self.active) * 2 // 3]
                self._deactivate(np.flatnonzero(oldest_two_thirds == 0))
            yield None
            history.append(solution.objective)
            patience = 1 if node.fixed else _ROOT_PATIENCE
            enough = (lower - history[-1]) * _LEAST_PROGRESS + OBJECTIVE_TOLERANCE
            tailing_off = len(history) > patience and history[-1] - history[-1 - patience] < enough
            fractional = np.flatnonzero(free & (x > _INTEGER_TOLERANCE) & (x < 1 - _INTEGER_TOLERANCE))
            cuts = self._violated(x)
            if not cuts and not (tailing_off and len(fractional)):
                cuts = self.add_to_pool(self.finder.find(x, free))
            if not cuts and len(fractional):
                return int(fractional[(x * self.weights)[fractional].argmax()])
            if not cuts:
                kept = np.flatnonzero(x < 0.5)
                found = (yield from self._solve(kept)) if len(kept) else None
                if not isinstance(found, Refutation):
                    yield found
                    if upper() > lower:
                        raise SolverFailure("the hitting-set problem is too ill-conditioned to close")
                    return None
                share = self.budget.within(_SHRINK_SECONDS)
                found = solving.shrink(self.family, self.sample, found.through(kept), share)
                self.add_to_pool(cuts := [Conflict.proved(found)])
            self.activate(cuts)

    def _solve(self, rows: Indices) -> Generator[None, None, Rule | Refutation]:
        """Solve these rows in ever longer tries, so that a hard case does not starve the upper bound."""
        part, seconds = self.sample.take(rows), _FIRST_SOLVE_SECONDS
        while True:
            try:
                return solving.solve_distinct(self.family, part, self.budget.within(seconds))
            except OutOfTime:
                self.budget.check()
            seconds *= _SOLVE_GROWTH
            yield None

    def _violated(self, x: Floats) -> list[Conflict]:
        """The conflicts in the pool that x violates most."""
        if not self.pool:
            return []
        self.budget.check(len(self._members) * work.CELL)
        hit = np.add.reduceat(x.take(self._members), self._starts)
        short = np.flatnonzero(hit < _POOL_VIOLATED_BELOW)
        worst = [self.pool[i] for i in short[smallest(hit[short], _CUTS_PER_ROUND)]]
        return [conflict for conflict in worst if not conflict.disproved]

    def _certify(self, node: Node, duals: Floats) -> bool:
        """Turn the LP's duals into an exact bound for the node, if their conflicts are all true."""
        used = np.flatnonzero(duals * DUAL_SCALE >= 1).tolist()
        if false := [i for i in used if not self.active[i].refutation]:
            self._deactivate(np.array(false))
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

    def _deactivate(self, positions: Indices) -> None:
        self.lp.delete_rows(positions)
        gone = set(positions.tolist())
        self.active = [conflict for i, conflict in enumerate(self.active) if i not in gone]
