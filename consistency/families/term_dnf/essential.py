"""Essential primes: boxes that every cover needs, since no other maximal box holds one of their positives.

A negative that lies below a positive on one chain only forces a literal on every box around that positive. If
the forced literals reject all the negatives, they make the only maximal box around it. That positive, the
box's *seed*, can then share a term with no positive outside the box.
"""

from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Array, Indices, set_bits
from consistency.families.term_dnf.space import Space
from consistency.solvers import work

_BATCH_WORDS = 1 << 14  # the words of each chain in one batch, so that the counts stay in the cache
_LEAST_BATCH, _MOST_BATCH = 16, 256
_PATIENCE_WORDS, _PATIENCE_PER_CELL = 1_000_000, 16  # the search ends after so much work with no find
_PROMISING_SHARE = 0.5  # or at once, if every forced box of a batch accepts more of the negatives than this


class Essentials(NamedTuple):
    seeds: list[int]
    boxes: list[Array]


def set_essentials_aside(space: Space) -> Essentials:
    """Find essential primes, and keep in the space just one positive for all those that each covers."""
    seeds, boxes, is_open = list[int](), list[Array](), np.ones(len(space.positives), bool)
    if not space.has_literal_table:
        return Essentials([], [])
    words = space.negatives_by_literal.shape[1]
    size = int(np.clip(_BATCH_WORDS // words, _LEAST_BATCH, _MOST_BATCH))
    patience = _PATIENCE_WORDS + _PATIENCE_PER_CELL * (space.pos.size + space.neg.size)
    waiting, wasted = np.arange(len(is_open)), 0
    while len(waiting) and wasted < patience:
        batch, waiting = waiting[:size], waiting[size:]
        forced, effort = _forced_boxes(space, batch)
        wasted += effort
        space.budget.check(len(space.kept) * work.TINY_STEP + effort * work.GATHERED_CELL)
        accepted = _negatives_inside(space, forced)
        if not seeds and accepted.min() > _PROMISING_SHARE * len(space.negatives):
            break
        for row, box in zip(batch[accepted == 0].tolist(), forced[accepted == 0], strict=True):
            if is_open[row]:
                seeds.append(row)
                boxes.append(box)
                is_open &= ~space.covered(box)
                wasted = 0
        waiting = waiting[is_open[waiting]]
    if seeds:
        space.keep_positives(np.append(seeds, np.flatnonzero(is_open)))
    return Essentials(list(range(len(seeds))), boxes)


def _forced_boxes(space: Space, rows: Indices) -> tuple[Array, int]:
    """For each positive, the literals that are forced on it. Also return the work done."""
    table, ranks = space.negatives_by_literal, space.pos_rows[rows]
    always, all_but_once = np.tile(table[0], (2, len(rows), 1))  # the negatives that its literals accept
    for literals in (ranks + space.offsets).T:
        accepted = table.take(literals, axis=0)
        all_but_once &= accepted
        all_but_once |= always
        always &= accepted
    owners, negatives = set_bits(all_but_once & ~always)
    chains = (ranks[owners] > space.neg[:, negatives].T).argmax(axis=1)
    forced = np.zeros_like(ranks)
    np.maximum.at(forced, (owners, chains), space.neg[chains, negatives] + 1)
    return forced, len(space.kept) * (always.size + len(owners))


def _negatives_inside(space: Space, boxes: Array) -> Indices:
    table = space.negatives_by_literal
    inside = np.tile(table[0], (len(boxes), 1))
    for c in np.flatnonzero(boxes.any(axis=0)).tolist():
        inside &= table.take(boxes[:, c] + space.offsets[c], axis=0)
    return np.asarray(np.bitwise_count(inside).sum(axis=1, dtype=np.intp))
