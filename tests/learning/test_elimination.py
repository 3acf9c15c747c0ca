import itertools

import numpy as np
import pytest

import consistency
from consistency import InputError
from consistency.core.rules import Dnf, Literal
from consistency.learning import eliminate, expand
from consistency.tables import as_sample
from consistency.verifier.classes import CLASSES

SPECS = ["conjunction", "disjunction", "monotone-conjunction", "monotone-disjunction"]
SPECS += ["0-cnf", "1-cnf", "2-cnf", "3-cnf", "2-dnf", "9-dnf"]


def cube(d):
    return np.array(list(itertools.product([0, 1], repeat=d)))


@pytest.mark.parametrize("k", [1, 2, 3, 4, 7])
def test_every_clause_that_the_positives_satisfy_is_kept(k):
    rng, d = np.random.default_rng(k), 6
    points = cube(d)
    clauses = {
        frozenset(zip(columns, signs, strict=True)): (points[:, columns] == signs).any(axis=1)
        for width in range(1, k + 1)
        for columns in itertools.combinations(range(d), width)
        for signs in itertools.product([0, 1], repeat=width)
    }
    for n in (3, 10, 40, 700, 3000):
        rows = rng.choice(len(points), n, p=rng.dirichlet(np.full(len(points), 0.1)))
        y = np.arange(n) % 3 > 0
        kept = {clause for clause, holds in clauses.items() if holds[rows[y]].all()}
        expected = np.all([np.ones(len(points), bool), *(clauses[clause] for clause in kept)], axis=0)
        found = eliminate(points[rows], y, f"{k}-cnf")
        assert (found.predict(points) == expected).all()
        assert found.size == sum(not any(clause - {x} in kept for x in clause) for clause in kept)
        assert found.wrong_rows == tuple(np.flatnonzero(expected[rows] != y))
        assert (eliminate(points[rows], ~y, f"{k}-dnf").predict(points) == ~expected).all()


@pytest.mark.parametrize("spec", SPECS)
def test_fitting_agrees_with_check_on_every_kind_of_column(spec):
    rng, seen = np.random.default_rng(1), set()
    kinds = [[0, 1], [0, 1, None], ["a", "b", "c"], ["a", "b", None], [1.5, 2, 7, 9], [2, 3, 5, None]]
    for _ in range(40):
        columns, n = [kinds[i] for i in rng.integers(len(kinds), size=2 if "9" in spec else 3)], 12
        n = int(rng.integers(2, n))
        X = [[column[rng.integers(len(column))] for column in columns] for _ in range(n)]
        sample = as_sample(X, rng.random(n) < rng.random())
        found = eliminate(sample, spec)
        seen.add(found.fits)
        assert found.fits == (consistency.check(sample, spec).verdict == "consistent")
        assert ((~~found.rule).accepts(sample) == found.rule.accepts(sample)).all()
        if spec.endswith(("cnf", "dnf")):
            assert CLASSES[spec].contains(found.rule, sample)
    assert seen == {True, False}


def test_more_literals_than_a_word_holds():
    rng, d = np.random.default_rng(0), 40
    X, points = (rng.random((n, d)) < 0.85 for n in (60, 300))
    y, expected = np.arange(60) < 45, np.ones(300, bool)
    for columns in map(list, itertools.combinations(range(d), 3)):
        expected &= np.isin(points[:, columns] @ [1, 2, 4], X[y][:, columns] @ [1, 2, 4])
    found = eliminate(np.vstack([X, ~X[:1]]), [*y, False], "3-cnf")
    assert (found.predict(points) == expected).all() and found.predict(X[y]).all()
    assert sum(1 for _ in found.parts()) == found.size == len(found.rule.clauses)


def test_a_graphs_sample_gives_at_most_one_zero():
    X = np.vstack([1 - np.eye(4, dtype=int), [[0, 0, 1, 1], [1, 0, 0, 1]]])
    found = eliminate(X, [1, 1, 1, 1, 0, 0], "3-cnf")
    assert found.fits
    assert (found.predict(cube(4)) == (cube(4).sum(axis=1) >= 3)).all()
    assert str(found).count("OR") == found.size == 6


def test_implied_values_and_thresholds_are_not_printed():
    X = [["red", 1], ["red", 4], ["blue", 2], ["green", 9], ["red", 9]]
    assert str(eliminate(X, [1, 1, 0, 0, 0], "conjunction")).split() == (
        "c1 = red AND c2 ≥ 1 AND c2 ≤ 4".split()  # noqa: SIM905
    )


def test_refusals():
    X = np.random.default_rng(0).integers(2, size=(60, 1025))
    with pytest.raises(InputError, match="512 MiB"):
        eliminate(X, X[:, 0], "3-cnf")
    with pytest.raises(InputError, match="Use 3-cnf"):
        eliminate(X, X[:, 0], "3-term-dnf")


def test_expansion_is_the_same_function():
    rng, points = np.random.default_rng(2), cube(6)
    for _ in range(10):
        terms = [rng.choice(6, 3, replace=False) for _ in range(3)]
        y = np.any([(points[:, term] == rng.integers(2, size=3)).all(axis=1) for term in terms], axis=0)
        expanded = expand(consistency.check(points, y, "3-term-dnf").hypothesis)
        assert (expanded.predict(points) == y).all()
        assert max(map(len, expanded.rule.clauses), default=0) <= 3
        dual = expand(consistency.check(points, ~y, "3-clause-cnf").hypothesis)
        assert (dual.predict(points) == ~y).all()


def test_expansion_spells_sets_of_values_as_single_literals():
    X = list(itertools.product(["a", "b", "c", "d", None], repeat=2))
    sample = as_sample(X, [0] * len(X))
    rule = Dnf(((Literal(0, "in", (0, 1)),), (Literal(1, "in", (1, 2), negated=True),)))
    for form, spec in [(rule, "2-cnf"), (~rule, "2-dnf")]:
        expanded = expand(consistency.Hypothesis.of(form, sample)).rule
        assert CLASSES[spec].contains(expanded, sample)
        assert (expanded.accepts(sample) == form.accepts(sample)).all()
