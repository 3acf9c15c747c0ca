"""Evidence for a "no", and typed access to the untrusted JSON that carries it."""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array, Indices
from consistency.core.errors import InvalidCertificate, require
from consistency.core.weights import Amount, whole_if_possible

Json = dict[str, Any]
T = TypeVar("T")
CONTRADICTION = "contradiction"  # the kind of refutation that serves every class
DUAL_SCALE = 1 << 20  # the duals of a repair's bound are whole multiples of 1 / DUAL_SCALE
_DECIMAL = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[+-]?[0-9]{1,5})?")
_FRACTION = re.compile(r"([0-9]{1,4000})/([1-9][0-9]{0,3999})")
_HEX = re.compile(r"-?0x[0-9a-f]+")


@dataclass(frozen=True, eq=False)
class Refutation:
    """Rows that no member of a class fits. Numbers in `evidence` are positions in `rows`."""

    rows: Indices
    evidence: Json
    minimal: bool = False  # whether it is known that no row can be left out

    def through(self, rows: Array) -> "Refutation":
        """The same refutation, for a table of which this one's rows were the part `rows`."""
        return Refutation(rows[self.rows], self.evidence, self.minimal)

    def dumped(self, row_ids: Indices) -> Json:
        """As a certificate holds it, with the rows named by their positions in the source."""
        return self.evidence | {"rows": row_ids[self.rows].tolist()}


@dataclass(frozen=True, eq=False)
class Proof:
    """LRAT lemmas as two streams of zero-terminated lists. Clauses count from 1, inputs before lemmas."""

    literals: Array
    hints: Array

    @property
    def lemmas(self) -> int:
        return int(np.count_nonzero(self.literals == 0))


def typed(value: object, kind: type[T], what: str) -> T:
    if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
        raise InvalidCertificate(f"{what} is missing or has the wrong type")
    return value


def member(source: object, key: str, kind: type[T]) -> T:
    if type(source) is dict and type(value := source.get(key)) is kind:
        return value
    return typed(typed(source, dict, f'the holder of "{key}"').get(key), kind, f'"{key}"')


def index(value: object, size: int, what: str) -> int:
    position = typed(value, int, what)
    require(0 <= position < size, f"{what} is out of range")
    return position


def indices(values: object, size: int, what: str) -> Indices:
    items = typed(values, list, what)
    require(set(map(type, items)) <= {int}, f"{what} must be whole numbers")
    require(not items or (min(items) >= 0 and max(items) < size), f"{what} are out of range")
    return np.array(items, dtype=np.intp)


def big_integers(values: object, what: str) -> list[int]:
    """Integers travel in hexadecimal, which Python converts at any length."""
    items = typed(values, list, what)
    for item in items:
        valid = isinstance(item, str) and len(item) <= limits.CERTIFICATE_DIGITS and _HEX.fullmatch(item)
        require(valid, f"{what} must be hexadecimal integers of up to {limits.CERTIFICATE_DIGITS:,} digits")
    return [int(item, 16) for item in items]


def exact_number(value: object, what: str) -> Decimal:
    text = typed(value, str, what)
    require(
        len(text) <= limits.CERTIFICATE_DIGITS and _DECIMAL.fullmatch(text),
        f"{what} is no decimal, or too long",
    )
    return Decimal(text)


def amount(value: object, what: str) -> Amount:
    """A weight from 0 up travels as a whole number, or as text such as "7/2"."""
    if isinstance(value, str) and (parts := _FRACTION.fullmatch(value)):
        return whole_if_possible(Fraction(int(parts[1]), int(parts[2])))
    require(typed(value, int, what) >= 0, f"{what} is negative")
    return typed(value, int, what)
