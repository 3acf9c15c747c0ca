"""Parsers of graph text. Each refuses what it cannot be sure of, and checks the size as it goes.

What a parser guessed is in `graph.graph["notes"]`, and what looks wrong in `graph.graph["warnings"]`.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from xml.etree import ElementTree

import networkx as nx

from consistency.core.errors import InputError, printable, quoted
from reductions.hypergraph import Vertex, check_size

DIMACS_COMMENTS = ("c", "C", "#", "%")
_COUNT = re.compile(r"[0-9]{1,18}")
_WEIGHT = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")
_HEADERS = re.compile(r"source target|from to|src dst|(node|vertex)_?1 \1_?2")
_GRAPH6 = ">>graph6<<"


def lines_of(text: str, comments: str | tuple[str, ...]) -> Iterator[tuple[int, str]]:
    """The lines that are neither blank nor comments, trimmed and numbered."""
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if (trimmed := line.strip()) and not trimmed.startswith(comments):
            yield number, trimmed


def _grow(graph: nx.Graph, entries: Iterable[tuple[Vertex, ...]]) -> int:
    """Add edges and lone vertices, and return how many edges were listed, repeats included."""
    listed = distinct = 0
    for entry in entries:
        if len(entry) == 1:
            graph.add_node(entry[0])
        else:
            listed += 1
            if not graph.has_edge(*entry):
                distinct += 1
            graph.add_edge(*entry)
        check_size(len(graph), distinct)
    return listed


def dimacs(text: str) -> nx.Graph:
    """`p edge VERTICES EDGES`, then `e U V` for each edge. Vertices are the numbers from 1."""
    lines = lines_of(text, DIMACS_COMMENTS)
    number, line = next(lines, (1, ""))
    header = re.fullmatch(r"p\s+(?:edges?|col)\s+([0-9]{1,18})\s+([0-9]{1,18})", line, re.IGNORECASE)
    if not header:
        raise InputError(
            f"Line {number} is {quoted(line)}. Start a DIMACS graph with `p edge VERTICES EDGES`."
        )
    n, promised = int(header[1]), int(header[2])
    check_size(n, 0)
    graph = nx.empty_graph(range(1, n + 1))
    # `n` lines give vertices weights, which these problems do not use.
    listed = _grow(graph, (_dimacs_edge(at, line, n) for at, line in lines if line.split()[0] != "n"))
    if promised not in (listed, graph.number_of_edges()):
        mismatch = f"Line {number} promises {promised:,} edges, and the file lists {listed:,}."
        # Some published files count each edge from both ends. Any other shortfall may hide the hard part.
        if promised > listed and promised != 2 * listed:
            raise InputError(f"{mismatch} If it was cut short, fetch it again; if not, correct that line.")
        graph.graph["warnings"] = [f"{mismatch} The listed ones are used."]
    return graph


def _dimacs_edge(number: int, line: str, n: int) -> tuple[int, int]:
    kind, *ends = line.split(maxsplit=4)
    if len(ends) == 3 and _WEIGHT.fullmatch(ends[2]):
        del ends[2]
    if kind not in ("e", "E") or len(ends) != 2 or not all(map(_COUNT.fullmatch, ends)):
        raise InputError(f"Line {number} is {quoted(line)}. Write an edge as `e 1 2`, or a comment as `c …`.")
    u, v = map(int, ends)
    if not (1 <= u <= n and 1 <= v <= n):
        raise InputError(
            f"Line {number} is {quoted(line)}, but the vertices run from 1 to {n:,}. Correct the file."
        )
    return u, v


def edge_list(text: str) -> nx.Graph:
    """Two names a line, or one for an isolated vertex. Names are text, so `01` is not `1`."""
    if text.startswith("%%MatrixMarket"):
        raise InputError("This is a Matrix Market file. Save the graph as DIMACS, graph6 or an edge list.")
    graph, rows = nx.Graph(notes=[]), _rows(text)
    number, first = next(rows, (0, []))
    if _HEADERS.fullmatch(" ".join(first[:2]).casefold()):
        graph.graph["notes"].append("header")
        listed = _grow(graph, _entries(rows, len(first), number, weights=False))
    else:
        listed = _grow(graph, _entries(chain([(number, first)] if first else [], rows), 0, 0, weights=True))
    if not listed:
        raise InputError(
            "The file has no edge. Write one a line, as two names with a space or comma between."
        )
    if len(first) > 2:
        graph.graph["notes"].append("only the first two columns used")
    elif len(first) == 2 and _COUNT.fullmatch(first[0]) and first[1] == str(listed - 1) and listed > 2:
        doubt = f"Line {number} is read as an edge. If it counts the vertices and edges, remove it."
        graph.graph["warnings"] = [doubt]
    return graph


def _rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """Each line's cells. The first line with two of them fixes the separator for the rest."""
    separator = None
    for number, whole in lines_of(text, ("#", "%")):
        # networkx writes an edge's attributes after its ends, as a dict.
        line = re.split(r"[\s,;]\{(?=['}])", whole, maxsplit=1)[0].strip() if whole.endswith("}") else whole
        bare = re.sub(r'"[^"]*+"', "", line)
        separator = separator or next((mark for mark in ",;\t " if mark in bare), None)
        mark = separator or " "
        try:
            spaced = line.replace("\t", " ") if mark == " " else line
            reader = csv.reader([spaced], delimiter=mark, skipinitialspace=True, strict=True)
            cells = [cell.strip() for cell in next(reader)]
        except csv.Error:
            raise InputError(f"Line {number} has a stray quote or an overlong name. Correct it.") from None
        while cells and not cells[-1]:
            del cells[-1]
        if len(cells) == 1 and mark not in bare and re.search(r"[\s,;]", bare):
            raise InputError(
                f"Line {number} is {quoted(line)}, but earlier lines are separated by {quoted(mark)}. "
                "Use one separator throughout, or put a lone name in quotes."
            )
        if cells:
            yield number, cells


def _entries(
    rows: Iterable[tuple[int, list[str]]], width: int, model: int, *, weights: bool
) -> Iterator[tuple[str, ...]]:
    """The two ends of each edge.

    Without a header only a weight may follow them, and on every line, since `1 2 3` could also list
    neighbours.
    """
    for number, cells in rows:
        if len(cells) > 1 and not width:
            width, model = len(cells), number
        if not all(cells[:2]):
            raise InputError(f"Line {number} has an empty name. Give both ends of the edge.")
        if weights and (len(cells) > 3 or not all(map(_WEIGHT.fullmatch, cells[2:]))):
            raise InputError(f"Line {number} has more than two names and a weight. Write one edge a line.")
        if len(cells) > max(width, 1) or (weights and 1 < len(cells) < width):
            raise InputError(
                f"Line {number} has {len(cells):,} cells and line {model} has {width:,}. Make them agree."
            )
        yield tuple(cells[:2])


def is_graph6(text: str) -> bool:
    return re.fullmatch(rf"\s*+(?:(?:{_GRAPH6})?[?-~]++[\r\n]*+)++\s*+", text) is not None


def graph6(text: str) -> nx.Graph:
    if not is_graph6(text):
        raise InputError("This is not graph6, which uses only the characters ? to ~. Save the graph again.")
    line, *others = text.replace(_GRAPH6, "").split(maxsplit=1)
    if others:
        raise InputError("The file has several lines of graph6, each a graph of its own. Keep one.")
    try:
        n, groups = nx.readwrite.graph6.data_to_n([byte - 63 for byte in line.encode()])
        check_size(n, 0)
        check_size(n, sum(map(int.bit_count, groups)))
        return nx.from_graph6_bytes(line.encode())
    except (nx.NetworkXError, IndexError):
        raise InputError("The line's length is wrong for graph6. Save the graph again.") from None


def graphml(text: str) -> nx.Graph:
    """Read GraphML, with nodes and edges at any depth.

    networkx's reader silently drops nested graphs, so it is not used.
    """
    if "<!ENTITY" in text:
        raise InputError("The file defines XML entities, which a graph does not need. Remove them.")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(
            f"The file is not well-formed XML ({printable(str(error))}). Save it again."
        ) from None
    space = root.tag.removesuffix("graphml")
    if space == root.tag or len(root.findall(f"{space}graph")) != 1:
        raise InputError("The file must be GraphML that holds exactly one graph. Save one graph a file.")
    if next(root.iter(f"{space}hyperedge"), None) is not None:
        raise InputError("The graph has hyperedges. Write them one a line, and use `reduce set-splitting`.")
    graph = nx.Graph()
    try:
        _grow(graph, ((node.attrib["id"],) for node in root.iter(f"{space}node")))
        _grow(graph, ((edge.attrib["source"], edge.attrib["target"]) for edge in root.iter(f"{space}edge")))
    except KeyError as missing:
        raise InputError(f"A node or an edge has no {missing} attribute. Add it.") from None
    return graph
