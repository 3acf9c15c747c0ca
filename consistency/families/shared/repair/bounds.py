"""The fewest errors, bounded from both sides by searches that take turns.

The upper bound is the family's own local search. One lower bound serves every family, and treats the problem
as an implicit hitting set over conflicts: a greedy packing of conflicts on a large table, and then branch and
cut. A family may add searches of its own. Whichever has the highest bound gets most of the time.
"""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial

import numpy as np

from consistency.core.arrays import Array, Indices
from consistency.core.budget import Budget, Pending
from consistency.core.errors import OutOfTime, SolverFailure
from consistency.core.evidence import DUAL_SCALE, Refutation
from consistency.core.rules import Rule, mistakes
from consistency.core.sample import Sample
from consistency.core.weights import relative, sums_by_group
from consistency.families.protocol import Family
from consistency.families.protocol.conflict import Conflict
from consistency.families.protocol.progress import Finding, Idle, Lower, Pause, Progress
from consistency.families.shared import solving
from consistency.families.shared.background import SMALL_CELLS, Job
from consistency.families.shared.hitting_sets import Node, Tree
from consistency.families.shared.race import Share, race
from consistency.families.shared.repair.conflicts import RowOracle, evidence, packed_bound, packing
from consistency.families.shared.terms import most_chains
from consistency.solvers import work

_CONFLICTS = 0  # the place of that search among those for a lower bound
# A part of a large table has so many cells in its chains, within a range of rows.
_PART_CELLS, _PART_ROWS, _PART_GROWTH = 15_000_000, (2500, 8000), 4
_TREE_ROWS = 2000  # on larger tables a packing gives a bound sooner
_IMPROVING_SHARE, _STAGNANT_SHARE = 2, 0.7  # for the upper bound
_CROWDED_SHARE = 12  # for an improving upper bound, if it must keep up with searches on trial
_LEADING_SHARE, _TRAILING_SHARE = 6, 0.7  # for each lower bound
# A family's own search often closes the gap at once, so it starts with a trial at a larger share. That lasts
# for at most so many seconds, and such a part of the time limit.
_TRIAL_SHARE, _TRIAL_SECONDS, _TRIAL_PART = 20, 3, 0.3
_ROUND_ROBIN_SECONDS = 0.05
_HEAD_START_TURNS = 8  # for the upper bound, so that a hard instance cannot hold up the first good rule
_HEAD_START_SECONDS = 0.2  # for a family's own search, which may need less than one turn over conflicts takes
_EXACT_FIT_SECONDS = 0.1  # that the others wait for the first question, whether any member fits all the rows
_EXACT_FIT_SHARE = 0.25  # of a repeatable budget, which cannot leave that question to a thread
_LONGEST_TURN_SECONDS = 0.1  # a longer one was spent loading a kernel
_PATIENCE_SECONDS = 0.7
_PATIENCE_FACTOR = 2  # times the time that the best rule took to find


def bounds(
    family: Family, sample: Sample, budget: Budget, most: int | None = None
) -> Generator[Rule | Lower | None, None, None]:
    """Yield rules with ever cheaper errors, ever higher bounds, and None between turns, until they meet.

    Given `most`, stop as soon as it is known whether some member's errors cost no more than that.
    """
    certain, rows, costs = merged(family, sample, budget)
    yield Lower(certain, dict)
    if most is not None and certain > most:
        return
    everything = int(costs.sum()) + 1
    distinct = solving.labels_for(family, sample.take(rows))
    progress = Progress(distinct, costs, everything if most is None else most - certain + 1, everything)
    search = _Search(
        replace(family, dual=False), solving.labels_for(family, sample), certain, progress, budget
    )
    with closing(search.findings()) as findings:
        for found in findings:
            if isinstance(found, Lower):
                yield Lower(certain + found.bound, found.evidence)
            else:
                yield found and solving.oriented(family, found)
            if progress.lower >= progress.goal or (most is not None and progress.upper < progress.enough):
                return


def merged(family: Family, sample: Sample, budget: Budget) -> tuple[int, Indices, Array]:
    """Merge equal rows. Return the cost of the errors that are certain, the other rows, and their costs.

    In a group of equal rows, the first one with the heavier label stands for all, and costs that label's
    lead.
    """
    unfit, groups = family.unfit_rows(sample), sample.first_equal
    signs = np.where(sample.y, 1, -1)
    lead = sums_by_group(groups, np.where(unfit, 0, signs) * sample.costs, len(sample))
    first = np.unique(2 * groups + sample.y, return_index=True)[1]
    costs = np.zeros_like(lead)
    costs[first] = np.maximum(0, signs[first] * lead[groups[first]])
    certain = int(sample.costs.sum() + sample.costs[unfit].sum() - costs.sum()) // 2
    rows = np.flatnonzero(costs)
    rows = solving.in_canonical_order(sample, rows) if budget.repeatable else rows
    return certain, rows, costs[rows]


def _solve_in_parts(family: Family, sample: Sample, budget: Budget) -> Rule | Refutation:
    """A part of a large table is nearly always refuted too, in a part of the memory."""
    order = budget.rng().permutation(len(sample))
    size = int(np.clip(_PART_CELLS // most_chains(sample), *_PART_ROWS))
    while _PART_GROWTH * size < len(sample) and not family.generates_rows:
        if isinstance(found := solving.solve_distinct(family, sample.take(order[:size]), budget), Refutation):
            return found.through(order[:size])
        size *= _PART_GROWTH
    return solving.solve_distinct(family, sample, budget)


class _Search:
    """Both bounds count only what the distinct rows cost, beyond the errors that are `certain`."""

    def __init__(
        self, family: Family, sample: Sample, certain: int, progress: Progress, budget: Budget
    ) -> None:
        self.family, self.sample, self.certain = family, sample, certain
        self.progress, self.budget = progress, budget
        self.start = budget.now()
        self.searched = self.improved = (
            0.0  # the local search's own time: so far, and at the last better rule
        )
        self.reached: list[int] = []  # by each search for a lower bound
        self.trial: list[float] = []  # the seconds that each has left of its trial
        self.at_work: dict[int, bool] = {}
        self.failures: list[SolverFailure | None] = []  # one for each of those that has ended

    def findings(self) -> Generator[Rule | Lower | None, None, None]:
        progress, sample = self.progress, self.progress.sample
        weights = relative(progress.costs) if len(sample) else np.ones(1)
        from_above = self.family.approximate(
            sample if len(sample) else self.sample.take([0]), weights, self.budget
        )
        yield self._if_better(next(rule for rule in from_above if isinstance(rule, Rule)))
        from_below = [self._by_conflicts(), *self.family.lower_bounds(progress, self.budget)]
        self.reached = [0] * len(from_below)
        self.trial = [0.0] + [min(_TRIAL_SECONDS, _TRIAL_PART * self.budget.remaining)] * (
            len(from_below) - 1
        )
        with ExitStack() as stack:
            searches: list[tuple[Iterator[Finding], Share]] = [(self._timed(from_above), self._upper_share)]
            for i, search in enumerate(from_below):
                followed = stack.enter_context(closing(self._followed(i, search)))
                searches.append((followed, partial(self._lower_share, i)))
            for found in race(
                searches, self.budget, _ROUND_ROBIN_SECONDS if sample.cells.size < SMALL_CELLS else 0
            ):
                yield self._if_higher(found) if isinstance(found, Lower) else self._if_better(found)
                if len(self.failures) == len(from_below):
                    raise next(filter(None, self.failures), SolverFailure("no search could close the gap"))

    def _followed(self, i: int, search: Iterator[Finding]) -> Generator[Finding, None, None]:
        """Note how far a search has come. If it fails, the others go on."""
        failure, start = None, self.budget.now()
        try:
            for found in search:
                self.trial[i] -= self.budget.now() - start
                if isinstance(found, Lower):
                    self.reached[i] = found.bound
                self.at_work[i] = not isinstance(found, Idle | Pending)
                yield found
                start = self.budget.now()
        except SolverFailure as error:
            failure = error
        finally:
            if isinstance(search, Generator):
                search.close()
        self.at_work[i] = False
        self.failures.append(failure)

    def _timed(self, from_above: Iterator[Rule | Pause]) -> Iterator[Rule | Pause]:
        start = self.budget.now()
        for found in from_above:
            self.searched += min(self.budget.now() - start, _LONGEST_TURN_SECONDS)
            yield found
            start = self.budget.now()

    def _upper_share(self) -> float:
        patience = _PATIENCE_SECONDS + _PATIENCE_FACTOR * self.improved
        if self.searched - self.improved >= patience:
            return _STAGNANT_SHARE
        return _CROWDED_SHARE if len(self.reached) > 1 else _IMPROVING_SHARE

    def _lower_share(self, i: int) -> float:
        if self.trial[i] > 0 or (i == _CONFLICTS and not self.progress.lower):
            return _TRIAL_SHARE
        return _LEADING_SHARE if self.reached[i] >= self.progress.lower > 0 else _TRAILING_SHARE

    def _if_higher(self, found: Lower) -> Lower | None:
        if found.bound <= self.progress.lower:
            return None
        self.progress.lower = found.bound
        return found

    def _if_better(self, rule: Rule | None) -> Rule | None:
        if rule is None:
            return None
        self.budget.check(work.STEP + self.progress.sample.cells.size * work.CELL)
        rule = self.family.untied(rule, self.sample, self.budget)
        errors = int(self.sample.costs[mistakes(rule, self.sample, self.sample.y)].sum()) - self.certain
        if self.progress.rule is not None and errors >= self.progress.upper:
            return None
        self.progress.rule, self.progress.upper, self.improved = rule, errors, self.searched
        return rule

    def _exact_fit(self) -> Generator[None, None, Rule | Refutation | None]:
        """Ask what `check` asks, for as long as there is no bound above 0."""
        solve, budget = partial(_solve_in_parts, self.family, self.progress.sample), self.budget
        if budget.repeatable:
            with suppress(OutOfTime):
                return solve(budget.within(budget.remaining * _EXACT_FIT_SHARE))
            return None
        with closing(Job(solve, budget)) as job:
            while not job.run_for(_EXACT_FIT_SECONDS):
                yield None
                if self.progress.lower:
                    return None
            return job.result()

    def _by_conflicts(self) -> Iterator[Finding]:
        progress, sample, costs = self.progress, self.progress.sample, self.progress.costs
        for _ in range(_HEAD_START_TURNS):
            yield None
        while self.budget.now() < self.start + _HEAD_START_SECONDS and any(
            busy for i, busy in self.at_work.items() if i != _CONFLICTS
        ):
            yield Idle()
        found = yield from self._exact_fit()
        if isinstance(found, Refutation):
            yield packed_bound({Conflict.proved(found): int(costs[found.rows].min())}, sample)
        else:
            yield found
        amounts: dict[Conflict, int] = {}
        if len(sample) > _TREE_ROWS:
            for item in packing(self.family, sample, costs, self.budget):
                amounts.update([item] if item else [])
                yield item and packed_bound(amounts, sample)
        tree = Tree(RowOracle(self.family, sample, self.budget), costs, self.budget)
        if amounts:
            tree.root = Node(
                {}, {c: amount * DUAL_SCALE for c, amount in amounts.items()}, sum(amounts.values())
            )
            tree.activate(tree.add_to_pool(list(amounts)))
        for step in tree.search(lambda: progress.goal):
            if isinstance(step, int):
                yield Lower(lower := min(step, progress.goal), partial(evidence, tree.root, lower, sample))
            else:
                yield step
