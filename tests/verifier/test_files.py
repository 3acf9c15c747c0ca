import base64
import gzip
import json
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

import consistency
from consistency import Certificate, InvalidCertificate
from consistency.core import limits
from consistency.core.certificate import PROOF_ENCODING

SAVED = Path(__file__).parent / "saved"
CLAIMS = json.loads((SAVED / "claims.json").read_text()) | json.loads((SAVED / "claims-3.json").read_text())


UNTIDY = {
    "export.csv": "Some conjunction fits every row.",
    "padded.csv": "The fewest rows to drop so that some halfspace fits is 0.",
    "bare.txt.gz": "Some 1-dnf fits every row.",
    "visits.tsv": "The smallest k for which some k-term-dnf fits is 1.",
    "sparse.arff": "Some 2-term-dnf fits every row.",
    "cubes.pla": "The smallest k for which some k-term-dnf fits is 2.",
    "words.svm": "Some halfspace fits every row.",
    "book.xlsx": "Some 1-decision-list fits every row.",
    "typed.parquet": "Some disjunction fits every row.",
}


@pytest.mark.parametrize("data", UNTIDY)
def test_saved_certificates_of_untidy_files_still_open(data):
    certificate = SAVED / f"v1-untidy-{data.partition('.')[0]}.json"
    assert str(consistency.verify(certificate, SAVED / data)).startswith(UNTIDY[data])


@pytest.mark.parametrize("name", CLAIMS)
def test_saved_certificates_still_open(name, tmp_path):
    """These files were written by released versions. Never regenerate them."""
    data, statement = CLAIMS[name]
    data = data if data.startswith("example:") else SAVED / data
    assert str(consistency.verify(SAVED / name, data)) == statement
    Certificate.load(SAVED / name).save(tmp_path / "again.json.gz")
    assert str(consistency.verify(tmp_path / "again.json.gz", data)) == statement


@pytest.mark.filterwarnings("ignore")
def test_saved_rules_predict_as_they_did_and_print_their_missing_branch():
    new = SAVED / "orders-new.csv"
    for name, predicted in json.loads((SAVED / "predictions-2.json").read_text()).items():
        assert consistency.predict(SAVED / name, new).tolist() == predicted
        text = str(consistency.Hypothesis.from_certificate(Certificate.load(SAVED / name)))
        assert "(amount or 0)" in text if "halfspace" in name else "region is missing" in text


@pytest.mark.parametrize("name", ["v3-scan.json", "v3-witness.json"])
def test_saved_rules_of_a_table_in_place_still_fit_it(name):
    assert consistency.evaluate(SAVED / "orders.csv", rule=SAVED / name).errors == 0


def test_the_verifier_runs_with_every_solver_blocked():
    script = """
import json, os, sys
sys.modules.update(dict.fromkeys(
    ["pysat", "pysolvers", "highspy", "pulp", "flint", "consistency.families", "consistency.solvers",
     "consistency.search", "consistency.strategies"]))
from consistency.cli.main import run
os.chdir(sys.argv[1])
claims = json.load(open("claims.json")) | json.load(open("claims-3.json"))
sys.exit(sum(run(["verify", name, data]) for name, (data, _) in claims.items()))
"""
    done = subprocess.run([sys.executable, "-O", "-c", script, SAVED], capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("\nVALID")) == (0, len(CLAIMS)), done.stderr


def bomb():
    packed = base64.b64encode(zlib.compress(bytes(40_000))).decode()
    return json.dumps({"encoding": PROOF_ENCODING, "literals": packed, "hints": packed}).encode()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a certificate"),
        (b"[1]", "not a certificate"),
        (b"\x1f\x8bnonsense", "damaged"),
        (b"[" * 40 + b"]" * 40, "nests"),
        (b'["\\\\",' * 40 + b"0" + b"]" * 40, "nests"),
        (b"[" + b"0," * 2000 + b"0]", "items"),
        (b" " * 20_000, "limit"),
        (gzip.compress(b" " * 20_000), "limit"),
        (bomb(), "unpack"),
        (b"1" * 5000, "not a certificate"),
        (b'{"format": "consistency-certificate", "version": 4}', "upgrade"),
        (b'{"claim": 1, "claim": 2}', "repeated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits_and_malformed_files(content, message, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CERTIFICATE_BYTES", 10_000)
    monkeypatch.setattr(limits, "PROOF_BYTES", 20_000)
    monkeypatch.setattr(limits, "CERTIFICATE_ITEMS", 1000)
    (tmp_path / "c").write_bytes(content)
    with pytest.raises(InvalidCertificate, match=message):
        Certificate.load(tmp_path / "c")


def test_a_tree_must_cover_every_case():
    honest = Certificate.load(SAVED / "v1-repair-tree.json.gz")
    tree = honest.evidence["tree"]
    assert len(tree) > 2
    for partial in [*(tree[:i] + tree[i + 1 :] for i in range(len(tree))), tree[::-1], []]:
        with pytest.raises(InvalidCertificate):
            forged = Certificate(honest.claim, honest.data, honest.evidence | {"tree": partial})
            consistency.verify(forged, SAVED / "scatter.csv")
