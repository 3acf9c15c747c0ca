"""The names of concept classes, which are all that the verifier's registry shares with the searches'."""

import re
from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from consistency.core.errors import InputError, listing, quoted, unknown_name

T = TypeVar("T")
ALIASES = {"rectangle": "box", "junta": "columns"}
_NUMBER = re.compile(r"([0-9]{1,9})-?")


class Registry(Generic[T]):
    """Maps a pattern such as "k-term-dnf" to a function that takes a class's name and then its numbers."""

    def __init__(self, makers: Mapping[str, Callable[..., T]]) -> None:
        self.makers = makers
        self.plain = [pattern for pattern in makers if not pattern.startswith("k-")]
        self.families = [pattern.removeprefix("k-") for pattern in makers if pattern.startswith("k-")]

    def __getitem__(self, spec: str) -> T:
        """The class that a spec such as "3-term-dnf" names."""
        name = _spelled(spec)
        numbers = [int(digits) for digits in _NUMBER.findall(name)]
        pattern = _NUMBER.sub("w-", _NUMBER.sub("k-", name, count=1))
        if self.is_family(bare := name.removeprefix("k-")) or bare in self.families:
            raise InputError(
                f"The class {quoted(spec)} needs its k, as in 3-{_example(bare)}. "
                "`minimize` finds the smallest."
            )
        if pattern not in self.makers or "-w-" in name:
            sized = (f"{numbers[0] if numbers else 3}-{_example(family)}" for family in self.families)
            raise unknown_name("class", spec, [*self.plain, *sized, "rectangle"])
        return self.makers[pattern](name, *numbers)

    def is_family(self, name: str) -> bool:
        """Whether this is a spec without its k, such as "term-dnf" or "term-2-dnf"."""
        return "-w-" not in name and _NUMBER.sub("w-", name) in self.families

    def position(self, family: str) -> int:
        """The family's place in the registry, whatever its w."""
        return self.families.index(_NUMBER.sub("w-", family))

    def family(self, spec: str) -> str:
        """The family that a spec without its k names."""
        name, examples = _spelled(spec).removeprefix("k-"), list(map(_example, self.families))
        if self.is_family(name):
            return name
        if name in self.plain:
            raise InputError(
                f"{quoted(name)} has no k to minimize: use `check`, or one of {listing(examples)}."
            )
        if self.is_family(_NUMBER.sub("", name, count=1)):
            raise InputError(f"`minimize` finds a k, so it takes a family without one: {listing(examples)}.")
        raise unknown_name("family", spec, examples)


def _example(family: str) -> str:
    return family.replace("-w-", "-2-")


def _spelled(spec: object) -> str:
    if not isinstance(spec, str):
        raise InputError(f'A class is named by text, such as "3-term-dnf", not by a {type(spec).__name__}.')
    name = re.sub(r"[\s_]+", "-", spec.strip().lower())
    name = _NUMBER.sub(lambda found: f"{int(found[1])}-", name)
    size, dash, noun = name.rpartition("-")
    return size + dash + ALIASES.get(noun, noun)
