"""The vectorised handling of quotes, against the csv module."""

import csv
import io
import random

import pytest

from consistency.core.budget import Budget
from consistency.tables.formats import quoting
from consistency.tables.formats.delimited import records


def trimmed(rows):
    rows = ((line, [cell.strip() for cell in cells]) for line, cells in rows)
    return [(line, cells) for line, cells in rows if any(cells)]


def by_the_csv_module(text):
    """The rows with their first lines, or the line of the row that is malformed."""
    reader, rows, line = csv.reader(io.StringIO(text), skipinitialspace=True, strict=True), [], 1
    try:
        for cells in reader:
            rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error:
        return line
    return trimmed(rows)


@pytest.mark.parametrize("piece", [1, 1000])
def test_random_text_splits_as_the_csv_module_splits_it(piece, monkeypatch):
    monkeypatch.setattr(quoting, "_PIECE_BYTES", piece)
    rng, outcomes = random.Random(piece), set()
    for _ in range(2500):
        text = "".join(
            rng.choices(['"', '"', '""', ",", ",", "\n", "a", "é", " b", "\x01"], k=rng.randint(1, 14))
        )
        text = text.replace(",", rng.choice([",", ", "]))
        unquoted = quoting.Unquoted(text.encode(), ",", Budget())
        found = unquoted.fault or trimmed((row.line, row.cells) for row in records(unquoted))
        assert found == by_the_csv_module(text), text
        outcomes.add(type(found))
    assert outcomes == {int, list}


@pytest.mark.parametrize(
    ("text", "delimiter", "cells"),
    [
        ('"a" , " b,""c""" ', ",", ["a", 'b,"c"']),
        ('5" pipe,"x"', ",", ['5" pipe', "x"]),
        ('  "a  b"\t "" c ""', " ", ["a  b", "", "c", ""]),
        ('" "" ""x"\t"\t"', "\t", ['" "x', ""]),
    ],
)
def test_spaces_beside_quotes(text, delimiter, cells):
    unquoted = quoting.Unquoted(text.encode(), delimiter, Budget())
    assert not unquoted.fault
    assert trimmed((row.line, row.cells) for row in records(unquoted)) == [(1, cells)]


def test_two_quoted_texts_in_one_cell_are_refused():
    assert quoting.Unquoted(b'x\n"a" "b",1\n', ",", Budget()).fault == 2
