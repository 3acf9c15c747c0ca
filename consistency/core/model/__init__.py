"""What a separation diagnosis is about: a row for each inequality, and a column for each coefficient."""

from dataclasses import dataclass, replace

import numpy as np

from consistency.core.arrays import Bools, Indices
from consistency.core.budget import Budget
from consistency.core.errors import InputError, quoted
from consistency.core.evidence import Json
from consistency.core.model.counts import count_columns, one_row_per_outcome
from consistency.core.model.terms import Terms
from consistency.core.sample import Sample

__all__ = ["Model", "count_columns"]


@dataclass(frozen=True, eq=False)
class Model:
    """`outcomes` has the table's own columns, and `sample` those of the model. Both have the same rows."""

    table: Sample
    outcomes: Sample
    sample: Sample
    owners: Indices  # the row of the table that each one stands for
    intercept: bool
    terms: Terms | None = None

    @classmethod
    def of(cls, table: Sample, intercept: bool, terms: object, budget: Budget) -> "Model":
        """`terms` are those of a formula, as a certificate lists them, or None for every column."""
        outcomes, owners = one_row_per_outcome(table)
        if terms is None:
            return cls(table, outcomes, outcomes, owners, intercept)
        evaluated = Terms(terms, table, count_columns(table), budget)
        cells = evaluated.design
        if len({column.name for column in cells.columns}) < len(cells.columns):
            names = [column.name for column in cells.columns]
            twice = next(name for i, name in enumerate(names) if name in names[:i])
            raise InputError(
                f"Two terms of the model would be called {quoted(twice)}. Rename a column or a value."
            )
        whole = replace(table, columns=cells.columns, store=cells.store, exact=cells.exact)
        sample = replace(whole.take(owners), y=outcomes.y, row_ids=outcomes.row_ids)
        return cls(table, outcomes, sample, owners, intercept, evaluated)

    def claim(self, is_strict: Bools, diverging: dict[str, str], aliased: list[str]) -> Json:
        """The diagnosis in the table's terms. A row is separated if all its inequalities can be strict."""
        verdict = "complete" if is_strict.all() else "quasi-complete" if is_strict.any() else "overlap"
        separated = np.ones(len(self.table), bool)
        separated[self.owners[~is_strict]] = False
        rows = self.table.row_ids[separated].tolist()
        return {"separation": verdict, "separated_rows": rows, "diverging": diverging, "aliased": aliased}
