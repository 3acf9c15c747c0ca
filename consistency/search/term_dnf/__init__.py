"""k-term DNF: a heuristic cover, incompatible rows, the covering LP and lazy SAT, interleaved."""

import math
from collections.abc import Iterator
from contextlib import closing

from consistency.classes.chains import Chains
from consistency.classes.conjunction import Conjunction
from consistency.classes.term_dnf import TermDnf
from consistency.core.arrays import Indices
from consistency.core.budget import Budget
from consistency.core.evidence import Refutation
from consistency.core.rules import Dnf
from consistency.core.sample import Sample
from consistency.search import conjunction
from consistency.search.noisy_terms import few_errors
from consistency.search.readable import Tidier
from consistency.search.term_dnf.portfolio import bounds


def solve(spec: TermDnf, sample: Sample, budget: Budget) -> Dnf | Refutation:
    if spec.k == 1:
        return conjunction.solve(Conjunction(), sample, budget)
    with closing(bounds(sample, budget, spec.k)) as findings:
        found = next(findings)
    return found if isinstance(found, Dnf) else found.refutation


def tidy(spec: TermDnf, rule: Dnf, sample: Sample, budget: Budget, dual: bool) -> Dnf:
    return Tidier(sample, budget, dual=dual).dnf(rule, value_sets=True)


def approximate(spec: TermDnf, sample: Sample, weights: Indices, budget: Budget) -> Iterator[Dnf | None]:
    return few_errors(Chains(sample, budget), sample.y, weights, budget, terms=spec.k, width=math.inf)
