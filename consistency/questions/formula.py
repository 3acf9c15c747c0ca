"""From a model formula to the terms that a certificate lists. Formulaic parses it, and evaluates nothing."""

import re
from typing import Any, NamedTuple

import numpy as np

from consistency.core.budget import Budget
from consistency.core.errors import InputError, quoted
from consistency.core.evidence import Json
from consistency.core.model import count_columns
from consistency.core.model.categories import Categories
from consistency.core.model.factors import Coding, Factors, column_named, columns_named, holds_words, parsed
from consistency.core.sample import Kind, Sample
from consistency.flags import Flags
from consistency.questions.model_input import is_factor, own_order
from consistency.tables.options import NONE
from consistency.tables.options import parse as parse_flags

_EVERY_COLUMN = "\0"  # stands for all the columns until the table has been read


class Factor(NamedTuple):
    text: str
    is_column: bool


class ModelFormula(NamedTuple):
    label: str | None
    intercept: bool
    terms: list[list[Factor]]
    mentioned: list[str]  # every column that the right side names, if only to remove it

    @property
    def columns(self) -> list[str]:
        """The columns of its terms. Before the table is read, a dot is one of them."""
        factors = [factor for term in self.terms for factor in term]
        return list(dict.fromkeys(name for factor in factors for name in _columns_of(factor)))


def _columns_of(factor: Factor) -> list[str]:
    return [factor.text] if factor.is_column else columns_named(parsed(factor.text))


def parse(text: object, table: Sample | None = None) -> ModelFormula:
    import formulaic

    if not isinstance(text, str):
        raise InputError(f'A formula is text such as "y ~ a * b", not a {type(text).__name__}.')
    try:
        named = _named_factors(text)
        available = _available([factor.text for factor in named if factor.is_column], table)
        formula: Any = formulaic.Formula(
            text, _ordering="none", _context={"__formulaic_variables_available__": available}
        )
    except Exception as error:  # its tokenizer lets Python's own errors through
        reason = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"The formula {quoted(text, 200)} cannot be read: {reason}.") from None
    left, right = getattr(formula, "lhs", None), getattr(formula, "rhs", formula)
    if not isinstance(right, formulaic.SimpleFormula) or not isinstance(left, formulaic.SimpleFormula | None):
        raise InputError('A formula has one right side, and no "|".')
    terms = [list(map(_factor, term.factors)) for term in right if str(term) != "1"]
    mentioned = [name for factor in named for name in _columns_of(factor)]
    return ModelFormula(_label(left) if left else None, len(terms) < len(right), terms, mentioned)


def _named_factors(text: str) -> list[Factor]:
    """The names and the pieces of code on the right side."""
    from formulaic.parser.algos.tokenize import tokenize

    factors: list[Factor] = []
    for token in tokenize(text):
        kind = token.kind.value if token.kind else ""
        if kind == "operator" and "~" in token.token:
            factors.clear()
        elif kind in ("name", "python") and token.token != ".":
            factors.append(Factor(token.token, kind == "name"))
    return factors


def _available(written: list[str], table: Sample | None) -> list[str]:
    """The columns that a dot stands for.

    What a dot stands for. A column is spelled as in the formula, or `- name` would not remove it.
    """
    if table is None:
        return [_EVERY_COLUMN]
    counts = count_columns(table)
    names = [column.name for j, column in enumerate(table.columns) if j not in counts]
    respelled = {name.casefold(): name for name in set(written) - set(names)}
    return [name if name in written else respelled.get(name.casefold(), name) for name in names]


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


def read_as_needed(formula: ModelFormula, X: Any, y: Any, options: Flags) -> None:
    """Set the flags to read only the formula's own columns, so that a cell missing elsewhere drops no row."""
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
    used = formula.columns
    kept = {name.casefold() for name in (*used, formula.label or "")}
    if removed := [name for name in formula.mentioned if name.casefold() not in kept]:
        options["ignore"] = [*parse_flags({"ignore": options.get("ignore")}).ignore, *removed]
    if _EVERY_COLUMN not in used and not options.get("columns"):
        options["columns"] = used or [NONE]


def coded_terms(formula: ModelFormula, table: Sample, budget: Budget) -> list[list[Json]]:
    """The formula's terms, as a certificate lists them.

    Which factors leave out a reference level depends only on their kinds, so stand-ins tell formulaic.
    """
    import formulaic
    import pandas as pd

    if not formula.terms:
        return []
    evaluator = Factors(table, count_columns(table), budget)
    codings = {factor: _coding(factor, evaluator) for term in formula.terms for factor in term}
    names = {factor: f"f{i}" for i, factor in enumerate(codings)}
    numeric = {
        f for f, coding in codings.items() if not isinstance(evaluator.evaluated(*f, coding), Categories)
    }
    frame = pd.DataFrame({names[f]: np.ones(2) if f in numeric else pd.Categorical([0, 1]) for f in names})
    products = (
        ":".join(names[factor] for factor in term) for term in _in_patsys_order(formula.terms, numeric)
    )
    stand_in = formulaic.Formula(" + ".join([str(int(formula.intercept)), *products]), _ordering="none")
    matrix: Any = formulaic.model_matrix(stand_in, frame)
    factors = {name: (factor, codings[factor]) for factor, name in names.items()}
    return [
        [_listed(*factors[scoped.factor.expr], scoped.reduced) for scoped in term.factors]
        for structure in matrix.model_spec.structure
        for term in structure.scoped_terms
        if term.factors
    ]


def _in_patsys_order(terms: list[list[Factor]], numeric: set[Factor]) -> list[list[Factor]]:
    """Terms with the same numeric factors go together, those with none first. Later ones get aliased."""
    groups: dict[frozenset[Factor], list[list[Factor]]] = {frozenset(): []}
    for term in terms:
        groups.setdefault(frozenset(numeric.intersection(term)), []).append(term)
    return [term for group in groups.values() for term in sorted(group, key=len)]


def _coding(factor: Factor, evaluator: Factors) -> Coding:
    table = evaluator.table
    if (found := evaluator.column_of(*factor)) is None:
        return Coding(
            weighted=bool(table.origin.counts and re.search("center|scale|standardize", factor.text))
        )
    j, is_forced = found
    column = table.columns[j]
    if not is_forced and not is_factor(column):
        return Coding()
    is_float = column.stored.type.startswith("float") or (column.holds_numbers and not column.stored.type)
    floats = is_float and not column.unit and table.origin.lines is None
    if column.kind is Kind.NUMERIC:
        return Coding(floats=floats)
    present = np.unique(table.column(j))
    places = {int(level): i for i, level in enumerate(present[~np.isnan(present)].tolist())}
    order = [places[level] for level in own_order(column, table) if level in places]
    is_plain = order == sorted(order) and (is_forced or holds_words(column))
    return Coding(None if is_plain else order, floats)


def _listed(factor: Factor, coding: Coding, is_reduced: bool) -> Json:
    stated = {key: value for key, value in coding._asdict().items() if value not in (None, False)}
    return {"text": factor.text, "column": factor.is_column, "reduced": bool(is_reduced)} | stated
