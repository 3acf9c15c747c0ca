"""Answers for a terminal: the verdict first, then the reason in the user's own names."""

from consistency.core.errors import counted, shortened
from consistency.core.rules import used_columns
from consistency.core.sample import Sample
from consistency.core.weights import amount_text
from consistency.render.findings import Findings, Section
from consistency.render.rows import aligned, fits, named, paragraphs_text, positions, rows_text, wrapped
from consistency.render.rule_lines import rule_heading, rule_lines, rule_size
from consistency.render.rule_text import named_text

_OUTCOME_WIDTH = 45  # A table of answers gives the size of a longer rule, and not the rule.
_MOST_DROPPED = 60
_WIDEST_CELL = 60


def outcome(found: Findings) -> str:
    """A few words for a table of answers."""
    if found.rule:
        text = named_text(found.rule)
        return text if len(text) <= _OUTCOME_WIDTH and "\n" not in text else rule_size(found.rule)
    if found.witness_rows and found.sample is not None:
        if found.sample.origin.whole:  # Each class has a witness table, and lines, of its own.
            return f"refuted by {counted(len(found.witness_rows), 'row')}"
        return f"refuted by {named(found.sample, positions(found.sample, found.witness_rows), 4)}"
    return ""


def _details(found: Findings, sample: Sample) -> list[list[str]]:
    paragraphs = [aligned(found.table, left=True), *found.diagnosis]
    if found.rule:
        lead = f"By {found.concept_class}, " if found.table else ""
        if len(rows := positions(sample, found.drop_rows)):
            table = rows_text(sample, rows, used_columns(found.rule.rule))
            weight = (
                f", of weight {amount_text(sample.amount(sample.costs[rows].sum()))}"
                if sample.weights
                else ""
            )
            paragraphs.append([*wrapped(f"Drop {named(sample, rows, _MOST_DROPPED)}{weight}:"), *table])
            lead = "On the rest, "
        paragraphs.append(
            [lead + rule_heading(found.rule, exact=found.is_exact), *rule_lines(found.rule, sample)]
        )
    elif found.reason and (not found.table or len(found.witness_rows) == 2):
        table = rows_text(sample, positions(sample, found.witness_rows))
        paragraphs.append([*wrapped(str(found.reason)), *table])
    return [*paragraphs, *map(_section_lines, found.sections), *map(wrapped, found.notes)]


def _section_lines(section: Section) -> list[str]:
    table = [
        [shortened(cell, _WIDEST_CELL) for cell in row] for row in section.table[: 1 + section.screen_rows]
    ]
    hidden = len(section.table) - len(table) + section.hidden
    while table and len(table[0]) > section.screen_columns and not fits(aligned(table, left=True)):
        table = [row[:-1] for row in table]
    note = [f"  … and {hidden:,} more"] if hidden else []
    return [*wrapped(section.text), *section.code, *aligned(table, left=True), *note]


def _audit_details(found: Findings, sample: Sample) -> list[list[str]]:
    paragraphs = [*map(_section_lines, found.sections), *map(wrapped, found.notes)]
    if (rule := found.rule) and used_columns(rule.rule):
        paragraphs.insert(
            0, [rule_heading(rule, exact=found.is_exact), *rule_lines(rule, sample, counts=found.part_counts)]
        )
    return paragraphs


def findings_text(found: Findings) -> str:
    sample, details = found.sample, []
    if sample is not None:
        details = _audit_details(found, sample) if found.trade_off else _details(found, sample)
    elif found.rule:
        details = [[rule_heading(found.rule, exact=not found.drop_rows), *rule_lines(found.rule)]]
    return paragraphs_text([[found.headline], *details])
