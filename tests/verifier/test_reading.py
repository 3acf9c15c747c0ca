"""A valid certificate must not mislead through how it reads the table, or through what `predict` uses."""

import copy
from dataclasses import replace

import pytest

import consistency
from consistency import InvalidCertificate

X, y = [[0, 1], [1, 5], [2, 1]], [0, 1, 0]


def test_an_ignored_column_is_part_of_the_claim():
    certificate = consistency.check(X, y, "halfspace", ignore="c2").certificate
    claim = consistency.verify(certificate, X, y)
    assert (claim.verdict, claim.reading["ignore"]) == ("inconsistent", ["c2"])
    assert 'Columns ignored: "c2"' in str(claim)
    for demand in ({"ignore": []}, {"replay": False}):
        with pytest.raises(InvalidCertificate):
            consistency.verify(certificate, X, y, **demand)
    assert consistency.verify(certificate, X, y, replay=False, ignore="c2").verdict == "inconsistent"


def test_skipped_rows_and_forced_categories_are_part_of_the_claim(tmp_path):
    (path := tmp_path / "t.csv").write_text("x,y\n1,0\n2,1\n3,0\n3,1\n?,1\n")
    answer = consistency.check(path, "halfspace", skip=5, categorical="x", missing="drop")
    statement = str(consistency.verify(answer.certificate, path))
    assert all(part in statement for part in ('skipped: "5"', "left out: 1", 'categories in: "x"'))


def swap_labels(data):
    data["positive"], data["negative"] = data["negative"], data["positive"]


def swap_names(data):
    data["columns"][0]["name"], data["columns"][1]["name"] = "c2", "c1"
    data["all_columns"][:2] = "c2", "c1"


@pytest.mark.parametrize(
    "forge",
    [
        swap_labels,
        swap_names,
        lambda data: data["positive"].extend(data["positive"]),
        lambda data: data["all_columns"].reverse(),
        lambda data: data["all_columns"].insert(0, data["all_columns"].pop()),
        lambda data: data["reading"].update(na=["5"]),
    ],
)
def test_what_predict_uses_is_checked(forge, tmp_path):
    (path := tmp_path / "t.csv").write_text("0,1,F\n1,5,N\n2,1,F\n")
    honest = consistency.check(path, "halfspace", header=False, na="?").certificate
    assert consistency.verify(honest, path, na="?").verdict == "consistent"
    forge(data := copy.deepcopy(honest.data))
    with pytest.raises(InvalidCertificate):
        consistency.verify(replace(honest, data=data), path, na="?")


@pytest.mark.parametrize(
    ("text", "flags", "said"),
    [
        ("x,y\n1,0\n2,1\n3,0\n", {"na": "2"}, 'Missing marks: "2"'),
        ("2,1\n2,0\n3,1\n", {"header": True}, "Header: the first line"),
        ("a,no\na,yes\nb,yes\n", {"header": True}, "Header: the first line"),
        ("x,a\nu,a\nv,b\n", {"header": False}, "Header: none"),
        ("x,y\n1,0\n0,1\n", {"label": "x"}, 'Label column: "x"'),
        ("x,y\n2,0\n3,1\n", {"positive": 0}, 'Positive labels: "0"'),
        ("x,y\n2,0\n3,1\n4,2\n", {"positive": 0, "negative": 2}, 'Negative labels: "2"'),
        ("x,y\n2,0\n3,1\n?,1\n", {"missing": "drop"}, "missing cells: left out"),
        ("x,y\nT,0\nt,1\n", {"categorical": "x"}, 'read as categories in: "x"'),
        ("x,y\n2024-01-31,0\n2024-02-01,1\n", {"categorical": "x"}, 'read as categories in: "x"'),
        ("x;y\n1.234;0\n5;1\n", {"decimal": ","}, 'Decimal mark: ","'),
        ("x,y\n01/02/2024,0\n02/01/2024,1\n", {"date_order": "mdy"}, 'Date order: "mdy"'),
        ("x|z,y\n1|2,0\n3|4,1\n", {"delimiter": "|"}, 'Delimiter: "|"'),
        ("x,y\né,0\ne,1\n", {"encoding": "latin-1"}, 'Encoding: "latin-1"'),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_every_choice_that_changes_the_claim_is_in_it(tmp_path, text, flags, said):
    (path := tmp_path / "t.csv").write_text(text, encoding="utf-8")
    assert said in str(consistency.verify(consistency.check(path, "halfspace", **flags).certificate, path))
