"""Test error and size of the rule that `audit` recommends, beside a decision tree."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean

from consistency.core.errors import InputError
from consistency.render.rows import aligned

from .. import methods
from ..data import TABLES, file_instance
from ..generators import split_file, split_generated
from ..records import Record
from ..suite import Group, Instance, Suite

SPLITS = 5
# Public tables with noisy labels, under their usual file names, and their label columns.
_KNOWN = {
    "HMDA.csv": "deny",
    "CreditCard.csv": "card",
    "credit_data.csv": "Status",
    "mlc_churn.csv": "churn",
    "adult.data": "last",
    "pima-indians-diabetes.csv": "last",
}


def _files(data: Path) -> list[Instance]:
    """The known tables that are there, or else every table."""
    paths = [path for path in sorted(data.rglob("*")) if path.suffix.lower() in TABLES and path.is_file()]
    known = {path.name: path for path in paths if path.name in _KNOWN}
    if known:
        return [
            file_instance(name, split_file, path, None, label=_KNOWN[name]) for name, path in known.items()
        ]
    if not paths:
        raise InputError(f"{data} holds no table. Add {', '.join(TABLES)} files.")
    return [file_instance(str(path.relative_to(data)), split_file, path, None) for path in paths]


def _generated(full: bool) -> list[Instance]:
    rows = 10_000 if full else 2000
    policy = {"generator": "policy", "rows": rows, "columns": 8, "levels": 6, "flips": rows // 20}
    logistic = {"generator": "logistic", "rows": rows, "columns": 6}
    return [Instance(f"{own['generator']} {rows}", split_generated, own) for own in (policy, logistic)]


def _findings(records: Sequence[Record]) -> Iterator[str]:
    names = [methods.AUDIT.name, methods.TREE.name]
    means: dict[str, list[float]] = {}
    for instance in dict.fromkeys(record.instance for record in records):
        scored = [record for record in records if record.instance == instance and "error" in record.numbers]
        runs = [[record.numbers for record in scored if record.method == name] for name in names]
        if all(runs):
            means[instance] = [mean(run[key] for run in own) for key in ("error", "tests") for own in runs]
    if not means:
        return
    columns = list(zip(*means.values(), strict=True))
    rows = [*means.items(), ("mean error, all tests", [*map(mean, columns[:2]), *map(sum, columns[2:])])]
    table = [["", "our test error", "the tree's", "our tests", "the tree's"]]
    table += [[name, f"{a:.2%}", f"{b:.2%}", f"{c:.1f}", f"{d:.1f}"] for name, (a, b, c, d) in rows]
    yield from aligned(table, left=True)


def suite(full: bool, data: Path | None) -> Suite:
    instances = _files(data) if data else _generated(full)
    group = Group("splits", instances, [methods.AUDIT, methods.TREE], range(SPLITS if full or data else 2))
    description = (
        "Each run learns from 70% of a table and is tested on the rest. Our time includes the proofs of the "
        "lower bounds, which the tree has no counterpart to."
    )
    return Suite("audit", description, [group], findings=lambda records: list(_findings(records)))
