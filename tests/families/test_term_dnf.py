import random
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from oracles import finish, fits, graph_sample, labellings, planted_dnf, random_table

import consistency
from consistency.core.arrays import from_words
from consistency.core.budget import Budget
from consistency.core.errors import SolverFailure
from consistency.core.evidence import Refutation
from consistency.families.term_dnf import kernel
from consistency.families.term_dnf.core_problem import kernel as core_kernel
from consistency.families.term_dnf.core_problem import search as core_problem
from consistency.families.term_dnf.cover import Cover
from consistency.families.term_dnf.essential import set_essentials_aside
from consistency.families.term_dnf.lazy_sat import LazySat
from consistency.families.term_dnf.pairs import Pairs
from consistency.families.term_dnf.pricing import Pricing
from consistency.families.term_dnf.space import Space
from consistency.families.term_dnf.weights import CoveringLp
from consistency.strategies import solving
from consistency.tables import as_sample
from consistency.verifier.classes import CLASSES
from consistency.verifier.classes.narrow_dnf import has_narrow_term
from consistency.verifier.searches.heavy_terms import has_unlisted_term

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
GROTZSCH = list(nx.mycielski_graph(4).edges)


def by_sat_alone(sample, k, pin, use_pairs):
    space = Space(sample, Budget())
    cover, pairs = Cover(space), Pairs(space)
    if not use_pairs:
        pairs.among = lambda *_: np.zeros((0, 2), np.intp)
    clique = next(filter(None, pairs.cliques(lambda: cover.hardness, [])))[: min(pin, k)]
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


def pure_sets(positives, negatives):
    """Every set of positives whose tightest term accepts no negative."""
    size = positives.shape[1]
    subsets = [list(rows) for count in range(1, size + 1) for rows in combinations(range(size), count)]
    return [rows for rows in subsets if not (positives[:, rows].min(axis=1) <= negatives.T).all(axis=1).any()]


def mixed_spaces(seed, count, **shape):
    rng = random.Random(seed)
    for _ in range(count):
        table = random_table(rng, **shape)
        sample = as_sample(table.rows, table.y)
        if not solving.contradiction(sample) and 0 < sample.positives < len(sample):
            yield table, Space(sample, Budget())


def test_the_check_for_heavy_terms_misses_nothing():
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(300):
        positives, negatives = rng.integers(0, 3, (5, 7)), rng.integers(0, 3, (5, 6))
        weights, cap = rng.integers(0, 9, 7) * (rng.random(7) < 0.7), int(rng.integers(15))
        heavy = [rows for rows in pure_sets(positives, negatives) if weights[rows].sum() > cap]
        maximal = [rows for rows in heavy if not any(set(rows) < set(other) for other in heavy)]
        kept = [rows for rows in maximal if rng.random() < 0.8]
        listed = np.array([np.isin(range(7), rows) for rows in kept], bool).reshape(-1, 7)
        outcomes.append(has_unlisted_term(positives, negatives, weights, cap, listed, Budget()))
        assert outcomes[-1] == (kept != maximal)
    assert 50 < sum(outcomes) < 250


def test_pricing_finds_a_heavy_box_exactly_when_there_is_one():
    rng = np.random.default_rng(0)
    for _, space in mixed_spaces(0, 150, rows=(8, 12), columns=(2, 4)):
        weights = rng.integers(1, 9, len(space.positives))
        heaviest = max(weights[rows].sum() for rows in pure_sets(space.pos, space.neg))
        pricing = Pricing(space, np.arange(len(weights)), kernel)
        for cap in (heaviest - 1, heaviest):
            assert any(box is not None for box in pricing.exhaustive(weights, cap)) == (heaviest > cap)


def test_an_essential_prime_is_the_only_one_around_its_seed():
    found = 0
    for _, space in mixed_spaces(1, 150, rows=(8, 12), columns=(2, 4)):
        ranks, rows = space.pos, space.positives.tolist()
        pure = pure_sets(ranks, space.neg)
        for seed, box in zip(*set_essentials_aside(space), strict=True):
            inside = set(np.flatnonzero((box <= ranks.T).all(axis=1)).tolist())
            assert inside == {row for s in pure if rows.index(space.positives[seed]) in s for row in s}
            assert not space.wrongly_covered(box).any()
            found += 1
    assert found > 30


def test_an_and_of_ors_needs_every_prime():
    X = np.arange(2**9)[:, None] >> np.arange(9) & 1
    answer = consistency.minimize(X, X.reshape(-1, 3, 3).any(axis=2).all(axis=1), "term-dnf")
    assert (answer.lower, answer.upper) == (27, 27)


def by_core_problem(sample, k):
    weights = CoveringLp(Cover(Space(sample, Budget())), kernel)
    assert finish(weights.settle())
    return finish(core_problem.CoreProblem(weights, core_kernel).decide(k))


def test_the_core_problem_decides_colouring(monkeypatch):
    monkeypatch.setattr(core_problem, "_LEAST_CAP", 0)
    rng, outcomes = random.Random(0), []
    for _ in range(60):
        edges = [edge for edge in combinations(range(8), 2) if rng.random() < 0.45]
        colourings = product(range(3), repeat=8)
        colourable = any(all(colour[u] != colour[v] for u, v in edges) for colour in colourings)
        sample = as_sample(*graph_sample(8, edges))
        if (found := by_core_problem(sample, 3)) is not None:
            assert isinstance(found, list) == colourable
            outcomes.append(colourable)
            if not colourable:
                CLASSES["3-term-dnf"].check_refutation(sample.take(found.rows), found.evidence, Budget())
    assert 5 < sum(outcomes) < len(outcomes) - 5


def test_heavy_terms_refute_what_weights_cannot_and_no_more():
    sample = as_sample(*graph_sample(11, GROTZSCH))
    found = by_core_problem(sample, 3)
    rows, evidence = sample.take(found.rows), found.evidence
    CLASSES["3-term-dnf"].check_refutation(rows, evidence, Budget())
    sets = evidence["sets"]
    lies = [{"sets": [*sets[:i], sets[i][1:], *sets[i + 1 :]]} for i in range(len(sets))]
    lies += [
        {"most": evidence["most"] * 9 // 10},
        {"most": evidence["most"] * 2},
        {"tree": evidence["tree"][:-1]},
    ]
    for k, lie in [(4, {}), *((3, lie) for lie in lies)]:
        with pytest.raises(consistency.InvalidCertificate):
            CLASSES[f"{k}-term-dnf"].check_refutation(rows, evidence | lie, Budget())


def test_a_clique_witness_has_no_row_to_spare():
    X = np.arange(2**6)[:, None] >> np.arange(6) & 1
    y = X.reshape(-1, 2, 3).any(axis=2).all(axis=1)
    rows = consistency.check(X, y, "4-term-dnf").witness_rows
    for left_out in rows:
        rest = [row for row in rows if row != left_out]
        assert consistency.check(X[rest], y[rest], "4-term-dnf").verdict == "consistent"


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
    found = finish(CoveringLp(Cover(Space(sample, Budget())), kernel).refute(2))
    CLASSES["2-term-dnf"].check_refutation(sample.take(found.rows), found.evidence, Budget())
    with pytest.raises(consistency.InvalidCertificate):
        CLASSES["3-term-dnf"].check_refutation(sample.take(found.rows), found.evidence, Budget())
    assert finish(CoveringLp(Cover(Space(sample, Budget())), kernel).refute(3)) is None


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
    answer = consistency.check(*graph_sample(11, GROTZSCH), "3-term-dnf", sat_solver=solver)
    assert answer.certificate.evidence["refutation"]["kind"] == "sat"
    assert answer.witness_rows == list(range(31))


def test_a_repeatable_budget_gives_the_same_rules():
    from consistency.questions.smallest import minima

    rng = random.Random(0)
    sample = as_sample(*graph_sample(60, [e for e in combinations(range(60), 2) if rng.random() < 0.5]))
    runs = [list(minima(sample, "term-dnf", Budget(end=0.5, repeatable=True))) for _ in range(2)]
    assert [str(answer) for answer in runs[0]] == [str(answer) for answer in runs[1]]
    assert runs[0][-1].lower < runs[0][-1].upper


def test_the_other_searches_go_on_when_the_sat_solver_fails(monkeypatch):
    def fail(*_):
        raise SolverFailure("the proof is too long")
        yield

    monkeypatch.setattr(LazySat, "run", fail)
    answer = consistency.minimize(*graph_sample(5, nx.cycle_graph(5).edges), "term-dnf")
    assert (answer.lower, answer.upper, answer.certificate.evidence["refutation"]["kind"]) == (
        3,
        3,
        "weights",
    )


@pytest.mark.parametrize("compare", [np.greater_equal, np.less_equal])
def test_the_table_of_literals_agrees_with_comparing_each(compare):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.random(700).round(4), rng.integers(4, size=700)])
    space = Space(as_sample(X, rng.random(700) < 0.5), Budget())
    assert space.rank_counts.max() > 150 > 10 > space.rank_counts.min()
    expected = compare(space.neg[space.chain_of], space.rank_of[:, None])
    assert (from_words(space.table(space.neg, compare), len(space.negatives)) == expected).all()
