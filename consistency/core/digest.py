"""SHA-256 of what a table means, whatever its file format or spelling. docs/certificates.md defines it."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from consistency.core.arrays import Array, Bools, Floats, Indices, blocks, canonical
from consistency.core.numbers import number_text
from consistency.core.sparse import Matrix, Sparse, is_sparse

# Both are part of the format.
_BLOCK_CELLS = 1 << 16
_SPARSE_BELOW = 8  # a block with fewer non-zeros than one cell in this many is hashed by them alone

Exact = Mapping[int, Mapping[int, Decimal]]


def digest(
    kinds: Sequence[Any],
    cells: Matrix,
    exact: Exact,
    row_ids: Indices,
    labels: Array,
    weights: Sequence[str] = (),
) -> str:
    """Version 2. `labels` has each row's label as a code from 0, and `weights` are fractions in lowest terms.

    A block's bytes depend on its cells alone, and number at most 64 for each one that is not zero. So a
    sparse matrix gives the same digest as its dense form, in time that follows its non-zeros.
    """
    unusual = [[row, weight] for row, weight in enumerate(weights) if weight != "1"]
    state = hashlib.sha256(json.dumps([2, cells.shape[0], kinds, _long_numbers(exact), unusual]).encode())
    for codes in (row_ids, labels):
        state.update(np.ascontiguousarray(codes, "<i8").data)
    for part in _sparse_blocks(cells) if is_sparse(cells) else _dense_blocks(cells):
        state.update(part)
    return state.hexdigest()


def _dense_blocks(cells: Floats) -> Iterator[Any]:
    for block in blocks(len(cells), cells.shape[1], _BLOCK_CELLS):
        values = np.ascontiguousarray(cells[block], "<f8").ravel()
        if not np.abs(values).min(initial=1) > 0:  # with no zero and no NaN, it is canonical as it is
            values = canonical(values)
            count = int(np.count_nonzero(filled := values != 0))
        else:
            count = len(values)
        yield _integers([count])
        if count * _SPARSE_BELOW < len(values):
            yield _integers(np.flatnonzero(filled))
            values = values[filled]
        yield values.data


def _sparse_blocks(cells: Sparse) -> Iterator[Any]:
    (size, width), starts, values = cells.shape, cells.indptr, canonical(cells.data)
    positions = np.repeat(np.arange(size) * width, np.diff(starts)) + cells.indices
    for block in blocks(size, width, _BLOCK_CELLS):
        own = slice(starts[block.start], starts[end := min(size, block.stop)])
        if (count := own.stop - own.start) * _SPARSE_BELOW < (end - block.start) * width:
            yield _integers([count]) + _integers(positions[own] - block.start * width)
            yield values[own].data
        else:
            yield from _dense_blocks(cells[block].toarray())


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
