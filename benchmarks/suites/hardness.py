"""Proper learning of 3-term DNF decides 3-colouring. Improper learning stays easy by not deciding it."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from .. import methods
from ..data import refuse
from ..generators import random_graph
from ..plots import GREY, LEARNER_STYLES, exponent, finish, growth, legend_below, time_curves
from ..records import Record
from ..suite import Group, Instance, Plot, Suite

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

THRESHOLD = 4.69  # Large random graphs are thought to stop being 3-colourable at this average degree.
_VERTICES = 450  # while the degree varies
_STYLES: dict[str, dict[str, Any]] = {
    "graph-sat": {"color": GREY, "linewidth": 8, "alpha": 0.3, "label": "truth: the graph is 3-colourable"},
    **LEARNER_STYLES,
}


def _graph(vertices: int, degree: float) -> Instance:
    parameters = {"vertices": vertices, "degree": degree}
    return Instance(f"{vertices} vertices, degree {degree:g}", random_graph, parameters)


def suite(full: bool, data: Path | None) -> Suite:
    refuse(data, "hardness")
    seeds, limit = (range(10), 60) if full else (range(3), 10)
    degrees = (3, 3.5, 4, 4.25, 4.5, 4.75, 5, 5.5, 6, 7) if full else (3, 4, 4.4, 4.7, 5, 7)
    sizes = (100, 150, 200, 300, 400, 500, 600, 800, 1000) if full else (100, 200, 300, 450, 700, 1000)
    learners = [methods.PROPER, methods.IMPROPER]
    by_degree = [_graph(_VERTICES, degree) for degree in degrees]
    groups = [
        Group("degree", by_degree, [*learners, methods.GRAPH_SAT], seeds, limit),
        Group("size", [_graph(n, THRESHOLD) for n in sizes], learners, seeds, limit),
    ]
    description = (
        "Random graphs as samples. A 3-term DNF fits exactly when the graph is 3-colourable. A 3-CNF always "
        "fits, so the improper learner answers another question. graph-sat colours the graph itself."
    )
    caption = "Verdicts and times on random graphs. Lines are medians, and dots are runs."
    return Suite("hardness", description, groups, [Plot("hardness", caption, _draw, (12, 4.2))], _findings)


def _findings(records: Sequence[Record]) -> list[str]:
    settled = [record for record in records if record.settled]
    truth = {(r.group, r.instance, r.seed): r.verdict for r in settled if r.method == "graph-sat"}
    lines = []
    for method in ("proper", "improper"):
        own = [r for r in settled if r.method == method and (r.group, r.instance, r.seed) in truth]
        if own:
            right = sum(r.verdict == truth[r.group, r.instance, r.seed] for r in own)
            fits = sum(r.verdict == "consistent" for r in own)
            lines.append(f"The {method} learner fits {fits} of {len(own)} samples; {right} match the truth.")
    growing = [record for record in records if record.group == "size"]
    if fit := exponent([record for record in growing if record.method == "improper"]):
        lines.append(f"The improper learner's time grows as vertices^{fit[0]:.1f}.")
    largest = max((record.parameters["vertices"] for record in growing), default=None)
    for method in ("proper", "improper"):
        if own := [r for r in growing if (r.method, r.parameters["vertices"]) == (method, largest)]:
            done = sum(record.settled for record in own)
            lines.append(f"At {largest:,} vertices the {method} learner finishes {done} of {len(own)} runs.")
    return lines


def _verdicts(axes: "Axes", records: Sequence[Record]) -> None:
    for method in _STYLES:
        own = [record for record in records if record.method == method and record.settled]
        if degrees := sorted({record.parameters["degree"] for record in own}):
            shares = [
                100 * fmean(r.verdict == "consistent" for r in own if r.parameters["degree"] == degree)
                for degree in degrees
            ]
            axes.plot(degrees, shares, **_STYLES[method])
    finish(axes, ylim=(-5, 105), ylabel="graphs whose sample fits (%)")
    axes.set_title("Only the proper learner decides colouring")


def _draw(figure: "Figure", records: Sequence[Record]) -> None:
    timed = [record for record in records if record.seconds is not None]
    if not timed:
        return
    by_degree, by_size = ([r for r in timed if r.group == name] for name in ("degree", "size"))
    left, middle, right = figure.subplots(1, 3)
    _verdicts(left, by_degree)
    time_curves(middle, by_degree, "degree")
    growth(right, by_size)
    for axes in (left, middle):
        axes.axvline(THRESHOLD, color=GREY, linestyle=":", label="3-colourability threshold")
        axes.set_xlabel(f"average degree ({_VERTICES} vertices)")
    middle.set_title("Its time peaks at the threshold")
    right.set_title("There it leaves the polynomial behind")
    legend_below(figure)
