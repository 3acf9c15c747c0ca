"""The inner loops of column generation: growing a box, and seeking heavy boxes.

A box and a positive are both arrays of literals, one for each chain, and the tightest box around two of them
is their minimum. `accepts[w, literal]` is word w of the negatives that a literal accepts. The literals in
`first` accept every row.
"""

import numpy as np

from consistency.core.arrays import Array
from consistency.core.compiled import helper, kernel

INSIDE, CAN_JOIN, CANNOT_JOIN = 0, 1, 2
WEIGHT, REACH, NEXT, COUNT = 0, 1, 2, 3  # the fields of a frame


@helper
def _tested_chains(box: Array, first: Array, tested: Array) -> int:
    count = 0
    for c in range(len(box)):
        if box[c] != first[c]:
            tested[count] = c
            count += 1
    return count


@helper
def _relation(box: Array, tested: Array, count: int, row: Array, accepts: Array, joined: Array) -> int:
    """Whether the box holds the row already, and if not, whether it can without taking a negative."""
    grows = False
    for i in range(count):
        c = tested[i]
        joined[i] = min(box[c], row[c])
        grows |= row[c] < box[c]
    if not grows:
        return INSIDE
    for w in range(len(accepts)):
        inside = accepts[w, 0]
        for i in range(count):
            inside &= accepts[w, joined[i]]
            if not inside:
                break
        if inside:
            return CANNOT_JOIN
    return CAN_JOIN


@kernel("i8(i4[::1], i8[::1], i4[:,::1], u8[:,::1], i4[::1], i8[::1])")
def generalise(box: Array, order: Array, rows: Array, accepts: Array, first: Array, weights: Array) -> int:
    """Grow the box over each of the rows in turn that can join it. Return the weight of those inside."""
    tested, joined = np.empty(len(box), np.int32), np.empty(len(box), np.int32)
    count, weight = _tested_chains(box, first, tested), 0
    for row in order:
        relation = _relation(box, tested, count, rows[row], accepts, joined)
        if relation == CAN_JOIN:
            for i in range(count):
                box[tested[i]] = joined[i]
            count = _tested_chains(box, first, tested)
        if relation != CANNOT_JOIN:
            weight += weights[row]
    return weight


@kernel("(i8[:,::1], i4[:,::1], i4[:,::1], i8, i8, i4[:,::1], u8[:,::1], i4[::1], i8[::1], i8, i4[:,::1])")
def seek_heavy(
    frames: Array,
    boxes: Array,
    candidates: Array,
    depth: int,
    tests: int,
    rows: Array,
    accepts: Array,
    first: Array,
    weights: Array,
    cap: int,
    found: Array,
) -> tuple[int, int]:
    """Go on for so many tests of a row. Return the depth, −1 at the end, and how many boxes are in `found`.

    A frame has a box, the weight that it has taken, and the later rows that can join it, which weigh `REACH`
    from `NEXT` on. A row that the box holds already joins without a branch.
    """
    tested, joined = np.empty(len(first), np.int32), np.empty(len(first), np.int32)
    total = 0
    while depth >= 0 and tests > 0 and total < len(found):
        frame = frames[depth]
        if frame[NEXT] == frame[COUNT] or frame[WEIGHT] + frame[REACH] <= cap:
            depth -= 1
            continue
        row, box = candidates[depth, frame[NEXT]], boxes[depth + 1]
        frame[NEXT] += 1
        frame[REACH] -= weights[row]
        for c in range(len(box)):
            box[c] = min(boxes[depth, c], rows[row, c])
        count = _tested_chains(box, first, tested)
        weight, reach, kept = frame[WEIGHT] + weights[row], 0, 0
        possible = weight + frame[REACH]
        for other in candidates[depth, frame[NEXT] : frame[COUNT]]:
            tests -= 1
            relation = _relation(box, tested, count, rows[other], accepts, joined)
            if relation == INSIDE:
                weight += weights[other]
            elif relation == CAN_JOIN:
                candidates[depth + 1, kept] = other
                kept += 1
                reach += weights[other]
            else:
                possible -= weights[other]
                if possible <= cap:
                    break
        if possible > cap and kept:
            depth += 1
            child = frames[depth]
            child[WEIGHT], child[REACH], child[NEXT], child[COUNT] = weight, reach, 0, kept
        elif possible > cap:
            for c in range(len(box)):
                found[total, c] = box[c]
            total += 1
    return depth, total
