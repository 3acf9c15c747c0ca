"""The files beside the records: a CSV, the suite's figures, and one page that holds it all."""

import base64
import io
import json
from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path

from jinja2 import Environment
from matplotlib.figure import Figure

from consistency.core import files
from consistency.tables import write_csv

from .records import Record
from .suite import Suite
from .summary import summarise

_FIELDS = (
    *("suite", "group", "instance", "method", "seed", "time_limit", "status", "seconds", "peak_bytes"),
    *("verdict", "lower", "upper", "detail", "finished"),
)


def write_all(suite: Suite, records: Sequence[Record], folder: Path) -> Path:
    """Write the summary, the plots and the report, and return the report's path."""
    _write_table(records, folder / "results.csv")
    template = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    settings = {json.dumps([r.machine, r.versions]): (r.machine, r.versions) for r in records}
    page = Environment(autoescape=True).from_string(template)
    files.write(
        folder / "report.html",
        page.render(
            suite=suite,
            summary=summarise(suite, records),
            done=len(records),
            total=sum(1 for _ in suite.runs()),
            dates=sorted({record.finished[:10] for record in records}),
            figures=list(_figures(suite, records, folder)),
            settings=settings.values(),
        ),
    )
    return folder / "report.html"


def _write_table(records: Sequence[Record], path: Path) -> None:
    rows = [
        {name: getattr(record, name) for name in _FIELDS}
        | {f"parameters.{name}": value for name, value in record.parameters.items()}
        | {f"numbers.{name}": value for name, value in record.numbers.items()}
        for record in records
    ]
    header = list(dict.fromkeys([*_FIELDS, *(name for row in rows for name in row)]))
    cells = ([json.dumps(v) if isinstance(v, list | dict) else v for v in map(r.get, header)] for r in rows)
    write_csv(path, header, cells)


def _figures(suite: Suite, records: Sequence[Record], folder: Path) -> Iterator[tuple[str, str]]:
    for plot in suite.plots:
        figure = Figure(figsize=plot.size, dpi=100, layout="constrained")
        plot.draw(figure, records)
        if figure.axes:
            figure.savefig(image := io.BytesIO(), format="png")
            files.write(folder / f"{plot.name}.png", image.getvalue())
            yield plot.caption, base64.b64encode(image.getvalue()).decode()
