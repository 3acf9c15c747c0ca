"""The sample as the heuristics see it: distinct rows, distinct chains, and only the cuts that matter."""

from functools import cached_property

import numpy as np

from consistency.core.arrays import Array, Bools, Indices, blocks, to_bits, to_words
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.rules import Dnf, Term
from consistency.core.sample import Sample
from consistency.search.terms import few_cuts, irredundant, to_term, useful_cuts
from consistency.solvers import work

TABLE_BITS = 1 << 29  # the most for a table with a bit for each literal and row
_BLOCK_CELLS = 1 << 22
_LONG_CHAIN = 100  # Past so many ranks, a literal's rows are found from its neighbour's.
_CACHE_BITS = 1 << 31
_SET_COVER_CELLS = 3e8  # up to this much work, greedy set cover gets a try at shortening the terms


class Space:
    """A box is a term given as a least rank on each chain, where rank 0 accepts everything.

    The ranks are coarser than those of `Chains`. A chain has a cut only where a positive follows a negative,
    which keeps exactly the relation "this negative is below that positive". Literal `offsets[c] + rank` is
    "at least this rank on chain c".
    """

    def __init__(self, sample: Sample, budget: Budget) -> None:
        self.sample, self.budget, self.rng = sample, budget, budget.rng()
        self.chains = chains = Chains(sample, budget)
        distinct = sample.distinct_rows
        self.positives = self.rng.permutation(distinct[sample.y[distinct]])
        self.negatives = distinct[~sample.y[distinct]]
        pos, neg = chains.ranks.take(self.positives, axis=1), chains.ranks.take(self.negatives, axis=1)
        useful = np.flatnonzero(neg.min(axis=1) < pos.max(axis=1)).tolist()
        first = {pos[c].tobytes() + neg[c].tobytes(): c for c in reversed(useful)}
        self.kept = np.array(sorted(first.values()), np.intp)
        self.pos, self.neg = pos[self.kept], neg[self.kept]  # by chain, then row
        self.rank_counts = np.full(len(self.kept), 2)
        for c in np.flatnonzero(~chains.binary[self.kept]).tolist():
            budget.check(len(sample) * work.SORTED_CELL)
            cuts = useful_cuts(self.pos[c], self.neg[c])
            coarse = np.searchsorted(cuts, np.arange(int(chains.tops[self.kept[c]]) + 1), "right")
            self.pos[c], self.neg[c] = coarse[self.pos[c]], coarse[self.neg[c]]
            self.rank_counts[c] = len(cuts) + 1
        self.offsets = np.cumsum(self.rank_counts) - self.rank_counts
        self.chain_of = np.repeat(np.arange(len(self.kept)), self.rank_counts)
        self.rank_of = (np.arange(len(self.chain_of)) - self.offsets[self.chain_of]).astype(self.pos.dtype)
        self.pos_rows = np.ascontiguousarray(self.pos.T)
        self.all_negatives = (1 << len(self.negatives)) - 1
        self.has_literal_table = len(self.chain_of) * len(self.negatives) <= TABLE_BITS
        self._accepted: dict[int, int] = {}
        self._all_positives, self._all_pos = self.positives, self.pos

    def keep_positives(self, kept: Indices) -> None:
        """Leave out positives that are covered whenever these are, by boxes that cannot grow."""
        self.positives, self.pos_rows = self.positives[kept], self.pos_rows[kept]
        self.pos = np.ascontiguousarray(self.pos_rows.T)

    @cached_property
    def negatives_by_literal(self) -> Array:
        return self.table(self.neg, np.greater_equal)

    def covered(self, box: Array) -> Bools:
        return _inside(box, self.pos)

    def wrongly_covered(self, box: Array) -> Bools:
        return _inside(box, self.neg)

    def table(self, ranks: Array, compare: np.ufunc) -> Array:
        """For each literal, the rows whose rank is at least or at most the literal's, packed into words."""
        size, is_long = ranks.shape[1], self.rank_counts > _LONG_CHAIN
        words = np.zeros((len(self.chain_of), max(1, -(-size // 64))), "<u8")
        short = np.flatnonzero(~is_long[self.chain_of])
        for at in (short[block] for block in blocks(len(short), size, _BLOCK_CELLS)):
            words[at] = to_words(compare(ranks[self.chain_of[at]], self.rank_of[at, None]))
        word, place = np.divmod(np.arange(size), 64)
        bits = 1 << place.astype(np.uint64)
        for c in np.flatnonzero(is_long).tolist():
            own = words[self.offsets[c] :][: self.rank_counts[c]]
            np.add.at(own.ravel(), ranks[c].astype(np.intp) * own.shape[1] + word, bits)
            own = own[::-1] if compare is np.greater_equal else own
            np.bitwise_or.accumulate(own, out=own)
        return words

    def negatives_in(self, literal: int) -> int:
        if literal not in self._accepted:
            if len(self._accepted) * len(self.negatives) > _CACHE_BITS:
                self._accepted.clear()
            self._accepted[literal] = to_bits(self.neg[self.chain_of[literal]] >= self.rank_of[literal])
        return self._accepted[literal]

    def widened(self, box: Array) -> Array:
        """A box around this one that accepts no negative, and cannot grow in any direction."""
        active = self.rng.permutation(np.flatnonzero(box))
        literals = (self.offsets[active] + box[active]).tolist()
        bits = [self.negatives_in(literal) for literal in literals]
        kept = irredundant(bits, self.all_negatives)
        wide = np.zeros_like(box)
        for i in kept:
            c = active[i]
            low, high = 1, int(box[c])
            if low < high:
                let_in = self.all_negatives
                for other in kept:
                    let_in &= bits[other] if other != i else -1
                start = literals[i] - high
                while low < high:
                    middle = (low + high) // 2
                    if let_in & self.negatives_in(start + middle):
                        low = middle + 1
                    else:
                        high = middle
                bits[i] = self.negatives_in(start + high)
            wide[c] = high
        return wide

    def rule(self, boxes: list[Array]) -> Dnf:
        """The boxes as terms, each with few literals: it need accept only the rows that no other does."""
        covers = [self.covered(box) for box in boxes]
        count = np.sum(covers, axis=0)
        terms = []
        for box, cover in zip(boxes, covers, strict=True):
            self.budget.extended().check(2 * work.STEP)
            count -= cover
            if not (own := cover & (count == 0)).any():
                continue
            tight = self.pos_rows[own].min(axis=0)
            chosen = np.flatnonzero(box).tolist()
            if len(boxes) * self.neg.size < _SET_COVER_CELLS:
                chosen = min(chosen, list(few_cuts(tight, self.neg)), key=len)
            short = np.zeros_like(box)
            short[chosen] = tight[chosen]
            short = self.widened(short)
            count += self.covered(short)
            terms.append(self._term(short))
        return Dnf(tuple(terms))

    def _term(self, box: Array) -> Term:
        cuts = dict.fromkeys(self.kept[np.flatnonzero(box)].tolist(), 1)
        if thresholds := [c for c in cuts if not self.chains.binary[c]]:
            rows = self._all_positives[_inside(box, self._all_pos)]
            cuts |= {c: int(self.chains.ranks[c][rows].min()) for c in thresholds}
        return to_term(self.chains, cuts)


def _inside(box: Array, ranks: Array) -> Bools:
    active = np.flatnonzero(box)
    return np.logical_and.reduce(ranks[active] >= box[active, None])
