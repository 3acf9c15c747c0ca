"""Halfspaces beside the full LP, at scale, as a separation diagnosis, and from a file."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median

from .. import methods, plots
from ..data import BOUNDS, questions, selected
from ..generators import halfspace_file, logistic, planted_halfspace
from ..records import Record
from ..suite import DOES_NOT_FIT, FITS, Group, Instance, Outcome, Suite


def planted(rows: int, columns: int, flips: int = 0) -> Instance:
    name = f"{rows}x{columns} {f'{flips} flipped' if flips else 'separable'}"
    parameters = {"rows": rows, "columns": columns, "flips": flips}
    return Instance(name, planted_halfspace, parameters, None if flips else FITS)


def suite(full: bool, data: Path | None) -> Suite:
    rows, limit, seeds = (100_000, 120, (0, 1, 2)) if full else (10_000, 20, (0,))
    rivals = [methods.CHECK, methods.SCIPY_LP, methods.PULP_LP]
    generated = [planted(*shape, flips) for shape in ((rows, 20), (rows // 2, 50)) for flips in (0, 5)]
    size, kinds = {"rows": rows, "columns": 20}, ("complete", "quasi-complete", "overlap")
    separations = [Instance(f"{rows}x20 {k}", logistic, size | {"separation": k}, Outcome(k)) for k in kinds]
    files = [Instance(f"{n}x20", halfspace_file, {"rows": n, "columns": 20}, FITS) for n in (rows, 10 * rows)]
    groups = [
        Group("lp", generated, rivals, time_limit=limit),
        Group("scale", [planted(rows, 50), planted(10 * rows, 50)], [methods.CHECK], seeds, limit),
        Group("separation", separations, [methods.SEPARATION, methods.FIRTHMODELS], time_limit=limit),
        Group("csv", files, [methods.COMMAND, methods.PANDAS_READ, methods.PANDAS_SCRIPT], seeds, limit),
    ]
    if data:
        tables = [
            listed.table("halfspace", _verdict(listed.known))
            for listed in selected(questions(data, "halfspace-repair.tsv", BOUNDS), full)
        ]
        groups.append(Group("tables", tables, rivals, time_limit=limit))
    description = "Is the table linearly separable? Our times include the exact verification."
    return Suite("halfspace", description, groups, [plots.TIMES], _findings)


def _verdict(errors: tuple[int, ...]) -> Outcome | None:
    """What known bounds on the fewest errors say of whether a halfspace fits."""
    if errors and errors[0]:
        return DOES_NOT_FIT
    return FITS if errors == (0, 0) else None


def _findings(records: Sequence[Record]) -> list[str]:
    lines = []
    for group, source in (("scale", "array"), ("csv", "file")):
        done = [record for record in records if record.group == group and record.settled]
        times: dict[int, float] = {}
        for rows in sorted({r.parameters["rows"] for r in done if r.method == "consistency"}):
            runs = [record for record in done if record.parameters["rows"] == rows]
            ours = [record for record in runs if record.method == "consistency"]
            times[rows] = median(record.seconds or 0 for record in ours)
            memory = max((record.peak_bytes or 0) / record.numbers["input_bytes"] for record in ours)
            facts = [f"peak memory is {memory:.2f}× the {source}'s size"]
            for method in ("pandas-read", "pandas-script"):
                if reading := [record.seconds or 0 for record in runs if record.method == method]:
                    ratio = times[rows] / median(reading)
                    facts.append(f"the command takes {ratio:.2f}× the time of {method}")
            if rows != (fewest := min(times)):
                facts.append(f"the time is {times[rows] / times[fewest]:.1f}× that of {fewest:,} rows")
            lines.append(f"{group}, {rows:,} rows: {'; '.join(facts)}.")
    return lines
