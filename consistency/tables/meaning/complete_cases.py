"""What `--missing drop` makes of a sample that has been read already."""

from dataclasses import replace

import numpy as np

from consistency.core.errors import InputError, counted, quoted
from consistency.core.sample import Kind, Sample
from consistency.tables.cells.names import Names
from consistency.tables.meaning.roles import means_none
from consistency.tables.options import NONE, Options


def complete_cases(sample: Sample, options: Options) -> Sample:
    """The chosen columns, on the rows that are complete in them."""
    names = Names([column.name for column in sample.columns])
    listed = [flag for flag in options.columns if not means_none(flag, names)]
    if "columns" in options.replayed:  # by name alone, since the positions in a record are those of a file
        chosen = {j for flag in listed for j in names.called(str(flag))}
        chosen |= {j for j, column in enumerate(sample.columns) if column.derivation}
    else:
        chosen = names.select(listed, lenient=False)
    kept = chosen if options.columns else set(range(len(sample.columns)))
    kept -= names.select(options.ignore, lenient=False) if options.demands("ignore") else set()
    kept |= {names.require(name) for _, name in sample.origin.counts}
    if len(kept) < len(sample.columns):
        sample = sample.only_columns(sorted(kept))
        sample = _recording(sample, columns=[column.name for column in sample.columns] or [NONE])
    incomplete = [j for j, column in enumerate(sample.columns) if column.has_missing]
    if options.missing == "keep" or not incomplete:
        return sample
    if options.missing == "error":
        name = quoted(sample.columns[incomplete[0]].name)
        raise InputError(f"Column {name} has missing cells. Give --missing keep or --missing drop.")
    rows = np.flatnonzero(~np.any([np.isnan(sample.column(j)) for j in incomplete], axis=0))
    if not len(rows):
        raise InputError("No rows remain, since each has a missing cell. Give --missing keep.")
    notes = [note for note in sample.origin.notes if not note.endswith(("missing cell", "missing cells"))]
    notes.append(f"{counted(len(sample) - len(rows), 'row')} with missing cells left out")
    sample = replace(sample.take(rows), origin=replace(sample.origin, notes=tuple(notes)))
    return _without_lost_levels(_recording(sample, missing="drop"))


def _recording(sample: Sample, **flags: object) -> Sample:
    return replace(sample, origin=replace(sample.origin, options={**sample.origin.options, **flags}))


def _without_lost_levels(sample: Sample) -> Sample:
    """The table without the categories and labels that only dropped rows had.

    Each of those would make a coefficient of its own.
    """
    columns = [replace(column, has_missing=False) for column in sample.columns]
    categorical = [j for j, column in enumerate(columns) if column.kind is Kind.CATEGORICAL]
    store = sample.cells.copy() if categorical else sample.store
    for j in categorical:
        present, store[:, j] = np.unique(store[:, j].astype(np.intp), return_inverse=True)
        place, stored = {level: i for i, level in enumerate(present.tolist())}, columns[j].stored
        stored = stored._replace(order=tuple(place[level] for level in stored.order if level in place))
        columns[j] = replace(
            columns[j], levels=tuple(columns[j].levels[level] for level in place), stored=stored
        )
    sample = replace(sample, columns=tuple(columns), store=store)
    if not sample.labels.every:
        return sample
    present, y = np.unique(sample.y, return_inverse=True)
    every = tuple(sample.labels.every[code] for code in present.tolist())
    return replace(sample, y=y, labels=replace(sample.labels, every=every))
