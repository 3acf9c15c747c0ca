"""Questions about the user's own files: those listed under DIR/answers, or else one for each file."""

import hashlib
import math
import shlex
from collections import Counter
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
    """A file, its table flags, and the answers known about it. A file that no listing names has none."""

    name: str
    path: Path
    flags: dict[str, Any]
    known: tuple[int, ...] = ()
    concept_class: str = ""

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


class Form(NamedTuple):
    """What a listing's line has after the file's name. `read` gives flags, known numbers and a class."""

    words: str
    read: Callable[[list[str]], tuple[str, tuple[int, ...], str]]


SIZE = Form("a whole number", lambda cells: ("", (int(cells[0]),), ""))
BOUNDS = Form(
    "table flags, and two whole numbers", lambda cells: (cells[0], (int(cells[1]), int(cells[2])), "")
)
ERRORS = Form(
    "table flags, a class, a whole number, and yes or no",
    lambda cells: (cells[0], (int(cells[2]) if cells[3].strip() == "yes" else 0, int(cells[2])), cells[1]),
)
OPTIMA = Form(
    "table flags, a class, and a whole number", lambda cells: (cells[0], (int(cells[2]),) * 2, cells[1])
)


def questions(folder: Path, listing: str, form: Form, suffixes: Sequence[str] = TABLES) -> list[Listed]:
    """A listing has a header, and then a line for each question."""
    path = folder / "answers" / listing
    if path.is_file():
        found = list(_listed(folder, path, form))
    else:
        paths = [p for p in sorted(folder.rglob("*")) if p.suffix.lower() in suffixes and p.is_file()]
        found = [Listed(str(p.relative_to(folder)), p, {}) for p in paths if p.parent != path.parent]
    if not found:
        raise InputError(
            f"{folder} holds no question. List some in answers/{listing}, or add {', '.join(suffixes)} files."
        )
    return found


def _listed(folder: Path, path: Path, form: Form) -> Iterator[Listed]:
    lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
    rows = []
    for number, line in enumerate(lines[1:], 2):
        if not line.strip():
            continue
        file, *cells = line.split("\t")
        try:
            text, known, concept_class = form.read(cells)
            flags = table_values(_FLAGS.make_context("flags", shlex.split(text)).params)
        except (ValueError, IndexError, click.ClickException):
            raise InputError(
                f"{path}, line {number}: write a file, {form.words}, separated by tabs."
            ) from None
        short, whole = (
            f"{Path(file).name} {concept_class}",
            " ".join([file, *shlex.split(text), concept_class]),
        )
        rows.append(
            (number, whole.strip(), Listed(short.strip(), folder / file, flags, known, concept_class))
        )
    names, seen = Counter(listed.name for _, _, listed in rows), set()
    for number, whole, listed in rows:
        if (name := whole if names[listed.name] > 1 else listed.name) in seen:
            raise InputError(f"{path}, line {number}: {quoted(name)} is listed twice. Delete one line.")
        seen.add(name)
        yield listed._replace(name=name)


def selected(listed: list[Listed], full: bool, most: int = 6) -> list[Listed]:
    """All the questions for a suite's long form. For its short form, a few that are evenly spread."""
    return listed if full else listed[:: math.ceil(len(listed) / most)]


def refuse(data: Path | None, suite: str) -> None:
    if data:
        raise InputError(f"The suite {suite} generates all its data. Leave out --data.")
