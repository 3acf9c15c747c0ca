"""The best k terms of w literals, as positive-negative partial set cover by branch and bound.

Choose k sets so that few good rows stay uncovered and few bad ones get covered. With several terms the sets
are the pool's terms. With one the roles are exchanged: its w literals should cover, that is reject, the
negatives.
"""

from collections.abc import Callable, Iterator

import numpy as np

from consistency.core.arrays import Array, Indices, blocks
from consistency.core.budget import Budget
from consistency.core.chains import Allowed, Chains
from consistency.core.rules import Dnf
from consistency.core.weights import sums_by_group
from consistency.core.words import Words
from consistency.families.small_dnf.pool import Pool, maximal, term_pool
from consistency.search.exhaustive.cuts import CutTable
from consistency.search.exhaustive.deepening import deepening
from consistency.search.progress import Finding, Lower, Progress
from consistency.search.terms import to_term
from consistency.solvers import work

MOST_PICKS = 50
_HEAD_START_TURNS = 8  # a better rule first makes for a smaller pool
_HEADS_AT_ONCE = 24
_TURN_WORK = 0.01


def by_covers(progress: Progress, budget: Budget, k: int, w: int) -> Iterator[Finding]:
    for _ in range(_HEAD_START_TURNS):
        yield None
    y, costs = progress.sample.y, progress.costs
    good = ~y if k == 1 else y
    cuts, words = CutTable(progress.sample, Allowed.ALL, budget), (Words(costs[good]), Words(costs[~good]))
    table = np.hstack([cuts.bitsets(good, words[0]), cuts.bitsets(~good, words[1])])
    yield Dnf(())
    if k == 1:
        rejecting = Pool(table[0] & ~table, np.arange(len(table))[:, None])
        pool = yield from maximal(rejecting, len(words[0].costs), budget)
    else:
        pool = yield from term_pool(table, words[1], w, progress.goal, budget)

    def attempt(target: Callable[[], int]) -> Iterator[Dnf | None]:
        search = _Search(*words, target, budget)
        everything = np.arange(len(pool.bits))
        for chosen in search.covers(pool.bits, everything, w if k == 1 else k, int(costs[good].sum()), 0):
            if chosen is None:
                yield None
            else:
                terms = pool.literals[chosen]
                yield Dnf(tuple(map(cuts.term, [terms.ravel()] if k == 1 else terms)))

    yield from deepening(attempt, lambda: {"search": "covers"}, progress, budget)


def by_single_literals(progress: Progress, budget: Budget) -> Iterator[Finding]:
    """One literal needs no bitsets, so this has no limit on the table's size but that of its chains."""
    chains, y = Chains(progress.sample, budget), progress.sample.y
    gains, best, rule = np.where(y, progress.costs, -progress.costs), 0, Dnf(())
    for c, top in enumerate(chains.tops.tolist()):
        budget.check(work.SHORT_STEP + len(y) * work.GATHERED_CELL)
        from_each_rank = sums_by_group(chains.ranks[c], gains, top + 1)[::-1].cumsum()[::-1]
        if from_each_rank[rank := int(from_each_rank.argmax())] > best:
            best, rule = int(from_each_rank[rank]), Dnf((to_term(chains, {c: rank} if rank else {}),))
    yield rule
    yield Lower(int(progress.costs[y].sum()) - best, lambda: {"search": "covers"})


class _Search:
    def __init__(self, good: Words, bad: Words, target: Callable[[], int], budget: Budget) -> None:
        self.good, self.bad, self.target, self.budget = good, bad, target, budget
        self.work = 0.0

    def covers(
        self, bits: Array, names: Indices, picks: int, missed: int, taken: int
    ) -> Iterator[list[int] | None]:
        """The names of further sets that bring the errors below the target, and None now and then.

        `bits` has only the rows that are still uncovered. So far, good rows that cost `missed` are uncovered,
        and bad ones that cost `taken` are covered. The sets are tried by falling gain, and each with later
        ones only.
        """
        yield from self._pause(bits.size)
        if missed + taken < self.target():
            yield []
        if not picks or not len(bits):
            return
        split = len(self.good.costs)
        gains, losses = self.good.weight(bits[:, :split]), self.bad.weight(bits[:, split:])
        best = (losses - gains).argmin()
        if missed + taken + losses[best] - gains[best] < self.target():
            yield [int(names[best])]
        if picks == 1:
            return
        order = np.flatnonzero((gains > 0) & (taken + losses < self.target()))
        order = order[np.argsort(-gains[order], kind="stable")]
        bits, names, gains, losses = bits[order], names[order], gains[order], losses[order]
        before = np.cumsum(gains) - gains
        reach = np.minimum(np.arange(len(gains)) + picks, len(gains)) - 1
        bounds = missed + taken + losses - (before[reach] + gains[reach] - before)
        heads = np.flatnonzero(bounds < self.target())
        # A later set must gain enough even if all the others gain as much as the head.
        lacking = missed + taken + losses[heads] - self.target() - (picks - 1) * gains[heads]
        stops = np.searchsorted(-gains, -lacking)
        heads, stops = heads[stops > heads + 1], stops[stops > heads + 1]
        if picks == 2:
            for at in blocks(len(heads), 1, _HEADS_AT_ONCE):
                later = slice(heads[at][0] + 1, stops[at].max())
                yield from self._pairs(
                    bits[heads[at]], names[heads[at]], bits[later], names[later], missed + taken
                )
            return
        for i, stop in zip(heads.tolist(), stops.tolist(), strict=True):
            if bounds[i] < self.target():
                left, lost, later = missed - int(gains[i]), taken + int(losses[i]), slice(i + 1, stop)
                for rest in self.covers(bits[later] & ~bits[i], names[later], picks - 1, left, lost):
                    yield None if rest is None else [int(names[i]), *rest]

    def _pairs(
        self, these: Array, these_names: Indices, those: Array, those_names: Indices, errors: int
    ) -> Iterator[list[int] | None]:
        """The last two levels of the search, all at once."""
        split = len(self.good.costs)
        change = self.bad.union_weights(these[:, split:], those[:, split:])
        change -= self.good.union_weights(these[:, :split], those[:, :split])
        yield from self._pause(change.size * these.shape[1])
        i, j = divmod(int(change.argmin()), len(those))
        if errors + change[i, j] < self.target():
            yield [int(these_names[i]), int(those_names[j])]

    def _pause(self, words: int) -> Iterator[None]:
        self.budget.check(step := work.STEP + words * work.CELL)
        self.work += step
        if self.work > _TURN_WORK:
            self.work = 0.0
            yield None
