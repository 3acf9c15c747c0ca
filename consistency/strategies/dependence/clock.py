"""Finding the column that says when each row happened, and whether the label comes in spells of it."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Floats, Indices
from consistency.core.sample import Kind
from consistency.strategies.dependence.agreement import kappa, log_likelihood
from consistency.strategies.dependence.subjects import Values

SHORT_SPANS = 25  # A change of policy can be learnt from the spans on either side of one of these.
TIME_NAME = re.compile(
    r"(?:.*[ _.-])?(?:time|timestamp|ts|t|date|datetime|epoch|second|minute|hour|day|week|month|year|period"
    r"|step|tick|seq|sequence)(?:[ _.-]?(?:no|nr|num|number|index))?",
    re.IGNORECASE,
)
_LEAST_MOMENTS = 20
_MOST_MISSING = 0.1  # A date that is missing more often marks an event, and not the row.
_MOST_POLICY_CHANGES = 2  # More changes in the label's rate are spells.
_UNNAMED_CHANGES = 6  # A sorted column of any name is a clock if the rate changes this often along it.
_FADING = 0.2  # Neighbours in time agree by this much more than distant rows do, in a table of spells.
_DRIFT = 0.5  # The steps of a drifting column from row to row are below this share of its spread.
_STANDARD_ERRORS = 4


class Clock(NamedTuple):
    """A column of time. `moments` number its values in order, with a random place for a missing one."""

    column: str
    moments: Indices
    in_spells: bool


def of(values: Values, y: Indices) -> Clock:
    rng, moments = np.random.default_rng(0), values.codes.copy()
    missing = np.isnan(values.cells)
    if missing.any() and not missing.all():
        moments[missing] = rng.choice(moments[~missing], missing.sum())
    in_spells = _changes(moments, y) > _MOST_POLICY_CHANGES or _fades(moments, y, rng)
    return Clock(values.column.name, moments, in_spells)


def find(features: Sequence[Values], others: Sequence[Values], y: Indices) -> Clock | None:
    """The column along which the label comes in spells, or else the date that orders the table."""
    # A row id is a clock only if some measurement drifts along it. A table may just be sorted by its cells.
    has_drift = bool(others) and any(map(_drifts, features))
    found = []
    for position, values in enumerate((*features, *others)):
        column, missing = values.column, np.isnan(values.cells)
        if column.kind is not Kind.NUMERIC or values.distinct < _LEAST_MOMENTS:
            continue
        steps = np.diff(values.cells[~missing])
        is_sorted, is_date = (steps >= 0).all() or (steps <= 0).all(), column.unit == "date"
        is_named = bool(column.unit or TIME_NAME.fullmatch(column.name))
        may_count = is_sorted and (position < len(features) or has_drift) and 2 * values.distinct > len(y)
        if missing.mean() > _MOST_MISSING or not (is_named or may_count):
            continue
        clock = of(values, y)
        if is_date or (is_named and is_sorted):
            found.append((clock.in_spells, is_sorted, is_date, -position, clock))
        # An hour or a day that comes round again is no clock, and has few values.
        elif 2 * values.distinct > len(y) and _changes(clock.moments, y) >= _UNNAMED_CHANGES:
            found.append((True, is_sorted, False, -position, clock))
    return max(found)[-1] if found else None


def _drifts(values: Values) -> bool:
    if values.column.kind is not Kind.NUMERIC or values.distinct < _LEAST_MOMENTS:
        return False
    return bool(np.diff(values.codes).std() < _DRIFT * values.codes.std())


def _fades(moments: Indices, y: Indices, rng: np.random.Generator) -> bool:
    """Whether the label agrees between neighbours in time far more than across one short span."""
    order, lag = np.lexsort((rng.random(len(y)), moments)), 1 + len(y) // SHORT_SPANS
    near, far = (kappa(y, (order[:-step], order[step:])) for step in (1, lag))
    return near - far > max(_FADING, _STANDARD_ERRORS / math.sqrt(len(y)))


def _changes(moments: Indices, y: Indices) -> int:
    """The change points in the rate of the commonest label, by binary segmentation, up to a few."""
    rows, hits = (
        np.append(0, np.bincount(moments, own).cumsum()) for own in (None, y == np.bincount(y).argmax())
    )

    def likelihood(start: Indices | int, end: Indices | int) -> Floats:
        own = hits[end] - hits[start]
        return log_likelihood(own, rows[end] - rows[start] - own)

    segments, changes = [(0, len(rows) - 1)], 0
    while segments and changes < _UNNAMED_CHANGES:
        start, end = segments.pop()
        cuts = np.arange(start + 1, end)
        gains = likelihood(start, cuts) + likelihood(cuts, end) - likelihood(start, end)
        if gains.max(initial=0) > 1.5 * math.log(len(y)):  # the modified BIC
            cut = int(cuts[gains.argmax()])
            segments += [(start, cut), (cut, end)]
            changes += 1
    return changes
