"""Keyword parameters that many public functions share, declared and documented once."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def keywords(*groups: type, **defaults: Any) -> Callable[[F], F]:
    """Spell out a function's `**options` in its signature and its docstring.

    Each group is a TypedDict, whose docstring lists its parameters after a summary. The function still
    receives them as a dict, so a misspelt one gets an `InputError` with a suggestion, not a `TypeError`.
    """

    def spelled_out(function: F) -> F:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        shared = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=defaults.get(name))
            for group in groups
            for name in group.__annotations__
        ]
        function.__signature__ = signature.replace(parameters=own + shared)  # type: ignore[attr-defined]
        listed = "\n".join((inspect.getdoc(group) or "").partition("\n\n")[2] for group in groups)
        function.__doc__ = (inspect.getdoc(function) or "").replace(
            "\n\nReturns\n", f"\n{listed}\n\nReturns\n"
        )
        return function

    return spelled_out
