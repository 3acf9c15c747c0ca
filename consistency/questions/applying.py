"""A user's own rule on a table in memory: what it says of each row, and the count of its errors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from consistency.answers import Audit, Evaluation, Hypothesis
from consistency.answers.evaluation import Parts, side_counts
from consistency.answers.suspects import part_text
from consistency.core.arrays import Bools, Indices
from consistency.core.budget import Budget
from consistency.core.errors import InputError, counted, listing, quoted
from consistency.core.expressions import Expression
from consistency.core.rules import Scores, decided_rows, used_columns
from consistency.core.sample import UNSEEN, Cells, Labels, Sample
from consistency.questions.own_rule import applied
from consistency.render.rule_lines import part_noun
from consistency.tables.cells.python_values import text_of
from consistency.tables.for_rules import RuleTable
from consistency.tables.meaning.build import Several
from consistency.tables.meaning.labels import Classes, matches

NO_OUTCOME = -1  # the outcome of a label that no row has


class Applied(NamedTuple):
    """What a rule says of a sample's rows: row i gets `labels[codes[i]]`, which is `outcomes[codes[i]]`."""

    sample: Sample
    cells: Cells  # the columns that the rule tests
    labels: Sequence[object]
    outcomes: Sequence[int]
    codes: Indices
    noun: str
    parts: Sequence[tuple[Callable[[], str], Bools]]  # each part's text, and the rows that it decides
    known: Cells  # the columns as the rule itself takes them
    parsed: Any = None  # a rule in SQL, on these rows
    definitions: Mapping[str, Expression] = {}
    warnings: Sequence[str] = ()


def applied_to(rule: Any, table: RuleTable, *, with_features: bool) -> Applied:
    """`rule` is a `Hypothesis`, or parsed SQL."""
    said = (_by_hypothesis if isinstance(rule, Hypothesis) else _by_sql)(rule, table, with_features)
    own = () if table.is_sample else said.sample.origin.warnings
    return said._replace(definitions=table.definitions, warnings=list(dict.fromkeys([*own, *table.warnings])))


def _by_sql(statement: Any, table: RuleTable, explain: bool) -> Applied:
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
    texts: list[tuple[Callable[[], str], Bools]]
    texts = [(partial(statement.written, node), rows) for node, rows in parts if node is not None]
    return Applied(sample, cells, labels, outcomes, codes, noun, texts, cells, rule)


def _by_hypothesis(hypothesis: Hypothesis, table: RuleTable, explain: bool) -> Applied:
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
    return Applied(sample, shown, labels, outcomes, codes, part_noun(rule), parts, cells)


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
            NO_OUTCOME if not found else found[0] if own.every else int(found[0] < len(own.positive))
        )
    given = [i for i in np.unique(codes).tolist() if labels[i] is not None]
    if unlabelled := sum(
        int(np.count_nonzero(codes == i)) for i, label in enumerate(labels) if label is None
    ):
        warnings.append(f"The rule gives NULL to {counted(unlabelled, 'row')}, which is wrong. Add an ELSE.")
    if strange := [labels[i] for i in given if outcomes[i] == NO_OUTCOME]:
        fault = f"The rule gives {listing(strange)}, but {quoted(own.name)} has only {listing(own.values)}."
        if max(outcomes) == NO_OUTCOME:
            raise InputError(f"{fault} Check --label, or give a CASE that names those labels.")
        warnings.append(fault)
    return outcomes


def evaluation_of(said: Applied) -> Evaluation:
    sample, cells = said.sample, said.cells
    outcomes, costs = np.array(said.outcomes)[said.codes], sample.costs
    is_wrong = outcomes != sample.y
    sides = (
        {}
        if sample.labels.every
        else side_counts(sample.y, outcomes, lambda rows: sample.amount(costs[rows].sum()))
    )
    return Evaluation(
        concept_class="rule",
        sample=replace(sample, columns=cells.columns, store=cells.store, exact=cells.exact),
        errors=sample.amount(costs[is_wrong].sum()),
        wrong_count=int(np.count_nonzero(is_wrong)),
        is_wrong=is_wrong,
        says=lambda row: said.labels[said.codes[row]],
        parts=_parts(said, is_wrong),
        **sides,
    )


def _parts(said: Applied, is_wrong: Bools) -> Parts:
    texts: list[Callable[[], str]] = []
    sizes, weights = [], []
    first, wrong = np.full(len(is_wrong), -1), np.flatnonzero(is_wrong)
    wrong_costs = said.sample.costs[wrong]
    rest = "every clause holds" if said.noun == "clause" else f"no {said.noun} holds"
    for text, rows in chain(said.parts, [(lambda: rest, None)]):
        rows = first < 0 if rows is None else rows
        first[rows & (first < 0)] = len(texts)
        texts.append(text)
        sizes.append(int(np.count_nonzero(rows)))
        weights.append(said.sample.amount(wrong_costs[rows[wrong]].sum()))
    return Parts(said.noun, lambda part: texts[part](), sizes, weights, first)


def explanation(sample: Sample, is_wrong: Bools, budget: Budget) -> Audit:
    """An audit of the wrong rows against the rest."""
    from consistency.questions.audit_stages import first_audit

    origin = replace(sample.origin, label_values=(), label_codes=None)
    labels = Labels("the rule", ("wrong",), ("right",))
    return first_audit(replace(sample, y=is_wrong, labels=labels, origin=origin), budget, fixed=True)
