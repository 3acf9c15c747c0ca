"""The fewest errors, bounded from both sides by two searches that take turns.

The upper bound is the family's own local search. The lower bound treats the problem as an implicit hitting
set over conflicts: a greedy packing of conflicts on a large table, and then branch and cut.
"""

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
from consistency.solvers import work

_TREE_ROWS = 2000  # on larger tables a packing gives a bound sooner
_UPPER_SHARE, _LOWER_SHARE = 1, 3
_HEAD_START_TURNS = 8  # for the upper bound, so that a hard instance cannot hold up the first good rule
_EXACT_FIT_SECONDS = 1  # for the first question, whether any member fits all the rows
_EXACT_FIT_SHARE = 0.25  # of the time left, at most
_PATIENCE_SECONDS = 3
_PATIENCE_FACTOR = 2  # times the time that the best rule took to find


class Lower(NamedTuple):
    bound: int
    evidence: Callable[[], Json]


def bounds(family: Family, sample: Sample, budget: Budget) -> Generator[Rule | Lower, None, None]:
    """Yield rules with ever fewer errors and ever higher lower bounds, until they meet."""
    search = _Search(family, sample, budget)
    yield Lower(search.certain, dict)
    from_above = search.from_above()
    yield next(rule for rule in from_above if isinstance(rule, Rule))
    if not search.is_open():
        return
    for found in race([(from_above, _UPPER_SHARE), (search.from_below(), _LOWER_SHARE)], budget):
        yield found
        if not search.is_open():
            return


def _merged(family: Family, sample: Sample) -> tuple[int, Indices]:
    """Merge equal rows. Return the number of errors that every member makes, and a weight for each row.

    In a group of equal rows, the first one with the majority's label weighs as much as the majority's lead,
    and the others weigh nothing.
    """
    unfit, groups = family.unfit_rows(sample), sample.first_equal
    signs = np.where(sample.y, 1, -1)
    lead = np.bincount(groups, np.where(unfit, 0, signs), len(sample)).astype(np.intp)
    first = np.unique(2 * groups + sample.y, return_index=True)[1]
    weights = np.zeros(len(sample), np.intp)
    weights[first] = np.maximum(0, signs[first] * lead[groups[first]])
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
        self.budget.check(work.STEP + self.sample.cells.size * work.CELL)
        rule = self.family.untied(rule, self.sample, self.budget)
        errors = int(mistakes(rule, self.sample, self.sample.y).sum()) - self.certain
        if errors >= self.upper:
            return None
        self.upper = errors
        return rule

    def from_above(self) -> Iterator[Rule | Idle | None]:
        """Once the local search has stagnated for long, it leaves most of its time to the lower bound."""
        sample, weights = self.distinct, self.weights
        if not len(sample):
            sample, weights = self.sample.take([0]), np.ones(1, np.intp)
        start = improved = self.budget.now()
        for rule in solving.approximate(self.family, sample, weights, self.budget):
            if better := self._if_better(rule):
                improved = self.budget.now()
            patience = _PATIENCE_SECONDS + _PATIENCE_FACTOR * (improved - start)
            yield better or (Idle() if self.budget.now() - improved > patience else None)

    def from_below(self) -> Iterator[Rule | Lower | None]:
        for _ in range(_HEAD_START_TURNS):
            yield None
        with contextlib.suppress(OutOfTime):
            seconds = min(_EXACT_FIT_SECONDS, self.budget.remaining * _EXACT_FIT_SHARE)
            found = solving.solve_distinct(self.family, self.distinct, self.budget.within(seconds))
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
            tree.activate(tree.add_to_pool(list(packed)))
        for step in tree.search(lambda: self.upper):
            if isinstance(step, int):
                self.lower = min(step, self.upper)
                yield self._lower(tree.root)
            else:
                yield self._if_better(step)

    def _lower(self, root: Node) -> Lower:
        return Lower(self.certain + self.lower, partial(evidence, root, self.lower, self.distinct))
