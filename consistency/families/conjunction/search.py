"""Keep every literal that all the positives satisfy, then test the negatives."""

import numpy as np

from consistency.core.budget import Budget
from consistency.core.chains import Allowed, Chains
from consistency.core.evidence import Refutation
from consistency.core.rules import Dnf
from consistency.core.sample import Sample
from consistency.families.shared.terms import few_covering, few_cuts, to_term


def tightest_term(sample: Sample, budget: Budget, allowed: Allowed = Allowed.ALL) -> Dnf | Refutation:
    if allowed is Allowed.ALL and not sample.positives:
        return Dnf(())
    chains = Chains(sample, budget, allowed)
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
