"""Description lengths in bits. A rule that is longer than the labels is no evidence about new rows."""

import math

import numpy as np

from consistency.core.rules import Box, Linear, Literal, Rule
from consistency.core.sample import Kind, Sample

LEAST_ROWS = 50  # on fewer rows, even a natural rule is longer than the labels
_LITERALS_PER_VALUE = 4  # at most: two thresholds and their negations


def memorises(rule: Rule, sample: Sample, design_effect: float = 1.0) -> bool:
    """Whether the rule is longer than the labels. Rows that depend on each other count for that much less."""
    if len(sample) < LEAST_ROWS:
        return False
    labels = label_bits(sample) / design_effect
    # Counting the distinct literals sorts every column, which a short rule on a large table can do without.
    most = _LITERALS_PER_VALUE * (len(sample) + 1) * len(sample.columns)
    return _bits(rule, sample, most) > labels and rule_bits(rule, sample) > labels


def label_bits(sample: Sample) -> float:
    """The log of the number of labellings with these counts."""
    counts = sample.origin.whole.counts if sample.origin.whole else np.bincount(sample.y).tolist()
    return (math.lgamma(sum(counts) + 1) - sum(math.lgamma(count + 1) for count in counts)) / math.log(2)


def rule_bits(rule: Rule, sample: Sample) -> float:
    return _bits(rule, sample, 0 if isinstance(rule, Linear) else _distinct_literals(sample))


def _bits(rule: Rule, sample: Sample, literals: int) -> float:
    if isinstance(rule, Linear):
        features = sum(
            (len(c.levels) if c.kind is Kind.CATEGORICAL else 1) + c.has_missing for c in sample.columns
        )
        return sum(abs(weight).bit_length() + math.log2(features) for _, weight in rule.weights if weight)
    if isinstance(rule, Box) and sample.y.all():
        return 0  # on this table it is the constant
    length = sum(_length(literal, sample) for part in rule.parts for literal in part)
    return length * math.log2(max(2, literals))


def _length(literal: Literal, sample: Sample) -> int:
    """A set of values is spelled by those inside it or those outside, whichever are fewer."""
    column = sample.columns[literal.column]
    return max(1, min(len(literal.levels), len(column.levels) + column.has_missing - len(literal.levels)))


def _distinct_literals(sample: Sample) -> int:
    """Those that tell some rows apart."""
    total = 0
    for j, column in enumerate(sample.columns):
        if column.kind is Kind.NUMERIC:
            gaps = max(0, len(np.unique(sample.cells[:, j])) - column.has_missing - 1)
            total += _LITERALS_PER_VALUE * gaps + 2 if column.has_missing else 2 * gaps
        else:
            values = len(column.levels) + column.has_missing
            total += 2 * values if values > 2 else 2 * (values - 1)
    return total
