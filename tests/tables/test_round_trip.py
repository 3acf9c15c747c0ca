"""A random table, written in each form, reads back as the values that it was made from."""

import csv
import gzip
import io
import json
import random
from datetime import date, timedelta
from decimal import Decimal
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import xlsxwriter

from consistency.core.sample import Kind
from consistency.tables import as_sample, conform, read_table
from consistency.tables.formats import delimited

WORDS = ["red", "Rome, NY", 'say "hi"', "Zürich", "it's", "a;b", "50% off", "{x}"]
MAKERS = {
    "short": lambda r: round(r.uniform(-5000, 5000), 2),
    "long": lambda r: r.gauss(0, 1) * 10.0 ** r.randint(-9, 20),
    "whole": lambda r: r.randint(2, 10**6),
    "truth": lambda r: r.random() < 0.5,
    "word": lambda r: r.choice(WORDS),
    "day": lambda r: date(2020, 1, 1) + timedelta(r.randrange(2000)),
}


def random_table(seed, kinds=tuple(MAKERS), gaps=0.1):
    r = random.Random(seed)
    kinds = r.choices(kinds, k=r.randint(1, 6))
    rows = [
        [
            *(None if i > 2 and r.random() < gaps else MAKERS[kind](r) for kind in kinds),
            ["bad", "good"][i % 2],
        ]
        for i in range(r.randint(6, 40))
    ]
    return [*(f"{kind}_{j}" for j, kind in enumerate(kinds)), "class"], rows


def check(sample, rows):
    assert sample.y.tolist() == [row[-1] == "good" for row in rows]
    assert len(sample.columns) == len(rows[0]) - 1
    for j, column in enumerate(sample.columns):
        assert column.has_missing == any(row[j] is None for row in rows)
        for i, cell in enumerate(row[j] for row in rows):
            if isinstance(cell, str | date):
                assert sample.text(i, j) == str(cell)
            else:
                assert sample.value(i, j) == (None if cell is None else Decimal(repr(cell + 0)))
                assert not isinstance(cell, bool) or column.kind is Kind.YES_NO


def as_text(names, rows, r):
    delimiter = r.choice(",;\t|")
    comma, gap = delimiter != "," and r.random() < 0.5, r.choice(["", "?", "NA", "null"])
    truths = r.choice([("no", "yes"), ("FALSE", "TRUE"), ("0", "1"), ("N", "Y")])
    day = r.choice(["%Y-%m-%d", "%d %b %Y", "%Y/%m/%d", "%B %d, %Y"])

    def spell(cell):
        if isinstance(cell, float):
            return repr(cell).replace(".", "," if comma else ".")
        if isinstance(cell, date):
            return cell.strftime(day)
        return gap if cell is None else truths[cell] if isinstance(cell, bool) else str(cell)

    out, end, extra = io.StringIO(), r.choice(["\n", "\r\n", "\r"]), [""] * r.randrange(2)
    out.write(r.choice(["", f"Survey results{end}{end}", f"# exported today{end}"]))
    writer = csv.writer(out, delimiter=delimiter, lineterminator=end, quoting=r.choice([0, csv.QUOTE_ALL]))
    for row in [names, *rows]:
        writer.writerow([*map(spell, row), *extra])
        out.write(end * (r.random() < 0.05))
    data = out.getvalue().encode(r.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return gzip.compress(data) if r.random() < 0.2 else data


@pytest.mark.parametrize("seed", range(40))
def test_delimited_text(seed, save, both_paths):
    names, rows = random_table(seed)
    path = save(as_text(names, rows, random.Random(seed)))
    sample = read_table(path)
    check(sample, rows)
    assert sample.digest == as_sample([dict(zip(names, row, strict=True)) for row in rows]).digest
    assert read_table(path, **json.loads(json.dumps(sample.origin.options))).digest == sample.digest
    cells, warnings = conform(path, sample.columns, all_columns=names, **sample.origin.options)
    assert np.array_equal(cells.cells, sample.cells, equal_nan=True) and not warnings


def as_arff(names, rows, sparse):
    def spell(cell):
        if isinstance(cell, str):
            return "'" + cell.replace("'", "\\'") + "'"
        return "?" if cell is None else "ny"[cell] if isinstance(cell, bool) else str(cell)

    types = {"truth": "{n,y}", "word": "{" + ", ".join(map(spell, WORDS)) + "}", "day": "date 'yyyy-MM-dd'"}
    types["class"] = "{good,bad}"
    lines = [
        "% comment",
        "@RELATION r",
        *(f"@attribute {n} {types.get(n.split('_')[0], 'REAL')}" for n in names),
    ]
    for row in rows:
        listed = (f"{j} {spell(c)}" for j, c in enumerate(row) if c is not False and c not in ("red", "good"))
        lines.append("{" + ", ".join(listed) + "}" if sparse else ",".join(map(spell, row)))
    lines.insert(2 + len(names), "@data")
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(15))
def test_typed_forms_agree(seed, read, tmp_path):
    names, rows = random_table(seed)
    frame = pl.DataFrame(rows, schema=names, orient="row")
    frame.write_parquet(tmp_path / "t.parquet")
    samples = [
        as_sample(frame),
        as_sample(pd.DataFrame(rows, columns=names)),
        as_sample([row[:-1] for row in rows], [row[-1] for row in rows]),
        as_sample([names, *rows]),
        as_sample(np.array(rows, object)),
        read_table(tmp_path / "t.parquet"),
        read(as_arff(names, rows, sparse=False), "dense.arff"),
        read(as_arff(names, rows, sparse=True), "sparse"),
    ]
    for sample in samples:
        check(sample, rows)
    assert len({sample.digest for sample in samples}) == 1


@pytest.mark.parametrize("seed", range(15))
def test_workbook(seed, tmp_path):
    names, rows = random_table(
        seed, [kind for kind in MAKERS if kind != "long"]
    )  # the writer keeps 16 digits
    with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "A title")
        for i, row in enumerate([names, *rows], 2):
            sheet.write_row(i, seed % 3, row)
    sample = read_table(tmp_path / "t.xlsx")
    check(sample, rows)
    assert sample.place(0) == ("line", 4)


@pytest.mark.parametrize("seed", range(15))
def test_numeric_forms_agree(seed, read, both_paths):
    _, rows = random_table(seed, ["short", "long", "whole", "truth"], gaps=0)
    X, y = np.array([row[:-1] for row in rows], float), [int(row[-1] == "good") for row in rows]
    X[0, -1] = rows[0][-2] = 1
    pairs = (" ".join(f"{j}:{v!r}" for j, v in enumerate(row, 1) if v) for row in X.tolist())
    aligned = ("".join(f"{v!r:>26}" for v in [*row, label]) for row, label in zip(X.tolist(), y, strict=True))
    samples = [
        as_sample(X, y),
        as_sample(np.column_stack([X, y])),
        as_sample(scipy.sparse.csr_matrix(X), y),
        read("\n".join(f"{2 * label - 1:+} {text}" for label, text in zip(y, pairs, strict=True))),
        read("\n".join(aligned)),
    ]
    for sample in samples:
        check(sample, rows)
    assert len({sample.digest for sample in samples}) == 1


@pytest.mark.parametrize("kind", ["f", "fd", "fr", "fdr", "r", "dr"])
@pytest.mark.parametrize("seed", range(5))
def test_pla_against_its_definition(seed, kind, read):
    r = random.Random(seed)
    cubes = [("".join(r.choices("01-", k=5)), output) for output in "1100-~"]
    sample = read(f".i 5\n.o 1\n.type {kind}\n" + "".join(f"{a} {b}\n" for a, b in cubes) + ".e\n")
    expected = set()
    for point in product("01", repeat=5):
        hit = {out for cube, out in cubes if all(c in ("-", p) for c, p in zip(cube, point, strict=True))}
        one, zero = "1" in hit and "f" in kind, "0" in hit and "r" in kind
        one, zero = (one if "f" in kind else not zero), (zero if "r" in kind else not one)
        if not ("-" in hit and "d" in kind):
            expected |= {(tuple(map(int, point)), y) for y, holds in ((True, one), (False, zero)) if holds}
    assert set(zip(map(tuple, sample.cells.tolist()), sample.y.tolist(), strict=True)) == expected


ODD = [
    "",
    " ",
    "NA",
    "?",
    "1e-400",
    "1e400",
    "0.30000000000000001",
    "0.10000000000000000",
    "nan",
    "inf",
    "-0",
]
ODD += [
    "1_0",
    "+5",
    ".5",
    "5.",
    "1.234",
    '"1,5"',
    '"1,234.5"',
    "$3",
    "x",
    '"a\nb"',
    '5"',
    '"7"',
    ' "8" ',
    "1,2",
]
ODD += [
    "0e0",
    "0.000000",
    "9007199254740993",
    "1e5000",
    "-999",
    "0x1F",
    "1.2345678901234567e-05",
    "\n",
    "\n,,\n",
]


@pytest.mark.parametrize("seed", range(150))
def test_large_files_read_as_small_ones_do(seed, save, monkeypatch):
    r = random.Random(seed)
    rows = [[repr(r.random()), str(r.randrange(10**4)), r.choice("abc"), str(i % 2)] for i in range(40)]
    for _ in range(r.randint(1, 2)):
        r.choice(rows[20:])[r.randrange(3)] = r.choice(ODD)
    if r.random() < 0.1:
        r.choice(rows[20:]).pop()
    path = save("p,q,r,y\n" + "\n".join(map(",".join, rows)) + r.choice(["", "\n", "\n\n"]))
    flags = r.choice([{}, {}, {"na": "-999,x"}, {"categorical": "q"}, {"missing": "drop"}, {"skip": 30}])

    def outcome():
        try:
            sample = read_table(path, **flags)
        except ValueError as error:
            return str(error)
        return sample.digest, sample.columns, sample.origin.lines.tolist()

    monkeypatch.setattr(delimited, "_SPECIMEN_ROWS", 18)
    small = outcome()
    monkeypatch.setattr(delimited, "BULK_BYTES", 0)
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 200)
    assert outcome() == small
