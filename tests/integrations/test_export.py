"""Exported problems get the same answers from other solvers as from `check` and `repair`."""

import random
import re
import shutil
import subprocess

import highspy
import numpy as np
import pytest
from pysat.examples.rc2 import RC2
from pysat.formula import CNF, WCNF
from pysat.solvers import Solver

import consistency
from consistency.cli.main import run
from consistency.core import limits
from consistency.tables import as_sample

CLASSES = [
    *(f"{kind}{name}" for kind in ("", "monotone-") for name in ("conjunction", "disjunction")),
    *(f"{k}-{name}" for k in (0, 1, 2) for name in ("dnf", "cnf", "term-dnf", "clause-cnf", "decision-list")),
    *(f"{k}-{name}" for k in (0, 1, 3) for name in ("term-0-dnf", "term-1-dnf", "clause-2-cnf")),
    "box",
    "parity",
]
POOLS = [
    [0, 1],
    [0, 1, None],
    [1.5, 2, 7, 9],
    [1.5, 2, None],
    ["a", "b", "c"],
    ["a", "b", None],
    ["a"],
    [3, 8],
]


def random_table(name, seed):
    rng = random.Random(f"{name} {seed}")
    allowed = {"box": [POOLS[0], POOLS[2]], "parity": [POOLS[0], POOLS[6], POOLS[7], ["u", "v"]]}
    pools = rng.choices(allowed.get(name, POOLS), k=rng.randint(1, 4))
    rows = [[rng.choice(pool) for pool in pools] for _ in range(rng.randint(1, 10))]
    label = {tuple(row): rng.randint(0, 1) for row in rows}
    rows += rng.choices(rows, k=3)
    return as_sample(rows, [label[tuple(row)] ^ (seed % 3 == 0 and rng.random() < 0.2) for row in rows])


def exported(sample, name, path):
    consistency.export(sample, name, output=path)
    return str(path)


def model_of(path):
    with Solver() as solver:
        for clause in CNF(path).clauses:
            solver.add_clause(clause)
        return solver.get_model() if solver.solve() else None


@pytest.mark.parametrize("name", CLASSES)
def test_cnf_and_wcnf_agree_with_check_and_repair(name, tmp_path):
    for seed in range(9):
        sample = random_table(name, seed)
        fits = consistency.check(sample, concept_class=name).verdict == "consistent"
        assert (model_of(exported(sample, name, tmp_path / "p.cnf")) is not None) == fits, seed
        fewest = consistency.repair(sample, concept_class=name)
        with RC2(WCNF(exported(sample, name, tmp_path / "p.wcnf"))) as solver:
            assert solver.compute() is not None and fewest.optimal and solver.cost == fewest.upper, seed


@pytest.mark.parametrize("name", ["4-term-dnf", "4-clause-cnf", "3-dnf", "3-cnf"])
def test_the_variable_map_spells_a_rule_that_fits(name, tmp_path):
    X = np.array([[a, b, c] for a in (2, 3, 4) for b in (0, 1) for c in (0, 1)])
    y = ((X[:, 0] >= 3) & (X[:, 1] == 1)) | ((X[:, 0] <= 2) & (X[:, 2] == 0))
    path = exported(as_sample(X, y), name, tmp_path / "p.cnf")
    true, text = set(model_of(path)), (tmp_path / "p.cnf").read_text(encoding="utf-8")
    tests = {"≥": np.greater_equal, "≤": np.less_equal, "=": np.equal, "≠": np.not_equal}
    tests |= {"<": np.less, ">": np.greater}
    parts = {}
    for number, part, j, sign, value in re.findall(r"^c (\d+) \w+ (\d+) has c(\d) (.) (\d+)$", text, re.M):
        literal = [tests[sign](X[:, int(j) - 1], int(value))]
        parts.setdefault(part, []).extend(literal * (int(number) in true))
    inner, outer = (np.all, np.any) if name.endswith("dnf") else (np.any, np.all)
    assert (outer([inner(part, axis=0) for part in parts.values()], axis=0) == y).all()


@pytest.mark.skipif(not shutil.which("cadical"), reason="needs a stand-alone CaDiCaL")
@pytest.mark.parametrize("name", ["conjunction", "0-term-dnf", "3-term-dnf", "4-term-dnf", "2-dnf", "box"])
def test_stand_alone_cadical(name, tmp_path):
    data = "example:rectangle" if name == "box" else "example:monk-1"
    assert run(["export", data, "--class", name, "-o", str(tmp_path / "p.cnf")]) == 0
    code = subprocess.run(["cadical", "-q", "-n", tmp_path / "p.cnf"], capture_output=True).returncode
    assert code == {"consistent": 10, "inconsistent": 20}[consistency.check(data, name).verdict]


def highs_finds_feasible(path):
    highs = highspy.Highs()
    highs.silent()
    assert highs.readModel(path) == highspy.HighsStatus.kOk
    highs.run()
    return {"Optimal": True, "Infeasible": False}[highs.modelStatusToString(highs.getModelStatus())]


@pytest.mark.parametrize("suffix", ["lp", "mps"])
@pytest.mark.parametrize("name", ["halfspace", "homogeneous-halfspace"])
def test_highs_reads_the_linear_program(name, suffix, tmp_path):
    verdicts = []
    for seed in range(20):
        sample = random_table(name, seed)
        verdicts.append(consistency.check(sample, concept_class=name).verdict == "consistent")
        assert highs_finds_feasible(exported(sample, name, tmp_path / f"p.{suffix}")) == verdicts[-1], seed
    assert set(verdicts) == {False, True}


def test_users_text_stays_in_its_comment(tmp_path):
    sample = as_sample({"a\n0\n*\\ End": ["é\r0", "p cnf\u20280"]}, [0, 1])
    assert model_of(exported(sample, "conjunction", tmp_path / "p.cnf"))
    lines = (tmp_path / "p.cnf").read_text(encoding="utf-8").splitlines()
    assert all(re.fullmatch(r"c .*|p cnf \d+ \d+|(-?[1-9]\d* )+0", line) for line in lines)
    assert all(highs_finds_feasible(exported(sample, "halfspace", tmp_path / n)) for n in ("p.lp", "p.mps"))


@pytest.mark.parametrize(
    ("cell", "warning"),
    [("2.5", ""), ("0.12345678901234", "rounded"), ("1.00000000000000000001", "rounded"), ("1e-12", "drop")],
)
def test_warnings_about_numbers(cell, warning, tmp_path, capsys):
    (tmp_path / "t.csv").write_text(f"x,label\n{cell},0\n3,1\n")
    assert run(["export", str(tmp_path / "t.csv"), "--class", "halfspace", "-o", str(tmp_path / "p.lp")]) == 0
    printed = capsys.readouterr().err
    assert warning in printed and bool(printed) == bool(warning)


@pytest.mark.parametrize(
    ("name", "output", "message"),
    [
        ("halfspace", "p.cnf", ".lp or .mps"),
        ("2-dnf", "p.lp", ".cnf or .wcnf"),
        ("box", "p.cnf", "numeric columns"),
        ("2-dnf", "none/p.cnf", "folder"),
        ("2-decision-list", "p.wcnf", "the limit is"),
    ],
)
def test_refusals(name, output, message, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(limits, "CNF_LITERALS", 10**6)
    assert run(["export", "example:tic-tac-toe", "--class", name, "-o", str(tmp_path / output)]) == 2
    assert message in capsys.readouterr().err and not list(tmp_path.iterdir())
