"""What a suite is: groups of instances × methods × seeds, and the figures drawn from their records.

Every run has a process of its own, which gets the functions by name. So generators and methods must be
module-level functions, or `functools.partial` of such. Starting a process takes a few tenths of a second:
a method that needs many quick trials should loop over them itself and return their tally in `numbers`.
"""

import hashlib
import json
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .records import Record

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Numbers = Mapping[str, Any]  # The values are numbers or lists of them, of Python's types or NumPy's.


class Inapplicable(Exception):
    """A method raises this on a problem that it is not meant for. The message says why."""


@dataclass(frozen=True)
class Outcome:
    """A verdict, bounds on an optimum, or only `numbers`. The verdict "unknown" claims nothing.

    `score` is called once the clock has stopped, and gives more numbers, such as a held-out error.
    """

    verdict: str | None = None  # The verdict "a or b" agrees with either.
    lower: int | None = None
    upper: int | None = None
    numbers: Numbers = field(default_factory=dict)
    detail: str = ""
    score: Callable[[], Numbers] | None = None


def separated_numbers(rows: Sequence[int]) -> Numbers:
    """A few numbers that tell whether two methods separate the same rows."""
    return {"separated": len(rows), "checksum": zlib.crc32(json.dumps(rows).encode())}


FITS, DOES_NOT_FIT = Outcome("consistent"), Outcome("inconsistent")


@dataclass(frozen=True)
class Instance:
    """`make(seed, **parameters)` builds the problem, off the clock. Parameters are JSON values."""

    name: str
    make: Callable[..., Any]
    parameters: Mapping[str, Any] = field(default_factory=dict)
    expected: Outcome | None = None
    digest: str = ""  # The hash of the instance's file, so that a changed file is run again.


@dataclass(frozen=True)
class Method:
    """One way to answer a problem.

    Only `run(problem, limit)` is timed. Before it, `imports` are loaded and the problem is replaced by
    `prepare(problem)`.
    """

    name: str
    run: Callable[[Any, float], Outcome]
    imports: tuple[str, ...] = ()  # If one is not installed, the run is skipped.
    prepare: Callable[[Any], Any] | None = None
    baseline: bool = False  # The others' times are compared with its time.
    family: str = ""  # Baselines that are modes of one tool share this, and their best is compared too.
    own_question: bool = False  # Its answer and its time are compared with no other.
    referee: bool = False  # Its answer is compared with the others, but not its time.
    grace: float = 0.0  # A method that stops itself has this many seconds past the limit to answer.


@dataclass(frozen=True)
class Group:
    """Every method runs on every instance with every seed. Geometric means are taken within a group."""

    name: str
    instances: Sequence[Instance]
    methods: Sequence[Method]
    seeds: Sequence[int] = (0,)
    time_limit: float = 60.0


@dataclass(frozen=True)
class Plot:
    """`draw` fills an empty figure, saved as NAME.png. It may get only some records, or none that are ok.

    A figure left without axes is not saved.
    """

    name: str
    caption: str
    draw: Callable[["Figure", Sequence[Record]], None]
    size: tuple[float, float] = (9.0, 4.5)  # This is in inches.


@dataclass(frozen=True)
class Run:
    suite: str
    group: str
    instance: Instance
    method: Method
    seed: int
    time_limit: float

    @property
    def key(self) -> str:
        """A run's identity, which is equal for two runs exactly when one's record can stand for the other."""
        instance = self.instance
        parts = [self.suite, self.group, instance.name, dict(instance.parameters), instance.digest]
        text = json.dumps([*parts, self.method.name, self.seed, float(self.time_limit)], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Suite:
    """`findings` turns the records so far into sentences for the summary and the report."""

    name: str
    description: str
    groups: Sequence[Group]
    plots: Sequence[Plot] = ()
    findings: Callable[[Sequence[Record]], Sequence[str]] | None = None

    def runs(self) -> Iterator[Run]:
        for group in self.groups:
            for instance in group.instances:
                for seed in group.seeds:
                    for method in group.methods:
                        yield Run(self.name, group.name, instance, method, seed, group.time_limit)
