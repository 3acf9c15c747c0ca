"""How large a class a rule came from, when part of that class was read off the table.

On Boolean columns the class is fixed and finite. Thresholds and category values are not fixed, and a term can
list any number of values, so no VC dimension covers the whole class. Such rules are ranked by their length:
those of one length form a fixed class with a small growth function, and each length gets a share of δ. This
is structural risk minimisation.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from consistency.core.errors import counted
from consistency.core.linear import MISSING
from consistency.core.rules import Halfspace, Rule
from consistency.core.sample import Column, Kind
from consistency.families import Family
from consistency.learning.theorems import log_sauer, log_size_text, rounded_up


class Capacity(NamedTuple):
    """The size of a class, as a bound needs it.

    `log_count` is ln|H| if `finite`, and otherwise ln Π(points). The class gets one of `shares` equal parts
    of δ.
    """

    log_count: float
    finite: bool
    text: str
    shares: int = 1


def shares_for(k: int) -> int:
    """1 / ((k + 1)(k + 2)) sums to 1 over k ≥ 0."""
    return (k + 1) * (k + 2)


def capacity(family: Family, rule: Rule, columns: Sequence[Column], points: int) -> Capacity:
    if isinstance(rule, Halfspace):
        return _of_halfspace(family, rule, columns, points)
    if family.returns_tightest_box:
        dimension = family.vc_dimension(len(columns)) or 0
        return Capacity(log_sauer(dimension, points), False, f"boxes have VC dimension {dimension:,}")
    boolean = all(column.kind is Kind.YES_NO for column in columns)
    complete = not any(column.has_missing for column in columns)
    if boolean and complete and (log_size := family.log_size(len(columns))) is not None:
        return Capacity(log_size, True, f"{family.name} with d = {len(columns):,}: {log_size_text(log_size)}")
    # Spell the rule as literals, each followed by one of four marks: a further value of the same set, a
    # further literal, or the end of the part with either outcome. One more bit gives the default.
    literals = 1 + sum(_literals_on(column, points) for column in columns)
    length = sum(max(1, sum(max(1, len(literal.levels)) for literal in part)) for part in rule.parts)
    log_count = length * math.log(4 * literals) + math.log(2)
    size = ": ln|H|" if boolean else ", with any thresholds and values: ln Π(2n)"
    text = f"rules of {counted(length, 'test')}{size} ≤ {rounded_up(log_count)}"
    return Capacity(log_count, boolean, text, shares_for(length))


def _literals_on(column: Column, points: int) -> int:
    """The ways in which a literal on this column can label that many points."""
    if column.kind is Kind.YES_NO:
        return 2**3  # It accepts any subset of yes, no and missing.
    tests = 2 if column.kind is Kind.NUMERIC else 1
    return 2 * (tests * (points + 1) + 1)


def _of_halfspace(family: Family, rule: Halfspace, columns: Sequence[Column], points: int) -> Capacity:
    """The capacity for a halfspace.

    Choose the indicators that the rule weighs, and then any halfspace over those and the fixed features.
    """
    categorical = sum(column.kind is Kind.CATEGORICAL for column in columns)
    fixed = len(columns) - categorical + sum(column.has_missing for column in columns)
    values = len({feature for feature, _ in rule.weights if feature.level not in (None, MISSING)})
    dimension = max(1, family.vc_dimension(fixed + values) or 0)
    log_count = log_sauer(dimension, points)
    text = f"halfspaces over {fixed + values:,} features have VC dimension {dimension:,}"
    if not categorical:
        return Capacity(log_count, False, text)
    log_count += log_sauer(values, categorical * points) if values else 0
    text += f"; with any {values:,} category values among them, ln Π(2n) ≤ {rounded_up(log_count)}"
    return Capacity(log_count, False, text, shares_for(values))
