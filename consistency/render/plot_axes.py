"""Columns and other quantities as the axes of a picture."""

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
_TICKS = 14
_STEPS = 300  # of the grid on which a rule is shaded
_HAIR = 1e-9  # half the width of a threshold's own strip, which shows an interval of one number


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
    ticks = {
        float(i): shortened(names[i], 28) for i in range(0, len(names), max(1, -(-len(names) // _TICKS)))
    }
    strips = np.arange(-int(gaps.any()), len(names), dtype=float)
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
    low -= span / 2 * (low == high)

    def place(numbers: Sequence[float] | Floats) -> Floats:
        return (np.asarray(numbers, float) / 4 - low) / span

    with np.errstate(over="ignore"):
        inside = np.array(cuts, float)[np.abs(place(cuts) - 0.5) < 0.55]
        inner = place(inside)
        edges = np.unique([*np.linspace(-0.06, 1.06, _STEPS), *(inner - _HAIR), *(inner + _HAIR)])
        samples = np.nan_to_num(4 * (low + span * (edges[1:] + edges[:-1]) / 2))
        samples[np.searchsorted(edges, inner) - 1] = inside
        marks = _marks(low, span, unit)
        ticks = {float(at): text for at, text in zip(place(list(marks)), marks.values(), strict=True)}
    ticks = {at: text for at, text in ticks.items() if -0.03 <= at <= 1.06}
    if gaps.any():
        ticks[-0.13], edges, samples = "missing", np.append(-0.2, edges), np.append(np.nan, samples)
    return Axis(title, np.where(gaps, -0.13, place(values)), ticks, edges, samples, False)


def _marks(low: float, span: float, unit: str) -> dict[float, str]:
    """Round numbers in a range that is given in quarters, with their texts."""
    if unit:
        size = next((seconds for seconds in (86400, 3600, 60) if span >= seconds), 1)
        ends = 4 * low / size, 4 * (low + span) / size
        marks = np.array(MaxNLocator(4, integer=True).tick_values(*ends)) * size
        return {mark: Column("", unit=unit).text(decimal(round(mark, 3))) for mark in marks.tolist()}
    power = Decimal(span).adjusted()
    scaled = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(
        *(4 * float(Decimal(end).scaleb(-power)) for end in (low, low + span))
    )
    numbers = [float(decimal(round(mark, 3)).scaleb(power)) for mark in map(float, scaled)]
    return {number: f"{number + 0.0:.12g}" for number in numbers}


def column_axis(table: Cells, j: int, cuts: Sequence[float] = ()) -> Axis:
    column, values = table.columns[j], table.cells[:, j]
    if column.kind is Kind.NUMERIC:
        return numbers_axis(shortened(column.name, TITLE_WIDTH), values, cuts, column.unit)
    return levels_axis(shortened(column.name, TITLE_WIDTH), values, column.levels)
