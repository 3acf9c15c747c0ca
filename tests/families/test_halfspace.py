import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from oracles import Table, fits

import consistency
from consistency.core.budget import Budget
from consistency.core.linear import Design
from consistency.core.numbers import EXACT
from consistency.families.halfspace.cone import Cone
from consistency.families.halfspace.decide import Circuit, _pivot
from consistency.tables import as_sample

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def awkward_table(rng):
    """Small integers seen through offsets, mixed scales and near-collinearity that floats cannot hold."""
    width = rng.randint(1, 3)
    units = [(rng.choice([-700, -30, -9, 0, 16, 400]), rng.choice([0, 0, 17, 10**25])) for _ in range(width)]
    rows = []
    for _ in range(rng.randint(2, 8)):
        hidden = rng.randint(-3, 3) * 10 ** rng.choice([0, 20])
        rows.append(
            [EXACT.scaleb(Decimal(rng.randint(-2, 2) + shift + hidden), scale) for scale, shift in units]
        )
    return Table(rows, [rng.randint(0, 1) for _ in rows])


@pytest.mark.parametrize("spec", ["halfspace", "homogeneous-halfspace"])
def test_numbers_beyond_floats_get_the_right_verdict(spec):
    rng = random.Random(spec)
    for _ in range(120):
        table = awkward_table(rng)
        answer = consistency.check(table.rows, table.y, spec)
        assert answer.verdict == ("consistent" if fits(table, spec) else "inconsistent"), (
            table,
            answer.reason,
        )


def test_signs_are_exact():
    rng = random.Random(0)
    for _ in range(150):
        table = awkward_table(rng)
        weights = [rng.randint(-2, 2) * 10 ** rng.choice([0, 0, 30, 700]) for _ in table.rows[0]]
        totals = [sum(w * Fraction(x) for w, x in zip(weights, row, strict=True)) for row in table.rows]
        direction = [*(w * totals[0].denominator for w in weights), -totals[0].numerator]
        expected = [(total > totals[0]) - (total < totals[0]) for total in totals]
        assert Design(as_sample(table.rows, table.y)).signs(direction).tolist() == expected


def test_exact_pivoting_decides_without_a_hint():
    rng = random.Random(3)
    for _ in range(80):
        rows = [[rng.randint(0, 2) for _ in range(3)] for _ in range(rng.randint(2, 10))]
        table = Table(rows, [rng.randint(0, 1) for _ in rows])
        sample = as_sample(table.rows, table.y)
        found = _pivot(Cone(Design(sample), sample.y, True), np.zeros(0, int), Budget())
        assert isinstance(found, Circuit) != fits(table, "halfspace")


@pytest.mark.parametrize("solver", [None, "highs"])
def test_many_rows_with_and_without_a_wrong_label(solver):
    X = np.random.default_rng(0).normal(size=(20_000, 6))
    scores = X @ [3, -2, 1, 0, 0, 5] + 1
    y = scores > 0
    answer = consistency.check(X, y, "halfspace", lp_solver=solver)
    assert (answer.hypothesis.predict(X) == y).all()
    wrong = int(np.abs(scores - 2).argmin())
    y[wrong] = False
    answer = consistency.check(X, y, "halfspace", lp_solver=solver)
    assert wrong in answer.witness_rows
    assert len(answer.witness_rows) <= 8
    assert consistency.repair(X, y, "halfspace").drop_rows == [wrong]


def test_small_weights_and_a_round_threshold():
    X = np.random.default_rng(1).integers(0, 100, (400, 4))
    X = X[np.abs(2 * X[:, 0] - X[:, 2] - 50) > 6]
    assert str(consistency.check(X, 2 * X[:, 0] - X[:, 2] > 50, "halfspace").hypothesis) == "2*c1 - c3 > 50"


def test_more_columns_than_rows():
    rng = np.random.default_rng(2)
    X, y = rng.normal(size=(20, 600)).round(3), rng.integers(0, 2, 20)
    assert consistency.check(X, y, "halfspace").verdict == "consistent"
    X[2], y[:3] = ((X[0] + X[1]) / 2).round(4), (1, 1, 0)
    assert consistency.check(X, y, "halfspace").witness_rows == [0, 1, 2]
