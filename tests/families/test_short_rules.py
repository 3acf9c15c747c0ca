"""Rules of k tests, and lists of one step or of single literals, against independent answers."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest
from oracles import Table, fewest_errors, random_table
from pysat.examples.rc2 import RC2
from pysat.formula import WCNF

import consistency
from consistency.core.budget import Budget
from consistency.core.certificate import Certificate, describe
from consistency.core.errors import InvalidCertificate, OutOfTime
from consistency.verifier import check_certificate
from consistency.verifier.classes import CLASSES

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
WEIGHTS = [None, [1, 2, 5], [Fraction(1, 3), 7, 2**40], [10**25 + 1, 10**25, 3], range(1, 10**6, 9973)]


def search_of(spec, smaller=()):
    name = {"1-step-list": "ranges", "1-decision-list": "prefixes"}.get(spec, "tests")
    return {"search": name, "smaller": list(map(hex, smaller))}


def check_exactly(sample, spec, best, smaller=()):
    """The verifier's own search accepts the optimum, and refuses one more."""
    if best:
        CLASSES[spec].check_bound(sample, sample.costs, best, search_of(spec, smaller), Budget())
    raised = [max(bound, best + 1) for bound in smaller]
    with pytest.raises(InvalidCertificate, match="errs less"):
        CLASSES[spec].check_bound(sample, sample.costs, best + 1, search_of(spec, raised), Budget())


@pytest.mark.parametrize("family", ["test-dnf", "test-cnf"])
@pytest.mark.parametrize("weights", WEIGHTS, ids=range(len(WEIGHTS)))
def test_the_search_and_the_verifier_agree_with_brute_force(family, weights):
    for trial in range(6):
        rng = random.Random(f"{family}{weights}{trial}")
        table = random_table(rng, rows=(9, 14), columns=(2, 4))
        own = weights and [rng.choice(weights) for _ in table.y]
        sample = consistency.as_sample(table.rows, table.y, weight=own, positive=1, header=False)
        optima = [int(fewest_errors(table, f"{k}-{family}", own) / sample.unit) for k in range(5)]
        for k, best in enumerate(optima):
            check_exactly(sample, f"{k}-{family}", best, optima[:k])
        k = rng.randint(1, 4)
        found = consistency.repair(sample, f"{k}-{family}")
        assert found.lower == found.upper == sample.amount(optima[k]), table


def mixed_table(seed, rows, levels):
    rng = random.Random(seed)
    words = [f"v{i}" for i in range(levels)]
    cells = [
        [rng.choice(words), rng.choice([*words[:4], None]), rng.choice([*range(6), None]), rng.randint(0, 1)]
        for _ in range(rows)
    ]
    return Table(cells, [int(((row[2] or 0) > 2 and row[0] < "v5") != (rng.random() < 0.3)) for row in cells])


@pytest.mark.parametrize("seed", range(4))
def test_the_optimum_is_that_of_a_maxsat_solver_with_a_set_of_many_values(seed, tmp_path):
    table, optima = mixed_table(seed, 50, 9), []
    weights = [1 + (seed % 2) * (row % 3) for row in range(50)]
    sample = consistency.as_sample(table.rows, table.y, weight=weights, header=False)
    for k in range(4):
        consistency.export(sample, f"{k}-test-dnf", output=tmp_path / "p.wcnf")
        with RC2(WCNF(from_file=str(tmp_path / "p.wcnf")), solver="g4", adapt=True, exhaust=True) as solver:
            solver.compute()
            best = solver.cost
        found = consistency.repair(sample, f"{k}-test-dnf")
        assert (found.lower, found.upper) == (best, best)
        check_exactly(sample, f"{k}-test-dnf", best, optima)
        optima.append(best)


@pytest.mark.parametrize("seed", range(3))
def test_a_planted_rule_is_found_by_the_verifier_among_many_words_of_rows(seed):
    rng = np.random.default_rng(seed)
    X = {
        "a": rng.integers(50, size=1500),
        "b": rng.normal(size=1500).round(1),
        "c": rng.integers(12, size=1500),
    }
    y = (X["a"] > 30) & (X["c"] % 3 == 0) | (X["b"] > 0.5) & (X["c"] < 5)
    sample = consistency.as_sample(X, y ^ (np.arange(1500) < 20), categorical="c")
    optima = [consistency.repair(sample, f"{k}-test-dnf").lower for k in range(5)]
    assert optima[4] <= 20 < optima[3]
    check_exactly(sample, "4-test-dnf", optima[4], optima[:4])
    shortest = consistency.minimize(sample, "test-dnf", max_errors=20)
    assert (shortest.lower, shortest.upper) == (4, 4)


@pytest.mark.parametrize("spec", ["1-step-list", "1-decision-list"])
@pytest.mark.parametrize("weights", WEIGHTS, ids=range(len(WEIGHTS)))
def test_the_lists_agree_with_brute_force(spec, weights):
    for trial in range(12):
        rng = random.Random(f"{spec}{weights}{trial}")
        table = random_table(rng, rows=(8, 11), columns=(2, 3))
        if len(set(table.y)) == 2:
            own = weights and [rng.choice(weights) for _ in table.y]
            sample = consistency.as_sample(table.rows, table.y, weight=own, header=False)
            best, found = fewest_errors(table, spec, own), consistency.repair(sample, spec)
            assert (found.lower, found.upper) == (best, best), table
            check_exactly(sample, spec, int(best / sample.unit))


@pytest.mark.parametrize(
    "forge",
    [
        lambda smaller: [hex(int(bound, 16) + 1) for bound in smaller],
        lambda smaller: smaller[:-1],
        lambda smaller: [*smaller[:-1], "0x0"],
        lambda smaller: [*smaller[:-1], "-0x1"],
        lambda smaller: [smaller[0]] * len(smaller),
        lambda smaller: None,
    ],
)
def test_the_bounds_for_fewer_tests_are_checked_too(forge):
    three = consistency.repair("example:monk-1", "3-test-dnf").certificate
    evidence = three.evidence | {"smaller": forge(three.evidence["smaller"])}
    with pytest.raises(InvalidCertificate):
        consistency.verify(Certificate(three.claim, three.data, evidence), "example:monk-1")


def test_the_shortest_rule_of_a_known_concept():
    found = consistency.minimize("example:monk-3", "test-dnf")
    assert (found.lower, found.upper) == (4, 4)
    assert consistency.verify(found.certificate, "example:monk-3").lower == 4
    assert consistency.minimize("example:monk-1", "test-dnf").upper == 7


def bound_on(sample, spec, lower, **evidence):
    return Certificate(
        {"question": "repair", "class": spec, "lower": lower, "upper": None}, describe(sample), evidence
    )


def budget_of(checks):
    """A budget that is stopped after so many checks. A loop that never checks it would finish."""
    count = itertools.count()
    budget = Budget().apart(lambda: next(count) >= checks and budget.stop())
    return budget


def test_long_loops_of_the_checkers_heed_the_time_limit():
    rows = np.arange(4000)
    alternating = consistency.as_sample({"x": rows + 0.5}, rows % 2)
    pairs = consistency.as_sample(
        {"pair": [f"p{i}" for i in rows // 2], "x": rows % 2 ^ rows // 2 % 2}, rows % 2
    )
    for sample, certificate in (
        (alternating, bound_on(alternating, "1-decision-list", 1, search="prefixes")),
        (pairs, bound_on(pairs, "1-test-dnf", 1, search="tests", smaller=["0x1"])),
    ):
        with pytest.raises(OutOfTime):
            check_certificate(certificate, sample, budget_of(200))
