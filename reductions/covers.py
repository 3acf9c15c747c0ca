"""Minimum vertex cover as the fewest errors of one conjunction: easy to check, and hard to repair."""

from collections.abc import Iterable

import networkx as nx
import numpy as np

from consistency.answers import Hypothesis
from consistency.core.errors import InputError, listing
from reductions.hypergraph import GraphReduction, Vertex, graph_parts


class VertexCover(GraphReduction):
    def encode(self, solution: Iterable[Vertex]) -> Hypothesis:
        """The AND of x_i over a cover. It errs on the rows of the cover's vertices, and on no other."""
        cover = self._positions(solution)
        if edge := next(filter(cover.isdisjoint, self.edges), None):
            raise InputError(f"The edge on {listing(self.named(edge))} is not covered. Add one of its ends.")
        return self._dnf([set(range(len(self.vertices))) - cover])

    def decode(self, hypothesis: Hypothesis | None) -> set[Vertex]:
        """From any conjunction, a cover with at most as many vertices as the conjunction has errors.

        Each vertex whose row is rejected is one error. An edge that those leave uncovered has both ends
        accepted, so its own row is accepted too, and that error pays for one of its ends.
        """
        terms = self._accepted(hypothesis)
        if len(terms) > 1:
            raise InputError("This DNF has several terms. Give the hypothesis found for conjunction.")
        cover = set(np.flatnonzero(~terms[0]).tolist() if terms else range(len(self.vertices)))
        for edge in self.edges:
            if cover.isdisjoint(edge):
                cover.add(edge[0])
        return set(self.named(cover))


def vertex_cover(graph: nx.Graph) -> VertexCover:
    """The fewest errors of a conjunction on the sample is the size of the graph's smallest vertex cover.

    >>> print(vertex_cover(nx.path_graph("abc")).encode({"b"}))
    x_b = 1
    """
    return VertexCover(*graph_parts(graph), "conjunction")
