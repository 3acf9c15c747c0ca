"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from consistency.core.errors import InputError

PathLike = str | os.PathLike[str]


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
