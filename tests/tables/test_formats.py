"""The corners of each format's own rules, and the limits."""

import contextlib
import gzip
import random
from decimal import Decimal

import polars as pl
import pytest
import xlsxwriter

from consistency.core import limits
from consistency.core.errors import InputError
from consistency.core.sample import Kind
from consistency.tables import read_table

ARFF = """% a comment
@relation 'a test'
@attribute 'the size' numeric
@attribute region {NA, EU, '?'}
@attribute code {3, 2}
@attribute seen date "dd/MM/yyyy HH:mm"
@attribute class {no, yes}
@data
0.30000000000000001, NA, 2, '03/04/2024 10:30', yes, {2} % weighted
?,'?',3,?,no
{0 1.234, 1 EU}
"""
LIBSVM = "# a comment\n+1 qid:3 1:0.30000000000000001 3:2 # note\n-1\n-1 2:1e3\n"
PLA = ".i 3\n.o 1\n.ilb a b c\n.ob f\n.type fr\n.p 3\n1-0 1\n00\n1|0\n111 ~\n.e\n"


def texts(sample):
    return [[sample.text(i, j) for j in range(len(sample.columns))] for i in range(len(sample))]


def test_arff(read):
    sample = read(ARFF)
    assert texts(sample) == [
        ["0.30000000000000001", "NA", "2", "2024-04-03 10:30:00"],
        ["?", "?", "3", "?"],
        ["1.234", "EU", "3", "1970-01-01"],
    ]
    assert (sample.columns[1].levels, sample.columns[2].kind) == (("?", "EU", "NA"), Kind.CATEGORICAL)
    assert read(ARFF, recorded=sample.origin.options).digest == sample.digest


def test_libsvm(read):
    sample = read(LIBSVM)
    assert texts(sample) == [["0.30000000000000001", "0", "2"], ["0", "0", "0"], ["0", "1000", "0"]]
    assert sample.exact == {0: {0: Decimal("0.30000000000000001")}}
    assert [column.name for column in read("1 0:5 1:2\n").columns] == ["x0", "x1"]


def test_pla(read):
    sample = read(PLA)
    assert (sample.cells.tolist(), sample.y.tolist()) == ([[1, 0, 0], [1, 1, 0], [0, 0, 1]], [1, 1, 0])
    assert (sample.labels.name, sample.origin.lines.tolist()) == ("f", [7, 7, 8])
    assert "declares 9" in read(PLA.replace(".p 3", ".p 9")).origin.warnings[0]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("t.arff", ARFF.replace("1 EU", "1 US"), 'Line 11, column "region".*declared'),
        ("t.arff", ARFF.replace("1.234", "big"), "Line 11.*not a number"),
        ("t.arff", ARFF.replace("1 EU", "7 EU"), "Line 11.*indices"),
        ("t.arff", ARFF.replace("?,no", "no"), "Line 10.*4 values"),
        ("t.arff", ARFF.replace("numeric", "relational"), "Line 3"),
        ("t.svm", "1 1:2 1:3\n", "twice"),
        ("t.svm", "1,2 1:2\n", "one label"),
        ("t.pla", ".i 2\n.o 2\n00 11\n", "2 outputs.*--label"),
        ("t.pla", ".i 2\n.o 1\n0x 1\n", "Line 3"),
        ("t.pla", ".i 21\n.o 1\n", "1,048,576"),
        ("t.pla", ".i 90\n.o 1\n.type fr\n" + "-" * 90 + " 1\n", "1,048,576"),
        ("t.svm", "1 99999999999:1\n", "columns; the limit"),
        ("t.svm", "1 1:1e1001\n", "exponent"),
        ("t.csv", "x,y\n1e" + "9" * 5000 + ",1\n", "exponent"),
        ("t.csv", "x,y\n0." + "1" * 1001 + ",1\n", "1,000 digits"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(read, name, content, said):
    with pytest.raises(InputError, match=said):
        read(content, name)


def test_size_limits(read, monkeypatch, tmp_path):
    pl.DataFrame({"x": range(60), "y": 1}).write_parquet(tmp_path / "t.parquet")
    monkeypatch.setattr(limits, "CELLS", 100)
    with pytest.raises(InputError, match="100 cells"):
        read_table(tmp_path / "t.parquet")
    with pytest.raises(InputError, match="100 cells"):
        read("2,1\n" * 60)
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    with pytest.raises(InputError, match="1,000 bytes"):
        read(gzip.compress(b"2,1\n" * 1000))


def test_sheets(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        book.add_worksheet("Notes").write(0, 0, "Read me")
        for name, x in (("One", 2), ("Two", 3)):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["x", "y"])
            sheet.write_row(1, 0, [x, 1])
    first = read_table(path)
    assert (first.text(0, 0), first.labels.positive) == ("2", (1,)) and '"Two"' in first.origin.warnings[0]
    assert read_table(path, sheet="two").text(0, 0) == read_table(path, sheet=3).text(0, 0) == "3"
    with pytest.raises(InputError, match='Did you mean "Two"'):
        read_table(path, sheet="Twoo")


def test_a_far_away_cell_is_refused_before_the_sheet_is_allocated(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, 1)
        sheet.write(1_048_575, 16_383, 1)
    with pytest.raises(InputError, match="far from the table"):
        read_table(path)


@pytest.mark.parametrize(
    ("form", "text"), [("arff", ARFF), ("libsvm", LIBSVM), ("pla", PLA)], ids=["a", "l", "p"]
)
def test_a_damaged_file_is_read_or_refused(read, form, text):
    r, readable = random.Random(0), 0
    for _ in range(300):
        at = r.randrange(len(text))
        with contextlib.suppress(InputError):
            sample = read(
                text[:at] + r.choice([*"{},'%:-.e9 \n", ""]) + text[at + r.randrange(3) :], format=form
            )
            assert sample.cells.shape == (len(sample.y), len(sample.columns))
            readable += 1
    assert 0 < readable < 300
