"""The samples that refine a rule have all its wrong rows, and few of its right ones."""

from decimal import Decimal

import numpy as np

import consistency
from consistency.core.budget import Budget
from consistency.core.rules import Dnf, Literal
from consistency.strategies.refining import Refiner


def test_a_sliver_without_a_sampled_right_row_earns_no_test():
    rng = np.random.default_rng(0)
    X, is_flipped = rng.random((6000, 8)).round(6), np.arange(6000) < 2000
    sample = consistency.as_sample(X, (X[:, 0] >= 0.5) ^ is_flipped)
    rule = Dnf(((Literal(0, ">=", threshold=Decimal("0.5")),),))
    refiner = Refiner(sample, np.where(is_flipped, 1.0, 500.0), np.ones(6000), 1.5, Budget())
    assert [len(term) for term in refiner.refined(rule).terms] == [1]
