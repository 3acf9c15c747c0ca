"""`verify --export`, judged by an LRAT checker that shares nothing with the product."""

import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from oracles import fits, random_table
from pysat.solvers import Glucose4

import consistency
from consistency.cli.main import run
from consistency.core.budget import Budget
from consistency.core.evidence import Proof
from consistency.questions.proofs import write_proofs
from consistency.render.dimacs import lrat_lines
from consistency.verifier.classes import CLASSES


def refutes(cnf, lrat):
    header, *lines = (line for line in cnf.splitlines() if not line.startswith("c"))
    clauses = {i: set(map(int, line.split()[:-1])) for i, line in enumerate(lines, 1)}
    assert int(header.split()[3]) == len(clauses)
    for line in lrat.splitlines():
        number, *rest = map(int, line.split())
        lemma, hints = rest[: rest.index(0)], rest[rest.index(0) + 1 : -1]
        false = set(lemma)
        for hint in hints:
            left = clauses[hint] - false
            if not left:
                break
            if len(left) > 1:
                return False
            false.add(-left.pop())
        else:
            return False
        if not lemma:
            return True
        clauses[number] = set(lemma)
    return False


def colouring_table(path, dual=False):
    """The Grötzsch graph needs 4 colours and has no triangle, so only a SAT proof refutes 3 terms."""
    graph = nx.mycielski_graph(4)
    rows = [([v], not dual) for v in graph] + [(edge, dual) for edge in graph.edges]
    lines = [",".join([*(str(int(v not in zeros)) for v in graph), str(int(y))]) for zeros, y in rows]
    path.write_text("\n".join([",".join([*(f"v{v}" for v in graph), "label"]), *lines]))
    return str(path)


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("check", "3-term-dnf"),
        ("check", "3-clause-cnf"),
        ("minimize", "term-dnf"),
        ("minimize", "clause-cnf"),
        ("repair", "3-term-dnf"),
    ],
)
def test_an_outside_checker_accepts_the_proofs(question, name, tmp_path):
    data, saved = colouring_table(tmp_path / "t.csv", "cnf" in name), str(tmp_path / "c.json")
    getattr(consistency, question)(data, name).certificate.save(saved)
    assert run(["verify", saved, data, "--export", str(tmp_path / "out")]) == 0
    formulas = list((tmp_path / "out").glob("*.cnf"))
    assert formulas
    for path in formulas:
        cnf, lrat = path.read_text(), path.with_suffix(".lrat").read_text()
        assert refutes(cnf, lrat)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_every_direct_refutation_of_k_terms_is_exported(tmp_path):
    rng, kinds = random.Random(0), Counter()
    names = ["conjunction", "0-term-dnf", "1-term-dnf", "2-term-dnf", "3-term-dnf", "2-clause-cnf"]
    for _ in range(150):
        table, name = random_table(rng, rows=(5, 12), columns=(2, 4)), rng.choice(names)
        answer = consistency.check(table.rows, table.y, name)
        if answer.verdict == "inconsistent":
            assert write_proofs(answer.certificate, answer.sample, tmp_path).startswith("Wrote")
            assert refutes(*((tmp_path / f"refutation.{end}").read_text() for end in ("cnf", "lrat")))
            kinds[answer.certificate.evidence["refutation"]["kind"]] += 1
    assert min(kinds[kind] for kind in ("contradiction", "tightest-term", "incompatible")) > 5


def test_the_formula_of_rows_that_fit_is_satisfiable():
    rng, checked = random.Random(0), 0
    for _ in range(100):
        table = random_table(rng, rows=(3, 6), columns=(2, 4))
        if fits(table, "1-term-dnf") and 0 < sum(table.y) < len(table.y):
            sample = consistency.as_sample(table.rows, table.y)
            cnf = CLASSES["1-term-dnf"].formula(sample, {"kind": "tightest-term"}, Budget())
            clauses = [part[:-1].tolist() for part in np.split(cnf, np.flatnonzero(cnf == 0)[:-1] + 1)]
            assert Glucose4(bootstrap_with=clauses).solve()
            checked += 1
    assert checked > 10


def test_a_step_list_that_is_too_short(tmp_path):
    answer = consistency.minimize([[x] for x in range(6)], list("abcabc"), "step-list", all_labels=True)
    assert (answer.lower, answer.certificate.evidence["refutation"]["kind"]) == (4, "list-sat")
    assert write_proofs(answer.certificate, answer.sample, tmp_path).startswith("Wrote")
    assert refutes(*((tmp_path / f"refutation.{end}").read_text() for end in ("cnf", "lrat")))


def test_weights_have_no_short_proof(tmp_path):
    saved = Path(__file__).parents[1] / "verifier/saved"
    certificate = consistency.Certificate.load(saved / "v1-weights.json")
    said = write_proofs(certificate, consistency.read_table(saved / "cycle.csv"), tmp_path)
    assert "no short LRAT proof" in said


def test_an_empty_clause_needs_no_lemma():
    nothing = np.zeros(0, np.int32)
    lrat = "\n".join(lrat_lines(np.array([1, 0, 0, -1, 2, 0]), Proof(nothing, nothing)))
    assert refutes("p cnf 2 3\n1 0\n0\n-1 2 0", lrat)
    assert not refutes("p cnf 2 3\n1 0\n2 0\n-1 2 0", lrat)


@pytest.mark.parametrize("name", ["halfspace", "2-term-dnf", "1-dnf"])
def test_other_certificates_say_why_there_is_no_proof(name, tmp_path):
    answer = consistency.check("example:xor", name)
    assert "needs no SAT proof" in write_proofs(answer.certificate, answer.sample, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_inputs_are_spared_and_no_solver_is_imported(tmp_path, capsys):
    data, saved = colouring_table(tmp_path / "t.csv"), tmp_path / "refutation.lrat"
    consistency.check(data, "3-term-dnf").certificate.save(saved)
    before, arguments = saved.read_bytes(), ["verify", str(saved), data, "--export"]
    assert run([*arguments, str(tmp_path)]) == run([*arguments, data]) == 2
    assert saved.read_bytes() == before and "this command's input" in capsys.readouterr().err
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['pysat', 'highspy', 'pulp', 'flint']));"
        "from consistency.cli.main import main; main()"
    )
    subprocess.run([sys.executable, "-c", script, *arguments, tmp_path / "out"], check=True)
    assert (tmp_path / "out" / "refutation.lrat").exists()
