"""Built-in graphs and set systems, generated from their definitions."""

import re
from collections.abc import Callable

import networkx as nx

from consistency.core.errors import InputError, unknown_name
from reductions.hypergraph import Vertex, check_size


def _petersen() -> nx.Graph:
    graph = nx.petersen_graph()
    graph.graph["shells"] = [range(5, 10), range(5)]  # Plots then show the familiar star in a pentagon.
    return graph


def _moser() -> nx.Graph:
    """Two diamonds that share one tip, with their other tips joined."""
    return nx.Graph([(0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (0, 4), (0, 5), (4, 5), (4, 6), (5, 6), (3, 6)])


def _wheel(n: int) -> nx.Graph:
    graph = nx.wheel_graph(n)
    graph.graph["shells"] = [range(1), range(1, n)]
    return graph


_GRAPHS: dict[str, Callable[[], nx.Graph]] = {
    "petersen": _petersen,
    "grotzsch": lambda: nx.mycielski_graph(4),
    "chvatal": nx.chvatal_graph,
    "moser": _moser,
    "dodecahedron": nx.dodecahedral_graph,
}
# By letter: the fewest vertices, the number of edges on n vertices, and the maker.
_FAMILIES: dict[str, tuple[int, Callable[[int], int], Callable[[int], nx.Graph]]] = {
    "k": (1, lambda n: n * (n - 1) // 2, nx.complete_graph),
    "c": (3, lambda n: n, nx.cycle_graph),
    "p": (1, lambda n: n - 1, nx.path_graph),
    "w": (4, lambda n: 2 * (n - 1), _wheel),
}


def example_graph(name: str) -> nx.Graph:
    key = name.casefold()
    if key in _GRAPHS:
        return _GRAPHS[key]()
    found = re.fullmatch(r"([a-z])([0-9]{1,18})", key)
    if not found or found[1] not in _FAMILIES:
        raise unknown_name("example graph", name, [*_GRAPHS, "k4", "c5", "p4", "w6"])
    (fewest, edges, make), n = _FAMILIES[found[1]], int(found[2])
    if n < fewest:
        raise InputError(f"There is no example:{key}. The smallest is example:{found[1]}{fewest}.")
    check_size(n, edges(n))
    return make(n)


def example_sets(name: str) -> list[list[Vertex]]:
    """The lines of the Fano plane, or for `apN` the three-term arithmetic progressions within 1, …, N."""
    if name.casefold() == "fano":
        return [[1 + (start + step) % 7 for step in (0, 1, 3)] for start in range(7)]
    found = re.fullmatch(r"ap([0-9]{1,18})", name.casefold())
    if not found or int(found[1]) < 3:
        raise unknown_name("example set system", name, ["fano", "ap8", "ap9"])
    n = int(found[1])
    check_size(n, (n - 1) ** 2 // 4)
    return [[a, a + d, a + 2 * d] for d in range(1, n) for a in range(1, n - 2 * d + 1)]
