import csv
import pickle
from dataclasses import replace

import pytest
from consistency_benchmarks.builtin import MODULES, builtin
from consistency_benchmarks.records import Record
from consistency_benchmarks.summary import summarise
from matplotlib.figure import Figure

from consistency.cli.main import run

SUITE = """
methods = ["consistency", "plain-cnf"]
[[instances]]
name = "=1+<b>$x^$\\u001b"
file = "xor.csv"
class = "1-term-dnf"
expect = "consistent"
"""
PLANTED = '[[instances]]\ngenerator = "planted-dnf"\ncolumns = 8\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "xor.csv").write_text("a,b,label\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    return tmp_path


def test_a_toml_suite_from_start_to_report(folder, capsys):
    (folder / "mine.toml").write_text(SUITE)
    assert run(["bench", "mine.toml", "--method", "plain-cnf"]) == 1
    capsys.readouterr()
    assert run(["bench", "mine.toml"]) == 1
    out, err = capsys.readouterr()
    assert "1 of 2 runs are recorded already" in err and "[2/2]" in err and "\x1b" not in out + err
    assert "consistency says inconsistent, but the known answer is consistent" in out
    rows = list(csv.DictReader((folder / "bench-mine/results.csv").read_text().splitlines()))
    assert [(row["instance"][:2], row["verdict"]) for row in rows] == [("'=", "inconsistent")] * 2
    page = (folder / "bench-mine/report.html").read_text()
    assert "<b>" not in page and "python-sat" in page and page.count("data:image/png") == 2

    (folder / "xor.csv").write_text("a,b,label\n0,0,0\n1,1,1\n")
    assert run(["bench", "mine.toml", "--method", "plain-cnf"]) == 0


def test_lists_of_parameters_multiply(folder, capsys):
    (folder / "s.toml").write_text(PLANTED + "rows = [10, 20]\nflips = [0, 1]")
    assert run(["bench", "s.toml", "--list", "--only", "FLIPS=1"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        f"check/planted-dnf rows={rows} flips=1: consistency" for rows in (10, 20)
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("methods = [", "not valid TOML"),
        ("seed = 1", 'Did you mean "seeds"'),
        ("", '"instances" is missing'),
        ("time_limit = 0", "above 0"),
        ("time_limit = nan", "from 0 up"),
        ('methods = ["plaincnf"]', 'Did you mean "plain-cnf"'),
        (PLANTED, '"rows" is missing'),
        (PLANTED + "rows = 1.5", "whole number"),
        (PLANTED + "rows = 0", "from 1 up"),
        (PLANTED + "rows = [5, 5]", "Two instances"),
        (PLANTED + 'rows = 5\nclass = "halfspce"', 'Did you mean "halfspace"'),
        ('[[instances]]\nfile = "gone.csv"\nclass = "box"', "Cannot read"),
        ('[[instances]]\nfile = "xor.csv"\nclass = "box"\nlable = 1', 'Did you mean "label"'),
    ],
)
def test_a_bad_suite_file_is_explained(folder, capsys, text, message):
    (folder / "s.toml").write_text(text)
    assert run(["bench", "s.toml"]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("hardnes", 'Did you mean "hardness"'),
        ("hardness --only nothing", "No run matches"),
        ("hardness --method propper", 'Did you mean "proper"'),
        ("hardness --data .", "Leave out --data"),
        ("hardness --out xor.csv", "Cannot use the folder"),
        ("coloring --data .", "holds no question"),
    ],
)
def test_bad_flags_are_explained(capsys, words, message):
    assert run(["bench", *words.split()]) == 2
    assert message in capsys.readouterr().err


def test_questions_come_from_listings_or_else_from_any_tables(folder):
    assert [i.name for i in builtin("min-terms", data=folder).groups[0].instances] == ["xor.csv"]
    (folder / "answers").mkdir()
    (folder / "answers/min-terms.tsv").write_text("file\tflags\tlower\tupper\nxor.csv\t--positive 0\t2\t3\n")
    [instance] = builtin("min-terms", data=folder).groups[0].instances
    assert instance.make(0, **instance.parameters).sample().y.tolist() == [True, False, False, True]
    assert (instance.expected.lower, instance.expected.upper) == (2, 3)


@pytest.mark.parametrize("name", [name for name in MODULES if name != "pac"])
def test_built_in_suites_have_distinct_runs_and_draw_from_a_part(name):
    for full in (True, False):
        suite = builtin(name, full)
        runs = pickle.loads(pickle.dumps(list(suite.runs())))
        assert len({run.key for run in runs}) == len(runs) > 0
    last = runs[-1]
    place = {"group": last.group, "instance": last.instance.name, "parameters": last.instance.parameters}
    record = Record(
        key="", suite=name, method=last.method.name, seed=0, time_limit=1, status="skipped", **place
    )
    for records, drawn in (([record], False), ([replace(record, status="ok", seconds=0.5)], True)):
        assert len(summarise(suite, records).sections) == 1
        for plot in suite.plots:
            plot.draw(figure := Figure(), records)
            assert bool(figure.axes) == drawn
