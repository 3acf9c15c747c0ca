import os
import random
from decimal import Decimal

import numpy as np
import pytest
from oracles import Table, feasible, signed_vectors

import consistency

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def oracle(table, intercept):
    vectors = signed_vectors(table, intercept)
    kept, aliased = [0] * intercept, []
    for j in range(intercept, len(vectors[0])):
        columns = np.array(vectors, float)[:, [*kept, j]]  # small integers, so the float rank is right
        (kept if np.linalg.matrix_rank(columns) > len(kept) else aliased).append(j)
    vectors = [[vector[j] for j in kept] for vector in vectors]
    cone = [[*vector, 0] for vector in vectors]
    separated = [i for i, vector in enumerate(vectors) if feasible([*cone, [*vector, 1]])]
    diverging = {}
    for j in kept[intercept:]:
        up, down = (feasible([*cone, [sign * (i == j) for i in kept] + [1]]) for sign in (1, -1))
        if up or down:
            diverging[f"c{j + 1 - intercept}"] = "either" if up and down else "+" if up else "-"
    verdict = "complete" if len(separated) == len(vectors) else "quasi-complete" if separated else "overlap"
    return verdict, separated, diverging, [f"c{j + 1 - intercept}" for j in aliased]


def diagnosis(answer):
    return answer.separation, answer.separated_rows, answer.diverging, answer.aliased


def small_tables(count):
    rng = random.Random(7)
    for _ in range(count):
        width, top = rng.randint(1, 3), rng.randint(1, 3)
        rows = [[rng.randint(-(top > 1), top) for _ in range(width)] for _ in range(rng.randint(1, 9))]
        yield Table(rows, [rng.randint(0, 1) for _ in rows])


@pytest.mark.parametrize("intercept", [True, False])
def test_agrees_with_an_exact_oracle(intercept):
    seen = set()
    for table in small_tables(6 * int(os.environ.get("CONSISTENCY_TRIALS", "25"))):
        answer = consistency.separation(table.rows, table.y, intercept=intercept)
        assert diagnosis(answer) == oracle(table, intercept), (table, answer.reason)
        assert answer.separation.upper() in str(answer)
        seen |= {answer.separation, *answer.diverging.values()}
    assert seen == {"complete", "quasi-complete", "overlap", "+", "-", "either"}


def test_survives_scale_and_offset():
    rng = random.Random(1)
    for table in small_tables(60):
        units = [
            (Decimal(f"3e{rng.randint(-12, 9)}"), Decimal(f"-7e{rng.randint(-3, 12)}")) for _ in range(3)
        ]
        moved = [
            [x * scale + shift for x, (scale, shift) in zip(row, units, strict=False)] for row in table.rows
        ]
        assert diagnosis(consistency.separation(moved, table.y)) == oracle(table, True)


def test_speaks_of_levels_by_name():
    regions = ["east"] * 4 + ["north"] * 2 + ["west"] * 4
    rows = [
        {"region": region, "age": age}
        for region, age in zip(regions, [1, 2, 3, 4, 1, 9, 1, 2, 3, 4], strict=True)
    ]
    answer = consistency.separation(rows, [0, 1, 0, 1, 0, 0, 1, 0, 1, 0])
    assert diagnosis(answer) == ("quasi-complete", [4, 5], {"region=north": "-"}, [])
    assert "Every row with region = north has outcome 0" in str(answer)
    assert "Firth" in str(answer)


def test_a_design_matrix_may_bring_its_own_constant():
    X, y = [[1, 0], [1, 0], [1, 2], [1, 2]], [0, 1, 1, 1]
    assert diagnosis(consistency.separation(X, y)) == ("quasi-complete", [2, 3], {"c2": "+"}, ["c1"])
    assert diagnosis(consistency.separation(X, y, intercept=False)) == (
        "quasi-complete",
        [2, 3],
        {"c2": "+"},
        [],
    )


def test_more_columns_than_rows():
    X = np.random.default_rng(0).normal(size=(12, 3000))
    answer = consistency.separation(X, np.arange(12) % 2)
    assert (answer.separation, answer.aliased) == ("complete", [f"c{j}" for j in range(12, 3001)])


def test_digit_eight_against_the_rest():
    digits = pytest.importorskip("sklearn.datasets").load_digits()
    answer = consistency.separation(digits.data, digits.target == 8)
    assert answer.separation == "quasi-complete"
    assert answer.aliased == ["c1", "c33", "c40"]  # the pixels that are always blank
