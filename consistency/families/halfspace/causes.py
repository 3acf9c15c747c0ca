"""Facts about single columns, and about the cells of an interaction, that account for separated rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Array, Bools, Indices
from consistency.core.budget import Budget
from consistency.core.linear import MISSING
from consistency.core.model import Model
from consistency.core.rivals import Rivals
from consistency.core.rules import Literal
from consistency.core.sample import Kind, Sample
from consistency.search.terms import has_level
from consistency.search.tidying import extreme

_HEAD_ROWS = 1000  # a column on which the labels overlap within this many rows is passed over
Levels = tuple[tuple[str, str], ...]  # columns, each with one of its values


class Cause(NamedTuple):
    """Rows of the model's `outcomes` that are all separated and have one label."""

    condition: Literal | Levels
    rows: Indices


def causes(model: Model, separated: Bools, budget: Budget) -> tuple[list[Cause], int]:
    """A few causes, the largest first, and how many separated rows they leave."""
    sample, chosen, left = model.outcomes, [], separated.copy()
    if len(sample.outcomes) < 2:
        return [], int(left.sum())
    found = [*_in_columns(sample, separated, budget), *_in_cells(model, separated)]
    for cause in sorted(found, key=lambda cause: -len(cause.rows)):
        if left[cause.rows].any():
            chosen.append(cause)
            left[cause.rows] = False
    return chosen, int(left.sum())


def _pure_groups(codes: Array, y: Array, separated: Bools) -> Iterator[Indices]:
    """Of the groups of rows with one code, those that are wholly separated and have one label."""
    order = np.argsort(codes, kind="stable")
    starts = np.flatnonzero(np.append(True, np.diff(codes[order]) != 0))
    kinds = np.where(separated, y, np.nan)[order]
    is_pure = np.minimum.reduceat(kinds, starts) == np.maximum.reduceat(kinds, starts)
    ends = np.append(starts[1:], len(order))
    yield from (order[start:end] for start, end in zip(starts[is_pure], ends[is_pure], strict=True))


def _in_columns(sample: Sample, separated: Bools, budget: Budget) -> Iterator[Cause]:
    for j, column in enumerate(sample.columns):
        if budget.remaining < 0:
            return
        if column.kind is not Kind.NUMERIC:
            codes = np.nan_to_num(sample.column(j), nan=-1)
            for rows in _pure_groups(codes, sample.y, separated):
                level = int(codes[rows[0]])
                yield Cause(has_level(j, level), rows)
            continue
        for literal in [*([Literal(j, "missing")] if column.has_missing else []), *_thresholds(sample, j)]:
            rows = np.flatnonzero(literal.holds(sample))
            if len(rows) and separated[rows].all() and (sample.y[rows] == sample.y[rows[0]]).all():
                yield Cause(literal, rows)


def _thresholds(sample: Sample, j: int) -> Iterator[Literal]:
    """The two sides of any number at which an outcome meets the others without overlapping."""
    head, outcomes = sample.column(j)[:_HEAD_ROWS], sample.outcomes
    own = [sample.y == outcome for outcome in outcomes]
    for below in own + [~rows for rows in own] * (len(outcomes) > 2):
        first = below[:_HEAD_ROWS]
        if head[first].max(initial=-np.inf) > head[~first].min(initial=np.inf):
            continue
        top, bottom = extreme(sample, below, j, largest=True), extreme(sample, ~below, j, largest=False)
        if top is not None and bottom is not None and top <= bottom:
            yield Literal(j, "<=", threshold=top) if top < bottom else Literal(j, ">=", (), top, True)
            yield Literal(j, ">=", threshold=bottom) if top < bottom else Literal(j, "<=", (), top, True)


def _in_cells(model: Model, separated: Bools) -> Iterator[Cause]:
    terms = (
        {tuple(f.column for f in factors): factors for factors in model.terms.cells} if model.terms else {}
    )
    for factors in filter(None, terms.values()):
        codes = np.column_stack([factor.codes[model.owners] for factor in factors])
        for rows in _pure_groups(
            np.unique(codes, axis=0, return_inverse=True)[1].ravel(), model.outcomes.y, separated
        ):
            levels = zip(factors, codes[rows[0]].tolist(), strict=True)
            yield Cause(tuple((factor.column, factor.levels[code]) for factor, code in levels), rows)


def absences(system: Rivals, sample: Sample, is_strict: Bools) -> Iterator[tuple[Literal, int, int]]:
    """A level that lacks a label, that label and the level's rows, where the model rules the label out.

    A level that has only one label is a cause instead.
    """
    labels = sample.label_count
    for j, column in enumerate(sample.columns):
        if column.kind is not Kind.NUMERIC:
            codes = np.nan_to_num(sample.column(j), nan=MISSING).astype(np.intp) - MISSING
            rows = np.bincount(codes)
            cells = (codes[system.owners] * labels + system.rivals)[is_strict]
            is_out = np.bincount(cells, minlength=len(rows) * labels).reshape(-1, labels) == rows[:, None]
            for code, label in np.argwhere(is_out & (is_out.sum(axis=1) < labels - 1)[:, None]).tolist():
                yield has_level(j, code + MISSING), label, int(rows[code])


def separated_pairs(system: Rivals, is_strict: Bools) -> list[tuple[int, int]]:
    """The pairs of labels between which every inequality can be strict."""
    is_tied = np.eye(system.table.label_count, dtype=bool)
    is_tied[system.table.y[system.owners[~is_strict]], system.rivals[~is_strict]] = True
    return [(a, b) for a, b in np.argwhere(np.triu(~(is_tied | is_tied.T))).tolist()]
