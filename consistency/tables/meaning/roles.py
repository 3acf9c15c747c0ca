"""Which column is the label, which are ignored, and which are forced to be categories."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from consistency.core.errors import InputError, quoted
from consistency.tables.cells.names import Names, repeated
from consistency.tables.cells.table import Table
from consistency.tables.meaning.labels import classes_of
from consistency.tables.options import Options

LABEL_NAMES = ("label", "class", "target")
_MOST_SPELLINGS = 64  # of two labels


@dataclass(frozen=True)
class Roles:
    label: int | None  # None if the labels came apart from the table
    ignored: set[int]
    categorical: set[int]
    features: list[int]


def assign(table: Table, names: Names, options: Options, label_name: str | None) -> Roles:
    """`label_name` is that of the labels given apart from the table, if there are any."""
    apart = label_name is not None
    ignore, categorical = options.ignore, options.categorical
    if apart and "label" in options.replayed and not table.named:
        # The record is of a whole table, and these are only its features: positions have moved.
        gone = [_position(flag) for flag in (options.label, *ignore)]
        ignore = () if "ignore" in options.replayed else ignore
        if "categorical" in options.replayed:
            moved = (p - sum(0 < g < p for g in gone) for p in map(_position, categorical) if p)
            categorical = tuple(f"c{p}" for p in moved)
    ignored = names.select(ignore, "ignore" in options.replayed)
    label = None
    if not apart:
        label = (
            default_label(table, names, options, ignored)
            if options.label is None
            else names.require(options.label, ignored)
        )
        if label in ignored:
            raise InputError(f"Column {quoted(table.names[label])} is the label, so --ignore cannot name it.")
    elif "label" in options.replayed:
        ignored.update(names.called(str(options.label)) if table.named else ())
    elif options.label is not None:
        raise InputError("Give the labels either as y or as label=, not both.")
    used = [j for j in range(len(table.names)) if j not in ignored and j not in table.left_out]
    if table.named and len({table.names[j] for j in used}) < len(used):
        name = Counter(table.names[j] for j in used).most_common(1)[0][0]
        raise repeated(name, [j for j in used if table.names[j] == name])
    features = [j for j in used if j != label]
    if not features:
        hint = "If the table has several columns, give --delimiter." if table.delimiter else "Add one."
        raise InputError(
            f"The table has no feature column beside the label. {'Ignore fewer.' if ignored else hint}"
        )
    return Roles(
        label, ignored, names.select(categorical, "categorical" in options.replayed, ignored), features
    )


def _position(flag: Any) -> int:
    return int(flag[1:]) if re.fullmatch("c[0-9]{1,9}", str(flag)) else 0


def default_label(table: Table, names: Names, options: Options, ignored: set[int]) -> int:
    if table.label is not None:
        return table.label
    for name in (*LABEL_NAMES, "y") if table.named else ():
        for j in names.called(name):
            if j not in ignored and (name != "y" or _two_valued(table, j, options)):
                return j
    return max((j for j in range(len(table.names)) if j not in ignored), default=0)


def _two_valued(table: Table, column: int, options: Options) -> bool:
    if column in table.unreadable:
        return True  # so that it is refused, and no other column is taken for the label
    cells = table.field(column).without(options.na)
    if len(cells.texts) > _MOST_SPELLINGS or len(set(cells.specimen)) > _MOST_SPELLINGS:
        return False
    return len(classes_of("y", cells, False).texts) <= 2
