"""The table flags, checked. They may come from a certificate, so no type is taken on trust."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, make_dataclass, replace
from datetime import date, time
from decimal import Decimal
from numbers import Real
from typing import Any
from unicodedata import normalize

import numpy as np

from consistency.core import limits
from consistency.core.budget import Budget
from consistency.core.errors import InputError, listing, quoted, unknown_name
from consistency.core.sample import MARKS
from consistency.flags import FLAGS, Flag, Form, Section

NAMES = tuple(FLAGS)
# The header is left out, since a sample records that choice whether or not a flag made it.
_FILE_FLAGS = [name for name, flag in FLAGS.items() if flag.section is Section.FILE and name != "header"]
_FILE_FLAGS.append("table")
_NEVER_RECORDED = ("query", "in_place")  # A certificate must not be able to run SQL.
BALANCED = "balanced"
NONE = "none"  # in place of a column, unless one is called that
_LONGEST_INTEGER = 4000  # bits; Python refuses to print a much longer one
_MARK_NAMES = {"comma": ",", "point": "."}
_WANTED = {Form.POSITION: "a name or a position", Form.SWITCH: "true or false"}
_DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " ", "pipe": "|"}


@dataclass(frozen=True, eq=False)
class PerRow:
    """Weights that were given apart from the table."""

    values: Any


def _default(flag: Flag) -> Any:
    return MARKS if flag.form is Form.MARKS else () if flag.form.is_list else flag.default


_Values: Any = make_dataclass("_Values", [(n, Any, _default(flag)) for n, flag in FLAGS.items()], frozen=True)


@dataclass(frozen=True)
class Options(_Values):
    """An attribute for each flag. Lists are not split at commas yet, since a name or a label may hold one.

    `weight` is a column or `PerRow`, each `class_weight` is LABEL=W or `BALANCED`, and `skip` holds ranges.
    """

    replayed: frozenset[str] = frozenset()  # the flags that came from a record, perhaps of another format
    budget: Budget = field(default_factory=Budget)

    def changed(self, **values: Any) -> "Options":
        return replace(self, **values)

    def gives(self, name: str) -> bool:
        return bool(getattr(self, name) != getattr(Options, name))

    def demands(self, name: str) -> bool:
        """Whether the caller gave this flag, and not only a record."""
        return self.gives(name) and name not in self.replayed

    def file_flags(self) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in _FILE_FLAGS}
        given["skip"] = [r.start if r.start == r.stop - 1 else f"{r.start}-{r.stop - 1}" for r in self.skip]
        return {name: value for name, value in given.items() if _given(value)}

    def skips(self, line: int) -> bool:
        return any(line in lines for lines in self.skip)


def parse(flags: Mapping[str, Any]) -> Options:
    given = {name: value for name, value in flags.items() if _given(value)}
    budget, recorded = given.pop("budget", None) or Budget(), given.pop("recorded", {})
    if not isinstance(recorded, Mapping) or not isinstance(budget, Budget):
        raise InputError("recorded= takes a mapping of table flags, and budget= a Budget.")
    for name in (*flags.keys() - {"budget", "recorded"}, *recorded):
        if name not in NAMES:
            raise unknown_name("table flag", name, NAMES)
    for name in recorded.keys() & _NEVER_RECORDED:
        raise InputError(f"A recorded reading cannot hold --{name.replace('_', '-')}.")
    replayed = {name: value for name, value in recorded.items() if _given(value) and name not in given}
    values = {name: _checked(name, value, name in replayed) for name, value in (replayed | given).items()}
    return Options(**values, replayed=frozenset(replayed), budget=budget)


def _given(value: Any) -> bool:
    return value is not None and not (isinstance(value, tuple | list) and not value)


def _checked(name: str, value: Any, replayed: bool) -> Any:
    if isinstance(value, int):
        _scalar(name, value)
    flag = FLAGS[name]
    match flag.form:
        case _ if flag.choices:
            return _choice(name, value, flag.choices)
        case Form.ONE:
            return _scalar(name, value)
        case Form.SEVERAL:
            return _items(name, value)
        case Form.WEIGHT:
            is_column = replayed or isinstance(value, str | Real)
            return _scalar(name, value) if is_column else PerRow(value)
        case Form.FACTORS if hasattr(value, "items") and not replayed:  # a dict, or a pandas Series
            # NumPy spells a float32 at its own precision.
            factors = ((label, str(w) if isinstance(w, np.floating) else w) for label, w in value.items())
            return tuple(f"{_scalar(name, label)}={_scalar(name, w)}" for label, w in factors)
        case Form.DEFINITIONS if isinstance(value, Mapping):
            return tuple(f"{_scalar(name, new)} = {_scalar(name, text)}" for new, text in value.items())
        case Form.FACTORS | Form.DEFINITIONS:
            return tuple(map(str, _items(name, value)))
        case Form.MARKS:
            texts = map(str, _items(name, value))
            return tuple(part.strip() for text in texts for part in ([text] if replayed else text.split(",")))
        case Form.LINES:
            items = [f"{value[0]}-{value[-1]}"] if _is_span(value) else _items(name, value)
            return tuple(_lines(part) for item in items for part in str(item).split(","))
        case Form.YEAR:
            if re.fullmatch("[0-9]{4}", str(value)) and 0 < int(value) <= limits.LAST_CENTURY:
                return int(value)
            raise _refusal(name, "a year such as 1930", value)
        case Form.SWITCH if isinstance(value, bool | np.bool_):
            return bool(value)
        case Form.POSITION if type(value) in (str, int):
            return value
        case Form.TEXT if isinstance(value, str):
            return value
        case Form.CHARACTER if isinstance(value, str):
            value = _DELIMITERS.get(value.lower(), value)
            if len(value) == 1 and value.isascii() and value not in '"\r\n\0':
                return value
            raise _refusal(name, "one ASCII character, tab or space", value)
    raise _refusal(name, _WANTED.get(flag.form, "text"), value)


def _refusal(name: str, wanted: str, value: Any) -> InputError:
    return InputError(f"--{name.replace('_', '-')} takes {wanted}, not {quoted(value)}.")


def _is_span(value: Any) -> bool:
    return isinstance(value, range) and value.step == 1 and bool(value)


def _choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if isinstance(value, str) and (choice := _MARK_NAMES.get(value, value.lower())) in choices:
        return choice
    raise _refusal(name, f"one of {listing(choices)}", value)


def _scalar(name: str, value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, int) and value.bit_length() > _LONGEST_INTEGER:
        raise InputError(f"--{name} was given a number that is too long.")
    if not isinstance(value, str | bytes | Real | Decimal | date | time):
        raise InputError(f"--{name.replace('_', '-')} takes text or numbers, not a {type(value).__name__}.")
    return normalize("NFC", value) if isinstance(value, str) else value


def _items(name: str, value: Any) -> tuple[Any, ...]:
    value = value.tolist() if hasattr(value, "tolist") else value
    several = hasattr(value, "__iter__") and not isinstance(value, str | bytes | Mapping)
    return tuple(_scalar(name, item) for item in (value if several else [value]))


def _lines(text: str) -> range:
    found = re.fullmatch(r"\s*([0-9]{1,12})\s*(?:-\s*([0-9]{1,12})\s*)?", text)
    if not found or not 0 < int(found[1]) <= int(found[2] or found[1]):
        raise InputError(f"--skip takes line numbers from 1, such as 4 or 1-3,20, not {quoted(text)}.")
    return range(int(found[1]), int(found[2] or found[1]) + 1)
