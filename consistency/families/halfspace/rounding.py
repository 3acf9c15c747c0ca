"""Few columns, small weights and a round threshold, where the rows leave room."""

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

_SMALL_TABLE = 150_000  # cells up to which dropping columns, an LP each, is worth the wait
_LARGEST_WEIGHTS = (*range(1, 21), 25, 30, 40, 50, 70, *(m * 10**e for e in range(2, 15) for m in (1, 2, 5)))


def simplified(rule: Halfspace, sample: Sample, affine: bool, budget: Budget) -> Halfspace:
    weights = dict(rule.weights)
    small = sample.cells.size <= _SMALL_TABLE
    narrow = len(sample.columns) <= len(sample) or small
    cone = Cone(Design(sample, None if narrow else list(weights)), sample.y, affine)
    direction = [Fraction(weights.get(feature, 0)) for feature in cone.design.features]
    v = cone.to_floats([*direction, Fraction(rule.bias)][: cone.dimension])
    for candidate in [*(_sparser(cone, v, budget.within(0.4)) if small else [])[::-1][:3], v]:
        if rounded := _rounded(cone, candidate, sample, budget):
            return rounded
    return rule


def _sparser(cone: Cone, v: Floats, budget: Budget) -> list[Floats]:
    """Directions on ever fewer features, each with the largest margin."""
    found = []
    margin = Margin(cone, budget.quiet())
    margin.start_near(cone.margins(v))
    features = len(cone.unit)
    untried, count = np.ones(features, bool), max(1, features // 8)
    with contextlib.suppress(OutOfTime):
        best = margin.solve(0.9)
        while best is not None:
            found.append(best)
            best = None
            while best is None and untried.any():
                weakest = np.flatnonzero(untried)[smallest(np.abs(found[-1][:features][untried]), count)]
                margin.allow(weakest, False)
                best = margin.solve(0.9)
                if best is None:
                    margin.allow(weakest, True)
                untried[weakest] = best is None and len(weakest) > 1
                count = max(1, count // 2) if best is None else count + 1
    return found


def _rounded(cone: Cone, v: Floats, sample: Sample, budget: Budget) -> Halfspace | None:
    features = len(cone.unit)
    near = smallest(cone.margins(v), max(1500, cone.size // 100))
    rows, sign = cone.floats(near)[:, :features], cone.sign[near]
    # A weight counts in its column's own power of ten; with like columns, all count in the same one.
    exponents = np.array([magnitude(scale) for scale in cone.scale])
    used = v[:features] != 0
    if not used.any():
        return None
    if np.ptp(exponents[used]) <= 1:
        exponents[:] = exponents[used].min()
    decades = [Fraction(10) ** exponent for exponent in exponents.tolist()]
    spreads = np.array(
        [float(s / d) if u else 1.0 for s, d, u in zip(cone.scale, decades, used, strict=True)]
    )
    ideal = v[:features] / spreads
    for largest in _LARGEST_WEIGHTS:
        budget.check(3e-5)
        counts = np.rint(ideal * (largest / np.abs(ideal).max()))
        if not _gap(rows @ (counts * spreads), sign, cone.affine):
            continue
        budget.check(cone.size * features * 1e-9)
        margins = cone.margins(np.append(counts * spreads, 0)[: cone.dimension])
        if not (gap := _gap(margins, cone.sign, cone.affine)):
            continue
        exact = [int(count) / decade for count, decade in zip(counts.tolist(), decades, strict=True)]
        weights = whole_numbers(exact)
        bias = Decimal(0)
        if cone.affine:
            factor = max(map(abs, weights)) / max(map(abs, exact))
            bias = roundest(*(Fraction(end) * factor - cone.offset(weights) for end in gap))
        rule = cone.rule(weights, bias)
        if not mistakes(rule, sample, sample.y).any():
            return rule
    return None


def _gap(margins: Floats, sign: np.ndarray, affine: bool) -> tuple[float, float] | None:
    """The biases that would make every margin positive, kept clear of the ends, where floats blur."""
    if not affine:
        return (0.0, 0.0) if margins.min() > 0 else None
    reach = 1 + float(np.abs(margins[:1500]).max())
    low = -float(np.where(sign > 0, margins, np.inf).min()) if (sign > 0).any() else -reach
    high = float(np.where(sign < 0, margins, np.inf).min()) if (sign < 0).any() else reach
    room = high - low
    return (low + room / 50, high - room / 50) if 1e-13 * max(abs(low), abs(high)) < room < np.inf else None
