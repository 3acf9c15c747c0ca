"""Where a run took place. Each record says so, since a resumed or distributed suite may span machines."""

import os
import platform
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

_PACKAGES = (
    *("consistency-solver", "numpy", "polars", "highspy", "python-sat", "python-flint", "networkx"),
    *("scipy", "pulp", "pandas", "scikit-learn", "firthmodels", "minds-kit", "pyeda"),
)


@cache
def machine() -> dict[str, str]:
    processor = platform.machine()
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = next(line for line in lines if line.startswith("model name")).partition(": ")[2]
    return {
        "system": platform.platform(),
        "processor": processor,
        "cores": str(os.cpu_count()),
        "memory": f"{os.sysconf('SC_PAGE_SIZE') * os.sysconf('SC_PHYS_PAGES') / 2**30:.0f} GiB",
    }


@cache
def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found
