"""Ordinary tables that invite a wrong verdict: values that must stay apart, and cells that are not there."""

import warnings
from datetime import date
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import consistency
from consistency import InputError
from consistency.core.sample import Kind
from consistency.tables import as_sample, read_table


def labelled(*labels):
    return "x;class\n" + "".join(f"{i + 2};{label}\n" for i, label in enumerate(labels))


def texts(sample, j=0):
    return [sample.text(i, j) for i in range(len(sample))]


@pytest.mark.parametrize("pair", [("A", "a"), ("3.1", "3.10"), ("1", "1.0"), ("YES", "yes"), ("01", "1")])
def test_two_labels_are_never_one(read, pair):
    for sample in (read(labelled(*pair, *pair)), as_sample([[2], [3], [4], [5]], [*pair, *pair])):
        assert sample.y.tolist() == [False, True, False, True]
        assert "different" in sample.origin.warnings[0]
    assert read(labelled(*pair), positive=pair[0]).y.tolist() == [True, False]


def test_a_flag_that_fits_both_labels_is_refused(read):
    with pytest.raises(InputError, match="could be any"):
        read(labelled("Aa", "AA"), positive="aa")


def test_fractions_keep_their_spelling_among_three_labels(read):
    assert read(labelled("3.1", "3.10", "3.2"), positive="3.10").y.tolist() == [False, True, False]
    assert read(labelled("1", "1.0", "+1", "0")).y.tolist() == [True, True, True, False]


@pytest.mark.parametrize(
    ("clean", "stray"), [(["default", "paid"], "PAID"), (["Default", "Paid"], "default"), (["Z", "a"], "z")]
)
def test_a_stray_spelling_does_not_change_the_positive_side(read, clean, stray):
    for labels in ([stray, *clean, *clean], [*clean, *clean, stray]):
        sample = read(labelled(*labels))
        assert sample.labels.predictions == tuple(clean)
        assert "count as one label" in sample.origin.warnings[0]
    assert read(labelled("PAID", "default", "paid")).y.tolist() == [True, False, True]


@pytest.mark.parametrize("hint", ["charset=windows-1252", "coding: cp1252", "encoding=utf-16"])
def test_a_cell_does_not_choose_the_encoding(read, hint):
    assert texts(read(f"note,city,y\n{hint},Zürich,0\n{hint},Oslo,1\n"), 1) == ["Zürich", "Oslo"]


def test_declared_values_that_differ_in_case_stay_apart(read, tmp_path):
    cells = ["T", "t", "F"]
    pl.DataFrame({"a": cells, "y": [1, 0, 0]}).write_parquet(tmp_path / "t.parquet")
    for sample in (
        read("@relation r\n@attribute a {T,t,F}\n@attribute y {0,1}\n@data\nT,1\nt,0\nF,0\n"),
        read_table(tmp_path / "t.parquet"),
        as_sample(pd.DataFrame({"a": pd.Categorical(cells)}), [1, 0, 0]),
        as_sample(pl.DataFrame({"a": pl.Series(cells, dtype=pl.Categorical)}), [1, 0, 0]),
    ):
        assert (sample.columns[0].kind, texts(sample)) == (Kind.CATEGORICAL, cells)
    undeclared = read("a,y\nT,1\nt,0\n")
    assert undeclared.columns[0].kind is Kind.YES_NO and "--categorical" in undeclared.origin.warnings[0]


@pytest.mark.parametrize(
    ("other", "shown"),
    [("a\xa0b", r"a\xa0b"), ("a \u200bb", r"a \u200bb"), ("\u0430 b", r"\u0430 b"), ("a  b", '"a  b"')],
)
def test_values_that_look_the_same_draw_a_warning_that_shows_the_difference(other, shown):
    for X, y in (([["a b"], [other]], [0, 1]), ([[2], [3]], ["a b", other])):
        (warning,) = as_sample(X, y, header=False).origin.warnings
        assert shown in warning and "look the same" in warning


def workbook(path, cells, number_format="General"):
    book = openpyxl.Workbook()
    book.active.append(["x", "z", "y"])
    for i, cell in enumerate(cells):
        book.active.append([cell, i + 2, i % 2])
        book.active.cell(i + 2, 1).number_format = number_format
    book.save(path)
    return path


def test_a_formula_with_no_saved_result_is_refused_where_it_matters(tmp_path):
    path = workbook(tmp_path / "t.xlsx", [5, "=B3*2", 7])
    with pytest.raises(InputError, match=r"Cell A3 is a formula.*recalculate"):
        read_table(path)
    assert len(read_table(path, ignore="first")) == 3
    assert texts(read_table(path, skip=3)) == ["5", "7"]
    for results, readable in ([None, None], False), (["", 3], False), ([0, 3], True):
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["x", "label"])
            for i, result in enumerate(results, 1):
                sheet.write(i, 0, i + 1)
                sheet.write_formula(i, 1, "=A2*3", None, *([] if result is None else [result]))
        if readable:
            assert read_table(path).y.tolist() == [False, True]
        else:
            with pytest.raises(InputError, match="Cell B2"):
                read_table(path)


@pytest.mark.parametrize(
    ("cells", "number_format", "expected"),
    [
        ([0.5, 1, 1.25, 70.5], "h:mm", ["43200", "86400", "108000", "6091200"]),
        ([0.5, -0.25, -1.25], "h:mm", ["43200", "-21600", "-108000"]),
        ([0.5, 0.25], "h:mm", ["12:00:00", "06:00:00"]),
        (
            [date(2024, 1, 31), -5, -6, 45000],
            "yyyy-mm-dd",
            ["2024-01-31", "1899-12-25", "1899-12-24", "2023-03-15"],
        ),
    ],
)
def test_serial_numbers_outside_a_day_or_the_calendar(tmp_path, cells, number_format, expected):
    assert texts(read_table(workbook(tmp_path / "t.xlsx", cells, number_format))) == expected


def test_times_among_dates(read):
    days, times = [f"2020-01-{day:02}" for day in range(1, 13)], [f"{hour}:00" for hour in range(10, 22)]

    def column(cells):
        return "x,y\n" + "".join(f"{cell},{i % 2}\n" for i, cell in enumerate(cells))

    for count in (2, 3, 12):
        assert read(column(days[:count] + times[:count])).columns[0].kind is Kind.CATEGORICAL
    for cells, said in ((days + times[:1], "not a date"), (times + days[:1], "not a time")):
        with pytest.raises(InputError, match=f"Line 14.*{said}"):
            read(column(cells))


@pytest.mark.parametrize("gap", [" ", ",", "\t"])
@pytest.mark.parametrize("names", [["1", "2", "3"], ["Fiat 128", "Volvo", "Dino"]])
def test_row_names_of_write_table(read, save, both_paths, gap, names):
    rows = [["12", '"clay"', '"no"'], ["31", '"sand"', '"yes"'], ["35", '"clay"', '"yes"']]
    lines = [
        ['"height"', '"soil"', '"bloom"'],
        *([f'"{n}"', *row] for n, row in zip(names, rows, strict=True)),
    ]
    text = "".join(gap.join(line) + "\n" for line in lines)
    sample = read(text)
    assert sample.digest == read("height,soil,bloom\n12,clay,no\n31,sand,yes\n35,clay,yes\n").digest
    assert "row names left out" in sample.origin.notes
    answer = consistency.check(sample, "conjunction")
    assert answer.hypothesis.predict(save(text)).tolist() == ["no", "yes", "yes"]
    assert consistency.verify(answer.certificate, save(text)).verdict == "consistent"


def test_a_short_header_above_measurements_is_refused(read):
    with pytest.raises(InputError, match="Line 2 has 3 cells"):
        read("a,b\n0.5,2,1\n0.7,3,0\n")


ADDER = "adder\n.i 2\n.o 3\n.ilb a\n b\n.ob sum carry\n00 00-\n01 101\n10 1|0\n0\n11 01-\n.e\n"


@pytest.mark.parametrize(
    ("label", "y"), [("sum", [0, 1, 1, 0]), (4, [0, 0, 0, 1]), ("last", [1, 0]), ("y3", [1, 0])]
)
def test_each_output_of_a_pla(save, label, y):
    path = save(ADDER, "adder")
    answer = consistency.check(path, "2-term-dnf", label=label)
    assert ([c.name for c in answer.sample.columns], answer.sample.y.tolist()) == (["a", "b"], y)
    assert consistency.verify(answer.certificate, path).verdict == "consistent"
    assert answer.hypothesis.predict(path).tolist() == y
    for flags in ({}, {"label": "a"}):
        with pytest.raises(InputError, match='"sum", "carry", "y3"'):
            read_table(path, **flags)


def test_arff_as_weka_reads_it(read):
    head = "@relation r\n@attribute s string\n@attribute d date yyyy\n@attribute y {n,,y}\n@data\n"
    rows = ["'',,,2020,n", "?,2020,y,", r"'\101\u00e9\ud83d\ude00\47\b',?,n", "{0 A}"]
    sample = read(head + "\n".join(rows))
    assert texts(sample) == ["", "?", "Aé😀'\b", "A"]
    assert texts(sample, 1) == ["2020-01-01", "2020-01-01", "?", "1970-01-01"]


@pytest.mark.parametrize("spec", ["conjunction", "disjunction", "halfspace", "box", "parity"])
@pytest.mark.parametrize("words", [["no", "yes"], [0, 1], [False, True]])
def test_a_new_value_in_a_yes_no_column_is_an_unseen_category(spec, words):
    for y in ([0, 1], [1, 0]):
        hypothesis = consistency.check({"a": words}, y, spec).hypothesis
        with pytest.warns(UserWarning, match='"unsure"'):
            cells = {"a": [*words, "unsure"]}
            found = hypothesis.predict(cells).tolist()
        # It is not yes, it is not no, and it is not missing. In a sum it adds nothing.
        if spec == "halfspace":
            expected = hypothesis.rule.bias > Decimal(0)
        else:
            expected = "≠" in hypothesis.text or hypothesis.text.startswith("NOT")
        assert found == [*y, expected]


def test_cross_validation_meets_a_rare_third_value():
    from sklearn.model_selection import cross_val_score

    from consistency.sklearn import ConsistentClassifier

    X = pd.DataFrame({"smoker": ["yes", "no"] * 10 + ["unsure"]})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        scores = cross_val_score(ConsistentClassifier("conjunction"), X, X["smoker"] == "yes", cv=3)
    assert np.array_equal(scores, [1, 1, 1])
