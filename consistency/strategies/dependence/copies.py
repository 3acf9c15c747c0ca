"""Whether equal rows are copies of one observation, or repeat by chance as new rows will too."""

from collections.abc import Sequence

import numpy as np

from consistency.core.arrays import Indices
from consistency.core.sample import Sample
from consistency.strategies.dependence.agreement import coded, combined, without_crowds

_MOST_COLUMNS = 40  # Rows that need more to tell them apart hardly repeat by chance.
_MOST_COMPARED_ROWS = 2000  # With more distinct rows, it costs nothing to take the repeats for copies.
_SATURATED = 8  # With this many rows for each combination that chance gives, new rows will be repeats.
_AS_MANY_DISTINCT, _AS_MANY_REPEATS = 0.85, 0.5  # shares of what chance gives, and of what the table has
_LEAST_MULTIPLES = 10  # It takes this many counts to show that a common factor is no accident.


def copies(sample: Sample) -> Indices | None:
    """Each row's group of copies, or None if the columns' own frequencies explain the repeats."""
    distinct, rows = len(sample.distinct_rows), len(sample)
    if distinct == rows:
        return None
    groups = coded(sample.first_equal)
    if len(sample.columns) <= _MOST_COLUMNS and not _is_multiplied(sample):
        by_chance = distinct_by_chance([coded(sample.column(j)) for j in range(len(sample.columns))], groups)
        has_as_many = distinct >= _AS_MANY_DISTINCT * by_chance
        if rows >= _SATURATED * by_chance or (
            has_as_many and rows - by_chance >= _AS_MANY_REPEATS * (rows - distinct)
        ):
            return None
    return without_crowds(groups)


def _is_multiplied(sample: Sample) -> bool:
    """Whether a table with contradictions holds each labelled row a multiple of some number of times."""
    counts = np.bincount(sample.labelled_groups()[1])
    has_contradictions = len(counts) > len(sample.distinct_rows)
    return has_contradictions and len(counts) >= _LEAST_MULTIPLES and np.gcd.reduce(counts) > 1


def distinct_by_chance(columns: Sequence[Indices], groups: Indices) -> int:
    """The number of distinct rows once each column is shuffled on its own. `groups` are the equal rows.

    A column that follows from another of few values, as a price does from a plan, is left out.
    """
    first = np.unique(groups, return_index=True)[1]
    free: list[Indices] = []
    for column in sorted(columns, key=lambda codes: -codes.max()):
        few = (other for other in free if 2 * (other.max() + 1) <= len(first) <= _MOST_COMPARED_ROWS)
        if not any(combined([other[first], column[first]]).max() == other.max() for other in few):
            free.append(column)
    rng = np.random.default_rng(0)
    return int(combined([rng.permutation(column) for column in free]).max()) + 1
