"""Sparse tables and the evidence in floats, against the dense searches in integers and SciPy's LP."""

import random
from dataclasses import replace
from decimal import Decimal, localcontext

import numpy as np
import pytest
from oracles import fits, random_table
from scipy.optimize import linprog
from scipy.sparse import csr_array

import consistency
from consistency import InvalidCertificate
from consistency.core import limits, sparse
from consistency.core.budget import Budget
from consistency.core.linear import Design
from consistency.families.halfspace.wide import search as wide
from consistency.questions import separation as question
from consistency.render.report import save_report
from consistency.verifier.classes import CLASSES

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def always_sparse(monkeypatch):
    def switch():
        monkeypatch.setattr(sparse, "LEAST_SPARSE_CELLS", 0)
        monkeypatch.setattr(sparse, "_SPARSE_BELOW", 0)

    return switch


def scattered(seed, rows, columns, density=0.2):
    rng = np.random.default_rng(seed)
    X = rng.integers(-9, 10, (rows, columns)) * (rng.random((rows, columns)) < density) / 4
    return X, X @ rng.normal(size=columns) + rng.normal(size=rows) * rng.choice([0, 1, 3]) > 0.1


def with_levels(seed):
    rng = np.random.default_rng(seed)
    rows, levels = rng.integers(6, 60), rng.integers(2, 12)
    table = {"f": [f"v{v}" for v in rng.integers(levels, size=rows)], "g": rng.choice(list("pqr"), rows)}
    table |= {"x": rng.integers(30, size=rows) / 10, "z": rng.choice([1.5, 7, np.nan], rows)}
    return table | {"sum": table["x"] * 10 + 3}, rng.random(rows) < rng.random()


def diagnosis(answer):
    return answer.separation, answer.separated_rows, answer.diverging, answer.aliased


def libsvm_text(X, y):
    pairs = (" ".join(f"{j + 1}:{x}" for j, x in enumerate(row) if x) for row in X)
    return "".join(f"{int(label)} {cells}\n" for label, cells in zip(y, pairs, strict=True))


def arff_text(X, y):
    head = [
        "@relation r",
        *(f"@attribute x{j + 1} numeric" for j in range(len(X[0]))),
        "@attribute label {0,1}",
    ]
    rows = (
        ", ".join(f"{j} {x}" for j, x in enumerate([*row, int(label)]) if x)
        for row, label in zip(X, y, strict=True)
    )
    return "\n".join([*head, "@data", *(f"{{{row}}}".replace("nan", "?") for row in rows)])


@pytest.mark.parametrize(
    "flags", [{}, {"missing": "drop"}, {"categorical": "x2", "ignore": "x3"}, {"na": "2"}]
)
@pytest.mark.parametrize(("name", "spelled"), [("t.svm", libsvm_text), ("t.arff", arff_text)])
def test_a_sparse_file_means_what_its_dense_form_does(name, spelled, flags, always_sparse, tmp_path):
    X, y = scattered(0, 30, 8)
    rows = X.tolist()
    rows[3][1], rows[4][5], rows[5][7] = float("nan"), Decimal("0.1234567890123456789"), Decimal("1e-400")
    (path := tmp_path / name).write_text(spelled(rows, y))
    dense = consistency.read_table(path, **flags)
    rule = consistency.repair(dense, "halfspace", time_limit=1).hypothesis
    expected = rule.predict(path)
    always_sparse()
    sample = consistency.read_table(path, **flags)
    assert sample.is_sparse == ("na" not in flags)
    assert (sample.digest, sample.columns, sample.exact) == (dense.digest, dense.columns, dense.exact)
    assert (sample.first_equal == dense.first_equal).all() and (rule.predict(path) == expected).all()


@pytest.mark.parametrize("spec", ["halfspace", "homogeneous-halfspace", "2-dnf"])
def test_sparse_and_dense_get_one_verdict_and_share_certificates(spec, always_sparse):
    tables = [scattered(seed, 10 + 3 * seed, 12) for seed in range(25)]
    dense = [consistency.check(X, y, spec) for X, y in tables]
    always_sparse()
    for (X, y), expected in zip(tables, dense, strict=True):
        answer = consistency.check(csr_array(X), y, spec)
        assert answer.sample.is_sparse and answer.verdict == expected.verdict
        assert consistency.verify(expected.certificate, csr_array(X), y).verdict == answer.verdict
        assert not answer.hypothesis or (answer.hypothesis.predict(csr_array(X)) == y).all()
    assert len({answer.verdict for answer in dense}) == 2


def test_a_table_too_large_to_be_dense():
    rng, shape = np.random.default_rng(0), (6000, 40_000)
    X = csr_array((np.ones(30_000), (np.arange(30_000) // 5, rng.integers(shape[1], size=30_000))), shape)
    y = rng.random(shape[0]) < 0.5
    answer = consistency.check(X, y, "halfspace")
    assert (answer.hypothesis.predict(X) == y).all() and "CONSISTENT" in str(answer)
    assert consistency.repair(X, y, "halfspace").upper == 0
    with pytest.raises(consistency.InputError, match="keep it sparse"):
        consistency.check(X, y, "conjunction")


@pytest.mark.parametrize("intercept", [True, False])
def test_both_diagnoses_agree(intercept, monkeypatch):
    tables = [with_levels(seed) for seed in range(40)]
    monkeypatch.setattr(question, "has_many_levels", lambda _: False)
    expected = [consistency.separation(*table, intercept=intercept) for table in tables]
    monkeypatch.setattr(question, "has_many_levels", lambda _: True)
    for table, in_integers in zip(tables, expected, strict=True):
        answer = consistency.separation(*table, intercept=intercept)
        assert answer.certificate.evidence["kind"] == "nearby-multipliers"
        assert diagnosis(answer) == diagnosis(in_integers)
    assert {answer.separation for answer in expected} == {"complete", "quasi-complete", "overlap"}


def test_many_levels_separate_the_rows_that_an_lp_does():
    rng, count = np.random.default_rng(0), 900
    codes, x = rng.integers(150, size=count), rng.normal(size=count)
    y = x + rng.normal(size=150)[codes] * 2 + rng.logistic(size=count) > 0
    answer = consistency.separation({"f": [f"v{code}" for code in codes], "x": x}, y)
    rows = np.column_stack([np.eye(150)[codes], x]) * np.where(y, 1, -1)[:, None]
    bounds = [(None, None)] * 151 + [(0, 1)] * count
    result = linprog(
        [0] * 151 + [-1] * count, np.hstack([-rows, np.eye(count)]), np.zeros(count), bounds=bounds
    )
    assert answer.separated_rows == np.flatnonzero(result.x[151:] > 0.5).tolist()
    assert 'levels of "f", every row has outcome True' in str(answer) and len(str(answer).splitlines()) < 45


def spoiled(evidence):
    """The evidence with one part changed so that it no longer holds."""
    for key, part in evidence.items():
        if key == "multipliers":
            yield from (evidence | {key: changed} for changed in (part[1:], [0, *part[1:]], [1] * len(part)))
        elif key == "rows":
            yield evidence | {key: part[1:] + part[:1]}
        elif key in ("relations", "aliases", "flat", "directions") and part:
            yield evidence | {key: part[1:]}
            vector = max(part, key=lambda vector: len(vector["terms"]))
            bent = vector | {"weights": [hex(-1000 * int(vector["weights"][0], 16)), *vector["weights"][1:]]}
            yield evidence | {key: [bent if other is vector else other for other in part]}
        elif key == "signs":
            for name, relation in part.items():
                yield evidence | {key: {other: part[other] for other in part if other != name}}
                yield evidence | {
                    key: part | {name: relation | {"multipliers": ["-0x1"] * len(relation["rows"])}}
                }


@pytest.fixture
def in_floats(monkeypatch):
    monkeypatch.setattr(wide, "_EXACT_FEATURES", 0)
    monkeypatch.setattr(question, "has_many_levels", lambda _: True)

    def refutation(sample, intercept=True):
        return wide.solve(sample, Design(sample), intercept, lambda *_: None, Budget())

    return refutation


def noisy_levels():
    rng = np.random.default_rng(1)
    table = {"f": rng.choice(list("abcdef"), 80), "x": rng.normal(size=80).round(2)}
    y = (rng.random(80) < 0.5) & (table["f"] != "a") | (table["f"] == "c")
    return consistency.as_sample(table | {"twice": (2 * table["x"] + 1).round(2)}, y)


def test_a_sparse_table_is_drawn_without_its_zeros(monkeypatch, tmp_path):
    X = csr_array(scattered(0, 600, 8000, density=0.004)[0])
    sample = consistency.as_sample(X, np.arange(600) % 2)
    monkeypatch.setattr(limits, "CELLS", 1_000_000)
    save_report(consistency.check(sample, "halfspace"), tmp_path / "r.html")
    assert "CONSISTENT" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_model_too_wide_to_diagnose_points_to_check():
    X = csr_array((np.ones(7000), (np.arange(7000), np.arange(7000))))
    assert "check --class halfspace" in consistency.separation(X, np.arange(7000) % 2).reason


def test_a_changed_refutation_is_rejected(in_floats):
    sample = noisy_levels()
    honest, found = (
        consistency.check(sample, "halfspace").certificate,
        in_floats(sample).dumped(sample.row_ids),
    )
    assert found["kind"] == "nearby-multipliers" and found["relations"]
    consistency.verify(replace(honest, evidence={"refutation": found}), sample)
    for evidence in spoiled(found):
        with pytest.raises(InvalidCertificate):
            consistency.verify(replace(honest, evidence={"refutation": evidence}), sample)


def test_a_changed_diagnosis_is_rejected(in_floats):
    honest = consistency.separation(sample := noisy_levels()).certificate
    claim = honest.claim
    assert claim["aliased"] == ["twice"] and set(claim["diverging"].values()) == {"+"}
    lies = [{"aliased": []}, {"aliased": ["x"]}, {"separated_rows": claim["separated_rows"][1:]}]
    lies += [{"diverging": claim["diverging"] | {name: "either"}} for name in (*claim["diverging"], "x")]
    lies.append({"diverging": dict(list(claim["diverging"].items())[1:])})
    forged = [replace(honest, claim=claim | lie) for lie in lies]
    for certificate in forged + [replace(honest, evidence=e) for e in spoiled(honest.evidence)]:
        with pytest.raises(InvalidCertificate):
            consistency.verify(certificate, sample)


def accepts(sample, evidence, spec="halfspace"):
    try:
        CLASSES[spec].check_refutation(sample, evidence, Budget())
    except InvalidCertificate:
        return False
    return True


@pytest.mark.parametrize("gap", ["1e-3", "1e-9", "1e-14", "1e-17", "1e-40", "1e-400"])
@pytest.mark.parametrize(
    ("scale", "offset"), [("1", "0"), ("1e-50", "0"), ("1e45", "0"), ("1", "1e13"), ("1e-320", "0")]
)
def test_a_table_that_is_separable_by_a_hair_is_never_refuted(gap, scale, offset):
    """The rows of each label lie that far to one side of a line on which they would overlap."""
    with localcontext(prec=1000):
        along = [Decimal(t) for t in (0, 1, 2, 3)]
        points = [(t, t + Decimal(gap) * side) for t, side in zip(along, (1, -1, -1, 1), strict=True)]
        X = [[x * Decimal(scale) + Decimal(offset) for x in point] for point in points]
    sample = consistency.as_sample(X, [1, 0, 0, 1])
    on_the_line = {"terms": [1, 2], "weights": ["0x1", "-0x1"]}
    for relations in ([], [on_the_line]):
        assert not accepts(
            sample, {"kind": "nearby-multipliers", "multipliers": [1] * 4, "relations": relations}
        )


def test_no_multipliers_refute_a_table_that_fits(in_floats):
    rng, refuted = random.Random(0), 0
    for _ in range(150):
        table = random_table(rng, "halfspace", rows=(5, 10), columns=(1, 3))
        sample = consistency.as_sample(table.rows, table.y)
        if fits(table, "halfspace"):
            multipliers = [rng.randint(1, 3) for _ in table.y]
            assert not accepts(
                sample, {"kind": "nearby-multipliers", "multipliers": multipliers, "relations": []}
            )
        elif found := in_floats(sample):
            assert accepts(sample.take(found.rows), found.evidence)
            refuted += 1
    assert refuted > 30
