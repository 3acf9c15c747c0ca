"""`consistency reduce`, as a user runs it."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import pytest

from consistency.cli.main import run


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def reduce(capsys):
    def call(line):
        capsys.readouterr()
        code = run(["reduce", *line.split()])
        out, err = capsys.readouterr()
        return code, json.loads(out) if "--json" in line and out else out, err

    return call


def test_a_coloring_in_json(reduce):
    code, found, _ = reduce("coloring example:petersen --solve --json")
    assert (code, found["verdict"], found["class"]) == (0, "consistent", "3-term-dnf")
    assert (found["rows"], found["positives"], found["witness"]) == (25, 10, None)
    assert set(found["coloring"].values()) == {0, 1, 2}
    assert all(found["coloring"][str(u)] != found["coloring"][str(v)] for u, v in nx.petersen_graph().edges)


def test_a_no_names_a_subgraph(reduce):
    code, found, _ = reduce("coloring example:petersen -k 2 --solve --json")
    assert (code, found["verdict"], found["coloring"]) == (1, "inconsistent", None)
    part = nx.Graph(found["witness"]["edges"])
    assert not nx.is_bipartite(part) and set(part) == set(found["witness"]["vertices"])
    assert all(nx.petersen_graph().has_edge(int(u), int(v)) for u, v in part.edges)


def test_the_walk_through_shows_both_learners(reduce):
    code, out, _ = reduce("coloring example:k4 --solve")
    text = " ".join(out.split())
    assert code == 1
    for step in ("4 vertices and 6 edges", "edge 1–3 1 0 1 0 0", "INCONSISTENT", "not 3-colourable"):
        assert step in text
    assert "proper 3-term-dnf no rule fits improper 3-cnf a rule fits" in text


def test_a_large_graph_gets_only_the_outcome(reduce):
    code, out, _ = reduce("coloring example:c200 -k 2 --solve")
    assert code == 0 and "is 2-colourable" in out and "40 more" in out and len(out.splitlines()) < 30


def test_set_splitting_finds_the_van_der_waerden_number(reduce):
    code, found, _ = reduce("set-splitting example:ap8 --solve --json")
    sides = [set(map(int, side)) for side in found["split"]]
    assert code == 0 and sides[0] ^ sides[1] == set(range(1, 9))
    assert not any(a < b and 2 * b - a in side for side in sides for a in side for b in side)
    assert reduce("set-splitting example:ap9 --solve")[0] == 1
    code, found, _ = reduce("set-splitting example:fano --solve --json")
    assert (code, found["split"], len(found["witness"]["sets"])) == (1, None, 7)


def test_vertex_cover(reduce):
    code, found, _ = reduce("vertex-cover example:petersen --solve --json")
    assert (code, found["lower"], found["upper"], found["optimal"], len(found["cover"])) == (0, 6, 6, True, 6)
    assert all({str(u), str(v)} & set(found["cover"]) for u, v in nx.petersen_graph().edges)


def test_loops(reduce):
    Path("g.col").write_text("p edge 2 2\ne 1 2\ne 2 2\n")
    code, out, err = reduce("coloring g.col --solve")
    assert code == 1 and "2–2" in out and "--ignore-loops" in err
    code, out, err = reduce("coloring g.col --solve --ignore-loops")
    assert (code, err) == (0, "") and "1 self-loop left out" in out
    assert reduce("vertex-cover g.col --solve --json")[1]["cover"] == ["2"]


@pytest.mark.parametrize(
    "problem",
    [
        "coloring example:petersen",
        "coloring example:grotzsch",
        "coloring example:k1",
        "coloring example:k2 -k 0",
        "set-splitting example:fano",
        "vertex-cover example:c5",
    ],
)
def test_the_certificate_verifies_against_the_saved_sample(reduce, problem):
    assert reduce(f"{problem} --solve -o s.csv --certificate c.json")[0] in (0, 1)
    assert run(["verify", "c.json", "s.csv"]) == 0
    reduce("coloring example:c6 -o other.csv")
    assert run(["verify", "c.json", "other.csv"]) == 1


def test_without_solve(reduce):
    assert reduce("coloring example:k2 -o -") == (0, "x_0,x_1,label\n0,1,1\n1,0,1\n0,0,0\n", "")
    code, found, _ = reduce("vertex-cover example:k4 --json")
    assert (code, found["class"], found["rows"]) == (0, "conjunction", 10) and "cover" not in found


def test_running_out_of_time_is_unknown(reduce):
    nx.write_edgelist(nx.mycielski_graph(8), "hard.edges")
    code, found, _ = reduce("coloring hard.edges -k 7 --solve --time-limit 0.05 --json")
    assert (code, found["verdict"], found["coloring"]) == (3, "unknown", None)


@pytest.mark.parametrize(
    ("line", "title"),
    [
        ("coloring g.edges --solve", "is 3-colourable"),
        ("coloring example:w50 --solve", "is not 3-colourable"),
        ("coloring example:k9 -k 9 --solve", "is 9-colourable"),
        ("coloring example:k1", "if and only if"),
        ("set-splitting example:fano --solve", "cannot all be split"),
        ("vertex-cover example:c5 --solve", "has size 3"),
    ],
)
def test_plots_and_text_keep_names_as_text(reduce, line, title):
    Path("g.edges").write_text("$\\bad{$ <b>\n<b> \x1b[2J\n")
    code, out, _ = reduce(f"{line} --plot p.svg")
    assert code in (0, 1) and "\x1b" not in out
    assert title in Path("p.svg").read_text(encoding="utf-8")
    assert ElementTree.parse("p.svg").getroot().tag.endswith("svg")


def test_report(reduce):
    assert reduce("coloring example:c5 --solve -o s.csv --certificate c.json --report r.html")[0] == 0
    assert "3-term-dnf" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("coloring g.edges -o g.edges", "already this command's input"),
        ("coloring g.edges --certificate c.json", "Add --solve"),
        ("coloring g.edges -o - --solve", "file name"),
        ("coloring g.edges -k -1", "-k"),
        ("coloring g.edges --plot p.txt", ".png"),
        ("coloring missing.col --solve", "Cannot read"),
        ("set-splitting example:petersen", "fano"),
    ],
)
def test_usage_errors(reduce, line, message):
    Path("g.edges").write_text("a b\n")
    code, out, err = reduce(line)
    assert (code, out) == (2, "") and message in err
    assert Path("g.edges").read_text() == "a b\n"


def test_help_imports_nothing_heavy():
    program = "import sys, reductions.command; sys.exit('networkx' in sys.modules or 'numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
