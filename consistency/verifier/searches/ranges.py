"""Every DNF of k terms of any length, by branch and bound on ranges of literals."""

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array, Bools
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.errors import require
from consistency.core.evidence import Json
from consistency.core.words import Words, rounded_down, rounded_up
from consistency.verifier.searches.literals import Literals

KERNEL = "consistency.verifier.searches.kernel"
_MOST_TERMS = 16
_SLICE_WORDS = 30_000_000  # the words of work between two looks at the clock
_MOST_STEPS = 5000
_SLICE_RANGES = 4_000_000  # the ranges that the stack may gain between two looks at its size
_WORD_WORK = 1e-9
_CHEAPER = "some rule errs less than the lower bound"


def check_bound(
    chains: Chains, y: Bools, costs: Array, k: int, bound: int, evidence: Json, budget: Budget
) -> None:
    """Lemma: a rule takes one literal for each term and chain, and one with fewer terms can repeat a term.

    The rule with no terms is among those wherever it is a member, since a literal and its negation accept
    nothing. The kernel adds costs that are rounded down, so it misses no rule below the bound. What it finds
    is weighed again exactly.
    """
    from consistency.core.kernels import Loader, side_by_side

    require(evidence.get("search") == "ranges" and k <= _MOST_TERMS, "this search is for another class")
    if k == 0:
        require(int(costs[y].sum()) >= bound, _CHEAPER)
        return
    rounded, shift = rounded_down(costs)
    positives, negatives = Words(rounded[y]), Words(rounded[~y])
    literals = Literals(chains, y, budget)
    accepts = literals.packed(y, positives), literals.packed(~y, negatives)
    first, last = literals.first.astype(np.int32), literals.last
    step_words = k * len(first) * (len(positives.costs) + len(negatives.costs))
    steps = int(np.clip(min(_SLICE_WORDS // step_words, _SLICE_RANGES // (k * len(first))), 1, _MOST_STEPS))
    advance = Loader.of(KERNEL).module(budget).advance

    def advanced(nodes: Array) -> Array:
        limits.check_working_memory(nodes.nbytes)
        stack = np.empty((len(nodes) + steps, *nodes.shape[1:]), np.int32)
        stack[: len(nodes)] = nodes
        tests = (*accepts, positives.costs, negatives.costs, first, rounded_up(bound, shift))
        size, is_rule = advance(stack, len(nodes), steps, *tests)
        if is_rule:
            size -= 1
            accepted = np.any([literals.accepts(term).all(axis=0) for term in stack[size, 0]], axis=0)
            require(int(costs[accepted != y].sum()) >= bound, _CHEAPER)
        return stack[:size].copy()

    one = np.array([[[first] * k, [last] * k]], np.int32)
    other = one[:0]
    while len(one) or len(other):
        budget.check(steps * step_words * _WORD_WORK)
        if not len(one) or not len(other):
            nodes = np.concatenate([one, other])
            one, other = nodes[0::2], nodes[1::2]
        one, other = side_by_side(advanced, [one, other])
