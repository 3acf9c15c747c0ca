"""Delimited text as people save it."""

import io
import sys
from decimal import Decimal

import pytest

from consistency.core.errors import InputError
from consistency.core.sample import Kind
from consistency.tables import read_table

pytestmark = pytest.mark.usefixtures("both_paths")
CLEAN = "size,city,y\n1.5,Zürich,0\n2.25,Oslo,1\n-3,Oslo,0\n"


def column(*cells):
    return "x;y\n" + "".join(f"{cell};{i % 2}\n" for i, cell in enumerate(cells))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-16"),
        CLEAN.replace("ü", "u\u0308"),
        "```csv\n" + CLEAN + "```\n",
        CLEAN.encode("cp1252"),
        "Sales, by city\n\n" + CLEAN,
        "Report,,\nExported,2024-01-31,\n,,\n" + CLEAN + ",,\n  \n",
        "# " + CLEAN,
        "sep=,\n" + CLEAN,
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("0\n", "0,\n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("Oslo", ' "Oslo" '),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ",,"),
        CLEAN.replace("y\n", "y\n----,----,---\n"),
        CLEAN.partition("\n")[2],
    ],
)
def test_mess_changes_nothing(read, content):
    assert read(content).digest == read(CLEAN).digest


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "1,234", "7"], "1234.5 1234 7"),
        (["1.234,5", "1.234", "7"], "1234.5 1234 7"),
        (["1 234,5", "1'000", "1\u202f000"], "1234.5 1000 1000"),
        (["1,23,456.5", "1,234,567"], "123456.5 1234567"),
        (["$5", "-$1,200.50", "($3)", "$(4)", "0"], "5 -1200.5 -3 -4 0"),
        (["5,5 €", "−2 €"], "5.5 -2"),
        (["12%", "0.5 %", "0"], "0.12 0.005 0"),
        (["(7)", "8-", "１２"], "-7 -8 12"),
        (["5 kg", "6.5 kg"], "5 6.5"),
        (["0.1", "0.10000000000000001", "1e-400", "1e400"], "0.1 0.10000000000000001 1e-400 1e400"),
        (["1970-01-02", "1970-01-01T01:00:00+01:00", "1970-01-01 00:00:01.5Z"], "86400 0 1.5"),
        (["13/01/1970", "02/01/1970"], "1036800 86400"),
        (["1/13/70", "1/2/70 1:00 PM"], "1036800 133200"),
        (["02.01.1970", "03.01.1970"], "86400 172800"),
        (["2-Jan-70", "January 3rd, 1970"], "86400 172800"),
        (["00:01", "12:00:30 am"], "60 30"),
    ],
)
def test_spellings_of_numbers(read, cells, numbers):
    sample = read(column(*cells))
    assert sample.columns[0].kind is Kind.NUMERIC
    assert [sample.value(i, 0) for i in range(len(sample))] == list(map(Decimal, numbers.split()))


@pytest.mark.parametrize(
    ("content", "said", "flags", "first"),
    [
        (column("1,234", "5"), 'Line 2, column "x".*--decimal', {"decimal": ","}, "1.234"),
        (column("1.234", "5"), "--decimal", {"decimal": ","}, "1234"),
        (column("03/04/2024", "05/06/2024"), "Line 2.*--date-order", {"date_order": "mdy"}, "2024-03-04"),
        (column("13/04/2024", "14/04/2024", "04/13/2024"), "Line 4", {"skip": 4}, "2024-04-13"),
        (column("1.5", "2.5", "3,5"), "Line 4.*decimal mark", {"na": [], "skip": "4-9"}, "1.5"),
        (column(*range(2, 20), "see note"), "Line 20.*see note.*--na", {"na": "see note"}, "2"),
        (column("2", "inf"), "Line 3.*finite", {"na": "inf"}, "2"),
        (column("$2", "€3"), "unit", {"categorical": "x"}, "$2"),
        ("a,b,y\n2,0,0\n1,1\n3,1,1\n", "Line 3 has 2 cells.*--skip 3", {"skip": 3}, "2"),
        ("a,a,y\n2,3,0\n4,5,1\n", "--ignore 2", {"ignore": 1}, "3"),
        ('a,y\n2,0\n"3,1\n4,1\n', "Line 3.*quote", {"skip": 3}, "2"),
    ],
)
def test_ambiguity_is_refused_and_a_flag_settles_it(read, content, said, flags, first):
    with pytest.raises(InputError, match=said):
        read(content)
    sample = read(content, **flags)
    assert sample.text(0, 0) == first
    assert read(content, recorded=sample.origin.options).digest == sample.digest


@pytest.mark.parametrize(
    ("content", "header"),
    [
        ("0,1,2,label\n0,1,1,0\n1,1,2,1\n", True),
        ("0,1,2,3\n" + "5,6,7,0\n6,7,8,1\n" * 3, True),
        ("2019,2020,won\n5,6,0\n7,8,1\n", True),
        ("colour,y\nred,y\nblue,n\nred,n\nblue,n\n", True),
        ("colour,ripe\nred,yes\nblue,no\n", True),
        ("red,yes\nblue,no\n", False),
        ("1.5,rare\n2,usual\n3,usual\n4,usual\n", False),
        ("class,a\nclass,b\nother,a\n", False),
        ("?,2,0\n3,4,1\n5,6,1\n", False),
    ],
)
def test_header(read, content, header):
    sample = read(content)
    assert sample.origin.options["header"] is header
    assert len(sample) == content.count("\n") - header


def test_a_first_row_without_a_label_is_not_a_title(read):
    assert len(read("a,b,\nc,d,e\nf,g,h\n")) == 2


def test_few_levels_are_categories(read):
    assert read(column("2", "3", "4", "5more")).columns[0].levels == ("2", "3", "4", "5more")
    assert read(column("01", "1", "2"), categorical="x").columns[0].levels == ("01", "1", "2")
    assert read(column("10²", "10³")).columns[0].kind is Kind.CATEGORICAL


def test_rows_keep_their_positions_and_lines(read):
    sample = read('a,y\n"two\nlines",0\n\nq,\n,1\nr,2\ns,1\n', missing="drop", positive=1, negative=0)
    assert sample.row_ids.tolist() == [0, 4]
    assert [sample.place(i) for i in sample.row_ids] == [("line", 2), ("line", 8)]
    assert sample.columns[0].levels == ("s", "two\nlines")
    assert sum("1 row" in note for note in sample.origin.notes) == 3


def test_missing_marks(read):
    sample = read(column("NA", "", "-999", "-999.0", "EU"), na=-999)
    assert [sample.text(i, 0) for i in range(5)] == ["NA", "?", "?", "?", "EU"]
    with pytest.raises(InputError, match=r'Line 3, column "x".*--missing'):
        read(column("2", "n/a"), missing="error")


def test_warnings(read):
    assert "differ only in case" in read(column("Aa", "AA")).origin.warnings[0]
    assert "--ignore x" in read(column(*(f"p{i}" for i in range(12)))).origin.warnings[0]
    assert "--skip 4" in read(column("a", "b", "Total")).origin.warnings[0]
    assert "--label" in read("x,won,note\n2,0,ok\n3,1,ok\n").origin.warnings[0]


def test_short_utf8_is_not_taken_for_windows_1252(read):
    assert read("a,y\n½,0\n").columns[0].levels == ("½",)


def test_utf16_without_a_mark_needs_its_encoding(read):
    with pytest.raises(InputError, match="--encoding"):
        read(CLEAN.encode("utf-16-le"))
    assert read(CLEAN.encode("utf-16-le"), encoding="utf-16-le").digest == read(CLEAN).digest


def test_standard_input(monkeypatch, read):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert read_table("-").digest == read(CLEAN).digest


@pytest.mark.parametrize(
    "content",
    ["", "\n\n", "a,y\n", "y\n0\n1\n", b"\x1f\x8b\x08", b"PK\x03\x04", b"PAR1", b"%PDF-1", '[{"a": 1}]'],
)
def test_not_a_table(read, content):
    with pytest.raises(InputError):
        read(content)


def test_a_row_with_256_cells_too_many_is_ragged(tmp_path):
    (path := tmp_path / "t.csv").write_text("x,label\n" + "1,0\n2,1\n" * 200 + "3,1" + ",7" * 256 + "\n")
    with pytest.raises(InputError, match="402"):
        read_table(path)
