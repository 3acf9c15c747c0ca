"""Matrices that are mostly zeros. SciPy is imported only when there is one."""

from typing import Any

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array, Floats, Indices

Sparse = Any  # a `scipy.sparse.csr_array` with sorted indices, and no duplicate or zero among its entries
Matrix = Any  # either a dense array or a sparse one
LEAST_SPARSE_CELLS = 1 << 20  # a smaller matrix is quicker to use dense
_SPARSE_BELOW = 8  # a matrix with a non-zero in one cell of this many is also quicker to use dense


def is_sparse(matrix: Matrix) -> bool:
    return not isinstance(matrix, np.ndarray)


def is_worth_sparse(shape: tuple[int, int], non_zeros: int) -> bool:
    cells = shape[0] * shape[1]
    return cells > LEAST_SPARSE_CELLS and (non_zeros * _SPARSE_BELOW < cells or cells > limits.CELLS)


def from_entries(rows: Array, columns: Array, values: Array, shape: tuple[int, int]) -> Sparse:
    from scipy.sparse import csr_array

    matrix = csr_array((values, (rows, columns)), shape=shape, dtype=float)
    matrix.eliminate_zeros()
    return matrix


def entries(matrix: Matrix) -> tuple[Indices, Indices, Floats]:
    """The row, the column and the value of each cell that is not zero."""
    if is_sparse(matrix):
        listed = matrix.tocoo()
        return listed.row.astype(np.intp), listed.col.astype(np.intp), listed.data
    rows, columns = np.nonzero(matrix)
    return rows, columns, matrix[rows, columns]


def stored(rows: Array, columns: Array, values: Array, shape: tuple[int, int]) -> Matrix:
    """The matrix with these entries, in the form that suits it."""
    if is_worth_sparse(shape, len(values)):
        return from_entries(rows, columns, values, shape)
    matrix = np.zeros(shape)
    matrix[rows, columns] = values
    return matrix


def fitting(matrix: Matrix) -> Matrix:
    """A part of a matrix, in the form that suits it."""
    if not is_sparse(matrix):
        return matrix
    return matrix.sorted_indices() if is_worth_sparse(matrix.shape, matrix.nnz) else matrix.toarray()


def dense(matrix: Matrix) -> Floats:
    if not is_sparse(matrix):
        return matrix
    limits.check_dense(*matrix.shape)
    return matrix.toarray()
