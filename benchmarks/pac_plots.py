"""The figures of the `pac` suite."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from consistency.learning import error_interval

from .pac_trials import DELTA, EPSILON, FEATURES, NOISE, TARGET, failure_bound, promised_rows
from .plots import BLUE, GREY, ORANGE, SKY, YELLOW, finish, legend_below
from .records import Record
from .suite import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TITLES = {
    "conjunctions": f"Monotone conjunctions, d = {FEATURES}",
    "rectangles": "Tightest rectangle",
    "term-dnf": f"3-term DNF, d = {FEATURES}",
    "conversion": f"Mistake bound to PAC, M = {FEATURES}",
}


def measured(records: Sequence[Record], group: str) -> list[Record]:
    own = (record for record in records if record.group == group and record.status == "ok")
    return sorted(own, key=lambda record: record.parameters["rows"])


def failures(figure: "Figure", records: Sequence[Record]) -> None:
    groups = [group for group in TITLES if measured(records, group)]
    for position, group in enumerate(groups, 1):
        axes, own, n = figure.add_subplot(2, 2, position), measured(records, group), promised_rows(group)
        rows = [record.parameters["rows"] for record in own]
        tallies = [(record.numbers["failures"], record.numbers["trials"]) for record in own]
        rates = np.array([failed / trials for failed, trials in tallies])
        bars = np.abs(np.array([error_interval(*tally) for tally in tallies]).T - rates)
        grid = np.linspace(0, 1.1 * max(n, *rows), 300)
        axes.plot(grid, [failure_bound(group, x) for x in grid], color=ORANGE, label="the theorem's bound")
        axes.errorbar(rows, rates, bars, color=BLUE, marker="o", markersize=4, label="measured, 95% interval")
        axes.axhline(DELTA, color=GREY, linestyle=":", label=f"δ = {DELTA}")
        axes.axvline(n, color=ORANGE, linestyle="--", linewidth=1)
        axes.text(n, 0.97, f"bound's n = {n} ", color=ORANGE, rotation=90, ha="right", va="top")
        label = "most examples it may draw, M·s" if group == "conversion" else "examples n"
        finish(axes, title=TITLES[group], xlabel=label, ylabel=f"chance of risk > {EPSILON}", xlim=(0, None))
    if groups:
        figure.suptitle("Failures die out sooner than the bounds promise", fontweight="bold")
        legend_below(figure)


def noise(figure: "Figure", records: Sequence[Record]) -> None:
    if not (own := measured(records, "noise")):
        return
    rows, (left, right) = [record.parameters["rows"] for record in own], figure.subplots(1, 2)
    values = {name: [record.numbers[name] for record in own] for name in own[0].numbers}
    left.stackplot(
        rows,
        *(values[name] for name in ("bayes", "approximation", "estimation")),
        colors=["#CCCCCC", YELLOW, BLUE],
        labels=["Bayes risk: the noise", "approximation: best in class − Bayes", "estimation: rule − best"],
    )
    left.legend(reverse=True, frameon=False)
    finish(left, title="Mean risk, in parts", ylabel="risk", ylim=(0, 1.25 * left.get_ylim()[1]))
    right.plot(rows, values["bound"], color=ORANGE, label=f"agnostic bound, δ = {DELTA}")
    right.plot(rows, values["worst_estimation"], color=SKY, marker="^", label="worst trial")
    right.plot(rows, values["estimation"], color=BLUE, marker="o", label="mean")
    right.legend(frameon=False)
    finish(right, title="Estimation error beside its bound", ylabel="estimation error")
    for axes in (left, right):
        axes.set(xscale="log", xlabel="examples n")
        axes.set_xticks(rows, map(str, rows))
        axes.minorticks_off()
    title = f"More examples remove estimation error, and only that ({NOISE:.0%} of labels flipped)"
    figure.suptitle(title, fontweight="bold")


def rectangle(figure: "Figure", records: Sequence[Record]) -> None:
    if not (own := measured(records, "picture")):
        return
    numbers, axes = own[0].numbers, figure.subplots()
    x, y, positive = np.array(numbers["x"]), np.array(numbers["y"]), np.array(numbers["label"], bool)
    outer, inner = _outline(*TARGET.ravel()), _outline(*numbers["box"])
    axes.fill(*outer, color=YELLOW, alpha=0.45, label=f"its errors: area {numbers['risk']:.3f}")
    axes.fill(*inner, color="white")
    axes.plot(*outer, color="black", label="target")
    axes.plot(*inner, color=BLUE, linestyle="--", label="tightest rectangle")
    axes.plot(x[positive], y[positive], "o", color=BLUE, markersize=5, label="positive")
    axes.plot(x[~positive], y[~positive], "x", color=ORANGE, markersize=5, label="negative")
    axes.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")
    title = f"The tightest rectangle errs only just inside the target (n = {len(x)})"
    figure.suptitle(title, fontweight="bold")
    errors, target, tightest, *points = axes.get_legend_handles_labels()[0]
    handles = [target, tightest, errors, *points]
    axes.legend(handles=handles, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def _outline(left: float, right: float, low: float, high: float) -> tuple[list[float], list[float]]:
    return [left, right, right, left, left], [low, low, high, high, low]


_FAILURES = "How often the risk exceeded ε, with 95% intervals, and each theorem's bound on that chance."
PLOTS = (
    Plot("pac-failures", _FAILURES, failures, (10, 6.5)),
    Plot("pac-noise", "The fewest-errors learner's risk under label noise, in parts.", noise, (10, 4.2)),
    Plot("pac-rectangle", "The target, the tightest rectangle and the region between.", rectangle, (7.5, 5)),
)
