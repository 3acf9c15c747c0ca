"""Training rows and held-out rows, with nothing of the second in the first."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Bools, Indices
from consistency.core.errors import InputError
from consistency.core.sample import Kind, Sample
from consistency.learning.theorems import error_interval
from consistency.strategies.dependence import Dependence


class HeldOut(NamedTuple):
    """An estimate from held-out rows. The true risk lies in `interval` with probability 1 − δ.

    Rows that depend on each other count as fewer, and the interval is that of `independent_rows`.
    """

    rows: int
    errors: int
    interval: tuple[float, float]
    delta: float
    independent_rows: int

    @property
    def error(self) -> float:
        return self.errors / self.rows


def measured(is_wrong: Bools, units: Indices | None, delta: float) -> HeldOut:
    """The estimate from some held-out rows. Their units count as Kish's effective sample size."""
    rows, errors = len(is_wrong), int(is_wrong.sum())
    sizes = np.ones(rows, int) if units is None else np.bincount(units)
    independent = int(rows**2 // (sizes @ sizes))
    low = error_interval(errors * independent // rows, independent, delta)[0]
    high = error_interval(-(-errors * independent // rows), independent, delta)[1]
    return HeldOut(rows, errors, (low, high), delta, independent)


def held_out_rows(dependence: Dependence, fraction: float, rng: np.random.Generator) -> Bools:
    """About this fraction of the rows.

    Dependent rows go together, and of whole spans of time the last goes.
    """
    size = len(dependence.y)
    count = max(1, round(fraction * size)) if fraction else 0
    if dependence.units is None and not dependence.has_whole_spans:
        is_held = np.argsort(rng.permutation(size)) < count
    else:
        places = (dependence if dependence.has_whole_spans else replace(dependence, clock=None)).places(rng)
        is_held = (places >= min(1 - fraction, places.max())) & bool(count)
    if is_held.all():
        raise InputError(f"Holding out {size:,} of {size:,} leaves no row to learn from. Lower --holdout.")
    return is_held


def split(sample: Sample, is_held: Bools) -> tuple[Sample, Sample]:
    """Split a sample into training rows and held-out rows.

    The columns know only the training rows' values, so any other value has the code −1 in a held-out row.
    """
    train, test = sample.take(np.flatnonzero(~is_held)), sample.take(np.flatnonzero(is_held))
    if any(column.kind is Kind.CATEGORICAL for column in sample.columns):  # their codes change below
        train, test = replace(train, store=train.cells), replace(test, store=test.cells)
    columns = list(sample.columns)
    for j, column in enumerate(columns):
        if column.kind is Kind.CATEGORICAL:
            values = train.cells[:, j]
            seen = np.unique(values[~np.isnan(values)]).astype(int)
            codes = np.full(len(column.levels), -1)
            codes[seen] = np.arange(len(seen))
            for part in (train, test):
                present = ~np.isnan(part.cells[:, j])
                part.cells[present, j] = codes[part.cells[present, j].astype(int)]
            columns[j] = replace(column, levels=tuple(column.levels[level] for level in seen.tolist()))

    def described(part: Sample) -> Sample:
        gaps = [c.has_missing and bool(np.isnan(part.column(j)).any()) for j, c in enumerate(columns)]
        own = (replace(column, has_missing=gap) for column, gap in zip(columns, gaps, strict=True))
        return replace(part, columns=tuple(own))

    return described(train), described(test)
