"""Bounds on the smallest k in a family, as they improve."""

from collections.abc import Generator
from contextlib import closing

from consistency.classes import registry
from consistency.classes.base import Dual
from consistency.classes.term_dnf import TermDnf
from consistency.core.budget import Budget
from consistency.core.errors import OutOfTime
from consistency.core.evidence import Refutation
from consistency.core.rules import Cnf, DecisionList, Dnf, Rule
from consistency.core.sample import Sample
from consistency.search import dispatch
from consistency.search.term_dnf import portfolio
from consistency.search.term_dnf.portfolio import Lower

ANY_SIZE = 10**8


def size_of(rule: Rule, family: str) -> int:
    """The least k for which the rule is in the family."""
    if isinstance(rule, DecisionList):
        terms = [term for term, _ in rule.steps]
    elif isinstance(rule, Dnf | Cnf):
        terms = list(rule.terms if isinstance(rule, Dnf) else rule.clauses)
    else:
        raise TypeError(f"a {type(rule).__name__} has no size")
    return len(terms) if _counts_terms(family) else max(map(len, terms), default=0)


def _counts_terms(family: str) -> bool:
    spec = registry.FAMILIES[family](0)
    return isinstance(spec.primal if isinstance(spec, Dual) else spec, TermDnf)


def bounds(family: str, sample: Sample, budget: Budget) -> Generator[Rule | Lower, None, None]:
    """The sample must hold no contradiction."""
    if not _counts_terms(family):
        yield from _widths(family, sample, budget)
        return
    dual = isinstance(registry.FAMILIES[family](0), Dual)
    with closing(portfolio.bounds(sample.flipped() if dual else sample, budget)) as findings:
        for found in findings:
            yield ~found if dual and isinstance(found, Dnf) else found


def _widths(family: str, sample: Sample, budget: Budget) -> Generator[Rule | Lower, None, None]:
    """Work on the two ends in turn, for ever longer, so that a hard k does not starve the other end."""
    sized = registry.FAMILIES[family]
    lower, upper, seconds = 0, ANY_SIZE + 1, 0.5
    while lower < upper:
        before = lower, upper
        for at_top in (True, False):
            k = upper - 1 if at_top else lower
            try:
                share = budget if k == ANY_SIZE or lower + 1 == upper else budget.within(seconds)
                found = dispatch.solve_distinct(sized(k), sample, share)
            except OutOfTime:
                budget.check()
                continue
            if isinstance(found, Refutation):
                lower = k + 1
                yield Lower(lower, found)
            else:
                found = dispatch.tidy(sized(k), found, sample, budget)
                upper = size_of(found, family)
                yield found
            if lower == upper:
                return
        seconds *= 2 if (lower, upper) == before else 1
