"""Where the rows in memory leave a rule's thresholds open.

A scan fetches the rows in those bands beside the wrong ones. The next rule's thresholds are then right for
the whole table, where wrong rows alone would correct each from one side at a time.
"""

import numpy as np

from consistency.core.arrays import Floats
from consistency.core.linear import Design
from consistency.core.numbers import EXACT, decimal
from consistency.core.rules import Box, Halfspace, Linear, Literal, Rule, outcomes
from consistency.core.sample import Sample
from consistency.in_place.rules import Bands, weights_shift

_MOST_LITERALS = 60  # Each costs an evaluation of the rule.


def threshold_bands(rule: Rule, sample: Sample, stands_for: Floats, rows: float) -> Bands:
    """How far each threshold can move each way before it passes about so many of the table's rows.

    Only rows on which that changes the outcome count, and a band ends just before the last of them.
    """
    literals = {
        x if not x.negated else ~x for part in rule.parts for x in part if x.test in ("<", "<=", ">=", ">")
    }
    if isinstance(rule, Linear | Box) or len(literals) > _MOST_LITERALS:
        return {}
    said, bands = outcomes(rule, sample), {}
    for literal in literals:
        cells = sample.column(literal.column)
        flipped = rule.with_literals(lambda x, own=literal: ~x if own in (x, ~x) else x)  # type: ignore[misc]
        is_pivotal = (outcomes(flipped, sample) != said) & ~np.isnan(cells)
        is_above = Literal(literal.column, literal.test, threshold=literal.threshold).holds(sample)
        is_above ^= literal.test in ("<", "<=")
        low, high = (
            _end(sign * cells, stands_for, is_pivotal & own, rows)
            for sign, own in ((-1, ~is_above), (1, is_above))
        )
        bands[literal] = (
            literal.threshold if low is None else min(literal.threshold, decimal(-low)),
            literal.threshold if high is None else max(literal.threshold, decimal(high)),
        )
    return bands


def _end(cells: Floats, stands_for: Floats, chosen: np.ndarray, rows: float) -> float | None:
    if not chosen.any():
        return None
    order = np.argsort(cells[chosen])
    passed = np.cumsum(stands_for[chosen][order])
    return float(
        np.nextafter(cells[chosen][order[min(int(np.searchsorted(passed, rows)), len(order) - 1)]], -np.inf)
    )


def margin_of(rule: Rule, sample: Sample, stands_for: Floats, rows: float) -> float:
    """The margin of a halfspace within which about so many of the table's rows lie."""
    if not isinstance(rule, Halfspace) or not rule.weights:
        return 0.0
    shift = weights_shift(rule)
    weights = [float(EXACT.scaleb(weight, shift)) for _, weight in rule.weights]
    with np.errstate(all="ignore"):
        sums = Design(sample, [feature for feature, _ in rule.weights]).matrix @ weights
        distances = np.abs(sums + float(EXACT.scaleb(rule.bias, shift)))
    end = _end(distances, stands_for, np.isfinite(distances), rows)
    return 0.0 if end is None else max(0.0, end * (1 - 1e-6))
