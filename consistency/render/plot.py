"""An answer as a picture: the rows, where the rule is positive, and the rows that stand in its way."""

import io
import textwrap
import warnings
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from consistency.core import files
from consistency.core.arrays import Floats, Indices
from consistency.core.errors import InputError, plural
from consistency.core.rules import Rule
from consistency.core.sample import Sample
from consistency.render.findings import Findings, Showable
from consistency.render.plot_marks import marks
from consistency.render.plot_trade_off import draw_trade_off
from consistency.render.plot_views import View, views
from consistency.render.reasons import Reason
from consistency.render.rows import positions

MOST_POINTS = 3000
MOST_MARKS = 300
MOST_NUMBERED = 16
_ROWS_OF_EACH_LABEL = 50  # So many are drawn whatever else is left out, or a rare label would vanish.
_MOST_VECTOR_POINTS = 1000  # More are drawn as pixels, to keep an SVG small.
_LONGEST_LEVEL_TICKS = 55  # If the tick labels have more characters in all, they are slanted.
_HULL_DIRECTIONS = 720
_TITLE_WIDTH = 85
MISSING_GLYPHS = "Glyph .* missing|Matplotlib currently does not support"  # Warnings on users' text.
FORMATS = ("png", "svg", "pdf")
LEGEND_BELOW: Any = {"loc": "outside lower center", "frameon": False}
_SHADE, _EDGE = "#D5E8F5", "#04456B"
_TINT = 0.16  # the strength of a label's colour in the region where the rule gives that label
_MOST_IN_LEGEND = 12
# Users' text is never mathematics, and an SVG leaves its glyphs to the viewer, which has more fonts.
_STYLE: Any = {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none", "font.size": 9}


def save_plot(answer: Showable, path: files.PathLike) -> None:
    """Draw an answer: the rows, where the rule is positive, and the rows that stand in its way.

    Parameters
    ----------
    answer : Answer, Survey, Minimum, Repair, Audit or Separation
        What a question returned. An audit is drawn as its trade-off between size and errors.
    path : path
        The file to write. It ends in .png, .svg or .pdf.

    Returns
    -------
    None
        The file is written whole or not at all.

    Raises
    ------
    InputError
        If the name has another ending, the file cannot be written, or the table was never read.

    Examples
    --------
    >>> from consistency import check
    >>> save_plot(check("example:rectangle", "box"), "box.svg")
    """
    form = format_of(path)
    files.write(path, picture(answer.findings(), form))


def format_of(path: files.PathLike) -> str:
    form = Path(path).suffix.lower()[1:]
    if form not in FORMATS:
        raise InputError("A plot needs a name that ends in .png, .svg or .pdf.")
    return form


def picture(found: Findings, form: str) -> bytes:
    content = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", MISSING_GLYPHS)
        draw(found).savefig(content, format=form, dpi=130)
    return content.getvalue()


def draw(found: Findings) -> Figure:
    sample = found.sample
    if sample is None:
        raise InputError("There is nothing to draw, since the table was not read. Allow more time.")
    if found.trade_off:
        return draw_trade_off(found.trade_off, textwrap.fill(found.headline, _TITLE_WIDTH))
    rule, row_ids, meaning = _subject(found)
    marked = positions(sample, row_ids)
    chosen, marked = _thinned(sample, marked)
    rows = sample.take(chosen)
    panels = views(rows, rule, marked if rule is None else marked[:0], found.key_columns)
    figure = Figure(figsize=(3.4 + 3.4 * len(panels), 5), layout="constrained")
    legend: dict[str, Any] = {}
    for axes, view in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        _frame(axes, view)
        legend |= _points(axes, view, rows, sample)
        legend |= _region(axes, view, sample, found.direction is not None)
        if len(marked):
            legend[f"{meaning} ({len(row_ids):,})"] = _rings(axes, view, rows, marked)
            legend |= _clash(axes, view, rows, marked, found.reason) if found.reason else {}
    title = textwrap.fill(found.headline, _TITLE_WIDTH)
    if found.table and found.proved:
        title += f"\nShown for {found.concept_class}."
    figure.suptitle(title, fontsize=10)
    total = sample.origin.whole.rows if sample.origin.whole else len(sample)
    note = f"{len(rows):,} of {total:,} rows are drawn" if len(rows) < total else None
    figure.legend(legend.values(), legend.keys(), ncols=2, title=note, **LEGEND_BELOW)
    return figure


def _subject(found: Findings) -> tuple[Rule | None, list[int], str]:
    """The rule to shade, the rows to mark, and what the marks mean."""
    # Rows on which a direction is zero lie on its edge, so a column that explains the others shows more.
    if found.direction and not (found.separated_rows and found.key_columns):
        return found.direction.rule, list(found.separated_rows), "predicted perfectly"
    if found.separated_rows:
        return None, list(found.separated_rows), "predicted perfectly"
    if found.rule:
        return found.rule.rule, list(found.drop_rows), "rows to drop"
    return None, list(found.witness_rows), "rows that no rule fits together"


def _thinned(sample: Sample, marked: Indices) -> tuple[Indices, Indices]:
    """The rows to draw, and the marked ones among them."""
    rng = np.random.default_rng(0)
    if len(sample) <= MOST_POINTS:
        return np.arange(len(sample)), marked
    parts = [rng.choice(len(sample), MOST_POINTS, replace=False)]
    for side in sample.outcomes[:_MOST_IN_LEGEND]:
        parts.append(rng.permutation(np.flatnonzero(sample.y == side))[:_ROWS_OF_EACH_LABEL])
    # Only a few marks are forced in, or a noisy table would look like nothing but errors.
    forced = marked if len(marked) <= MOST_MARKS else rng.choice(marked, MOST_NUMBERED + 1, replace=False)
    chosen = np.unique(np.concatenate([*parts, forced]))
    return chosen, np.flatnonzero(np.isin(chosen, marked))


def _frame(axes: Axes, view: View) -> None:
    x, y = view.x, view.y
    axes.set(xlim=x.edges[[0, -1]], ylim=y.edges[[0, -1]], xlabel=x.title, ylabel=y.title)
    crowded = sum(map(len, x.ticks.values())) > _LONGEST_LEVEL_TICKS
    slanted: Any = {"rotation": 30, "ha": "right"} if crowded else {}
    axes.set_xticks(list(x.ticks), list(x.ticks.values()), **slanted)
    axes.set_yticks(list(y.ticks), list(y.ticks.values()))
    axes.spines[["top", "right"]].set_visible(False)
    for axis, line in ((x, axes.axvline), (y, axes.axhline)):
        if np.isnan(axis.samples[0]):
            line(axis.edges[1], color="0.6", linewidth=0.8, linestyle=":")


def _points(axes: Axes, view: View, rows: Sample, sample: Sample) -> dict[str, Any]:
    legend = {}
    for side, colour, marker, _, title in marks(sample):
        if count := np.count_nonzero(sample.y == side):
            at = rows.y == side
            legend[f"{title} ({count:,})"] = axes.scatter(
                view.x.places[at],
                view.y.places[at],
                s=float(np.clip(5000 / len(rows), 7, 36)),
                c=colour,
                marker=marker,
                alpha=0.8,
                linewidths=0,
                zorder=3.5 if 2 * count < len(sample) else 3,  # The rarer label lies on top.
                rasterized=len(rows) > _MOST_VECTOR_POINTS,
            )
    return dict(list(legend.items())[:_MOST_IN_LEGEND])


def _region(axes: Axes, view: View, sample: Sample, direction: bool) -> dict[str, Any]:
    if view.region is None:
        return {}
    x, y, inside = view.x.edges, view.y.edges, view.region if sample.labels.every else view.region > 0
    tints: Any = (
        [(mark.colour, _TINT) for mark in marks(sample)] if sample.labels.every else ["white", _SHADE]
    )
    if view.linear and inside.any() and not inside.all():
        middles = (x[1:] + x[:-1]) / 2, (y[1:] + y[:-1]) / 2
        heights = view.region / np.abs(view.region).max()
        axes.contourf(*middles, heights, [0, 2], colors=[_SHADE])
        axes.contour(*middles, heights, [0], colors=[_EDGE], linewidths=1)
    else:
        axes.pcolormesh(
            x, y, inside, cmap=ListedColormap(tints), vmin=0, vmax=len(tints) - 1, rasterized=True
        )
        i, j = np.nonzero(inside[:, 1:] != inside[:, :-1])
        axes.vlines(x[j + 1], y[i], y[i + 1], _EDGE, linewidth=1, capstyle="projecting")
        i, j = np.nonzero(inside[1:] != inside[:-1])
        axes.hlines(y[i + 1], x[j], x[j + 1], _EDGE, linewidth=1, capstyle="projecting")
    if view.projected:
        axes.set_title("the rule's tests on these two columns alone", fontsize=9)
    if sample.labels.every:
        return {"the shade is the rule's label": Patch(facecolor=tints[0], edgecolor=_EDGE)}
    text = "positive side of the separating direction" if direction else "the rule says positive"
    return {text: Patch(facecolor=_SHADE, edgecolor=_EDGE)}


def _rings(axes: Axes, view: View, rows: Sample, marked: Indices) -> Any:
    x, y, few = view.x.places[marked], view.y.places[marked], len(marked) <= MOST_NUMBERED
    if few:
        spots: dict[tuple[float, float], list[int]] = {}
        wide, tall = np.ptp(view.x.edges) / 11, np.ptp(view.y.edges) / 20  # Nearer labels would overlap.
        for a, b, row_id in zip(x, y, rows.row_ids[marked].tolist(), strict=True):
            near = (spot for spot in spots if abs(spot[0] - a) < wide and abs(spot[1] - b) < tall)
            spots.setdefault(next(near, (a, b)), []).append(rows.place(row_id)[1])
        for side, colour, marker, *_ in marks(rows):
            at = rows.y[marked] == side
            axes.scatter(x[at], y[at], s=45, c=colour, marker=marker, linewidths=0, zorder=6)
        box = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
        for spot, numbers in spots.items():
            text = f"{plural(rows.place(0)[0], len(numbers))} {', '.join(map(str, numbers))}"
            axes.annotate(text, spot, (7, 6), textcoords="offset points", fontsize=8, bbox=box, zorder=5)
    size, width = (140, 1.2) if few else (45, 0.6)
    return axes.scatter(x, y, s=size, facecolors="none", edgecolors="black", linewidths=width, zorder=6)


def _clash(axes: Axes, view: View, rows: Sample, marked: Indices, reason: Reason) -> dict[str, Any]:
    """Hulls that meet, or a box with a row of the other label inside, look the same on any two columns."""
    if view.x.discrete or view.y.discrete or np.isnan(rows.cells[marked]).any():
        return {}
    legend = {}
    for side, colour, _, name, _ in marks(rows):
        points = np.column_stack([view.x.places, view.y.places])[marked[rows.y[marked] == side]]
        text = f"{name} ones"
        if len(points) > 1 and reason.hulls:
            outline, text = _hull(points), f"averages of the {text}"
        elif len(points) > 1 and reason.box_around == side:
            (left, low), (right, high) = points.min(axis=0), points.max(axis=0)
            outline = np.array([[left, low], [right, low], [right, high], [left, high]])
            text = f"tightest box around the {text}"
        else:
            continue
        (legend[text],) = axes.fill(*outline.T, facecolor=(colour, 0.15), edgecolor=colour, linewidth=1.4)
    return legend


def _hull(points: Floats) -> Floats:
    """The convex hull, as its farthest point in each of many directions."""
    angles = np.linspace(0, 2 * np.pi, _HULL_DIRECTIONS)
    return points[(points @ np.array([np.cos(angles), np.sin(angles)])).argmax(axis=0)]
