"""One line of JSON for each finished run. docs/benchmarks.md describes the format."""

import fcntl
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from consistency.core import files
from consistency.core.errors import InputError

VERSION = 1
STATUSES = ("ok", "timeout", "crashed", "error", "skipped", "inapplicable")


@dataclass(frozen=True, kw_only=True)
class Record:
    """The result of one run. It has a verdict, bounds and numbers only if `status` is "ok"."""

    version: int = VERSION
    key: str
    suite: str
    group: str
    instance: str
    method: str
    seed: int
    time_limit: float
    status: str
    seconds: float | None = None
    peak_bytes: int | None = None
    verdict: str | None = None
    lower: int | None = None
    upper: int | None = None
    detail: str = ""
    numbers: Mapping[str, Any] = field(default_factory=dict)
    parameters: Mapping[str, Any] = field(default_factory=dict)
    finished: str = ""
    machine: Mapping[str, str] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return f"{self.group}/{self.instance}, seed {self.seed}, {self.method}"

    @property
    def ran(self) -> bool:
        return self.status not in ("skipped", "inapplicable")

    @property
    def settled(self) -> bool:
        """Whether the method answered its question in full."""
        return self.status == "ok" and self.verdict != "unknown" and self.lower == self.upper


def load(path: Path) -> list[Record]:
    """The records in a file. A last line without its end was cut short by a kill, and is no record."""
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    return [_parsed(line, f"{path}, line {i}") for i, line in enumerate(lines, 1) if line.strip()]


def _parsed(line: bytes, place: str) -> Record:
    advice = "Delete that line, or choose another --out."
    try:
        fields = json.loads(line)
        if fields["version"] != VERSION:
            raise InputError(f"{place} is not in version {VERSION} of the record format. {advice}")
        record = Record(**fields)
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError, TypeError, KeyError):
        raise InputError(f"{place} is not a benchmark record. {advice}") from None
    kinds: list[tuple[Any, list[object]]] = [
        (str, [record.key, record.suite, record.group, record.instance, record.method, record.detail]),
        (int | float, [record.seed, record.time_limit, record.seconds if record.status == "ok" else 0]),
        (int | float | None, [record.seconds, record.peak_bytes, record.lower, record.upper]),
        (str | None, [record.verdict]),
        (dict, [record.numbers, record.parameters, record.machine, record.versions]),
    ]
    if record.status not in STATUSES or not all(isinstance(v, k) for k, values in kinds for v in values):
        raise InputError(f"{place} has a field of the wrong kind. {advice}")
    return record


def _line(record: Record) -> str:
    return json.dumps(asdict(record)) + "\n"


def rewrite(path: Path, records: Sequence[Record]) -> None:
    files.write(path, "".join(map(_line, records)))


def append(path: Path, record: Record) -> None:
    try:
        with path.open("a", encoding="ascii") as file:
            file.write(_line(record))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Mend that, and run again.") from None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder and hold it, since two suites at once would double its records."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        handle = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise InputError(f"Cannot use the folder {folder}: {error.strerror}. Choose another --out.") from None
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"A suite is running in {folder}. Wait, or choose another --out.") from None
        yield
    finally:
        os.close(handle)
