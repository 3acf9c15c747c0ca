"""A package's public names, each imported when it is first used."""

import importlib
import sys
from collections.abc import Callable, Collection, Mapping
from typing import Any


def on_first_use(
    package: str, contents: Mapping[str, str], modules: Collection[str] = ()
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The package's `__getattr__` and `__dir__`. `contents` maps a module to its names, between spaces."""
    homes = {name: module for module, names in contents.items() for name in names.split()}

    def find(name: str) -> Any:
        if name not in homes and name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = importlib.import_module(f"{package}.{homes.get(name, name)}")
        return module if name in modules else getattr(module, name)

    return find, lambda: sys.modules[package].__all__
