"""Graph k-colouring as consistency for k-term DNF."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from numbers import Integral

import networkx as nx

from consistency.answers import Hypothesis
from consistency.core.errors import InputError, listing, quoted
from consistency.verifier.classes import CLASSES
from reductions.hypergraph import GraphReduction, Vertex, graph_parts


@dataclass(frozen=True, eq=False, repr=False)
class Coloring(GraphReduction):
    k: int

    def encode(self, solution: Mapping[Vertex, Hashable]) -> Hypothesis:
        """The DNF of a proper colouring. A colour's term is the AND of x_i over the other vertices."""
        if not isinstance(solution, Mapping) or len(self._positions(solution)) < len(self.vertices):
            raise InputError("A colouring maps every vertex to its colour. Give a dict with all of them.")
        colors = [solution[vertex] for vertex in self.vertices]
        groups: dict[Hashable, set[int]] = {}
        for i, color in enumerate(colors):
            groups.setdefault(color, set()).add(i)
        if len(groups) > self.k:
            raise InputError(f"This colouring has {len(groups):,} colours. Use at most {self.k:,}.")
        if edge := self._in_one_color(colors):
            raise InputError(f"The edge on {listing(self.named(edge))} has one colour. Give its ends two.")
        return self._dnf(groups.values())

    def decode(self, hypothesis: Hypothesis | None) -> dict[Vertex, int]:
        """The proper colouring of a DNF that fits: each vertex gets the first term that accepts its row.

        Colours count from 0. The DNF may have any number of terms, so that of `minimize` decodes too.
        """
        return dict(zip(self.vertices, self._colors(hypothesis), strict=True))


def coloring(graph: nx.Graph, k: int = 3) -> Coloring:
    """A k-term DNF fits the sample if and only if the graph has a proper colouring with k colours.

    >>> reduction = coloring(nx.path_graph("abc"), k=2)
    >>> print(reduction.encode({"a": "red", "b": "blue", "c": "red"}))
       x_b = 1
    OR (x_a = 1 AND x_c = 1)
    """
    if not isinstance(k, Integral) or isinstance(k, bool) or k < 0:
        raise InputError(f"k is a number of colours, such as 3, not {quoted(k)}.")
    return Coloring(*graph_parts(graph), CLASSES[f"{k}-term-dnf"].name, int(k))
