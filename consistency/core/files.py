"""Decoding a file's bytes, and writing a file whole or not at all."""

import math
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from consistency.core.errors import InputError

PathLike = str | os.PathLike[str]


def decoded(raw: bytes) -> str:
    """Text from UTF-8, UTF-16 with a BOM, or Windows-1252; empty if it is none of them."""
    from charset_normalizer import from_bytes

    # With no sample to judge by, the first codec that decodes wins. Judging garbles short UTF-8 files.
    matches = from_bytes(
        raw,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        threshold=math.inf,
        steps=1,
        chunk_size=1,
        preemptive_behaviour=False,  # or a cell that says "charset=…" would choose the codec
    )
    return str(matches.best() or "")


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block succeeds."""
    given = Path(path)
    target = given.resolve()
    scratch = target.with_name(f".{secrets.token_hex(6)}{given.suffix}")
    try:
        if given.exists() and not given.is_file():
            yield given  # a pipe or a device must not be replaced
            return
        yield scratch
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {given}: {error.strerror}. Choose another path.") from None
    finally:
        if os.path.lexists(scratch):
            scratch.unlink()


def write(path: PathLike, content: str | bytes) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )
