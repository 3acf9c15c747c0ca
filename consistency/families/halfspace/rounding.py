"""Few columns, small weights and a round threshold, where the rows leave room.

Backward elimination drops the columns with the smallest weights for as long as the margin LP still separates.
The weights are then scaled to ever larger integers and rounded, until some bias fits.
"""

import contextlib
from decimal import Decimal
from fractions import Fraction

import numpy as np

from consistency.core.arrays import Floats, smallest
from consistency.core.budget import Budget
from consistency.core.errors import OutOfTime
from consistency.core.linear import Design
from consistency.core.numbers import magnitude, roundest
from consistency.core.rules import Halfspace, mistakes
from consistency.core.sample import Sample
from consistency.families.halfspace.cone import Cone, whole_numbers
from consistency.families.halfspace.margin import Margin
from consistency.solvers import work

_SMALL_TABLE = 150_000  # cells up to which dropping columns, an LP each, is worth the wait
_LARGEST_WEIGHTS = (*range(1, 21), 25, 30, 40, 50, 70, *(m * 10**e for e in range(2, 15) for m in (1, 2, 5)))
_ELIMINATION_SECONDS = 0.4
_FIRST_DROP_DIVISOR = 8  # the first try drops an eighth of the columns
_MARGIN_SHARE = 0.9  # of the largest margin; rounding needs nearly all the room that there is
_CANDIDATES = 3  # this many of the sparsest directions are tried for rounding
_NEAR_ROWS, _NEAR_DIVISOR = 1500, 100  # a rounding is tried first on this many rows, or one in this many
_END_DIVISOR = 50  # the bias avoids this fraction of its interval at either end
_NARROWEST_GAP = 1e-13  # relative to the bias
_ROUNDING_WORK = 3e-5


def simplified(rule: Halfspace, sample: Sample, intercept: bool, budget: Budget) -> Halfspace:
    weights = dict(rule.weights)
    small = sample.store.size <= _SMALL_TABLE
    narrow = len(sample.columns) <= len(sample) or small
    cone = Cone(Design(sample, None if narrow else list(weights)), sample.y, intercept)
    direction = [Fraction(weights.get(feature, 0)) for feature in cone.design.features]
    v = cone.to_floats([*direction, Fraction(rule.bias)][: cone.dimension])
    sparser = _sparser(cone, v, budget.within(_ELIMINATION_SECONDS)) if small else []
    for candidate in [*reversed(sparser[-_CANDIDATES:]), v]:
        if rounded := _rounded(cone, candidate, sample, budget):
            return rounded
    return rule


def _sparser(cone: Cone, v: Floats, budget: Budget) -> list[Floats]:
    """Directions on ever fewer features, each with the largest margin."""
    found = []
    margin = Margin(cone, budget.quiet())
    margin.start_near(cone.margins(v))
    features = len(cone.unit)
    untried, count = np.ones(features, bool), max(1, features // _FIRST_DROP_DIVISOR)
    with contextlib.suppress(OutOfTime):
        best = margin.solve(_MARGIN_SHARE)
        while best is not None:
            found.append(best)
            best = None
            while best is None and untried.any():
                weakest = np.flatnonzero(untried)[smallest(np.abs(found[-1][:features][untried]), count)]
                margin.allow(weakest, False)
                best = margin.solve(_MARGIN_SHARE)
                if best is None:
                    margin.allow(weakest, True)
                untried[weakest] = best is None and len(weakest) > 1
                count = max(1, count // 2) if best is None else count + 1
    return found


def _rounded(cone: Cone, v: Floats, sample: Sample, budget: Budget) -> Halfspace | None:
    features = len(cone.unit)
    near = smallest(cone.margins(v), max(_NEAR_ROWS, cone.size // _NEAR_DIVISOR))
    rows = cone.floats(near)[:, :features]
    # Each weight is a multiple of its column's own power of ten. Columns of like size share one power.
    exponents = np.array([magnitude(scale) for scale in cone.scale])
    used = v[:features] != 0
    if not used.any():
        return None
    if np.ptp(exponents[used]) <= 1:
        exponents[:] = exponents[used].min()
    decades = [Fraction(10) ** exponent for exponent in exponents.tolist()]
    spreads = np.array([float(cone.scale[f] / decades[f]) if used[f] else 1.0 for f in range(features)])
    ideal = v[:features] / spreads
    for largest in _LARGEST_WEIGHTS:
        budget.check(_ROUNDING_WORK)
        counts = np.rint(ideal * (largest / np.abs(ideal).max()))
        while gap := _gap(rows @ (counts * spreads), cone.sign[near], cone.intercept):
            budget.check(cone.size * features * work.PRODUCT_CELL)
            exact = [int(count) / decade for count, decade in zip(counts.tolist(), decades, strict=True)]
            rule = _within(gap, exact, cone)
            if not len(wrong := np.flatnonzero(mistakes(rule, sample, sample.y))):
                return rule
            if np.isin(wrong, near).any():  # floats misjudge these weights
                break
            near = np.append(near, wrong[:_NEAR_ROWS])
            rows = cone.floats(near)[:, :features]
    return None


def _within(gap: tuple[float, float], exact: list[Fraction], cone: Cone) -> Halfspace:
    """These weights as whole numbers, with the roundest bias in the gap."""
    weights = whole_numbers(exact)
    if not cone.intercept:
        return cone.rule(weights, Decimal(0))
    factor = max(map(abs, weights)) / max(map(abs, exact))
    return cone.rule(weights, roundest(*(Fraction(end) * factor - cone.offset(weights) for end in gap)))


def _gap(margins: Floats, sign: np.ndarray, intercept: bool) -> tuple[float, float] | None:
    """The biases that would make every margin positive, kept clear of the ends, where floats may err."""
    if not intercept:
        return (0.0, 0.0) if margins.min() > 0 else None
    reach = 1 + float(np.abs(margins).max())
    positives, negatives = margins.compress(sign > 0), margins.compress(sign < 0)
    low = -float(positives.min()) if len(positives) else -reach
    high = float(negatives.min()) if len(negatives) else reach
    room = high - low
    wide_enough = _NARROWEST_GAP * max(abs(low), abs(high)) < room < np.inf
    return (low + room / _END_DIVISOR, high - room / _END_DIVISOR) if wide_enough else None
