"""Rows that depend on each other are held out together, by `audit`, `learn` and --delta."""

import numpy as np
import pandas as pd
import pytest

import consistency
from benchmarks import misleading
from consistency.core.budget import Budget
from consistency.learning import learn
from consistency.learning.generalisation import generalisation
from consistency.questions.audit_stages import first_audit
from consistency.questions.holding_out import Reader
from consistency.strategies.trade_off.folds import Folds

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def noise(kind, seed=1, rows=800):
    planted = misleading.noise(seed, kind, rows)
    return pd.DataFrame(planted.X).assign(label=planted.y)


def read(table, group=None, time=None, **flags):
    reader = Reader(group, time)
    reader(table, budget=Budget(), **flags)
    return reader.prepared


def fold_of(table):
    return Folds(table.sample, table.dependence, np.random.default_rng(0)).held.argmax(axis=0)


@pytest.mark.parametrize("kind", ["plain", "copies", "customers", "spells"])
@pytest.mark.parametrize("seed", range(2))
def test_noise_shows_nothing(kind, seed):
    found = first_audit(consistency.as_sample(noise(kind, seed)), Budget(), fixed=False)
    assert (found.finding, found.leaks, found.pocket, found.derived) == ("none", [], None, {})


@pytest.mark.parametrize(
    ("change", "flags"),
    [
        (lambda t: t, {}),
        (lambda t: t, {"ignore": "customer"}),
        (lambda t: t, {"columns": ["age", "bill"]}),
        (lambda t: t.rename(columns={"customer": "x"}), {}),
        (lambda t: t.assign(customer=t.customer.str[1:].astype(int) * 7), {}),
        (lambda t: t.drop(columns="customer"), {}),
    ],
)
def test_a_subject_stays_in_one_fold_however_it_is_named_or_hidden(change, flags):
    table = noise("customers")
    found = read(change(table), **flags)
    assert pd.Series(fold_of(found)).groupby(table.customer).nunique().max() == 1
    assert not {"customer", "x"} & {column.name for column in found.sample.columns}


def test_copies_under_new_ids_join_their_subjects():
    table = noise("customers").head(400)
    table = pd.concat(
        [table, table.head(20).assign(customer=[f"N{i}" for i in range(20)])], ignore_index=True
    )
    folds = fold_of(read(table))
    assert (folds[:20] == folds[400:]).all() and len(set(folds[:20])) > 1


def test_repeats_by_chance_are_split_even_if_one_column_follows_from_another():
    rng = np.random.default_rng(0)
    plan, region = rng.integers(4, size=(2, 200))
    table = {"plan": plan, "price": plan * 10, "seats": plan**2, "region": region, "label": plan > region}
    assert read(table).dependence.units is None


def test_a_doubled_file_of_few_distinct_rows_is_copies():
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(200, 7))).add_prefix("x")
    assert read(table).dependence.units is None
    assert read(pd.concat([table] * 3, ignore_index=True)).dependence.has_copies


@pytest.mark.parametrize("name", ["word_freq_email", "days_as_customer", "minutes"])
def test_a_measurement_is_no_subject(name):
    values = np.random.default_rng(0).integers(300, size=1000)
    found = read(
        {name: values, "charge": values * 0.17, "z": np.arange(1000) * 7 % 999, "label": values > 200}
    )
    assert found.dependence.group is None and len(found.sample.columns) == 3


def test_spells_get_contiguous_spans_whatever_the_order_of_the_file():
    table = noise("spells").sample(frac=1, random_state=0).reset_index(drop=True)
    for found in read(table), read(table, ignore="day"):
        assert found.dependence.time == "day"
        assert (np.diff(fold_of(found)[table.day.argsort()]) >= 0).all()


def test_a_policy_that_changed_late_is_found_and_a_burst_is_not_listed():
    rng = np.random.default_rng(0)
    day, score = np.datetime64("2024-01-01") + np.arange(1500) // 5, rng.integers(100, size=1500)
    y = score >= np.where(day >= np.datetime64("2024-09-01"), 40, 80)
    y[300:325] = True
    found = first_audit(consistency.as_sample({"day": day, "score": score}, y), Budget(), fixed=False)
    assert "2024-09-01" in str(found.hypothesis) and "2024-03" not in str(found.hypothesis)
    assert (found.time, sorted(found.suspect_rows)) == ("day", [i for i in range(300, 325) if score[i] < 80])


def test_the_flags_name_a_column_or_turn_the_search_off():
    table = noise("customers")
    assert read(table, group="none").dependence.units is None
    by_plan = read(table, group="PLAN")
    assert by_plan.dependence.group == "plan" and "plan" not in [c.name for c in by_plan.sample.columns]
    assert (np.diff(fold_of(read(table, "none", "bill"))[table.bill.argsort()]) >= 0).all()
    assert read(noise("spells"), time="none").dependence.time is None


def test_a_real_rule_is_found_across_a_few_sites():
    rng = np.random.default_rng(0)
    table = {"site": rng.choice(list("abcd"), 400), "dose": rng.integers(100, size=400)}
    found = consistency.audit(table, table["dose"] >= 60, group="site")
    assert (found.finding, found.group, str(found.hypothesis)) == ("exact", "site", "dose ≥ 60")
    assert "rows with the same site" in found.held_out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"group": "nobody"}, "nobody"),
        ({"time": "plan"}, "dates or numbers"),
        ({"group": "one"}, "only one"),
        ({"time": "label"}, "is the label"),
        ({"group": "label"}, "is the label"),
        ({"group": [1, 2]}, "one column"),
    ],
)
def test_a_wrong_flag_is_named(flags, message):
    with pytest.raises(consistency.InputError, match=message):
        consistency.audit(noise("plain").assign(one="a"), **flags)


@pytest.mark.parametrize("kind", ["copies", "customers"])
def test_learn_and_the_bound_count_independent_rows(kind):
    table = noise(kind, seed=4)
    subjects, share = len(table.groupby(["salary", "age", "months"])), table.label.mean()
    found = learn(table, "40-term-dnf", delta=0.05)
    assert found.held_out.interval[1] > min(share, 1 - share) and found.held_out.errors > 0
    assert found.held_out.independent_rows < subjects / 3 and found.generalisation.samples < subjects
    assert learn(table, "40-term-dnf", group="none").held_out.errors < found.held_out.errors
    assert generalisation(consistency.check(table, "40-term-dnf")).samples == subjects


def test_learn_holds_out_the_latest_span_of_spells():
    found = learn(noise("spells", seed=2).iloc[::-1], "40-term-dnf", columns="day")
    assert found.time == "day" and found.held_out.interval[1] > 0.3
    assert "2027" not in str(found.hypothesis)


def test_rows_with_a_blank_id_join_the_subject_whose_attributes_they_have():
    table = noise("customers")
    found = read(table.assign(customer=table.customer.mask(np.arange(len(table)) % 5 < 2)))
    assert (pd.Series(fold_of(found)).groupby(table.customer).nunique() == 1).mean() > 0.95


def test_a_row_id_is_the_clock_where_measurements_drift_along_it():
    rng = np.random.default_rng(5)
    walks = pd.DataFrame(rng.normal(size=(1500, 2)).cumsum(axis=0).round(2), columns=["heat", "damp"])
    table = walks.assign(id=range(1500), label=np.repeat(rng.random(30) < 0.5, 50))
    assert first_audit(consistency.as_sample(table), Budget(), fixed=False).finding == "none"
