"""A packing of conflicts that the best rule guides: one for each row that it gets wrong.

The rule fits all its right rows, so every conflict holds a wrong one. If each holds just one, and no right
row serves twice, the bound meets the rule's errors. A row may fail because others took the rows that it
needs. So each round gives up some of the conflicts, and the rows that have failed go first.
"""

from collections.abc import Callable, Iterator
from itertools import chain, filterfalse
from typing import Any, NamedTuple

import numpy as np

from consistency.core.arrays import Array, Indices, blocks
from consistency.core.budget import Budget
from consistency.core.evidence import Json, Refutation
from consistency.core.rules import Masks, Rule
from consistency.core.sample import Sample
from consistency.search.background import kernels
from consistency.search.bins import Bins
from consistency.search.conflict import Conflict
from consistency.search.conflict_bounds import packed_bound
from consistency.search.forcing.boxes import Cases, Enclosures, centrality
from consistency.search.forcing.propagation import Propagation
from consistency.search.forcing.splitting import Splitting
from consistency.search.progress import Finding, Progress
from consistency.search.scheduler import Idle

KERNEL = "consistency.search.forcing.kernel"
_LEAST_ROWS = 500  # on smaller tables, branch and cut does better
_MOST_TERMS = 30
_NOISY_ONE_IN, _NOISY_DELAY_SECONDS = 10, 2  # with more errors than that, an exact search goes first
_KEPT_SHARE = 0.5
_SETTLED_SECONDS = 0.3  # the packing starts once the best rule has stood for this long
_BATCH_ROWS = 200
_FAILURES_IN_A_ROW = 8
_SMALL_ENOUGH = 3  # positives beyond the k anchors


class _Pass(NamedTuple):
    candidates: tuple[int, ...]  # from each term of the rule, in each try at a row
    negatives: int  # the most negatives in a try; the most central ones are taken
    cases: int = 0  # the most case splits; with none, only unit propagation is used


# Each pass takes the rows that the ones before have left.
_PASSES = (
    _Pass((30, 120, 120, 500), 8192),
    _Pass((200,), 8192, cases=4000),
    _Pass((500, 2500), 65536),
    _Pass((1000,), 16384, cases=20_000),
)


def guided_packing(progress: Progress, budget: Budget, k: int) -> Iterator[Finding]:
    sample = progress.sample
    if len(sample) < _LEAST_ROWS or not 0 < k <= _MOST_TERMS:
        return
    due = budget.now() + _NOISY_DELAY_SECONDS
    while progress.upper * _NOISY_ONE_IN > progress.costs.sum() and budget.now() < due:
        yield Idle()
    kernel = yield from kernels(KERNEL, sample, budget)
    packing, failures = _Packing(kernel, sample, progress.costs, k, budget), np.zeros(len(sample))
    while True:
        rule, since = progress.rule, budget.now()
        while progress.rule is rule and budget.now() < since + _SETTLED_SECONDS and not failures.any():
            yield Idle()
        if rule is None or progress.rule is not rule:
            continue
        packing.follow(rule)
        wrong = np.flatnonzero(packing.wrong)
        wrong = wrong[np.lexsort([packing.rng.random(len(wrong)), sample.y[wrong], -failures[wrong]])]
        for found in chain.from_iterable(packing.add(wrong, effort) for effort in _PASSES):
            yield found
            if progress.rule is not rule:
                break
        else:
            failures[wrong[packing.left[wrong] > 0]] += 1
            packing.keep(lambda _: packing.rng.random() < _KEPT_SHARE)


class _Packing:
    """A growing packing of conflicts.

    Each conflict takes an amount of its rows' costs, of which `left` is the rest.
    """

    def __init__(self, kernel: Any, sample: Sample, costs: Array, k: int, budget: Budget) -> None:
        self.kernel, self.sample, self.k, self.budget, self.rng = kernel, sample, k, budget, budget.rng()
        self.bins, self.left = Bins(sample, budget), costs.copy()
        self.by_centrality = np.argsort(-centrality(self.bins, sample.y), kind="stable")
        self.amounts: dict[Conflict, int] = {}

    def follow(self, rule: Rule) -> None:
        masks = Masks(self.sample)
        self.terms = np.array([masks.all_of(term) for term in rule.parts], bool).reshape(-1, len(self.sample))
        self.wrong = self.terms.any(axis=0) != self.sample.y
        self.keep(lambda conflict: np.count_nonzero(self.wrong[conflict.rows]) == 1)

    def keep(self, wanted: Callable[[Conflict], bool]) -> None:
        for conflict in list(filterfalse(wanted, self.amounts)):
            self.left[conflict.rows] += self.amounts.pop(conflict)

    def add(self, wrong: Indices, effort: _Pass) -> Iterator[Finding]:
        """Try to use up the cost of each of these rows. If hardly any succeeds, leave the rest."""
        y, wrong, credit = self.sample.y, wrong[self.left[wrong] > 0], _FAILURES_IN_A_ROW
        for block in blocks(len(wrong), 1, _BATCH_ROWS):
            batch, right = wrong[block], ~self.wrong & (self.left > 0)
            positives = np.append(batch[y[batch]], np.flatnonzero(right & y))
            negatives = np.append(batch[~y[batch]], self.by_centrality[(right & ~y)[self.by_centrality]])
            boxes = Enclosures(
                self.kernel, self.bins, positives, negatives[: effort.negatives], batch, self.budget
            )
            for row in batch.tolist():
                while self.left[row] > 0 and (found := self._smallest(boxes, row, effort)):
                    rows = np.append(boxes.positives[found.positives], boxes.negatives[found.negatives])
                    conflict = Conflict.proved(Refutation(rows, self._evidence(found)))
                    self.amounts[conflict], credit = int(self.left[rows].min()), _FAILURES_IN_A_ROW
                    self.left[rows] -= self.amounts[conflict]
                    yield packed_bound(self.amounts, self.sample)
                if not (credit := credit - 1):
                    return
                yield None

    def _evidence(self, found: Cases) -> Json:
        if self.k == 1:
            return {"kind": "tightest-term"}
        return {"kind": "cases", "order": found.order, "branches": found.branches}

    def _smallest(self, boxes: Enclosures, row: int, effort: _Pass) -> Cases | None:
        """The conflict with the fewest positives, since the positives' costs run out first."""
        usable = ~self.wrong & (self.left > 0)
        homes = self.terms[:, boxes.positives] & usable[boxes.positives]
        members = [np.flatnonzero(home) for home in homes]
        usable[row] = True
        live, best = boxes.bitset(usable[boxes.negatives]), None
        for candidates in effort.candidates:
            if self.sample.y[row]:
                first = np.flatnonzero(boxes.positives == row)
            else:
                home = self.rng.permutation(members[self.terms[:, row].argmax()])
                first = boxes.enclosing(home, int((boxes.negatives == row).argmax()))
            groups = (self.rng.choice(home, min(len(home), candidates), replace=False) for home in members)
            others = self.rng.permutation(np.setdiff1d(np.concatenate([first, *groups]), first))
            if not len(first):
                return None
            if effort.cases:
                found = Splitting(boxes, self.k, others, live, effort.cases).refute(first)
            else:
                found = Propagation(boxes, self.k, np.append(first, others), live).refute(
                    bool(self.sample.y[row])
                )
            best = found if found and (not best or len(found.positives) < len(best.positives)) else best
            if best and len(best.positives) <= self.k + _SMALL_ENOUGH:
                break
        return best
