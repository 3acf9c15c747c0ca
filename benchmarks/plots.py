"""The figures that any suite can use, and the strokes that the others share."""

import math
from collections.abc import Callable, Sequence
from itertools import cycle
from statistics import median
from typing import TYPE_CHECKING, Any

from consistency.core.errors import printable

from .records import Record
from .suite import Plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# These are Okabe and Ito's colours, and a grey.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#56B4E9", "#E69F00", "#555555")
BLUE, ORANGE, GREEN, PINK, SKY, YELLOW, GREY = COLORS
LEARNER_STYLES: dict[str, dict[str, Any]] = {
    "proper": {"color": BLUE, "marker": "o", "label": "proper: 3-term DNF"},
    "improper": {"color": ORANGE, "marker": "s", "label": "improper: 3-CNF"},
}
_MOST_ROWS = 150


def _styles(records: Sequence[Record]) -> dict[str, dict[str, Any]]:
    methods = dict.fromkeys(record.method for record in records)
    looks = zip(methods, cycle(COLORS), cycle("os^DvP*X"))
    return {method: {"color": color, "marker": marker} for method, color, marker in looks}


def finish(axes: "Axes", **settings: Any) -> None:
    axes.set(**settings)
    axes.tick_params(which="minor", labelleft=False, labelbottom=False)
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "log":
            axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    # The axis spans whole decades, so that a small wobble does not look like a trend.
    if axes.get_yscale() == "log":
        low, high = axes.get_ylim()
        axes.set_ylim(10 ** math.floor(math.log10(low)), max(high, 10 ** math.ceil(math.log10(high / 2))))
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def legend_below(figure: "Figure", axes: "Axes") -> None:
    """One legend for the whole figure, with the entries of these axes."""
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)


def spread(
    axes: "Axes", records: Sequence[Record], x: str, y: Callable[[Record], float | None], **style: Any
) -> None:
    """The median over the seeds against a parameter, in a band from the least to the greatest."""
    values: dict[float, list[float]] = {}
    for record in records:
        if (value := y(record)) is not None:
            values.setdefault(record.parameters[x], []).append(value)
    if xs := sorted(values):
        low, middle, high = ([pick(values[x]) for x in xs] for pick in (min, median, max))
        axes.plot(xs, middle, markersize=5, **style)
        axes.fill_between(xs, low, high, color=style["color"], alpha=0.15, linewidth=0)


def seconds(record: Record) -> float | None:
    return record.time_limit if record.status == "timeout" else record.seconds


def _times(figure: "Figure", records: Sequence[Record]) -> None:
    timed = [record for record in records if record.seconds is not None]
    names = list(dict.fromkeys((r.group, r.instance) for r in timed))[:_MOST_ROWS]
    if not names:
        return
    rows, axes = {name: i for i, name in enumerate(names)}, figure.subplots()
    figure.set_figheight(1.8 + 0.25 * len(rows))
    for method, style in _styles(timed).items():
        axes.plot([], [], linestyle="", label=method, **style)
        for record in timed:
            if record.method == method and (row := rows.get((record.group, record.instance))) is not None:
                fill = "full" if record.settled else "none"
                axes.plot([seconds(record) or 0], [row], fillstyle=fill, **style)
    labels = [printable(f"{group}/{instance}")[-60:] for group, instance in names]
    axes.set_yticks(range(len(rows)), labels, parse_math=False, fontsize=9)
    finish(axes, xscale="log", ylim=(len(rows) - 0.5, -0.5))
    axes.set_xlabel("seconds (left is quicker; hollow: not settled)")
    figure.legend(loc="outside upper center", ncols=5, frameon=False)


def _cactus(figure: "Figure", records: Sequence[Record]) -> None:
    # Counts can be compared only on questions that every method takes, so on one group.
    partial = {(r.group, r.instance) for r in records if r.status == "inapplicable"}
    first = records[0].group if records else ""
    common = [r for r in records if r.ran and r.group == first and (r.group, r.instance) not in partial]
    if not any(record.settled for record in common):
        return
    axes, end = figure.subplots(), max(max(r.time_limit, r.seconds or 0) for r in common)
    for method, style in _styles([record for record in records if record.seconds is not None]).items():
        own = [record for record in common if record.method == method]
        times = sorted(record.seconds or 0 for record in own if record.settled)
        if times or any(record.status != "ok" or record.lower is not None for record in own):
            counts, label = [*range(1, len(times) + 1), len(times)], f"{method}: {len(times)} of {len(own)}"
            axes.step([*times, end], counts, where="post", markevery=slice(len(times)), label=label, **style)
    finish(axes, xscale="log", xlabel="seconds allowed for each question", ylabel="questions settled")
    axes.set(ylim=(0, None), title="Higher and further left is better")
    axes.locator_params(axis="y", integer=True)
    figure.legend(loc="outside right upper", frameon=False)


TIMES = Plot("times", "The time of each run.", _times)
_SETTLED = "Questions settled within a given time, among the first group's that every method takes."
CACTUS = Plot("cactus", _SETTLED, _cactus)
USUAL = (TIMES, CACTUS)
