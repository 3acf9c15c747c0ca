"""Graphs' samples at the chromatic number and one below it, beside the plain CNF on the same sample."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from .. import methods, plots
from ..data import GRAPHS, file_instance, part, questions
from ..generators import graph_file, mycielski, planted_graph
from ..suite import Group, Instance, Outcome, Suite


def _sides(chromatic: int) -> Sequence[tuple[int, Outcome | None]]:
    return [(chromatic, Outcome("consistent")), (chromatic - 1, Outcome("inconsistent"))][
        : 1 + (chromatic > 1)
    ]


def _generated(full: bool) -> Iterator[Instance]:
    for chromatic in range(4, 7 + full):
        for k, known in _sides(chromatic):
            yield Instance(
                f"mycielski-{chromatic} k={k}", mycielski, {"chromatic": chromatic, "colors": k}, known
            )
    shapes = [(150, 4.6, 3), (100, 13, 5), (80, 20, 10), (400, 4.6, 3), (450, 25, 5)]
    for vertices, degree, chromatic in shapes if full else shapes[:3]:
        for k, known in _sides(chromatic):
            parameters = {"vertices": vertices, "degree": degree, "chromatic": chromatic, "colors": k}
            yield Instance(f"planted-{vertices} k={k}", planted_graph, parameters, known)


def _listed(full: bool, data: Path) -> Iterator[Instance]:
    for listed in part(questions(data, "chromatic.tsv", GRAPHS, bounds=False), full):
        for k, known in _sides(listed.known[0]) if listed.known else [(3, None)]:
            yield file_instance(f"{listed.name} k={k}", graph_file, listed.path, known, colors=k)


def suite(full: bool, data: Path | None) -> Suite:
    instances = list(_listed(full, data) if data else _generated(full))
    group = Group("graphs", instances, [methods.CHECK, methods.PLAIN_CNF], time_limit=60 if full else 10)
    description = "Can the graph be k-coloured? Both methods get only its sample. Ours checks its proof too."
    return Suite("coloring", description, [group], plots.USUAL)
