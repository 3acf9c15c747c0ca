"""Two columns that give the label away by whether they agree, as a status before and after does."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from consistency.core.arrays import Floats, Indices
from consistency.core.sample import Column, Kind, Sample
from consistency.strategies.dependence.agreement import information
from consistency.strategies.leaks import EVIDENCE_NATS, MOSTLY
from consistency.strategies.trade_off.folds import Folds

_MOST_COLUMNS, _MOST_LEVELS, _MOST_ROWS = 60, 100, 5000


def agreeing_pairs(sample: Sample, folds: Folds, rng: np.random.Generator) -> Iterator[tuple[int, int]]:
    """Pairs whose agreement leaves at most a quarter of the errors that either column would alone."""
    rows = rng.permutation(len(sample))[:_MOST_ROWS]
    y, weights = sample.y[rows].astype(np.intp), folds.observations(folds.weights)[rows]
    numbers: dict[str | None, int] = {None: 0}
    chosen = [j for j, column in enumerate(sample.columns) if 2 <= len(column.levels) <= _MOST_LEVELS]
    codes = {j: _shared(sample.columns[j], sample.column(j)[rows], numbers) for j in chosen[:_MOST_COLUMNS]}
    alone = {j: _errors(_counts(own, y, weights)) for j, own in codes.items()}
    least = folds.dependence.design_effect * (2 * math.log(len(codes) + 1) + EVIDENCE_NATS)
    for a, b in combinations(codes, 2):
        counts = _counts(codes[a] == codes[b], y, weights)
        if _errors(counts) < MOSTLY * min(alone[a], alone[b]):
            hits, own = counts[1], counts.sum(axis=0)
            label = int(own.argmax())
            gain = information(hits[label], hits.sum() - hits[label], own[label], own.sum() - own[label])
            if gain > least:
                yield a, b


def _shared(column: Column, cells: Floats, numbers: dict[str | None, int]) -> Indices:
    """The cells as numbers that mean the same in every column. New values are added to `numbers`."""
    levels = ("no", "yes") if column.kind is Kind.YES_NO else column.levels
    by_code = [numbers.setdefault(level, len(numbers)) for level in (*levels, None)]
    return np.array(by_code)[np.nan_to_num(cells, nan=-1).astype(np.intp)]


def _counts(values: Indices, y: Indices, weights: Floats) -> Floats:
    """The rows with each value and each label."""
    shape = max(1, int(values.max())) + 1, int(y.max()) + 1
    return np.bincount(values * shape[1] + y, weights, math.prod(shape)).reshape(shape).astype(float)


def _errors(counts: Floats) -> float:
    return float(counts.sum() - counts.max(axis=1).sum())
