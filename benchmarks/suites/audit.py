"""What people act on in an audit, beside trees: the test error, the finding, the leaks and the suspects."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean

from consistency.core.errors import InputError
from consistency.render.rows import aligned

from .. import methods, misleading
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
_OURS, _TREE, _BOOSTED = methods.AUDIT.name, methods.TREE.name, methods.BOOSTED.name
# Each column of a summary: its title, its method, the number that it averages, and its format.
_COLUMNS = {
    "splits": [
        ("our test error", _OURS, "error", ".2%"),
        ("the tree's", _TREE, "error", ".2%"),
        ("boosted trees'", _BOOSTED, "error", ".2%"),
        ("our tests", _OURS, "tests", ".1f"),
        ("the tree's", _TREE, "tests", ".1f"),
    ],
    "planted": [
        ("our held-out error", _OURS, "held_out", ".2%"),
        ("boosted trees'", _BOOSTED, "held_out", ".2%"),
        ("our suspects flipped", _OURS, "flipped", ".0%"),
        ("boosted trees'", _BOOSTED, "flipped", ".0%"),
        ("leaks named", _OURS, "leaks_named", ".0%"),
        ("other columns named", _OURS, "false_leaks", ".1f"),
    ],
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


def _misleading(full: bool) -> list[Instance]:
    size = {"rows": 10_000 if full else 2000}
    noises = ("plain", "copies", "customers", "spells")
    return [
        *(Instance(f"noise {kind}", misleading.noise, size | {"kind": kind}) for kind in noises),
        *(Instance(f"leak {kind}", misleading.leak, size | {"kind": kind}) for kind in misleading.LEAKS),
        Instance("ratio policy", misleading.ratio_policy, size),
        Instance("pocket", misleading.pocket, size),
        Instance("flips", misleading.flips, size),
    ]


def _with_truth(listing: Path) -> list[Instance]:
    try:
        names = list(json.loads(listing.read_text()).keys())
    except (ValueError, AttributeError):
        raise InputError(f"{listing} must be a JSON object with a list for each table's name.") from None
    return [file_instance(name, misleading.from_file, listing.with_name(name), None) for name in names]


def _summary(records: Sequence[Record], group: str) -> Iterator[str]:
    def means(instance: str, method: str, key: str) -> list[float]:
        own = (r.numbers for r in records if (r.group, r.instance, r.method) == (group, instance, method))
        values = [numbers[key] for numbers in own if key in numbers]
        return [mean(values)] if values else []

    names = list(dict.fromkeys(record.instance for record in records if record.group == group))
    table = [[name] for name in ("", *names, "mean")]
    for title, method, key, form in _COLUMNS[group]:
        cells = [means(name, method, key) for name in names]
        cells.append([mean(own[0] for own in cells if own)] if any(cells) else [])
        for row, text in zip(
            table, [title, *(format(own[0], form) if own else "" for own in cells)], strict=True
        ):
            row.append(text)
    for row in table if group == "planted" else ():
        found = (r.detail for r in records if (r.group, r.instance, r.method) == (group, row[0], _OURS))
        row.append(", ".join(dict.fromkeys(found)) if row[0] else "our findings")
    yield from aligned(table, left=True) if names else ()


def suite(full: bool, data: Path | None) -> Suite:
    has_truth = data is not None and (data / "truth.json").is_file()
    groups = []
    if not has_truth:
        instances, seeds = _files(data) if data else _generated(full), range(SPLITS if full or data else 2)
        groups.append(Group("splits", instances, [methods.AUDIT, methods.TREE, methods.BOOSTED], seeds))
    if has_truth or data is None:
        planted = _with_truth(data / "truth.json") if data else _misleading(full)
        both = [methods.PLANTED_AUDIT, methods.PLANTED_BOOSTED]
        groups.append(Group("planted", planted, both, range(SPLITS if full else 1)))
    description = (
        "A run of `splits` learns from 70% of a table and is tested on the rest. A run of `planted` sees a "
        "whole table whose truth is known. Our time includes the proofs, which trees do not have."
    )
    return Suite(
        "audit",
        description,
        groups,
        findings=lambda records: [line for g in _COLUMNS for line in _summary(records, g)],
    )
