"""The columns that --derive defines, from a table's own."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Indices
from consistency.core.budget import Budget
from consistency.core.derived import derive
from consistency.core.errors import InputError, quoted, unknown_name
from consistency.core.expressions import Expression, names_in, parse, substituted, written
from consistency.core.sample import Cells, Column, Sample, Stored
from consistency.tables.cells.names import Names, repeated
from consistency.tables.cells.table import Table
from consistency.tables.meaning import features
from consistency.tables.meaning.columns import Parsed, Reading
from consistency.tables.meaning.roles import Roles
from consistency.tables.options import Options


def definitions(options: Options, names: Names) -> dict[str, Expression]:
    """Each derived column's expression, in the table's own names. One may use those before it."""
    defined: dict[str, Expression] = {}

    def meaning(name: str) -> Expression:
        if len(found := names.called(name)) > 1:
            raise repeated({name: found})
        if not found and name not in defined:
            raise unknown_name("column", name, [*names.names, *defined])
        return names.names[found[0]] if found else defined[name]

    for definition in options.derive:
        name, _, text = map(str.strip, definition.partition("="))
        if not name or not text:
            raise InputError(
                f'--derive takes NAME = EXPRESSION, as in "dti = debt / income", not {quoted(definition)}.'
            )
        if names.called(name) or name in defined:
            raise InputError(
                f"There is a column called {quoted(name)} already. Give the derived one another name."
            )
        # To parse it again holds the whole to the limits, and to the text that a certificate will have.
        defined[name] = parse(written(substituted(parse(text), meaning)))
        if not names_in(defined[name]):
            raise InputError(f"The derived column {quoted(name)} uses no column of the table.")
    return defined


def definition(column: Column) -> str:
    """A derived column as --derive would define it."""
    return f"{column.name} = {column.derivation.expression}" if column.derivation else column.name


def read_derived(
    table: Table,
    outcomes: Collection[int | None],
    roles: Roles,
    how: features.ColumnReading,
    options: Options,
    rows: Indices | None = None,
) -> list[Reading]:
    """The derived columns, on these rows or on all. None may use the columns that hold the `outcomes`."""
    names, readings = Names(table.names), []
    limits.check_cells(table.size, len(options.derive))
    own: dict[int, Reading] = {}  # Each part is read once, so that it has one meaning.
    for position, (name, expression) in enumerate(definitions(options, names).items(), len(roles.features)):
        places = [names.called(part)[0] for part in names_in(expression)]
        for j in (j for j in places if j not in own):
            if j in outcomes or j in roles.categorical:
                what = "is --categorical" if j in roles.categorical else "holds the label"
                raise InputError(
                    f"{quoted(name)} cannot be derived from {quoted(table.names[j])}, which {what}."
                )
            own[j] = features.read_columns(table, [j], rows, partial(_as_part, how, position), options)[0]
        parts = features.joined([own[j] for j in places], table.size if rows is None else len(rows))
        parts = replace(parts, columns=tuple(map(table.described, parts.columns, places)))
        new = _reading(name, expression, parts, options.budget)
        notes = (*(note for j in places for note in own[j].notes), definition(new.column))
        readings.append(replace(new, notes=notes))
    return readings


def _reading(name: str, expression: Expression, parts: Cells, budget: Budget) -> Reading:
    derivation, values, long = derive(expression, parts, budget)
    return Reading(Column(name, stored=Stored(type="exact"), derivation=derivation), values, long)


def with_derived(sample: Sample, defined: Mapping[str, Expression], budget: Budget) -> Sample:
    """The sample as it would have been read with these derived columns too. Their parts must be features."""
    places = {column.name: j for j, column in enumerate(sample.columns) if not column.derivation}
    limits.check_cells(len(sample), len(sample.columns) + len(defined))
    names, readings = Names([*sample.origin.all_columns, *places]), []
    for name, expression in defined.items():
        if names.called(name) or not name or "=" in name or name != name.strip():
            raise InputError(f"A derived column cannot be called {quoted(name)}.")
        for part in set(names_in(expression)) - places.keys():
            raise unknown_name("column", part, places)
        parts = sample.only_columns([places[part] for part in names_in(expression)])
        readings.append(_reading(name, expression, parts, budget))
    return with_columns(sample, appended(sample, readings))


def with_columns(sample: Sample, cells: Cells) -> Sample:
    """The sample with these columns, which differ from its own only in the derived ones."""
    if cells is sample:
        return sample
    options = {**sample.origin.options, "derive": [definition(c) for c in cells.columns if c.derivation]}
    origin = replace(
        sample.origin, options={key: flag for key, flag in options.items() if flag or key != "derive"}
    )
    return replace(sample, columns=cells.columns, store=cells.store, exact=cells.exact, origin=origin)


def _as_part(how: features.ColumnReading, position: int, _: int, parsed: Parsed) -> Column:
    return how(position, parsed)


def as_its_parts(how: features.ColumnReading, derived: Sequence[Reading]) -> features.ColumnReading:
    """The same way of reading, except that a feature which is also a part is read as that part was."""
    parts = {part.name: part for new in derived for part in new.column.parts}
    return lambda position, parsed: parts.get(parsed.name) or how(position, parsed)


def appended(cells: Cells, readings: Sequence[Reading]) -> Cells:
    """The cells with these columns after them."""
    if not readings:
        return cells
    more = features.joined(readings, len(readings[0].values))
    exact = {**cells.exact, **{len(cells.columns) + j: long for j, long in more.exact.items()}}
    return Cells((*cells.columns, *more.columns), np.hstack([cells.cells, more.store]), exact)
