"""The trade, where both learners must say yes: the improper one pays in examples, the proper one in time."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import consistency

from .. import methods
from ..data import refuse
from ..generators import HELD_OUT, balanced_dnf, planted_graph
from ..plots import GREY, LEARNER_STYLES, finish, growth, legend_below, spread
from ..records import Record
from ..suite import FITS, Group, Instance, Plot, Suite

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

EPSILON, DELTA = 0.1, 0.05
ROWS, COLUMNS = 150, 20  # Each stays at this value while the other varies.
DEGREE = 4.7  # Near the threshold, a planted colouring is well hidden.
_CLASSES = {"proper": "3-term-dnf", "improper": "3-cnf"}


def _planted(rows: int, columns: int) -> Instance:
    return Instance(f"{rows}x{columns}", balanced_dnf, {"rows": rows, "columns": columns})


def _colourable(vertices: int) -> Instance:
    parameters = {"vertices": vertices, "degree": DEGREE, "chromatic": 3, "colors": 3}
    return Instance(f"{vertices} vertices", planted_graph, parameters, FITS)


def suite(full: bool, data: Path | None) -> Suite:
    refuse(data, "proper-vs-improper")
    many = (20, 35, 60, 100, 175, 300, 500, 1000, 3000, 10_000, 70_000)
    rows = many if full else (20, 60, 150, 400, 2000, 70_000)
    columns = (10, 15, 20, 30, 40, 60, 80, 120) if full else (10, 20, 40, 80)
    learners, seeds, limit = [methods.PROPER, methods.IMPROPER], range(20 if full else 5), 60 if full else 10
    sizes = (100, 200, 300, 450, 600, 800, 1000) if full else (100, 200, 400, 700, 1000)
    groups = [
        Group("rows", [_planted(n, COLUMNS) for n in rows], learners, seeds, limit),
        Group("columns", [_planted(ROWS, d) for d in columns], learners, seeds, limit),
        Group("graphs", [_colourable(n) for n in sizes], learners, range(10 if full else 3), limit),
    ]
    description = (
        f"A planted 3-term DNF with balanced labels, whose error is taken on {HELD_OUT:,} held-out rows, and "
        "the samples of graphs with a planted 3-colouring."
    )
    plots = [
        Plot(
            "proper-vs-improper",
            "What each learner pays. Lines are medians over the seeds.",
            _trade,
            (10, 4.4),
        ),
        Plot("features", "The price in examples grows with the features.", _features, (10, 4.2)),
    ]
    return Suite("proper-vs-improper", description, groups, plots)


def _pac_size(method: str, columns: int) -> int:
    return consistency.learning.sample_size(_CLASSES[method], columns, EPSILON, DELTA)


def _errors(axes: "Axes", records: Sequence[Record], x: str, **settings: Any) -> None:
    for method, style in LEARNER_STYLES.items():
        own = [record for record in records if (record.method, record.group) == (method, x)]
        spread(axes, own, x, lambda record: record.numbers.get("error"), **style)
    axes.axhline(EPSILON, color=GREY, linestyle=":", label=f"ε = {EPSILON}")
    finish(axes, ylabel="held-out error", ylim=(-0.02, 0.55), **settings)


def _trade(figure: "Figure", records: Sequence[Record]) -> None:
    if not any(record.settled for record in records):
        return
    left, right = figure.subplots(1, 2)
    for method, style in LEARNER_STYLES.items():
        size, color = _pac_size(method, COLUMNS), style["color"]
        left.axvline(size, color=color, linestyle="--", linewidth=1)
        left.text(size, 0.54, f"PAC size {size:,} ", color=color, rotation=90, ha="right", va="top")
    _errors(left, records, "rows", xscale="log", xlabel=f"examples of a planted DNF on {COLUMNS} features")
    left.set_title("The improper learner pays in examples", fontweight="bold")
    growth(right, [record for record in records if record.group == "graphs"])
    right.set_xlabel("vertices of a 3-colourable graph")
    right.set_title("The proper learner pays in time", fontweight="bold")
    legend_below(figure)


def _features(figure: "Figure", records: Sequence[Record]) -> None:
    if not any(record.settled for record in records):
        return
    widths = sorted({record.parameters["columns"] for record in records if record.group == "columns"})
    left, right = figure.subplots(1, 2)
    _errors(left, records, "columns", xlabel="features", title=f"Error after {ROWS} examples")
    for method, style in LEARNER_STYLES.items():
        right.plot(widths, [_pac_size(method, d) for d in widths], **style)
    finish(right, yscale="log", xlabel="features", ylabel="examples that the PAC bound asks for")
    right.set_title(f"PAC sample size (ε = {EPSILON}, δ = {DELTA})")
    legend_below(figure)
