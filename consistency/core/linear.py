"""The numbers that a halfspace sees, and exact signs of linear forms over them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array, Floats, Indices, blocks
from consistency.core.errors import InputError, quoted
from consistency.core.numbers import split, split_float
from consistency.core.sample import Cells, Column, Kind

MISSING = -1


class Feature(NamedTuple):
    """A column's number (0 where it is missing), or the indicator of a level or of `MISSING`."""

    column: int
    level: int | None = None

    def name(self, columns: Sequence[Column]) -> str:
        column = columns[self.column]
        if self.level is None:
            return column.name
        return f"{column.name}={'missing' if self.level == MISSING else column.levels[self.level]}"


def all_features(columns: Sequence[Column]) -> list[Feature]:
    features = []
    for j, column in enumerate(columns):
        levels = range(len(column.levels)) if column.kind is Kind.CATEGORICAL else [None]
        features += [Feature(j, level) for level in levels]
        if column.has_missing:
            features.append(Feature(j, MISSING))
    return features


def model_features(columns: Sequence[Column], intercept: bool) -> list[Feature]:
    """As in R, first levels are references; with no intercept, the first categorical column has none."""
    categorical = [j for j, column in enumerate(columns) if column.kind is Kind.CATEGORICAL]
    references = {Feature(j, 0) for j in categorical[0 if intercept else 1 :]}
    features = [f for f in all_features(columns) if f not in references or len(columns[f.column].levels) == 1]
    seen = set()
    for name in (feature.name(columns) for feature in features):
        if name in seen:
            raise InputError(
                f"Two terms of the model would be called {quoted(name)}. Rename a column or a value."
            )
        seen.add(name)
    return features


def check_expansion(table: Cells, width: int, bytes_each: int) -> None:
    if len(table) * width * bytes_each > 4 * limits.EXPANDED_CELLS:
        widest = max(table.columns, key=lambda column: len(column.levels))
        advice = f"Try --ignore {quoted(widest.name)}, which has {len(widest.levels):,} values."
        advice = advice if len(widest.levels) > 2 else "Use fewer rows."
        raise InputError(
            f"The table expands to {len(table):,} rows × {width:,} tests or indicators, past the limit of "
            f"{4 * limits.EXPANDED_CELLS // 10**9} GB. {advice}"
        )


class Design:
    """The rows as vectors. A direction is a list of integers: a weight per feature, then the bias."""

    def __init__(self, table: Cells, features: Sequence[Feature] | None = None) -> None:
        self.table = table
        self.features = list(all_features(table.columns) if features is None else features)
        self.matrix = self._expand()
        self.long = {
            f: table.exact[j]
            for f, (j, level) in enumerate(self.features)
            if level is None and j in table.exact
        }

    def _expand(self) -> Floats:
        cells, columns = self.table.cells, self.table.columns
        sources = [feature.column for feature in self.features]
        if all(level is None and not columns[j].has_missing for j, level in self.features):
            return cells if sources == list(range(len(columns))) else cells[:, sources]
        check_expansion(self.table, len(sources), 8)
        levels = np.array([np.nan if level is None else level for _, level in self.features])
        matrix = np.empty((len(cells), len(sources)))
        for block in blocks(*matrix.shape):
            part = cells[block][:, sources]
            gaps = np.isnan(part)
            indicators = np.where(levels == MISSING, gaps, part == levels)
            matrix[block] = np.where(np.isnan(levels), np.where(gaps, 0.0, part), indicators)
        return matrix

    def integers(self, rows: Indices, features: Sequence[int] | None = None) -> Array:
        """The rows, each with a final 1, times one power of ten that makes them all Python integers."""
        chosen = range(len(self.features)) if features is None else features
        part = self.matrix[rows] if features is None else self.matrix[np.ix_(rows, np.array(features, int))]
        part = np.column_stack([part, np.ones(len(part))])
        long = [
            (i, at, split(self.long[f][row]))
            for at, f in enumerate(chosen)
            if f in self.long
            for i, row in enumerate(rows.tolist())
            if row in self.long[f]
        ]
        if not long and (short := _short_integers(part)) is not None:
            return short
        values, inverse = np.unique(part, return_inverse=True)
        parts = [split_float(value) for value in values.tolist()]
        places = max([s for _, s in parts] + [s for _, _, (_, s) in long], default=0)
        scaled = np.array([m * 10 ** (places - s) for m, s in parts], dtype=object)
        result = scaled[inverse.reshape(part.shape)]
        for i, at, (m, s) in long:
            result[i, at] = m * 10 ** (places - s)
        return result

    def signs(self, direction: Sequence[int], rows: Indices | None = None) -> Array:
        """The exact sign of w·x + b on each row.

        Lemma: with d terms, each factor within relative error 2⁻⁵³ of its true value, a float sum in any
        order is within (d + 4)·2⁻⁵²·Σ|terms| of the true sum, plus a tiny amount for underflow. A sum beyond
        that bound has its true sign. The rest, and all rows with cells near overflow, are summed in integers.
        """
        matrix = self.matrix if rows is None else self.matrix[rows]
        top = max(map(abs, direction))
        if top == 0:
            return np.zeros(len(matrix), np.int8)
        scaled = np.array([weight / top for weight in direction])
        w, b = scaled[:-1], scaled[-1]
        relative, tiny = (len(w) + 4) * 2.0**-52, (len(w) + 1) * 1e-300
        with np.errstate(all="ignore"):
            sums = matrix @ w + b
            signs = (sums > 0).view(np.int8) - (sums < 0).view(np.int8)
            largest = max(1.0, self.table.largest) if self.table.largest < 1e300 else np.inf
            coarse = relative * (largest * np.abs(w).sum() + abs(b)) + tiny * (1 + largest)
            near = np.flatnonzero(~(np.abs(sums) > coarse) | np.isinf(sums))
            used = [f for f, weight in enumerate(direction[:-1]) if weight]
            weights = np.array([direction[f] for f in (*used, -1)], dtype=object)
            for block in blocks(len(near), (len(used) + 1) * (1 + top.bit_length() // 512), 1 << 18):
                at = near[block]
                sizes = np.abs(matrix[np.ix_(at, np.array(used, int))])
                peak = sizes.max(axis=1, initial=0)
                bound = relative * (sizes @ np.abs(w[used]) + abs(b)) + tiny * (1 + peak)
                at = at[~(np.abs(sums[at]) > bound) | np.isinf(sums[at]) | (peak >= 1e300)]
                totals = self.integers(at if rows is None else rows[at], used) @ weights
                signs[at] = (totals > 0).astype(np.int8) - (totals < 0)
        return signs


def _short_integers(part: Floats) -> Array | None:
    """Scale decimals of few places at once. No two decimals of 15 digits round to the same float."""
    with np.errstate(all="ignore"):
        for places in (0, 2, 4, 6, 9, 12):
            scaled = np.rint(part * 10.0**places)
            if not (np.abs(scaled) < 1e15).all():
                break
            if (scaled / 10.0**places == part).all():
                return scaled.astype(np.int64).astype(object)
    return None
