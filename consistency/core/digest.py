"""SHA-256 of what a table means, whatever its file format or spelling. docs/certificates.md defines it."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from consistency.core.arrays import Array, Bools, Floats, Indices, blocks, canonical
from consistency.core.numbers import number_text

# Both are part of the format.
_BLOCK_CELLS = 1 << 16
_SPARSE_BELOW = 8  # a block with under one cell in so many not zero is hashed by its non-zeros

Exact = Mapping[int, Mapping[int, Decimal]]


def digest(
    kinds: Sequence[Any],
    cells: Floats,
    exact: Exact,
    row_ids: Indices,
    labels: Array,
    weights: Sequence[str] = (),
) -> str:
    """Version 2. `labels` has each row's label as a code from 0, and `weights` are fractions in lowest terms.

    A block's bytes depend on its cells alone, and number at most 64 for each one that is not zero. So a
    sparse matrix can give the same digest as its dense form, in time that follows its non-zeros.
    """
    unusual = [[row, weight] for row, weight in enumerate(weights) if weight != "1"]
    state = hashlib.sha256(json.dumps([2, len(cells), kinds, _long_numbers(exact), unusual]).encode())
    state.update(_integers(row_ids) + _integers(labels))
    for block in blocks(len(cells), cells.shape[1], _BLOCK_CELLS):
        values = canonical(cells[block]).ravel()
        filled = values != 0
        count = int(np.count_nonzero(filled))
        state.update(_integers([count]))
        if count * _SPARSE_BELOW < len(values):
            state.update(_integers(np.flatnonzero(filled)))
            values = values[filled]
        state.update(values.data)
    return state.hexdigest()


def digest_1(kinds: Sequence[Any], cells: Floats, exact: Exact, row_ids: Indices, y: Bools) -> str:
    state = hashlib.sha256(json.dumps([len(cells), kinds, _long_numbers(exact)]).encode())
    state.update(np.packbits(y).tobytes() + _integers(row_ids))
    for block in blocks(*cells.shape):
        state.update(canonical(cells[block]).data)
    return state.hexdigest()


def _long_numbers(exact: Exact) -> list[tuple[int, int, str]]:
    return sorted((j, i, number_text(value)) for j, rows in exact.items() for i, value in rows.items())


def _integers(values: Iterable[int]) -> bytes:
    return np.asarray(values, "<i8").tobytes()
