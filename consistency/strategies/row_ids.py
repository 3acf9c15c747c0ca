"""Text columns with a value for nearly every row, whose literals would take rows × rows of memory.

The other columns are tried first, since a rule on those says more. If none fits, most classes can list the
values of one side. The rest get row generation, as a few rows that take the ids into account refute them.
A column that is only rich in values, as a customer's id is, also waits for the others, and then for a part
of the table in which it has few values.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from consistency.core.budget import Budget
from consistency.core.errors import OutOfTime
from consistency.core.evidence import Refutation
from consistency.core.rules import Linear, Rule, mistakes, used_columns
from consistency.core.sample import Sample
from consistency.families.protocol import Family
from consistency.search.parts import Solver, by_row_generation

_CHEAP_CELLS = 2_000_000  # rows × values, up to which such a column is like any other
_ROWS_PER_VALUE = 2
_RICH_VALUES, _PART_ROWS = 500, 1000
_SECONDS_WITHOUT, _SHARE_WITHOUT = 3, 0.4  # for the other columns, unless they are the best hope
_FIRST_ROWS = 16


def id_columns(family: Family, sample: Sample) -> list[int]:
    return _with_more_values(len(sample) / _ROWS_PER_VALUE, family, sample)


def rich_columns(family: Family, sample: Sample) -> list[int]:
    return _with_more_values(_RICH_VALUES, family, sample)


def _with_more_values(values: float, family: Family, sample: Sample) -> list[int]:
    least = max(values, _CHEAP_CELLS / max(1, len(sample)))
    many = [j for j, c in enumerate(sample.columns) if len(c.levels) > least] if family.has_literals else []
    return [j for j in many if len(np.unique(sample.column(j))) > values]


def blanked(sample: Sample, ids: list[int]) -> Sample:
    """The same table with one value in each of these columns, so that the others keep their places."""
    if not ids:
        return sample
    cells, columns = sample.cells.copy(), list(sample.columns)
    cells[:, ids] = 0
    for j in ids:
        columns[j] = replace(columns[j], levels=columns[j].levels[:1], has_missing=False)
    return replace(sample, columns=tuple(columns), store=cells)


def memorised(family: Family, sample: Sample, ids: list[int]) -> Rule | None:
    """A member that fits by listing the values of one of these columns, if there is one."""
    for j in ids:
        levels = np.fmax(sample.column(j), -1).astype(np.intp)
        labels = dict(zip(levels.tolist(), sample.y.tolist(), strict=True))
        if len(labels) == len(np.unique(sample.label_count * levels + sample.y)):
            return family.by_value(j, labels)
    return None


def for_tidying(family: Family, rule: Rule, sample: Sample) -> Sample:
    """The sample without the rich columns that the rule does not test."""
    rich = rich_columns(family, sample)
    return blanked(sample, sorted(set(rich) - set(used_columns(rule)))) if rich else sample


def only_lists_ids(family: Family, rule: Rule, sample: Sample) -> bool:
    used = [] if isinstance(rule, Linear) else used_columns(rule)
    return len(used) == 1 and used[0] in id_columns(family, sample)


def solve(
    family: Family, sample: Sample, ids: list[int], solver: Solver, budget: Budget
) -> Rule | Refutation:
    listing = memorised(family, sample, ids)
    share = brief(budget) if listing else budget.within(_SHARE_WITHOUT * budget.remaining)
    plain = _rule_without(sample, ids, solver, share)
    return plain or listing or by_row_generation(sample, solver, _FIRST_ROWS, budget)


def shortcut(family: Family, sample: Sample, solver: Solver, budget: Budget) -> Rule | Refutation | None:
    """A rule without the rich columns, or a refutation on the rows with the richest's commonest values."""
    if not (rich := rich_columns(family, sample)):
        return None
    if rule := _rule_without(sample, rich, solver, brief(budget)):
        return rule
    cells = sample.column(max(rich, key=lambda j: len(sample.columns[j].levels)))
    _, values, counts = np.unique(cells, return_inverse=True, return_counts=True)
    rows = np.sort(np.lexsort((values, -counts[values]))[:_PART_ROWS])
    with suppress(OutOfTime):
        if isinstance(found := solver(sample.take(rows), brief(budget)), Refutation):
            return found.through(rows)
    return None


def brief(budget: Budget) -> Budget:
    return budget.within(min(_SECONDS_WITHOUT, _SHARE_WITHOUT * budget.remaining))


def _rule_without(sample: Sample, columns: list[int], solver: Solver, budget: Budget) -> Rule | None:
    with suppress(OutOfTime):
        found = solver(blanked(sample, columns), budget)
        if not isinstance(found, Refutation) and not mistakes(found, sample, sample.y).any():
            return found
    return None
