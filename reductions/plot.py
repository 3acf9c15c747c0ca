"""The problem beside its sample's matrix, with the answer in the same colours on both."""

import io
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from consistency.answers import Answer, Repair, Result
from consistency.core.errors import shortened
from consistency.core.files import PathLike, write
from consistency.render.plot import LEGEND_BELOW, MISSING_GLYPHS, format_of
from reductions import story
from reductions.covers import VertexCover
from reductions.hypergraph import Reduction
from reductions.splitting import SetSplitting

# Okabe and Ito's palette, light enough for black text. More colours than it has come from viridis.
_COLORS = ("#56B4E9", "#E69F00", "#009E73", "#CC79A7", "#F0E442", "#D55E00", "#0072B2")
_PLAIN, _FAINT, _MARKED = "#A0A0A0", "#DDDDDD", "#E8772E"
# More than these many zeros, edges, elements of a set and witness rows could not be told apart.
_MOST_CELLS, _MOST_EDGES, _MOST_ELEMENTS, _MOST_WITNESS_ROWS = 50_000, 5000, 100, 1000
# A graph of up to the first size reads best on a circle, and one above the second is too dense for springs.
_TINY_GRAPH, _SMALL_GRAPH = 7, 40
_MOST_NAMED = 50
_MATRIX_PIXELS = 250
_TEXT: dict[str, Any] = {"ha": "center", "va": "center", "parse_math": False}


@dataclass(frozen=True)
class _Paint:
    """How to paint a problem.

    `colors` has a colour for each vertex. If `rows` holds a witness, the other rows fade.
    """

    colors: list[str] | None = None
    rows: frozenset[int] | None = None
    legend: Sequence[tuple[str, str]] = ()

    def color(self, row: int, vertex: int) -> str:
        if self.rows is not None:
            return _MARKED if row in self.rows else _FAINT
        return self.colors[vertex] if self.colors else _PLAIN


def save_plot(
    reduction: Reduction, result: Result | None, path: PathLike, shells: Sequence[range] | None = None
) -> None:
    write(path, picture(reduction, result, format_of(path), shells))


def picture(
    reduction: Reduction, result: Result | None, form: str, shells: Sequence[range] | None = None
) -> bytes:
    """The problem beside its sample. `shells` puts the vertices, by position, on circles, inmost first."""
    result = Result(concept_class=reduction.concept_class) if result is None else result
    paint = _paint(reduction, result)
    figure = Figure(figsize=(10, 5.6), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(6, 5))
    _draw_problem(left, reduction, paint, shells)
    _draw_matrix(right, reduction, paint)
    title = story.claim(reduction)
    if (outcome := story.conclusion(reduction, result)) and isinstance(result, Answer):
        title = f"{'Some' if result.hypothesis else 'No'} {result.concept_class} fits the sample. {outcome}"
    elif outcome:
        title = f"{outcome} That is the fewest errors of a conjunction."
    figure.suptitle(title, fontsize=12, fontweight="bold" if outcome else "normal")
    if paint.legend:
        handles = [Patch(color=color, label=label) for label, color in paint.legend]
        figure.legend(handles=handles, ncols=len(handles), **LEGEND_BELOW)
    with io.BytesIO() as content, warnings.catch_warnings():
        warnings.filterwarnings("ignore", MISSING_GLYPHS)
        figure.savefig(content, format=form, dpi=100)
        return content.getvalue()


def _paint(reduction: Reduction, result: Result) -> _Paint:
    if isinstance(result, Answer) and result.witness_rows:
        vertices, edges = reduction.part(result.witness_rows)
        kept = {*edges, *((i,) for i in vertices)}
        rows = frozenset(row for row in result.witness_rows if reduction.zeros[row] in kept)
        legend = [(f"already fails: {story.size(reduction, len(vertices), len(edges))}", _MARKED)]
        if len(rows) < len(reduction.zeros):
            legend.append(("not needed for the proof", _FAINT))
        return _Paint(rows=rows, legend=legend)
    if not isinstance(result, Answer | Repair) or not result.hypothesis:
        return _Paint()
    if isinstance(reduction, VertexCover):
        cover = reduction.decode(result.hypothesis)
        legend = [("in the cover", _COLORS[1]), ("not in the cover", _PLAIN)]
        return _Paint([_COLORS[1] if v in cover else _PLAIN for v in reduction.vertices], legend=legend)
    groups = reduction.colors(result.hypothesis)
    if max(groups) >= len(_COLORS):
        return _Paint([to_hex(colormaps["viridis"](0.25 + 0.75 * i / max(groups))) for i in groups])
    legend = [(f"{reduction.wording.color} {i} = term {i}", _COLORS[i]) for i in sorted(set(groups))]
    return _Paint([_COLORS[i] for i in groups], legend=legend)


def _draw_problem(axes: Axes, reduction: Reduction, paint: _Paint, shells: Sequence[range] | None) -> None:
    """Draw the graph, whose nodes are row numbers. A set is a node too, joined to its elements."""
    n, sets = len(reduction.vertices), isinstance(reduction, SetSplitting)
    # The witness of a large problem would be lost in it, so it is drawn alone.
    alone = paint.rows is not None and n > _SMALL_GRAPH
    rows = sorted(paint.rows or ()) if alone else range(len(reduction.zeros))
    vertices = [row for row in rows if row < n]
    links = [
        (row, pair)
        for row in rows[len(vertices) :][:_MOST_EDGES]
        for edge in [reduction.zeros[row]]
        for pair in ([(row, i) for i in edge[:_MOST_ELEMENTS]] if sets else [(edge[0], edge[-1])])
    ]
    graph = nx.empty_graph(vertices)
    graph.add_edges_from(pair for _, pair in links)
    at = _layout(graph, vertices, paint, None if alone else shells)
    area = min(520.0, 14_000 / len(graph), (800 / len(vertices)) ** 2) + 4
    links.sort(key=lambda link: link[0] in (paint.rows or ()))
    colors = [paint.color(row, pair[1]) if paint.rows or sets else "#555555" for row, pair in links]
    width = min(1.8, 14 / max(1, len(links)) ** 0.5)
    axes.add_collection(LineCollection([[at[u], at[v]] for _, (u, v) in links], colors=colors, lw=width))

    def dots(nodes: list[int], **style: Any) -> None:
        axes.scatter([at[node][0] for node in nodes], [at[node][1] for node in nodes], zorder=3, **style)

    for color, (_, (u, v)) in zip(colors, links, strict=True):
        if u == v:
            dots([u], s=3 * area, facecolors="none", edgecolors=color, linewidths=2)
    dots(vertices, s=area, c=[paint.color(i, i) for i in vertices])
    if hubs := [node for node in graph if node >= n]:
        fill = [paint.color(row, 0) if paint.rows else "#333333" for row in hubs]
        dots(hubs, s=area / 8, c=fill, marker="s")
    for i in vertices if len(vertices) <= _MOST_NAMED and area > 100 else ():
        axes.text(at[i][0], at[i][1], shortened(reduction.vertices[i], 12), fontsize=9, zorder=4, **_TEXT)
    what = "The sets (squares) and their elements" if sets else "The graph"
    what = "The part that fails" if alone else what
    cut = f" (first {_MOST_EDGES:,} only)" if len(rows) - len(vertices) > _MOST_EDGES else ""
    axes.set_title(what + cut, fontsize=11)
    axes.set(aspect="equal", xlim=(-1.15, 1.15), ylim=(-1.15, 1.15))
    axes.set_axis_off()


def _layout(
    graph: nx.Graph, vertices: list[int], paint: _Paint, shells: Sequence[range] | None
) -> dict[int, Any]:
    hubs = sorted(set(graph).difference(vertices))
    middling = (hubs or len(graph) > _TINY_GRAPH) and len(graph) <= _SMALL_GRAPH
    if middling and not shells and nx.is_connected(graph):
        at = nx.spring_layout(graph, seed=0, iterations=200, k=3 / len(graph) ** 0.5)
    else:
        # Springs make a knot of a large graph. With each colour on one arc, every edge is seen to leave it.
        ring = sorted(vertices, key=lambda i: paint.color(i, i)) if len(graph) > _TINY_GRAPH else vertices
        circles = [list(shell) for shell in shells or filter(None, [hubs, ring])]
        at = nx.shell_layout(graph, circles, rotate=0)
    return nx.rescale_layout_dict(at)


def _draw_matrix(axes: Axes, reduction: Reduction, paint: _Paint) -> None:
    n, height, small = len(reduction.vertices), len(reduction.zeros), story.is_small(reduction)
    step = math.ceil(sum(map(len, reduction.zeros)) / _MOST_CELLS)
    rows = sorted({*range(0, height, step), *sorted(paint.rows or ())[:_MOST_WITNESS_ROWS]})
    zeros = [(row, j) for row in rows for j in reduction.zeros[row]]
    zeros.sort(key=lambda cell: cell[0] in (paint.rows or ()))
    # A cell is never drawn smaller than about a pixel.
    sides = np.maximum(1, np.array([n, height]) / _MATRIX_PIXELS)
    box = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * sides / 2
    squares = np.array([(j, row) for row, j in zeros])[:, None] + box
    fill = [paint.color(row, j) for row, j in zeros]
    axes.add_collection(PolyCollection(list(squares), facecolors=fill, lw=0, rasterized=not small))
    axes.set(xlim=(-0.5, n - 0.5), ylim=(height - 0.5, -0.5), xticks=[], yticks=[])
    axes.set_title("The sample" if small else "The sample: a mark is a 0, and the rest are 1s", fontsize=11)
    if small:
        for (row, j), cell in np.ndenumerate(reduction.sample.cells):
            axes.text(j, row, f"{cell:.0f}", fontsize=7, color="#999999" if cell else "black", **_TEXT)
        names = [shortened(column.name, 14) for column in reduction.sample.columns]
        turn = 90 if max(map(len, names)) > 4 else 0
        axes.set_xticks(range(n), names, fontsize=8, rotation=turn, parse_math=False)
        labels = [shortened(story.row_name(reduction, row), 24) for row in range(height)]
        axes.set_yticks(range(height), labels, fontsize=7, parse_math=False)
        axes.tick_params(length=0)
    else:
        axes.set(xlabel=f"{n:,} columns", ylabel=f"{height:,} rows")
    axes.axhline(n - 0.5, color="black", lw=1)
    place: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "rotation": 270}
    for label, top, bottom in (("positive", 0, n), ("negative", n, height)):
        if top < bottom:
            axes.text(1.03, (top + bottom - 1) / 2, label, fontsize=9, **place, **_TEXT)
