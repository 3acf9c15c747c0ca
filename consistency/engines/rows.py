"""An engine's columns in the few types that every engine has, and rows that were fetched from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import chain
from typing import Any, NamedTuple

import pyarrow as pa

from consistency.core.arrays import Indices

# Where a database has an infinite date, these take its place. They are 0001-01-01 and 9999-12-31.
FIRST_SECOND, LAST_SECOND = -62_135_596_800, 253_402_214_400
MICROSECOND_PLACES = 6


class Holds(Enum):
    """A type of cell. The value is its type in Arrow, where one suits every engine."""

    TEXT = "large_string"
    TRUTH = "bool"
    INTEGER = "int64"
    FLOAT32 = "float32"
    FLOAT64 = "float64"
    DECIMAL = "decimal"
    ANY = "any"  # SQLite lets each cell have a type of its own.


class EngineColumn(NamedTuple):
    """`cast` turns the source's own cell, which is written {}, into what the column `holds`.

    A date, a time or a duration is an integer that counts 10**-places seconds. A decimal has `digits` in
    all and `places` after its point, unless those are None.
    """

    name: str
    holds: Holds
    cast: str = "{}"
    places: int | None = None
    digits: int | None = None
    unit: str | None = None  # "date", "time", or empty for a duration
    is_zoned: bool = False


def ticks(
    name: str, cast: str, unit: str, places: int = MICROSECOND_PLACES, zoned: bool = False
) -> EngineColumn:
    return EngineColumn(name, Holds.INTEGER, cast, places, unit=unit, is_zoned=zoned)


def finite_ticks(count: str, places: int) -> str:
    """A cast for dates that may be infinite, given the one that counts the ticks of the others."""
    first, last = (max(-(2**63) + 1, min(2**63 - 1, end * 10**places)) for end in (FIRST_SECOND, LAST_SECOND))
    ends = f"WHEN {{0}} > '1970-01-01' THEN {last} WHEN {{0}} < '1970-01-01' THEN {first}"
    return f"CASE WHEN isfinite({{0}}) THEN {count} {ends} END"


@dataclass(frozen=True, eq=False)
class Rows:
    """Each column is in Arrow's memory, or is a list of Python's values."""

    columns: Sequence[Any]

    @classmethod
    def of(cls, records: Sequence[Sequence[Any]], types: Sequence[Holds]) -> "Rows":
        columns = list(zip(*records, strict=True)) or [()] * len(types)
        return cls(
            [
                list(cells) if holds in (Holds.DECIMAL, Holds.ANY) else pa.array(cells, holds.value)
                for cells, holds in zip(columns, types, strict=True)
            ]
        )

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        """The rows of at least one part, in order."""
        filled = [part.columns for part in parts if len(part)] or [parts[0].columns]
        return cls(
            [
                list(chain(*pieces)) if isinstance(pieces[0], list) else pa.concat_arrays(pieces)
                for pieces in zip(*filled, strict=True)
            ]
        )

    def __len__(self) -> int:
        return len(self.columns[0])

    def only(self, j: int) -> "Rows":
        return Rows([self.columns[j]])

    def take(self, rows: Indices) -> "Rows":
        listed = rows.tolist()
        return Rows(
            [[own[i] for i in listed] if isinstance(own, list) else own.take(rows) for own in self.columns]
        )

    def values(self, j: int) -> list[Any]:
        """A column's cells. Every NaN is the same object, so that a dict takes them for one key."""
        cells = self.columns[j] if isinstance(self.columns[j], list) else self.columns[j].to_pylist()
        return [cell if cell == cell else NAN for cell in cells]


NAN = float("nan")
