"""Implicit hitting sets by branch and cut: the cheapest choice of elements that hits every conflict.

The LP has a variable for each element, which says how far it is chosen, and a constraint for each conflict
found so far. Violated conflicts are the cutting planes. The LP's duals, rounded down to integers, give an
exact bound. The search is best-first, so the tree is a proof of some bound at every moment.
"""

import heapq
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

import numpy as np

from consistency.core.arrays import Array, Floats, Indices, smallest
from consistency.core.budget import Budget
from consistency.core.errors import SolverFailure
from consistency.core.evidence import DUAL_SCALE
from consistency.search.conflict import Conflict, Finder
from consistency.solvers import work
from consistency.solvers.lp import INFINITY, OBJECTIVE_TOLERANCE, Lp

T = TypeVar("T", covariant=True)
_CUTS_PER_ROUND = 40
_POOL_VIOLATED_BELOW = 0.98
_INTEGER_TOLERANCE = 1e-4
_BARRED_PENALTY = 200.0  # for each unit of the bound
_SLACK_CUTS, _CUTS_PER_BINDING = 60, 3  # an LP with more cuts than these allow loses its old slack ones
_ROOT_PATIENCE = 12  # rounds of cuts over which the root's progress is judged; other nodes get one
_LEAST_PROGRESS = 0.5  # the share of the gap that those rounds must close
_COST_RANGE = 10**6  # the LP's largest cost, at most
_DUAL_BITS = 30  # the bits that a dual keeps beyond DUAL_SCALE, until it is scaled to the true costs


class Oracle(Finder, Protocol[T]):
    def settle(self, chosen: Indices) -> Generator[None, None, Conflict | T]:
        """A conflict that these elements miss, or else the solution that they stand for."""


@dataclass
class Node:
    fixed: dict[int, bool]  # element → chosen
    duals: dict[Conflict, int] = field(default_factory=dict)
    bound: int = 0
    branch: "tuple[int, Node, Node] | None" = None


def proof(
    root: Node, lower: int, number: Callable[[Conflict], int], name: Callable[[int], int] = int
) -> list[object]:
    """The part of the tree that proves this lower bound, with the certificate's numbers and names."""
    nodes: list[object] = []
    stack = [root]
    while stack:
        node = stack.pop()
        if node.branch and node.bound < lower:
            nodes.append(name(node.branch[0]))
            stack += [node.branch[2], node.branch[1]]
        else:
            nodes.append({"conflicts": list(map(number, node.duals)), "duals": list(node.duals.values())})
    return nodes


class Tree(Generic[T]):
    """The branch-and-cut tree of one hitting-set problem.

    The bound rises by a `step` at a time, which is a typical cost. The LP counts in steps too.
    """

    def __init__(self, oracle: Oracle[T], costs: Array, budget: Budget) -> None:
        self.oracle, self.budget = oracle, budget
        self.step = max(int(np.sort(costs)[len(costs) // 2]), int(costs.max()) // _COST_RANGE)
        self.weights, self.costs = (costs / self.step).astype(float), costs * DUAL_SCALE
        self.lp = Lp(self.weights, np.zeros(len(costs)), np.full(len(costs), INFINITY))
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

    def search(self, upper: Callable[[], int]) -> Iterator[T | int | None]:
        """Yield each new lower bound, solutions met on the way, and None between steps."""
        queue, lower, count = [(self.root.bound, 0, self.root)], 0, 0

        def goal() -> int:
            return min(upper(), lower + self.step)

        while True:
            if queue[0][0] >= goal():
                lower = queue[0][0]
                yield lower
            if lower >= upper():
                return
            node = heapq.heappop(queue)[2]
            element = yield from self._tighten(node, goal)
            if element is not None:
                chosen = Node(node.fixed | {element: True}, node.duals, node.bound)
                barred = Node(node.fixed | {element: False}, node.duals, node.bound)
                node.branch = element, chosen, barred
            for following in node.branch[1:] if node.branch else [node]:
                count -= 1
                heapq.heappush(queue, (following.bound, count, following))

    def _tighten(self, node: Node, goal: Callable[[], int]) -> Generator[T | None, None, int | None]:
        """Add cuts until the node's bound reaches the goal, or return an element to branch on.

        An element that the node bars gets a large penalty and not an upper bound, so that the LP stays
        feasible and always has duals.
        """
        free, lowest = np.ones(len(self.weights), bool), np.zeros(len(self.weights))
        free[list(node.fixed)], lowest[list(node.fixed)] = False, list(node.fixed.values())
        penalty = _BARRED_PENALTY * max(1.0, goal() / self.step)
        self.lp.set_cost(self.weights + np.where(free | (lowest > 0), 0, penalty))
        self.lp.set_bounds(np.arange(len(free)), lowest, INFINITY)
        history: list[float] = []
        while node.bound < goal():
            solution = self.lp.solve(self.budget)
            if solution is None:
                raise SolverFailure("the LP solver failed on the hitting-set problem")
            x, short = np.minimum(solution.values, 1), (goal() - 1) / self.step
            if solution.objective > short + OBJECTIVE_TOLERANCE * (1 / self.step):
                if not self._certify(node, solution.duals) or node.bound >= goal():
                    continue
            elif len(self.active) > _SLACK_CUTS + _CUTS_PER_BINDING * np.count_nonzero(solution.duals):
                oldest_two_thirds = solution.duals[: len(self.active) * 2 // 3]
                self._deactivate(np.flatnonzero(oldest_two_thirds == 0))
            yield None
            history.append(solution.objective)
            patience = 1 if node.fixed else _ROOT_PATIENCE
            enough = (short - history[-1]) * _LEAST_PROGRESS + OBJECTIVE_TOLERANCE
            tailing_off = len(history) > patience and history[-1] - history[-1 - patience] < enough
            fractional = np.flatnonzero(free & (x > _INTEGER_TOLERANCE) & (x < 1 - _INTEGER_TOLERANCE))
            cuts = self._violated(x)
            if not cuts and not (tailing_off and len(fractional)):
                cuts = self.add_to_pool(self.oracle.find(x, free))
            if not cuts and len(fractional):
                return int(fractional[(x * self.weights)[fractional].argmax()])
            if not cuts:
                found = yield from self.oracle.settle(np.flatnonzero(x >= 0.5))
                if not isinstance(found, Conflict):
                    yield found
                    return self._close(node, np.flatnonzero(free & (x >= 0.5)), goal())
                self.add_to_pool(cuts := [found])
            self.activate(cuts)
        return None

    def _close(self, node: Node, chosen: Indices, goal: int) -> int | None:
        """Finish a node whose LP optimum is a solution, or return an element to branch on.

        The LP's optimum is a solution. If rounding leaves the bound short, fix its elements in turn.
        """
        if (solution := self.lp.solve(self.budget)) is not None:
            self._certify(node, solution.duals)
        self._certify(node, np.zeros(0))
        if node.bound >= goal:
            return None
        if not len(chosen):
            raise SolverFailure("the hitting-set problem is too ill-conditioned to close")
        return int(chosen[self.weights[chosen].argmax()])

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
        scaled = {i: int(duals[i] * DUAL_SCALE * 2**_DUAL_BITS) for i in np.flatnonzero(duals > 0).tolist()}
        used = {i: whole for i, dual in scaled.items() if (whole := dual * self.step >> _DUAL_BITS)}
        if false := [i for i in used if not self.active[i].holds]:
            self._deactivate(np.array(false))
            return False
        exact = {self.active[i]: dual for i, dual in used.items()}
        reduced = self.costs.astype(object) if sum(used.values()) >= 2**62 else self.costs.copy()
        for conflict, dual in exact.items():
            reduced[conflict.rows] -= dual
        chosen = reduced < 0
        chosen[list(node.fixed)] = list(node.fixed.values())
        bound = -(-(sum(exact.values()) + int(reduced[chosen].sum())) // DUAL_SCALE)
        if bound > node.bound:
            node.duals, node.bound = exact, bound
        return True

    def _deactivate(self, positions: Indices) -> None:
        self.lp.delete_rows(positions)
        gone = set(positions.tolist())
        self.active = [conflict for i, conflict in enumerate(self.active) if i not in gone]
