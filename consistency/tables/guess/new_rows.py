"""New rows, read over the columns that a rule was made from."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np

from consistency.core import limits
from consistency.core.derived import rederived
from consistency.core.errors import BadCell, InputError, counted, listing, quoted
from consistency.core.numbers import decimal, nearest_float
from consistency.core.sample import UNSEEN, WITHHELD, Cells, Column, Kind
from consistency.core.spelling import TRUTH, YES_NO, plain_value, typed_value
from consistency.tables.cells.dates import moment
from consistency.tables.cells.names import Names, repeated
from consistency.tables.cells.numerals import is_number, numeral
from consistency.tables.cells.table import Field, Table
from consistency.tables.guess.flags import doubled_columns
from consistency.tables.guess.header import Expected
from consistency.tables.guess.kinds import KindGuesser
from consistency.tables.meaning import features, sparse_features
from consistency.tables.meaning.columns import Parsed, Reading, quantities
from consistency.tables.meaning.derived import appended
from consistency.tables.options import Options


def expectation(columns: Sequence[Column], all_columns: Sequence[str]) -> Expected:
    columns = _own_columns(columns, all_columns)
    names = {*(column.name for column in columns), *all_columns}
    levels = (level for column in columns for level in column.levels)
    widths = frozenset({len(columns), len(all_columns)} - {0})
    is_nameless = all(column.name.lstrip("cx").isdigit() for column in columns)
    return Expected(
        frozenset(map(str.casefold, names)), frozenset(map(str.casefold, levels)), widths, is_nameless
    )


def _own_columns(columns: Sequence[Column], all_columns: Sequence[str]) -> list[Column]:
    """The table's own columns on which the given ones rest, in the table's order."""
    if not any(column.derivation for column in columns):
        return list(columns)
    own = {part.name: part for column in reversed(columns) for part in column.parts}
    places = {name: j for j, name in enumerate(all_columns)}
    return sorted(own.values(), key=lambda column: places.get(column.name, 0))


def conformed(
    table: Table,
    columns: Sequence[Column],
    all_columns: Sequence[str],
    needed: Collection[int] | None,
    options: Options,
) -> tuple[Cells, list[str]]:
    """The rows over these columns, and warnings. Only the `needed` columns hold their true cells."""
    derived = [j for j, column in enumerate(columns) if column.derivation]
    if not derived:
        return _conformed(table, columns, all_columns, needed, options)
    wanted = set(range(len(columns)) if needed is None else needed)
    own, names = _own_columns(columns, all_columns), {part.name for j in wanted for part in columns[j].parts}
    cells, warnings = _conformed(
        table, own, all_columns, {i for i, c in enumerate(own) if c.name in names}, options
    )
    readings = []
    for j in derived:
        if j in wanted:
            derivation, values, long = rederived(columns[j], cells, options.budget)
            readings.append(Reading(replace(columns[j], derivation=derivation), values, long))
        else:
            readings.append(Reading(columns[j], np.zeros(table.size)))
    cells = appended(cells, readings)
    places = {column.name: j for j, column in enumerate(cells.columns)}
    return cells.only_columns([places[column.name] for column in columns]), warnings


def _conformed(
    table: Table,
    columns: Sequence[Column],
    all_columns: Sequence[str],
    needed: Collection[int] | None,
    options: Options,
) -> tuple[Cells, list[str]]:
    places = _places(table, columns, all_columns, needed, options)
    chosen = [j for j in places if j is not None]
    numeric = all(column.kind is not Kind.CATEGORICAL for column in columns)
    if numeric and len(chosen) == len(places) and features.in_matrix(table, chosen, options):
        matrix, gaps = features.matrix_part(table, chosen, None)
        updated = tuple(replace(c, has_missing=gap) for c, gap in zip(columns, gaps.tolist(), strict=True))
        yes_no = matrix[:, [column.kind is Kind.YES_NO for column in columns]]
        if ((yes_no == 0) | (yes_no == 1) | np.isnan(yes_no)).all():
            return Cells(updated, matrix, {}), list(table.warnings)
    guesser = KindGuesser(table, options)

    def read(i: int) -> Reading:
        options.budget.check(0)
        column, j = columns[i], places[i]
        if needed is not None and i not in needed:
            return Reading(column, np.zeros(table.size))
        if j is None:
            absent = Field(table.size, np.full(table.size, 0.0 if table.sparse else np.nan))
            return _read(column, absent, guesser, options)
        # A level such as "NA" was a value in the first table, so it is one here.
        levels = set(map(str.casefold, column.levels)) if column.kind is Kind.CATEGORICAL else set()
        cells = table.field(j).without([mark for mark in options.na if mark.casefold() not in levels])
        with features.located(table, table.names[j], cells):
            return _read(column, cells, guesser, options)

    plain = sparse_features.plain_columns(table, chosen, options)
    apart = [
        i for i, (c, j) in enumerate(zip(columns, places, strict=True)) if not _stays(c, j, plain, table)
    ]
    limits.check_cells(table.size, len(apart))
    readings = {i: read(i) for i in apart}
    warnings = [*table.warnings, *(warning for reading in readings.values() for warning in reading.warnings)]
    if not plain:
        return features.joined(list(readings.values()), table.size), warnings
    cells = sparse_features.gathered(table, places, None, readings)
    updated = tuple(
        replace(c, has_missing=new.has_missing) for c, new in zip(columns, cells.columns, strict=True)
    )
    return replace(cells, columns=updated), warnings


def _stays(column: Column, place: int | None, plain: set[int], table: Table) -> bool:
    """Whether a sparse matrix has the column as the rule needs it."""
    is_there = place in plain or (place is None and table.sparse and bool(plain))
    return is_there and column.holds_numbers


def _places(
    table: Table,
    columns: Sequence[Column],
    all_columns: Sequence[str],
    needed: Collection[int] | None,
    options: Options,
) -> list[int | None]:
    """Where each column is in the new rows."""
    names, width = Names(table.names), len(table.names)
    found = [names.called(column.name) for column in columns] if table.named else []
    nameless = all(column.name.lstrip("cx").isdigit() for column in columns)
    if table.named and (any(found) or table.sparse or not nameless):
        ignored = names.select(options.ignore, lenient=True) if any(len(at) > 1 for at in found) else set()
        ignored |= set(doubled_columns(table, options))
        for i, (column, at) in enumerate(zip(columns, found, strict=True)):
            found[i] = at = [j for j in at if j not in ignored] if len(at) > 1 else at
            if len(at) > 1 and (needed is None or i in needed):
                raise repeated({column.name: at})
            if not at and not (table.sparse and nameless) and (needed is None or i in needed):
                wanted = listing(c.name for i, c in enumerate(columns) if needed is None or i in needed)
                raise InputError(
                    f"There is no column in the new rows called {quoted(column.name)}. "
                    f"The rule needs {wanted}; they have {listing(table.names)}."
                )
        return [at[0] if at else None for at in found]
    if width == len(columns) or not (width or table.size):
        return list(range(width)) or [None] * len(columns)
    if width == len(all_columns):
        original = Names(all_columns)
        ignored = original.select(options.ignore, lenient=True)
        return [original.require(column.name, ignored) for column in columns]
    whole = f", or all {len(all_columns):,} of the original table" if len(all_columns) > len(columns) else ""
    raise InputError(
        f"The new rows have {counted(width, 'column')} and no header. "
        f"Give the {counted(len(columns), 'feature column')}{whole}, or add a header."
    )


def _read(column: Column, cells: Field, guesser: KindGuesser, options: Options) -> Reading:
    if column.kind is Kind.CATEGORICAL:
        return _coded(column, cells.as_text())
    if column.kind is Kind.YES_NO:
        return _yes_no(column, cells)
    truths = [TRUTH.get(text.casefold(), -1) for text in cells.texts]
    if truths and -1 not in truths and not column.unit:
        return Reading(column, cells.spread(truths), cells.exact)
    guess = guesser.quantity(parsed := Parsed(column.name, cells, options))
    if guess and column.stored.type == "written":  # Two-digit years go on in the century that they had.
        guess = replace(guess, stored=guess.stored._replace(years_from=column.stored.years_from))
    reading = quantities(guess, parsed) if guess else None
    if reading is None or (reading.column.unit and reading.column.unit != column.unit):
        texts = cells.as_text().texts
        odd = next(
            (text for text in texts if not (moment(text) if column.unit else is_number(text))), texts[0]
        )
        fault = f"is not a {column.unit or 'number'}, as the rule needs."
        raise BadCell(odd, f"{fault} Correct it, or use --na if it marks a missing cell.")
    return Reading(column, reading.values, reading.exact)


def _yes_no(column: Column, cells: Field) -> Reading:
    """The cells of a yes/no column.

    Any other value is unseen, except that a number stays a number in a column of 1 and 0.
    """
    cells = cells.as_text()
    values, long, unseen = [], {}, []
    for i, text in enumerate(cells.texts):
        value = Decimal(TRUTH[text.casefold()]) if text.casefold() in TRUTH else _number(text)
        if value not in (0, 1):
            unseen.append(text)
        if value is None or (value not in (0, 1) and column.levels != YES_NO[0]):
            values.append(UNSEEN)
            continue
        values.append(nearest_float(value))
        if value != decimal(values[-1]):
            long[i] = value
    return Reading(column, cells.spread(values), cells.by_row(long), warnings=_unseen(column, unseen))


def _number(text: str) -> Decimal | None:
    found = numeral(text) if is_number(text) else None
    return None if found is None or found.unit else plain_value(found.point or found.comma or "")


def _unseen(column: Column, values: Sequence[str]) -> tuple[str, ...]:
    if not values:
        return ()
    return (f"Column {quoted(column.name)} has {listing(values, 5)}, which the rule's table did not have.",)


def _coded(column: Column, cells: Field) -> Reading:
    code = {level: i for i, level in enumerate(column.levels)}
    codes = [code.get(text, -1) for text in cells.texts]
    if -1 in codes:
        alike: dict[object, int] = {}
        for level, i in code.items():  # Beside both 071 and 0071, nobody can tell which is meant by 71.
            alike[typed_value(level)] = -1 if typed_value(level) in alike else i
        codes = [
            i if i >= 0 else alike.get(typed_value(text), -1)
            for i, text in zip(codes, cells.texts, strict=True)
        ]
    unseen = [text for text, i in zip(cells.texts, codes, strict=True) if i < 0]
    # Where levels are withheld, nobody can tell a new value from one of those.
    return Reading(column, cells.spread(codes), warnings=() if WITHHELD in code else _unseen(column, unseen))
