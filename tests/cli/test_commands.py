import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from consistency.questions import audit_stages as audit

CASES = Path(__file__).parent / "cases"


@pytest.mark.parametrize(
    "case",
    [
        case | {"path": str(listing.parent / case["file"])}
        for listing in sorted(CASES.rglob("cases.json"))
        for case in json.loads(listing.read_text(encoding="utf-8"))
    ],
    ids=lambda case: case["file"],
)
def test_cases_that_other_tools_get_wrong(case, cli, monkeypatch):
    (command, *flags), path = case["args"], case["path"]
    monkeypatch.setattr(audit, "_BOUNDS_SECONDS", 0.2)
    code, out, err = cli(shlex.join([command, path, *flags, "--json", "--certificate", "c.json"]))
    assert code in (case["exit"] if isinstance(case["exit"], list) else [case["exit"]])
    assert all(word in err for word in case.get("stderr_has", []))
    if code != 2:
        answer, expected = json.loads(out), case.get("json", {})
        assert {key: answer[key] for key in expected} == expected
        assert all(answer[key] in fair for key, fair in case.get("one_of", {}).items())
        assert all(word in str(answer[key]) for key, words in case.get("has", {}).items() for word in words)
        assert cli(shlex.join(["verify", "c.json", path]))[0] == 0
        assert command == "audit" or cli(shlex.join([command, path, *flags]))[0] == code


def test_a_no_names_lines_and_json_names_positions(cli):
    Path("loans.csv").write_text("Loans\n\nincome,years,repaid\n30000,2,yes\n1,1,\n40000,4,no\n50000,6,yes\n")
    code, out, _ = cli("check loans.csv --class halfspace")
    assert code == 1
    assert 'Line 6 ("no") lies midway between lines 4 and 7 ("yes").' in out
    assert "consistency separation loans.csv" in out
    assert json.loads(cli("check loans.csv --class halfspace --json")[1])["witness_rows"] == [0, 2, 3]


def test_rules_use_intervals_sets_and_dates(cli):
    rows = ["2024-01-03,a,0", "2024-03-09,a,1", "2024-04-02,b,1", "2024-06-20,b,0"]
    Path("t.csv").write_text("\n".join(["day,kind,y", *rows, *(f"2024-03-20,{kind},0" for kind in "cde")]))
    text = json.loads(cli("check t.csv --class conjunction --json")[1])["hypothesis"]["text"]
    assert text == "2024-02-01 ≤ day < 2024-05-01 AND kind in {a, b}"


def test_the_usual_classes_come_simplest_first(cli):
    code, out, _ = cli("check example:xor --json")
    verdicts = [(result["class"], result["verdict"] == "consistent") for result in json.loads(out)["results"]]
    simple = [("conjunction", False), ("disjunction", False), ("halfspace", False)]
    assert (code, verdicts) == (
        0,
        [*simple, ("2-dnf", True), ("2-cnf", True), ("3-term-dnf", True), ("3-cnf", True)],
    )
    assert cli("check example:xor --class box --class halfspace")[0] == 1


def test_a_total_row_that_adds_a_label_is_named(cli):
    Path("t.csv").write_text("x,y\n1,0\n2,0\n3,1\n4,1\n10,2\n")
    assert "If line 6 is a total" in cli("check t.csv")[2]


def test_a_guessed_label_that_mirrors_a_column_draws_a_warning(cli):
    Path("t.txt").write_text("".join(f"{i % 3 // 2} {i % 2} {1 - i % 2}\n" for i in range(60)))
    assert "give --label" in cli("check t.txt --class conjunction")[2]
    assert cli("check t.txt --class conjunction --label first")[2] == ""


def test_each_label(cli):
    Path("t.csv").write_text("x,kind\n1,ant\n2,bee\n3,cat\n")
    code, out, _ = cli("check t.csv --each-label --class halfspace --json")
    verdicts = {result["positive"][0]: result["verdict"] for result in json.loads(out)["results"]}
    assert (code, verdicts) == (1, {"ant": "consistent", "bee": "inconsistent", "cat": "consistent"})
    code, out, _ = cli("check t.csv --each-label --class box")
    assert (code, out.count(" consistent")) == (0, 3)


def test_verify_states_the_reading_and_takes_demands(cli):
    Path("t.csv").write_text("id,x,kind\n1,1,ant\n2,2,bee\n3,3,cat\n")
    assert cli("check t.csv --class halfspace --positive bee --ignore id --certificate c.json.gz")[0] == 1
    code, out, _ = cli("verify c.json.gz t.csv --class halfspace --verdict inconsistent --replay")
    assert code == 0
    assert 'ignore ["id"]' in out
    assert 'positive "bee"' in out
    for demand in ("--class box", "--verdict consistent", "--positive ant", "--ignore x"):
        assert cli(f"verify c.json.gz t.csv {demand}")[0] == 1
    assert cli("verify t.csv t.csv")[0] == 1
    assert cli("verify c.json.gz absent.csv")[0] == 2


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("chek example:xor", '"check"'),
        ("check example:xor --class halfspase", 'Did you mean "halfspace"'),
        ("check example:xor --class 4-term-dfn", 'Did you mean "4-term-dnf"'),
        ("check example:xor --class term-dnf", "needs its k"),
        ("minimize example:xor --class 3-dnf", "without one"),
        ("check example:xor --certificate c.json", "single class"),
        ("check example:xor --time-limit -1", "time limit"),
        ("check example:xor --time-limit nan", "time limit"),
        ("check example:xor --seed -1", "seed"),
        ("check example:xor --sat-solver glucos", "Did you mean"),
        ("check example:xor --lp-solver nonesuch", "LP solver"),
        ("check example:xor --class box --certificate no/such/folder.json", "folder"),
        ("check t.csv --class box --certificate ./t.csv", "already"),
        ("check t.csv --class box --certificate link.csv", "already"),
        ("check example:monk-1 --class box", '"head_shape"'),
        ("check example:rectangle --class parity", '"x"'),
        ("minimize t.csv --class dnf --each-label", "Only `check`"),
        ("check t.csv --target y", "--label"),
        ("check example:tic-tac-toe --label first", 'two values: "x_wins"'),
        ("check absent.csv", "absent.csv"),
    ],
)
def test_errors_say_what_to_do(line, words, cli):
    Path("t.csv").write_text("x,y\n1,0\n2,1\n")
    os.link("t.csv", "link.csv")
    code, out, err = cli(line)
    assert (code, out) == (2, "")
    assert words in err
    assert Path("t.csv").read_text() == "x,y\n1,0\n2,1\n"


@pytest.mark.parametrize(
    "line",
    [
        "check",
        "check --class 1-decision-list",
        "check --class 0-dnf",
        "repair --class 0-dnf",
        "separation",
        "check --each-label",
    ],
)
def test_control_characters_never_reach_the_terminal(line, cli):
    Path("t.csv").write_text(
        "k\x1b[2J,c\x07\nu\x1b]0;x,p\x1b[1m\nv\u202e,q\x9b\nv\u202e,q\x9b\n", encoding="utf-8"
    )
    code, out, err = cli(f"{line} t.csv --header")
    assert code in (0, 1)
    assert "\\x1b" in out
    assert (out + err).replace("\n", "").isprintable()


def test_help_imports_no_solver():
    script = "import sys; from consistency.cli.main import run; print(run(['--help']), *sys.modules)"
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    code, *modules = out.splitlines()[-1].split()
    assert code == "0"
    assert all(command in out for command in ("check", "reduce", "bench"))
    assert not {"pysat", "pysolvers", "highspy", "pulp", "flint", "polars", "matplotlib"} & set(modules)


def test_standard_input_and_an_ascii_terminal():
    command = [sys.executable, "-m", "consistency", "check", "-", "--class", "conjunction"]
    done = subprocess.run(
        command, input=b"x,y\n1,0\n5,1\n", capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert done.returncode == 0
    assert b"CONSISTENT" in done.stdout


@pytest.mark.skipif(os.name != "posix", reason="closes a pipe")
def test_a_closed_pipe_is_no_verdict():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "consistency", "check", "example:rectangle", "--class", "box"]
    done = subprocess.run([*command, "--certificate", "c.json"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr, Path("c.json").exists()) == (141, b"", True)


def test_a_narrow_terminal_loses_no_part_of_the_rule(cli, monkeypatch):
    names = [f"a + measure {i}" for i in range(6)]
    rows = [[int(i != j) for i in range(6)] + [int(j == 6)] for j in range(7)]
    Path("t.csv").write_text("\n".join(",".join(map(str, row)) for row in [[*names, "y"], *rows]))
    wide = cli("check t.csv --class conjunction")[1].partition("when")[2]
    monkeypatch.setenv("COLUMNS", "60")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    narrow = cli("check t.csv --class conjunction")[1].partition("when")[2]
    assert narrow.split() == wide.split()
    assert max(map(len, narrow.splitlines())) < 60 < max(map(len, wide.splitlines()))


def test_the_fewest_errors_learner_takes_noisy_data(cli):
    code, out, _ = cli("learn example:rectangle --class halfspace --learner fewest-errors --holdout 0 --json")
    fewest = json.loads(cli("repair example:rectangle --class halfspace --json")[1])["upper"]
    assert (code, json.loads(out)["training_errors"]) == (0, fewest)
