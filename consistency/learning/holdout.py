"""Training rows and held-out rows, with nothing of the second in the first."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from consistency.core.errors import InputError
from consistency.core.sample import Kind, Sample


class HeldOut(NamedTuple):
    """An estimate from held-out rows. The true risk lies in `interval` with probability 1 − δ."""

    rows: int
    errors: int
    interval: tuple[float, float]
    delta: float

    @property
    def error(self) -> float:
        return self.errors / self.rows


def split(sample: Sample, fraction: float, rng: np.random.Generator) -> tuple[Sample, Sample]:
    """Split a sample into training rows and held-out rows.

    The columns know only the training rows' values, so any other value has the code −1 in a held-out row.
    """
    held = max(1, round(fraction * len(sample))) if fraction else 0
    if held >= len(sample):
        raise InputError(
            f"Holding out {held:,} of {len(sample):,} leaves no row to learn from. Lower --holdout."
        )
    order = rng.permutation(len(sample))
    train, test = sample.take(np.sort(order[held:])), sample.take(np.sort(order[:held]))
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
