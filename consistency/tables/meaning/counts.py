"""Counts in place of a label. Their two columns stay among the cells, so that the digest covers them."""

from typing import Any, NamedTuple

import numpy as np

from consistency.core.errors import InputError
from consistency.tables.cells.names import Names
from consistency.tables.cells.table import Field, Table, coded
from consistency.tables.meaning.weights import own_weights
from consistency.tables.options import Options


class Counts(NamedTuple):
    labels: tuple[str, Field]  # whether each row has a success; missing if it has no trial
    options: Options
    columns: tuple[tuple[str, str], ...]
    record: dict[str, Any]


def counted_outcomes(table: Table, y: object, options: Options) -> Counts | None:
    flags = [flag for flag in ("successes", "failures", "trials") if options.gives(flag)]
    if not flags:
        return None
    if len(flags) != 2 or flags[0] != "successes":
        raise InputError("Counts take --successes, and one of --failures and --trials.")
    if y or any(map(options.gives, ("label", "positive", "negative", "all_labels", "class_weight"))):
        raise InputError("A table of counts has no label. Leave out y, --label, and the flags about labels.")
    names = Names(table.names)
    places = [names.require(getattr(options, flag)) for flag in flags]
    if places[0] == places[1] or not names.select(options.ignore, lenient=True).isdisjoint(places):
        raise InputError(f"--successes and --{flags[1]} need two different columns that are not ignored.")
    if isinstance(options.weight, str | int) and names.find(options.weight) in places:
        raise InputError("A column of counts cannot be the weight too. Leave out --weight.")
    successes, others = (_signs(table, j, options) for j in places)
    if not (has_trial := (np.minimum(successes, others) >= 0) & (successes + others > 0)).any():
        raise InputError("No row has both of its counts and at least one trial.")
    labels = coded(["0", "1"], np.where(has_trial, successes, -1), [0, 1]).take(np.arange(table.size))
    record = {flag: names.recorded(j, table.named) for flag, j in zip(flags, places, strict=True)}
    options = options.changed(columns=(*options.columns, *record.values())) if options.columns else options
    columns = tuple((flag, table.names[j]) for flag, j in zip(flags, places, strict=True))
    return Counts((table.names[places[0]], labels), options, columns, record)


def _signs(table: Table, j: int, options: Options) -> np.ndarray:
    """1 for a count above zero, 0 for zero, and −1 where it is missing."""
    cells, signs = table.field(j), np.full(table.size, -1)
    if len(rows := np.flatnonzero(~cells.without(options.na).gaps())):
        values, codes = own_weights(table, table.names[j], cells, rows, options, "count")
        signs[rows] = np.array([value > 0 for value in values])[codes]
    return signs
