"""A certificate carries its table's reading, so that no later guess can break it."""

import copy
import json
import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pandas as pd
import pytest

import consistency
from consistency import Certificate, InvalidCertificate
from consistency.core.certificate import describe, stated_columns
from consistency.tables.guess import kinds, layout
from consistency.tables.reading import as_recorded

pytestmark = pytest.mark.filterwarnings("ignore")
SAVED = Path(__file__).parent / "saved"
SAVED_2 = json.loads((SAVED / "claims-2.json").read_text())
UNTIDY = "Visits, by day\n\nday;fee;label\n13/01/2024;1.200,5;no\n02/03/2024;7,25;yes\n04/03/2024;9;yes\n"


@pytest.fixture
def saved(tmp_path):
    def saved(text, spec="conjunction"):
        (path := tmp_path / "table.csv").write_text(text)
        return consistency.check(path, spec).certificate, path

    return saved


def forged(certificate, change):
    data = copy.deepcopy(certificate.data)
    change(data)
    return Certificate(certificate.claim, data, certificate.evidence)


@pytest.mark.parametrize("name", SAVED_2)
def test_saved_certificates_open_whatever_the_guesses_become(name, monkeypatch):
    """Never regenerate these files."""
    monkeypatch.delattr(layout, "layout_of")
    monkeypatch.delattr(kinds, "KindGuesser")
    data, statement = SAVED_2[name]
    assert Certificate.load(SAVED / name).version == 2
    assert str(consistency.verify(SAVED / name, data if ":" in data else SAVED / data)).startswith(statement)


def test_verify_loads_no_guess_and_one_reader(saved, tmp_path):
    certificate, path = saved(UNTIDY)
    certificate.save(tmp_path / "c.json")
    script = "import sys, consistency; consistency.verify(*sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "c.json", path], text=True)
    parts = {name.split(".")[1] for name in loaded.split() if name.startswith("consistency.")}
    assert parts == {"core", "verifier", "tables", "engines", "questions", "keywords", "flags"}
    assert re.findall(r"consistency\.engines\.(\w+)", loaded) == ["sources"]
    assert "formats.delimited" in loaded
    assert not any(name in loaded for name in ("tables.guess", "tables.memory", "formats.arff", "polars"))


def test_the_claim_shows_the_reading(saved):
    assert str(consistency.verify(*saved(UNTIDY))) == (
        "Some conjunction fits every row. Rows above the table left out: 1. "
        'Decimal comma in: "fee". Day first in: "day". Delimiter: ";".'
    )


def test_other_forms_of_the_table_share_the_certificate(saved, tmp_path):
    certificate, path = saved(UNTIDY)
    days = pd.to_datetime(["2024-01-13", "2024-03-02", "2024-03-04"])
    frame = pd.DataFrame({"day": days, "fee": [1200.5, 7.25, 9], "label": ["no", "yes", "yes"]})
    frame.to_csv(tmp_path / "tidy.csv", index=False)
    frame.to_excel(tmp_path / "tidy.xlsx", index=False)
    for other in (frame, tmp_path / "tidy.csv", tmp_path / "tidy.xlsx"):
        assert str(consistency.verify(certificate, other)).startswith("Some conjunction fits every row.")
    consistency.verify(consistency.check(frame, "conjunction").certificate, path)
    with pytest.raises(InvalidCertificate, match="other data"):
        consistency.verify(certificate, frame.assign(fee=[1200.5, 7.25, 9.5]))


def test_a_flag_overrides_the_record(saved):
    certificate, path = saved("x;label\n1,500;0\n2,250;1\n0,5;0\n")
    for demand in ({"decimal": "."}, {"header": False}, {"delimiter": ","}, {"categorical": "x"}):
        with pytest.raises(InvalidCertificate):
            consistency.verify(certificate, path, **demand)


@pytest.mark.parametrize(
    ("table", "meant", "change", "shown"),
    [
        ("1,1\n3,0\n2,0\n5,1\n", "2,0\n5,1\n", lambda data: data["layout"].update(titles=2), "left out: 2"),
        (
            "x,label\n5b,0\n6b,1\n",
            "x,label\n5,0\n6,1\n",
            lambda data: None,
            'Units left off in: "x"',
        ),
        (
            "x,label\n1.100,0\n2,1\n",
            "x,label\n1100,0\n2,1\n",
            lambda data: data["columns"][0].update(stored={"decimal": ","}),
            'Decimal comma in: "x"',
        ),
        ("a,1,0\nb,5,1\n", "1,0\n5,1\n", lambda data: data["layout"].update(row_names=True), "Row names"),
    ],
)
def test_a_far_fetched_reading_is_part_of_the_claim(saved, table, meant, change, shown):
    certificate, path = saved(meant)
    path.write_text(table)
    assert shown in str(consistency.verify(forged(certificate, change), path))


@pytest.mark.parametrize("key", ["format", "sheet", "delimiter", "titles", "header", "width", "row_names"])
def test_a_damaged_layout_falls_back_to_the_guess(saved, key):
    certificate, path = saved(UNTIDY)
    claim = str(consistency.verify(certificate, path))
    for value in (None, -1, 0, 10**30, 2.5, True, "", "xlsx", "pla", "parquet", "os", [], {}):
        damaged = forged(certificate, lambda data, value=value: data["layout"].update({key: value}))
        assert str(consistency.verify(damaged, path)) == claim


def claim_with(tmp_path, text, change, spec="conjunction", **flags):
    """The claim of an honest certificate for a reading that `change` makes up."""
    (path := tmp_path / "table.csv").write_text(text)
    data = describe(consistency.read_table(path, **flags))
    change(data)
    sample = as_recorded(
        path, None, data["layout"], stated_columns(data), lambda _: True, {"recorded": data["reading"]}
    ).sample
    return str(consistency.verify(consistency.repair(sample, spec).certificate, path))


def test_a_claim_shows_every_choice_that_could_turn_it(tmp_path):
    def as_thousands(data):
        del data["columns"][0]["stored"]["decimal"]

    text = "x;z;y\n1,500;0,5;no\n2;0,5;yes\n1;0,5;no\n"
    assert 'Comma between thousands in: "x"' in claim_with(tmp_path, text, as_thousands)
    text = "x,y\n1 kg,no\n2 kg,yes\n"
    assert 'as categories in: "x"' in claim_with(tmp_path, text, id, categorical="x")
    padded = ["yes=1"] * 12 + ["no=1." + "0" * 70 + "e-3"]
    assert "0e-3" in claim_with(tmp_path, text, id, class_weight=padded)
    assert 'Label column: "b"' in claim_with(tmp_path, "a,b,y\n0,0,1\n1,1,1\n", id, weight="y")
    text = "size,cm\tlabel\n1,5\tno\n2,5\tyes\n"
    assert 'Delimiter: ","' in claim_with(
        tmp_path, text, lambda data: data["reading"].pop("delimiter"), delimiter=","
    )


def test_a_claim_never_rounds_the_errors_allowed():
    X, y = [[0], [0]], [0, 1]
    certificate = consistency.minimize(X, y, "term-dnf", max_errors=Fraction(2999999, 3000000)).certificate
    assert "at most 2999999/3000000" in str(consistency.verify(certificate, X, y))


CASES = Path(__file__).parents[1] / "cli" / "cases" / "reading"


@pytest.mark.parametrize("name", sorted(path.stem for path in (SAVED / "reread").iterdir()))
def test_a_certificate_of_a_table_that_was_misread_keeps_its_reading_and_says_so(name):
    """Never regenerate these files."""
    certificate, (data,) = Certificate.load(SAVED / "reread" / f"{name}.json"), CASES.glob(f"{name}.*")
    if name == "spark-dates":  # Two times were taken for one, which no reader does any more.
        with pytest.raises(InvalidCertificate, match="now read differently"):
            consistency.verify(certificate, data)
        return
    claim = consistency.verify(certificate, data)
    assert claim.verdict == certificate.claim.get("verdict", "overlap")
    assert ("now read differently" in str(claim)) == (claim.question != "separation")


def test_a_saved_formula_is_still_centred_as_it_was():
    assert consistency.verify(SAVED / "v2-centred-counts.json", SAVED / "doses.csv").verdict == "overlap"


@pytest.mark.parametrize(
    ("name", "change", "shown"),
    [
        (
            "codes-with-zeros.csv",
            lambda data: data["columns"][0].update(kind="numeric"),
            "Leading zeros dropped",
        ),
        ("born-in-2060.csv", lambda data: data["columns"][0]["stored"].pop("years_from"), "from 1969 in"),
        ("dashes.csv", lambda data: data["layout"].update(longest_signs=0), 'dashes left out: "3"'),
        ("cyrillic.csv", lambda data: data["layout"].update(encoding="cp1252"), 'Encoding: "cp1252"'),
        ("merged-cells.xlsx", lambda data: data["layout"].update(version=1), "now read differently"),
        ("weighted.arff", lambda data: data["reading"].update(weight="none"), "The file's weights: left out"),
    ],
)
def test_a_new_certificate_cannot_hide_one_of_the_old_misreadings(name, change, shown):
    data = describe(consistency.read_table(path := CASES / name))
    change(data)
    flags = {"recorded": data["reading"] | {"categorical": [], "positive": []}}
    sample = as_recorded(path, None, data["layout"], stated_columns(data), lambda _: True, flags).sample
    assert shown in str(consistency.verify(consistency.check(sample, "conjunction").certificate, path))
