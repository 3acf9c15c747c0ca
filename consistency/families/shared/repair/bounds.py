"""The two bounds on the fewest errors, taking turns."""

import contextlib
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Indices
from consistency.core.budget import Budget
from consistency.core.errors import OutOfTime
from consistency.core.evidence import DUAL_SCALE, Json
from consistency.core.rules import Rule, mistakes
from consistency.core.sample import Sample
from consistency.families.protocol import Family
from consistency.families.protocol.conflict import Conflict
from consistency.families.shared import solving
from consistency.families.shared.race import Idle, race
from consistency.families.shared.repair.conflicts import packing
from consistency.families.shared.repair.tree import Node, Tree, evidence

_TREE_ROWS = 2000  # on larger tables a packing gives a bound sooner


class Lower(NamedTuple):
    bound: int
    evidence: Callable[[], Json]


def bounds(family: Family, sample: Sample, budget: Budget) -> Generator[Rule | Lower, None, None]:
    """Yield rules with ever fewer errors and ever higher lower bounds, until they meet."""
    search = _Search(family, sample, budget)
    yield Lower(search.certain, dict)
    from_above = search.from_above()
    yield next(rule for rule in from_above if isinstance(rule, Rule))
    for found in race([(from_above, 1), (search.from_below(), 3)], budget) if search.is_open() else ():
        yield found
        if not search.is_open():
            return


def _merged(family: Family, sample: Sample) -> tuple[int, Indices]:
    """The errors that are certain, and for the first row of each group's majority, its lead over the rest."""
    unfit, groups = family.unfit_rows(sample), sample.first_equal
    lead = np.bincount(groups, np.where(sample.y, 1, -1) * ~unfit, len(sample)).astype(np.intp)
    first = np.unique(2 * groups + sample.y, return_index=True)[1]
    weights = np.zeros(len(sample), np.intp)
    weights[first] = np.maximum(0, np.where(sample.y[first], 1, -1) * lead[groups[first]])
    return int(len(sample) + unfit.sum() - weights.sum()) // 2, weights


class _Search:
    """Both bounds count only the weight of `distinct` rows, beyond the errors that are certain."""

    def __init__(self, family: Family, sample: Sample, budget: Budget) -> None:
        self.family, self.sample, self.budget = family, sample, budget
        self.certain, weights = _merged(family, sample)
        self.distinct, self.weights = sample.take(np.flatnonzero(weights)), weights[weights > 0]
        self.lower, self.upper = 0, len(sample) + 1

    def is_open(self) -> bool:
        return self.lower < self.upper

    def _if_better(self, rule: Rule | None) -> Rule | None:
        if rule is None:
            return None
        self.budget.check(1e-4 + self.sample.cells.size * 2e-9)
        rule = self.family.untied(rule, self.sample, self.budget)
        errors = int(mistakes(rule, self.sample, self.sample.y).sum()) - self.certain
        if errors >= self.upper:
            return None
        self.upper = errors
        return rule

    def from_above(self) -> Iterator[Rule | Idle | None]:
        sample, weights = self.distinct, self.weights
        if not len(sample):
            sample, weights = self.sample.take([0]), np.ones(1, np.intp)
        start = improved = self.budget.now()
        for rule in solving.approximate(self.family, sample, weights, self.budget):
            if better := self._if_better(rule):
                improved = self.budget.now()
            # Once it has been stale for long, the lower bound has more use for the time.
            yield better or (Idle() if self.budget.now() - improved > 3 + 2 * (improved - start) else None)

    def from_below(self) -> Iterator[Rule | Lower | None]:
        for _ in range(8):
            yield None  # a hard instance must not hold up the first good rule
        with contextlib.suppress(OutOfTime):
            found = solving.solve_distinct(
                self.family, self.distinct, self.budget.within(min(1, self.budget.remaining / 4))
            )
            yield self._if_better(found) if isinstance(found, Rule) else None
        packed: dict[Conflict, int] = {}
        if len(self.distinct) > _TREE_ROWS:
            for item in packing(self.family, self.distinct, self.weights, self.budget):
                if item:
                    packed[item[0]] = item[1] * DUAL_SCALE
                    self.lower += item[1]
                yield item and self._lower(Node({}, dict(packed), self.lower))
        tree = Tree(self.family, self.distinct, self.weights, self.budget)
        if packed:
            tree.root = Node({}, packed, self.lower)
            tree.activate(tree.offer(list(packed)))
        for step in tree.search(lambda: self.upper):
            if isinstance(step, int):
                self.lower = min(step, self.upper)
                yield self._lower(tree.root)
            else:
                yield self._if_better(step)

    def _lower(self, root: Node) -> Lower:
        return Lower(self.certain + self.lower, partial(evidence, root, self.lower, self.distinct))
