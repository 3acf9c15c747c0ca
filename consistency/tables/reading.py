"""The ways in: a file, data in memory, and new rows for a rule."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, Unpack

from consistency.core.errors import InputError
from consistency.core.files import PathLike
from consistency.core.sample import Cells, Column, Sample
from consistency.tables import memory, new_rows
from consistency.tables.build import Apart, build, build_each
from consistency.tables.frames import package_of
from consistency.tables.options import NAMES, Flags, Options, parse
from consistency.tables.sources import load
from consistency.tables.table import Table


def read_table(source: PathLike, **flags: Unpack[Flags]) -> Sample:
    """Read a file, "-" for standard input, or "example:NAME".

    The flags are label, positive, negative, ignore, categorical, missing, na, header, delimiter, decimal,
    encoding, sheet, format, date_order and skip. `recorded` takes an earlier sample's `origin.options`, which
    the other flags override. `budget` limits the time.

    >>> read_table("example:xor")
    <Sample: 4 rows, 2 columns, 2 positive>
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"read_table takes a path, not a {type(source).__name__}. Use as_sample for data.")
    return as_sample(source, **flags)


def as_sample(X: Any, y: Any = None, **flags: Unpack[Flags]) -> Sample:
    """Make a sample of a path, an array, a list of rows or dicts, a frame or a sparse matrix.

    Without `y` the label is one of the columns. A float64 array is shared, not copied.

    >>> as_sample([[0.5, "red"], [1.5, "blue"]], ["no", "yes"])
    <Sample: 2 rows, 2 columns, 1 positive>
    """
    options = parse(flags)
    if not isinstance(X, Sample):
        return build(*_table(X, y, options), options)
    given = [n for n in NAMES if n not in options.replayed and getattr(options, n) != getattr(Options, n)]
    if y is not None or given:
        raise InputError(
            f"A Sample has been read already. Give {given[0] if given else 'y'} when you read it."
        )
    return X


def each_label(X: Any, y: Any = None, **flags: Unpack[Flags]) -> Iterator[tuple[Any, Sample]]:
    """Read once, and yield each label with the sample in which it is positive and the rest are negative."""
    options = parse(flags)
    if isinstance(X, Sample):
        sample = as_sample(X, y, **flags)
        y = [sample.label_of(row) for row in range(len(sample))]
        for label in sorted(set(y), key=lambda label: (isinstance(label, str), label)):
            yield label, _against_the_rest(sample, y, label)
    else:
        yield from build_each(*_table(X, y, options), options)


def _against_the_rest(sample: Sample, labels: list[Any], label: Any) -> Sample:
    classes = as_sample(sample.cells[:, :1], labels, positive=[label], na="")
    rest = classes.labels.negative if sample.origin.options.get("negative") else ()
    record = {"positive": classes.origin.options["positive"], "negative": [str(other) for other in rest]}
    origin = replace(sample.origin, options={**sample.origin.options, **record})
    return replace(
        sample, y=classes.y, labels=replace(classes.labels, name=sample.labels.name), origin=origin
    )


def conform(
    X: Any,
    columns: Sequence[Column],
    *,
    all_columns: Sequence[str] = (),
    needed: Collection[int] | None = None,
    **flags: Unpack[Flags],
) -> tuple[Cells, list[str]]:
    """Read every row of new data over `columns`, and return the cells with warnings.

    The flags may be those recorded for the first table. Its header and its skipped lines say nothing about
    this one, so those two apply only beside `recorded`, where they are known to be meant for the new rows.
    """
    options = parse(flags)
    stale = options.replayed if flags.get("recorded") is not None else frozenset(NAMES)
    unset = {name: getattr(Options, name) for name in ("header", "skip") if name in stale}
    options = replace(options, replayed=stale, **unset)
    expected = new_rows.expectation(columns, all_columns)
    is_path = isinstance(X, str | os.PathLike)
    table = load(X, options, expected) if is_path else memory.table_of(X, options, expected)
    return new_rows.conformed(table, columns, all_columns, needed, options)


def _table(X: Any, y: Any, options: Options) -> tuple[Table, Apart | None]:
    apart = None if y is None else memory.labels_of(y)
    if isinstance(X, str | os.PathLike):
        return load(X, options), apart
    if options.skip and "skip" not in options.replayed:
        raise InputError("skip= names lines of a file. Leave rows out of data in memory before you pass it.")
    table = memory.table_of(X, options, size=apart[1].size if apart else None)
    if package_of(X) == package_of(y) == "pandas" and len(X) == len(y):
        shuffled = not X.index.equals(y.index) and X.index.isin(y.index).all()
        notice = "X and y are indexed in different orders, but paired by position. Try y.loc[X.index]."
        table = replace(table, warnings=(*table.warnings, notice)) if shuffled else table
    return table, apart
