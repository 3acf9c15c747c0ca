"""Array types, and bitsets over rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Indices = NDArray[np.intp]


def to_bits(mask: Array) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def rows_to_bits(masks: Array) -> list[int]:
    packed = np.packbits(masks, axis=1, bitorder="little")
    return [int.from_bytes(row.tobytes(), "little") for row in packed]


def from_bits(bits: int, size: int) -> Bools:
    packed = np.frombuffer(bits.to_bytes((size + 7) // 8, "little"), np.uint8)
    return np.unpackbits(packed, count=size, bitorder="little").view(bool)


def members(bits: int) -> Iterator[int]:
    while bits:
        low = bits & -bits
        yield low.bit_length() - 1
        bits ^= low


def to_words(masks: Array) -> Array:
    """Pack the last axis into 64-bit words."""
    packed = np.packbits(masks, axis=-1, bitorder="little")
    words = np.zeros((*packed.shape[:-1], max(1, -(-packed.shape[-1] // 8)) * 8), np.uint8)
    words[..., : packed.shape[-1]] = packed
    return words.view("<u8")


def from_words(words: Array, size: int) -> Bools:
    return np.unpackbits(words.view(np.uint8), axis=-1, count=size, bitorder="little").view(bool)


def set_bits(words: Array) -> tuple[Indices, Indices]:
    """The row and the position of each bit that is set in a matrix of words, in order."""
    at = np.flatnonzero(words)
    bits = np.flatnonzero(from_words(words.ravel()[at], 64 * len(at)))
    return np.divmod(64 * at[bits >> 6] + (bits & 63), 64 * words.shape[1])


def smallest(values: Array, count: int) -> Indices:
    """Positions of the `count` smallest values, smallest first."""
    if count >= len(values):
        return np.argsort(values, kind="stable")
    chosen = np.argpartition(values, count)[:count]
    return chosen[np.argsort(values[chosen], kind="stable")]


def blocks(rows: int, width: int, cells: int = 1 << 16) -> Iterator[slice]:
    """Slices of rows that are small enough to stay in cache."""
    step = max(1, cells // max(1, width))
    return (slice(start, start + step) for start in range(0, rows, step))


def canonical(cells: Floats) -> Floats:
    """A copy in which equal cells have equal bytes: one zero and one NaN."""
    copy = np.add(cells, 0.0, order="C")
    copy[np.isnan(copy)] = np.nan
    return copy.astype("<f8", copy=False)
