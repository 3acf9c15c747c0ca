"""The names of concept classes, which are all that the verifier's registry shares with the searches'."""

import re
from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from consistency.core.errors import InputError, listing, quoted, unknown_name

T = TypeVar("T")
ALIASES = {"rectangle": "box"}
_NUMBER = re.compile(r"([0-9]{1,9})-?")


class Registry(Generic[T]):
    """Maps a pattern such as "k-term-dnf" to a function that takes a class's name and then its numbers."""

    def __init__(self, makers: Mapping[str, Callable[..., T]]) -> None:
        self.makers = makers
        self.plain = [pattern for pattern in makers if not pattern.startswith("k-")]
        self.families = [pattern.removeprefix("k-") for pattern in makers if pattern.startswith("k-")]

    def __getitem__(self, spec: str) -> T:
        """The class that a spec such as "3-term-dnf" names."""
        name = _NUMBER.sub(lambda found: f"{int(found[1])}-", _spelled(spec))
        numbers = [int(digits) for digits in _NUMBER.findall(name)]
        pattern = _NUMBER.sub("w-", _NUMBER.sub("k-", name, count=1))
        if (bare := name.removeprefix("k-")) in self.families:
            raise InputError(
                f"The class {quoted(spec)} needs its k, as in 3-{bare}. `minimize` finds the smallest."
            )
        if pattern not in self.makers:
            sized = (f"{numbers[0] if numbers else 3}-{family}" for family in self.families)
            raise unknown_name("class", spec, [*self.plain, *sized, *ALIASES])
        return self.makers[pattern](name, *numbers)

    def family(self, spec: str) -> str:
        """The family that a spec without its k names."""
        name, families = _spelled(spec).removeprefix("k-"), listing(self.families)
        if name in self.families:
            return name
        if name in self.plain:
            raise InputError(f"{quoted(name)} has no k to minimize: use `check`, or one of {families}.")
        if _NUMBER.sub("", name, count=1) in self.families:
            raise InputError(f"`minimize` finds a k, so it takes a family without one: {families}.")
        raise unknown_name("family", spec, self.families)


def _spelled(spec: object) -> str:
    if not isinstance(spec, str):
        raise InputError(f'A class is named by text, such as "3-term-dnf", not by a {type(spec).__name__}.')
    name = re.sub(r"[\s_]+", "-", spec.strip().lower())
    return ALIASES.get(name, name)
