"""Graphs' samples at the chromatic number and one below it, beside the plain CNF on the same sample."""

from collections.abc import Iterator
from pathlib import Path

from .. import methods, plots
from ..data import GRAPHS, SIZE, file_instance, questions, selected
from ..generators import graph_file, mycielski, planted_graph
from ..suite import DOES_NOT_FIT, FITS, Group, Instance, Outcome, Suite


def _sides(chromatic: int) -> Iterator[tuple[int, Outcome | None]]:
    """The numbers of colours on each side of the chromatic number, with the known answers."""
    yield chromatic, FITS
    if chromatic > 1:
        yield chromatic - 1, DOES_NOT_FIT


def _generated(full: bool) -> Iterator[Instance]:
    for chromatic in (4, 5, 6, 7) if full else (4, 5, 6):
        for k, known in _sides(chromatic):
            parameters: dict[str, float] = {"chromatic": chromatic, "colors": k}
            yield Instance(f"mycielski-{chromatic} k={k}", mycielski, parameters, known)
    shapes = [(150, 4.6, 3), (100, 13, 5), (80, 20, 10), (400, 4.6, 3), (450, 25, 5)]
    for vertices, degree, chromatic in shapes if full else shapes[:3]:
        for k, known in _sides(chromatic):
            parameters = {"vertices": vertices, "degree": degree, "chromatic": chromatic, "colors": k}
            yield Instance(f"planted-{vertices} k={k}", planted_graph, parameters, known)


def _listed(full: bool, data: Path) -> Iterator[Instance]:
    for listed in selected(questions(data, "chromatic.tsv", SIZE, GRAPHS), full):
        for k, known in _sides(listed.known[0]) if listed.known else [(3, None)]:
            yield file_instance(f"{listed.name} k={k}", graph_file, listed.path, known, colors=k)


def suite(full: bool, data: Path | None) -> Suite:
    instances = list(_listed(full, data) if data else _generated(full))
    group = Group("graphs", instances, [methods.CHECK, methods.PLAIN_CNF], time_limit=60 if full else 10)
    description = "Can the graph be k-coloured? Both methods get only its sample. Ours checks its proof too."
    return Suite("coloring", description, [group], plots.USUAL)
