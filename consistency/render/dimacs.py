"""Formulas and their proofs as DIMACS and LRAT text."""

import textwrap
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from consistency.core import files
from consistency.core.arrays import Array
from consistency.core.errors import printable
from consistency.core.evidence import Proof

_COMMENT_BYTES = 1000  # The lrat-check of drat-trim refuses a line of over 1,024 bytes.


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
    first, *rest = textwrap.wrap(text, _COMMENT_BYTES // 4)  # A character takes up to four bytes.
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


def lrat_lines(cnf: Array, proof: Proof) -> Iterator[str]:
    ends = np.flatnonzero(cnf == 0)
    empty = np.flatnonzero(np.diff(ends, prepend=-1) == 1)
    if len(empty):
        # A certificate needs no lemma then, but a checker wants to see the empty clause derived.
        yield f"{len(ends) + 1} 0 {empty[0] + 1} 0"
        return
    lemmas = zip(lists(proof.literals), lists(proof.hints), strict=True)
    yield from (f"{number} {lemma} {hints}" for number, (lemma, hints) in enumerate(lemmas, len(ends) + 1))
