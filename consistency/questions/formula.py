"""From a model formula to the terms that a certificate lists. Formulaic parses it, and evaluates nothing."""

from typing import Any, NamedTuple

import numpy as np

from consistency.core.budget import Budget
from consistency.core.errors import InputError, quoted
from consistency.core.evidence import Json
from consistency.core.model import count_columns
from consistency.core.model.factors import Categories, Factors, column_named, columns_named, parsed
from consistency.core.sample import Sample
from consistency.tables import Flags

_EVERY_COLUMN = "\0"  # stands for them until the table has been read


class Factor(NamedTuple):
    text: str
    is_column: bool


class Formula(NamedTuple):
    label: str | None
    intercept: bool
    terms: list[list[Factor]]

    @property
    def columns(self) -> list[str]:
        """The columns on the right; none if a dot stands for all of them."""
        factors = [factor for term in self.terms for factor in term]
        names = [n for f in factors for n in ([f.text] if f.is_column else columns_named(parsed(f.text)))]
        return [] if _EVERY_COLUMN in names else list(dict.fromkeys(names))


def parse(text: object, table: Sample | None = None) -> Formula:
    import formulaic

    if not isinstance(text, str):
        raise InputError(f'A formula is text such as "y ~ a * b", not a {type(text).__name__}.')
    counts = count_columns(table) if table is not None else []
    names = (
        [c.name for j, c in enumerate(table.columns) if j not in counts]
        if table is not None
        else [_EVERY_COLUMN]
    )
    try:
        formula: Any = formulaic.Formula(text, _context={"__formulaic_variables_available__": names})
    except Exception as error:  # its tokenizer lets Python's own errors through
        reason = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"The formula {quoted(text, 200)} cannot be read: {reason}.") from None
    left, right = getattr(formula, "lhs", None), getattr(formula, "rhs", formula)
    if not isinstance(right, formulaic.SimpleFormula) or not isinstance(left, formulaic.SimpleFormula | None):
        raise InputError('A formula has one right side, and no "|".')
    terms = [list(map(_factor, term.factors)) for term in right if str(term) != "1"]
    return Formula(_label(left) if left else None, len(terms) < len(right), terms)


def _factor(factor: Any) -> Factor:
    return Factor(factor.expr, factor.eval_method.value == "lookup")


def _label(left: Any) -> str:
    first, *others = (_factor(factor) for term in left for factor in term.factors)
    name = first.text if first.is_column else column_named(parsed(first.text))
    if others or name is None:
        raise InputError(
            "The formula's left side must be the label column's name alone; --positive chooses its outcome. "
            'For counts, leave it out, as in "~ a * b", and give --successes with --failures or --trials.'
        )
    return name


def read_as_needed(formula: Formula, X: Any, y: Any, options: Flags) -> None:
    """Only the formula's own columns are read, so that a cell missing elsewhere drops no row."""
    if formula.label is not None:
        if options.get("successes") is not None or (isinstance(X, Sample) and X.origin.counts):
            raise InputError('With counts, a formula has no left side. Write it as in "~ a * b".')
        given = X.labels.name if isinstance(X, Sample) else options.get("label")
        if given is not None and str(given).casefold() != formula.label.casefold():
            raise InputError(
                f"The formula is about {quoted(formula.label)}, but the label is {quoted(given)}."
            )
        if y is None and not isinstance(X, Sample):
            options["label"] = formula.label
    if not isinstance(X, Sample) and not options.get("columns"):
        options["columns"] = formula.columns


def coded_terms(formula: Formula, table: Sample, budget: Budget) -> list[list[Json]]:
    """Which factors leave out a reference level depends only on their kinds, so stand-ins tell formulaic."""
    import formulaic
    import pandas as pd

    if not formula.terms:
        return []
    evaluator = Factors(table, count_columns(table), budget)
    names = {f: f"f{i}" for i, f in enumerate(dict.fromkeys(f for term in formula.terms for f in term))}
    frame = pd.DataFrame(
        {
            name: pd.Categorical([0, 1]) if isinstance(evaluator.evaluated(*f), Categories) else np.ones(2)
            for f, name in names.items()
        }
    )
    products = (":".join(names[factor] for factor in term) for term in formula.terms)
    matrix: Any = formulaic.model_matrix(" + ".join([str(int(formula.intercept)), *products]), frame)
    factors = {name: factor for factor, name in names.items()}
    return [
        [_listed(factors[scoped.factor.expr], scoped.reduced) for scoped in term.factors]
        for structure in matrix.model_spec.structure
        for term in structure.scoped_terms
        if term.factors
    ]


def _listed(factor: Factor, is_reduced: bool) -> Json:
    return {"text": factor.text, "column": factor.is_column, "reduced": bool(is_reduced)}
