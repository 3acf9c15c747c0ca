"""NP-hard problems as samples, with solutions mapped both ways. docs/hardness.md has the argument."""

from typing import TYPE_CHECKING

from consistency.lazy import on_first_use

if TYPE_CHECKING:
    from reductions.covers import VertexCover, vertex_cover
    from reductions.graph_coloring import Coloring, coloring
    from reductions.hypergraph import Reduction
    from reductions.reading import read_graph, read_sets
    from reductions.splitting import SetSplitting, set_splitting

__all__ = ["coloring", "read_graph", "read_sets", "set_splitting", "vertex_cover"]
__all__ += ["Coloring", "Reduction", "SetSplitting", "VertexCover"]

# `consistency --help` imports this package to list `reduce`.
__getattr__, __dir__ = on_first_use(
    __name__,
    {
        "covers": "VertexCover vertex_cover",
        "graph_coloring": "Coloring coloring",
        "hypergraph": "Reduction",
        "reading": "read_graph read_sets",
        "splitting": "SetSplitting set_splitting",
    },
)
