"""Every kind of literal that a table's columns allow."""

from consistency.core.rules import Literal
from consistency.core.sample import Kind


def values_of(sample, j):
    return sorted({sample.value(row, j) for row in range(len(sample))} - {None})


def literals_of(sample):
    for j, column in enumerate(sample.columns):
        tests = [Literal(j, "missing"), *(Literal(j, "in", (v,)) for v in range(len(column.levels)))]
        if len(column.levels) > 2:
            tests.append(Literal(j, "in", (0, 2)))
        if column.kind is Kind.NUMERIC:
            tests += [Literal(j, sign, (), value) for value in values_of(sample, j) for sign in ("<=", ">=")]
        yield from tests + [~test for test in tests]
