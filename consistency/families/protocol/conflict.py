"""A conflict is a set of rows that no member fits. The rows that a member gets wrong hit every one."""

from collections.abc import Callable
from functools import cached_property
from typing import Protocol

import numpy as np

from consistency.core.arrays import Bools, Floats, Indices
from consistency.core.evidence import Json, Refutation
from consistency.core.sample import Sample


class Conflict:
    """Suspected rows. Their proof can be costly, so it waits until a bound rests on them."""

    def __init__(self, rows: Indices, prove: Callable[[], Refutation | None]) -> None:
        self.rows, self._prove = rows, prove
        self.disproved = False
        self._json: Json = {}

    @classmethod
    def proved(cls, found: Refutation) -> "Conflict":
        return cls(np.sort(found.rows), lambda: found)

    @cached_property
    def refutation(self) -> Refutation | None:
        found = self._prove()
        self.disproved = found is None
        return found

    def dumped(self, sample: Sample) -> Json:
        """Always the same object, by which the verifier knows what it has checked."""
        if not self._json and self.refutation:
            self._json = self.refutation.dumped(sample.row_ids)
        return self._json


class Finder(Protocol):
    def find(self, dropped: Floats, free: Bools) -> list[Conflict]:
        """Conflicts whose rows are `dropped` by less than 1 in all, preferably with few `free` rows."""
