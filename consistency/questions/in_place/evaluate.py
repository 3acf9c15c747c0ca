"""Does a table that stays in its engine follow this rule?"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from consistency.answers import Audit, Evaluation, Hypothesis
from consistency.answers.evaluation import Parts, side_counts
from consistency.core.arrays import Array
from consistency.core.errors import warn
from consistency.core.sample import Sample
from consistency.core.weights import Amount
from consistency.engines.base import Query
from consistency.in_place.held import Held, weighted
from consistency.in_place.logic import as_integer, case, unless_sure
from consistency.in_place.own_sql import OwnSql
from consistency.in_place.rules import RuleSql
from consistency.in_place.scanner import Scanner
from consistency.in_place.tally import Question, Tally, as_part_of, described, tally
from consistency.questions.applying import NO_OUTCOME, Applied, applied_to, evaluation_of, explanation
from consistency.questions.in_place.wrong_rows import Wrong, WrongRows
from consistency.tables.cells.table import Table
from consistency.tables.for_rules import RuleTable

_LABEL_SHARE = 0.1
_SHOWN_ROWS = 200
_MOST_PARTS = 200  # A longer rule is counted only as a whole.
_EXPLAINED_SHARE = 0.3  # of a sample's rows, that are wrong ones


def evaluations(
    rule: Any, allowance: Callable[[Amount], Amount], explain: bool, scanner: Scanner
) -> Iterator[Evaluation]:
    """`rule` is a `Hypothesis`, or parsed SQL."""

    @lru_cache(maxsize=2)
    def apply(table: Table) -> Applied:
        return applied_to(rule, RuleTable(table, None, scanner.options), with_features=explain)

    rows, _ = scanner.first_rows(_LABEL_SHARE)
    held = Held(
        scanner, rows, lambda table: apply(table).sample, len(rows) == sum(scanner.label_counts.values())
    )
    held = replace(held, tested=lambda table: apply(table).cells).settled()
    first = apply(held.table)
    warn(first.warnings)
    says, parts = _in_sql(rule, first, held)

    def answer(grown: Held) -> list[Array]:
        own = apply(grown.table)
        return [own.codes, *(rows for _, rows in own.parts[: len(parts)])]

    questions = [Question(says, len(first.labels)), *(Question(as_integer(part), 2) for part in parts)]
    counts = tally(held, questions, answer, purpose="counting the errors")
    gives = case((f"{says} = {i}", outcome) for i, outcome in enumerate(first.outcomes))
    is_right = f"({says if list(first.outcomes) == [0, 1] else gives} = {held.outcome})"
    found = _evaluation(held, counts, first, len(parts), apply, held.unless_right(is_right))
    found = replace(found, max_errors=allowance(counts.total))
    yield found
    if explain and found.errors:
        yield replace(found, explanation=_explained(held, is_right, found.wrong_count, apply))


def _in_sql(rule: Any, first: Applied, held: Held) -> tuple[str, list[str]]:
    """The position of a row's label among the rule's, and whether each part decides the row."""
    sql: RuleSql | OwnSql
    if isinstance(rule, Hypothesis):
        sql = RuleSql(rule.rule, first.known, held.cells)
    else:
        sql = OwnSql(first.parsed, first.known, first.definitions, held.cells)
    if len(first.parts) > _MOST_PARTS:
        return sql.says(), []
    return sql.says(), sql.parts() or [f"({sql.says()} = 1)"] * len(first.parts)


def _evaluation(
    held: Held,
    counts: Tally,
    first: Applied,
    parts: int,
    apply: Callable[[Table], Applied],
    may_be_wrong: str,
) -> Evaluation:
    said = np.array(first.outcomes)[counts.answers[0]]
    is_wrong = said != counts.outcomes

    def wrong_in(grown: Held) -> Wrong:
        own = evaluation_of(apply(grown.table))
        rows = np.intersect1d(np.flatnonzero(own.is_wrong), grown.after(held))
        return Wrong(grown.sample, own.verdicts(rows))

    shown = held
    if is_wrong.any():
        shown = held.with_rows(
            held.scanner.fetch(Query(where=may_be_wrong, limit=_SHOWN_ROWS), "fetching wrong rows")
        )
    own = evaluation_of(apply(shown.table))
    whole = described(held, own.sample, counts)
    if (said == NO_OUTCOME).any():
        warn([warning for warning in apply(shown.table).warnings if warning not in first.warnings])
    decides = [*(counts.answers[1:] == 1), ~counts.answers[1:].any(axis=0)]
    rest = own.parts.text(len(first.parts)) if parts == len(first.parts) else "the whole rule"
    shares = Parts(
        first.noun,
        lambda part: first.parts[part][0]() if part < parts else rest,
        [int(counts.rows[groups].sum()) for groups in decides],
        [counts.weight(groups & is_wrong) for groups in decides],
        own.parts.first,
    )
    sides = {} if held.sample.labels.every else side_counts(counts.outcomes == 1, said, counts.weight)
    return replace(
        own,
        sample=as_part_of(whole, own.sample),
        whole=whole,
        errors=counts.weight(is_wrong),
        wrong_count=int(counts.rows[is_wrong].sum()),
        is_wrong=own.is_wrong & (own.sample.row_ids >= len(held.rows)),
        parts=shares,
        stream_flagged=WrongRows(held, may_be_wrong, wrong_in),
        **sides,
    )


def _explained(held: Held, is_right: str, wrong: int, apply: Callable[[Table], Applied]) -> Audit:
    """An audit of a sample that is rich in wrong rows, and weighted to stand for the table."""
    scanner, size = held.scanner, held.scanner.sample_rows
    usual = min(1, size / sum(scanner.label_counts.values()))
    rates = (
        scanner.engine.double(rate) for rate in (max(usual, min(1, _EXPLAINED_SHARE * size / wrong)), usual)
    )
    rows, stands_for = scanner.at_rates(
        case([(unless_sure(is_right), next(rates))], next(rates)), "sampling errors"
    )
    grown = held.with_rows(rows)
    own, new = apply(grown.table), grown.after(held)
    sample: Sample = own.sample.take(new)
    if (stands_for > 1).any():
        sample = weighted(sample, np.concatenate([np.ones(len(held.rows)), stands_for]))
    return explanation(sample, evaluation_of(own).is_wrong[new], scanner.budget)
