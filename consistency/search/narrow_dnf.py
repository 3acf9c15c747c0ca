"""Cover each positive with a narrow term. A positive that has none refutes the class."""

import math
from collections.abc import Iterator

import numpy as np

from consistency.classes.chains import Chains
from consistency.classes.narrow_dnf import NarrowDnf, TermFinder
from consistency.core.arrays import Array, Indices
from consistency.core.budget import Budget
from consistency.core.evidence import Refutation
from consistency.core.rules import Dnf, Term
from consistency.core.sample import Sample
from consistency.search.noisy_terms import few_errors
from consistency.search.readable import Tidier
from consistency.search.terms import Cuts, accepted, to_term, widened


def narrow_term(row: Array, others: Array, k: int, budget: Budget) -> Cuts | Indices:
    """A wide-reaching term for the row, or else enough of the others to show that it has none."""
    finder = TermFinder(others < row[:, None], budget)
    # Widths 1 and 2 cost little to try first, and give terms that cover more.
    for width in sorted({min(k, 1), min(k, 2), k}):
        if (found := finder.find(width)) is not None:
            return widened({c: int(row[c]) for c in found}, others)
    return finder.order[sorted(finder.options, reverse=True) or [-1]]


def solve(spec: NarrowDnf, sample: Sample, budget: Budget) -> Dnf | Refutation:
    chains = Chains(sample, budget)
    negatives = np.flatnonzero(~sample.y)
    others, left = chains.ranks.take(negatives, axis=1), sample.y.copy()
    rng = budget.rng()
    terms: list[Term] = []
    while len(waiting := np.flatnonzero(left)):
        budget.progress(f"{len(terms):,} terms, {len(waiting):,} rows to cover")
        row = waiting[rng.integers(len(waiting))]
        found = narrow_term(chains.ranks[:, row], others, spec.k, budget)
        if not isinstance(found, dict):
            return Refutation(np.append(row, negatives[found]), {"kind": "no-narrow-term"})
        terms.append(to_term(chains, found))
        left &= ~accepted(found, chains.ranks)
    return Dnf(tuple(terms))


def tidy(spec: NarrowDnf, rule: Dnf, sample: Sample, budget: Budget, dual: bool) -> Dnf:
    return Tidier(sample, budget, dual=dual).dnf(rule, value_sets=False)


def approximate(spec: NarrowDnf, sample: Sample, weights: Indices, budget: Budget) -> Iterator[Dnf | None]:
    return few_errors(Chains(sample, budget), sample.y, weights, budget, terms=math.inf, width=spec.k)
