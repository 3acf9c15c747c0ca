"""Digest 2, against its definition in docs/certificates.md worked out from a sparse matrix."""

import hashlib
import json
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

from consistency import as_sample
from consistency.core.digest import digest


def from_the_non_zeros(matrix, kinds, labels, weights):
    rows, width = matrix.shape
    unusual = [[row, str(weight)] for row, weight in enumerate(weights) if weight != 1]
    parts = [json.dumps([2, rows, kinds, [], unusual]).encode(), np.arange(rows), np.array(labels, "<i8")]
    step = max(1, 65_536 // width)
    for start in range(0, rows, step):
        block = matrix[start : start + step].tocoo()
        parts.append(np.array([block.nnz]))
        if 8 * block.nnz < block.shape[0] * width:
            parts += [block.row.astype("<i8") * width + block.col, block.data]
        else:
            parts.append(block.toarray())
    content = b"".join(map(bytes, parts))
    assert len(content) <= len(parts[0]) + 24 * rows + 64 * matrix.nnz
    return hashlib.sha256(content).hexdigest()


@pytest.mark.parametrize("shape", [(5, 3), (3000, 50), (4, 70_000)])
@pytest.mark.parametrize("density", [0.001, 0.125, 0.9])
def test_sparse_and_dense_forms_agree(shape, density):
    rng = np.random.default_rng(0)
    dense = np.where(rng.random(shape) < density, rng.normal(size=shape), -0.0)
    dense[0, 0] = np.nan
    labels, kinds = rng.integers(0, 300, shape[0]), [["numeric", []]] * shape[1]
    weights = [Fraction(int(n), 3) for n in rng.integers(1, 5, shape[0])]
    expected = from_the_non_zeros(sparse.csr_array(dense), kinds, labels, weights)
    assert digest(kinds, dense, {}, np.arange(shape[0]), labels, list(map(str, weights))) == expected


def test_each_label_and_each_weight_counts():
    cells, rows, third = np.eye(3), np.arange(3), "1/3"
    cases = [
        ([0, 1, 2], ()),
        ([0, 1, 258], ()),
        ([0, 1, 2], ["1", "1", third]),
        ([0, 1, 2], ["1", third, "1"]),
    ]
    cases.append(([0, 1, 2], ["1", "1", str(Fraction(1 / 3))]))
    digests = [digest([], cells, {}, rows, np.array(labels), weights) for labels, weights in cases]
    assert len(set(digests)) == len(cases)
    assert digest([], cells, {}, rows, np.arange(3), ["1"] * 3) == digests[0]


def test_a_sample_has_that_digest():
    matrix = sparse.csr_array([[0, 2.5], [3, 0], [0, 0]])
    expected = from_the_non_zeros(matrix, [["numeric", []]] * 2, [0, 1, 1], [1, 1, 1])
    assert as_sample(matrix, ["no", "yes", "yes"]).digest == expected
