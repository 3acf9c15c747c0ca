"""Sources of independent examples. Any iterator of (x, y) pairs is one too."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Unpack

import numpy as np

from consistency.core.arrays import Array
from consistency.core.errors import InputError
from consistency.core.linear import Design
from consistency.learning.online import Example, truth
from consistency.tables import Flags, as_sample

Distribution = Callable[[np.random.Generator, int], Array]  # draws that many rows
_BATCH = 256


def coins(chances: Sequence[float] | Array) -> Distribution:
    """Independent Boolean features, each 1 with its own chance."""
    p = np.asarray(chances, float)
    if p.ndim != 1 or not ((p >= 0) & (p <= 1)).all():
        raise InputError("Give one chance from 0 to 1 for each feature, as in [0.5] * 10.")
    return lambda rng, n: (rng.random((n, len(p))) < p).astype(int)


def unit_cube(features: int) -> Distribution:
    return lambda rng, n: rng.random((n, features))


def planted_oracle(
    concept: Callable[[Array], Any], distribution: Distribution, noise: float = 0.0, seed: int = 0
) -> Iterator[Example]:
    """Endless draws. `concept` labels a matrix of rows, and each label is flipped with chance `noise`."""
    if not 0 <= noise <= 0.5:
        raise InputError(f"noise is the chance that a label is flipped, from 0 to 0.5, not {noise!r}.")
    rng = np.random.default_rng(seed)

    def draws() -> Iterator[Example]:
        while True:
            X = distribution(rng, _BATCH)
            y = np.asarray(concept(X))
            if y.shape != (_BATCH,):
                raise InputError("The concept must take a matrix of rows and return one label for each.")
            if y.dtype != bool:
                y = np.array([truth(label) for label in y.tolist()])
            yield from zip(X, (y ^ (rng.random(_BATCH) < noise)).tolist(), strict=True)

    return draws()


def table_oracle(X: Any, y: Any = None, seed: int = 0, **flags: Unpack[Flags]) -> Iterator[Example]:
    """Endless draws of a table's rows, with replacement, so that risk means the error on this table.

    A row is its numbers, with a 0/1 indicator for each category value and for each column's missing cells.
    """
    sample, rng = as_sample(X, y, **flags), np.random.default_rng(seed)
    matrix = Design(sample).matrix

    def draws() -> Iterator[Example]:
        while True:
            rows = rng.integers(len(sample), size=_BATCH)
            yield from zip(matrix[rows], sample.y[rows].tolist(), strict=True)

    return draws()
