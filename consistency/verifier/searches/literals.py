"""The literals that a rule with the fewest errors can need."""

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array, Bools, blocks
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.errors import require
from consistency.core.words import Words

_BLOCK_CELLS = 1 << 22


class Literals:
    """Literal i accepts the rows with at least `rank[i]` on `chain[i]`.

    A chain's literals run from `first`, which accepts every row, to `last`.

    Lemma: a literal can be strengthened for free until it would lose a positive, and is then no better than a
    weaker one that rejects the same negatives. A chain that ranks the rows as another does adds nothing.
    """

    def __init__(self, chains: Chains, y: Bools, budget: Budget) -> None:
        self.ranks, self.budget = chains.ranks, budget
        distinct = {(chains.ranks[c].tobytes(), top): c for c, top in enumerate(chains.tops.tolist())}
        cuts = {}
        for (_, top), c in distinct.items():
            budget.check()
            held = np.bincount(chains.ranks[c][y], minlength=top + 1) > 0
            strongest = np.append(np.flatnonzero(held[:top]), top)
            rejected = np.append(0, np.bincount(chains.ranks[c][~y], minlength=top).cumsum())[strongest]
            cuts[c] = np.append(0, strongest[np.diff(rejected, prepend=0) > 0])
        sizes = np.array([len(ranks) for ranks in cuts.values()])
        self.chain, self.rank = np.repeat(list(cuts), sizes), np.concatenate(list(cuts.values()))
        self.first, self.last = np.cumsum(sizes) - sizes, np.cumsum(sizes) - 1

    def accepts(self, literals: Array | slice) -> Bools:
        return self.ranks[self.chain[literals]] >= self.rank[literals, None]

    def packed(self, rows: Bools, words: Words) -> Array:
        """For each literal, those of the rows that it accepts."""
        require(
            len(self.chain) * len(words.costs) <= limits.SEARCH_WORDS, "there are too many literals to search"
        )
        parts = []
        for block in blocks(len(self.chain), len(rows), _BLOCK_CELLS):
            self.budget.check()
            parts.append(words.packed(self.accepts(block).compress(rows, axis=1)))
        return np.concatenate(parts)
