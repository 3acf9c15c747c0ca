"""Answers for a terminal: the verdict first, then the reason in the user's own names."""

import re
import sys
from collections.abc import Iterator, Sequence

from consistency.core.errors import counted
from consistency.core.rules import Cnf, DecisionList, Dnf, Halfspace, NamedRule, used_columns
from consistency.core.sample import Column, Sample
from consistency.core.weights import amount_text
from consistency.render.findings import Findings
from consistency.render.rows import aligned, line_width, named, paragraphs_text, positions, rows_text, wrapped
from consistency.render.rule_text import named_text, word

_OUTCOME_WIDTH = 45  # A table of answers gives the size of a longer rule, and not the rule.
_MOST_DROPPED = 60
# The text up to the next operator that is not inside quotes.
_OPERAND = r'(?:"(?:[^"\\]|\\.)*"|[^"])+?(?= (?:[-+]|AND|OR|XOR) |$)'


def rule_heading(hypothesis: NamedRule) -> str:
    rule, labels = hypothesis.rule, hypothesis.labels
    if isinstance(rule, DecisionList) and rule.steps and labels.predictions != (False, True):
        return f"{word(labels.name)} is"
    values = " or ".join(map(word, labels.positive)) or "positive"
    return f"{word(labels.name)} is {values} exactly when"


def _folded(line: str) -> list[str]:
    """On a terminal, break a long line before an operator. Elsewhere a term stays on one line, for tools."""
    lines = [" "]
    for piece in re.findall(_OPERAND, line) if sys.stdout.isatty() else [line]:
        if lines[-1].strip() and len(lines[-1] + piece) > line_width():
            lines.append("     ")
        lines[-1] += f" {piece}" if lines == [" "] else piece
    return lines


def rule_lines(hypothesis: NamedRule) -> list[str]:
    rule = hypothesis.rule
    body = [part for line in named_text(hypothesis).split("\n") for part in _folded(line)]
    notes = _how_to_read(rule, hypothesis.columns) if isinstance(rule, Halfspace) else ()
    return [rule_heading(hypothesis), *body, *notes]


def _how_to_read(rule: Halfspace, columns: Sequence[Column]) -> Iterator[str]:
    if any(feature.level is not None for feature, _ in rule.weights):
        yield "  where [a test] is 1 if it holds and 0 if not"
    numbers = [columns[feature.column] for feature, _ in rule.weights if feature.level is None]
    if any(column.has_missing for column in numbers):
        yield "  (`x or 0` is 0 where x is missing)"
    if any(column.levels and column.levels[1] != "1" for column in numbers):
        yield "  (yes counts as 1 and no as 0)"
    if len(rule.weights) > 1 and any(column.unit for column in numbers):
        yield "  (a date or time counts in seconds, from 1970 or midnight)"


def rule_size(hypothesis: NamedRule) -> str:
    rule = hypothesis.rule
    if isinstance(rule, DecisionList):
        return counted(len(rule.parts), "step")
    if not isinstance(rule, Dnf | Cnf):
        return counted(len(used_columns(rule)), "column")
    tests, noun = counted(sum(map(len, rule.parts)), "test"), "term" if isinstance(rule, Dnf) else "clause"
    return tests if len(rule.parts) < 2 else f"{counted(len(rule.parts), noun)}, {tests}"


def outcome(found: Findings) -> str:
    """A few words for a table of answers."""
    if found.rule:
        text = named_text(found.rule)
        return text if len(text) <= _OUTCOME_WIDTH and "\n" not in text else rule_size(found.rule)
    if found.witness_rows and found.sample is not None:
        return f"refuted by {named(found.sample, positions(found.sample, found.witness_rows), 4)}"
    return ""


def _details(found: Findings, sample: Sample) -> list[list[str]]:
    paragraphs = [aligned(found.table, left=True), *found.diagnosis]
    if found.rule:
        (heading, *rule), lead = rule_lines(found.rule), f"By {found.concept_class}, " if found.table else ""
        if len(rows := positions(sample, found.drop_rows)):
            table = rows_text(sample, rows, used_columns(found.rule.rule))
            weight = (
                f", of weight {amount_text(sample.amount(sample.costs[rows].sum()))}"
                if sample.weights
                else ""
            )
            paragraphs.append([*wrapped(f"Drop {named(sample, rows, _MOST_DROPPED)}{weight}:"), *table])
            lead = "On the rest, "
        paragraphs.append([lead + heading, *rule])
    elif found.reason and (not found.table or len(found.witness_rows) == 2):
        table = rows_text(sample, positions(sample, found.witness_rows))
        paragraphs.append([*wrapped(str(found.reason)), *table])
    return paragraphs


def findings_text(found: Findings) -> str:
    details = [] if found.sample is None else _details(found, found.sample)
    return paragraphs_text([[found.headline], *details])
