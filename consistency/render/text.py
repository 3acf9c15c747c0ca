"""Answers for a terminal: the verdict first, then the reason in the user's own names."""

import re
import sys

from consistency.core.errors import counted
from consistency.core.rules import Cnf, DecisionList, Dnf, Halfspace, NamedRule, used_columns
from consistency.core.sample import Sample
from consistency.render.findings import Findings
from consistency.render.rows import aligned, line_width, named, positions, rows_text, wrapped
from consistency.render.rule_text import named_text, word

_OUTCOME_WIDTH = 45


def rule_heading(hypothesis: NamedRule) -> str:
    labels = hypothesis.labels
    if (
        isinstance(hypothesis.rule, DecisionList)
        and hypothesis.rule.steps
        and labels.predictions != (False, True)
    ):
        return f"{word(labels.name)} is"
    values = " or ".join(map(word, labels.positive)) or "positive"
    return f"{word(labels.name)} is {values} exactly when"


def _folded(line: str) -> list[str]:
    """On a terminal, break a long line before an operator. Elsewhere a term stays on one line, for tools."""
    lines = [" "]
    for piece in (
        re.findall(r'(?:"(?:[^"\\]|\\.)*"|[^"])+?(?= (?:[-+]|AND|OR|XOR) |$)', line)
        if sys.stdout.isatty()
        else [line]
    ):
        if lines[-1].strip() and len(lines[-1] + piece) > line_width():
            lines.append("     ")
        lines[-1] += piece if len(lines) > 1 or len(lines[-1]) > 1 else f" {piece}"
    return lines


def rule_lines(hypothesis: NamedRule) -> list[str]:
    lines = [
        rule_heading(hypothesis),
        *(part for line in named_text(hypothesis).split("\n") for part in _folded(line)),
    ]
    rule = hypothesis.rule
    if isinstance(rule, Halfspace):
        if any(feature.level is not None for feature, _ in rule.weights):
            lines.append("  where [a test] is 1 if it holds and 0 if not")
        columns = [hypothesis.columns[feature.column] for feature, _ in rule.weights if feature.level is None]
        notes = {
            "`x or 0` is 0 where x is missing": any(column.has_missing for column in columns),
            "yes counts as 1 and no as 0": any(
                column.levels and column.levels[1] != "1" for column in columns
            ),
            "a date or time counts in seconds, from 1970 or midnight": len(rule.weights) > 1
            and any(c.unit for c in columns),
        }
        lines += [f"  ({note})" for note, applies in notes.items() if applies]
    return lines


def rule_size(hypothesis: NamedRule) -> str:
    match hypothesis.rule:
        case Dnf(parts) | Cnf(parts) as rule:
            tests = counted(sum(map(len, parts)), "test")
            return (
                tests
                if len(parts) < 2
                else f"{counted(len(parts), 'term' if isinstance(rule, Dnf) else 'clause')}, {tests}"
            )
        case DecisionList(steps):
            return counted(len(steps), "step")
        case rule:
            return counted(len(used_columns(rule)), "column")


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
            paragraphs.append([*wrapped(f"Drop {named(sample, rows, 60)}:"), *table])
            lead = "On the rest, "
        paragraphs.append([lead + heading, *rule])
    elif found.reason and (not found.table or len(found.witness_rows) == 2):
        paragraphs.append(
            [*wrapped(str(found.reason)), *rows_text(sample, positions(sample, found.witness_rows))]
        )
    return paragraphs


def findings_text(found: Findings) -> str:
    paragraphs = [[found.headline], *([] if found.sample is None else _details(found, found.sample))]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)
