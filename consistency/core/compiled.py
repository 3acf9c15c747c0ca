"""What the compiled kernels share. Importing this loads Numba, so only a kernel's module does."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.extending import intrinsic

Decorator = Callable[[Callable[..., Any]], Any]


def kernel(signature: str) -> Decorator:
    """Compile a function on import, or load it from Numba's cache. It runs without the GIL.

    A cache that cannot be read is written anew, and one that cannot be written is done without.
    """

    def compiled(function: Callable[..., Any]) -> Any:
        _ensure_cache(function)
        with suppress(Exception):  # A damaged file can make unpickling raise nearly anything.
            return numba.njit(signature, cache=True, nogil=True)(function)
        with suppress(OSError):  # The disk may be full.
            numba.njit(cache=True)(function).recompile()  # With no signature, this only empties the index.
            return numba.njit(signature, cache=True, nogil=True)(function)
        return numba.njit(signature, nogil=True)(function)

    return compiled


def _ensure_cache(function: Callable[..., Any]) -> None:
    """Numba caches beside the source, or else in the home folder. If neither is writable, use a new one."""
    try:
        numba.njit(cache=True)(function)
    except RuntimeError:
        os.environ["NUMBA_CACHE_DIR"] = folder = tempfile.mkdtemp(prefix="consistency-")
        numba.core.config.reload_config()
        atexit.register(shutil.rmtree, folder, ignore_errors=True)


def helper(function: Callable[..., Any]) -> Any:
    """A function that only kernels call. It is compiled with them, and cached inside them.

    It can make no array of its own, which spares it counting the references to those that it is given.
    """
    options: Any = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(function, **options)


def _count_bits(typing_context: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda context, builder, signature, words: builder.ctpop(words[0])


popcount: Any = intrinsic(_count_bits)
