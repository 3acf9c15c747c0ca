"""Columns and other quantities as the axes of a picture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from matplotlib.ticker import MaxNLocator

from consistency.core.arrays import Array, Floats
from consistency.core.errors import shortened
from consistency.core.numbers import decimal
from consistency.core.sample import Cells, Column, Kind

TITLE_WIDTH = 40
_TICK_WIDTH = 28
_MOST_TICKS = 14
_GRID_STEPS = 300  # A rule is shaded on a grid of this many steps.
_HAIR = 1e-9  # A threshold has a strip of twice this width, so that an interval of one number shows.
# The numbers of a column lie from 0 to 1. Missing cells have a strip to the left of them.
_MARGIN, _MISSING_AT, _MISSING_EDGE = 0.06, -0.13, -0.2


@dataclass(frozen=True, eq=False)
class Axis:
    """Where each row lies. The strips between `edges` hold the cell values `samples`, NaN for missing."""

    title: str
    places: Floats
    ticks: dict[float, str]
    edges: Floats
    samples: Floats
    discrete: bool


def levels_axis(title: str, codes: Array, names: Sequence[str]) -> Axis:
    """A strip for each value, and one before them for missing cells. Jitter keeps equal rows apart."""
    gaps = np.isnan(codes)
    step = max(1, math.ceil(len(names) / _MOST_TICKS))
    ticks = {float(i): shortened(names[i], _TICK_WIDTH) for i in range(0, len(names), step)}
    strips = np.arange(-1 if gaps.any() else 0, len(names), dtype=float)
    jitter = np.random.default_rng(list(title.encode(errors="replace"))).uniform(-0.3, 0.3, len(codes))
    ticks |= {-1.0: "missing"} if gaps.any() else {}
    edges, samples = np.append(strips, len(names)) - 0.5, np.where(strips < 0, np.nan, strips)
    return Axis(title, np.where(gaps, -1, codes) + jitter, ticks, edges, samples, True)


def numbers_axis(title: str, values: Floats, cuts: Sequence[float] = (), unit: str = "") -> Axis:
    """Places run from 0 to 1, whatever the numbers' size. Strips end at the `cuts`, so edges are exact."""
    gaps = np.isnan(values)
    # Quarters cannot overflow when they are subtracted or given a margin.
    present = np.zeros(1) if gaps.all() else values[~gaps] / 4
    low, high = float(present.min()), float(present.max())
    span = high - low or abs(low) or 0.25
    if low == high:
        low -= span / 2

    def place(numbers: Sequence[float] | Floats) -> Floats:
        return (np.asarray(numbers, float) / 4 - low) / span

    with np.errstate(over="ignore"):
        inside = np.array(cuts, float)[np.abs(place(cuts) - 0.5) < 0.55]
        inner = place(inside)
        edges = np.unique(
            [*np.linspace(-_MARGIN, 1 + _MARGIN, _GRID_STEPS), *(inner - _HAIR), *(inner + _HAIR)]
        )
        samples = np.nan_to_num(4 * (low + span * (edges[1:] + edges[:-1]) / 2))
        samples[np.searchsorted(edges, inner) - 1] = inside
        marks = _marks(low, span, unit)
        ticks = {float(at): text for at, text in zip(place(list(marks)), marks.values(), strict=True)}
    ticks = {at: text for at, text in ticks.items() if -_MARGIN / 2 <= at <= 1 + _MARGIN}
    if gaps.any():
        ticks[_MISSING_AT] = "missing"
        edges, samples = np.append(_MISSING_EDGE, edges), np.append(np.nan, samples)
    return Axis(title, np.where(gaps, _MISSING_AT, place(values)), ticks, edges, samples, False)


def _marks(low: float, span: float, unit: str) -> dict[float, str]:
    """Round numbers in a range that is given in quarters, with their texts."""
    if unit:
        size = next((seconds for seconds in (86400, 3600, 60) if span >= seconds), 1)
        ends = 4 * low / size, 4 * (low + span) / size
        marks = np.array(MaxNLocator(4, integer=True).tick_values(*ends)) * size
        return {mark: Column("", unit=unit).text(decimal(round(mark, 3))) for mark in marks.tolist()}
    power = Decimal(span).adjusted()
    first, last = (4 * float(Decimal(end).scaleb(-power)) for end in (low, low + span))
    scaled = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(first, last)
    numbers = [float(decimal(round(mark, 3)).scaleb(power)) for mark in map(float, scaled)]
    return {number: f"{number + 0.0:.12g}" for number in numbers}


def column_axis(table: Cells, j: int, cuts: Sequence[float] = ()) -> Axis:
    column, values = table.columns[j], table.column(j)
    if column.kind is Kind.NUMERIC:
        return numbers_axis(shortened(column.name, TITLE_WIDTH), values, cuts, column.unit)
    return levels_axis(shortened(column.name, TITLE_WIDTH), values, column.levels)
