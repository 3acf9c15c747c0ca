import itertools
import json
import math

import numpy as np
import pytest
from scipy import stats

from consistency import InputError
from consistency.cli.main import run
from consistency.core.budget import Budget
from consistency.families import FAMILIES
from consistency.learning import bound, error_interval, sample_size, survival_length
from consistency.learning.members import cube, members
from consistency.learning.theorems import log_sauer, rounded_up


def test_published_values():
    assert sample_size("monotone-conjunction", 10, 0.1, 0.05) == 100
    assert sample_size("box", 2, 0.1, 0.05) == 176
    assert sample_size("3-term-dnf", 20, 0.1, 0.05) == 672
    assert sample_size("3-cnf", 20, 0.1, 0.05) == 63245
    assert bound(size=1024, epsilon=0.1, uniform=True).samples == 532
    assert bound(size=1024, epsilon=0.1, agnostic=True).samples == 2125
    assert sample_size("monotone-conjunction", 10, 0.1, agnostic=True) == 2125
    assert bound(size=1, samples=200, uniform=True).epsilon == pytest.approx(math.sqrt(math.log(40) / 400))
    assert 100 * survival_length(100, 0.1, 0.05) == 7700


@pytest.mark.parametrize(
    ("spec", "counts", "exact"),
    [
        ("conjunction", [4, 10, 28, 82], True),
        ("disjunction", [4, 10, 28, 82], True),
        ("monotone-conjunction", [2, 4, 8, 16], True),
        ("monotone-disjunction", [2, 4, 8, 16], True),
        ("parity", [4, 8, 16, 32], True),
        ("3-term-dnf", [4, 16, 246, 15358], False),
        ("3-cnf", [4, 16, 256, 43146], False),
        ("1-decision-list", [4, 14, 96, 1050], False),
    ],
)
def test_class_sizes_match_enumeration(spec, counts, exact):
    chosen = FAMILIES[spec]
    for d, count in enumerate(counts, 1):
        listed = members(chosen, cube(d), Budget())
        assert len(listed) == count
        assert math.log(count) <= chosen.log_size(d) + 1e-9
        assert not exact or math.log(count) == pytest.approx(chosen.log_size(d))
        for bits, rule in itertools.islice(listed.items(), 0, None, 1 + count // 50):
            assert rule.accepts(cube(d)).tolist() == [bool(bits >> i & 1) for i in range(2**d)]


@pytest.mark.parametrize(
    "spec", ["conjunction", "3-cnf", "5-term-dnf", "2-decision-list", "box", "halfspace"]
)
@pytest.mark.parametrize("kind", [{}, {"agnostic": True}, {"uniform": True}])
@pytest.mark.parametrize("d", [3, 10_000])
def test_the_two_directions_invert_each_other(spec, kind, d):
    n = bound(spec, d, epsilon=0.07, **kind).samples
    assert bound(spec, d, samples=n, **kind).epsilon <= 0.07 < bound(spec, d, samples=n - 1, **kind).epsilon


def test_the_vc_bound_meets_its_failure_probability_and_beats_the_closed_form():
    for v, epsilon in itertools.product([2, 11, 101], [0.5, 0.1, 0.01]):
        n = sample_size("halfspace", v - 1, epsilon)
        growth = sum(math.comb(2 * n, i) for i in range(v + 1))
        assert math.log2(2 * growth) - epsilon * n / 2 <= math.log2(0.05)
        assert n <= max(4 * math.log2(2 / 0.05), 8 * v * math.log2(13 / epsilon)) / epsilon


def test_sauer_is_never_below_the_binomial_sum():
    for v, m in itertools.product(range(1, 12), range(1, 30)):
        assert math.log(sum(math.comb(m, i) for i in range(v + 1))) <= log_sauer(v, m) + 1e-9


@pytest.mark.parametrize(("errors", "rows"), [(0, 1), (1, 1), (0, 86), (13, 192), (5000, 20000), (9, 10)])
def test_the_interval_is_scipys(errors, rows):
    expected = stats.binomtest(errors, rows).proportion_ci(0.99)
    assert error_interval(errors, rows, 0.01) == pytest.approx(tuple(expected), abs=1e-8)


def test_printing_never_rounds_a_bound_down():
    for value in np.random.default_rng(0).lognormal(0, 8, 300):
        assert value <= float(rounded_up(value)) <= value * 1.001


@pytest.mark.parametrize("given", ["--epsilon=0.1", "--samples=100", "--epsilon=1e-320"])
@pytest.mark.parametrize("spec", ["500000-cnf", "500000-decision-list", "900-dnf"])
def test_a_class_past_every_float_is_vacuous_in_valid_json(spec, given, capsys):
    arguments = ["bound", "--class", spec, "--features", "1000000", given]
    assert run([*arguments, "--json"]) == 0
    found = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert found["vacuous"] is True
    assert None in (found["samples"], found["epsilon"])
    assert run(arguments) == 0
    assert capsys.readouterr().out.startswith("VACUOUS")
    with pytest.raises(InputError, match="smaller k"):
        sample_size(spec, 10**6, 0.1)


def test_the_answer_names_its_theorem_and_assumptions(capsys):
    assert run(["bound", "--class", "rectangle", "--features", "2", "--epsilon", "0.1"]) == 0
    text = capsys.readouterr().out
    assert all(part in text for part in ("n = 176", "tightest-box", "ln(2d/δ)", "independent", "from a box"))
    assert bound("halfspace", 20, samples=100).vacuous
    assert bound("box", 2, epsilon=0.1, agnostic=True).theorem.name == "agnostic VC bound"


@pytest.mark.parametrize(
    "flags",
    [
        "--class box --features 2",
        "--class box --epsilon 0.1",
        "--class box --features 2 --epsilon 0.1 --samples 5",
        "--class box --features 0 --epsilon 0.1",
        "--class box --features 2 --epsilon nan",
        "--class box --features 2 --samples 0",
        "--class box --features 2 --samples 9 --delta 1",
        "--class boxx --features 2 --samples 9",
        "--class box --features 2 --size 4 --samples 9",
        "--size 0 --samples 9",
        "--size 2 --samples 9 --agnostic --uniform",
    ],
)
def test_bad_flags_are_input_errors(flags, capsys):
    assert run(["bound", *flags.split()]) == 2
    assert capsys.readouterr().err.startswith("Error: ")
