import _thread
import csv
import json
import sqlite3
import time
from pathlib import Path

import pytest

import consistency
from consistency.questions import audit_stages as audit

WRONG = {11: "=cmd|calc", 150: "two\nlines, quoted"}


@pytest.fixture(autouse=True)
def loans(monkeypatch, in_scratch_folder):
    monkeypatch.setattr(audit, "_BOUNDS_SECONDS", 0.3)
    with open("loans.csv", "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "income", "note", "status"])
        for i in range(200):
            income = i * 37 % 100
            status = "bad" if (income < 30) != (i in WRONG) else "good"
            writer.writerow([f"{i:05}", f"{income}.50", WRONG.get(i, ""), status])


def flagged():
    with open("rows.csv", newline="") as file:
        return sorted(csv.reader(file))


@pytest.mark.parametrize(
    "command", ["audit loans.csv", "repair loans.csv --class 1-term-1-dnf --positive bad"]
)
def test_flagged_rows_have_their_own_cells(command, cli):
    assert cli(f"{command} --ignore note --flagged rows.csv")[0] == 0
    rows = flagged()
    if command.startswith("audit"):
        assert rows[-1].pop() == "score" and all(0.5 < float(row.pop()) <= 1 for row in rows[:-1])
    assert rows == [
        ["13", "00011", "7.50", "'=cmd|calc", "good", "bad", "income ≤ 30"],
        ["152", "00150", "50.50", "two\nlines, quoted", "bad", "good", "no term holds"],
        ["line", "id", "income", "note", "status", "rule_label", "term"],
    ]


def test_flagged_rows_never_replace_the_table(cli):
    before = Path("loans.csv").read_bytes()
    assert cli("audit loans.csv --flagged loans.csv")[0] == 2
    assert Path("loans.csv").read_bytes() == before


def test_every_output_of_an_audit(cli):
    outputs = "--certificate c.json --plot p.svg --report r.html --as sql --dialect sqlite"
    code, out, _ = cli(f"audit loans.csv --ignore note --json {outputs}")
    found = json.loads(out)
    assert (code, found["finding"], found["baseline_errors"], found["errors"]) == (0, "near", 60, 2)
    assert (sorted(found["suspect_rows"]), found["set_aside"]) == (list(WRONG), ["id"])
    assert found["rules"][1] == found["rules"][1] | {"positive": ["bad"], "tests": 1, "lower": 2, "upper": 2}
    assert "is 2" in cli("verify c.json loans.csv")[1]
    says = cli("predict c.json loans.csv")[1].split()[1:]
    assert says == ["bad" if i * 37 % 100 < 30 else "good" for i in range(200)]
    query = f"SELECT income FROM (SELECT 29.5 AS income UNION SELECT 30.5) WHERE {found['hypothesis']['sql']}"
    assert sqlite3.connect(":memory:").execute(query).fetchall() == [(29.5,)]
    assert "held-out" in Path("p.svg").read_text() and "recommended" in Path("r.html").read_text()


def test_a_no_on_a_noisy_table_points_to_audit(cli):
    code, out, _ = cli("check loans.csv --class conjunction --columns income")
    assert code == 1 and "consistency audit loans.csv --columns income" in out


def test_every_output_has_the_rule_that_the_text_shows(cli):
    Path("t.csv").write_text(
        "a,b,c,y\n" + "".join(f"{i & 1},{i >> 1 & 1},{i >> 2},{int(i > 4)}\n" for i in range(8))
    )
    classes = "--class 2-dnf --class 2-cnf"
    assert "a = 1 OR b = 1" in cli(f"check t.csv {classes}")[1]
    assert cli(f"check t.csv {classes} --as latex")[1].count("text{c}") == 1
    document = json.loads(cli(f"check t.csv {classes} --json --delta 0.1")[1])
    assert document["hypothesis"] == document["results"][1]["hypothesis"]
    assert document["generalisation"]["class"] == "2-cnf"
    survey = consistency.check("t.csv", concept_class=["2-dnf", "2-cnf"])
    assert survey.hypothesis is survey.results[1].hypothesis


def test_the_finding_is_shown_before_the_second_opinion_and_is_kept_after_ctrl_c(cli, monkeypatch, capsys):
    whole = cli("audit loans.csv --ignore note")[1]
    shown = []

    def wait_for_the_screen(sample, folds, budget):
        while "NEAR" not in "".join(shown):
            budget.check()
            time.sleep(0.01)
            shown.append(capsys.readouterr().out)
        _thread.interrupt_main()
        while True:
            budget.check()
            time.sleep(0.01)

    monkeypatch.setattr(audit, "second_opinion", wait_for_the_screen)
    code, rest, _ = cli(
        "audit loans.csv --ignore note --flagged rows.csv --certificate c.json --report r.html"
    )
    assert code == 130 and whole.startswith("".join(shown)) and "income ≤ 30" in "".join(shown)
    assert "NEAR" not in rest and "suggested" in rest and whole.count("NEAR") == 1
    assert len(flagged()) == 3 and "suggested" in Path("r.html").read_text()
    assert consistency.verify("c.json", "loans.csv").upper == 2


def test_delta_counts_subjects_whose_column_is_ignored(cli):
    Path("t.csv").write_text(
        "user,x,y\n" + "".join(f"U{i % 40},{i * 3},{int(i % 40 < 9)}\n" for i in range(200))
    )
    out = cli("repair t.csv --class 1-term-1-dnf --ignore user --delta 0.05 --json")[1]
    assert json.loads(out)["generalisation"]["samples"] == 40
