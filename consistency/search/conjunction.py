"""Keep every literal that all the positives satisfy, then test the negatives."""

import math
from collections.abc import Iterator

import numpy as np

from consistency.classes.chains import Allowed, Chains
from consistency.classes.conjunction import Conjunction
from consistency.core.arrays import Indices
from consistency.core.budget import Budget
from consistency.core.evidence import Refutation
from consistency.core.rules import Dnf
from consistency.core.sample import Sample
from consistency.search.noisy_terms import few_errors
from consistency.search.readable import Tidier
from consistency.search.terms import few_covering, few_cuts, to_term


def solve(spec: Conjunction, sample: Sample, budget: Budget) -> Dnf | Refutation:
    if spec.allowed is Allowed.ALL and not sample.positives:
        return Dnf(())
    chains = Chains(sample, budget, spec.allowed)
    positives, negatives = np.flatnonzero(sample.y), np.flatnonzero(~sample.y)
    box, others = chains.tightest(positives), chains.ranks[:, negatives]
    inside = negatives[(others >= box[:, None]).all(axis=0)]
    if not len(inside):
        return Dnf((to_term(chains, few_cuts(box, others)),))
    # For each literal that rejects the negative, show a positive that it rejects too.
    row = inside[0]
    ranks = chains.ranks[:, row]
    can_reject = np.flatnonzero(ranks < chains.tops)
    blocking = (chains.ranks[np.ix_(can_reject, positives)] <= ranks[can_reject, None]).T
    handy = np.arange(min(len(positives), 2000))
    if len(positives) > len(handy):
        handy = np.union1d(handy, blocking.argmax(axis=0))
    blamed = positives[handy[few_covering(blocking[handy])]]
    return Refutation(np.append(blamed, row), {"kind": "tightest-term"}, minimal=True)


def tidy(spec: Conjunction, rule: Dnf, sample: Sample, budget: Budget, dual: bool) -> Dnf:
    return Tidier(sample, budget, spec.allowed, dual).dnf(rule, value_sets=spec.allowed is Allowed.ALL)


def approximate(spec: Conjunction, sample: Sample, weights: Indices, budget: Budget) -> Iterator[Dnf | None]:
    chains, least = Chains(sample, budget, spec.allowed), int(spec.allowed is not Allowed.ALL)
    return few_errors(chains, sample.y, weights, budget, terms=1, width=math.inf, least=least)
