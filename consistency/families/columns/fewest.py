"""The fewest columns that determine the label, as an implicit hitting set.

Each pair of rows with different labels gives a conflict: the columns in which the two differ. Branch and cut
gives the lower bound, and a randomised greedy cover the upper one.
"""

from collections.abc import Generator, Iterator

import numpy as np

from consistency.core.arrays import Array, Bools, Floats, Indices, blocks
from consistency.core.budget import Budget
from consistency.core.evidence import Refutation
from consistency.core.rules import Rule
from consistency.core.sample import Sample
from consistency.families.columns.groups import Groups, counts_by_label, mixed
from consistency.families.protocol import TooSmall
from consistency.search.conflict import VIOLATED_BELOW, Conflict
from consistency.search.hitting_sets import Tree, proof
from consistency.search.scheduler import Search, take_turns
from consistency.solvers import work

_CUTS_PER_ROUND = 40
_ORDERS_PER_ROUND = 3  # the most in a round; each order of the columns brings other rows next to each other
_COMPARED_CELLS = 2_000_000  # the most cells in the pairs of rows that one order offers
_TREE_SHARE, _GREEDY_SHARE = 6, 1
_GREEDY_NOISE = 0.25  # the spread of the random factor on a column's score, after the first cover


def fewest_columns(
    sample: Sample, budget: Budget, k: int | None = None
) -> Generator[Rule | TooSmall, None, None]:
    """Yield ever better bounds on the number of columns until they meet; given a k, only what decides it."""
    groups, y = Groups(sample, budget), sample.y
    oracle = _Pairs(groups, y, budget)
    tree = Tree(oracle, np.ones(len(sample.columns), int), budget)
    lower, upper = (0, len(sample.columns) + 1) if k is None else (k, k + 1)
    searches: list[Search[list[int] | int]] = [
        Search(tree.search(lambda: upper), _TREE_SHARE),
        Search(_greedy_covers(groups, y, budget), _GREEDY_SHARE),
    ]
    for found in take_turns(searches, budget):
        if isinstance(found, list) and len(found) < upper:
            upper = len(found := groups.irredundant(found, y))
            yield groups.rule(found, y, sample)
        elif isinstance(found, int) and found > lower:
            lower = min(found, upper)
            yield TooSmall(lower - 1, oracle.refutation(tree, lower))
        if lower >= upper:
            return


def _greedy_covers(groups: Groups, y: Array, budget: Budget) -> Iterator[list[int] | None]:
    """Add the column that leaves the fewest pairs of rows to tell apart, until none is left."""
    rng, noise = budget.rng(), 0.0
    while True:
        chosen: list[int] = []
        rows, partition = np.arange(len(y)), groups.whole
        while (open_rows := mixed(partition, y[rows])).any():
            rows = rows[open_rows]
            partition = np.unique(partition[open_rows], return_inverse=True)[1]
            left = [_pairs(groups.split(partition, j, rows), y[rows]) for j in range(len(groups.codes))]
            scores = np.array(left) * rng.lognormal(0, noise, len(left))
            scores[chosen] = np.inf
            chosen.append(int(scores.argmin()))
            partition = groups.split(partition, chosen[-1], rows)
            if noise:  # the first cover comes without a pause
                yield None
        yield groups.irredundant(chosen, y)
        noise = _GREEDY_NOISE


def _pairs(partition: Indices, y: Array) -> float:
    """The pairs of rows that share a group but not a label."""
    sizes, alike = np.bincount(partition), counts_by_label(partition, y)
    return float(sizes @ sizes - (alike * alike).sum()) / 2


class _Pairs:
    """The hitting-set oracle, whose conflicts are the columns in which two rows differ.

    The oracle. If some columns confuse two labels, then sorted by those, they confuse two neighbours.
    """

    def __init__(self, groups: Groups, y: Array, budget: Budget) -> None:
        self._groups, self._y, self._budget, self._rng = groups, y, budget, budget.rng()
        self._cells = np.ascontiguousarray(groups.codes.T.astype(np.min_scalar_type(groups.codes.max())))
        self._pair_of: dict[Conflict, tuple[int, int]] = {}

    def find(self, dropped: Floats, free: Bools) -> list[Conflict]:
        for _ in range(_ORDERS_PER_ROUND):
            if found := self._violated(dropped, free):
                return found
        return []

    def settle(self, chosen: Indices) -> Generator[None, None, Conflict | list[int]]:
        yield None
        x = np.zeros(self._cells.shape[1])
        x[chosen] = 1
        found = self._violated(x, x == 0)
        return found[0] if found else chosen.tolist()

    def _violated(self, x: Floats, free: Bools) -> list[Conflict]:
        """The smallest conflicts that x fails to hit, among neighbours in one random order."""
        rows = np.flatnonzero(mixed(self._groups.by(np.flatnonzero(x >= VIOLATED_BELOW)), self._y))
        self._budget.check(work.LONG_STEP + len(rows) * (work.SORTED_CELL + len(x) * work.CELL))
        cells = np.ascontiguousarray(self._cells[rows][:, np.lexsort([self._rng.random(len(x)), -x])])
        rows = rows[np.argsort(cells.view(f"V{cells.itemsize * len(x)}").ravel(), kind="stable")]
        steps = self._rng.permutation(np.flatnonzero(self._y[rows[1:]] != self._y[rows[:-1]]))
        found: dict[bytes, Conflict] = {}
        for block in blocks(len(steps), len(x), _COMPARED_CELLS):
            first, second = rows[steps[block]], rows[steps[block] + 1]
            differ = self._cells[first] != self._cells[second]
            violated = np.flatnonzero(differ @ x < VIOLATED_BELOW)
            for i in violated[np.argsort(differ[violated][:, free].sum(axis=1), kind="stable")].tolist():
                if (key := differ[i].tobytes()) not in found:
                    found[key] = Conflict(np.flatnonzero(differ[i]))
                    self._pair_of[found[key]] = int(first[i]), int(second[i])
                if len(found) == _CUTS_PER_ROUND:
                    break
            if found:
                break
        return list(found.values())

    def refutation(self, tree: Tree[list[int]], lower: int) -> Refutation:
        numbers: dict[Conflict, int] = {}
        nodes = proof(tree.root, lower, lambda conflict: numbers.setdefault(conflict, len(numbers)))
        rows, pairs = np.unique([self._pair_of[conflict] for conflict in numbers], return_inverse=True)
        return Refutation(rows, {"kind": "row-pairs", "pairs": pairs.ravel().tolist(), "tree": nodes})
