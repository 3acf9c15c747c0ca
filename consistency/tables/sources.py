"""From a path to a table: bytes, decompression, decoding and the choice of reader."""

import gzip
import importlib
import io
import os
import re
import sys
import threading
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

import numpy as np

from consistency.core import limits
from consistency.core.errors import InputError, counted, printable, quoted
from consistency.core.files import PathLike, decoded
from consistency.tables.layout import Expected
from consistency.tables.options import Options
from consistency.tables.table import Table

_SLOW_TO_READ = 1 << 25
_SUFFIXES = {".arff": "arff", ".pla": "pla", ".libsvm": "libsvm", ".svm": "libsvm", ".svmlight": "libsvm"}
_MAGIC = {b"PK\x03\x04": "xlsx", b"PAR1": "parquet"}
_FOREIGN = {
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel workbook",
    b"%PDF-": "a PDF",
    b"\xfd7zXZ": "an xz archive",
    b"BZh91AY": "a bzip2 archive",
    b"\x28\xb5\x2f\xfd": "a zstd archive",
    b"\x93NUMPY": "a NumPy file",
    b"\x89PNG": "an image",
    b"SQLite format": "a database",
}
_OPENINGS = {
    "arff": rb"(?i)(?:[ \t]*+(?:%.*+)?\n)*+[ \t]*@relation\s",
    "pla": rb"(?:[ \t]*+(?:#.*+)?\n)*+(?:[^.\n].*+\n(?:[ \t]*+(?:#.*+)?\n)*+)?"
    rb"[ \t]*\.(?:i|o|type|model)[ \t]",
    "libsvm": rb"(?:[ \t]*+(?:#.*+|[-+.\d]++[ \t]*+)?\n)*+[ \t]*[-+.\deE]++(?:[ \t]+qid:\d+)?"
    rb"(?:[ \t]++(?:0|[1-9]\d*+):[-+.\deE]++)++[ \t]*(?:[#\n]|\Z)",
}


def load(source: PathLike, options: Options, expected: Expected | None = None) -> Table:
    name = os.fsdecode(source)
    if name.startswith("example:"):
        from consistency.tables.examples import example

        return replace(example(name.removeprefix("example:")), source=name)
    table = _parsed(name, options, expected)
    notes = table.notes
    if options.skip and table.lines is not None:
        spans = ", ".join(map(str, options.file_flags()["skip"]))
        notes += (f"line{'s' * (not spans.isdigit())} {spans} skipped",)
    elif options.skip and "skip" not in options.replayed:
        raise InputError("This format has no lines for --skip to leave out. Remove the flag.")
    return replace(table, source="standard input" if name == "-" else name, from_file=True, notes=notes)


def _parsed(name: str, options: Options, expected: Expected | None) -> Table:
    data = _bytes(name, options)
    binary = _MAGIC.get(data[:4])
    form = binary if binary and "format" in options.replayed else options.format or binary
    if form == "xlsx":
        from consistency.tables import workbook

        return _tidy(workbook.read(data, options, expected), expected)
    if form == "parquet":
        from consistency.tables import parquet

        return parquet.read(data, options)
    if options.sheet is not None and "sheet" not in options.replayed:
        raise InputError("--sheet is for xlsx workbooks, and this is not one. Remove the flag.")
    data = _utf8(data, options.encoding)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n")
        data = data.replace(b"\r", b"\n")
    suffix = os.path.splitext(name.lower().removesuffix(".gz"))[1]
    form = (
        form or _SUFFIXES.get(suffix) or next((f for f, p in _OPENINGS.items() if re.match(p, data)), "csv")
    )
    if form in _OPENINGS:
        from consistency.tables import arff, libsvm, pla

        if form == "pla":
            return pla.read(_lines(data, options), options, new_rows=expected is not None)
        return (arff.read if form == "arff" else libsvm.read)(_lines(data, options), options)
    if re.match(rb'\s*(?:\[\s*[\[{]|\{\s*"|<(?:\?xml|!(?i:doctype)|html))', data):
        raise InputError("The file is JSON, XML or HTML, not a table. Save it as CSV.")
    from consistency.tables import delimited

    return _tidy(delimited.read(data, options, expected), expected)


def _tidy(table: Table, expected: Expected | None) -> Table:
    """Drop columns that have neither a name nor a cell: the margins and spacers of a sheet."""
    if not table.size or (expected and not table.named):
        return table
    empty = {
        j
        for j, cells in table.fields.items()
        if j not in table.unreadable
        and table.names[j] == f"c{j + 1}"
        and not any(cells.texts)
        and (cells.numbers is None or np.isnan(cells.numbers).all())
    }
    if not empty or not table.named:
        return table
    kept = [j for j in table.fields if j not in empty]
    fields = dict(enumerate(table.fields[j] for j in kept))
    notes = (*table.notes, f"{counted(len(empty), 'empty column')} left out")
    unreadable = {kept.index(j): why for j, why in table.unreadable.items()}
    names = [table.names[j] for j in kept]
    table = replace(table, own_names=[table.own_names[j] for j in kept] if table.own_names else ())
    return replace(table, names=names, fields=fields, notes=notes, unreadable=unreadable)


def _bytes(name: str, options: Options) -> bytes:
    try:
        if name == "-":
            if sys.stdin is None:
                raise InputError("Standard input is closed. Give a table's path.")
            data = _limited(sys.stdin.buffer, options)
        else:
            with open(name, "rb") as file:
                size = os.fstat(file.fileno()).st_size
                check_size(size)
                if size > _SLOW_TO_READ:  # the large reader needs polars, and reading leaves the GIL free
                    threading.Thread(target=importlib.import_module, args=["polars"]).start()
                data = file.read() if size else _limited(file, options)
        if data.startswith(b"\x1f\x8b"):
            # Measure first, so that a bomb is refused without being held in memory.
            for _ in _pieces(gzip.GzipFile(fileobj=io.BytesIO(data)), options):  # type: ignore[arg-type]
                pass
            data = _limited(gzip.GzipFile(fileobj=io.BytesIO(data)), options)  # type: ignore[arg-type]
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{printable(name)} is a damaged or incomplete gzip file. Fetch it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {quoted(name, 300)}: {error.strerror}. Give a table's path.") from None
    except InputError:
        raise
    except ValueError:
        raise InputError(f"Cannot read {quoted(name, 300)}. Give a table's path.") from None
    for magic, what in _FOREIGN.items():
        if data.startswith(magic):
            raise InputError(f"{printable(name)} is {what}. Save the table as CSV, xlsx or Parquet.")
    return data


def _pieces(stream: IO[bytes], options: Options) -> Iterator[bytes]:
    size = 0
    while piece := stream.read(1 << 22):
        options.budget.check(0)
        check_size(size := size + len(piece))
        yield piece


def _limited(stream: IO[bytes], options: Options) -> bytes:
    whole = io.BytesIO()
    whole.writelines(_pieces(stream, options))
    return whole.getvalue()


def check_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise InputError(
            f"The file holds more than {limits.FILE_BYTES:,} bytes, which is the limit. Use fewer rows."
        )


def _utf8(raw: bytes, encoding: str | None) -> bytes:
    if encoding is None and raw.isascii() and b"\0" not in raw[:400]:
        return raw  # nothing to decode, and a large file is spared three copies
    if encoding is None:
        text = decoded(raw)
        if raw and (not text or text.count("\0", 0, 400) > 0.2 * min(400, len(raw))):
            raise InputError("The file is not UTF-8, Windows-1252 or UTF-16 with a BOM. Give its --encoding.")
        return text.encode()
    try:
        return raw.decode(encoding).removeprefix("\ufeff").encode()
    except (LookupError, ValueError):
        raise InputError(f"The file cannot be read as {quoted(encoding)}. Give another --encoding.") from None


def _lines(data: bytes, options: Options) -> Iterator[tuple[int, str]]:
    """The lines that are neither blank nor skipped, trimmed and numbered."""
    for number, line in enumerate(io.BytesIO(data), 1):
        if not number % 64:
            options.budget.check(0)
        if (text := line.decode().strip()) and not options.skips(number):
            yield number, text
