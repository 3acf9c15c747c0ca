"""Questions about the user's own files: those listed under DIR/answers, or else one for each file."""

import hashlib
import math
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

from consistency.cli.options import table_flags, table_values
from consistency.core.errors import InputError, quoted

from .generators import table_file
from .suite import Instance, Outcome

TABLES = (".csv", ".tsv", ".data", ".arff", ".xlsx", ".parquet", ".pla", ".libsvm")
GRAPHS = (".col", ".g6", ".graphml", ".edges", ".edgelist")
_FLAGS = click.command(add_help_option=False)(table_flags(lambda **_: None))


class Listed(NamedTuple):
    """A file, its table flags, and the numbers known about it; none if it was only found."""

    name: str
    path: Path
    flags: dict[str, Any]
    known: tuple[int, ...] = ()

    def table(self, concept_class: str, expected: Outcome | None = None) -> Instance:
        parameters = {"concept_class": concept_class, **self.flags}
        return file_instance(self.name, table_file, self.path, expected, **parameters)

    def bounds(self) -> Outcome | None:
        return Outcome(None, self.known[0], self.known[1]) if self.known else None


def file_instance(
    name: str, make: Callable[..., Any], path: Path, expected: Outcome | None, /, **parameters: Any
) -> Instance:
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    return Instance(name, make, {"path": str(path.resolve()), **parameters}, expected, digest)


def questions(folder: Path, listing: str, suffixes: Sequence[str] = TABLES, *, bounds: bool) -> list[Listed]:
    """A listing has a header, and then lines of `file flags lower upper` if `bounds`, else of `file k`."""
    path = folder / "answers" / listing
    if path.is_file():
        found = list(_listed(folder, path, bounds))
    else:
        paths = [p for p in sorted(folder.rglob("*")) if p.suffix.lower() in suffixes and p.is_file()]
        found = [Listed(str(p.relative_to(folder)), p, {}) for p in paths if p.parent != path.parent]
    if not found:
        raise InputError(
            f"{folder} holds no question. List some in answers/{listing}, or add {', '.join(suffixes)} files."
        )
    return found


def _listed(folder: Path, path: Path, bounds: bool) -> Iterator[Listed]:
    lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
    rows = [(number, line.split("\t")) for number, line in enumerate(lines[1:], 2) if line.strip()]
    names = [Path(cells[0]).name for _, cells in rows]
    seen = set()
    for (number, cells), name in zip(rows, names, strict=True):
        try:
            words = shlex.split(cells[1]) if bounds else []
            known = (int(cells[2]), int(cells[3])) if bounds else (int(cells[1]),)
            flags = table_values(_FLAGS.make_context("flags", list(words)).params)
        except (ValueError, IndexError, click.ClickException):
            form = "a file, table flags, and two whole numbers" if bounds else "a file and a whole number"
            raise InputError(f"{path}, line {number}: write {form}, separated by tabs.") from None
        if names.count(name) > 1:
            name = " ".join([cells[0], *words])
        if name in seen:
            raise InputError(f"{path}, line {number}: {quoted(name)} is listed twice. Delete one line.")
        seen.add(name)
        yield Listed(name, folder / cells[0], flags, known)


def selected(listed: list[Listed], full: bool, most: int = 6) -> list[Listed]:
    """All the questions for a suite's long form. For its short form, a few that are evenly spread."""
    return listed if full else listed[:: math.ceil(len(listed) / most)]


def refuse(data: Path | None, suite: str) -> None:
    if data:
        raise InputError(f"The suite {suite} generates all its data. Leave out --data.")
