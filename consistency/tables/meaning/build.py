"""From a table to a sample: where the flags and the reading of each column take effect."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from consistency.core.arrays import Bools, Indices
from consistency.core.errors import InputError, NoRows, counted, listing, quoted
from consistency.core.sample import MARKS, Cells, Column, Kind, Labels, Origin, Sample
from consistency.core.weights import Weights, amount_text
from consistency.tables.cells.names import Names
from consistency.tables.cells.python_values import text_of
from consistency.tables.cells.table import Field, Table
from consistency.tables.meaning import features, sparse_features
from consistency.tables.meaning.columns import Parsed, Reading
from consistency.tables.meaning.counts import counted_outcomes
from consistency.tables.meaning.derived import appended, as_its_parts, definition, read_derived
from consistency.tables.meaning.labels import Classes, classes_of, sides, skip_advice, stray_rows
from consistency.tables.meaning.roles import Roles, assign, default_label
from consistency.tables.meaning.weights import own_weights, weigh
from consistency.tables.options import NONE, Options

Apart = tuple[str, Field]  # labels or weights that were given apart from the table, and their name
_NO_LABEL = "with no label"
_MOST_REMARKS, _REMARKS_IF_MORE = 8, 6


class Several(Enum):
    """What becomes of more than two labels, if no flag says."""

    REFUSED = auto()
    FIRST_POSITIVE = auto()
    APART = auto()


def build(
    table: Table,
    y: Apart | None,
    weight: Apart | None,
    options: Options,
    how: features.ColumnReading,
    several: Several = Several.REFUSED,
) -> Sample:
    keeping_na = Names(table.names).select(options.keep_na, "keep_na" in options.replayed)
    table = table.keeping_na(keeping_na)
    counts = counted_outcomes(table, y, options)
    if counts:
        y, options = counts.labels, counts.options
    names, roles, classes = _prepare(table, y, options)
    has_sides = bool(options.positive or options.negative)
    apart = options.all_labels or (several is Several.APART and len(classes.values) > 2 and not has_sides)
    if apart and not options.all_labels:
        _refuse_stray_label(table, classes)
    if apart and has_sides:
        raise InputError("--all-labels has no sides, so leave out --positive and --negative.")
    try:
        is_first = apart or several is Several.FIRST_POSITIVE
        positive, negative = ([0], [*range(1, len(classes.values))]) if is_first else sides(classes, options)
    except InputError as error:
        raise InputError(f"{error}{_hints(table, classes, y)}") from None
    apart_names = [name for _, name in counts.columns] if counts else [y[0]] if y else []
    outcomes = {roles.label, *(j for name in apart_names for j in names.called(name))}
    read_on = partial(read_derived, table, outcomes, roles, how, options)
    derived = [] if options.missing == "keep" else read_on()  # Only then can their gaps drop a row.
    rows, row_notes = _kept_rows(table, roles, derived, classes, [*positive, *negative], options)
    if counts:
        row_notes = [note.replace(_NO_LABEL, "with no trials or no count") for note in row_notes]
    weights = None
    if roles.weight is not None:
        weight = table.names[roles.weight], table.field(roles.weight)
    elif table.weights and options.weight is None:
        weight = "the file's weights", table.weights
    if weight or options.class_weight:
        rows, weights, weight_notes = _weighed(table, weight, rows, classes, options)
        row_notes += weight_notes
    if rows is not None or not derived:
        derived = read_on(rows)
    cells, notes, warnings = _cells(table, roles, rows, as_its_parts(how, derived), options)
    categorical = [
        j for j, c in zip(roles.features, cells.columns, strict=True) if c.kind is Kind.CATEGORICAL
    ]
    cells = appended(cells, derived)
    notes = [
        *table.notes,
        *dict.fromkeys([*notes, *(note for new in derived for note in new.notes)]),
        *row_notes,
    ]
    if any(column.has_missing for column in cells.columns):
        gaps = sum(int(np.isnan(cells.column(j)).sum()) for j, c in enumerate(cells.columns) if c.has_missing)
        notes.append(counted(gaps, "missing cell"))
    record = {
        "label": None if roles.label is None else names.recorded(roles.label, table.named),
        **({"all_labels": True} if apart else classes.record(positive, negative)),
        "header": table.header,
        "ignore": [names.recorded(j, table.named) for j in sorted(roles.ignored)],
        "categorical": [names.recorded(j, table.named) for j in categorical],
        "missing": options.missing,
        "na": list(options.na),
    }
    for flag, columns in (("columns", roles.chosen), ("numeric", roles.numeric), ("keep_na", keeping_na)):
        if columns:
            record[flag] = [names.recorded(j, table.named) for j in sorted(columns)]
    if not roles.features:
        record["columns"] = [NONE]
    if roles.weight is not None:
        record["weight"] = names.recorded(roles.weight, table.named)
    elif table.weights and not weight:
        record["weight"] = NONE
    if derived:
        record["derive"] = [definition(new.column) for new in derived]
    if options.class_weight:
        record["class_weight"] = list(options.class_weight)
    if counts:
        record |= {"positive": [], **counts.record}
    origin = Origin(
        source=table.source,
        options=record | options.file_flags(),
        all_columns=tuple(table.names),
        named=table.named,
        lines=table.lines,
        label_values=classes.values,
        label_codes=classes.codes,
        notes=tuple(notes),
        warnings=(*table.warnings, *classes.warnings, *warnings),
        usual=_usual(table, names, roles, classes, options),
        layout=table.layout,
        engine=table.engine,
        drawn_lines=tuple(table.drawn_rows),
        counts=counts.columns if counts else (),
    )
    row_ids, kept = (np.arange(table.size), slice(None)) if rows is None else (rows, rows)
    is_positive, labels = classes.rows_of(positive)[kept], classes.labels(positive, negative)
    sample = Sample(cells.columns, cells.store, cells.exact, is_positive, row_ids, labels, origin, weights)
    return _with_all_labels(sample, classes) if apart else sample


def _with_all_labels(sample: Sample, classes: Classes) -> Sample:
    """The sample with every label kept apart.

    A label whose rows were all left out is left out too, or it would be separated from every other.
    """
    present, y = np.unique(classes.codes[sample.row_ids], return_inverse=True)
    labels = Labels(classes.name, (), (), tuple(classes.values[code] for code in present.tolist()))
    sample = replace(sample, y=y, labels=labels)
    outcome = {code: i for i, code in enumerate(present.tolist())}
    order = tuple(outcome[code] for code in classes.declared if code in outcome)
    origin = replace(sample.origin, label_order=order, commonest=sample.heaviest(sample.costs))
    return replace(sample, origin=origin)


def against_the_rest(sample: Sample) -> Iterator[tuple[Any, Sample]]:
    """Each of the sample's labels, with the sample in which that one alone is positive."""
    sample.require_sides("One label against the rest")
    origin, labels = sample.origin, sample.labels
    values = list(origin.label_values or labels.predictions)
    codes = sample.y if origin.label_codes is None else origin.label_codes[sample.row_ids]
    classes = Classes(labels.name, values, list(map(text_of, values)), codes)
    kept = [i for i, value in enumerate(values) if value in labels.values] or [0, 1]
    for code in kept:
        rest = [other for other in kept if other != code]
        told = replace(origin, options={**origin.options, **classes.record([code], rest)})
        yield values[code], replace(sample, y=codes == code, labels=classes.labels([code], rest), origin=told)


def without_columns(sample: Sample, names: Sequence[str]) -> Sample:
    if not names:
        return sample
    kept = [j for j, column in enumerate(sample.columns) if column.name not in names]
    options = {**sample.origin.options, "ignore": [*sample.origin.options.get("ignore", ()), *names]}
    return replace(sample.only_columns(kept), origin=replace(sample.origin, options=options))


def few(remarks: list[str], more: str) -> list[str]:
    if len(remarks) <= _MOST_REMARKS:
        return remarks
    return [*remarks[:_REMARKS_IF_MORE], f"{len(remarks) - _REMARKS_IF_MORE:,} {more}"]


def _hints(table: Table, classes: Classes, y: Apart | None) -> str:
    """Why a label column might have more than two values by mistake."""
    binary = [table.names[j] for j, f in table.fields.items() if f.numbers is None and len(f.texts) == 2]
    hints = ""
    if len(classes.texts) > 2 and binary and not y:
        hints += f" These columns have two values: {listing(binary, 5)}."
    if table.lines is not None and len(classes.texts) > 2 and len(rows := stray_rows(classes)):
        hints += f" {skip_advice(table.lines[rows])}"
    return hints


def _refuse_stray_label(table: Table, classes: Classes) -> None:
    """Refuse a table of two labels and a total row, which is no third label unless a flag says so."""
    rows = stray_rows(classes)
    if table.lines is not None and len(rows) and len(classes.texts) - len(set(classes.codes[rows])) == 2:
        labels = listing(dict.fromkeys(classes.texts[code] for code in classes.codes[rows]))
        raise InputError(
            f"Column {quoted(classes.name)} has two labels, but for {labels}. "
            f"{skip_advice(table.lines[rows])} If it is data, give --all-labels or --positive."
        )


def label_classes(table: Table, y: Apart | None, options: Options) -> Classes:
    """The table's labels, before any is given a side."""
    return _prepare(table, y, options.changed(columns=(NONE,)))[2]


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
    classes = classes_of(name, cells.without(options.na), table.from_file and not y, apart=options.all_labels)
    if not classes.values:
        raise InputError(f"No row has a label in column {quoted(name)}. Choose another column with --label.")
    return names, roles, classes


def _cells(
    table: Table, roles: Roles, rows: Indices | None, how: features.ColumnReading, options: Options
) -> tuple[Cells, list[str], list[str]]:
    """The features' cells, with notes and warnings about them."""

    def unless_forced(position: int, parsed: Parsed) -> Column:
        forced = roles.features[position] in roles.categorical
        return Column(parsed.name, Kind.CATEGORICAL) if forced else how(position, parsed)

    if plain := sparse_features.plain_columns(table, roles.features, options) - roles.categorical:
        others = [i for i, j in enumerate(roles.features) if j not in plain]
        chosen = [roles.features[i] for i in others]
        readings = features.read_columns(
            table, chosen, rows, lambda i, p: unless_forced(others[i], p), options
        )
        cells = sparse_features.gathered(
            table, roles.features, rows, dict(zip(others, readings, strict=True))
        )
    elif not roles.categorical and features.in_matrix(table, roles.features, options):
        cells, readings = features.from_matrix(table, roles.features, rows), []
    else:
        readings = features.read_columns(table, roles.features, rows, unless_forced, options)
        cells = features.joined(readings, table.size if rows is None else len(rows))
    notes = few(list(dict.fromkeys(note for reading in readings for note in reading.notes)), "more notes")
    cells = replace(cells, columns=tuple(map(table.described, cells.columns, roles.features)))
    return cells, notes, [warning for reading in readings for warning in reading.warnings]


def _usual(
    table: Table, names: Names, roles: Roles, classes: Classes, options: Options
) -> tuple[tuple[str, Any], ...]:
    usual: dict[str, Any] = {"na": list(MARKS)}
    if roles.label is not None:
        usual["label"] = names.recorded(default_label(table, names, options, ()), table.named)
    if len(classes.values) <= 2:
        usual["positive"] = classes.recorded(sides(classes, Options())[0])
    return tuple(usual.items())


def _kept_rows(
    table: Table,
    roles: Roles,
    derived: Sequence[Reading],
    classes: Classes,
    named: Sequence[int],
    options: Options,
) -> tuple[Indices | None, list[str]]:
    """The rows that stay, or None for all, and notes on the others."""
    kept, notes = np.ones(table.size, bool), []

    def leave_out(rows: Bools, why: str) -> None:
        if number := int(np.count_nonzero(rows & kept)):
            notes.append(f"{counted(number, 'row')} {why} left out")
            kept[rows] = False

    leave_out(classes.codes < 0, _NO_LABEL)
    if len(named) < len(classes.values):
        leave_out(~classes.rows_of(named), "with other labels")
    if options.missing != "keep":
        incomplete = np.zeros(table.size, bool)
        complete = sparse_features.without_gaps(
            table, sparse_features.plain_columns(table, roles.features, options)
        )
        own = (
            (table.names[j], table.field(j).without(options.na).gaps())
            for j in roles.features
            if j not in complete
        )
        for name, missing in chain(own, ((new.column.name, np.isnan(new.values)) for new in derived)):
            options.budget.check(0)
            gaps = missing & kept
            if options.missing == "error" and gaps.any():
                raise InputError(
                    f"{table.place(int(gaps.argmax()))}, column {quoted(name)} is missing. "
                    "Fill it in, or give --missing keep or --missing drop."
                )
            incomplete |= gaps
        leave_out(incomplete, "with missing cells")
    if not kept.any():
        why = "; ".join(notes) + f". The labels are {listing(classes.texts)}"
        raise NoRows(f"No rows remain: {why}. Check --missing, --positive and --negative.")
    return (np.flatnonzero(kept) if notes else None), notes


def _weighed(
    table: Table, weight: Apart | None, rows: Indices | None, classes: Classes, options: Options
) -> tuple[Indices | None, Weights, list[str]]:
    """Leave out the rows that weigh nothing.

    Returns those that stay, or None for the whole table, with their weights and some notes.
    """
    if weight and weight[1].size != table.size:
        given = counted(weight[1].size, "weight")
        raise InputError(f"The table has {counted(table.size, 'row')} and {given}. Give one a row.")
    rows = np.arange(table.size) if rows is None else rows
    own = own_weights(table, *weight, rows, options) if weight else None
    kept, weights = weigh(rows, own, classes, options.class_weight)
    sources = ([weight[0] if weight[1] is table.weights else quoted(weight[0])] if weight else []) + (
        ["label"] if options.class_weight else []
    )
    total = amount_text(int(weights.costs.sum()) * weights.unit)
    notes = [f"weighted by {' and '.join(sources)}, in total {total}"]
    if len(kept) < len(rows):
        notes.append(f"{counted(len(rows) - len(kept), 'row')} of weight 0 left out")
    return (kept if len(kept) < table.size else None), weights, notes
