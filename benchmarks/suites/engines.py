"""Tables that stay in DuckDB, beside one scan with the true rule in the same engine."""

import os
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import consistency

from .. import product
from ..records import Record
from ..suite import DOES_NOT_FIT, FITS, Group, Instance, Method, Outcome, Suite

_COLUMNS, _FILE_ROWS, _GROUP_ROWS = 10, 5_000_000, 125_000
_RARE_SIDE = 0.01  # Three such tests pick out one row in a million.
_AUDIT_FLIPS = 0.001
_GRACE = 30.0


class Folder(NamedTuple):
    path: Path
    concept_class: str
    rule: str  # the planted one, in SQL
    flips: int


def _planted(rule: str, rng: np.random.Generator) -> str:
    if rule == "halfspace":
        weights = rng.standard_normal(_COLUMNS).tolist()
        return f"{' + '.join(f'{w!r}::DOUBLE * x{j}' for j, w in enumerate(weights))} > {sum(weights) / 2!r}"
    a, b, c, d = rng.uniform(0.55, 0.8, 4).tolist()
    rare = " AND ".join(f"x{j} < {_RARE_SIDE}" for j in (4, 5, 6))
    return f"(x0 > {a!r} AND x1 > {b!r}) OR (x2 > {c!r} AND x3 < {1 - d!r}) OR ({rare})"


def parquet_folder(seed: int, rows: int, rule: str, flips: int) -> Folder:
    """Uniform doubles, sorted by the first column. Writing them in groups keeps the peak memory low."""
    import duckdb
    import pyarrow as pa
    import pyarrow.parquet as pq

    rng, path = np.random.default_rng(seed), Path(tempfile.mkdtemp())
    sql, flipped, writer = _planted(rule, rng), rng.choice(rows, flips, replace=False), None
    with duckdb.connect() as database:
        for start in range(0, rows, _GROUP_ROWS):
            cells = rng.random((_COLUMNS, size := min(_GROUP_ROWS, rows - start)))
            cells[0] = (start + np.sort(cells[0]) * size) / rows
            group = pa.table({f"x{j}": own for j, own in enumerate(cells)})
            y = database.from_arrow(group).project(f"({sql}) AS y").fetchnumpy()["y"].astype(np.int8)
            y[flipped[(start <= flipped) & (flipped < start + size)] - start] ^= 1
            group = group.append_column("label", pa.array(y))
            if writer is None or not start % _FILE_ROWS:
                writer and writer.close()
                writer = pq.ParquetWriter(
                    path / f"{start:012}.parquet", group.schema, use_dictionary=["label"]
                )
            writer.write_table(group)
        writer and writer.close()
    os.sync()  # The disk would otherwise still be busy during the first scans.
    return Folder(path, "halfspace" if rule == "halfspace" else "3-term-dnf", sql, flips)


def _one_scan(folder: Folder, limit: float) -> Outcome:
    import duckdb

    table = duckdb.connect().read_parquet(str(folder.path / "*.parquet"))
    [(wrong,)] = table.filter(f"({folder.rule}) <> (label = 1)").aggregate("count(*)").fetchall()
    return Outcome("inconsistent" if wrong else "consistent", numbers={"errors": wrong})


def _spent(answer: "consistency.Answer | consistency.Audit") -> dict[str, int | None]:
    return {"scans": answer.scans, "rows_fetched": answer.rows_fetched}


def _check(folder: Folder, limit: float) -> Outcome:
    answer = consistency.check(folder.path, folder.concept_class, in_place=True, time_limit=limit)
    return Outcome(answer.verdict, detail=answer.reason or "", numbers=_spent(answer))


def _audit(folder: Folder, limit: float) -> Outcome:
    answer = consistency.audit(folder.path, in_place=True, time_limit=limit)
    found = {"errors": answer.errors, "tests": answer.recommended and answer.recommended.tests}
    return Outcome("inconsistent" if answer.errors else "unknown", numbers=_spent(answer) | found)


def _instance(rows: int, rule: str, flips: int) -> Instance:
    name = f"{rule} {rows:,}" + (f", {flips:,} flipped" if flips else "")
    return Instance(
        name, parquet_folder, {"rows": rows, "rule": rule, "flips": flips}, DOES_NOT_FIT if flips else FITS
    )


def _findings(records: Sequence[Record]) -> list[str]:
    sentences = []
    for record in (record for record in records if "scans" in record.numbers):
        facts = (f"{key} {value:,}" for key, value in record.numbers.items() if value is not None)
        sentences.append(f"{record.instance}, seed {record.seed}: {', '.join(facts)}.")
    return sentences


def suite(full: bool, data: Path | None) -> Suite:
    rows, limit = (50_000_000, 120) if full else (1_000_000, 30)
    ours = partial(Method, "consistency", imports=("consistency.engines.duck",), grace=_GRACE)
    scan = Method("one-scan", _one_scan, ("duckdb",), baseline=True)
    sizes = [
        (n, rule, flips)
        for rule in ("3-term-dnf", "halfspace")
        for n, flips in ((rows // 10, 0), (rows, 0), (rows, 1))
    ]
    audited = _instance(2 * rows // 5, "3-term-dnf", round(_AUDIT_FLIPS * 2 * rows / 5))
    groups = [
        Group(
            "check",
            [_instance(*size) for size in sizes],
            [ours(_check, prepare=product.loaded), scan],
            range(3 if full else 1),
            time_limit=limit,
        ),
        Group("audit", [audited], [ours(_audit, prepare=product.with_all_kernels), scan], time_limit=limit),
    ]
    description = (
        "Does a rule fit a folder of Parquet files? The baseline knows the rule, and only counts its errors."
    )
    return Suite("engines", description, groups, findings=_findings)
