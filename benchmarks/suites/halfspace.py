"""Halfspaces beside the full LP, at scale, wide and sparse, as a separation diagnosis, and from a file."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median

from .. import methods, plots
from ..data import BOUNDS, questions, selected
from ..generators import factors, halfspace_file, logistic, planted_halfspace, sparse_halfspace
from ..records import Record
from ..suite import DOES_NOT_FIT, FITS, Group, Instance, Outcome, Suite


def planted(rows: int, columns: int, flips: int = 0) -> Instance:
    name = f"{rows}x{columns} {f'{flips} flipped' if flips else 'separable'}"
    parameters = {"rows": rows, "columns": columns, "flips": flips}
    return Instance(name, planted_halfspace, parameters, None if flips else FITS)


def _factors(rows: int, *levels: int) -> Instance:
    name = f"{rows} rows, {' and '.join(map(str, levels))} levels"
    return Instance(name, factors, {"rows": rows, "levels": list(levels)})


def _sparse(rows: int, columns: int, flips: int = 0) -> Instance:
    name = f"sparse {rows}x{columns} {f'{flips} flipped' if flips else 'separable'}"
    parameters = {"rows": rows, "columns": columns, "flips": flips}
    return Instance(name, sparse_halfspace, parameters, None if flips else FITS)


def _wide_groups(full: bool) -> list[Group]:
    scale, limit = (10, 30) if full else (1, 10)
    levels = [_factors(2000, 200), _factors(20_000, 500), _factors(5000, 100, 50)]
    rows = 2000 * scale
    wide = [_factors(rows, rows // 4), _sparse(rows, 5000 * scale), _sparse(rows, rows // 10, rows // 10)]
    wide.append(planted(500 * scale, 100 * scale, 50 * scale))
    growing = [_sparse(rows, 5000 * scale), _sparse(10 * rows, 50_000 * scale)]
    return [
        Group(
            "levels",
            levels,
            [methods.SPARSE_SEPARATION, methods.SEPARATING_LP],
            range(3 if full else 1),
            limit,
        ),
        Group("wide", wide, [methods.SPARSE_CHECK, methods.SPARSE_LP], time_limit=limit),
        Group("non-zeros", growing, [methods.SPARSE_CHECK], time_limit=4 * limit),
    ]


def suite(full: bool, data: Path | None) -> Suite:
    rows, limit, seeds = (100_000, 120, (0, 1, 2)) if full else (10_000, 20, (0,))
    rivals = [methods.CHECK, methods.SCIPY_LP, methods.PULP_LP]
    generated = [planted(*shape, flips) for shape in ((rows, 20), (rows // 2, 50)) for flips in (0, 5)]
    shapes = (rows, 20), (3 * rows // 5, 40)
    refuted = [planted(*shape, flips) for shape in shapes for flips in ((1, 9, 100) if full else (9,))]
    size, kinds = {"rows": rows, "columns": 20}, ("complete", "quasi-complete", "overlap")
    separations = [Instance(f"{rows}x20 {k}", logistic, size | {"separation": k}, Outcome(k)) for k in kinds]
    files = [Instance(f"{n}x20", halfspace_file, {"rows": n, "columns": 20}, FITS) for n in (rows, 10 * rows)]
    groups = [
        Group("lp", generated, rivals[:2], range(5 if full else 1), limit),
        Group("no", refuted, rivals[:2], range(5 if full else 1), limit),
        Group("pulp", generated, rivals[::2], time_limit=limit),
        *_wide_groups(full),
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
    lines, checksums = [], dict[tuple[str, int], list[int]]()
    for record in (r for r in records if r.group == "levels" and r.settled):
        checksums.setdefault((record.instance, record.seed), []).append(record.numbers["checksum"])
    if pairs := [found for found in checksums.values() if len(found) == 2]:
        lines.append(
            f"levels: both separate the same rows in {sum(a == b for a, b in pairs)} of {len(pairs)} runs."
        )
    peaks = {r.parameters["rows"]: r.peak_bytes or 0 for r in records if r.group == "non-zeros" and r.settled}
    if len(peaks) == 2:
        lines.append(
            f"non-zeros: ten times as many take {peaks[max(peaks)] / peaks[min(peaks)]:.1f}× the memory."
        )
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
