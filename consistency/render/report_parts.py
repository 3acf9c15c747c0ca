"""What a page says about an answer, as plain text and tables. The template escapes all of it."""

from dataclasses import dataclass, field

import numpy as np

from consistency.answers import Answer, Hypothesis, Repair, Result, Separation, Survey
from consistency.core.errors import counted
from consistency.core.rule_text import clause_text, term_text, word
from consistency.core.rules import Cnf, DecisionList, Dnf, Masks, used_columns
from consistency.core.sample import Kind, Sample
from consistency.render import separation
from consistency.render.reasons import why
from consistency.render.rows import named, positions, row_table
from consistency.render.text import outcome, rule_lines

MOST_PARTS = 200


@dataclass(frozen=True)
class Section:
    """The first row of `table` is its header."""

    title: str
    text: str = ""
    code: list[str] = field(default_factory=list)
    table: list[list[str]] = field(default_factory=list)
    note: str = ""


def representative(answer: Result) -> Result:
    """Of several classes, the first that fits, else the last that is refuted."""
    if not isinstance(answer, Survey):
        return answer
    fitting = [result for result in answer.results if result.hypothesis]
    refuted = [result for result in answer.results if result.witness_rows]
    return next(iter(fitting or refuted[::-1]), answer)


def findings(answer: Result, sample: Sample, most_rows: int) -> list[Section]:
    sections, shown, which = [], representative(answer), ""
    if isinstance(answer, Survey):
        table = [[result.concept_class, str(result.verdict), outcome(result)] for result in answer.results]
        sections.append(Section("Classes", table=[["class", "verdict", ""], *table]))
        which = f" ({shown.concept_class})"
    if isinstance(shown, Separation) and shown.certificate:
        lines = [line for part in separation.details(shown, sample) for line in ("", *part)]
        sections.append(Section("Diagnosis", code=lines[1:]))
    if isinstance(shown, Answer | Repair) and shown.hypothesis:
        dropped = shown.drop_rows if isinstance(shown, Repair) else None
        text = f"On all but {counted(len(dropped), 'row')}:" if dropped else ""
        sections.append(Section(f"Rule{which}", text, rule_lines(shown.hypothesis)))
        if dropped:
            rows = positions(sample, dropped)
            table, note = row_table(sample, rows, used_columns(shown.hypothesis.rule), most_rows)
            sections.append(Section("Rows to drop", table=table, note=note))
    elif isinstance(shown, Answer) and shown.certificate and shown.witness_rows:
        table, note = row_table(sample, positions(sample, shown.witness_rows), most=most_rows)
        text = why(sample, shown.concept_class, shown.certificate.evidence["refutation"])
        sections.append(Section(f"Witness{which}", text, table=table, note=note))
    return sections


def coverage(hypothesis: Hypothesis, sample: Sample) -> Section:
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
        table.append(
            [str(number), text, *counts, named(sample, np.flatnonzero(rows), 10) if rows.any() else ""]
        )
    hidden = len(terms) - MOST_PARTS
    return Section(title, table=table, note=f"and {counted(hidden, f'more {noun}')}" if hidden > 0 else "")


def column_table(sample: Sample) -> tuple[list[list[str]], str]:
    table = [["column", "kind", "values", "missing"]]
    for j, column in enumerate(sample.columns[:MOST_PARTS]):
        cells, levels = sample.cells[:, j], column.levels
        gaps = int(np.isnan(cells).sum())
        values = ", ".join(map(word, levels[:12])) + f" and {len(levels) - 12:,} more" * (len(levels) > 12)
        if column.kind is Kind.NUMERIC and gaps < len(sample):
            values = " to ".join(sample.text(int(end(cells)), j) for end in (np.nanargmin, np.nanargmax))
        table.append([column.name, column.unit or str(column.kind), values, f"{gaps:,}"])
    hidden = len(sample.columns) - MOST_PARTS
    return table, f"and {counted(hidden, 'more column')}" if hidden > 0 else ""
