"""Warnings about a sample that was read as asked, but perhaps not as meant."""

import re
import shlex
from collections.abc import Iterator
from statistics import mode

import numpy as np

from consistency.core.arrays import Floats, Indices
from consistency.core.errors import flag_value, listing, quoted
from consistency.core.numbers import decimal, number_text
from consistency.core.sample import Column, Kind, Sample
from consistency.core.spelling import plain_value
from consistency.tables.cells.python_values import text_of
from consistency.tables.guess.lookalikes import lookalike_warnings
from consistency.tables.meaning.labels import Classes, skip_advice, stray_rows
from consistency.tables.options import Options

_TOTAL = re.compile(r"(?:grand )?totals?:?|sum:?|average:?|mean:?", re.IGNORECASE)
ID_NAME = re.compile(
    r"(?i:(?:.*[ _.-])?(?:id|index|key|uuid)|row ?(?:names?)?|no\.?|#|unnamed: 0)|.*[a-z]I[dD]"
)
# The rows from which each likeness is unlikely to be chance.
_ROWS_FOR_ID, _ROWS_FOR_COUNTER, _ROWS_FOR_MIRROR, _ROWS_FOR_UNNAMED_ID = 8, 20, 50, 100
_SMALLEST_UNNAMED_ID = 1000
_ROWS_FOR_SERIAL = 200  # Fewer consecutive numbers may be ages or days, unless they start at 1 or are large.
_YEARS = range(1000, 2200)
_DISTINCT_TEXTS, _DISTINCT_NUMBERS, _DISTINCT_LABELS = 0.95, 0.9, 0.25  # shares of the rows
_COLUMNS_SEEN, _ROWS_SEEN = 100, 5000
_NINES = np.array([float("9" * digits + end) for digits in range(1, 11) for end in ("", ".9", ".99")])
_LEAST_NINES = 3
_CELLS_OF_A_FILE, _CELLS_OF_AN_ARRAY = 500_000, 20_000  # that are searched for them


def doubts(sample: Sample, options: Options, from_file: bool) -> Iterator[str]:
    headless = from_file and not sample.origin.named
    if not sample.origin.counts:
        yield from _about_the_label(sample, options, headless)
    for column in sample.columns:
        if column.kind is Kind.CATEGORICAL:
            yield from lookalike_warnings(column.name, column.levels)
    yield from map(id_warning, row_id_columns(sample, headless))
    yield from _about_nines(sample, from_file)
    if sample.origin.lines is not None and sample.columns and sample.columns[0].kind is Kind.CATEGORICAL:
        text, values = sample.text(len(sample) - 1, 0), sample.column(0)
        if _TOTAL.fullmatch(text) and np.count_nonzero(values == values[-1]) == 1:
            line = sample.origin.lines[sample.row_ids[-1]]
            yield f"Line {line} starts with {quoted(text)}. If it is not data, give --skip {line}."


def _about_nines(sample: Sample, from_file: bool) -> Iterator[str]:
    if sample.is_sparse or not sample.columns:
        return
    # An array is answered far sooner than a file is read, so it gets a shorter look.
    cells = sample.cells[:: 1 + sample.cells.size // (_CELLS_OF_A_FILE if from_file else _CELLS_OF_AN_ARRAY)]
    found: dict[str, list[str]] = {}
    for ends in (np.fmin.reduce(cells, axis=0), np.fmax.reduce(cells, axis=0)):
        for j in np.flatnonzero(np.isin(np.abs(ends), _NINES)).tolist():
            column = sample.columns[j]
            if column.kind is Kind.NUMERIC and not column.unit and _stands_apart(ends[j], cells[:, j]):
                found.setdefault(number_text(decimal(ends[j])), []).append(column.name)
    for mark, names in found.items():
        marks = shlex.quote(",".join([*sample.origin.options["na"], mark]))
        yield (
            f"The number {mark} repeats in {listing(names, 5)}, far from all the others. "
            f"If it marks a missing cell, give --na {marks}."
        )


def _stands_apart(nines: float, values: Floats) -> bool:
    """Whether the value repeats, and lies further from the ordinary ones than those do from each other."""
    others = values[~np.isin(np.abs(values), _NINES[abs(nines) <= _NINES]) & ~np.isnan(values)]
    if min(int((values == nines).sum()), len(others)) < _LEAST_NINES:
        return False
    return bool(0 < others.max() - others.min() < np.abs(others - nines).min())


def _about_the_label(sample: Sample, options: Options, headless: bool) -> Iterator[str]:
    name, texts = sample.labels.name, list(map(text_of, sample.origin.label_values))
    numbers = list(map(plain_value, texts))
    yield from (alike := lookalike_warnings(name, texts))
    if not alike and None not in numbers and len(set(numbers)) < len(numbers):
        commonest = mode(numbers)
        same = listing(text for text, number in zip(texts, numbers, strict=True) if number == commonest)
        yield f"In column {quoted(name)}, {same} are the same number, but count as different labels."
    if len(sample) >= _ROWS_FOR_MIRROR and len(sample.labels.every) > _DISTINCT_LABELS * len(sample):
        yield (
            f"Column {quoted(name)} has {sample.label_count:,} labels in {len(sample):,} rows, so it may be "
            "a measurement or an id. If it is not the label, give --label."
        )
    lines, codes = sample.origin.lines, sample.origin.label_codes
    if sample.labels.every and lines is not None and codes is not None and len(sample) >= _ROWS_FOR_COUNTER:
        rows = stray_rows(Classes(name, texts, texts, codes))
        yield from (
            [f"Column {quoted(name)} has a stray label. {skip_advice(lines[rows])}"] if len(rows) else []
        )
    if sample.origin.options["label"] is None:  # the labels came apart from the table
        if name != "label" and any(column.name == name for column in sample.columns):
            yield f"Column {quoted(name)} has the label's name. If it is the label, --ignore it."
    elif options.label is None and len(texts) == 1:
        advice = f"If {quoted(name)} is not the label column, give --label."
        yield f"Every row has the label {quoted(texts[0])}. {advice}"
    elif options.label is None and headless and _mirrors_last_column(sample):
        yield (
            f"The label {quoted(name)} is a guess, and is just the opposite of the column before it. "
            "If it is the wrong column, give --label."
        )


def _mirrors_last_column(sample: Sample) -> bool:
    """Whether the last column is the complement of its neighbour.

    In one-hot data with the label first, the last column is only the complement of its neighbour.
    """
    varied = bool(sample.columns) and len(sample) >= _ROWS_FOR_MIRROR and 0 < sample.positives < len(sample)
    return varied and np.array_equal(sample.column(len(sample.columns) - 1), ~sample.y)


def row_id_columns(sample: Sample, headless: bool) -> Iterator[str]:
    if len(sample) < _ROWS_FOR_ID:
        return
    head = sample.rows(slice(_ROWS_FOR_ID))
    varied = np.flatnonzero((head == np.floor(head)).all(axis=0) & (head[1:] != head[:-1]).all(axis=0))
    for j in varied[:_COLUMNS_SEEN].tolist():
        column = sample.columns[j]
        if not column.derivation and _is_id(column, sample.column(j), sample.row_ids, headless and j == 0):
            yield column.name


def id_warning(name: str) -> str:
    return (
        f"Column {quoted(name)} looks like a row id, which lets a rule fit by memorising rows. "
        f"Leave it out with --ignore {flag_value(name)}."
    )


def _is_id(column: Column, values: Floats, row_ids: Indices, unnamed_first: bool) -> bool:
    if column.kind is Kind.CATEGORICAL:
        return len(column.levels) >= _DISTINCT_TEXTS * len(values)
    values = values[:_ROWS_SEEN]
    if column.unit or (values != np.floor(values)).any():
        return False
    serial = unnamed_first and len(values) >= _ROWS_FOR_UNNAMED_ID and values.min() >= _SMALLEST_UNNAMED_ID
    if serial or ID_NAME.fullmatch(column.name):
        return len(np.unique(values)) >= _DISTINCT_NUMBERS * len(values)
    steps = np.diff(values)
    if len(values) < _ROWS_FOR_COUNTER or ((steps != 1) & (steps != np.diff(row_ids[:_ROWS_SEEN]))).any():
        return False
    are_years = int(values[0]) in _YEARS and int(values[-1]) in _YEARS
    is_serial = values[0] in (0, 1) or values[0] >= _SMALLEST_UNNAMED_ID or len(values) >= _ROWS_FOR_SERIAL
    return bool(is_serial and not are_years)
