"""Can one term accept much of the weight that has been put on some positives? Branch and bound decides.

This is the exact pricing step of the covering LP. The search is depth-first over sets of positives, and its
bound is the weight of all the rows that could still join.
"""

from collections.abc import Iterator

import numpy as np

from consistency.core.arrays import Array, to_words
from consistency.core.budget import Budget
from consistency.solvers import work

_STEPS_PER_TURN = 30


def heavy_sets(
    positives: Array, negatives: Array, weights: Array, cap: int, budget: Budget
) -> Iterator[list[int] | None]:
    """Yield sets of positives heavier than `cap` whose tightest term accepts no negative; None now and then.

    Rows are ranks by chain and row. If there is such a set, one is yielded. Each set is reached by
    adding its rows in order, since a term only grows. A branch ends when all the rows that could still join
    are too light, and a row that the term already accepts joins without a branch.
    """
    # Number the literals that a tightest term can have, keeping each chain's order.
    tables, literals, count = [], np.zeros(positives.shape[::-1], np.intp), 0
    for c in range(len(positives)):
        held, literals[:, c] = np.unique(positives[c], return_inverse=True)
        literals[:, c] += count
        count += len(held)
        tables.append(to_words(negatives[c] >= held[:, None]))
    accepted = np.concatenate(tables)
    trivial = (accepted == to_words(np.ones(negatives.shape[1], bool))).all(axis=1)

    order = np.argsort(-weights, kind="stable")
    alone = ~np.array([np.bitwise_and.reduce(accepted[literals[row]]).any() for row in order], bool)
    order = order[alone]
    stack = [([int(row)], literals[row], order[i + 1 :]) for i, row in enumerate(order)]
    steps = 0
    while stack:
        members, term, rest = stack.pop()
        active = np.flatnonzero(~trivial[term])
        joined = np.minimum(literals.take(rest, axis=0), term)
        inside = np.bitwise_and.reduce(accepted.take(joined.T[active], axis=0), axis=0).any(axis=1)
        budget.check(work.SHORT_STEP + len(rest) * len(active) * accepted.shape[1] * work.CELL)
        free = (joined == term).all(axis=1)
        members = members + rest[free].tolist()
        weight = int(weights[members].sum())
        if weight > cap:
            yield members
            continue
        possible = np.flatnonzero(~(inside | free))
        rest = rest[possible]
        reach = np.cumsum(weights[rest][::-1])[::-1]
        for i in range(np.count_nonzero(weight + reach > cap) - 1, -1, -1):
            stack.append(([*members, int(rest[i])], joined[possible[i]], rest[i + 1 :]))
        if (steps := steps + 1) % _STEPS_PER_TURN == 0:
            yield None
