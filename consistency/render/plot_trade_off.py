"""An audit as a picture: errors against the number of tests."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from consistency.render.findings import Point

_VERIFIED, _ESTIMATE = "#0072B2", "#D55E00"


def draw_trade_off(points: Sequence[Point], title: str) -> Figure:
    figure = Figure(figsize=(6.8, 4.6), layout="constrained")
    axes = figure.subplots()
    tests, errors, _, held_out, _ = zip(*points, strict=True)
    axes.plot(tests, errors, "o-", color=_VERIFIED, label="errors on all rows (verified)")
    if bounded := [point[:3] for point in points if point.lower is not None]:
        sizes, upper, lower = zip(*bounded, strict=True)
        axes.vlines(sizes, lower, upper, _VERIFIED, alpha=0.3)
        axes.plot(
            sizes, lower, "_", color=_VERIFIED, markersize=13, label="no rule of the class has fewer (proved)"
        )
    axes.plot(tests, held_out, "^--", color=_ESTIMATE, label="errors on held-out rows (an estimate)")
    for point in points:
        if point.recommended:
            axes.plot(point.tests, point.errors, "ko", fillstyle="none", markersize=15, label="recommended")
    axes.set(xlabel="tests in the rule", ylabel="errors")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(title, fontsize=10)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure
