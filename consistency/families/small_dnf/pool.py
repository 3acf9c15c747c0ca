"""The terms of at most w literals that no other dominates, built a literal at a time.

A term dominates another if it accepts all of that one's positives and no further negative. A term is held as
words of bits, first for the positives and then for the negatives, beside the literals that it is made of.
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array, Indices, blocks
from consistency.core.budget import Budget
from consistency.core.errors import SolverFailure
from consistency.core.words import Words
from consistency.solvers import work

_BLOCK_WORDS = 1 << 21
_KEPT_PER_TURN = 300


class Pool(NamedTuple):
    bits: Array
    literals: Indices  # a row for each term; literal 0 is no test

    def at(self, chosen: Array | slice) -> "Pool":
        return Pool(self.bits[chosen], self.literals[chosen])


def maximal(pool: Pool, good_words: int, budget: Budget) -> Generator[None, None, Pool]:
    """The sets that no other dominates, where the first words hold the rows that a set should have.

    Sets with the fewest faults come first, and each strikes out the later ones that have all its faults.
    """
    faults = pool.bits.copy()
    faults[:, :good_words] = ~faults[:, :good_words]
    counts = np.bitwise_count(faults)
    left, kept = np.argsort(counts.sum(axis=1), kind="stable"), []
    while len(left):
        rows, alive = faults[left], np.ones(len(left), bool)
        spared, head = (~rows).T.copy(), 0
        for _ in range(_KEPT_PER_TURN):
            if not alive[head := head + int(alive[head:].argmax())]:
                break
            kept.append(left[head])
            word = counts[left[head]].argmax()
            suspects = np.flatnonzero(spared[word] & rows[head, word] == 0)
            alive[suspects[((rows[suspects] & rows[head]) == rows[head]).all(axis=1)]] = False
            budget.check(work.TINY_STEP + len(left) * work.PRODUCT_CELL)
        left = left[alive]
        yield None
    return pool.at(np.array(kept, np.intp))


def term_pool(
    table: Array, negatives: Words, w: int, bound: int, budget: Budget
) -> Generator[None, None, Pool]:
    """Those terms whose negatives cost less than the bound. `table` has the bits of each literal."""
    split = table.shape[1] - len(negatives.costs)
    literals = yield from maximal(Pool(table, np.arange(len(table))[:, None]), split, budget)
    pool = Pool(table[:1], np.zeros((1, 0), np.intp))
    for width in range(1, w + 1):
        shorter, pool = pool, Pool(pool.bits, np.pad(pool.literals, [(0, 0), (0, 1)]))
        for block in blocks(len(shorter.bits), literals.bits.size, _BLOCK_WORDS):
            part = shorter.at(block)
            i, j = np.divmod(np.arange(len(part.bits) * len(literals.bits)), len(literals.bits))
            bits = np.vstack([pool.bits, part.bits[i] & literals.bits[j]])
            pool = Pool(bits, np.vstack([pool.literals, np.hstack([part.literals[i], literals.literals[j]])]))
            budget.check(bits.size * work.GATHERED_CELL)
            if width == w:
                pool = pool.at(negatives.weight(bits[:, split:]) < bound)
            pool = yield from maximal(pool, split, budget)
            if pool.bits.size > limits.SEARCH_WORDS // 4:
                raise SolverFailure(f"the table has too many terms of {w} literals to list")
        if np.array_equal(pool.bits, shorter.bits):
            break
    return pool.at(negatives.weight(pool.bits[:, split:]) < bound)
