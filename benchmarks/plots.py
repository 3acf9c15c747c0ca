"""The figures that any suite can use, and the strokes that the others share."""

import math
from collections.abc import Callable, Sequence
from itertools import cycle
from statistics import linear_regression, median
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
_HEADROOM = 2.5  # for the notes above the time limit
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


def legend_below(figure: "Figure") -> None:
    """One legend for the whole figure."""
    lines = {line.get_label(): line for axes in figure.axes for line in axes.get_lines()}
    named = [line for label, line in lines.items() if not str(label).startswith("_")]
    figure.legend(handles=named, loc="outside lower center", ncols=4, frameon=False, fontsize=9)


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


def time_curves(axes: "Axes", records: Sequence[Record], x: str) -> None:
    """Both learners' median times. A run that was cut off counts as the limit, and is marked there."""
    timed = [record for record in records if record.seconds is not None]
    for method, style in LEARNER_STYLES.items():
        own = [record for record in timed if record.method == method]
        spread(axes, own, x, lambda r: r.seconds if r.settled else r.time_limit, **style | {"marker": ""})
        done = [(r.parameters[x], r.seconds) for r in own if r.settled]
        axes.plot(*zip(*done, strict=True), ls="", ms=3.5, color=style["color"], marker=style["marker"])
        for value in {record.parameters[x] for record in own if not record.settled}:
            runs = [record for record in own if record.parameters[x] == value]
            share, place = f"{sum(not r.settled for r in runs)}/{len(runs)}", (value, runs[0].time_limit)
            axes.plot(*place, marker="^", markersize=9, color=style["color"], markerfacecolor="white")
            axes.annotate(share, place, (0, 8), textcoords="offset points", ha="center", fontsize=8)
    if timed:
        axes.axhline(timed[0].time_limit, color=GREY, linestyle="--", linewidth=1, label="time limit")
        axes.plot([], [], "^", color=GREY, markerfacecolor="white", label="runs out of time")
        axes.set_yscale("log")
        finish(axes, ylabel="seconds", ylim=(None, _HEADROOM * timed[0].time_limit))


def exponent(records: Sequence[Record]) -> tuple[float, float] | None:
    """The a and c of time = c × vertices^a, fitted on the larger half of the sizes, where overhead fades."""
    done = [(r.parameters["vertices"], r.seconds) for r in records if r.settled and r.seconds]
    sizes = sorted({size for size, _ in done})
    if len(sizes) < 3:
        return None
    logs = [(math.log(size), math.log(time)) for size, time in done if size >= sizes[(len(sizes) - 1) // 2]]
    slope, intercept = linear_regression(*zip(*logs, strict=True))
    return slope, math.exp(intercept)


def growth(axes: "Axes", records: Sequence[Record]) -> None:
    """Time against the size of a graph, on axes where a polynomial is a straight line."""
    time_curves(axes, records, "vertices")
    sizes = sorted({record.parameters["vertices"] for record in records})
    if fit := exponent([record for record in records if record.method == "improper"]):
        (power, factor), span = fit, sizes[(len(sizes) - 1) // 2 :]
        label = f"fit: time ∝ vertices$^{{{power:.1f}}}$"
        axes.plot(span, [factor * size**power for size in span], ":", color="black", label=label)
    axes.set(xscale="log", xlabel="vertices (a polynomial is a straight line)")
    axes.set_xticks(sizes, map(str, sizes))
    axes.set_xticks([], minor=True)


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
