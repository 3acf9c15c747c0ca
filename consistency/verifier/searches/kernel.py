"""The steps of the verifier's branch and bound on ranges of literals.

A node gives each term, on each chain, a range of literals from `low`, the weakest, to `high`. It stands for
all the rules that pick within those ranges. Each of their terms accepts no more than the `loose` term of the
weakest literals, and no less than the `tight` one of the strongest. Every step keeps this true: if some rule
is below the bound, then so is some rule of a node on the stack.
"""

import numpy as np

from consistency.core.arrays import Array
from consistency.core.compiled import helper, kernel, popcount


@helper
def _cost(rows: Array, accepts: Array, weaker: int, stronger: int, costs: Array) -> int:
    """The cost of those of the rows that the weaker literal accepts and the stronger one rejects."""
    total = 0
    for w in range(len(costs)):
        total += popcount(rows[w] & accepts[weaker, w] & ~accepts[stronger, w]) * costs[w]
    return total


@helper
def _differ(rows: Array, accepts: Array, weaker: int) -> bool:
    """Whether a literal and the next stronger one differ on any of the rows."""
    found = np.uint64(0)
    for w in range(len(rows)):
        found |= rows[w] & accepts[weaker, w] & ~accepts[weaker + 1, w]
    return bool(found != 0)


@helper
def _terms(literals: Array, first: Array, accepts: Array, terms: Array, once: Array, twice: Array) -> None:
    """Set the rows that each term accepts, and those that at least one and at least two terms accept."""
    for w in range(len(once)):
        once[w] = twice[w] = 0
    for t in range(len(terms)):
        for w in range(len(once)):
            terms[t, w] = accepts[0, w]
        for c in range(len(first)):
            if literals[t, c] != first[c]:
                for w in range(len(once)):
                    terms[t, w] &= accepts[literals[t, c], w]
        for w in range(len(once)):
            twice[w] |= once[w] & terms[t, w]
            once[w] |= terms[t, w]


@kernel("Tuple((i8, b1))(i4[:,:,:,::1], i8, i8, u8[:,::1], u8[:,::1], i8[::1], i8[::1], i4[::1], i8)")
def advance(
    stack: Array,
    size: int,
    steps: int,
    positives: Array,
    negatives: Array,
    positive_costs: Array,
    negative_costs: Array,
    first: Array,
    bound: int,
) -> tuple[int, bool]:
    """Take some steps. Return the stack's size, and whether its top is now a single rule below the bound."""
    k, p_words, n_words = stack.shape[2], len(positive_costs), len(negative_costs)
    p, n = np.empty((k + 3, p_words), np.uint64), np.empty((2 * k + 2, n_words), np.uint64)
    loose_positives, reached, shared, only = p[:k], p[k], p[k + 1], p[k + 2]
    at_stake, tight_negatives, certain, unused = n[:k], n[k : 2 * k], n[2 * k], n[2 * k + 1]
    for _ in range(steps):
        if size == 0:
            break
        low, high = stack[size - 1, 0], stack[size - 1, 1]

        # Every rule here misses the positives outside all loose terms, and takes the negatives in a tight
        # one.
        _terms(low, first, positives, loose_positives, reached, shared)
        _terms(low, first, negatives, at_stake, certain, unused)
        _terms(high, first, negatives, tight_negatives, certain, unused)
        slack = bound
        for w in range(p_words):
            slack -= popcount(positives[0, w] & ~reached[w]) * positive_costs[w]
        for w in range(n_words):
            slack -= popcount(certain[w]) * negative_costs[w]
        if slack <= 0:
            size -= 1
            continue

        narrowed, best, term, chain, cut = False, -1.0, -1, -1, -1
        for t in range(k):
            for w in range(p_words):
                only[w] = loose_positives[t, w] & ~shared[w]
            for w in range(n_words):
                at_stake[t, w] &= ~certain[w]
            for c in range(len(first)):
                a, b = low[t, c], high[t, c]
                # A literal is ruled out if it loses too much, and is needless if it rejects no negative at
                # stake.
                while a < b and (
                    not _differ(at_stake[t], negatives, b - 1)
                    or _cost(only, positives, a, b, positive_costs) >= slack
                ):
                    b -= 1
                # A literal that loses no positive is as good as the one before it.
                while a < b and not _differ(loose_positives[t], positives, a):
                    a += 1
                narrowed |= a != low[t, c] or b != high[t, c]
                low[t, c], high[t, c] = a, b
                if a < b and not narrowed:
                    # Any split is sound. This one raises the bound well on both sides.
                    middle = (a + b + 1) // 2
                    lost = _cost(only, positives, a, middle, positive_costs)
                    risked = _cost(loose_positives[t], positives, a, middle, positive_costs)
                    let_in = _cost(at_stake[t], negatives, middle - 1, b, negative_costs)
                    score = (3.0 * lost + risked + 1) * (let_in + 1)
                    if score > best:
                        best, term, chain, cut = score, t, c, middle
        if narrowed:
            continue
        if term < 0:
            return size, True

        # Either the term takes the cut or a stronger literal, or it takes a weaker one. Terms with the same
        # ranges can change places, so in the second case they all take weaker ones.
        for t in range(k):
            alike = True
            for c in range(len(first)):
                stack[size, 0, t, c], stack[size, 1, t, c] = low[t, c], high[t, c]
                alike &= low[t, c] == low[term, c] and high[t, c] == high[term, c]
            if alike:
                stack[size, 1, t, chain] = cut - 1
        low[term, chain] = cut
        size += 1
    return size, False
