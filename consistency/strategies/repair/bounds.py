"""The fewest errors, bounded from both sides by searches that take turns.

The upper bound is the family's own local search. One search for a lower bound serves every family, and a
family may add its own.
"""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from typing import cast

import numpy as np

from consistency.core.arrays import Array
from consistency.core.budget import Budget
from consistency.core.rules import Rule, mistakes
from consistency.core.sample import Sample
from consistency.core.weights import relative
from consistency.families.protocol import Family
from consistency.search.progress import Lower, Progress
from consistency.solvers import work
from consistency.strategies import row_ids, solving
from consistency.strategies.repair.by_conflicts import by_conflicts
from consistency.strategies.repair.merging import NO_ROWS, merged, undercounted
from consistency.strategies.repair.shares import RepairSearches


def bounds(
    family: Family, sample: Sample, budget: Budget, most: int | None = None, start: Rule | None = None
) -> Generator[Rule | Lower | None, None, None]:
    """Yield rules with ever cheaper errors, ever higher bounds, and None between turns, until they meet.

    Given `most`, stop as soon as it is known whether some member's errors cost no more than that. `start` is
    a member to begin with.
    """
    # The searches do not see a dual class.
    primal, sample = replace(family, dual=False), solving.labels_for(family, sample)
    search = _Search(primal, sample, most, start and solving.oriented(family, start), budget)
    with closing(search.findings()) as findings:
        for found in findings:
            yield solving.oriented(family, found) if isinstance(found, Rule) else found


class _Search:
    """The search for the fewest errors, in rounds over merged rows.

    With two labels, merging equal rows is exact and one round is all. With more it is a relaxation. Once that
    is solved, the next round keeps apart the groups where it fell short.
    """

    def __init__(
        self, family: Family, sample: Sample, most: int | None, start: Rule | None, budget: Budget
    ) -> None:
        self._family, self._sample, self._most, self._budget = family, sample, most, budget
        self._unfit, self._apart = family.unfit_rows(sample), NO_ROWS
        self._best, self._is_warm = start, start is not None
        self._lower, self._upper = -1, int(sample.costs.sum()) + 1

    @property
    def _is_settled(self) -> bool:
        is_decided = self._most is not None and not self._lower <= self._most < self._upper
        return is_decided or self._lower >= self._upper

    def findings(self) -> Generator[Rule | Lower | None, None, None]:
        while True:
            rule = yield from self._round()
            if self._is_settled or rule is None:
                return
            short = undercounted(self._sample, mistakes(rule, self._sample, self._sample.y), self._apart)
            self._apart = np.append(self._apart, short)

    def _round(self) -> Generator[Rule | Lower | None, None, Rule | None]:
        """Return the rule that is best on the merged rows."""
        sample, budget = self._sample, self._budget
        certain, rows, costs = merged(sample, self._unfit, budget, self._apart)
        yield from self._raised(Lower(0, evidence=dict), certain)
        if self._is_settled:
            return None
        too_much = int(costs.sum()) + 1
        enough = too_much if self._most is None else self._most - certain + 1
        progress = Progress(sample.take(rows), costs, enough, too_much, is_warm=self._is_warm)
        with closing(self._proposals(progress)) as proposals:
            for found in chain([self._best] if self._best else [], proposals):
                if isinstance(found, Lower) and found.bound > progress.lower:
                    progress.lower = found.bound
                    yield from self._raised(found, certain)
                elif isinstance(found, Rule):
                    budget.check(work.STEP + progress.sample.store.size * work.CELL)
                    wrong = mistakes(rule := self._family.untied(found, sample, budget), sample, sample.y)
                    if (errors := int(costs[wrong[rows]].sum())) < progress.upper:
                        progress.rule, progress.upper = rule, errors
                    if (errors := int(sample.costs[wrong].sum())) < self._upper:
                        self._best, self._upper = rule, errors
                        yield rule
                else:
                    yield None
                if self._is_settled or progress.lower >= progress.goal:
                    break
        return progress.rule

    def _raised(self, lower: Lower, certain: int) -> Iterator[Lower]:
        """Yield the bound plus the errors that every member makes, if that is a new best."""
        if certain + lower.bound > self._lower:
            self._lower, apart = certain + lower.bound, self._sample.row_ids[self._apart].tolist() or None
            yield Lower(self._lower, lambda: lower.evidence() | {"apart": apart})

    def _proposals(self, progress: Progress) -> Generator[Rule | Lower | None, None, None]:
        family, budget = self._family, self._budget
        ids = row_ids.id_columns(family, progress.sample)
        if row_ids.memorised(family, progress.sample, ids):
            yield cast(Rule, solving.solve_distinct(family, progress.sample, budget))
        table, costs = self._for_local_search(progress)
        local_search = family.approximate(row_ids.blanked(table, ids), relative(costs), budget)
        yield next(rule for rule in local_search if isinstance(rule, Rule))
        own = [] if ids else family.lower_bounds(progress, budget)  # they would take rows × rows of memory
        conflicts = by_conflicts(family, progress, budget)
        yield from RepairSearches(
            local_search, conflicts, own, family.has_complete_search, progress, budget
        ).findings()

    def _for_local_search(self, progress: Progress) -> tuple[Sample, Array]:
        """The rows that the local search works on, with exact costs.

        If merging leaves no row, every member makes the same errors. One row then stands in, to get a member.
        """
        sample = self._sample
        if sample.label_count > 2 and solving.contradiction(sample):
            _, rows, costs = merged(sample, self._unfit, self._budget, np.arange(len(sample)))
            table = sample.take(rows)
        else:
            table, costs = progress.sample, progress.costs
        return (table, costs) if len(table) else (sample.take([0]), np.ones(1, int))
