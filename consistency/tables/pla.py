"""Espresso PLA with one output: a row for each input on which the function is specified.

The type says which sets the cubes list: f the ones, d the don't-cares, r the zeros. Under f and fd all
else is zero, under r and dr all else is one, and under fr and fdr all else is unspecified. A don't-care
wins an overlap.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array
from consistency.core.errors import InputError, counted, quoted
from consistency.tables.layout import column_names
from consistency.tables.options import Options
from consistency.tables.table import Table, default_names, text_field

_TYPES = ("f", "r", "fd", "fr", "dr", "fdr")
_SETS = {"1": "f", "4": "f", "0": "r", "-": "d", "2": "d", "~": "~", "3": "~"}
_READ = (".i", ".o", ".p", ".ilb", ".ob", ".type", ".phase", ".model", ".pair")
Cube = tuple[int, str, str]  # line, inputs, set


def _fault(line: int, what: str) -> InputError:
    return InputError(f"Line {line} of the PLA file {what}")


def _parse(source: Iterable[tuple[int, str]]) -> tuple[dict[str, list[str]], int, list[Cube]]:
    keys: dict[str, list[str]] = {}
    cubes: list[Cube] = []
    width, pending, start = 0, "", 0
    for line, whole in source:
        if not (text := whole.partition("#")[0].strip()):
            continue
        if text[0] == ".":
            key, *values = text.split()
            if key in (".e", ".end"):
                break
            if key not in _READ or key in keys:
                raise _fault(
                    line, f"has {quoted(key)}, which is repeated or not for binary inputs. Remove it."
                )
            keys[key] = values
            if key in (".i", ".o", ".p") and not re.fullmatch("[0-9]{1,18}", " ".join(values)):
                raise _fault(line, f"needs one number after {key}. Correct it.")
            if key == ".o" and int(values[0]) != 1:
                raise _fault(line, f"declares {int(values[0])} outputs. Give a file with one output.")
            if key == ".type" and " ".join(values) not in _TYPES:
                raise _fault(line, f"has an unknown .type. Use one of {', '.join(_TYPES)}.")
            width = int(values[0]) if key == ".i" else width
            limits.check_cells(1, width)
            continue
        if not width:
            raise _fault(line, "comes before .i gives the number of inputs. Put .i and .o first.")
        start = start if pending else line
        pending += re.sub(r"[\s|]", "", text)  # a long cube may go on over several lines
        if len(pending) > width:
            inputs = pending[:-1].replace("2", "-")
            if len(inputs) > width or inputs.strip("01-") or pending[-1] not in _SETS:
                raise _fault(
                    start, f"needs {counted(width, 'input')} from 0, 1 and -, then one output. Correct it."
                )
            cubes.append((start, inputs, _SETS[pending[-1]]))
            pending = ""
    if pending:
        raise _fault(start, "has an incomplete cube. Complete it.")
    if not width:
        raise InputError("The PLA file needs .i with the number of inputs. Add it, or give another --format.")
    return keys, width, cubes


def _check_rows(rows: int, why: str) -> None:
    if rows > limits.PLA_ROWS:
        raise InputError(
            f"The PLA file expands to more than {limits.PLA_ROWS:,} rows, which is the limit. {why}"
        )


def _points(inputs: str) -> Iterator[str]:
    pattern = inputs.replace("-", "%s")
    return (pattern % bits for bits in product("01", repeat=inputs.count("-")))


def _listed(cubes: list[Cube], width: int, options: Options) -> tuple[Array, list[str], list[int]]:
    """The rows of types fr and fdr, in the file's order. An input that is listed both ways stays so."""
    total = sum(1 << min(inputs.count("-"), 64) for _, inputs, _ in cubes)
    _check_rows(total, 'Use fewer "-" inputs or fewer cubes.')
    limits.check_cells(total, width + 1)
    free = {point for _, inputs, kind in cubes if kind == "d" for point in _points(inputs)}
    points, labels, lines = [], [], []
    for line, inputs, kind in cubes:
        options.budget.check(0)
        found = [point for point in _points(inputs) if point not in free] if kind != "d" else []
        points += found
        labels += ["1" if kind == "f" else "0"] * len(found)
        lines += [line] * len(found)
    return np.frombuffer("".join(points).encode(), np.uint8).reshape(-1, width) - ord("0"), labels, lines


def _complete(cubes: list[Cube], width: int, rest: int, options: Options) -> tuple[Array, list[str]]:
    """The whole truth table in counting order, without the don't-cares."""
    _check_rows(1 << min(width, 64), "Its type specifies every input; if it lists examples, add .type fr.")
    truth = np.full((2,) * width, rest, np.int8)
    for _, inputs, kind in sorted(cubes, key=lambda cube: cube[2] == "d"):
        options.budget.check(0)
        truth[tuple(slice(None) if bit == "-" else int(bit) for bit in inputs)] = (
            -1 if kind == "d" else 1 - rest
        )
    kept = np.flatnonzero(truth.ravel() >= 0)
    bits = np.unpackbits(kept.astype(">u4").view(np.uint8).reshape(-1, 4), axis=1)[:, -width:]
    return bits, list(map(str, truth.ravel()[kept].tolist()))


def read(source: Iterable[tuple[int, str]], options: Options) -> Table:
    keys, width, cubes = _parse(source)
    kind = keys.get(".type", ["fd"])[0]
    names = keys.get(".ilb") or default_names(width, "x")
    if len(names) != width:
        raise InputError(
            f"The PLA file's .ilb has {counted(len(names), 'name')} for {width} inputs. Name each one."
        )
    warnings: tuple[str, ...] = ()
    if ".p" in keys and int(keys[".p"][0]) != len(cubes):
        warnings = (
            f"The PLA file declares {int(keys['.p'][0]):,} cubes and has {len(cubes):,}. Is it complete?",
        )
    cubes = [cube for cube in cubes if cube[2] in kind]
    note, lines = f"type {kind}", None
    if kind in ("fr", "fdr"):
        bits, labels, numbers = _listed(cubes, width, options)
        lines = np.array(numbers, int)
    else:
        bits, labels = _complete(cubes, width, int("r" in kind), options)
        note += f" (unlisted inputs are {int('r' in kind)})"
    return Table(
        column_names([*names, (keys.get(".ob") or ["label"])[0]]),
        len(bits),
        {width: text_field(labels)},
        bits.astype(float),
        named=".ilb" in keys,
        lines=lines,
        label=width,
        notes=(note,),
        warnings=warnings,
    )
