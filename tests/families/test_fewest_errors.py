"""Each search for the fewest errors on its own, against brute force or a planted rule."""

import itertools
import os
import random
from contextlib import closing
from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from consistency_benchmarks.generators import planted_policy
from oracles import Table, fewest_errors, fits, graph_sample, random_table

import consistency
from consistency import InvalidCertificate
from consistency.core.budget import Budget
from consistency.core.evidence import Refutation
from consistency.core.kernels import Loader
from consistency.core.rules import Dnf, Literal
from consistency.core.words import Words, rounded_down
from consistency.families import FAMILIES
from consistency.families.narrow_dnf.search import cover
from consistency.families.small_dnf.set_cover import by_set_cover
from consistency.search import background
from consistency.search.exhaustive import ranges
from consistency.search.forcing import packing
from consistency.search.local_search import stages
from consistency.search.progress import Lower, Progress
from consistency.strategies.repair import bounds, by_conflicts
from consistency.tables import as_sample
from consistency.verifier.classes import CLASSES

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TRIALS = int(os.environ.get("CONSISTENCY_TRIALS", "25"))
BY_RANGES = ["conjunction", "disjunction", "monotone-conjunction", "monotone-disjunction", "box"]
BY_RANGES += ["0-term-dnf", "1-term-dnf", "2-term-dnf", "3-clause-cnf"]
BY_COVERS = ["0-term-2-dnf", "1-term-0-dnf", "1-term-2-dnf", "1-clause-3-cnf", "2-term-0-dnf", "2-term-1-dnf"]
BY_COVERS += ["2-term-2-dnf", "3-clause-2-cnf", "2-term-3-dnf"]
WEIGHTS = [
    lambda rng: 1,
    lambda rng: rng.randint(1, 9),
    lambda rng: rng.random(),
    lambda rng: rng.choice([1, 3, 10**20, 10**20 + 1]),
]


@pytest.fixture(autouse=True)
def loaded_kernels(monkeypatch):
    monkeypatch.setattr(background, "_WARM_UP_SECONDS", 0)
    for loader in [Loader.of(module.KERNEL) for module in (ranges, stages, packing)]:
        loader.module(Budget())


def weighted_tables(spec):
    for trial in range(TRIALS):
        rng = random.Random(f"{spec} {trial}")
        table = random_table(rng, spec, rows=(4, 11), columns=(2, 4))
        yield table, [WEIGHTS[trial % len(WEIGHTS)](rng) for _ in table.y]


def exact(weights):
    return [Fraction(str(weight)) for weight in weights]


@pytest.mark.parametrize("spec", BY_RANGES + BY_COVERS)
def test_the_exact_searches_alone_agree_with_brute_force(spec, monkeypatch):
    family = type(FAMILIES[spec])
    honest = family.approximate
    monkeypatch.setattr(family, "approximate", lambda *given: itertools.islice(honest(*given), 1))
    monkeypatch.setattr(bounds, "by_conflicts", lambda *_: iter([]))
    for table, weights in weighted_tables(spec):
        answer = consistency.repair(table.rows, table.y, spec, weight=weights)
        best = fewest_errors(table, spec, exact(weights))
        assert (answer.lower, answer.upper) == (best, best), (table, weights, answer.reason)


@pytest.mark.parametrize(
    ("spec", "search"), [*((s, "ranges") for s in BY_RANGES), *((s, "covers") for s in BY_COVERS)]
)
def test_the_verifier_accepts_the_optimum_and_not_a_unit_more(spec, search):
    for table, weights in weighted_tables(spec):
        sample = as_sample(table.rows, table.y, weight=weights)
        best = int(fewest_errors(table, spec, exact(weights)) / sample.unit)
        if best:
            CLASSES[spec].check_bound(sample, sample.costs, best, {"search": search}, Budget())
        with pytest.raises(InvalidCertificate):
            CLASSES[spec].check_bound(sample, sample.costs, best + 1, {"search": search}, Budget())


@pytest.mark.parametrize(("spec", "search"), [("conjunction", "ranges"), ("2-term-2-dnf", "covers")])
def test_a_search_that_stops_early_proves_nothing(spec, search, monkeypatch):
    def lying(family, progress, budget):
        return [iter([Lower(progress.upper, lambda: {"search": search})])]

    monkeypatch.setattr(type(FAMILIES[spec]), "lower_bounds", lying)
    monkeypatch.setattr(type(FAMILIES[spec]), "approximate", lambda *_: iter([Dnf(())]))
    answer = consistency.repair("example:monk-1", spec)
    assert (answer.lower, answer.upper) == (0, 216) and "verifier rejected" in answer.reason


def test_deepening_gives_rising_bounds_up_to_the_optimum(monkeypatch):
    monkeypatch.setattr("consistency.search.exhaustive.deepening._FIRST_SECONDS", -1)
    monkeypatch.setattr(bounds, "by_conflicts", lambda *_: iter([]))
    seen = []
    answer = consistency.repair(
        "example:tic-tac-toe", "conjunction", on_update=lambda a: seen.append(a.lower)
    )
    assert (answer.lower, answer.upper) == (288, 288)  # all that "the middle is not o" gets wrong
    assert len(set(seen)) > 3 and seen == sorted(seen)


def test_words_weigh_any_set_exactly():
    rng = np.random.default_rng(0)
    for top in (1, 2, 50, 10**6, 10**30):
        costs = np.array(
            [random.Random(i).randint(0, top) for i in range(300)], object if top > 10**6 else int
        )
        masks, words = rng.random((5, 300)) < 0.5, Words(costs)
        assert words.weight(words.packed(masks)).tolist() == [sum(costs[mask]) for mask in masks]
        rounded, shift = rounded_down(costs)
        assert all(
            0 <= cost - (low << shift) < 1 << shift for cost, low in zip(costs, rounded.tolist(), strict=True)
        )


@pytest.mark.parametrize(("k", "w"), [(1, 1), (2, 1), (2, 2), (3, 2), (3, 3)])
def test_set_cover_alone_agrees_with_brute_force(k, w):
    spec, seen = f"{k}-term-{w}-dnf", set()
    for trial in range(8 * TRIALS):
        table = random_table(random.Random(trial), rows=(8, 12), columns=(3, 4))
        sample = as_sample(table.rows, table.y)
        if not sample.positives or isinstance(cover(w, sample, Budget()), Refutation):
            continue
        found = next(filter(None, by_set_cover(sample, k, w, Budget())))
        seen.add(truth := fits(table, spec))
        assert isinstance(found, Dnf) == truth
        if truth:
            assert CLASSES[spec].contains(found, sample) and found.accepts(sample).tolist() == table.y
            continue
        rows = sample.take(found.rows)
        CLASSES[spec].check_refutation(rows, found.evidence, Budget())
        for other in (f"{k + 1}-term-{w}-dnf", f"{k}-term-{w + 1}-dnf"):
            if fits(table, other):
                with pytest.raises(InvalidCertificate):
                    CLASSES[other].check_refutation(rows, found.evidence, Budget())
    assert seen == {False, True}


def test_the_fewest_narrow_terms_of_tic_tac_toe_and_monk():
    assert consistency.minimize("example:tic-tac-toe", "term-3-dnf").lower == 8
    assert consistency.minimize("example:monk-1", "term-2-dnf").upper == 4
    none = consistency.minimize("example:tic-tac-toe", "term-2-dnf")
    assert none.verdict == "inconsistent" and consistency.verify(none.certificate, "example:tic-tac-toe")


@pytest.mark.parametrize("w", [1, 2, 3, 99])
def test_the_walkers_stay_in_the_class_and_reach_the_optimum(w):
    spec = f"2-term-{w}-dnf"
    for trial in range(TRIALS // 3):
        table = random_table(random.Random(trial), rows=(9, 12), columns=(2, 4))
        sample, best = as_sample(table.rows, table.y), fewest_errors(table, spec)
        bins, shape = stages.Bins(sample, Budget()), stages.Union(sample.y, np.ones(len(sample)))
        climb = Loader.of(stages.KERNEL).module(Budget()).climb
        walk = stages._walk(climb, bins, shape, 2, w, [Dnf(())] * 2, 100, Budget())
        rules = [Dnf(()), *filter(None, walk)]
        assert all(CLASSES[spec].contains(rule, sample) for rule in rules)
        assert (rules[-1].accepts(sample) != sample.y).sum() == best, table


def test_a_planted_policy_is_found_and_proved():
    problem = planted_policy(0, 6000, flips=12)
    answer = consistency.repair(problem.X, problem.y, "3-term-dnf", time_limit=100)
    assert answer.lower == answer.upper <= 12
    assert consistency.verify(answer.certificate, problem.X, problem.y).lower == answer.lower
    with pytest.raises(InvalidCertificate):
        raised = answer.certificate.claim | {"lower": answer.lower + 1, "upper": None}
        consistency.verify(replace(answer.certificate, claim=raised), problem.X, problem.y)


@pytest.mark.parametrize("cases", [0, 4000])
def test_each_guided_conflict_is_one_by_sat(cases, monkeypatch):
    monkeypatch.setattr(packing, "_PASSES", [packing._Pass((100,), 8192, cases)])
    monkeypatch.setattr(packing, "_SETTLED_SECONDS", 0)
    clean, noisy = (planted_policy(1, 3000, flips=flips).sample() for flips in (0, 10))
    rule = consistency.check(clean, "3-term-dnf").hypothesis.rule
    found = packing.guided_packing(Progress(noisy, noisy.costs, 10, 10, 0, rule), Budget(), 3)
    conflicts = next(f for f in found if isinstance(f, Lower) and f.bound == 6).evidence()["conflicts"]
    assert len({row for c in conflicts for row in c["rows"]}) == sum(len(c["rows"]) for c in conflicts)
    for conflict in conflicts:
        rows = noisy.take(conflict["rows"])
        CLASSES["3-term-dnf"].check_refutation(rows, conflict, Budget())
        assert isinstance(FAMILIES["3-term-dnf"].solve(rows, Budget()), Refutation)
        for spec, these in (("3-term-dnf", clean.take(conflict["rows"])), ("9-term-dnf", rows)):
            with pytest.raises(InvalidCertificate):
                CLASSES[spec].check_refutation(these, conflict, Budget())


def test_no_tree_of_cases_refutes_rows_that_fit():
    rng, accepted = random.Random(0), 0
    for _ in range(40 * TRIALS):
        edges = rng.sample(list(itertools.combinations(range(4), 2)), rng.randint(2, 6))
        X, y = graph_sample(4, edges)
        size = rng.randint(0, 6)
        order = rng.sample(range(4), 4)[:size] + rng.choices(range(4), k=max(0, size - 4))
        evidence = {
            "kind": "cases",
            "order": order,
            "branches": [1, 2, *rng.choices([0, 0, 1, 2, 3, 4], k=4)][:size],
        }
        try:
            CLASSES["2-term-dnf"].check_refutation(as_sample(X, y), evidence, Budget())
        except InvalidCertificate:
            continue
        accepted += 1
        assert not fits(Table(X.tolist(), y.tolist()), "2-term-dnf"), (edges, evidence)
    assert accepted


def test_what_check_refutes_has_a_bound_above_zero(monkeypatch):
    """Mycielski's graph needs a SAT proof, which here gets many short turns and no help from the packing."""
    monkeypatch.setattr(by_conflicts, "_TURN_SECONDS", 1e-4)
    monkeypatch.setattr(by_conflicts, "RowOracle", None)
    monkeypatch.setattr(type(FAMILIES["3-term-dnf"]), "lower_bounds", lambda *_: [])
    sample = as_sample(*graph_sample(11, nx.mycielski_graph(4).edges))
    with closing(bounds.bounds(FAMILIES["3-term-dnf"], sample, Budget())) as findings:
        assert next(f for f in findings if isinstance(f, Lower) and f.bound).bound == 1


@pytest.mark.parametrize("spec", ["0-term-dnf", "0-term-2-dnf", "1-term-1-dnf"])
def test_the_smallest_classes_close_on_a_large_table_of_noise(spec):
    rng = np.random.default_rng(0)
    x, y = rng.random(30_000), rng.random(30_000) < 0.5
    below = np.append(0, np.cumsum(np.where(y, 1, -1)[np.argsort(x)]))
    gain = max(below.max(), (below[-1] - below).max()) if spec[0] == "1" else 0
    answer = consistency.repair(x[:, None], y, spec)
    assert answer.lower == answer.upper == y.sum() - gain


def test_a_walker_keeps_the_width_of_a_rule_where_its_rows_lack_some_levels():
    cells = [["a", 1], ["b", 2], ["c", 3], ["d", None], [None, 5], ["e", 6]]
    sample = as_sample(cells, [1, 0, 0, 0, 0, 0])
    rule, part = consistency.check(sample, "1-term-1-dnf").hypothesis.rule, sample.take([0, 1, 2])
    climb, shape = Loader.of(stages.KERNEL).module(Budget()).climb, stages.Union(part.y, np.ones(3))
    for start in (rule, Dnf(((Literal(0, "in", (0,)),),))):
        *_, found = stages._walk(climb, stages.Bins(part, Budget()), shape, 1, 1, [start], 0, Budget())
        assert CLASSES["1-term-1-dnf"].contains(found, sample) and found.accepts(part).tolist() == [1, 0, 0]
