"""Several delimited files as one table: loaded by our own reader, or described for DuckDB's."""

import gzip
import re
from dataclasses import replace
from urllib.parse import unquote

import numpy as np

from consistency.core import limits
from consistency.core.errors import InputError, counted, quoted
from consistency.engines.sources import Files, Place
from consistency.tables import formats
from consistency.tables.cells.table import Field, Table, by_columns, coded, distinct_names
from consistency.tables.options import Options

_HEAD_BYTES = 1 << 16
_NO_KEY = ("__HIVE_DEFAULT_PARTITION__", "NULL")  # in the name of a folder, for a missing cell


def joined_texts(place: Place, options: Options) -> Table:
    """Delimited files, each read as it would be alone, and joined by their columns' names."""
    from consistency.tables.guess.layout import layout_of

    files, parts = place.source, list[dict[str, Field]]()
    for path in files.paths:
        source = formats.Source(path, options)
        try:
            table = formats.read(source, layout_of(source)[0])
        except InputError as error:
            raise InputError(f"In {quoted(path, 300)}: {error}") from None
        options = options.changed(header=table.header)
        keys = re.findall(r"([^/=]+)=([^/]*)/", path.removeprefix(files.root))
        own = {
            key: coded(["" if text in _NO_KEY else unquote(text)], np.zeros(table.size, int))
            for key, text in keys
        }
        own |= {name: table.field(j).as_text() for j, name in enumerate(distinct_names(table.names))}
        parts.append(own)
        limits.check_cells(sum(next(iter(part.values())).size for part in parts), len(own))
    names = list(dict.fromkeys(name for part in parts for name in part))
    joined = by_columns(names, [[(part, name) for part in parts] for name in names], _joined_field, options)
    notes = (counted(len(parts), "file"), "header" if table.header else "no header")
    return replace(
        joined, source=place.shown, from_file=True, named=table.named, delimiter=table.delimiter, notes=notes
    )


def _joined_field(pieces: list[tuple[dict[str, Field], str]]) -> Field:
    texts, codes = list[str](), []
    for part, name in pieces:
        own = part.get(name) or Field(next(iter(part.values())).size)
        places = np.full(own.size, -1) if own.codes is None else own.codes.astype(int)
        codes.append(np.where(places < 0, -1, places + len(texts)))
        texts += own.texts
    return coded(texts, np.concatenate(codes))


def with_layout(place: Place, options: Options) -> Place:
    """The place with what DuckDB must be told of delimited files. It is told once, so they must all agree."""
    if not isinstance(files := place.source, Files) or files.is_parquet:
        return place
    first, spellings = _layout(files.paths[0], options)[0], dict[bytes, bytes]()
    for path in files.paths:
        layout, names = _layout(path, options.changed(header=first.header))
        has_twin = any(spellings.setdefault(name.strip().lower(), name) != name for name in names)
        if layout.delimiter != first.delimiter or has_twin:
            raise InputError(
                f"{quoted(path, 300)} has another delimiter than the other files, or spells a column's name "
                "otherwise. Make them alike, or load them with --no-in-place."
            )
    return replace(place, source=files._replace(delimiter=first.delimiter, header=bool(first.header)))


def _layout(path: str, options: Options) -> tuple[formats.Layout, list[bytes]]:
    """A file's layout and the names in its header, as its start shows them."""
    from consistency.tables.guess.layout import layout_of

    options.budget.check(0)
    source = formats.Source(path, options)
    try:
        with (gzip.open if path.lower().endswith(".gz") else open)(path, "rb") as file:
            source.data = file.read(_HEAD_BYTES) + file.readline(limits.CELL_CHARACTERS)
    except (OSError, EOFError) as error:
        raise InputError(f"Cannot read {quoted(path, 300)}: {error}.") from None
    layout = layout_of(source)[0]
    is_unusual = layout.titles or layout.row_names or layout.commented or layout.escapes or source.encoding
    if layout.format not in ("csv", "tsv") or layout.delimiter in (None, " ") or is_unusual:
        raise InputError(
            f"{quoted(path, 300)} cannot stay in place. That takes Parquet, or CSV in UTF-8 with no more "
            "than a header above its rows. Convert it, or load it with --no-in-place."
        )
    header = source.text.partition(b"\n")[0].replace(b'"', b"") if layout.header else b""
    return layout, header.split(str(layout.delimiter).encode())
