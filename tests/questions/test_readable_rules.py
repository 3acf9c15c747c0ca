"""Rules as a person would write them, and rules that only memorise."""

import math

import numpy as np
import pytest

import consistency

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("spec", ["conjunction", "disjunction", "2-dnf", "2-clause-cnf", "2-term-2-dnf"])
@pytest.mark.parametrize(
    ("cells", "y", "text"),
    [
        ([0, 4865, 5013, 9000], [0, 0, 1, 1], "x ≥ 5000"),
        ([7, 49995, 50000, 61000], [1, 1, 0, 0], "x < 50000"),
        ([7, 50000, 50003, 61000], [1, 1, 0, 0], "x ≤ 50000"),
        ([0.31, 0.44, 0.52, 0.9], [0, 0, 1, 1], "x ≥ 0.5"),
        ([30, 45, 46, None], [1, 1, 0, 0], "x ≤ 45"),
    ],
)
def test_the_roundest_threshold(spec, cells, y, text):
    assert str(consistency.check({"x": cells}, y, spec).hypothesis) == text


@pytest.mark.parametrize("spec", ["conjunction", "2-term-dnf", "2-dnf", "2-cnf", "2-decision-list"])
def test_missing_cells_get_a_branch_only_if_a_row_needs_it(spec):
    X = {"hours": [30, 45, 46, 60, 20, None], "member": ["yes"] * 4 + ["no"] * 2}
    assert "missing" not in str(consistency.check(X, [1, 1, 0, 0, 0, 0], spec).hypothesis)
    needed = consistency.check({"hours": X["hours"]}, [1, 1, 0, 0, 1, 1], spec).hypothesis
    assert needed.predict({"hours": [None, 50]}).tolist() == [1, 0]


def test_each_term_says_how_it_does():
    answer = consistency.repair({"x": [1, 2, 2, 2, 5, 6]}, [0, 1, 1, 0, 0, 0], "conjunction")
    assert "right on 2 of 3 rows" in str(answer)


@pytest.mark.parametrize("rows", [49, 50, 80])
def test_memorising_follows_the_count_of_bits(rows):
    rng = np.random.default_rng(rows)
    x = rng.permutation(rows)
    for y in (x >= 20, rng.random(rows) < 0.5):
        answer = consistency.check({"x": x}, y, "2-dnf")
        literals = sum(map(len, answer.hypothesis.rule.terms))
        longer = literals * math.log2(2 * (rows - 1)) > math.log2(math.comb(rows, int(y.sum())))
        assert longer == (literals > 1)
        assert answer.memorising == answer.as_json()["memorising"] == (longer and rows >= 50)
        assert ("memoris" in str(answer)) == answer.memorising


def test_a_long_rule_is_folded_only_on_the_screen():
    towns = [f"town{i}" for i in range(60)]
    answer = consistency.check({"town": towns * 2}, [1, 0] * 60, "conjunction")
    assert "24 more}" in str(answer) and str(answer.hypothesis).count("town") == 31
    answer = consistency.check({"x": np.arange(100) * 1.5}, [1, 0] * 50, "2-dnf")
    assert "and 40 more terms" in str(answer) and str(answer.hypothesis).count("OR") == 49
