"""Which rows of a table are not independent of each other, and so must be held out together.

They are copies of a row, the rows of one subject, and neighbours in time. docs/audit.md gives the signs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from consistency.core.arrays import Bools, Floats, Indices
from consistency.core.budget import Budget
from consistency.core.errors import InputError, quoted
from consistency.core.sample import Cells, Kind, Sample
from consistency.render.rows import joined
from consistency.render.rule_text import word
from consistency.strategies.dependence import clock, subjects
from consistency.strategies.dependence.agreement import coded, combined, kappa, pairs_within, without_crowds
from consistency.strategies.dependence.clock import SHORT_SPANS, Clock
from consistency.strategies.dependence.copies import copies
from consistency.strategies.dependence.subjects import Subjects, Values
from consistency.tables.guess.doubts import ID_NAME

MOST_COLUMNS = 60  # of a wide table, only this many are looked at
_BLOCKS = 50  # A table of spells counts as this many independent stretches of time.
_CLUSTERED = 0.2  # With a lower kappa within subjects, spells matter more than they do.
_CONSTANT = 0.9  # the kappa of an attribute within subjects
_GIANT_SHARE = 0.1  # of the rows


@dataclass(frozen=True, eq=False)
class Dependence:
    """`units` number the groups of rows that count as one observation. It is None if every row does.

    `has_whole_spans` says that each fold is one contiguous span of the clock.
    """

    y: Indices
    units: Indices | None = None
    subjects: Subjects | None = None
    has_copies: bool = False
    clock: Clock | None = None
    has_whole_spans: bool = False

    @property
    def group(self) -> str | None:
        return self.subjects.columns[0] if self.subjects else None

    @property
    def time(self) -> str | None:
        return self.clock.column if self.clock else None

    @property
    def in_spells(self) -> bool:
        return self.clock is not None and self.clock.in_spells

    @cached_property
    def clustering(self) -> float:
        """Cohen's kappa of the label within units, from 0 to 1."""
        return 0.0 if self.units is None else max(0.0, kappa(self.y, pairs_within(self.units)))

    @property
    def design_effect(self) -> float:
        """Kish's factor by which the rows overstate the evidence about the label."""
        sizes = np.ones(1) if self.units is None else np.bincount(self.units)
        return float(1 + (sizes @ sizes / sizes.sum() - 1) * self.clustering)

    def independent_rows(self, *, of_each_label: bool = False) -> Indices:
        """The first row of each unit, or the first of each label in each unit."""
        if self.units is None:
            return np.arange(len(self.y))
        groups = combined([self.units, self.y]) if of_each_label else self.units
        return np.sort(np.unique(groups, return_index=True)[1])

    def take(self, rows: Bools) -> "Dependence":
        """The same ties among some of the rows."""
        units = None if self.units is None else coded(self.units[rows])
        when = self.clock and self.clock._replace(moments=self.clock.moments[rows])
        people = self.subjects and self.subjects._replace(groups=self.subjects.groups[rows])
        return replace(self, y=self.y[rows], units=units, subjects=people, clock=when)

    def folds(self, count: int, rng: np.random.Generator) -> Indices:
        """Each row's fold. They are spans of time if there is a clock, and otherwise stratified by label."""
        if self.clock:
            spans = count if self.has_whole_spans else SHORT_SPANS
            return (self.places(rng) * spans).astype(np.intp) % count
        units = np.arange(len(self.y)) if self.units is None else self.units
        mean_label = np.bincount(units, self.y) / np.bincount(units)
        order = rng.permutation(len(mean_label))
        return (np.argsort(order[np.argsort(mean_label[order], kind="stable")]) % count)[units]

    def places(self, rng: np.random.Generator) -> Floats:
        """A place from 0 to 1 for each row, which its unit shares: in time if there is a clock, or random."""
        units = np.arange(len(self.y)) if self.units is None else self.units
        if self.clock is None:
            return _shares_before(rng.permutation(units.max() + 1)[units])
        means = np.bincount(units, _shares_before(self.clock.moments)) / np.bincount(units)
        return _shares_before(coded(means.round(9))[units])

    def causes(self) -> list[str]:
        """What ties rows together, in words."""
        causes = ["copies of a row"] if self.has_copies else []
        if self.subjects:
            names = list(map(word, self.subjects.columns))
            causes.append(f"rows with the same {joined(names)}")
        if self.clock and self.in_spells:
            causes.append(f"neighbours in {word(self.clock.column)}, along which the label comes in spells")
        return causes


def _shares_before(codes: Indices) -> Floats:
    """For each row, the share of the rows that come before it, with half of those that tie with it."""
    counts = np.bincount(codes)
    return ((counts.cumsum() - counts / 2) / len(codes))[codes]


def by_promise(names: Sequence[str]) -> list[int]:
    """The positions of the columns to look at, those whose names suggest a subject or a time first."""
    patterns = subjects.SUBJECT_NAME, ID_NAME, clock.TIME_NAME
    return sorted(range(len(names)), key=lambda j: not any(p.fullmatch(names[j]) for p in patterns))


def find(
    sample: Sample,
    budget: Budget,
    others: Cells | None = None,
    group: str | None = None,
    time: str | None = None,
) -> Dependence:
    """Find what ties the sample's rows together.

    `others` are more columns of those rows, which are no features.

    `group` and `time` name a column, or are empty for none. If they are None, the table is searched.
    """
    y = sample.y.astype(np.intp)
    features, rest = _values(sample, (group, time)), _values(others, (group, time))
    named = {values.column.name: values for values in (*features, *rest)}
    for flag, name in (("--group", group), ("--time", time)):
        if name and named[name].distinct - np.isnan(named[name].cells).any() < 2:
            raise InputError(f"{flag} needs a column with several values, and {quoted(name)} has only one.")
    if time and named[time].column.kind is Kind.CATEGORICAL:
        raise InputError(
            f"--time needs dates or numbers, and {quoted(time)} holds words. Give it to --group."
        )
    people = subjects.by_id(named[group]) if group else None
    if group is None:
        people = subjects.find(features, rest, y, budget)
    if people and np.isnan(named[people.columns[0]].cells).any():
        # Where an id is blank, the subjects' attributes may still tell whose row it is.
        pairs = pairs_within(people.groups)
        attributes = [values for values in features if (values.column.name,) != people.columns]
        if constant := [values.codes for values in attributes if kappa(values.codes, pairs) >= _CONSTANT]:
            people = people._replace(groups=_linked(people.groups, without_crowds(combined(constant))))
    when = clock.of(named[time], y) if time else None
    if time is None:
        when = clock.find(features, rest, y)
    found = Dependence(y, people.groups if people else None, people, clock=when)
    own = [j for j, column in enumerate(sample.columns) if not people or (column.name,) != people.columns]
    compared = sample.only_columns(own) if 0 < len(own) < len(sample.columns) else sample
    if group != "" and (equal := copies(compared)) is not None:
        units = equal if found.units is None else _linked(found.units, equal)
        found = replace(found, units=units, has_copies=units is not found.units)
    if when and when.in_spells and found.clustering < _CLUSTERED:
        found = Dependence(y, clock=when)
    if when and when.in_spells and (found.units is None or found.units.max() >= _BLOCKS):
        blocks = (found.places(budget.rng()) * _BLOCKS).astype(np.intp)
        found = replace(found, units=coded(blocks))
    return replace(found, has_whole_spans=bool(time) or found.in_spells)


def _values(table: Cells | None, wanted: tuple[str | None, ...]) -> list[Values]:
    if table is None:
        return []
    names = [column.name for column in table.columns]
    own = [j for j in by_promise(names) if not table.columns[j].derivation and not table.is_sparse]
    chosen = {*own[:MOST_COLUMNS], *(names.index(name) for name in wanted if name in names)}
    return [Values.of(table.columns[j], table.column(j)) for j in sorted(chosen)]


def _linked(subjects: Indices, equal: Indices) -> Indices:
    """The groups of subjects that equal rows connect.

    The subjects stay as they are if that would join too many.
    """
    if combined([subjects, equal]).max() == equal.max():
        return subjects
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first = np.unique(equal, return_index=True)[1][equal]
    links = coo_array((np.ones(len(equal)), (subjects, subjects[first])), (subjects.max() + 1,) * 2)
    units = connected_components(links, directed=False)[1].astype(np.intp)[subjects]
    return units if np.bincount(units).max() <= _GIANT_SHARE * len(units) else subjects
