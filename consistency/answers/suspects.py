"""A rule's wrong rows, the part of the rule responsible for each, and a spreadsheet for reviewing them."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Bools, Indices
from consistency.core.errors import warn
from consistency.core.files import PathLike
from consistency.core.rules import (
    Box,
    Cnf,
    DecisionList,
    Dnf,
    NamedRule,
    Rule,
    Scores,
    decided_rows,
    mistakes,
    outcomes,
)
from consistency.core.sample import Cells, Sample
from consistency.core.spelling import lower_truth
from consistency.render.rows import positions
from consistency.render.rule_text import clause_text, term_text
from consistency.tables import write_csv


def by_reliability(rule: Rule, sample: Sample) -> Indices:
    """The numbers of the rule's parts, from the one that is right most often.

    The rows that no part decides count as one more part, whose number comes after the others.
    """
    right = ~mistakes(rule, sample, sample.y)
    records = [_reliability(sample, rows, right) for rows in _part_rows(rule, sample)]
    return np.array(sorted(range(len(records)), key=records.__getitem__, reverse=True))


def responsible_parts(rule: Rule, table: Cells, order: Indices) -> Indices:
    """For each row, the first part in this order that decides it."""
    parts, ranks = np.full(len(table), len(order)), np.argsort(order)
    for rank, rows in zip(ranks, _part_rows(rule, table), strict=True):
        parts[rows & (parts > rank)] = rank
    return order[parts]


def _part_rows(rule: Rule, table: Cells) -> Iterator[Bools]:
    left = np.ones(len(table), bool)
    for rows, _ in decided_rows(rule, table):
        left &= ~rows
        yield rows
    yield left


class Verdicts(NamedTuple):
    """For some rows, the label that a rule gives each, and the term responsible."""

    rows: Indices
    labels: Sequence[object]
    terms: Sequence[str]


def verdicts(
    named: NamedRule, sample: Sample, row_ids: Sequence[int], *, reordered: bool = False
) -> Verdicts:
    """What the rule says of these rows.

    If they are `reordered`, those under the most reliable part are first.
    """
    rows, order = positions(sample, row_ids), by_reliability(named.rule, sample)
    parts = responsible_parts(named.rule, sample.take(rows), order)
    if reordered:
        by_rank = np.argsort(np.argsort(order)[parts], kind="stable")
        rows, parts = rows[by_rank], parts[by_rank]
    says, text = outcomes(named.rule, sample.take(rows)).tolist(), cache(partial(part_text, named))
    terms = [text(part, outcome) for part, outcome in zip(parts.tolist(), says, strict=True)]
    return Verdicts(rows, [named.labels.predictions[outcome] for outcome in says], terms)


def _reliability(sample: Sample, rows: Bools, right: Bools) -> tuple[Fraction, int]:
    weight = int(sample.costs[rows].sum())
    return Fraction(int(sample.costs[rows & right].sum()), max(1, weight)), weight


def save_flagged(
    path: PathLike,
    named: NamedRule | None,
    sample: Sample | None,
    row_ids: Sequence[int],
    scores: Sequence[float] | None = None,
) -> None:
    """Write a rule's wrong rows.

    Without scores to order them, those under the most reliable part are first.
    """
    if named is None or sample is None:
        warn([f"No rule was found in time, so {path} was not written."], stacklevel=3)
        return
    write_rows(path, sample, verdicts(named, sample, row_ids, reordered=scores is None), scores)


def write_rows(path: PathLike, sample: Sample, said: Verdicts, scores: Sequence[float] | None = None) -> None:
    write_csv(path, *flagged_table(sample, said, scores))


def flagged_table(
    sample: Sample, said: Verdicts, scores: Sequence[float] | None, *, has_places: bool = True
) -> tuple[list[str], Iterator[list[object]]]:
    """A header, and the source's rows with their line, the rule's label, the term and any score."""
    first = 0 if has_places else 1
    header, cells = own_cells(sample, said.rows)
    more: dict[str, Iterable[object]] = {"rule_label": map(lower_truth, said.labels), "term": said.terms}
    more |= {} if scores is None else {"score": scores}
    added = [sample.place(0)[0], *more]
    taken = {name.casefold() for name in header}
    while not taken.isdisjoint(added[first:3]):
        added = [f"flagged_{name}" for name in added]
    while added[-1] in taken:  # A table's own `score` renames only ours.
        added[-1] = f"flagged_{added[-1]}"
    lines = (sample.place(row_id)[1] for row_id in sample.row_ids[said.rows].tolist())
    table = ([line, *own, *last] for line, own, *last in zip(lines, cells, *more.values(), strict=True))
    return [added[0], *header, *added[1:]][first:], (row[first:] for row in table)


def own_cells(sample: Sample, rows: Indices) -> tuple[list[str], list[list[str]]]:
    """Every column of the source if they were kept, else the sample's. The label is always among them."""
    origin = sample.origin
    if origin.own_cells:
        header, cells = list(origin.all_columns), origin.own_cells(sample.row_ids[rows])
        if origin.options.get("label") is not None:
            return header, cells
    else:
        header = [column.name for column in sample.columns]
        cells = [
            [
                "" if np.isnan(cell) else sample.text(row, j)
                for j, cell in enumerate(sample.rows(slice(row, row + 1))[0])
            ]
            for row in rows.tolist()
        ]
    labelled = [[*own, str(sample.label_of(row))] for own, row in zip(cells, rows.tolist(), strict=True)]
    return [*header, sample.labels.name], labelled


def part_text(named: NamedRule, part: int, positive: bool) -> str:
    rule, columns = named.rule, named.columns
    match rule:
        case Dnf() | Box():
            return term_text(rule.parts[part], columns) if positive else "no term holds"
        case Cnf():
            return "every clause holds" if positive else f"NOT ({clause_text(rule.parts[part], columns)})"
        case DecisionList():
            return term_text(rule.parts[part], columns) if part < len(rule.parts) else "no step holds"
        case Scores():
            return "the highest score"
    return "the rule holds" if positive else "the rule does not hold"
