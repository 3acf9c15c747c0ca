"""The smallest k whose best member errs by at most a given cost. Each size is a question for `bounds`."""

from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np

from consistency.core.budget import Budget
from consistency.core.limits import ANY_SIZE
from consistency.core.rules import Dnf, Masks, Rule, Term, mistakes
from consistency.core.sample import Sample
from consistency.families.protocol import Family, TooSmall
from consistency.search.conflict import Conflict
from consistency.search.conflict_bounds import packed_bound
from consistency.search.progress import Lower
from consistency.solvers import work
from consistency.strategies import solving
from consistency.strategies.repair.bounds import bounds
from consistency.strategies.repair.merging import merged
from consistency.strategies.sizes import over_sizes

_TURN_SECONDS = 0.1


class TooManyErrors(NamedTuple):
    """Size k errs by more than is allowed."""

    k: int
    lower: Lower


def smallest_within(
    of_size: Callable[[int], Family], sample: Sample, most: int, budget: Budget
) -> Generator[Rule | TooManyErrors, None, None]:
    """Yield ever smaller rules whose errors cost at most `most`, and ever larger sizes that have none."""
    certain, rows, costs = merged(sample, of_size(0).unfit_rows(sample), budget)
    if certain > most:
        yield TooManyErrors(ANY_SIZE, Lower(certain, dict))
    elif len(rows) and certain + int(costs.min()) > most and (sample.label_count <= 2 or not certain):
        # No further row may be wrong, which is the plain question about the distinct rows.
        distinct = sample.take(rows)
        with closing(solving.smallest(of_size(0), distinct, budget)) as findings:
            for found in findings:
                if isinstance(found, TooSmall):
                    amounts = {Conflict.proved(found.refutation): int(costs.min())}
                    yield TooManyErrors(found.k, packed_bound(amounts, distinct))
                else:
                    yield found
    else:
        size_of = partial(of_size(0).size_of, columns=sample.columns)
        yield from over_sizes(lambda k, _: _search(of_size(k), k, sample, most, budget), size_of, budget)


def _search(
    family: Family, k: int, sample: Sample, most: int, budget: Budget
) -> Generator[Rule | TooManyErrors | None, None, None]:
    """Yield None after each turn of work on size k, and at last what settles it."""
    with closing(bounds(family, sample, budget.titled(f"k = {k}"), most)) as findings:
        end = budget.now() + _TURN_SECONDS
        for found in findings:
            if isinstance(found, Lower):
                if found.bound > most:
                    yield TooManyErrors(k, found)
            elif found and sample.costs[mistakes(found, sample, sample.y)].sum() <= most:
                shorter = _without_light_parts(family, found, sample, most, budget)
                yield solving.tidy_where_right(family, shorter, sample, budget)
            if budget.now() >= end:
                yield None
                end = budget.now() + _TURN_SECONDS


def _without_light_parts(family: Family, rule: Rule, sample: Sample, most: int, budget: Budget) -> Rule:
    """If the size counts terms, spend what is left of the errors on dropping the least needed ones."""
    dnf, rows = solving.oriented(family, rule), solving.labels_for(family, sample)
    counts_terms = family.size_of(Dnf(((),)), sample.columns) == 1  # one empty term has no width
    if not isinstance(dnf, Dnf) or not counts_terms:
        return rule
    masks, gains = Masks(rows), np.where(rows.y, rows.costs, -rows.costs)
    accepted = {term: np.flatnonzero(masks.all_of(term)) for term in dnf.terms}
    count = np.bincount(np.concatenate([np.zeros(0, np.intp), *accepted.values()]), minlength=len(rows))
    errors = rows.costs[(count > 0) != rows.y].sum()

    def loss(term: Term) -> int:
        return int(gains[accepted[term][count[accepted[term]] == 1]].sum())

    for term in sorted(accepted, key=loss):
        budget.check(work.SHORT_STEP)
        if errors + loss(term) <= most:
            errors += loss(term)
            count[accepted.pop(term)] -= 1
    return solving.oriented(family, Dnf(tuple(accepted)))
