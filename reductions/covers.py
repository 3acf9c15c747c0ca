"""Minimum vertex cover as the fewest errors of one conjunction: easy to check, and hard to repair."""

from collections.abc import Iterable

import networkx as nx
import numpy as np

from consistency.answers import Hypothesis
from consistency.core.errors import InputError, listing
from reductions.hypergraph import GraphReduction, Vertex, Wording, graph_parts


class VertexCover(GraphReduction):
    """Minimum vertex cover and its sample, as `vertex_cover` makes them."""

    question = "repair"
    wording = Wording(
        key="cover",
        claim="The fewest errors of a conjunction on the sample is the size of the smallest vertex cover.",
        decoding="The rule's errors give a cover:",
    )

    def encode(self, solution: Iterable[Vertex]) -> Hypothesis:
        """The AND of x_i over a cover. It errs on the rows of the cover's vertices, and on no other.

        Parameters
        ----------
        solution : iterable
            The vertices of a cover.

        Returns
        -------
        Hypothesis
            A conjunction with as many errors as the cover has vertices.

        Raises
        ------
        InputError
            If a vertex is not in the graph, or an edge is not covered.

        Examples
        --------
        >>> print(vertex_cover(nx.path_graph("abc")).encode({"b"}))
        x_b = 1
        """
        cover = self._positions(solution)
        if edge := next(filter(cover.isdisjoint, self.edges), None):
            raise InputError(f"The edge on {listing(self.named(edge))} is not covered. Add one of its ends.")
        return self._dnf([set(range(len(self.vertices))) - cover])

    def decode(self, hypothesis: Hypothesis | None) -> set[Vertex]:
        """From any conjunction, a cover with at most as many vertices as the conjunction has errors.

        Each vertex whose row is rejected is one error. An edge that those leave uncovered has both ends
        accepted, so its own row is accepted too, and that error pays for one of its ends.

        Parameters
        ----------
        hypothesis : Hypothesis
            A conjunction, such as the one from `repair`.

        Returns
        -------
        set
            The vertices of the cover.

        Raises
        ------
        InputError
            If the hypothesis is no conjunction over the sample's columns.

        Examples
        --------
        >>> reduction = vertex_cover(nx.path_graph("abc"))
        >>> reduction.decode(reduction.encode({"b"}))
        {'b'}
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
    """Make a sample on which a conjunction's fewest errors is the size of the smallest vertex cover.

    Parameters
    ----------
    graph : networkx.Graph
        Isolated vertices and self-loops count. Directions and repeated edges do not.

    Returns
    -------
    VertexCover
        Its `sample` is for `repair` with its `concept_class`, and `decode` maps the rule back.

    Raises
    ------
    InputError
        If the graph is empty, too large or no networkx graph.

    Examples
    --------
    >>> from consistency import repair
    >>> reduction = vertex_cover(nx.path_graph("abc"))
    >>> reduction.decode(repair(reduction.sample, reduction.concept_class).hypothesis)
    {'b'}
    """
    return VertexCover(*graph_parts(graph), "conjunction")
