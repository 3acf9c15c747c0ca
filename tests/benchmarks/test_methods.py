"""Baselines and generators against brute force and published values, in this process."""

import importlib.util
import sys
from itertools import combinations, product

import numpy as np
import pytest
from consistency_benchmarks import generators, methods, runner
from consistency_benchmarks.comparison import clash
from consistency_benchmarks.generators import Problem
from consistency_benchmarks.suite import Group, Inapplicable, Instance, Outcome, Suite
from oracles import Table, fewest_errors

XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([False, True, True, False])


def outcome(method, problem):
    for name in method.imports:
        pytest.importorskip(name)
    return method.run(method.prepare(problem) if method.prepare else problem, 20)


def small_tables():
    rng = np.random.default_rng(0)
    for _ in range(15):
        X = rng.permutation(list(product((0, 1), repeat=4)))[:11]
        yield X, rng.permutation(11) < rng.integers(2, 9)


def terms(X, widest=4):
    for term in product((0, 1, 2), repeat=X.shape[1]):
        if len(term) - term.count(2) <= widest:
            yield ((np.array(term) == X) | (np.array(term) == 2)).all(axis=1)


def fewest_terms(X, y):
    pure = {frozenset(np.flatnonzero(rows)) for rows in terms(X) if not rows[~y].any()}
    sizes = (
        k for k in range(len(y)) for chosen in combinations(pure, k) if len(set().union(*chosen)) == y.sum()
    )
    return next(sizes)


def test_the_plain_cnf_agrees_with_brute_force():
    for X, y in small_tables():
        k = fewest_terms(X, y)
        assert outcome(methods.RISING_CNF, Problem(X, y, "term-dnf", 0)) == Outcome("consistent", k, k)
        assert outcome(methods.PLAIN_CNF, Problem(X, y, f"{k - 1}-term-dnf", 0)).verdict == "inconsistent"


def test_the_column_loop_agrees_with_brute_force():
    seen = set()
    for (X, y), k in product(small_tables(), (1, 2, 3, 5)):
        rejected = np.any([rows & ~rows[y].any() for rows in terms(X, k)], axis=0)
        seen.add(verdict := "consistent" if rejected[~y].all() else "inconsistent")
        assert outcome(methods.NUMPY_LOOP, Problem(X, y, f"{k}-cnf", 0)).verdict == verdict
    assert len(seen) == 2


@pytest.mark.parametrize("method", [*methods.MINDS, methods.ESPRESSO], ids=lambda method: method.name)
def test_the_peers_count_terms(method, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "argv", sys.argv)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    for X, y in list(small_tables())[:3]:
        found, k = outcome(method, Problem(X, y, "term-dnf", 0)), fewest_terms(X, y)
        assert found.lower in (None, k) and k <= found.upper <= (found.lower or k + 1)


def test_categories_become_bits_and_numbers_are_declined():
    colors = [["red"], ["green"], ["blue"], [None], ["grey"]]
    assert outcome(methods.RISING_CNF, Problem(colors, [1, 0, 0, 1, 1], "term-dnf", 0)).upper == 1
    with pytest.raises(Inapplicable):
        outcome(methods.PLAIN_CNF, generators.planted_halfspace(0, 9, 2, concept_class="2-term-dnf"))


@pytest.mark.parametrize("method", [methods.CHECK, methods.SCIPY_LP, methods.PULP_LP], ids=lambda m: m.name)
def test_linear_programs(method):
    assert outcome(method, generators.planted_halfspace(0, 200, 4)).verdict == "consistent"
    assert outcome(method, Problem(*XOR, "halfspace", 0)).verdict == "inconsistent"


@pytest.mark.parametrize(
    "method", [methods.REPAIR, methods.BIG_M, methods.LOGISTIC], ids=lambda method: method.name
)
def test_one_outlier_is_one_error(method):
    y = np.arange(20) >= 10
    y[3] = True
    found = outcome(method, Problem(np.arange(20.0)[:, None] / 2, y, "halfspace", 0))
    assert (found.lower, found.upper) == (1, 1) or (found.lower is None and 1 <= found.upper <= 2)


@pytest.mark.parametrize("name", ["rc2", "cp-sat"])
def test_the_general_solvers_find_the_fewest_errors_of_a_rule(name, tmp_path):
    """In processes of their own, since OR-Tools cannot share one with highspy."""
    if name == "cp-sat" and not importlib.util.find_spec("ortools"):
        pytest.skip("needs OR-Tools")
    method, instances = next(m for m in methods.QUESTIONS["repair"] if m.name == name), []
    for spec in ("conjunction", "2-term-2-dnf"):
        parameters = {"rows": 12, "columns": 4, "terms": 2, "width": 2, "flips": 3, "concept_class": spec}
        instances.append(Instance(spec, generators.planted_dnf, parameters))
    for record in runner.complete(list(Suite("s", "", [Group("g", instances, [method])]).runs()), tmp_path):
        problem = generators.planted_dnf(0, **record.parameters)
        best = fewest_errors(Table(problem.X.tolist(), problem.y.tolist()), record.instance)
        assert (record.lower, record.upper) == (best, best)


@pytest.mark.parametrize("method", methods.QUESTIONS["separation"], ids=lambda method: method.name)
def test_generated_separations_are_as_named(method):
    for kind in ("complete", "quasi-complete", "overlap"):
        assert kind in outcome(method, generators.logistic(0, 400, 3, kind)).verdict.split(" or ")


def test_graphs_have_their_chromatic_numbers_and_a_cnf_always_fits():
    for k, verdict in ((4, "consistent"), (3, "inconsistent")):
        for problem in (generators.mycielski(0, 4, k), generators.planted_graph(0, 20, 4, 4, k)):
            found = [outcome(method, problem) for method in (methods.GRAPH_SAT, methods.PLAIN_CNF)]
            assert [answer.verdict for answer in found] == [verdict] * 2
            assert not clash(outcome(methods.IMPROPER, problem), Outcome("consistent"))


def test_balanced_labels_and_held_out_error():
    problem = generators.balanced_dnf(0, 2000, 10)
    assert abs(problem.held_out[1].mean() - 0.5) < 0.03
    for method in (methods.PROPER, methods.IMPROPER):
        assert outcome(method, problem).score()["error"] < 0.02


def test_the_generated_file_has_six_decimals_and_is_separable(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    problem = generators.halfspace_file(0, 50, 3)
    assert {len(cell.partition(".")[2]) for cell in problem.X.read_text().split()[1].split(",")[:3]} == {6}
    assert outcome(methods.COMMAND, problem).verdict == "consistent"
    assert outcome(methods.PANDAS_READ, problem).numbers == {"rows": 50}
