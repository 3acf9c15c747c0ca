"""Ratios, leaks, pockets and the order of the suspects, on tables whose truth is planted."""

import sqlite3

import numpy as np
import pandas as pd
import pytest

import consistency
from benchmarks import misleading
from consistency.core.budget import Budget
from consistency.questions import audit_stages as question
from consistency.questions.audit_stages import first_audit
from consistency.questions.holding_out import prepared
from consistency.strategies import pairs
from consistency.strategies.trade_off.folds import Folds

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def short_bounds(monkeypatch):
    monkeypatch.setattr(question, "_BOUNDS_SECONDS", 0.3)


def finding(X, y, **flags):
    return first_audit(consistency.as_sample(X, y, **flags), Budget(), fixed=False)


def amounts(rows=600):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({name: rng.integers(1, 1000, rows) for name in ("income", "debt", "age")})
    return table.assign(kind=rng.choice(list("abc"), rows))


def test_a_policy_with_a_ratio_and_two_dates_is_recovered_and_exported(tmp_path):
    planted = misleading.ratio_policy(0, 4000)
    table = pd.DataFrame(planted.X).assign(label=planted.y.astype(int))
    table.to_csv(path := tmp_path / "log.csv", index=False)
    found = consistency.audit(path)
    assert (found.finding, found.leaks, found.time) == ("near", [], "due")
    assert {frozenset(text.split()[::2]) for text in found.derived.values()} == {
        frozenset(["rent", "salary"]),
        frozenset(["paid", "due"]),
    }
    assert set(planted.wrong_rows) <= set(found.suspect_rows) and found.likely_wrong >= 0.8 * found.errors
    assert consistency.verify(found.certificate, path).upper == found.errors <= len(planted.wrong_rows) + 1
    pd.read_csv(path).to_sql("log", database := sqlite3.connect(":memory:"))
    wrong = database.execute(f'SELECT "index" FROM log WHERE ({found.hypothesis.to_sql()}) != label')
    assert sorted(row for (row,) in wrong) == sorted(found.suspect_rows)


@pytest.mark.parametrize("missing", ["keep", "drop", "error"])
def test_the_certificate_of_a_derived_rule_holds_of_the_sample_and_of_the_table(missing):
    table = amounts().assign(label=lambda t: (2 * t.debt > 5 * t.income).astype(float))
    table.loc[3, ["label", "debt"]] = np.nan, 0
    sample = consistency.as_sample(table, missing=missing)
    for given in (sample, table):
        found = consistency.audit(given, **({} if given is sample else {"missing": missing}))
        assert found.finding == "exact" and list(found.derived.values()) == ["debt / income"]
        assert consistency.verify(found.certificate, given).upper == 0
        assert consistency.verify(found.certificate, table).upper == 0
    other = consistency.as_sample(table.assign(debt=table.debt + 1), missing=missing)
    with pytest.raises(consistency.InvalidCertificate):
        consistency.verify(found.certificate, other)


def test_a_ratio_that_matters_only_inside_a_term_is_found():
    table = amounts(1500)
    found = finding(table, (table.kind == "a") & (table.debt > 3 * table.income) | (table.age > 900))
    assert found.finding == "exact" and "debt / income" in str(found.hypothesis)


def test_a_rectangle_needs_no_pair():
    table = amounts()
    assert finding(table, (table.debt > 500) & (table.income < 400)).derived == {}


def test_a_fold_admits_pairs_from_its_training_rows_alone():
    table = prepared(amounts().assign(label=np.arange(600) % 2), Budget())
    folds = Folds(table.sample, table.dependence, np.random.default_rng(0))
    is_held = folds.held[0] > 0
    table.sample.y[is_held] = (table.sample.column(0) > table.sample.column(1))[is_held]
    # The screen on all rows must see the pair, so that the folds get their turn.
    folds.weights = folds.held[0]
    admitted = pairs.admitted(table.sample, folds, Budget())
    assert admitted[-1] and not admitted[0]


@pytest.mark.parametrize("kind", misleading.LEAKS)
def test_each_kind_of_leak_is_named_and_no_other_column(kind):
    planted = misleading.leak(0, kind, 2000)
    found = finding(planted.X, planted.y)
    assert sorted(found.leaks) == sorted(planted.leaks)
    assert ("No leak was found" in str(found)) == (kind == "none")
    assert kind == "none" or set(found.predictors[0].column.split()[::2]) <= set(planted.leaks)


def test_a_text_id_leaks_by_its_natural_order_or_by_its_runs():
    table = amounts()
    for y in np.arange(600) >= 450, np.arange(600) // 40 % 3 == 0:
        found = finding(table.assign(ref=[f"R{i}" for i in range(600)]), y)
        assert found.leaks == found.set_aside == ["ref"]


@pytest.mark.parametrize("levels", [["basic", "plus", "pro"], [False, True]])
def test_two_columns_leak_by_whether_they_agree(levels):
    rng = np.random.default_rng(0)
    before, other = rng.integers(len(levels), size=(2, 600))
    y = rng.random(600) < 0.3
    codes = {
        "before": before,
        "other": other,
        "after": (before + (y ^ (rng.random(600) < 0.02))) % len(levels),
    }
    table = amounts().assign(**{name: np.array(levels)[own] for name, own in codes.items()})
    assert finding(table, y).leaks == ["before", "after"]
    assert finding(table, rng.permutation(y)).leaks == []


def test_the_terms_of_a_policy_are_no_leaks():
    table = amounts()
    found = finding(table, (table.age > 800) | (table.kind == "a") & (table.debt < 300))
    assert (found.finding, found.leaks) == ("exact", [])


def test_a_predictor_has_the_precision_and_the_recall_of_its_test():
    table = amounts()
    y = (table.age >= 700) ^ (np.arange(600) % 7 == 0)
    best = finding(table, y).predictors[0]
    picked = table.eval(best.test.replace("≥", ">="))
    assert (best.column, best.label) == ("age", True)
    assert (best.precision, best.recall) == pytest.approx((y[picked].mean(), picked[y].mean()))


def test_held_out_rates_are_for_the_rarer_label():
    table = amounts()
    y = np.where((table.age > 800) | (np.arange(600) % 10 == 0), "rare", "usual")
    found = first_audit(consistency.as_sample(table, y, positive="usual"), Budget(), fixed=True)
    assert found.recommended.precision > 0.95 and (found.rules[0].precision, found.rules[0].recall) == (
        None,
        0,
    )
    assert found.recommended.recall == pytest.approx((table.age > 800).sum() / (y == "rare").sum(), abs=0.03)


@pytest.mark.parametrize("rare", [True, False])
def test_a_rare_label_has_its_pocket(rare):
    planted = misleading.pocket(0, 3000)
    found = finding(planted.X, planted.y == rare)
    assert found.finding == "none" and found.pocket.recall > 0.85 and 0.2 < found.pocket.precision < 0.45
    assert "months" in str(found.pocket.hypothesis) and "plan = plus" in str(found.pocket.hypothesis)
    assert (found.pocket.hypothesis.predict(planted.X)[planted.y] == rare).all()


def test_flipped_rows_come_before_the_rules_own_mistakes():
    planted = misleading.flips(0, 2000)
    found = consistency.audit(planted.X, planted.y)
    assert found.errors > 2 * len(planted.wrong_rows) and found.trees_error < found.recommended.holdout_error
    assert planted.flipped_among(found.suspect_rows)["flipped"] > 0.7
    assert (
        found.suspect_scores == sorted(found.suspect_scores, reverse=True)
        and len(found.suspect_scores) == found.errors
    )
    assert 0.6 < found.likely_wrong / len(planted.wrong_rows) < 1.5 and "The rest are more likely" in str(
        found
    )
    assert (
        consistency.audit(planted.X, planted.y ^ np.isin(np.arange(2000), planted.wrong_rows)).likely_wrong
        < 10
    )


def test_overrides_in_one_direction_are_likely_wrong():
    table = amounts(2000)
    y = (table.age > 500).to_numpy() & (np.arange(2000) % 40 > 0)
    found = consistency.audit(table, y)
    assert found.likely_wrong > 0.8 * found.errors > 12


def test_flips_on_a_small_clean_table_are_likely_wrong():
    table = amounts(1000)
    flips = np.random.default_rng(1).random(1000) < 0.04
    found = consistency.audit(table, ((table.age > 500) & (table.debt > 300)) ^ flips)
    assert set(found.suspect_rows) == set(np.flatnonzero(flips)) and found.likely_wrong > 0.7 * flips.sum()


def test_a_flag_that_gives_away_one_of_three_labels_is_a_leak():
    y = np.random.default_rng(0).choice(["stay", "upgrade", "cancel"], 600, p=[0.5, 0.4, 0.1])
    assert finding(amounts().assign(refund=y == "cancel"), y, all_labels=True).leaks == ["refund"]


def test_the_divisor_is_the_column_that_stays_away_from_zero():
    table = amounts().assign(income=lambda t: t.income + 300)
    assert list(finding(table, table.income >= 2 * table.debt).derived.values()) == ["debt / income"]


def test_a_difference_of_dates_is_in_days():
    due, late = (pd.to_timedelta(amounts()[name], "D") for name in ("age", "debt"))
    table = pd.DataFrame({"due": pd.Timestamp("2024-01-01") + due}).assign(paid=lambda t: t.due + late // 20)
    found = consistency.check(
        table, late // 20 > pd.Timedelta("30D"), "conjunction", derive={"late": "paid - due"}
    )
    assert " days" in str(found.hypothesis)


def test_an_audit_with_no_time_recommends_nothing():
    table = amounts()
    found = consistency.audit(table, table.age > table.debt, time_limit=1e-9)
    assert (found.finding, found.hypothesis, found.certificate) == ("unknown", None, None)


def test_a_derived_certificate_meets_the_demands_on_a_sample():
    table = amounts()
    sample = consistency.as_sample(table, table.age > table.debt, columns=["age", "debt"])
    certificate = consistency.audit(sample).certificate
    assert consistency.verify(certificate, sample).upper == 0
    assert consistency.verify(certificate, table, table.age > table.debt).upper == 0
    with pytest.raises(consistency.InvalidCertificate):
        consistency.verify(certificate, sample, derive=[])
    for name in ("age", "", "x = y"):
        certificate.data["columns"][-1]["name"] = name
        with pytest.raises(consistency.InvalidCertificate):
            consistency.verify(certificate, sample)
