"""A rule for a screen: folded where it is long, with the rows that each part gets right beside it."""

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, zip_longest

import numpy as np

from consistency.core.errors import counted
from consistency.core.rules import (
    Cnf,
    DecisionList,
    Dnf,
    Linear,
    NamedRule,
    Rule,
    Scores,
    count_tests,
    decided_rows,
    used_columns,
)
from consistency.core.sample import Column, Sample
from consistency.render.rows import line_width
from consistency.render.rule_text import named_text, word

# Each pair is the most that is shown whole, and how many are shown of more than that.
MOST_PARTS, _FIRST_PARTS = 20, 10
_MOST_OPERANDS, _FIRST_OPERANDS = 40, 20
_MOST_VALUES, _FIRST_VALUES = 10, 6
_ALIGNED_WIDTH = 80  # the counts stand in one column beside the lines that are no longer than this
_QUOTED = r'"(?:[^"\\]|\\.)*"'
# The text up to the next operator that is not inside quotes.
_OPERAND = rf'(?:{_QUOTED}|[^"])+?(?= (?:[-+]|AND|OR|XOR) |$)'
_QUOTED_OR_SET = rf'{_QUOTED}|\{{((?:{_QUOTED}|[^"}}])*)\}}'
_VALUE = rf"{_QUOTED}|[^, ]+"


def part_noun(rule: Rule) -> str:
    return "step" if isinstance(rule, DecisionList) else "clause" if isinstance(rule, Cnf) else "term"


def rule_size(hypothesis: NamedRule) -> str:
    rule = hypothesis.rule
    if isinstance(rule, DecisionList):
        return f"{counted(len(rule.parts), 'step')}, {counted(count_tests(rule, hypothesis.columns), 'test')}"
    if not isinstance(rule, Dnf | Cnf):
        return counted(len(used_columns(rule)), "column")
    tests = counted(count_tests(rule, hypothesis.columns), "test")
    return tests if len(rule.parts) < 2 else f"{counted(len(rule.parts), part_noun(rule))}, {tests}"


def rule_heading(hypothesis: NamedRule, *, exact: bool = True) -> str:
    rule, labels = hypothesis.rule, hypothesis.labels
    if isinstance(rule, Scores):
        return f"{word(labels.name)} is the label with the highest score"
    if labels.every or (
        isinstance(rule, DecisionList) and rule.steps and labels.predictions != (False, True)
    ):
        return f"{word(labels.name)} is"
    values = " or ".join(map(word, labels.positive)) or "positive"
    return f"{word(labels.name)} is {values} {'exactly when' if exact else 'when'}"


def rule_lines(
    hypothesis: NamedRule,
    sample: Sample | None = None,
    *,
    whole: bool = False,
    counts: Sequence[tuple[int, int]] = (),
) -> list[str]:
    """The lines under the heading. Given the sample, each part says how it does there.

    If the sample is only a part of a table, `counts` may give each part's right rows and all its rows.
    """
    rule = hypothesis.rule
    hidden = len(rule.parts) - _FIRST_PARTS if len(rule.parts) > MOST_PARTS and not whole else 0
    lines = named_text(replace(hypothesis, rule=_first_parts(rule)) if hidden else hypothesis).split("\n")
    shown = lines if whole else list(map(_folded, lines))
    own = counts if sample is None or sample.origin.whole else _counts(rule, sample)
    rejected = " that it rejects" if isinstance(rule, Cnf) else ""
    asides = [
        f"right on {a:,} of {counted(b, 'row')}{rejected}"
        for a, b in islice(own, _FIRST_PARTS if hidden else len(lines))
    ]
    width = max((len(line) for line in shown if len(line) <= _ALIGNED_WIDTH), default=0)
    body = [_broken(line, count, width) for line, count in zip_longest(shown, asides, fillvalue="")]
    if hidden:
        body.insert(_FIRST_PARTS, [f"  … and {counted(hidden, f'more {part_noun(rule)}')}"])
    notes = list(_how_to_read(rule, hypothesis.columns)) if isinstance(rule, Linear) else []
    if hidden or shown != lines:
        notes.append("  (--json has the whole rule)")
    return [*(line for part in body for line in part), *notes]


def _first_parts(rule: Rule) -> Rule:
    if isinstance(rule, DecisionList):
        return replace(rule, steps=rule.steps[:_FIRST_PARTS])
    return (Dnf if isinstance(rule, Dnf) else Cnf)(tuple(islice(rule.parts, _FIRST_PARTS)))


def _counts(rule: Rule, sample: Sample) -> Iterator[tuple[int, int]]:
    for rows, outcome in decided_rows(rule, sample):
        yield int(np.count_nonzero(rows & (sample.y == outcome))), int(np.count_nonzero(rows))


def _folded(line: str) -> str:
    """A long line without its middle, or a long set without its end."""

    def short_set(found: re.Match[str]) -> str:
        if len(values := re.findall(_VALUE, found[1] or "")) <= _MOST_VALUES:
            return found[0]
        return f"{{{', '.join(values[:_FIRST_VALUES])}, … {len(values) - _FIRST_VALUES:,} more}}"

    line = re.sub(_QUOTED_OR_SET, short_set, line)
    if len(operands := re.findall(_OPERAND, line)) <= _MOST_OPERANDS:
        return line
    *hidden, last = operands[_FIRST_OPERANDS:]
    return f"{''.join(operands[:_FIRST_OPERANDS])} … {len(hidden):,} more …{last}"


def _broken(line: str, count: str, width: int) -> list[str]:
    """On a terminal, break a long line before an operator. Elsewhere a term stays on one line, for tools."""
    aside = [" " * max(0, width - len(line)) + f"   {count}"] if count else []
    if not sys.stdout.isatty():
        return ["".join(["  ", line, *aside])]
    lines = ["  "]
    for piece in [*re.findall(_OPERAND, line), *aside]:
        if lines[-1].strip() and len(lines[-1] + piece) > line_width():
            lines.append(f"      {piece.lstrip()}")
        else:
            lines[-1] += piece
    return lines


def _how_to_read(rule: Linear, columns: Sequence[Column]) -> Iterator[str]:
    if any(feature.level is not None for feature, _ in rule.weights):
        yield "  where [a test] is 1 if it holds and 0 if not"
    weighed = {feature.column for feature, _ in rule.weights if feature.level is None}
    numbers = [columns[j] for j in weighed]
    if not isinstance(rule, Scores) and weighed - rule.required:
        yield "  (`x or 0` is 0 where x is missing)"
    if any(column.levels and column.levels[1] != "1" for column in numbers):
        yield "  (yes counts as 1 and no as 0)"
    if len(rule.weights) > 1 and any(column.unit for column in numbers):
        yield "  (a date or time counts in seconds, from 1970 or midnight)"
