"""Errors counted by weight, and the smallest rule within an allowance of errors."""

import json
import os
import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from oracles import FAMILIES, SPECS, fewest_errors, random_table
from pysat.examples.rc2 import RC2
from pysat.formula import WCNF

import consistency
from consistency import InputError, InvalidCertificate
from consistency.cli.main import run
from consistency.sklearn import ConsistentClassifier

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TRIALS = int(os.environ.get("CONSISTENCY_TRIALS", "15"))
KINDS = [
    lambda rng: rng.randint(1, 5),
    lambda rng: rng.choice([0.1, 0.25, 2, 3.7]),
    lambda rng: rng.random(),
    lambda rng: rng.choice([1e-30, 1, 2, 1e30]),
]
LINE = "x,n,label\n1,3,no\n2,0.5,yes\n3,1.25,no\n4,2,yes\n5,0,no\n"


@pytest.fixture
def line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text(LINE)
    return tmp_path / "t.csv"


def with_claim(certificate, **changes):
    return replace(certificate, claim=certificate.claim | changes)


@pytest.mark.parametrize("spec", SPECS)
def test_repair_agrees_with_brute_force(spec):
    for trial in range(TRIALS // 2):
        rng = random.Random(f"{spec} {trial}")
        table = random_table(rng, spec, rows=(3, 8))
        weights = [KINDS[trial % len(KINDS)](rng) for _ in table.y]
        exact = [Fraction(str(weight)) for weight in weights]
        answer, best = (
            consistency.repair(table.rows, table.y, spec, weight=weights),
            fewest_errors(table, spec, exact),
        )
        assert (answer.lower, answer.upper) == (best, best), (table, weights, answer.reason)
        assert sum(exact[row] for row in answer.drop_rows) == best
        assert consistency.verify(answer.certificate, table.rows, table.y, weight=weights).lower == best
        with pytest.raises(InvalidCertificate):
            more = best + Fraction(1, 10**60)
            raised = with_claim(answer.certificate, lower=f"{more.numerator}/{more.denominator}", upper=None)
            consistency.verify(raised, table.rows, table.y, weight=weights)


@pytest.mark.parametrize("spec", [spec for spec in SPECS if spec[0] not in "013"])
def test_whole_weights_are_repeated_rows(spec):
    rng = random.Random(spec)
    for _ in range(TRIALS // 5):
        table = random_table(rng, spec, rows=(6, 14), columns=(2, 3))
        counts = [1, *(rng.randint(0, 4) for _ in table.y[1:])]
        order = [row for row, count in enumerate(counts) for _ in range(count)]
        repeated = consistency.repair(
            [table.rows[i] for i in order], [table.y[i] for i in order], spec, positive=1
        )
        weighted = consistency.repair(table.rows, table.y, spec, weight=counts, positive=1)
        assert weighted.optimal and (weighted.upper, type(weighted.upper)) == (repeated.upper, int)


@pytest.mark.parametrize("family", FAMILIES)
def test_max_errors_agrees_with_brute_force(family):
    for trial in range(TRIALS):
        rng = random.Random(f"{family} {trial}")
        table = random_table(rng, rows=(5, 9), columns=(2, 3))
        weights = [rng.randint(1, 3) if trial % 2 else 1 for _ in table.y]
        flags, most = {"weight": weights} if trial % 2 else {}, rng.choice([0, 1, 1.5, 2])
        best = next((k for k in range(9) if fewest_errors(table, f"{k}-{family}", weights) <= most), None)
        answer = consistency.minimize(table.rows, table.y, family, max_errors=most, **flags)
        assert (answer.lower, answer.upper, answer.witness_rows) == (best, best, None), (table, answer.reason)
        assert answer.exit_code == (1 if best is None else 0)
        assert consistency.verify(answer.certificate, table.rows, table.y, **flags).upper == best
        if best is None:
            lies = [{"max_errors": sum(weights)}]
        else:
            errors = sum(weights[row] for row in answer.drop_rows)
            assert errors <= most
            lies = [
                {"lower": best + 1, "upper": best + 1},
                {"verdict": "inconsistent", "lower": None, "upper": None},
            ]
            lies += [{"max_errors": errors - 1}] + ([{"max_errors": sum(weights)}] if best else [])
        for lie in lies:
            with pytest.raises(InvalidCertificate):
                consistency.verify(with_claim(answer.certificate, **lie), table.rows, table.y, **flags)


def test_max_errors_as_a_share_of_the_weight(line, capsys):
    assert (
        run(["minimize", "t.csv", "--class", "term-dnf", "--weight", "n", "--max-errors", "8%", "--json"])
        == 0
    )
    found = json.loads(capsys.readouterr().out)
    assert (found["upper"], found["max_errors"], found["drop_rows"]) == (1, 0.54, [1])
    assert consistency.minimize(line, "term-dnf", weight="n", max_errors="7%").upper == 2
    for bad in ("-1", "many", "101%", "%", float("nan")):
        with pytest.raises(InputError, match="--max-errors"):
            consistency.minimize(line, "term-dnf", max_errors=bad)


def test_a_weight_column_from_the_file_to_the_claim(line, capsys):
    assert (
        run(["repair", "t.csv", "--class", "halfspace", "--weight", "n", "--json", "--certificate", "c.json"])
        == 0
    )
    found = json.loads(capsys.readouterr().out)
    assert [found[key] for key in ("lower", "upper", "rows", "positives", "drop_rows")] == [
        0.5,
        0.5,
        4,
        2,
        [1],
    ]
    assert consistency.Certificate.load("c.json").claim["upper"] == "1/2"
    assert run(["verify", "c.json", "t.csv"]) == 0
    assert 'is 0.5. Weight column: "n". Rows left out: 1.' in capsys.readouterr().out
    assert (
        run(["verify", "c.json", "t.csv", "--json"]) == 0
        and json.loads(capsys.readouterr().out)["upper"] == 0.5
    )
    assert consistency.predict("c.json", {"x": [0, 9]}).tolist() == ["no", "yes"]
    assert consistency.verify(
        "c.json", {"x": [1, 2, 3, 4, 5]}, ["no", "yes"] * 2 + ["no"], weight=[3, 0.5, 1.25, 2, 0]
    )
    line.write_text(LINE.replace("1.25", "1.26"))
    assert run(["verify", "c.json", "t.csv"]) == 1


def test_the_weight_is_no_feature_and_no_default_label(tmp_path):
    (path := tmp_path / "t.csv").write_text("x;won;n\n1;a;1,5\n2;b;2\n")
    sample = consistency.read_table(path, weight="last")
    assert (sample.labels.name, [c.name for c in sample.columns], sample.weights.texts()) == (
        "won",
        ["x"],
        ["3/2", "2"],
    )


@pytest.mark.parametrize(
    ("cell", "said"),
    [
        ("-1", "negative"),
        ("", "missing"),
        ("NA", "missing"),
        ("lots", "not a number"),
        ("inf", "not a"),
        ("5%", "has a unit"),
        ("2024-01-02", "not a"),
    ],
)
def test_a_bad_weight_names_its_line(line, cell, said):
    line.write_text(LINE.replace("1.25", cell))
    with pytest.raises(InputError, match=f'Line 4, column "n": .*{said}'):
        consistency.read_table(line, weight="n")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ({"weight": [1, 2]}, "5 rows and 2 weights"),
        ({"weight": [0] * 5}, "every weight is zero"),
        ({"weight": np.array([1, 1, np.inf, 1, 1])}, "Line 4.*finite"),
        ({"weight": "label", "label": "label"}, "cannot be the weight"),
        ({"class_weight": "yes"}, "LABEL=W"),
        ({"class_weight": {"yes": -1}}, "from 0 up"),
        ({"class_weight": "yess=2"}, 'Did you mean "yes"'),
        ({"class_weight": ["yes=2", "YES=3"]}, "two weights"),
        ({"class_weight": ["yes=2", "balanced"]}, "not both"),
        ({"columns": "label"}, "Name one in --columns"),
        ({"columns": "z"}, 'no column "z"'),
    ],
)
def test_messages(line, flags, said):
    with pytest.raises(InputError, match=said):
        consistency.read_table(line, **flags)


def test_class_weights_multiply_and_balance_exactly(line):
    doubled = consistency.read_table(line, weight="n", class_weight={"yes": 2})
    assert doubled.weights.texts() == ["3", "1", "5/4", "4"]
    assert consistency.read_table(line, class_weight="balanced").weights.texts() == ["5/6", "5/4"] * 2 + [
        "5/6"
    ]
    answer = consistency.repair(line, "halfspace", weight="n", class_weight="balanced")
    assert answer.upper == Fraction(1, 2) * Fraction(27, 4) / 5
    assert 'Class weights: "balanced"' in str(consistency.verify(answer.certificate, line))


def test_only_zero_weights_matter_to_check_and_separation(line):
    assert consistency.check(line, "halfspace", weight="n").verdict == "inconsistent"
    assert consistency.check(line, "halfspace", weight=[9, 0, 1, 0.1, 0], ignore="n").verdict == "consistent"
    assert consistency.separation(line, weight=[9, 0, 1, 0.1, 0], ignore="n").separation == "complete"


def test_learning_refuses_weights(line, capsys):
    for words in (["learn"], ["repair", "--delta", "0.1"], ["check", "--delta", "0.1"]):
        assert run([*words, "t.csv", "--class", "halfspace", "--class-weight", "balanced"]) == 2
        assert "no weights" in capsys.readouterr().err


def test_a_wcnf_scales_to_integers_and_says_so(line):
    said = consistency.export(line, "1-term-1-dnf", weight="n", output="p.wcnf")
    with RC2(WCNF("p.wcnf")) as solver:
        assert solver.compute() and solver.cost == 2 and "4 times the least weight" in said


def test_columns_keeps_the_files_order_and_is_in_the_claim(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,b,c,d,label\n0,0,u,1,0\n1,0,v,2,1\n1,1,u,3,0\n")
    sample = consistency.read_table(path, columns=["d,1", "B"], ignore="b")
    assert [column.name for column in sample.columns] == ["a", "d"]
    certificate = consistency.check(path, "halfspace", columns="a").certificate
    assert 'Columns kept: "a"' in str(consistency.verify(certificate, path))
    assert consistency.verify(certificate, np.array([[0], [1], [1]]), [0, 1, 0]).verdict == "inconsistent"
    with pytest.raises(InvalidCertificate):
        consistency.verify(certificate, path, columns="a,b")


def test_the_estimator_weighs_rows_and_labels():
    X, y = [[1], [2], [3]], ["a", "b", "a"]
    assert ConsistentClassifier("halfspace").fit(X, y, sample_weight=[1, 9, 2]).predict(X).tolist() == [
        "b",
        "b",
        "a",
    ]
    model = ConsistentClassifier("halfspace", class_weight={"b": 0.25}).fit(X, y, sample_weight=[1, 2, 1])
    assert model.predict(X).tolist() == ["a"] * 3 and model.answer_.upper == Fraction(1, 2)
    with pytest.raises(InputError, match="class_weight names"):
        ConsistentClassifier(class_weight={"c": 2}).fit(X, y)


def test_weights_in_every_python_form():
    X, y = pd.DataFrame({"x": [1, 2, 3]}), [0, 1, 0]

    def read(**flags):
        return consistency.as_sample(X, y, **flags).weights.texts()

    assert read(weight=[Fraction(1, 3), 0.5, 2]) == ["1/3", "1/2", "2"]
    assert read(weight=pd.Series([True, False, True])) == read(weight=np.array([1, 0, 1], bool)) == ["1", "1"]
    assert read(weight=np.float32([0.1, 1, 1])) == ["1/10", "1", "1"]
    assert (
        read(class_weight=pd.Series([0.1, 2]))
        == read(class_weight={0: np.float32(0.1), 1: 2})
        == ["1/10", "2", "1/10"]
    )
    with pytest.raises(InputError, match=r"Row 1.*negative"):
        read(weight=[1, Fraction(-1, 3), 1])
    with pytest.warns(UserWarning, match="X and weight are indexed in different orders"):
        consistency.repair(X, y, "halfspace", weight=pd.Series([1, 2, 3], index=[2, 1, 0]))
    with pytest.raises(InputError, match="as weight="):
        consistency.repair(X, y, "halfspace", sample_weight=[1, 1, 1])


def test_a_fraction_of_a_row_draws_a_warning():
    with pytest.warns(UserWarning, match="For a share"):
        assert consistency.minimize("example:xor", "term-dnf", max_errors=0.5).upper == 2
