"""What a page says about an answer, as plain text and tables. The template escapes all of it."""

from dataclasses import dataclass, field

import numpy as np

from consistency.core.errors import counted
from consistency.core.rules import Cnf, DecisionList, Dnf, Masks, NamedRule, used_columns
from consistency.core.sample import Kind, Sample
from consistency.render.findings import Findings
from consistency.render.rows import named, positions, row_table
from consistency.render.rule_text import clause_text, term_text, word
from consistency.render.text import rule_lines

MOST_PARTS = 200  # A page lists this many of a rule's parts, and of a table's columns.
_MOST_VALUES = 12
_MOST_NAMED_ROWS = 10


@dataclass(frozen=True)
class Section:
    """The first row of `table` is its header."""

    title: str
    text: str = ""
    code: list[str] = field(default_factory=list)
    table: list[list[str]] = field(default_factory=list)
    note: str = ""


def sections_of(found: Findings, sample: Sample, most_rows: int) -> list[Section]:
    sections = [Section("Classes", table=list(found.table))] if found.table else []
    which = f" ({found.concept_class})" if found.table else ""
    if found.diagnosis:
        lines = [line for paragraph in found.diagnosis for line in ("", *paragraph)]
        sections.append(Section("Diagnosis", code=lines[1:]))
    if found.rule:
        text = f"On all but {counted(len(found.drop_rows), 'row')}:" if found.drop_rows else ""
        sections.append(Section(f"Rule{which}", text, rule_lines(found.rule)))
        if len(rows := positions(sample, found.drop_rows)):
            table, note = row_table(sample, rows, used_columns(found.rule.rule), most_rows)
            sections.append(Section("Rows to drop", table=table, note=note))
    elif found.reason:
        table, note = row_table(sample, positions(sample, found.witness_rows), most=most_rows)
        sections.append(Section(f"Witness{which}", str(found.reason), table=table, note=note))
    return sections


def coverage(hypothesis: NamedRule, sample: Sample) -> Section:
    """The rows that each term accepts, each clause rejects, or each step takes."""
    masks, columns, rule = Masks(sample), hypothesis.columns, hypothesis.rule
    match rule:
        case Dnf(terms) if terms:
            title, noun = "Rows that each term accepts", "term"
            parts = [(term_text(t, columns), masks.all_of(t)) for t in terms[:MOST_PARTS]]
        case Cnf(terms) if terms:
            title, noun = "Rows that each clause rejects", "clause"
            parts = [(clause_text(c, columns), masks.all_of(~x for x in c)) for c in terms[:MOST_PARTS]]
        case DecisionList(steps, default):
            title, noun, parts = "Rows that each step takes", "step", []
            steps, left = (*steps, ((), default)), np.ones(len(sample), bool)
            terms = tuple(term for term, _ in steps)
            for term, says in steps[:MOST_PARTS]:
                condition = term_text(term, columns) if term else "otherwise"
                taken = left & masks.all_of(term)
                parts.append((f"{condition} → {word(hypothesis.labels.predictions[says])}", taken))
                left &= ~taken
        case _:
            title, noun, terms, accepted = "Rows on each side", "side", (), rule.accepts(sample)
            parts = [("the rule holds", accepted), ("it does not", ~accepted)]
    table = [["", noun, "positive", "negative", "rows"]]
    for number, (text, rows) in enumerate(parts, 1):
        counts = [f"{np.count_nonzero(rows & (sample.y == side)):,}" for side in (True, False)]
        which = named(sample, np.flatnonzero(rows), _MOST_NAMED_ROWS) if rows.any() else ""
        table.append([str(number), text, *counts, which])
    return Section(title, table=table, note=_left_out(len(terms), noun))


def _left_out(count: int, noun: str) -> str:
    return f"and {counted(count - MOST_PARTS, f'more {noun}')}" if count > MOST_PARTS else ""


def column_table(sample: Sample) -> tuple[list[list[str]], str]:
    table = [["column", "kind", "values", "missing"]]
    for j, column in enumerate(sample.columns[:MOST_PARTS]):
        cells, levels = sample.cells[:, j], column.levels
        gaps = int(np.isnan(cells).sum())
        values = ", ".join(map(word, levels[:_MOST_VALUES]))
        if len(levels) > _MOST_VALUES:
            values += f" and {len(levels) - _MOST_VALUES:,} more"
        if column.kind is Kind.NUMERIC and gaps < len(sample):
            values = " to ".join(sample.text(int(end(cells)), j) for end in (np.nanargmin, np.nanargmax))
        table.append([column.name, column.unit or str(column.kind), values, f"{gaps:,}"])
    return table, _left_out(len(sample.columns), "column")
