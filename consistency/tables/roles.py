"""Which column is the label, which are ignored, and which are forced to be categories."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from consistency.core.errors import InputError, quoted, unknown_name
from consistency.tables.labels import classes_of
from consistency.tables.options import Options
from consistency.tables.table import Table

LABEL_NAMES = ("label", "class", "target")


@dataclass(frozen=True)
class Names:
    """Look-up of columns by name, then without regard to case, then by position."""

    names: Sequence[str]

    @cached_property
    def _index(self) -> dict[tuple[bool, str], list[int]]:
        index: dict[tuple[bool, str], list[int]] = {}
        for j, name in enumerate(self.names):
            index.setdefault((True, name), []).append(j)
            index.setdefault((False, name.casefold()), []).append(j)
        return index

    def called(self, name: str) -> list[int]:
        return self._index.get((True, name)) or self._index.get((False, name.casefold()), [])

    def find(self, flag: Any, ignored: Collection[int] = ()) -> int | None:
        text = str(flag).strip()
        found = [j for j in self.called(text) if j not in ignored] or self.called(text)
        if len(found) > 1:
            raise repeated(text, found)
        if found:
            return found[0]
        position = {"first": 1, "last": len(self.names)}.get(text.casefold(), 0)
        if re.fullmatch("c?[0-9]{1,9}", text):
            position = int(text.lstrip("c"))
        return position - 1 if 1 <= position <= len(self.names) else None

    def require(self, flag: Any, ignored: Collection[int] = ()) -> int:
        found = self.find(flag, ignored)
        if found is None and re.fullmatch("-?[0-9]+", str(flag)):
            raise InputError(
                f"There is no column {quoted(flag)}. Positions run from 1 to {len(self.names):,}."
            )
        if found is None:
            raise unknown_name("column", flag, self.names)
        return found

    def select(self, flags: Sequence[Any], lenient: bool, ignored: Collection[int] = ()) -> set[int]:
        chosen = set()
        for flag in flags:
            found = self.find(flag, ignored)
            if found is not None:
                chosen.add(found)
            elif not lenient:
                chosen |= {
                    self.require(part.strip(), ignored) for part in str(flag).split(",") if part.strip()
                }
        return chosen

    def recorded(self, column: int, named: bool) -> str | int:
        """A flag that finds this column again, also in another form of the table."""
        name, position = self.names[column], f"c{column + 1}"
        if (named or name == position) and self.called(name) == [column]:
            return name
        return column + 1 if self.called(position) else position


def repeated(name: str, columns: Sequence[int]) -> InputError:
    first, second = columns[0] + 1, columns[1] + 1
    return InputError(
        f"Columns {first} and {second} of the header are both called {quoted(name)}. "
        f"Rename one, leave one out with --ignore {second}, or give --no-header if that line is data."
    )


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
    if len(cells.texts) > 64 or len(set(cells.specimen)) > 64:
        return False
    return len(classes_of("y", cells, False).texts) <= 2
