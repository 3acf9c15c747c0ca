"""From a table to a sample: the one place where the flags take effect."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from consistency.core.arrays import Bools, Indices, blocks
from consistency.core.errors import InputError, counted, listing, quoted
from consistency.core.sample import MARKS, Cells, Kind, Labels, Origin, Sample
from consistency.tables import features
from consistency.tables.labels import Classes, classes_of, sides
from consistency.tables.options import Options
from consistency.tables.roles import Names, Roles, assign, default_label
from consistency.tables.table import Field, Table

Apart = tuple[str, Field]  # labels that were given apart from the table, and their name
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum:?|average:?|mean:?", re.IGNORECASE)


def build(table: Table, y: Apart | None, options: Options) -> Sample:
    names, roles, classes = _prepare(table, y, options)
    try:
        positive, negative = sides(classes, options)
    except InputError as error:
        binary = [table.names[j] for j, f in table.fields.items() if f.numbers is None and len(f.texts) == 2]
        hint = f" These columns have two values: {listing(binary, 5)}."
        hint *= bool(binary and not y)
        if table.lines is not None and len(classes.texts) == 3:
            odd = [rows for code in range(3) if len(rows := np.flatnonzero(classes.codes == code)) == 1]
            if len(odd) == 1:
                hint += f" If line {table.lines[odd[0][0]]} is a total or a row of units, --skip it."
        raise InputError(f"{error}{hint * (len(classes.texts) > 2)}") from None
    return _sample(table, names, roles, classes, positive, negative, options)


def build_each(table: Table, y: Apart | None, options: Options) -> Iterator[tuple[Any, Sample]]:
    if options.positive or options.negative:
        raise InputError(
            "Each label takes its turn as the positive one, so leave out --positive and --negative."
        )
    names, roles, classes = _prepare(table, y, options)
    codes = range(len(classes.values))
    first = _sample(table, names, roles, classes, [0], codes[1:], options)
    for code, value in enumerate(classes.values):
        labels = _labels(classes, [code], [other for other in codes if other != code])
        origin = replace(first.origin, options={**first.origin.options, "positive": classes.recorded([code])})
        yield value, replace(first, y=classes.codes[first.row_ids] == code, labels=labels, origin=origin)


def _prepare(table: Table, y: Apart | None, options: Options) -> tuple[Names, Roles, Classes]:
    if not table.size:
        hint = " If its first line is data, give --no-header." if table.header and table.from_file else ""
        raise InputError(f"The table has no rows of data.{hint}")
    if y and y[1].size != table.size:
        raise InputError(
            f"X has {counted(table.size, 'row')} and y has {counted(y[1].size, 'label')}. Give one a row."
        )
    names = Names(table.names)
    roles = assign(table, names, options, y[0] if y else None)
    name, cells = y or (table.names[roles.label or 0], table.field(roles.label or 0))
    classes = classes_of(name, cells.without(options.na), table.from_file and not y)
    if not classes.values:
        raise InputError(f"No row has a label in column {quoted(name)}. Choose another column with --label.")
    return names, roles, classes


def _labels(classes: Classes, positive: Sequence[int], negative: Sequence[int]) -> Labels:
    return Labels(classes.name, *(tuple(classes.values[i] for i in side) for side in (positive, negative)))


def _sample(
    table: Table,
    names: Names,
    roles: Roles,
    classes: Classes,
    positive: Sequence[int],
    negative: Sequence[int],
    options: Options,
) -> Sample:
    named = [*positive, *negative]
    rows, notes = _kept_rows(table, roles, classes, named, options)
    warnings = [*table.warnings, *classes.warnings]
    if len(classes.values) == 1 and roles.label is not None and options.label is None:
        same = f"Every row has the label {quoted(classes.texts[0])}."
        warnings.append(f"{same} If {quoted(classes.name)} is not the label column, give --label.")
    if roles.label is None and any(table.names[j] == classes.name != "label" for j in roles.features):
        warnings.append(
            f"Column {quoted(classes.name)} has the label's name. If it is the label, --ignore it."
        )
    if not roles.categorical and features.in_matrix(table, roles.features, options):
        cells = features.from_matrix(table, roles.features, rows)
    else:
        readings = features.read_columns(table, roles.features, rows, roles.categorical, options)
        cells = features.joined(readings, table.size if rows is None else len(rows))
        notes = [*_few(list(dict.fromkeys(note for r in readings for note in r.notes)), "more notes"), *notes]
        warnings += [warning for reading in readings for warning in reading.warnings]
    cells = replace(cells, columns=tuple(map(table.described, cells.columns, roles.features)))
    if any(column.has_missing for column in cells.columns):
        gaps = sum(int(np.count_nonzero(np.isnan(cells.cells[b]))) for b in blocks(*cells.cells.shape))
        notes.append(counted(gaps, "missing cell"))
    row_ids = np.arange(table.size) if rows is None else rows
    warnings += features.id_warnings(cells, table) + _total_warnings(cells, table, row_ids[-1])
    y = classes.rows_of(positive)
    y = y if rows is None else y[rows]
    if table.from_file and not table.named and options.label is None and roles.label is not None:
        warnings += _twin_warnings(cells, y, classes.name)
    categorical = (
        j for j, c in zip(roles.features, cells.columns, strict=True) if c.kind is Kind.CATEGORICAL
    )
    # A record of "all the others" would drop, unseen, a new label in data that is offered as the same.
    keeps_only = len(named) < len(classes.values) or not positive
    record = {
        "label": None if roles.label is None else names.recorded(roles.label, table.named),
        "positive": classes.recorded(positive),
        "negative": classes.recorded(negative if keeps_only else ()),
        "header": table.header,
        "ignore": [names.recorded(j, table.named) for j in sorted(roles.ignored)],
        "categorical": [names.recorded(j, table.named) for j in categorical],
        "missing": options.missing,
        "na": list(options.na),
    }
    origin = Origin(
        table.source,
        record | options.file_flags(),
        tuple(table.names),
        table.named,
        table.lines,
        classes.values,
        classes.codes,
        (*table.notes, *notes),
        tuple(_few(warnings, "more warnings are not shown.")),
        _usual(table, names, roles, classes, options),
    )
    return Sample(
        cells.columns, cells.cells, cells.exact, y, row_ids, _labels(classes, positive, negative), origin
    )


def _usual(
    table: Table, names: Names, roles: Roles, classes: Classes, options: Options
) -> tuple[tuple[str, Any], ...]:
    usual: dict[str, Any] = {"na": list(MARKS)}
    if roles.label is not None:
        usual["label"] = names.recorded(default_label(table, names, options, roles.ignored), table.named)
    if len(classes.values) <= 2:
        usual["positive"] = classes.recorded(sides(classes, Options())[0])
    return tuple(usual.items())


def _twin_warnings(cells: Cells, y: Bools, label: str) -> list[str]:
    """In one-hot data with the label first, the guessed label is only the complement of its neighbour."""
    twin = len(y) >= 50 and 0 < y.sum() < len(y) and np.array_equal(cells.cells[:, -1], ~y)
    notice = f"The label {quoted(label)} is a guess, and is just the opposite of the column before it."
    return [f"{notice} If it is the wrong column, give --label."] * bool(twin)


def _few(remarks: list[str], more: str) -> list[str]:
    return remarks if len(remarks) <= 8 else [*remarks[:6], f"{len(remarks) - 6:,} {more}"]


def _kept_rows(
    table: Table, roles: Roles, classes: Classes, named: Sequence[int], options: Options
) -> tuple[Indices | None, list[str]]:
    """The rows that stay, or None for all, and notes on the others."""
    kept, notes = np.ones(table.size, bool), []

    def leave_out(rows: Bools, why: str) -> None:
        if number := int(np.count_nonzero(rows & kept)):
            notes.append(f"{counted(number, 'row')} {why} left out")
            kept[rows] = False

    leave_out(classes.codes < 0, "with no label")
    if len(named) < len(classes.values):
        leave_out(~classes.rows_of(named), "with other labels")
    if options.missing != "keep":
        incomplete = np.zeros(table.size, bool)
        for j in roles.features:
            options.budget.check(0)
            gaps = table.field(j).without(options.na).gaps() & kept
            if options.missing == "error" and gaps.any():
                raise InputError(
                    f"{table.place(int(gaps.argmax()))}, column {quoted(table.names[j])} is missing. "
                    "Fill it in, or give --missing keep or --missing drop."
                )
            incomplete |= gaps
        leave_out(incomplete, "with missing cells")
    if not kept.any():
        why = "; ".join(notes) + f". The labels are {listing(classes.texts)}"
        raise InputError(f"No rows remain: {why}. Check --missing, --positive and --negative.")
    return (np.flatnonzero(kept) if notes else None), notes


def _total_warnings(cells: Cells, table: Table, last: int) -> list[str]:
    if table.lines is None or cells.columns[0].kind is not Kind.CATEGORICAL:
        return []
    text, values = cells.text(len(cells) - 1, 0), cells.cells[:, 0]
    if not _TOTAL.fullmatch(text) or np.count_nonzero(values == values[-1]) > 1:
        return []
    return [
        f"{table.place(last)} starts with {quoted(text)}. If it is not data, give --skip {table.lines[last]}."
    ]
