import itertools
import math
from dataclasses import dataclass, replace

import numpy as np
import pytest

import consistency
from consistency import InputError
from consistency.core.budget import Budget
from consistency.families import FAMILIES
from consistency.learning import (
    Conservative,
    Elimination,
    Halving,
    Perceptron,
    coins,
    consistency_to_pac,
    mistake_bound_to_consistency,
    mistake_bound_to_pac,
    planted_oracle,
    run_online,
    table_oracle,
    unit_cube,
)
from consistency.learning.members import cube, members

ELIMINATED = ["monotone-conjunction", "monotone-disjunction", "conjunction", "disjunction"]
ELIMINATED += ["0-cnf", "1-dnf", "2-cnf", "2-dnf", "5-cnf"]


def against_an_adversary(learner, X, y):
    """Always show a row that the learner gets wrong, and of those the one that teaches it least."""

    def wrong(state):
        return [i for i in range(len(X)) if state.predict(X[i]) != y[i]]

    mistakes = 0
    while rows := wrong(learner):
        learner = max((learner.update(X[i], y[i]) for i in rows), key=lambda state: len(wrong(state)))
        mistakes += 1
        assert mistakes < 500
    return mistakes


@pytest.mark.parametrize(
    ("kind", "spec"),
    [(Elimination, spec) for spec in ELIMINATED]
    + [(Halving, spec) for spec in ("conjunction", "2-term-dnf", "parity", "1-decision-list")],
)
def test_mistake_bounds_hold_against_an_adversary(kind, spec):
    table, learner = cube(3), kind.start(spec, 3)
    rules = list(members(FAMILIES[spec], table, Budget()).values())
    for rule in rules[:: 1 + len(rules) // 20]:
        assert against_an_adversary(learner, table.cells, rule.accepts(table)) <= learner.mistake_bound


def test_the_bounds_of_elimination_are_reached():
    rows = [(x, True) for x in np.vstack([np.ones(6), 1 - np.eye(6)])]
    for spec, most in [("monotone-conjunction", 6), ("conjunction", 7)]:
        learner = Elimination.start(spec, 6)
        assert run_online(learner, rows).mistakes == learner.mistake_bound == most
    assert Elimination.start("3-cnf", 6).mistake_bound == math.comb(6, 3) * 8


def test_halving_over_any_functions():
    learner = Halving.over([lambda x, t=t: x >= t for t in range(32)])
    worst = max(against_an_adversary(learner, range(32), np.arange(32) >= t) for t in (0, 11, 31))
    assert worst == learner.mistake_bound == 5


@pytest.mark.parametrize("affine", [False, True])
def test_the_perceptron_keeps_to_its_margin_bound(affine):
    rng = np.random.default_rng(0)
    for _ in range(5):
        X = rng.uniform(-1, 1, (16, 3)).round(2)
        points, w = np.column_stack([X, np.full(len(X), affine)]), rng.normal(size=4) * [1, 1, 1, affine]
        distance = points @ w / np.linalg.norm(w)
        far = np.abs(distance) > 0.15
        learner = Perceptron.start(3, affine, radius=np.linalg.norm(points, axis=1).max(), margin=0.15)
        assert against_an_adversary(learner, X[far], distance[far] > 0) <= learner.mistake_bound
    tight = Perceptron.start(4, False, radius=1, margin=0.5)
    assert run_online(tight, [(x, True) for x in np.eye(4)]).mistakes == tight.mistake_bound == 4


def test_the_perceptron_is_exact_and_takes_no_side_on_its_boundary():
    learner = Perceptron.start(3, affine=False).update([1, 1, -1], True)
    assert learner.predict([0.1, 0.2, 0.3]) is None


@dataclass(frozen=True)
class Counting:
    seen: int = 0
    mistake_bound = None
    proper = False

    def predict(self, x):
        return True

    def update(self, x, y):
        return replace(self, seen=self.seen + 1)


def test_the_wrapper_passes_on_only_mistakes():
    examples = [(0, y) for y in (1, 1, 0, 1, -1)]
    assert run_online(Counting(), examples).learner.seen == 5
    wrapped, mistakes = run_online(Conservative(Counting()), examples)
    assert wrapped.learner.seen == mistakes == 2


@pytest.mark.parametrize("spec", ELIMINATED)
def test_cycling_agrees_with_check(spec):
    rng, verdicts = np.random.default_rng(3), set()
    for _ in range(40):
        X = rng.integers(2, size=(rng.integers(1, 14), 4))
        y = rng.random(len(X)) < rng.random()
        found = mistake_bound_to_consistency(Elimination.start(spec, 4), zip(X, y, strict=True))
        assert found.verdict == consistency.check(X, y, spec).verdict
        assert found.fits == all(found.learner.predict(x) == label for x, label in zip(X, y, strict=True))
        verdicts.add(found.verdict)
    assert verdicts == {"consistent", "inconsistent"}


@pytest.mark.parametrize("spec", ["halfspace", "homogeneous-halfspace"])
def test_the_perceptron_says_yes_or_unknown(spec):
    rng, verdicts = np.random.default_rng(4), set()
    for _ in range(30):
        X, y = rng.integers(-1, 2, size=(5, 2)), rng.random(5) < 0.5
        found = mistake_bound_to_consistency(Perceptron.start(2, spec == "halfspace"), zip(X, y, strict=True))
        fits = consistency.check(X, y, spec).verdict == "consistent"
        assert found.verdict == ("consistent" if fits else "unknown")
        verdicts.add(fits)
    assert verdicts == {True, False}


def test_an_improper_learners_clean_pass_proves_nothing_about_its_class():
    X, verdicts = cube(3).cells, set()
    for y in itertools.product([False, True], repeat=4):
        rows = X[[1, 2, 4, 7]]
        found = mistake_bound_to_consistency(Halving.start("conjunction", 3), zip(rows, y, strict=True))
        if found.verdict == "inconsistent":
            assert consistency.check(rows, y, "conjunction").verdict == "inconsistent"
        verdicts.add(found.verdict)
    assert verdicts == {"unknown", "inconsistent"}


def test_mistake_m_plus_one_ends_a_learner_that_never_settles():
    learner = Perceptron.start(1, radius=2, margin=0.5)
    found = mistake_bound_to_consistency(learner, [([1], True), ([1], False)])
    assert (found.verdict, found.mistakes) == ("inconsistent", 18)


def test_survival_needs_consecutive_fresh_examples():
    learner, s = Elimination.start("monotone-conjunction", 2), math.ceil(math.log(2 / 0.05) / 0.1)
    right = [([1, 1], True)]
    found = mistake_bound_to_pac(learner, right * (s - 1) + [([0, 1], True)] + right * 100, 0.1)
    assert (found.examples, found.most_examples) == (2 * s, 2 * s)
    assert mistake_bound_to_pac(learner, [([0, 1], True), ([1, 0], True)], 0.1).examples == 2
    only = Halving.over([lambda x: True])
    assert mistake_bound_to_pac(only, [], 0.1).hypothesis is only
    assert mistake_bound_to_pac(only, [(0, False)], 0.1, realisable=False).hypothesis is None


def test_labels_from_outside_the_class_are_reported():
    learner = Elimination.start("conjunction", 2)
    assert (
        mistake_bound_to_pac(learner, table_oracle("example:xor"), 0.1, realisable=False).hypothesis is None
    )
    found = consistency_to_pac("conjunction", 2, table_oracle("example:xor"), 0.1)
    assert found.hypothesis is None
    assert "no conjunction fits" in found.reason


@pytest.mark.parametrize(
    ("spec", "distribution", "concept", "n"),
    [
        ("monotone-conjunction", coins([0.7] * 10), lambda X: X[:, :2].all(axis=1), 100),
        ("box", unit_cube(2), lambda X: (abs(X - 0.5) < 0.3).all(axis=1), 176),
    ],
)
def test_consistency_gives_a_pac_learner(spec, distribution, concept, n):
    fresh = distribution(np.random.default_rng(99), 5000)
    found = consistency_to_pac(spec, fresh.shape[1], planted_oracle(concept, distribution), 0.1)
    assert found.examples == n
    assert (found.hypothesis.predict(fresh) != concept(fresh)).mean() <= 0.1
    oracle = planted_oracle(concept, distribution)
    own = consistency_to_pac(spec, fresh.shape[1], oracle, 0.1, solve=lambda X, y: X.shape)
    assert own.hypothesis == (n, fresh.shape[1])


def test_noise_flips_its_share_of_labels():
    oracle = planted_oracle(lambda X: X[:, 0], coins([0.5]), noise=0.2, seed=1)
    assert np.mean([x[0] != y for x, y in itertools.islice(oracle, 5000)]) == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: consistency_to_pac("conjunction", 1, [([1], 1)], 0.1), "ran out after 1"),
        (lambda: consistency_to_pac("conjunction", 2, table_oracle("example:rectangle"), 0.1), "Boolean"),
        (lambda: consistency_to_pac("3-cnf", 500, [], 0.1), "limit"),
        (lambda: mistake_bound_to_pac(Perceptron.start(2), [], 0.1), "radius"),
        (lambda: run_online(Perceptron.start(1), [([1], "no")]), "label"),
        (lambda: Perceptron.start(1).predict([math.nan]), "finite"),
        (lambda: Perceptron.start(2).predict([1]), "2 numbers"),
        (lambda: Elimination.start("9-cnf", 100), "limit"),
        (lambda: Halving.start("halfspace", 2), "cannot be listed"),
        (lambda: Halving.start("3-cnf", 6), "over 200,000"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()
