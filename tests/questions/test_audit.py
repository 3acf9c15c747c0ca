"""Audits of tables whose rule and wrong rows are planted."""

import random
from decimal import Decimal

import numpy as np
import pytest
from oracles import fewest_errors, random_table

import consistency
from consistency.core.rules import Dnf, Literal
from consistency.questions import audit_stages as question

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROWS = 1200
WEAK = Dnf(
    (
        (Literal(0, ">=", (), Decimal(31)), Literal(1, ">=", (), Decimal(51))),
        (Literal(2, ">=", (), Decimal(90)),),
    )
)


@pytest.fixture(autouse=True)
def short_bounds(monkeypatch):
    monkeypatch.setattr(question, "_BOUNDS_SECONDS", 0.3)


def log(seed=0, flips=0):
    rng = np.random.default_rng(seed)
    X = {
        "age": rng.integers(18, 80, ROWS),
        "sector": rng.choice(["state", "federal", "private", "own", "none"], ROWS),
        "hours": rng.integers(10, 70, ROWS),
        "noise": rng.integers(0, 30, ROWS),
    }
    y = (X["age"] >= 60) & (X["hours"] < 40) | np.isin(X["sector"], ["state", "federal"]) & (X["hours"] >= 60)
    planted = sorted(rng.choice(ROWS, flips, replace=False).tolist())
    y[planted] ^= True
    return X, np.where(y, "approve", "decline"), planted


def test_a_clean_log_gives_its_policy():
    X, y, _ = log()
    found = consistency.audit(X, y)
    assert (found.finding, found.errors, found.suspect_rows) == ("exact", 0, [])
    assert (found.recommended.tests, found.recommended.positive) == (4, ["approve"])
    assert found.baseline_errors == (y == "approve").sum()
    assert "age ≥ 60" in str(found.hypothesis) and "sector in {federal, state}" in str(found.hypothesis)
    assert found.hypothesis.predict(log(1)[0]).tolist() == log(1)[1].tolist()


@pytest.mark.parametrize("seed", [1, 2])
def test_the_planted_rows_are_the_suspects(seed):
    X, y, planted = log(seed, flips=12)
    found = consistency.audit(X, y)
    assert (found.finding, sorted(found.suspect_rows)) == ("near", planted)
    claim = consistency.verify(found.certificate, X, y)
    assert (claim.question, claim.lower, claim.upper) == ("repair", found.recommended.lower, 12)
    for rule in found.rules:
        assert rule.lower <= rule.upper == (rule.hypothesis.predict(X) != y).sum()
    assert [rule.tests for rule in found.rules] == sorted({rule.tests for rule in found.rules})


def test_suspects_under_the_most_reliable_term_come_first():
    x = np.repeat(np.arange(10), 100)
    y = (x == 0) | (x == 9)
    y[[*range(0, 6), 950]] = False
    assert consistency.audit({"x": x % 9 * 10 + x, "top": x == 9}, y, positive=True).errors == 7
    found = consistency.audit({"low": x == 0, "top": x == 9}, y, positive=True)
    assert (found.suspect_rows[0], sorted(found.suspect_rows[1:])) == (950, [*range(6)])


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_labels_show_nothing(seed):
    X, y, _ = log(seed)
    found = consistency.audit(X, np.random.default_rng(seed).permutation(y))
    assert (found.finding, found.suspect_rows, found.errors) == ("none", [], found.baseline_errors)
    assert set(found.hypothesis.predict(X)) == {"decline"}


def test_a_leak_is_named_and_an_id_is_set_aside():
    X, y, _ = log()
    fee = np.where(y == "approve", X["age"] * 1.5, 0)
    fee[:5] = 0
    order = np.argsort(y, kind="stable")
    table = {name: cells[order] for name, cells in (X | {"fee": fee}).items()} | {"id": np.arange(ROWS)}
    y = y[order]
    y[7] = "decline"
    found = consistency.audit(table, y)
    assert (found.leaks, found.set_aside) == (["id", "fee"], ["id"])
    assert "may be a leak" in str(found) and "Set aside as row ids" in str(found)
    assert not any("id" in str(rule.hypothesis).split() for rule in found.rules)
    assert consistency.verify(found.certificate, table, y).upper == found.errors
    assert consistency.audit(table, y, columns=["id"]).set_aside == []


def test_the_rarer_label_is_described_unless_a_side_is_fixed():
    x = np.arange(200) % 50
    y = np.where(x >= 40, "no", "yes")
    assert str(consistency.audit({"x": x}, y).hypothesis) == "x ≥ 40"
    fixed = consistency.audit({"x": x}, y, positive="yes")
    assert (str(fixed.hypothesis), fixed.recommended.positive) == ("x < 40", ["yes"])


def test_a_certificate_is_about_the_sample_that_was_given():
    X, y, planted = log(1, flips=12)
    sample = consistency.as_sample(X, y)
    assert sample.labels.positive == ("decline",)
    found = consistency.audit(sample)
    assert found.recommended.positive == ["approve"]
    assert consistency.verify(found.certificate, sample).upper == len(planted)


def test_a_table_of_counts_is_audited_like_its_rows():
    X = {"a": [0, 0, 0, 1, 1, 1], "b": [0, 0, 1, 0, 1, 1]}
    found = consistency.audit(X, [0, 1, 0, 0, 1, 0], weight=[300, 2, 250, 280, 200, 3])
    assert (found.finding, found.errors, found.recommended.tests) == ("near", 5, 2)
    assert (found.contradictions, sorted(found.suspect_rows)) == ([[0, 1], [4, 5]], [1, 5])


def test_one_label():
    found = consistency.audit({"x": [1, 2, 4]}, [1, 1, 1])
    assert (found.finding, found.errors, str(found.hypothesis)) == ("exact", 0, "TRUE")


def test_bounds_and_contradictions_agree_with_brute_force():
    for trial in range(25):
        table = random_table(random.Random(trial), rows=(4, 9))
        found = consistency.audit(table.rows, table.y, positive=1) if any(table.y) else None
        if found is None or found.set_aside:
            continue
        for rule in found.rules[1:]:
            assert rule.lower <= fewest_errors(table, rule.concept_class) <= rule.upper, table
        groups = [[i for i, other in enumerate(table.rows) if other == row] for row in table.rows]
        mixed = {tuple(rows) for rows in groups if len({table.y[i] for i in rows}) > 1}
        assert set(map(tuple, found.contradictions)) == mixed


def test_no_time_gives_unknown():
    found = consistency.audit(*log()[:2], time_limit=1e-6)
    assert (found.finding, found.exit_code) == ("unknown", 3)
    assert "UNKNOWN" in str(found) and found.as_json()["errors"] is None


def test_a_line_is_proved_for_both_labels(monkeypatch):
    monkeypatch.setattr(question, "_BOUNDS_SECONDS", 20)
    X, y, _ = log(3, flips=250)
    found = consistency.audit(X, y)
    short = [rule for rule in found.rules if 0 < rule.tests <= 3]
    for rule in short:
        best = min(consistency.repair(X, y, f"{rule.tests}-test-{form}").upper for form in ("dnf", "cnf"))
        assert rule.lower == rule.upper == best == (rule.hypothesis.predict(X) != y).sum()
    assert short and f"no rule of {short[-1].tests} test" in str(found)


@pytest.mark.parametrize("as_sample", [False, True])
def test_a_better_rule_on_the_other_side_becomes_the_recommended_one(monkeypatch, as_sample):
    search = question.search
    monkeypatch.setattr(
        "consistency.strategies.trade_off.choice.holding_on_spans",
        lambda found, *_: [found[0], found[-1]._replace(rule=WEAK, tests=3)],
    )
    monkeypatch.setattr(question, "search", lambda table, sides, *rest: search(table, [True], *rest))
    monkeypatch.setattr(question, "_PROVED_FIRST", 0)
    monkeypatch.setattr(question, "_BOUNDS_SECONDS", 20)
    monkeypatch.setattr(
        "consistency.strategies.trade_off.choice.recommended",
        lambda found, folds: 1,
    )
    a, b, c = np.random.default_rng(0).integers(100, size=(3, 1500))
    X, y = {"a": a, "b": b, "c": c}, ((a > 30) & ((b > 50) | (c > 60))) ^ (np.arange(1500) < 10)
    given = (consistency.as_sample(X, y),) if as_sample else (X, y)
    found = consistency.audit(*given)
    assert (found.finding, found.errors, found.recommended.lower) == ("near", 10, 10)
    assert found.recommended.positive == [False] and sorted(found.suspect_rows) == [*range(10)]
    claim = consistency.verify(found.certificate, *given)
    assert (claim.lower, claim.upper) == (10, 10) and found.likely_wrong >= 8
