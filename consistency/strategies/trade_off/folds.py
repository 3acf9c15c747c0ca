"""Cross-validation that holds dependent rows out together, and McNemar's test between two rules on it."""

import math
from functools import cached_property

import numpy as np

from consistency.core.arrays import Bools, Floats
from consistency.core.sample import Sample
from consistency.core.weights import relative
from consistency.render.rule_text import word
from consistency.strategies.dependence import Dependence
from consistency.strategies.dependence.clock import SHORT_SPANS

FOLDS = 5
_LARGEST_COUNT = 10**9
_TOLERANCE = 1e-9


class Folds:
    """`held[fold, row]` is the part of the row's weight that the fold holds out."""

    def __init__(self, sample: Sample, dependence: Dependence, rng: np.random.Generator) -> None:
        self.dependence = dependence
        flags = sample.origin.options
        is_drawn = sample.origin.stands_for is not None  # Such a sample has weights of its own.
        self._is_weighted = bool(
            flags.get("weight") or flags.get("class_weight") if is_drawn else sample.weights
        )
        self._observed = observed_rows(sample)
        self.counts = weights_are_counts(sample)
        self.weights = sample.costs * float(sample.unit) if self.counts else relative(sample.costs)
        self.splits_rows = self.counts and dependence.units is None and dependence.clock is None
        if self.splits_rows:
            self.held = rng.multinomial(self.weights.astype(int), [1 / FOLDS] * FOLDS).T
        else:
            self.held = self.weights * (dependence.folds(FOLDS, rng) == np.arange(FOLDS)[:, None])

    @cached_property
    def training(self) -> list[Floats]:
        """The weights from which each fold learns, and last those of the whole table."""
        return [*(self.weights - held for held in self.held), self.weights]

    def observations(self, weights: Floats) -> Floats:
        """How often each row was observed, among these weights. A cost is no evidence, so it counts once."""
        return weights if self.counts else (weights > 0) * self._observed

    def rates(self, is_own: Bools, losses: Floats) -> tuple[float | None, float | None]:
        """The precision and the recall for one of two labels, given each row's held-out loss.

        Costs play no part.
        """
        rows = self.observations(self.weights)
        wrong = rows * losses / self.weights
        own, alarms = float(rows @ is_own), float(wrong @ ~is_own)
        hits = max(0.0, float((rows - wrong) @ is_own))
        return hits / (hits + alarms) if hits + alarms > _TOLERANCE else None, hits / own if own else None

    def description(self) -> str:
        """How the rows are held out, in words."""
        dependence, sentences = self.dependence, []
        together = dependence.causes()
        if dependence.time is None:
            how = "at random" if together else "at random, as if they were independent"
        else:
            spans = f"{FOLDS} contiguous" if dependence.has_whole_spans else f"{SHORT_SPANS} short"
            how = f"in {spans} spans of {word(dependence.time)}"
            how += ", taking each group at its mean time" if dependence.subjects else ""
        sentences.append(f"Each of {FOLDS} folds repeats the search and holds out rows {how}.")
        if together:
            sentences.append(f"These stay together: {'; '.join(together)}.")
        if self._is_weighted:
            how = "as counts" if self.counts else "as costs"
            sentences.append(
                f"The weights were taken {how}, and {'split' if self.splits_rows else 'kept whole'}."
            )
        return " ".join(sentences)

    def beats(self, these: Floats, those: Floats, quantile: float) -> bool:
        """Given each row's held-out loss under two rules, whether the first is better beyond chance."""
        saved = those - these
        variance = np.abs(saved).sum() if self.counts else saved @ saved
        if (units := self.dependence.units) is not None:
            # The less a unit's labels agree, the more of a saving that all units share is evidence.
            shared = (1 - self.dependence.clustering) * saved.sum() / self.weights.sum()
            by_unit = np.bincount(units, saved - shared * self.weights)
            variance = max(variance, by_unit @ by_unit)
        return bool(saved.sum() > quantile * math.sqrt(variance))


def observed_rows(sample: Sample) -> Floats:
    """What each row counts for. Those that were drawn from a larger table at a higher rate count for less."""
    stands_for = sample.origin.stands_for
    return np.ones(len(sample)) if stands_for is None else relative(stands_for[sample.row_ids])


def weights_are_counts(sample: Sample) -> bool:
    """Whether the table is one of counts: whole weights, and one row for each combination of cells and label.

    Cells that occur with both labels tell it from a table of measurements with a price on each row.
    """
    if sample.weights is None or sample.origin.options.get("class_weight") or sample.unit.denominator > 1:
        return False
    if sample.origin.stands_for is not None or sample.amount(sample.costs.max()) > _LARGEST_COUNT:
        return False
    return len(sample.distinct_rows) < len(sample.labelled_groups()[0]) == len(sample)
