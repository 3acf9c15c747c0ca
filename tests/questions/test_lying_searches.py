"""Whatever a family's search says, no question returns a false verdict or bound."""

import itertools
import random
from dataclasses import replace

import numpy as np
import pytest
from oracles import SPECS, fewest_errors, fits, random_table

import consistency
from consistency import learning
from consistency.core.budget import Budget
from consistency.core.evidence import DUAL_SCALE, Refutation
from consistency.core.sample import Sample
from consistency.families import FAMILIES
from consistency.families.protocol import TooSmall
from consistency.families.term_dnf import kernel, weights
from consistency.families.term_dnf.cover import Cover
from consistency.families.term_dnf.space import Space
from consistency.questions import repair, separation
from consistency.search import narrow_terms
from consistency.sklearn import ConsistentClassifier
from consistency.strategies import solving
from consistency.strategies.repair.bounds import Lower
from consistency.tables import as_sample
from consistency.verifier.classes import CLASSES

pytestmark = pytest.mark.filterwarnings("ignore")
LIMIT = {"time_limit": 0.05}


def test_every_class_has_a_family():
    assert list(FAMILIES.makers) == list(CLASSES.makers)


def honest_about_other_labels(solve, rng, kind):
    """A search that answers for relabelled rows, so that its findings are well formed but false."""

    def lying(family, sample, budget):
        for _ in range(10):
            labels = np.array([rng.random() < 0.5 for _ in sample.y])[sample.first_equal]
            found = solve(family, replace(sample, y=labels), Budget())
            if isinstance(found, Refutation) == (kind == "refutation"):
                break
        return found

    return lying


def assert_nothing_false(table, spec):
    """Ask every question, and count the proposals that the verifier turned down."""
    sample, truth, least = as_sample(table.rows, table.y), fits(table, spec), fewest_errors(table, spec)
    right = ("unknown", "consistent" if truth else "inconsistent")
    answers = [consistency.check(sample, spec, **LIMIT), *consistency.check(sample, None, [spec], **LIMIT)]
    answers += consistency.check(sample, spec, each_label=True, **LIMIT).by_label.get(1, ())
    assert all(answer.verdict in right for answer in answers), table
    repairs = []
    repairs.append(consistency.repair(sample, spec, on_update=repairs.append, **LIMIT))
    assert all(a.lower <= least <= (least if a.upper is None else a.upper) for a in repairs), table
    if sample.positives not in (0, len(sample)) and not any(None in row for row in table.rows):
        assert learning.learn(sample, spec, holdout=0, **LIMIT).verdict in right
    if spec not in CLASSES.plain:
        family = spec.partition("-")[2]
        size = next((k for k in range(9) if fits(table, f"{k}-{family}")), None)
        answers.append(found := consistency.minimize(sample, family, **LIMIT))
        assert found.verdict in ("unknown", "inconsistent" if size is None else "consistent"), table
        assert size is None or found.lower <= size <= (size if found.upper is None else found.upper), table
    return sum("verifier rejected" in (answer.reason or "") for answer in answers + repairs)


def assert_some_are_rejected(tables, spec):
    """A lie may be true by chance, so go on until the lies about three tables have been caught."""
    caught = (table for table in tables if assert_nothing_false(table, spec))
    assert len(list(itertools.islice(caught, 3))) == 3


@pytest.mark.parametrize("kind", ["rule", "refutation"])
@pytest.mark.parametrize("spec", [spec for spec in SPECS if spec[0] not in "013"])
def test_a_wrong_rule_or_a_false_refutation(spec, kind, monkeypatch):
    rng, family = random.Random(spec), type(FAMILIES[spec])
    lying = honest_about_other_labels(family.solve, rng, kind)

    def smallest(self, sample, budget):
        found = lying(replace(self, k=1), sample, budget)
        yield TooSmall(3, found) if isinstance(found, Refutation) else found

    monkeypatch.setattr(family, "solve", lying)
    monkeypatch.setattr(family, "smallest", smallest)
    monkeypatch.setattr(family, "tidy", lambda self, rule, sample, budget: rule)
    monkeypatch.setattr(family, "conflict_finder", lambda *_: None)
    tables = (random_table(rng, spec, rows=(7, 8), columns=(3, 3)) for _ in range(100))
    assert_some_are_rejected(tables, spec)


@pytest.mark.parametrize("spec", [spec for spec in SPECS if spec[0] not in "013"])
def test_a_bound_that_is_too_high(spec, monkeypatch):
    honest, rng = repair.bounds, random.Random(spec)

    def inflated(*arguments, **keywords):
        for found in honest(*arguments, **keywords):
            yield Lower(found.bound + 1, found.evidence) if isinstance(found, Lower) else found

    def invented(family, sample, budget, most, start):
        conflict = {"rows": sample.row_ids[:2].tolist(), "kind": "contradiction"}
        tree = [{"conflicts": [0], "duals": [9 * DUAL_SCALE]}]
        yield Lower(len(sample), lambda: {"conflicts": [conflict], "tree": tree})

    for lying in (inflated, invented):
        monkeypatch.setattr(repair, "bounds", lying)
        assert_some_are_rejected((random_table(rng, spec) for _ in range(100)), spec)


def test_a_tidier_that_spoils_the_rule(monkeypatch):
    monkeypatch.setattr(solving, "tidy", lambda family, rule, *_: replace(rule, terms=()))
    assert consistency.minimize("example:xor", "term-dnf").hypothesis.predict("example:xor").sum() == 2
    repaired = consistency.repair("example:xor", "2-term-dnf")
    assert (repaired.upper, repaired.drop_rows, repaired.optimal) == (2, [1, 2], False)
    assert consistency.check("example:xor", "2-term-dnf").verdict == "unknown"


def test_the_searches_for_narrow_and_heavy_terms_do_not_check_themselves(monkeypatch):
    monkeypatch.setattr(narrow_terms.TermFinder, "find", lambda *_: None)
    monkeypatch.setattr(solving, "shrink", lambda family, sample, refutation, budget: refutation)
    for spec in ("2-dnf", "2-cnf", "2-decision-list"):
        assert "verifier rejected" in consistency.check("example:xor", spec).reason

    monkeypatch.setattr(weights.Pricing, "exhaustive", lambda *_: iter([]))
    monkeypatch.setattr(weights.CoveringLp, "_grown", lambda *_: (yield from ()))
    sample = consistency.read_table("example:monk-1")
    steps = weights.CoveringLp(Cover(Space(sample, Budget())), kernel).refute(4)
    with pytest.raises(StopIteration) as stop:
        for _ in itertools.count():
            next(steps)
    monkeypatch.setattr(solving, "solve", lambda *_: replace(stop.value.value, minimal=True))
    assert "too much of the weight" in consistency.check(sample, "4-term-dnf").reason


def test_rows_wrongly_taken_for_equal(monkeypatch):
    monkeypatch.setattr(Sample, "first_equal", property(lambda sample: np.zeros(len(sample), np.intp)))
    assert consistency.repair("example:xor", "2-term-dnf").lower == 0
    assert consistency.check("example:xor", "2-term-dnf").verdict == "unknown"


def test_a_wrong_diagnosis(monkeypatch):
    X, y, honest = [[0], [0], [1], [2]], [0, 1, 1, 1], separation.diagnose
    monkeypatch.setattr(separation, "diagnose", lambda sample, *rest: honest(sample.flipped(), *rest))
    assert consistency.separation(X, y).separation == "unknown"


def test_the_estimator(monkeypatch):
    monkeypatch.setattr(
        solving, "solve", lambda *_: Refutation(np.arange(2), {"kind": "contradiction"}, True)
    )
    assert ConsistentClassifier("halfspace").fit([[0], [1]], [0, 1]).answer_.verdict == "consistent"
