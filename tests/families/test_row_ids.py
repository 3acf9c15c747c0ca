"""A text column with a value for nearly every row takes its own way through each class."""

import random

import numpy as np
import pytest
from oracles import SPECS, Table, fewest_errors, fits, random_table

import consistency
from consistency.strategies import row_ids

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
WITH_LITERALS = [spec for spec in SPECS if not spec.endswith(("halfspace", "box", "parity"))]


def with_ids(rng):
    table = random_table(rng, rows=(4, 6), columns=(1, 2))
    ids = [f"id{i}" for i in range(len(table.y))]
    ids[-1] = rng.choice([ids[-1], ids[0], None])
    return Table([[*row, own] for row, own in zip(table.rows, ids, strict=True)], table.y)


@pytest.mark.parametrize("spec", WITH_LITERALS)
def test_agrees_with_brute_force(spec, monkeypatch):
    monkeypatch.setattr(row_ids, "_CHEAP_CELLS", 0)
    rng = random.Random(spec)
    for trial in range(8):
        table = with_ids(rng)
        sample = consistency.as_sample(table.rows, table.y)
        expected = "consistent" if fits(table, spec) else "inconsistent"
        assert consistency.check(sample, spec).verdict == expected, table
        if trial < 2:
            answer = consistency.repair(sample, spec, time_limit=5)
            assert answer.lower <= fewest_errors(table, spec) <= answer.upper, table


@pytest.mark.parametrize("spec", WITH_LITERALS)
def test_a_column_rich_in_values_agrees_with_brute_force(spec, monkeypatch):
    for name, value in {"_CHEAP_CELLS": 0, "_RICH_VALUES": 1, "_PART_ROWS": 3}.items():
        monkeypatch.setattr(row_ids, name, value)
    rng = random.Random(spec)
    for _ in range(6):
        table = random_table(rng, rows=(6, 7), columns=(1, 2))
        table = Table([[*row, rng.choice("abc")] for row in table.rows], table.y)
        assert consistency.check(table.rows, table.y, spec).verdict == (
            "consistent" if fits(table, spec) else "inconsistent"
        )
        if spec == "2-term-dnf" and (least := consistency.minimize(table.rows, table.y, "term-dnf")).upper:
            assert least.optimal and not fits(table, f"{least.upper - 1}-term-dnf"), table


def test_a_customers_id_does_not_stop_the_search():
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 100, (2, 100_000))
    table = {"customer": [f"c{i}" for i in rng.integers(0, 21_000, len(a))], "a": a, "b": b}
    sample = consistency.as_sample(table, (a > 80) | (b > 80))
    assert consistency.check(sample, "conjunction").verdict == "inconsistent"
    least = consistency.minimize(sample, "term-dnf")
    assert (least.lower, least.upper) == (2, 2) and "customer" not in str(least.hypothesis)


@pytest.fixture(scope="module")
def large():
    rng = np.random.default_rng(0)
    table = {"id": [f"r{i}" for i in range(20_000)], "x": rng.integers(0, 100, 20_000)}
    return table, rng.integers(0, 3, 20_000)


@pytest.mark.parametrize("spec", ["conjunction", "2-cnf", "3-term-dnf", "1-decision-list", "2-step-list"])
def test_the_ids_are_used_only_when_nothing_else_fits(large, spec):
    table, noise = large
    assert "id" not in str(consistency.check(table, table["x"] >= 50, spec).hypothesis)
    answer = consistency.check(table, noise == 0, spec)
    assert answer.verdict == "consistent" and answer.memorising


def test_with_all_labels(large):
    table, noise = large
    assert consistency.check(table, noise, "2-step-list", all_labels=True).memorising
    assert consistency.check(table, noise, "1-step-list", all_labels=True).verdict == "inconsistent"


def test_the_audit_sets_them_aside(large):
    found = consistency.audit(large[0], large[0]["x"] // 40)
    assert (found.finding, found.set_aside, found.concept_class) == ("exact", ["id"], "2-step-list")
