"""Feeding a rule's wrong rows back: samples that are rich in them, and the rules that those suggest."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from consistency.answers import Hypothesis
from consistency.core.arrays import Floats
from consistency.core.limits import ANY_SIZE
from consistency.core.rules import DecisionList, Dnf, Masks, mistakes
from consistency.core.weights import relative
from consistency.in_place.bands import threshold_bands
from consistency.in_place.held import Held, weighted
from consistency.in_place.logic import any_of, case
from consistency.in_place.rules import RuleSql
from consistency.questions.in_place.rounds import FETCHED_SAMPLES, same_rule
from consistency.questions.ladder import family_of
from consistency.strategies import solving
from consistency.strategies.refining import UNSEEN_ROWS, Refiner

RESERVED_SCANS = 4  # A search leaves time for so many, in which its rules are counted.
_MOST_ROUNDS = 5
_REFERENCE_SAMPLES = 6  # So many times the first sample's rows show where wrong rows are unusually dense.
_MOST_SAMPLES = 24  # No scan fetches more than this many times its rows, however wrong an estimate was.
_BAND_ROWS = 5  # A band reaches past so many rows of the sample before.


class Refinement:
    """`held` grows by each sample.

    It `is_cut_short` if there was no time for a round that might have helped.
    """

    def __init__(self, held: Held, stands_for: Floats) -> None:
        self.held, self.is_cut_short = held, False
        self._sample, self._stands_for = held.sample, stands_for[held.sample.row_ids]
        self._near_rate = 1 / stands_for.max()  # at which the last sample has the rows near a threshold

    def proposals(self, rule: Hypothesis, price: float) -> Iterator[Hypothesis]:
        scanner, round_seconds, seen = self.held.scanner, 0.0, set[Dnf | DecisionList]()
        for _ in range(_MOST_ROUNDS):
            budget, start = scanner.budget, scanner.budget.now()
            if budget.remaining < round_seconds + RESERVED_SCANS * scanner.scan_seconds:
                self.is_cut_short = True
                return
            self._draw(rule)
            sample, by_id = self._sample, np.zeros(len(self.held.rows))
            own = cast(Dnf | DecisionList, same_rule(rule, sample))
            better = Refiner(sample, self._stands_for, relative(sample.costs), price, budget).refined(own)
            if better == own or better in seen:
                return
            seen.add(better)
            # Tidying may round a rare term's thresholds too far, which only the next sample would show.
            yield Hypothesis.of(better, sample)
            by_id[sample.row_ids] = self._stands_for
            tidy = solving.tidy_where_right(
                family_of(better, ANY_SIZE), better, weighted(sample, by_id), budget
            )
            yield (rule := Hypothesis.of(tidy, sample))
            round_seconds = budget.now() - start

    def _draw(self, named: Hypothesis) -> None:
        """Draw all rows of a rare term. Wrong rows, those near a threshold and the rest have a rate each."""
        held, scanner, last = self.held, self.held.scanner, self._sample
        rule, band_rows = same_rule(named, held.sample), _BAND_ROWS / self._near_rate
        bands = threshold_bands(rule, last, self._stands_for, band_rows)
        unseen, masks = UNSEEN_ROWS * self._stands_for.max(), Masks(last)
        wrong = self._stands_for[mistakes(rule, last, last.y)].sum() + unseen
        most = scanner.sample_rows - unseen
        rare = [term for term in rule.parts if self._stands_for[masks.all_of(term)].sum() < most]
        usual = min(1, _REFERENCE_SAMPLES * scanner.sample_rows / sum(scanner.label_counts.values()))

        def rate_for(rows: float) -> float:
            return max(usual, min(1, FETCHED_SAMPLES * scanner.sample_rows / rows))

        self._near_rate = rate_for(2 * band_rows * len(bands) + 1)
        sql, double = RuleSql(rule, held.sample, held.cells, bands), scanner.engine.double
        sure = f"WHEN TRUE THEN {double(usual)} WHEN FALSE THEN {double(rate_for(wrong))}"
        rate = f"(CASE {sql.fits(held.outcome)} {sure} ELSE {double(self._near_rate)} END)"
        rate = case([(any_of(map(sql.term, rare)), double(1))], rate)
        limit = _MOST_SAMPLES * scanner.sample_rows
        fetched, stands_for = scanner.at_rates(rate, "fetching wrong rows and near ones", limit)
        self.held = held.with_rows(fetched)
        self._sample = self.held.sample.take(self.held.after(held))
        self._stands_for = stands_for[self._sample.row_ids - len(held.rows)]
