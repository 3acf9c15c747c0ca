"""NP-hard problems as samples, with solutions mapped both ways. docs/hardness.md has the argument."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reductions.covers import VertexCover, vertex_cover
    from reductions.graph_coloring import Coloring, coloring
    from reductions.hypergraph import Reduction
    from reductions.reading import read_graph, read_sets
    from reductions.splitting import SetSplitting, set_splitting

__all__ = [
    "Coloring",
    "Reduction",
    "SetSplitting",
    "VertexCover",
    "coloring",
    "read_graph",
    "read_sets",
    "set_splitting",
    "vertex_cover",
]

# Names load on first use, since `consistency --help` imports this package to list `reduce`.
_HOMES = {
    **dict.fromkeys(["Coloring", "coloring"], "graph_coloring"),
    **dict.fromkeys(["SetSplitting", "set_splitting"], "splitting"),
    **dict.fromkeys(["VertexCover", "vertex_cover"], "covers"),
    **dict.fromkeys(["read_graph", "read_sets"], "reading"),
    "Reduction": "hypergraph",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'reductions' has no attribute {name!r}")
    return getattr(importlib.import_module(f"reductions.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
