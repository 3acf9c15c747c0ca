"""Proper learning of 3-term DNF decides 3-colouring. Improper learning stays easy by not deciding it."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from .. import methods
from ..data import refuse
from ..generators import random_graph
from ..plots import GREY, LEARNER_STYLES, ORANGE, finish, seconds, spread
from ..records import Record
from ..suite import Group, Instance, Plot, Suite

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

THRESHOLD = 4.69  # Large random graphs are thought to stop being 3-colourable at this average degree.
_STYLES: dict[str, dict[str, Any]] = {
    "graph-sat": {"color": GREY, "linewidth": 8, "alpha": 0.3, "label": "truth: the graph is 3-colourable"},
    **LEARNER_STYLES,
}


def _graph(vertices: int, degree: float) -> Instance:
    parameters = {"vertices": vertices, "degree": degree}
    return Instance(f"{vertices} vertices, degree {degree:g}", random_graph, parameters)


def suite(full: bool, data: Path | None) -> Suite:
    refuse(data, "hardness")
    seeds, limit = (range(10), 60) if full else (range(4), 8)
    degrees = (3, 3.5, 4, 4.25, 4.5, 4.75, 5, 5.5, 6, 7) if full else (3, 4, 4.4, 4.7, 5, 7)
    sizes = (25, 50, 100, 200, 300, 400, 500, 600, 800) if full else (60, 120, 240, 360, 480, 600)
    learners = [methods.PROPER, methods.IMPROPER, methods.GRAPH_SAT]
    groups = [
        Group("degree", [_graph(250 if full else 120, degree) for degree in degrees], learners, seeds, limit),
        # The peak in time shows only on graphs that are too large for the improper learner.
        Group("peak", [_graph(450, degree) for degree in degrees], [methods.PROPER], seeds, limit),
        Group("size", [_graph(n, THRESHOLD) for n in sizes], learners, seeds, limit),
    ]
    description = (
        "Random graphs as samples. A 3-term DNF fits exactly when the graph is 3-colourable. A 3-CNF always "
        "fits, so the improper learner answers another question. graph-sat colours the graph itself."
    )
    caption = "Verdicts and times on random graphs. Lines are medians, and bands span the seeds."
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
    by_degree, peak, by_size = ([r for r in timed if r.group == name] for name in ("degree", "peak", "size"))
    left, middle, right = figure.subplots(1, 3)
    middle.sharey(right)
    _verdicts(left, by_degree)
    for axes, own, x in ((middle, peak, "degree"), (right, by_size, "vertices")):
        for method in ("proper", "improper"):
            spread(axes, [record for record in own if record.method == method], x, seconds, **_STYLES[method])
    for axes in (middle, right):
        axes.axhline(timed[0].time_limit, color=GREY, linestyle="--", linewidth=1, label="time limit")
        finish(axes, yscale="log", ylabel="seconds")
    for axes, own in ((left, by_degree), (middle, peak)):
        size = f" ({own[0].parameters['vertices']} vertices)" if own else ""
        axes.axvline(THRESHOLD, color=GREY, linestyle=":", label="3-colourability threshold")
        axes.set_xlabel(f"average degree{size}")
    middle.set_title("Its time peaks at the threshold")
    right.set(title="There its growth bends upwards", xscale="log")
    right.set_xlabel("vertices (a polynomial is a straight line)")
    sizes = sorted({record.parameters["vertices"] for record in by_size})
    right.set_xticks(sizes, map(str, sizes))
    right.set_xticks([], minor=True)
    if refused := [r.parameters["vertices"] for r in records if r.status == "inapplicable"]:
        note = f"3-CNF is over its size\nlimit at {min(refused)} vertices"
        right.text(0.98, 0.03, note, color=ORANGE, ha="right", transform=right.transAxes, fontsize=9)
    lines = {line.get_label(): line for axes in figure.axes for line in axes.get_lines()}
    figure.legend(handles=[*lines.values()], loc="outside lower center", ncols=6, frameon=False, fontsize=9)
