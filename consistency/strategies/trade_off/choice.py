"""Which of the candidates to recommend, and which few to show beside it."""

from collections.abc import Sequence

from consistency.core.rules import Masks
from consistency.core.sample import Sample
from consistency.strategies.dependence import Dependence
from consistency.strategies.dependence.clock import SHORT_SPANS
from consistency.strategies.trade_off.folds import Folds
from consistency.strategies.trade_off.path import Candidate

_MOST_SMALLER, _MOST_LARGER = 6, 2
_LEAST_SHOWN = 0.5  # the share of a held-out saving that must also be made on all rows
# One-sided normal quantiles. To leave the constant is to say that there is a pattern, which takes more. A
# saving that is large enough to matter takes less, since it would cost more to miss.
_BEATS_A_RULE, _BEATS_THE_CONSTANT, _BEATS_NOTABLY = 2.33, 3.0, 1.65
_NOTABLE_ROWS, _NOTABLE_SHARE = 10, 0.003
_MOST_LOST = 0.25  # the share of its gain that a rule which tests time may lose on held-out spans


def holding_on_spans(candidates: list[Candidate], sample: Sample, dependence: Dependence) -> list[Candidate]:
    """The candidates, without those that use time only to list past dates.

    Such a rule names a window shorter than a held-out span, or gains far less on held-out spans than on all
    rows.
    """
    clock = [j for j, column in enumerate(sample.columns) if column.name == dependence.time]
    baseline, masks = candidates[0].errors, Masks(sample)

    def holds(candidate: Candidate) -> bool:
        windows = [[literal for literal in term if literal.column in clock] for term in candidate.rule.parts]
        if any(len(window) > 1 and masks.all_of(window).mean() < 1 / SHORT_SPANS for window in windows):
            return False
        lost = candidate.losses.sum() - candidate.errors
        return not (dependence.in_spells and any(windows)) or lost <= _MOST_LOST * (
            baseline - candidate.errors
        )

    return list(filter(holds, candidates))


def recommended(candidates: Sequence[Candidate], folds: Folds) -> int:
    """The position of the smallest rule that no larger one beats on held-out rows."""

    def beats(larger: Candidate, smaller: Candidate) -> bool:
        saved = (smaller.losses - larger.losses).sum()
        # A saving that the rules on all rows do not show comes from a fold whose search was unlucky.
        is_shown = smaller.errors - larger.errors >= _LEAST_SHOWN * saved
        matters = saved >= max(_NOTABLE_ROWS, _NOTABLE_SHARE * folds.weights.sum())
        quantile = _BEATS_THE_CONSTANT if not smaller.tests else _BEATS_NOTABLY if matters else _BEATS_A_RULE
        return is_shown and folds.beats(larger.losses, smaller.losses, quantile)

    return next(i for i, own in enumerate(candidates) if not any(beats(x, own) for x in candidates[i + 1 :]))


def shown(candidates: Sequence[Candidate], chosen: int) -> list[int]:
    """The rules to show: the two simplest, the curve's bends below the chosen one, and a few larger.

    Those are the next, the one with the best estimate, and any that fits every row.
    """
    smaller = list(range(chosen + 1))
    while len(smaller) > _MOST_SMALLER + 1:
        points = [candidates[i] for i in smaller]
        del smaller[min(range(2, len(points) - 1), key=lambda i: _bend(*points[i - 1 : i + 2]))]
    larger = range(chosen + 1, len(candidates))
    by_estimate = sorted(larger[1:], key=lambda i: candidates[i].losses.sum())
    exact = [i for i in larger[-1:] if not candidates[i].errors]
    return sorted({*smaller, *[*larger[:1], *by_estimate][:_MOST_LARGER], *exact})


def _bend(before: Candidate, own: Candidate, after: Candidate) -> float:
    """The area that the curve gives up if this point is left out. It is negative above the chord."""
    chord = (after.errors - before.errors) * (own.tests - before.tests)
    return chord - (own.errors - before.errors) * (after.tests - before.tests)
