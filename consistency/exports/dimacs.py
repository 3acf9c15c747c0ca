"""Formulas that are built an array of clauses at a time, and their DIMACS text."""

import textwrap
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from consistency.core import files
from consistency.core.arrays import Array
from consistency.core.errors import printable

_COMMENT_BYTES = 1000  # drat-trim's lrat-check refuses a line of over 1,024


class Formula:
    """A literal of 0 is false, so it is left out of its clause."""

    def __init__(self) -> None:
        self.variables = 0
        self.meanings: list[tuple[Array, Iterable[str]]] = []
        self._parts = [np.zeros(0, np.int32)]

    def block(self, *shape: int, meanings: Iterable[str] | None = None) -> Array:
        """New variables. Those with meanings, one each in row-major order, go in the variable map."""
        block = np.arange(int(np.prod(shape)), dtype=np.int32) + (self.variables + 1)
        self.variables += len(block)
        if meanings is not None:
            self.meanings.append((block, meanings))
        return block.reshape(shape)

    def add(self, *literals: Array | int, any_of: Array | None = None) -> None:
        """A clause for each position that the literals broadcast to. `any_of` has one more axis, of more."""
        parts = [np.asarray(part, np.int32)[..., None] for part in (*literals, 0)]
        if any_of is not None:
            parts.insert(-1, any_of.astype(np.int32))
        shape = np.broadcast_shapes(*(part.shape[:-1] for part in parts))
        clauses = np.concatenate([np.broadcast_to(part, (*shape, part.shape[-1])) for part in parts], axis=-1)
        kept = clauses != 0
        kept[..., -1] = True
        self._parts.append(clauses[kept])

    def at_most(self, k: int, literals: Array) -> None:
        """At most k are true in each row. `past[:, i, j]`: more than j of the literals up to i are true."""
        if k == 0:
            self.add(-literals)
        elif k < literals.shape[1]:
            past = self.block(*literals.shape, k)
            self.add(-literals, past[:, :, 0])
            self.add(-past[:, :-1], past[:, 1:])
            self.add(-literals[:, 1:, None], -past[:, :-1, :-1], past[:, 1:, 1:])
            self.add(-literals[:, 1:], -past[:, :-1, -1])

    def clauses(self) -> Array:
        """One stream of zero-terminated clauses."""
        self._parts = [np.concatenate(self._parts)]
        return self._parts[0]

    def variable_map(self) -> Iterator[str]:
        for block, meanings in self.meanings:
            yield from (f"{number} {text}" for number, text in zip(block.tolist(), meanings, strict=True))


def lists(stream: Array, batch: int = 1 << 12) -> Iterator[str]:
    """Each zero-terminated list as text, with its zero."""
    ends, start = np.flatnonzero(stream == 0) + 1, 0
    for first in range(0, len(ends), batch):
        cuts = (ends[first : first + batch] - start).tolist()
        words = list(map(str, stream[start : start + cuts[-1]].tolist()))
        yield from (" ".join(words[low:high]) for low, high in zip([0, *cuts], cuts, strict=False))
        start += cuts[-1]


def write_lines(path: files.PathLike, lines: Iterable[str]) -> None:
    with files.atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def _comment_lines(comment: str) -> list[str]:
    """A long comment goes on in lines that start with "c +"."""
    text = printable(comment)
    if len(text.encode()) <= _COMMENT_BYTES:
        return [f"c {text}"]
    first, *rest = textwrap.wrap(text, _COMMENT_BYTES // 4)  # a character takes up to four bytes
    return [f"c {first}", *(f"c + {line}" for line in rest)]


def write_dimacs(
    path: files.PathLike,
    comments: Iterable[str],
    variables: int,
    clauses: Array,
    soft: list[tuple[int, int]] | None = None,
) -> int:
    """Write a CNF, or a WCNF if there are soft (weight, literal) units. Return the number of clauses."""
    count, body = int(np.count_nonzero(clauses == 0)) + len(soft or ()), lists(clauses)
    header = f"p cnf {variables} {count}"
    if soft is not None:
        hard = sum(weight for weight, _ in soft) + 1
        header = f"p wcnf {variables} {count} {hard}"
        body = chain((f"{hard} {line}" for line in body), (f"{weight} {unit} 0" for weight, unit in soft))
    write_lines(path, chain(chain.from_iterable(map(_comment_lines, comments)), [header], body))
    return count
