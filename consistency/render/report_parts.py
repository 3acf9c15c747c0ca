"""What a page says about an answer, as plain text and tables. The template escapes all of it."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from consistency.core.errors import counted
from consistency.core.rules import Cnf, DecisionList, Dnf, NamedRule, Scores, decided_rows, used_columns
from consistency.core.sample import Kind, Sample
from consistency.render.findings import Findings, Section
from consistency.render.rows import named, positions, row_table
from consistency.render.rule_lines import part_noun, rule_heading, rule_lines
from consistency.render.rule_text import clause_text, term_text, word

MOST_PARTS = 200  # A page lists this many of a rule's parts, and of a table's columns.
_MOST_VALUES = 12
_MOST_NAMED_ROWS = 10


def sections_of(found: Findings, sample: Sample, most_rows: int, *, whole: bool) -> list[Section]:
    sections = [Section("Classes", table=list(found.table))] if found.table else []
    which = f" ({found.concept_class})" if found.table else ""
    if found.diagnosis:
        lines = [line for paragraph in found.diagnosis for line in ("", *paragraph)]
        sections.append(Section("Diagnosis", code=lines[1:]))
    if found.rule:
        text = (
            f"On all but {counted(len(found.drop_rows), 'row')}:"
            if found.drop_rows and not sample.origin.whole
            else ""
        )
        exact = found.verdict == "EXACT" if found.trade_off else found.is_exact
        lines = [rule_heading(found.rule, exact=exact), *rule_lines(found.rule, whole=whole)]
        sections.append(Section(f"Rule{which}", text, lines))
        if not found.trade_off and len(rows := positions(sample, found.drop_rows)):
            table, note = row_table(sample, rows, used_columns(found.rule.rule), most_rows)
            sections.append(Section("Rows to drop", table=table, note=note))
    elif found.reason:
        table, note = row_table(sample, positions(sample, found.witness_rows), most=most_rows)
        sections.append(Section(f"Witness{which}", str(found.reason), table=table, note=note))
    if found.trade_off:
        return [*sections, *found.sections, *(Section("", note) for note in found.notes)]
    return [*(Section("", note) for note in found.notes), *sections, *found.sections]


def coverage(hypothesis: NamedRule, sample: Sample) -> Section:
    """The rows that each term accepts, each clause rejects, or each step takes."""
    columns, rule, noun = hypothesis.columns, hypothesis.rule, part_noun(hypothesis.rule)
    decided = (rows for rows, _ in decided_rows(rule, sample))
    texts: Iterable[str]
    match rule:
        case Dnf(terms) if terms:
            title, texts = "Rows that each term accepts", (term_text(term, columns) for term in terms)
        case Cnf(terms) if terms:
            title, texts = "Rows that each clause rejects", (clause_text(clause, columns) for clause in terms)
        case DecisionList(steps, default):
            title, steps, labels = "Rows that each step takes", (*steps, ((), default)), hypothesis.labels
            texts = (
                f"{term_text(term, columns) if term else 'otherwise'} → {word(labels.predictions[says])}"
                for term, says in steps
            )
        case Scores():
            title, noun = "Rows on which each score is highest", "score"
            texts = map(word, hypothesis.labels.every)
        case _:
            title, noun, accepted = "Rows on each side", "side", rule.accepts(sample)
            texts, decided = ["the rule holds", "it does not"], (rows for rows in (accepted, ~accepted))
    parts = islice(zip(texts, decided, strict=True), MOST_PARTS)
    every = sample.labels.every[:_MOST_VALUES]
    counted_outcomes = dict(enumerate(map(str, every))) or {True: "positive", False: "negative"}
    table = [["", noun, *counted_outcomes.values(), "rows"]]
    for number, (text, rows) in enumerate(parts, 1):
        counts = [f"{np.count_nonzero(rows & (sample.y == side)):,}" for side in counted_outcomes]
        which = named(sample, np.flatnonzero(rows), _MOST_NAMED_ROWS) if rows.any() else ""
        table.append([str(number), text, *counts, which])
    return Section(title, table=table, note=_left_out(len(rule.parts) + isinstance(rule, DecisionList), noun))


def _left_out(count: int, noun: str) -> str:
    return f"and {counted(count - MOST_PARTS, f'more {noun}')}" if count > MOST_PARTS else ""


def column_table(sample: Sample) -> tuple[list[list[str]], str]:
    table = [["column", "kind", "values", "missing"]]
    for j, column in enumerate(sample.columns[:MOST_PARTS]):
        cells, levels = sample.column(j), column.levels
        gaps = int(np.isnan(cells).sum())
        values = ", ".join(map(word, levels[:_MOST_VALUES]))
        if len(levels) > _MOST_VALUES:
            values += f" and {len(levels) - _MOST_VALUES:,} more"
        if column.kind is Kind.NUMERIC and gaps < len(sample):
            values = " to ".join(sample.text(int(end(cells)), j) for end in (np.nanargmin, np.nanargmax))
        table.append([column.name, column.unit or str(column.kind), values, f"{gaps:,}"])
    return table, _left_out(len(sample.columns), "column")
