"""Does the table follow this rule?"""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, Unpack

import numpy as np

from consistency.answers import Audit, Evaluation, Hypothesis
from consistency.answers.evaluation import Parts
from consistency.answers.suspects import part_text
from consistency.core.arrays import Bools, Indices
from consistency.core.budget import Budget
from consistency.core.errors import InputError, counted, listing, quoted, warn
from consistency.core.files import PathLike
from consistency.core.rules import Scores, decided_rows, used_columns
from consistency.core.sample import UNSEEN, Cells, Labels, Sample
from consistency.flags import Flags
from consistency.keywords import keywords
from consistency.questions.own_rule import applied, own_rule
from consistency.questions.settings import TIME_LIMIT, allowance, budget_for
from consistency.render.rule_lines import part_noun
from consistency.tables.cells.python_values import text_of
from consistency.tables.for_rules import RuleTable
from consistency.tables.meaning.build import Several
from consistency.tables.meaning.labels import Classes, matches
from consistency.tables.options import parse

_NO_OUTCOME = -1  # the outcome of a label that no row has


class _Verdicts(NamedTuple):
    """What a rule says of a sample's rows: row i gets `labels[codes[i]]`, which is `outcomes[codes[i]]`."""

    sample: Sample
    cells: Cells  # the columns that the rule tests
    labels: Sequence[object]
    outcomes: Sequence[int]
    codes: Indices
    noun: str
    parts: Iterable[tuple[Callable[[], str], Bools]]  # each part's text, and the rows that it decides


@keywords(Flags)
def evaluate(
    X: Any,
    y: Any = None,
    rule: Any = None,
    *,
    max_errors: float | Fraction | Decimal | str | None = None,
    explain: bool = False,
    dialect: str | None = None,
    flagged: PathLike | None = None,
    time_limit: float | None = TIME_LIMIT,
    seed: int = 0,
    **flags: Unpack[Flags],
) -> Evaluation:
    """Count a given rule's errors on a table, exactly.

    Parameters
    ----------
    X, y
        The table and its labels, as for `check`.
    rule : str, path, Certificate or Hypothesis
        SQL, a file of SQL or a saved rule. The SQL is a condition that selects the positive rows, or a CASE
        that gives the label. It is parsed and never run; docs/policies.md lists what it may hold.
    max_errors : number or str, optional
        The errors to allow, by weight, for `exit_code`. Text such as "2%" is a share of the total.
    explain : bool, default False
        Look for a short rule that tells the wrong rows from the rest.
    dialect : {"sqlite", "postgres", "duckdb"}, optional
        How to parse the SQL.
    flagged : path, optional
        Write the wrong rows to this CSV file.
    time_limit, seed
        For the search of `explain`, as for `audit`.

    Returns
    -------
    Evaluation
        The `errors` and `wrong_rows`, the `precision` and `recall`, each of the `terms`, and the `pattern`.

    Raises
    ------
    InputError
        If the table cannot be read, or the rule cannot be applied to it. The message points at the place.

    Examples
    --------
    >>> table = {"debt": [1, 2, 3], "income": [5, 5, 5]}
    >>> evaluate(table, ["no", "yes", "yes"], rule="debt / income > 0.4").wrong_rows
    [1]
    """
    start, allowed = time.monotonic(), allowance(max_errors or 0)
    budget_for(time_limit, seed)  # This only checks the two values.
    if rule is None:
        y, rule = None, y
    if isinstance(y, str):
        y, flags["label"] = None, y
    given = own_rule(rule, dialect)
    if isinstance(given, Hypothesis) and not isinstance(X, Sample):
        flags.setdefault("recorded", given.reading)
    table = RuleTable(X, y, parse(flags))
    said = (
        _by_hypothesis(given, table, explain)
        if isinstance(given, Hypothesis)
        else _by_sql(given, table, explain)
    )
    warn(dict.fromkeys([*(said.sample.origin.warnings if said.sample is not X else ()), *table.warnings]))
    answer = _counted(said, allowed(said.sample))
    if explain and answer.errors:
        answer = replace(
            answer, explanation=_explanation(said.sample, answer.is_wrong, budget_for(time_limit, seed))
        )
    if flagged:
        answer.save_flagged(flagged)
    return replace(answer, seconds=time.monotonic() - start)


def _by_sql(statement: Any, table: RuleTable, explain: bool) -> _Verdicts:
    from consistency.sql.rule import names_labels

    several = Several.APART if names_labels(statement.tree) else Several.REFUSED
    sample = table.sample(with_features=explain, several=several)
    rule, cells = applied(statement, table, sample)
    labels, codes, is_condition = rule.said()
    if is_condition and not sample.labels.every:
        labels, outcomes = list(sample.labels.predictions), [0, 1]
    else:
        outcomes = _outcomes(labels, codes, sample, table.warnings)
    noun, parts = rule.parts()
    texts = ((partial(statement.written, node), rows) for node, rows in parts if node is not None)
    return _Verdicts(sample, cells, labels, outcomes, codes, noun, texts)


def _by_hypothesis(hypothesis: Hypothesis, table: RuleTable, explain: bool) -> _Verdicts:
    table.take_sides_of(hypothesis)
    sample, rule = table.sample(with_features=explain, several=Several.APART), hypothesis.rule
    cells = table.conformed(hypothesis, sample.row_ids)
    labels, codes = list(hypothesis.labels.predictions), hypothesis.outcomes(cells).astype(np.intp)
    if hypothesis.labels.every or sample.labels.every or _has_same_labels(hypothesis.labels, sample):
        outcomes = _outcomes(labels, codes, sample, table.warnings)
    else:
        outcomes = [0, 1]
    decided = zip(range(len(rule.parts)), decided_rows(rule, cells), strict=False)
    parts = [(partial(part_text, hypothesis, i, bool(says)), rows) for i, (rows, says) in decided]
    if not parts and not isinstance(rule, Scores):
        parts = [(partial(str, hypothesis), codes == 1)]
    shown = cells.only_columns(used_columns(rule))
    coded = [shown.column(j) for j, column in enumerate(shown.columns) if not column.holds_numbers]
    if any(((own < 0) | (own == UNSEEN)).any() for own in coded):  # The rule has no name for such a value.
        shown = (
            table.tested_cells([part.name for column in shown.columns for part in column.parts], sample)
            or shown
        )
    return _Verdicts(sample, shown, labels, outcomes, codes, part_noun(rule), parts)


def _has_same_labels(labels: Labels, sample: Sample) -> bool:
    """Whether the rule names the sample's own two labels, so that which is positive does not matter."""
    own = set(map(text_of, sample.labels.values))
    return len(labels.values) == 2 and set(map(text_of, labels.predictions)) == own


def _outcomes(labels: Sequence[object], codes: Indices, sample: Sample, warnings: list[str]) -> list[int]:
    """The sample's outcome for each label that a rule gives."""
    own = sample.labels
    classes = Classes(own.name, list(own.values), list(map(text_of, own.values)), np.zeros(0, int))
    outcomes = []
    for label in labels:
        text = "" if label is None else text_of(label).strip()
        found = [classes.texts.index(text)] if text in classes.texts else matches(classes, text)
        outcomes.append(
            _NO_OUTCOME if not found else found[0] if own.every else int(found[0] < len(own.positive))
        )
    given = [i for i in np.unique(codes).tolist() if labels[i] is not None]
    if unlabelled := sum(
        int(np.count_nonzero(codes == i)) for i, label in enumerate(labels) if label is None
    ):
        warnings.append(f"The rule gives NULL to {counted(unlabelled, 'row')}, which is wrong. Add an ELSE.")
    if strange := [labels[i] for i in given if outcomes[i] == _NO_OUTCOME]:
        fault = f"The rule gives {listing(strange)}, but {quoted(own.name)} has only {listing(own.values)}."
        if max(outcomes) == _NO_OUTCOME:
            raise InputError(f"{fault} Check --label, or give a CASE that names those labels.")
        warnings.append(fault)
    return outcomes


def _counted(said: _Verdicts, max_errors: Any) -> Evaluation:
    sample, cells = said.sample, said.cells
    outcomes, costs = np.array(said.outcomes)[said.codes], sample.costs
    is_wrong = outcomes != sample.y
    sides: dict[str, Any] = {}
    if not sample.labels.every:
        missed, extra, hit = (
            int(costs[rows].sum())
            for rows in (is_wrong & sample.y, is_wrong & (outcomes == 1), ~is_wrong & sample.y)
        )
        sides = {"false_positives": sample.amount(extra), "false_negatives": sample.amount(missed)}
        sides["precision"] = hit / (hit + extra) if hit + extra else None
        sides["recall"] = hit / (hit + missed) if hit + missed else None
    return Evaluation(
        concept_class="rule",
        sample=replace(sample, columns=cells.columns, store=cells.store, exact=cells.exact),
        errors=sample.amount(costs[is_wrong].sum()),
        max_errors=max_errors,
        is_wrong=is_wrong,
        says=lambda row: said.labels[said.codes[row]],
        parts=_parts(said, is_wrong),
        **sides,
    )


def _parts(said: _Verdicts, is_wrong: Bools) -> Parts:
    texts: list[Callable[[], str]] = []
    sizes, costs = [], []
    first, wrong = np.full(len(is_wrong), -1), np.flatnonzero(is_wrong)
    wrong_costs = said.sample.costs[wrong]
    rest = "every clause holds" if said.noun == "clause" else f"no {said.noun} holds"
    for text, rows in chain(said.parts, [(lambda: rest, None)]):
        rows = first < 0 if rows is None else rows
        first[rows & (first < 0)] = len(texts)
        texts.append(text)
        sizes.append(int(np.count_nonzero(rows)))
        costs.append(int(wrong_costs[rows[wrong]].sum()))
    return Parts(said.noun, lambda part: texts[part](), sizes, costs, first)


def _explanation(sample: Sample, is_wrong: Bools, budget: Budget) -> Audit:
    """An audit of the wrong rows against the rest."""
    from consistency.questions.audit import first_audit

    origin = replace(sample.origin, label_values=(), label_codes=None)
    labels = Labels("the rule", ("wrong",), ("right",))
    return first_audit(replace(sample, y=is_wrong, labels=labels, origin=origin), budget, fixed=True)
