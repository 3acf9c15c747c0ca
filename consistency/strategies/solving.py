"""The way into a family's searches. It serves a dual class by flipping the labels and negating the rule."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from itertools import count, pairwise

import numpy as np

from consistency.core.arrays import Indices, canonical
from consistency.core.budget import Budget
from consistency.core.chains import Allowed
from consistency.core.comparisons import as_negations
from consistency.core.errors import OutOfTime, Undecided
from consistency.core.evidence import CONTRADICTION, Refutation
from consistency.core.rules import Cnf, DecisionList, Dnf, Rule, mistakes
from consistency.core.sample import Sample
from consistency.families.protocol import Family, TooSmall
from consistency.search.parts import on_random_parts
from consistency.search.trimming import trimmed
from consistency.strategies import row_ids
from consistency.strategies.sizes import smallest_that_fits

_LARGE_ROWS = 50_000  # from this many rows, a random part of the table is tried first
_MEDIUM_ROWS = 8000  # a part is also tried from this many rows, if a rule can be learnt from it
_PART_ROWS = 2000
_PART_SECONDS, _BRIEF_PART_SECONDS = 3, 0.05  # the part's time on a large table, and on a medium one
_PART_TIME_DIVISOR = 3  # the part gets at most a third of the time left
_SHRUNK_SINGLY = 24  # a longer refutation first tries to lose a whole block of rows at a time
_SHRINK_BLOCKS = 4


def labels_for(family: Family, sample: Sample) -> Sample:
    return sample.flipped() if family.dual else sample


def oriented(family: Family, rule: Rule) -> Rule:
    """Negate the rule of a dual class, on its way into a search or out of one."""
    return ~rule if family.dual and isinstance(rule, Dnf | Cnf) else rule


def in_canonical_order(sample: Sample, rows: Indices) -> Indices:
    """The rows, sorted by their cells. A search on them does not depend on how the table was arranged."""
    if sample.is_sparse:
        matrix = sample.store[rows]
        spans = (slice(*ends) for ends in pairwise(matrix.indptr.tolist()))
        keys = [(matrix.indices[at].tobytes(), canonical(matrix.data[at]).tobytes()) for at in spans]
        return rows[sorted(range(len(rows)), key=lambda i: (keys[i], sample.y[rows[i]]))]
    cells = np.column_stack([canonical(sample.cells[rows]), sample.y[rows]])
    return rows[np.argsort(cells.view(f"V{cells.itemsize * cells.shape[1]}").ravel(), kind="stable")]


def searched(sample: Sample, budget: Budget) -> Sample:
    """For a repeatable budget, the rows without repeats and in canonical order."""
    if not budget.repeatable:
        return sample
    first = sample.labelled_groups()[0]
    return sample.take(in_canonical_order(sample, first))


def contradiction(sample: Sample) -> Refutation | None:
    clashing = np.flatnonzero(sample.y != sample.y[sample.first_equal])
    if not len(clashing):
        return None
    return Refutation(np.array([sample.first_equal[clashing[0]], clashing[0]]), {"kind": CONTRADICTION})


def solve(family: Family, sample: Sample, budget: Budget) -> Rule | Refutation:
    """A member that fits, or a refutation: two equal rows with different labels, if there are such."""
    budget.check()
    found: Rule | Refutation | None = None
    if family.generates_rows and len(sample) >= _LARGE_ROWS:
        found = solve_distinct(family, sample, budget)
    elif len(sample) >= _LARGE_ROWS or (family.is_learnt_from_few_rows and len(sample) >= _MEDIUM_ROWS):
        found = _solved_in_part(family, sample, budget)
    if isinstance(found, Refutation | None):
        return contradiction(sample) or found or solve_distinct(family, sample, budget)
    return found


def _solved_in_part(family: Family, sample: Sample, budget: Budget) -> Rule | Refutation | None:
    """The answer for a large table from a random part of it, or None if that does not settle it.

    A few rows usually refute a large table, and a short rule for them may well fit all of it.
    """
    seconds = _PART_SECONDS if len(sample) >= _LARGE_ROWS else _BRIEF_PART_SECONDS
    share = budget.within(min(seconds, budget.remaining / _PART_TIME_DIVISOR))

    def solver(part: Sample, share: Budget) -> Rule | Refutation:
        return contradiction(part) or solve_distinct(family, part, share)

    with suppress(OutOfTime):
        return on_random_parts(sample, solver, [_PART_ROWS], share, takes_rule=family.is_learnt_from_few_rows)
    return None


def solve_distinct(family: Family, sample: Sample, budget: Budget) -> Rule | Refutation:
    """Solve a sample that holds no contradiction, or that has more than two labels."""
    if sample.label_count > 2 and (clash := contradiction(sample)):
        return clash
    primal = labels_for(family, sample)

    def solver(rows: Sample, share: Budget) -> Rule | Refutation:
        return contradiction(rows) or family.solve(rows, share)

    if ids := row_ids.id_columns(family, sample):
        found = row_ids.solve(family, primal, ids, solver, budget)
    else:
        found = row_ids.shortcut(family, primal, solver, budget) or family.solve(primal, budget)
    return found if isinstance(found, Refutation) else oriented(family, found)


def tidy(family: Family, rule: Rule, sample: Sample, budget: Budget) -> Rule:
    """A rule that fits the same rows and is easier to read. If time runs out, it is the one given."""
    rule = as_negations(rule)
    if row_ids.only_lists_ids(family, rule, sample):
        return rule
    sample = row_ids.for_tidying(family, rule, sample)
    with suppress(Undecided):
        return oriented(family, family.tidy(oriented(family, rule), labels_for(family, sample), budget))
    return rule


def tidy_where_right(family: Family, rule: Rule, sample: Sample, budget: Budget) -> Rule:
    """A rule that is easier to read and errs no more, from which no test can go without more errors."""
    while True:
        kept = np.flatnonzero(~mistakes(rule, sample, sample.y))
        rule = tidy(family, rule, searched(sample.take(kept), budget), budget) if len(kept) else rule
        if len(kept) == len(sample) or (shorter := _trimmed(family, rule, sample, budget)) == rule:
            return rule
        rule = shorter


def _trimmed(family: Family, rule: Rule, sample: Sample, budget: Budget) -> Rule:
    primal = oriented(family, rule)
    if isinstance(primal, Dnf | DecisionList) and not family.keeps_every_test:
        least = 0 if family.allowed is Allowed.ALL else 1  # "false" is no monotone conjunction
        with suppress(Undecided):
            return oriented(family, trimmed(primal, labels_for(family, sample), budget, least))
    return rule


def smallest(family: Family, sample: Sample, budget: Budget) -> Generator[Rule | TooSmall, None, None]:
    if row_ids.id_columns(family, sample):  # nearly always k is 1, and larger ones are costly to try
        yield from _in_rising_sizes(family, sample, count(), budget)
    elif plain := _smallest_without_rich_columns(family, sample, budget):
        yield plain
        yield from _in_rising_sizes(family, sample, range(family.size_of(plain, sample.columns)), budget)
    else:
        yield from _smallest(family, sample, budget)


def _in_rising_sizes(
    family: Family, sample: Sample, sizes: Iterable[int], budget: Budget
) -> Iterator[Rule | TooSmall]:
    for k in sizes:
        if not isinstance(found := solve_distinct(family.of_size(k), sample, budget), Refutation):
            yield found
            return
        yield TooSmall(k, found)


def _smallest_without_rich_columns(family: Family, sample: Sample, budget: Budget) -> Rule | None:
    rich = row_ids.rich_columns(family, sample)
    if rich and not contradiction(plain := row_ids.blanked(sample, rich)):
        with suppress(OutOfTime):
            rules = [
                x for x in _smallest(family, plain, row_ids.brief(budget)) if not isinstance(x, TooSmall)
            ]
            return rules[-1] if rules and not mistakes(rules[-1], sample, sample.y).any() else None
    return None


def _smallest(family: Family, sample: Sample, budget: Budget) -> Generator[Rule | TooSmall, None, None]:
    primal = labels_for(family, sample)
    with closing(family.smallest(primal, budget) or smallest_that_fits(family, primal, budget)) as findings:
        for found in findings:
            yield found if isinstance(found, TooSmall) else oriented(family, found)


def shrink(family: Family, sample: Sample, found: Refutation, budget: Budget) -> Refutation:
    """Deletion-based shrinking: leave rows out, many at a time and then singly, while the budget lasts."""
    needed: set[int] = set()
    budget = budget.quiet()
    block = len(found.rows) // _SHRINK_BLOCKS if len(found.rows) > _SHRUNK_SINGLY else 1
    with suppress(Undecided):
        while not found.minimal and (spare := [row for row in found.rows.tolist() if row not in needed]):
            left_out = spare[-block:]
            rows = found.rows[~np.isin(found.rows, left_out)]
            smaller = solve(family, sample.take(rows), budget) if len(rows) else None
            if isinstance(smaller, Refutation):
                found = smaller.through(rows)
            elif len(left_out) == 1:
                needed.update(left_out)
            else:
                block = len(left_out) // 2
    return found
