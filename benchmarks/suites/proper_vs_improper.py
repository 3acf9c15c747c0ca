"""What improper learning costs where both learners answer the same question: it needs more examples."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import consistency

from .. import methods
from ..data import refuse
from ..generators import HELD_OUT, balanced_dnf
from ..plots import GREY, LEARNER_STYLES, finish, legend_below, seconds, spread
from ..records import Record
from ..suite import Group, Instance, Plot, Suite

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EPSILON, DELTA = 0.1, 0.05
ROWS, COLUMNS = 150, 20  # Each stays at this value while the other varies.
_CLASSES = {"proper": "3-term-dnf", "improper": "3-cnf"}


def _planted(rows: int, columns: int) -> Instance:
    return Instance(f"{rows}x{columns}", balanced_dnf, {"rows": rows, "columns": columns})


def suite(full: bool, data: Path | None) -> Suite:
    refuse(data, "proper-vs-improper")
    many = (20, 35, 60, 100, 175, 300, 500, 1000, 3000, 10_000, 70_000)
    rows = many if full else (20, 60, 150, 400, 2000, 70_000)
    columns = (10, 15, 20, 30, 40, 60, 80, 120) if full else (10, 20, 40, 80)
    learners, seeds, limit = [methods.PROPER, methods.IMPROPER], range(20 if full else 5), 60 if full else 10
    groups = [
        Group("rows", [_planted(n, COLUMNS) for n in rows], learners, seeds, limit),
        Group("columns", [_planted(ROWS, d) for d in columns], learners, seeds, limit),
    ]
    description = f"A planted 3-term DNF with balanced labels. The error is on {HELD_OUT:,} held-out rows."
    caption = "Held-out error and time of both learners. Lines are medians, and bands span the seeds."
    plot = Plot("proper-vs-improper", caption, _draw, (12, 6))
    return Suite("proper-vs-improper", description, groups, [plot])


def _pac_size(method: str, columns: int) -> int:
    return consistency.learning.sample_size(_CLASSES[method], columns, EPSILON, DELTA)


def _draw(figure: "Figure", records: Sequence[Record]) -> None:
    if not any(record.settled for record in records):
        return
    panels = figure.subplot_mosaic([["rows", "columns", "bound"], ["rows time", "columns time", "bound"]])
    panels["columns time"].sharey(panels["rows time"])
    widths = sorted({COLUMNS, *(record.parameters["columns"] for record in records)})
    for method, style in LEARNER_STYLES.items():
        for x in ("rows", "columns"):
            own = [record for record in records if (record.method, record.group) == (method, x)]
            spread(panels[x], own, x, lambda record: record.numbers.get("error"), **style)
            spread(panels[f"{x} time"], own, x, seconds, **style)
        size = _pac_size(method, COLUMNS)
        for name in ("rows", "rows time"):
            panels[name].axvline(size, color=style["color"], linestyle="--", linewidth=1)
        note = f"PAC size {size:,} "
        panels["rows"].text(size, 0.54, note, color=style["color"], rotation=90, ha="right", va="top")
        panels["bound"].plot(widths, [_pac_size(method, d) for d in widths], linestyle="--", **style)
    for x, label in (("rows", f"examples n (d = {COLUMNS})"), ("columns", f"features d (n = {ROWS})")):
        scale = "log" if x == "rows" else "linear"
        panels[x].axhline(EPSILON, color=GREY, linestyle=":", label=f"ε = {EPSILON}")
        finish(panels[x], xscale=scale, xlabel=label, ylabel="held-out error", ylim=(-0.02, 0.55))
        finish(panels[f"{x} time"], xscale=scale, xlabel=label, ylabel="seconds", yscale="log")
    panels["rows"].set_title("Error as examples are added")
    panels["columns"].set_title("Error as features are added")
    finish(panels["bound"], yscale="log", xlabel="features d", ylabel="examples that the PAC bound asks for")
    panels["bound"].set_title(f"PAC sample size (ε = {EPSILON}, δ = {DELTA})")
    figure.suptitle("Improper learning pays in examples", fontweight="bold")
    legend_below(figure, panels["rows"])
