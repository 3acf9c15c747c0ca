"""Reading a table for a question that holds rows out, which must know the rows that belong together."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from consistency.core.budget import Budget
from consistency.core.errors import InputError, quoted
from consistency.core.sample import Cells, Column, Kind, Sample
from consistency.strategies import dependence
from consistency.strategies.dependence import Dependence
from consistency.tables.cells.names import Names
from consistency.tables.guess.kinds import KindGuesser
from consistency.tables.meaning import features
from consistency.tables.meaning.build import Several, without_columns
from consistency.tables.meaning.columns import Reading
from consistency.tables.meaning.roles import LABEL_NAMES, means_none
from consistency.tables.options import Options, parse
from consistency.tables.reading import Input, spare_row_ids


class Prepared(NamedTuple):
    """A table that is ready for cross-validation.

    `sample` has the features, and `ids` the columns that name its rows or its subjects. `callers` is the
    `Sample` from which both were taken, if the caller gave one.
    """

    sample: Sample
    dependence: Dependence
    ids: Cells
    set_aside: tuple[str, ...]
    callers: Sample | None


@dataclass
class Reader:
    """Reads a table as `ask` expects, and keeps what it has `prepared`.

    `group` and `time` are the caller's flags. With `sets_ids_aside`, the columns that look like ids of rows
    or of subjects are no features, unless `columns` names them.
    """

    group: Any = None
    time: Any = None
    sets_ids_aside: bool = True
    own_cells: bool = False

    def __call__(self, X: Any, y: Any = None, *, budget: Budget, **flags: Any) -> Sample:
        return self.read(X, y, parse(flags | {"budget": budget}))

    def read(self, X: Any, y: Any, options: Options) -> Sample:
        given, budget = Input(X, y, options), options.budget
        names = Names([c.name for c in X.columns] if isinstance(X, Sample) else given.guessed_table().names)
        group, time = (_column(flag, names, X) for flag in (self.group, self.time))
        several = Several.APART if self.sets_ids_aside else Several.REFUSED
        if group and not isinstance(X, Sample):
            is_usual = y is None and group.casefold() in LABEL_NAMES
            if (
                is_usual
                if given.options.label is None
                else names.find(given.options.label) == names.find(group)
            ):
                raise InputError(f"Column {quoted(group)} is the label, so --group cannot name it.")
            given.options = given.options.changed(ignore=(*given.options.ignore, group))
        first = given.guessed(several)
        row_ids = spare_row_ids(first)
        found = dependence.find(
            without_columns(first, row_ids),
            budget,
            _others(given, first, row_ids, (group, time)),
            group,
            time,
        )
        subject_id = found.subjects.columns if found.subjects and len(found.subjects.columns) == 1 else ()
        is_chosen = first.origin.options.get("columns") or not self.sets_ids_aside
        aside = {*(() if is_chosen else (*row_ids, *subject_id)), group}
        ids = [j for j, column in enumerate(first.columns) if column.name in aside]
        ids = ids if len(ids) < len(first.columns) else []
        left_out = [first.columns[j].name for j in ids]
        id_cells: Cells = first.only_columns(ids)
        if isinstance(X, Sample) or not ids:
            sample = without_columns(first, left_out)
        else:
            given.options = given.options.changed(ignore=(*given.options.ignore, *left_out))
            sample = given.guessed(several)
        if len(sample) > len(first):  # A missing id no longer drops its row.
            others = _others(given, sample, (), (*left_out, group, time))
            found = dependence.find(sample, budget, others, group, time)
            id_cells = others.only_columns([j for j, c in enumerate(others.columns) if c.name in left_out])
        set_aside = tuple(name for name in left_out if name in row_ids and name != found.group)
        sample = given.with_own_cells(sample) if self.own_cells else sample
        self.prepared = Prepared(sample, found, id_cells, set_aside, X if isinstance(X, Sample) else None)
        return X if isinstance(X, Sample) else sample


def prepared(X: Any, budget: Budget, **flags: Any) -> Prepared:
    """The table as an audit takes it if neither --group nor --time is given."""
    reader = Reader()
    reader(X, budget=budget, **flags)
    return reader.prepared


def _column(flag: Any, names: Names, X: Any) -> str | None:
    """The name of the column that --group or --time gives. It is empty for `none`, and None for no flag."""
    if flag is None:
        return None
    if flag is False or means_none(flag, names):
        return ""
    if not isinstance(flag, str | int):
        raise InputError(
            "--group and --time each take one column of the table, by name or position, or none."
        )
    if isinstance(X, Sample) and flag in X.origin.all_columns and not names.called(str(flag)):
        raise InputError(
            f"Column {quoted(flag)} was left out when the Sample was read. Give the table itself."
        )
    return names.names[names.require(flag)]


def _others(given: Input, sample: Sample, row_ids: tuple[str, ...], wanted: tuple[str | None, ...]) -> Cells:
    """The columns that are no features, on the sample's rows: its row ids, and those that flags left out."""
    readings = [Reading(c, sample.column(j)) for j, c in enumerate(sample.columns) if c.name in row_ids]
    if not isinstance(given.X, Sample):
        table, options = given.guessed_table(), given.options
        names, recorded = Names(table.names), sample.origin.options
        roles = {names.find(recorded[flag]) for flag in ("label", "weight") if recorded.get(flag) is not None}
        for name in (name for name in wanted if name and names.find(name) in roles):
            raise InputError(
                f"Column {quoted(name)} is the label or the weight, so it cannot shape the folds."
            )
        own = {column.name for column in sample.columns}
        left = [j for j in dependence.by_promise(table.names) if j not in roles and table.names[j] not in own]
        left = [j for i, j in enumerate(left) if i < dependence.MOST_COLUMNS or table.names[j] in wanted]
        rows, guess = (
            None if len(sample) == table.size else sample.row_ids,
            KindGuesser(table, options).column,
        )
        for j in left:
            if table.names[j] in wanted:
                table.field(j)  # This raises the reason why a column cannot be read.
            # A column may have been left out because it has no one kind. Its texts can still name subjects.
            for how in (guess, lambda _, parsed: Column(parsed.name, Kind.CATEGORICAL)):
                with suppress(InputError):
                    readings += features.read_columns(table, [j], rows, how, options)
                    break
    return features.joined(readings, len(sample))
