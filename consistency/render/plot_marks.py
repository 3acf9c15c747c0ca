"""The colour and marker of each outcome."""

from itertools import cycle
from typing import NamedTuple

from consistency.core.errors import shortened
from consistency.core.sample import Sample

_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555")  # Okabe and Ito's
_MARKERS = "o^sDvP"  # one fewer than the colours, so that a pair comes back only after 42 labels
_LONGEST_NAME, _MOST_VALUES = 30, 20


class Mark(NamedTuple):
    """`name` is for a phrase, and `title` for the legend."""

    outcome: int
    colour: str
    marker: str
    name: str
    title: str


def marks(sample: Sample) -> list[Mark]:
    labels = sample.labels
    sides = [(True, "positive", labels.positive), (False, "negative", labels.negative)]
    apart = [(code, shortened(str(v), _LONGEST_NAME), (v,)) for code, v in enumerate(labels.every)]
    found = []
    for (outcome, name, values), colour, marker in zip(apart or sides, cycle(_COLOURS), cycle(_MARKERS)):
        text = shortened(f"{labels.name} = {', '.join(map(str, values[:_MOST_VALUES]))}", _LONGEST_NAME)
        found.append(Mark(outcome, colour, marker, name, name if apart else f"{name}: {text}"))
    return found
