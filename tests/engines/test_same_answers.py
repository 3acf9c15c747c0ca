"""A table in place gets the answers that the same cells get in memory."""

import csv
import os
import random
from datetime import date, datetime
from decimal import Decimal

import pytest
import random_sql

import consistency

pytestmark = [pytest.mark.filterwarnings("ignore"), pytest.mark.usefixtures("tiny_samples")]
TRIALS = int(os.environ.get("CONSISTENCY_TRIALS", 5))
SEED = os.environ.get("CONSISTENCY_SEED", "0")
ROWS = 150
# Neighbours that a float, a collation or a time zone would confuse. The first few of each are the commonest.
CELLS = {
    "select": ("DOUBLE PRECISION", [0.1, 0.3, 0.30000000000000004, -2.0, 1e-7, 1e22, 0.7]),
    'it\'s "x"': ("REAL", [0.7, 0.1, 16777216.0, 0.3, -0.5]),
    "amount; --": ("DECIMAL(12, 3)", [Decimal(x) for x in ("0.1", "0.101", "1", "-7.25", "123456789.001")]),
    "größe": ("BIGINT", [2**53, 2**53 + 1, 0, -3, 2**53 + 2]),
    "c0": ("INTEGER", [0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 2]),
    "due date": ("DATE", [date(2024, 2, 29), date(2024, 3, 1), date(1960, 5, 5)]),
    "at": ("TIMESTAMP", [datetime(2024, 1, 1), datetime(2024, 1, 1, 0, 0, 0, 1), datetime(1969, 12, 31, 23)]),
    "kind": ("TEXT", ["red", "Red", "it's \\", "${x} %s {0}", " red ", "café", "cafe\u0301", "", "?"]),
    "ok": ("TEXT", ["yes", "no", "yes", "no", "yes", "no", "yes", "no", "maybe"]),
    "flag": ("BOOLEAN", [True, False]),
}
CLASSES = [
    "conjunction",
    "monotone-conjunction",
    "disjunction",
    "2-term-dnf",
    "2-clause-cnf",
    "2-dnf",
    "2-cnf",
]
CLASSES += ["halfspace", "homogeneous-halfspace", "1-decision-list", "2-step-list", "3-test-dnf", "2-columns"]


def random_table(rng, labels=("no", "yes")):
    """Typed columns whose label follows a random list, but for a few rows."""
    columns = {}
    for name in rng.sample(list(CELLS), 3):
        kind, cells = CELLS[name]
        cells = [*cells, None][: len(cells) + rng.randrange(2)]
        columns[name] = kind, rng.choices(cells, [1 / (1 + i) ** 1.5 for i in range(len(cells))], k=ROWS)
    plain = {name: cells for name, (_, cells) in columns.items()}
    cells = consistency.as_sample(plain, [0, 1] * (ROWS // 2)).cells.T
    y = [labels[0]] * ROWS
    for _ in range(rng.randint(1, 2)):
        label, tests = (
            rng.choice(labels[1:]),
            [own >= rng.choice(own) for own in rng.choices(cells, k=rng.randint(1, 2))],
        )
        y = [label if all(row) else old for old, *row in zip(y, *tests, strict=True)]
    for row in rng.sample(range(ROWS), rng.choice([0, 0, 1, 3])):
        y[row] = rng.choice([*labels, None])
    return (
        columns | {"label": ("TEXT", y)} if len(set(y) - {None}) == len(labels) else random_table(rng, labels)
    )


def in_memory(columns):
    return {name: cells for name, (_, cells) in columns.items()}


def random_flags(rng, columns):
    flags = rng.choice(
        [{}, {}, {"missing": "drop"}, {"positive": "no"}, {"na": ["0.1", "Red"]}, {"weight": "w"}]
    )
    if "weight" in flags:
        columns["w"] = "DOUBLE PRECISION", rng.choices([0.0, 0.1, 0.2, 3.0], k=ROWS)
        flags |= rng.choice([{}, {"class_weight": "balanced"}])
    numbers = [f"`{name}`" for name in columns if name in ("select", "amount; --", "größe")]
    if len(numbers) > 1 and rng.random() < 0.7:
        flags["derive"] = {"d": f"{numbers[0]} {rng.choice('-/')} {numbers[1]}"}
    return flags


def trials(name, labels=("no", "yes")):
    for trial in range(TRIALS):
        rng = random.Random(f"{SEED}{name}{trial}")
        columns = random_table(rng, labels)
        yield rng, columns, random_flags(rng, columns)


def check_both(stored, table, spec, flags, tmp_path):
    try:
        expected = consistency.check(table, spec, **flags)
    except consistency.InputError:
        return
    found = consistency.check(stored, spec, in_place=True, **flags)
    assert (found.verdict, found.rows, found.positives) == (
        expected.verdict,
        expected.rows,
        expected.positives,
    ), spec
    assert found.witness_rows is None and found.scans >= 2 and str(found)
    if found.verdict == "consistent":
        assert consistency.evaluate(table, rule=found.certificate, **flags).errors == 0, spec
    else:
        found.save_witness(path := tmp_path / "witness.csv")
        assert consistency.verify(found.certificate, path).verdict == "inconsistent"


def test_check(store, tmp_path):
    for rng, columns, flags in trials("check"):
        stored, table = store(columns), in_memory(columns)
        loaded, own = consistency.as_sample(stored, **flags), consistency.as_sample(table, **flags)
        assert store.name == "spark" or loaded.digest == own.digest  # Spark keeps no order.
        for spec in rng.sample(CLASSES, 3):
            check_both(stored, table, spec, flags, tmp_path)


def test_all_labels(store, tmp_path):
    for rng, columns, _ in trials("labels", ("a", "B", "b")):
        spec = rng.choice(["halfspace", "3-step-list", "2-decision-list"])
        check_both(store(columns), in_memory(columns), spec, {"all_labels": True}, tmp_path)


def test_boxes_and_parities(store, tmp_path):
    rng = random.Random(SEED)
    bits = {name: ("INTEGER", rng.choices([0, 1], k=ROWS)) for name in "abc"}
    rows = list(zip(*in_memory(bits).values(), strict=True))
    for y in [a ^ c for a, _, c in rows], [a & b for a, b, _ in rows]:
        for spec in ("box", "parity"):
            columns = bits | {"label": ("INTEGER", y)}
            check_both(store(columns), in_memory(columns), spec, {}, tmp_path)


def test_minimize(store, tmp_path):
    for rng, columns, flags in trials("minimize"):
        family = rng.choice(["term-dnf", "clause-cnf", "dnf", "test-dnf", "columns", "step-list"])
        flags |= rng.choice([{}, {"max_errors": 2}, {"max_errors": "3%"}])
        expected = consistency.minimize(in_memory(columns), family, **flags)
        found = consistency.minimize(store(columns), family, in_place=True, **flags)
        assert (found.lower, found.upper, found.max_errors) == (
            expected.lower,
            expected.upper,
            expected.max_errors,
        )
        assert found.drop_rows is None and str(found)
        if found.lower != 0:
            found.save_witness(path := tmp_path / "witness.csv")
            assert consistency.verify(found.certificate, path).lower == found.lower
        if found.hypothesis:
            own = {name: flag for name, flag in flags.items() if name != "max_errors"}
            assert consistency.evaluate(in_memory(columns), rule=found.certificate, **own).errors <= (
                found.max_errors or 0
            )


def evaluate_both(stored, table, rule, tmp_path, **flags):
    expected = consistency.evaluate(table, rule=rule, **flags)
    found = consistency.evaluate(stored, rule=rule, in_place=True, flagged=tmp_path / "rows.csv", **flags)
    for key in ("rows", "errors", "false_positives", "false_negatives", "precision", "recall", "terms"):
        assert getattr(found, key) == getattr(expected, key), (key, rule)
    with open(tmp_path / "rows.csv", encoding="utf-8", newline="") as file:
        assert len(list(csv.reader(file))) - 1 == len(expected.wrong_rows), rule
    assert found.wrong_rows is None and str(found)
    return found


def test_saved_rules_and_their_sql_are_counted_alike(store, tmp_path):
    for rng, columns, flags in trials("evaluate"):
        table, other = in_memory(columns), in_memory(columns)
        other["label"] = [rng.choice([own, own, "yes"]) for own in other["label"]]
        spec = rng.choice(
            ["2-term-dnf", "2-clause-cnf", "2-step-list", *["halfspace"] * ("derive" not in flags)]
        )
        rule = consistency.repair(other, spec, time_limit=0.3, **flags).hypothesis
        for given in (rule, rule.to_sql("duckdb")) if rule else ():
            evaluate_both(store(columns), table, given, tmp_path, dialect="duckdb", **flags)


def test_random_conditions_are_counted_alike(store, tmp_path):
    rng = random.Random(SEED)
    table = random_sql.random_table(rng, ROWS) | {"label": rng.choices([0, 1], k=ROWS)}
    stored = store(
        {name: (random_sql.CELLS.get(name, ["INTEGER"])[0], cells) for name, cells in table.items()}
    )
    for _ in range(4 * TRIALS):
        rule = random_sql.condition(rng, rng.randrange(3))
        rule = rng.choice([rule, rule, f"CASE WHEN {rule} THEN 1 WHEN a > b THEN 0 END"])
        evaluate_both(stored, table, rule, tmp_path, dialect="duckdb")


@pytest.mark.parametrize("rule", ["a + b > 0.3", "a + b >= 0.3", "a / b <= 0.5", "a * 3 = b + 0.1", "a < b"])
def test_rows_that_floats_would_decide_wrongly_are_decided_here(store, rule, tmp_path):
    pairs = [
        (0.1, 0.2),
        (0.15, 0.15),
        (1e308, 1e308),
        (0.1, 0.20000000000000004),
        (0.2, 0.1),
        (1.0, 0.0),
    ] * 20
    table = {
        "a": [a for a, _ in pairs],
        "b": [b for _, b in pairs],
        "label": [0, 1, 1, 0] * (len(pairs) // 4),
    }
    evaluate_both(
        store({name: ("DOUBLE PRECISION", cells) for name, cells in table.items()}), table, rule, tmp_path
    )


def test_audit_counts_its_errors_on_every_row(store, tmp_path):
    for _, columns, flags in list(trials("audit"))[:2]:
        found = consistency.audit(store(columns), in_place=True, flagged=tmp_path / "rows.csv", **flags)
        for line in found.rules:
            assert (
                consistency.evaluate(in_memory(columns), rule=line.hypothesis, **flags).errors == line.upper
            )
        assert found.suspect_rows is None and str(found) and found.as_json()["engine"] == store.name
        with open(tmp_path / "rows.csv", encoding="utf-8", newline="") as file:
            assert len(list(csv.reader(file))) - 1 == found.suspect_count


@pytest.mark.parametrize("rare", [["NA", None], ["NA"] * 300 + [None], [None] * 300 + ["NA"]])
def test_a_rare_null_decides_whether_na_is_a_value(store, rare, tmp_path):
    x = ["a", "a", "b", "c"] * 400 + rare
    columns = {"x": ("TEXT", x), "label": ("INTEGER", [int(cell in ("b", "NA")) for cell in x])}
    for flags in ({}, {"missing": "drop"}):
        check_both(store(columns), in_memory(columns), "2-term-dnf", flags, tmp_path)
        evaluate_both(store(columns), in_memory(columns), "x <> 'a' AND x <> 'c'", tmp_path, **flags)


def test_extreme_numbers_are_decided_here(store, tmp_path):
    table = {"a": [1e200, 1e-300, 5.0, 6.0] * 9, "b": [1e200, 1e-300, 5.0, 5.0] * 9, "label": [1, 1, 0] * 12}
    evaluate_both(
        store({name: ("DOUBLE PRECISION", cells) for name, cells in table.items()}),
        table,
        "a * b > 25",
        tmp_path,
    )
