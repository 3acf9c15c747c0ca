"""The fewest terms, by an algorithm portfolio: four searches side by side, each using what the others found.

Local search for set cover (`cover`) gives the upper bound. A clique of incompatible positives (`pairs`) and
the fractional cover (`weights`) give lower bounds, and `core_problem` decides a k just above the
latter. Counterexample-guided SAT (`lazy_sat`) closes the gap. Essential primes are taken first.
"""

import math
from collections.abc import Generator
from contextlib import closing
from itertools import repeat

import numpy as np

from consistency.core.budget import Budget
from consistency.core.errors import OutOfTime, SolverFailure
from consistency.core.evidence import Refutation
from consistency.core.rules import Dnf
from consistency.core.sample import Sample
from consistency.families.protocol import TooSmall
from consistency.families.term_dnf import pricing
from consistency.families.term_dnf.core_problem import search as core_problem
from consistency.families.term_dnf.cover import Cover
from consistency.families.term_dnf.essential import Essentials, set_essentials_aside
from consistency.families.term_dnf.lazy_sat import LazySat
from consistency.families.term_dnf.pairs import Pairs
from consistency.families.term_dnf.space import Space
from consistency.families.term_dnf.weights import CoveringLp
from consistency.search.background import kernels
from consistency.search.scheduler import Idle, Pause, Search, take_turns
from consistency.solvers.child import Child

Finding = Dnf | TooSmall
_STEPS_BEFORE_LP, _SECONDS_BEFORE_LP = 300, 1.0
_WIDE_GAP = 4
_FEW_TERMS = 12  # for a smaller k, the essential primes save less time than they take
_SAT_LITERALS = 30_000_000
_SAT_SHARE, _COVER_SHARE, _PAIRS_SHARE, _WEIGHTS_SHARE = 9, 3, 1.5, 4
_GROWING_PAIRS_SHARE = 4
_STALE_STEPS, _STALE_STEPS_AFTER_COVER, _STALE_TURNS, _STALE_DIVISOR = 2000, 200, 10, 3
_LARGE_CELLS, _FIXED_SECONDS = 200_000, 0.03  # on a large table, equal turns would waste too much
_MANY_TERMS = 150
_QUICK_WRITE_SECONDS = 0.01  # a rule that takes less to write out never waits
_WRITE_PERIOD = 16  # a slower one is written once in this many times as long
_WRITE_RESERVE, _LAST_WRITE = 2, 6  # it is also written when the time left is between these multiples
_CLIQUE_PATIENCE = 2  # SAT waits until the clique has stagnated for this many turns, plus half its size
_MOST_DOUBLINGS = 6  # the pause between turns of a fruitless clique search doubles at most this often


def bounds(sample: Sample, budget: Budget, k: int | None = None) -> Generator[Finding, None, None]:
    """Yield ever better bounds on the number of terms until they meet; given a k, only what decides it."""
    if not sample.positives:
        yield Dnf(())
        return
    if not k:
        one_positive = np.flatnonzero(sample.y)[:1]
        yield TooSmall(0, Refutation(one_positive, {"kind": "incompatible", "pairs": []}, minimal=True))
    if sample.positives == len(sample):
        yield Dnf(((),))
        return
    portfolio = _Portfolio(Space(sample, budget), k)
    fixed_seconds = math.inf if sample.cells.size < _LARGE_CELLS else _FIXED_SECONDS
    searches: list[Search[Finding]] = [
        Search(portfolio.by_sat(), _SAT_SHARE),
        Search(portfolio.by_cover(), portfolio.cover_share),
        Search(portfolio.by_pairs(), portfolio.pairs_share),
        Search(portfolio.by_weights(), _WEIGHTS_SHARE),
    ]
    with closing(take_turns(searches, budget, fixed_seconds)) as findings:
        try:
            for finding in filter(None, findings):
                yield finding
                if portfolio.lower == portfolio.upper:
                    return
        except OutOfTime as stop:
            raise portfolio.sat_failure or stop from None


class _Portfolio:
    def __init__(self, space: Space, k: int | None) -> None:
        self.space, self.k = space, k
        self.essentials = set_essentials_aside(space) if k is None or k >= _FEW_TERMS else Essentials([], [])
        self.cover, self.pairs = Cover(space), Pairs(space)
        self.lower = 1 if k is None else k
        self.upper = len(space.positives) + 1 if k is None else k + 1
        self.clique: list[int] = []
        self.improved = 0  # the step at which the local search last found a cover
        self.stagnation = 0  # turns of the clique search since it last improved
        self.sat_failure: SolverFailure | None = None

    def cover_share(self) -> float:
        """The local search's share of the time, most of which it gives up once it stops improving."""
        patience = _STALE_STEPS_AFTER_COVER + 2 * self.improved if self.improved else _STALE_STEPS
        return _COVER_SHARE if self.cover.step < patience else _COVER_SHARE / _STALE_DIVISOR

    def _is_clique_growing(self) -> bool:
        return len(self.clique) >= self.lower - 1 and self.stagnation <= len(self.clique) // 2

    def pairs_share(self) -> float:
        if self._is_clique_growing():
            return _GROWING_PAIRS_SHARE
        is_stale = self.stagnation > _STALE_TURNS + len(self.clique) or len(self.clique) < self.lower - 1
        return _PAIRS_SHARE / _STALE_DIVISOR if is_stale else _PAIRS_SHARE

    def by_cover(self) -> Generator[Finding | None, None, None]:
        """Lower the upper bound by local search.

        Writing out a long rule is slow, so a cover may wait for a better one, though not to the end.
        """
        budget, best = self.space.budget, None
        cost = due = 0.0
        for boxes in self.cover.search(self.upper - 1, self.essentials.boxes):
            best, now = boxes or best, budget.now()
            self.improved = self.cover.step if boxes else self.improved
            in_time = budget.remaining > _WRITE_RESERVE * cost
            last_chance = budget.remaining < _LAST_WRITE * cost
            urgent = cost < _QUICK_WRITE_SECONDS or (in_time and (now >= due or last_chance))
            if not best or len(best) >= self.upper or not (urgent or len(best) <= self.lower):
                yield None
                continue
            rule = self._rule(best)
            cost = budget.now() - now
            due = now + _WRITE_PERIOD * cost
            yield rule
        if best and len(best) < self.upper:
            yield self._rule(best)

    def _needs_first_rule(self) -> bool:
        """Whether the other searches should wait for a first rule.

        A table that takes hundreds of terms will not close, so the time goes first to having any rule.
        """
        return self.k is None and self.cover.building and len(self.cover.chosen) > _MANY_TERMS

    def _rule(self, boxes: list[np.ndarray]) -> Dnf:
        rule = self.space.rule(boxes)
        self.upper = len(rule.terms)
        return rule

    def by_pairs(self) -> Generator[Finding | Idle | None, None, None]:
        for clique in self.pairs.cliques(lambda: self.cover.hardness, self.essentials.seeds):
            self.clique = clique or self.clique
            self.stagnation = 0 if clique else self.stagnation + 1
            while self._needs_first_rule():
                yield Idle()
            if len(self.clique) == 1 and self.stagnation >= _CLIQUE_PATIENCE:  # there may be no such pair
                yield from repeat(Idle(), 2 ** min(self.stagnation, _MOST_DOUBLINGS))
            if len(self.clique) <= self.lower:
                yield None
                continue
            members = self.clique if self.k is None else self.clique[: self.k + 1]
            self.lower = len(members)
            yield TooSmall(self.lower - 1, self.pairs.refutation(members, minimal=self.k is not None))

    def by_weights(self) -> Generator[Finding | Pause, None, None]:
        """Raise the lower bound by the covering LP.

        Easy questions end before this starts, and by then the pool is worth an LP.
        """
        space = self.space
        due = space.budget.now() + _SECONDS_BEFORE_LP
        early = due - _SECONDS_BEFORE_LP / 2  # for a gap that is wide, and that no clique is closing
        while self.cover.step < _STEPS_BEFORE_LP or self.cover.building or space.budget.now() < due:
            if self.upper - self.lower >= _WIDE_GAP and not self._is_clique_growing():
                due = early
            yield Idle()
        if not space.has_literal_table:
            return
        kernel = yield from kernels(pricing.KERNEL, space.sample, space.budget)
        weights, k = CoveringLp(self.cover, kernel), self.lower
        while found := (yield from weights.refute(k)):
            if k >= self.lower:
                self.lower = k + 1
                yield TooSmall(k, found)
            # A lower target leaves more slack, which makes its proof far cheaper.
            k = max(self.lower, (self.lower + min(self.upper - 1, int(weights.total))) // 2)
        yield from self._by_core_problem(weights)

    def _by_core_problem(self, weights: CoveringLp) -> Generator[Finding | Pause, None, None]:
        space = self.space
        if not (yield from weights.settle()) or core_problem.weight_cap(weights, self.lower) is None:
            return
        kernel, k = (yield from kernels(core_problem.KERNEL, space.sample, space.budget)), self.lower
        found = yield from core_problem.CoreProblem(weights, kernel).decide(k)
        if isinstance(found, list):
            yield self._rule(found)
        elif found and self.lower == k:
            self.lower = k + 1
            yield TooSmall(k, found)

    def by_sat(self) -> Generator[Finding | Child | Idle | None, None, None]:
        """Decide the lowest open k. A larger clique is worth a restart, since it breaks more symmetry."""
        earlier = None
        while self.lower < len(self.space.positives):
            if not self.clique or self.stagnation < _CLIQUE_PATIENCE + len(self.clique) // 2:
                yield Idle()
                continue
            k, clique = self.lower, self.clique
            sat = LazySat(k, clique, self.cover, self.pairs)
            with closing(sat.run(earlier)) as steps:
                try:
                    while self.lower == k and self.clique is clique:
                        rows = len(sat.positives) + len(sat.negatives)
                        self.space.budget.progress(f"SAT for {k} terms on {rows} rows")
                        if sat.encoding.size > _SAT_LITERALS:
                            return  # so large a formula is hopeless, and the others can use its memory
                        yield Idle() if self._needs_first_rule() else next(steps)
                except SolverFailure as failure:
                    if self.k is not None or math.isinf(self.space.budget.end):
                        raise
                    self.sat_failure = failure  # the others may still narrow the gap in the time left
                    return
                except StopIteration as stop:
                    if isinstance(stop.value, Refutation):
                        self.lower = k + 1
                    yield TooSmall(k, stop.value) if self.lower > k else self._rule(stop.value)
            earlier = sat if sat.negatives else None
