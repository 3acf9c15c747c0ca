"""The inner loop of the core problem: listing the heavy boxes."""

import numpy as np

from consistency.core.arrays import Array
from consistency.core.compiled import helper, kernel

_ONE, _BYTE, _LOW_BYTE = np.uint64(1), np.uint64(8), np.uint64(255)
_SLACK_FLOOR = 0.02  # in the estimate of a branch's size, so that no branch counts as empty


@helper
def _weigh(rows: Array, accepts: Array, literal: int, byte_weights: Array) -> int:
    total = 0
    for w in range(len(rows)):
        word, place = rows[w] & accepts[literal, w], 8 * w
        while word:
            total += byte_weights[place, word & _LOW_BYTE]
            word, place = word >> _BYTE, place + 1
    return total


@helper
def _branches(
    rejecting: Array, strongest: Array, live: Array, sizes: Array, pos: Array, kept: Array, reach: Array
) -> float:
    """Estimate the work of branching on a negative. Drop the positives that every branch would lose."""
    total = 0.0
    for w in range(len(reach)):
        reach[w] = 0
    for i in range(len(live)):
        literal = rejecting[live[i]]
        if literal <= strongest[live[i]]:
            total += sizes[i]
            for w in range(len(reach)):
                reach[w] |= pos[literal, w]
    for w in range(len(reach)):
        kept[w] &= reach[w]
    return total


@kernel("(i4[:,:,::1], u8[:,::1], i8, i8, u8[:,::1], u8[:,::1], i4[:,::1], i8[:,::1], i8, i4[:,::1])")
def list_boxes(
    ranges: Array,
    bitsets: Array,
    size: int,
    effort: int,
    pos: Array,
    neg: Array,
    rejecting: Array,
    byte_weights: Array,
    cap: int,
    found: Array,
) -> tuple[int, int]:
    """Go on with a depth-first search. Return the size of its stack, and how many boxes are in `found`.

    A node has on each chain the literal that its box has taken and the strongest that it may take. Its
    bitset has the weighted positives that the box may keep, then the negatives that it still accepts. It
    branches on the ways to reject one of those. `rejecting[n, c]` is the weakest literal that does.
    """
    chains, words, total = ranges.shape[2], pos.shape[1], 0
    live, sizes, reach = np.empty(chains, np.int64), np.empty(chains), np.empty(words, np.uint64)
    while True:
        if not size or size == len(ranges) or effort <= 0 or total == len(found):
            return size, total
        taken, strongest = ranges[size - 1, 0], ranges[size - 1, 1]
        kept, inside = bitsets[size - 1, :words], bitsets[size - 1, words:]
        weight = _weigh(kept, pos, 0, byte_weights)
        effort -= 8 * chains * words + len(rejecting)
        if weight <= cap:
            size -= 1
            continue
        count = 0
        for c in range(chains):
            left = _weigh(kept, pos, strongest[c], byte_weights) if strongest[c] > taken[c] else weight
            while left <= cap:
                strongest[c] -= 1
                left = _weigh(kept, pos, strongest[c], byte_weights)
            if strongest[c] > taken[c]:
                live[count], sizes[count] = c, ((left - cap) / weight + _SLACK_FLOOR) ** 2
                count += 1

        hardest, least = -1, np.inf
        for n in range(len(rejecting)):
            if least > 0 and inside[n >> 6] >> np.uint64(n & 63) & _ONE:
                effort -= count * words
                branches = _branches(rejecting[n], strongest, live[:count], sizes, pos, kept, reach)
                if branches < least:
                    hardest, least = n, branches
        if hardest < 0:
            for c in range(chains):
                found[total, c] = taken[c]
            size, total = size - 1, total + 1
        elif _weigh(kept, pos, 0, byte_weights) == weight:
            chain, most = -1, -1
            for c in live[:count]:
                literal = rejecting[hardest, c]
                left = _weigh(kept, pos, literal, byte_weights) if literal <= strongest[c] else -1
                if left > most:
                    chain, most = c, left
            literal = rejecting[hardest, chain]
            for c in range(chains):
                ranges[size, 0, c], ranges[size, 1, c] = taken[c], strongest[c]
            for w in range(words):
                bitsets[size, w] = kept[w] & pos[literal, w]
            for w in range(len(inside)):
                bitsets[size, words + w] = inside[w] & neg[literal, w]
            ranges[size, 0, chain], strongest[chain] = literal, literal - 1
            size += 1
