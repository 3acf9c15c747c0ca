import random
from itertools import combinations

import numpy as np
import pytest
from oracles import finish, fits, graph_sample, labellings, planted_dnf, random_table

import consistency
from consistency.core.budget import Budget
from consistency.core.evidence import Refutation
from consistency.families.shared import solving
from consistency.families.term_dnf.cover import Cover
from consistency.families.term_dnf.heavy_sets import heavy_sets
from consistency.families.term_dnf.lazy_sat import LazySat
from consistency.families.term_dnf.pairs import Pairs
from consistency.families.term_dnf.space import Space
from consistency.families.term_dnf.weights import Weights
from consistency.tables import as_sample
from consistency.verifier.classes import CLASSES
from consistency.verifier.classes.narrow_dnf import has_narrow_term
from consistency.verifier.classes.term_dnf import _has_heavy_term

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def by_sat_alone(sample, k, pin, use_pairs):
    space = Space(sample, Budget())
    cover, pairs = Cover(space), Pairs(space)
    if not use_pairs:
        pairs.among = lambda *_: np.zeros((0, 2), np.intp)
    clique = next(filter(None, pairs.cliques(lambda: cover.hardness)))[: min(pin, k)]
    return finish(LazySat(k, clique, cover, pairs).run())


@pytest.mark.parametrize(("pin", "use_pairs"), [(1, False), (1, True), (3, True)])
def test_the_encoding_is_satisfiable_exactly_when_a_dnf_fits(pin, use_pairs):
    rng, refuted = random.Random(pin), 0
    for _ in range(150):
        table = random_table(rng, rows=(7, 11), columns=(2, 4))
        sample, k = as_sample(table.rows, table.y), rng.randint(1, 3)
        if solving.contradiction(sample) or sample.positives in (0, len(sample)):
            continue
        found = by_sat_alone(sample, k, pin, use_pairs)
        assert isinstance(found, Refutation) != fits(table, f"{k}-term-dnf"), table
        if isinstance(found, Refutation):
            CLASSES[f"{k}-term-dnf"].check_refutation(sample.take(found.rows), found.evidence, Budget())
            refuted += 1
    assert refuted > 10


def test_heavy_sets_miss_nothing():
    rng = np.random.default_rng(0)
    for _ in range(150):
        positives, negatives, weights = (
            rng.integers(0, 3, (5, 7)),
            rng.integers(0, 2, (5, 6)),
            rng.integers(0, 9, 7),
        )
        subsets = [list(rows) for size in range(1, 8) for rows in combinations(range(7), size)]
        pure = [
            rows for rows in subsets if not (positives[:, rows].min(axis=1) <= negatives.T).all(axis=1).any()
        ]
        heaviest = max((weights[rows].sum() for rows in pure), default=0)
        for cap in range(max(0, heaviest - 1), heaviest + 1):
            found = any(heavy_sets(positives, negatives, weights, cap, Budget()))
            assert found == _has_heavy_term(positives, negatives, weights, cap, Budget()) == (heaviest > cap)


def test_the_check_for_narrow_terms_misses_nothing():
    rng = np.random.default_rng(0)
    for _ in range(300):
        row, others, k = rng.integers(0, 3, 7), rng.integers(0, 4, (7, rng.integers(9))), int(rng.integers(5))
        rejects = others < row[:, None]
        expected = any(rejects[list(chosen)].any(axis=0).all() for chosen in combinations(range(7), k))
        assert has_narrow_term(row, others, k, Budget()) == expected


def test_weights_prove_the_fractional_bound():
    """A five-cycle has no triangle, but fractional chromatic number 5/2."""
    sample = as_sample(*graph_sample(5, [(i, (i + 1) % 5) for i in range(5)]))
    found = finish(Weights(Cover(Space(sample, Budget()))).refute(2))
    CLASSES["2-term-dnf"].check_refutation(sample.take(found.rows), found.evidence, Budget())
    with pytest.raises(consistency.InvalidCertificate):
        CLASSES["3-term-dnf"].check_refutation(sample.take(found.rows), found.evidence, Budget())
    assert finish(Weights(Cover(Space(sample, Budget()))).refute(3)) is None


def test_every_function_of_three_bits():
    table = random_table(random.Random(0))
    table.rows = [[i & 1, i >> 1 & 1, i >> 2] for i in range(8)]
    members = labellings(table, "3-term-dnf")
    assert len(members) == 246
    for bits in range(1, 255):
        sample = as_sample(table.rows, [bits >> i & 1 for i in range(8)])
        assert isinstance(by_sat_alone(sample, 3, 1, False), Refutation) != (bits in members)


@pytest.mark.parametrize(
    ("example", "terms"), [("tic-tac-toe", 8), ("monk-1", 4), ("monk-2", 15), ("xor", 2), ("rectangle", 1)]
)
def test_known_smallest_sizes(example, terms):
    answer = consistency.minimize(f"example:{example}", "term-dnf")
    assert (answer.lower, answer.upper) == (terms, terms)


def test_a_large_noisy_table_is_refuted_by_a_few_rows():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60_000, 3)), rng.integers(0, 2, 60_000)
    rows = consistency.check(X, y, "2-term-dnf").witness_rows
    assert consistency.check(X[rows], y[rows], "2-term-dnf").verdict == "inconsistent"


def test_a_planted_rule_is_found_and_noise_is_refuted():
    X, y = planted_dnf(0, 3000, 30, 4, 4)
    rule = consistency.check(X, y, "4-term-dnf").hypothesis.rule
    assert sorted(map(len, rule.terms)) == [4, 4, 4, 4]
    y[:3] ^= True
    assert set(consistency.check(X, y, "4-term-dnf").witness_rows) & {0, 1, 2}


@pytest.mark.parametrize("solver", [None, "glucose4", "kissat", "maplesat"])
def test_any_sat_solver_ends_in_a_checked_proof(solver):
    """The Grötzsch graph has no triangle and fractional chromatic number 29/10, so only SAT refutes 3."""
    cycle = [(i, (i + 1) % 5) for i in range(5)]
    copies = [(5 + i, (i + step) % 5) for i in range(5) for step in (-1, 1)]
    hub = [(5 + i, 10) for i in range(5)]
    answer = consistency.check(*graph_sample(11, cycle + copies + hub), "3-term-dnf", sat_solver=solver)
    assert answer.certificate.evidence["refutation"]["kind"] == "sat"
    assert answer.witness_rows == list(range(31))


def test_a_repeatable_budget_gives_the_same_rules():
    from consistency.questions.minimize import minima

    rng = random.Random(0)
    sample = as_sample(*graph_sample(60, [e for e in combinations(range(60), 2) if rng.random() < 0.5]))
    runs = [list(minima(sample, "term-dnf", Budget(end=0.5, repeatable=True))) for _ in range(2)]
    assert [str(answer) for answer in runs[0]] == [str(answer) for answer in runs[1]]
    assert runs[0][-1].lower < runs[0][-1].upper
