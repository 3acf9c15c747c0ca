"""Coordinate ascent on one term: given the rest of a rule, a column's best set or interval takes one pass.

A term allows some bins of each column. `passes[column]` is the bitset of the rows in those bins, and
`widths[column]` counts the literals that say so.
"""

import numpy as np

from consistency.core.arrays import Array
from consistency.core.compiled import helper, kernel, popcount

LITERAL_COST = 1e-6  # in rows, so that it only breaks ties


@helper
def _best_interval(gains: Array, room: int, allowed: Array) -> tuple[float, int]:
    """Kadane's maximum subarray, beside the best prefix and suffix. Return the gain and the literals."""
    size, missing = len(gains), gains[0]
    total = lowest = highest = span = 0.0
    after_lowest = span_start = span_end = prefix_end = 1
    for b in range(1, size):
        total += gains[b]
        if total < lowest:
            lowest, after_lowest = total, b + 1
        if total >= highest:
            highest, prefix_end = total, b + 1
        if total - lowest >= span:
            span, span_start, span_end = total - lowest, after_lowest, b + 1
    best, literals, start, end, with_missing = total + missing, 0, 1, size, True
    for gain, count, first, stop in (
        (total, 1, 1, size),
        (highest, 1, 1, prefix_end),
        (total - lowest, 1, after_lowest, size),
        (span, 2, span_start, span_end),
    ):
        gain += max(missing, 0.0) - count * LITERAL_COST
        if count <= room and gain > best:
            best, literals, start, end, with_missing = gain, count, first, stop, missing > 0
    for b in range(1, size):
        allowed[b] = start <= b < end
    allowed[0] = with_missing
    return best, literals


@helper
def _best_set(gains: Array, room: int, allowed: Array) -> tuple[float, int]:
    """Refuse the bins that lose most, at a literal each, or name one. Return the gain and the literals."""
    best, literals, top, harmful = 0.0, 0, 0, 0
    for b in range(len(gains)):
        harmful += gains[b] < -LITERAL_COST
        top = b if gains[b] > gains[top] else top
    for b in range(len(gains)):
        allowed[b] = harmful > room or gains[b] >= -LITERAL_COST
    for _ in range(room if harmful > room else 0):
        worst = top
        for b in range(len(gains)):
            worst = b if allowed[b] and gains[b] <= gains[worst] else worst
        allowed[worst] = False
    for b in range(len(gains)):
        best += gains[b] if allowed[b] else -LITERAL_COST
        literals += not allowed[b]
    if literals and gains[top] - LITERAL_COST > best:
        for b in range(len(gains)):
            allowed[b] = b == top
        return gains[top] - LITERAL_COST, 1
    return best, literals


@helper
def _list_rows(words: Array, rows: Array, count: int) -> int:
    """Append a bitset's members to the first `count` rows, and return the new count."""
    for w in range(len(words)):
        word = words[w]
        while word:
            rest = word & (word - np.uint64(1))
            rows[count] = 64 * w + popcount((word ^ rest) - np.uint64(1))
            word, count = rest, count + 1
    return count


@helper
def _set_passes(codes: Array, allowed: Array, passes: Array) -> None:
    for w in range(len(passes)):
        word, part = np.uint64(0), codes[64 * w : 64 * w + 64]
        for bit in range(len(part)):
            word |= np.uint64(allowed[part[bit]]) << np.uint64(bit)
        passes[w] = word


@kernel("i8(u4[:,::1], i8[::1], b1[::1], f8[::1], u8[::1], b1[::1], u8[:,::1], i8[::1], i8, i8[::1], f8, i8)")
def climb(
    codes: Array,
    starts: Array,
    numeric: Array,
    gains: Array,
    open_rows: Array,
    allowed: Array,
    passes: Array,
    widths: Array,
    width: int,
    columns: Array,
    balance: float,
    moves: int,
) -> int:
    """Make the best change to one of these columns, up to `moves` times. Return the number of cells read.

    Only `open_rows` count. If `balance` is not 0, the losses inside the term are scaled to that many times
    its gains. The term then narrows step by step, where it would otherwise vanish at once or stay as it is.
    """
    words, effort = len(open_rows), 0
    inside, almost, own = np.empty(words, np.uint64), np.empty(words, np.uint64), np.empty(words, np.uint64)
    rows, scaled = np.empty(len(gains), np.uint32), np.empty(len(gains))
    sums, proposed = np.empty(len(allowed)), np.empty(len(allowed), np.bool_)
    for _ in range(moves):
        used = 0
        for w in range(words):
            inside[w] = almost[w] = open_rows[w]
        for j in range(len(widths)):
            used += widths[j]
            for w in range(words if widths[j] else 0):
                almost[w] = almost[w] & passes[j, w] | inside[w]  # the rows that at most one column refuses
                inside[w] &= passes[j, w]
        count = _list_rows(inside, rows, 0)
        gained = lost = 0.0
        for i in range(count):
            gained += max(gains[rows[i]], 0.0)
            lost -= min(gains[rows[i]], 0.0)
        scale = balance * gained / lost if balance * gained * lost > 0 else 1.0
        for i in range(count):
            scaled[i] = gains[rows[i]] * (1.0 if gains[rows[i]] > 0 else scale)

        best, best_column, best_width = gained - scale * lost + LITERAL_COST / 2, -1, 0
        for j in columns:
            room = width - used + widths[j]
            if room < 1:
                continue
            code, bins, end = codes[j], sums[starts[j] : starts[j + 1]], count
            if widths[j]:
                for w in range(words):
                    own[w] = almost[w] & ~passes[j, w]
                end = _list_rows(own, rows, count)
                for i in range(count, end):
                    scaled[i] = gains[rows[i]] * (1.0 if gains[rows[i]] > 0 else scale)
            for b in range(len(bins)):
                bins[b] = 0.0
            for i in range(end):
                bins[code[rows[i]]] += scaled[i]
            choice = proposed[starts[j] : starts[j + 1]]
            gain, literals = (
                _best_interval(bins, room, choice) if numeric[j] else _best_set(bins, room, choice)
            )
            if gain + widths[j] * LITERAL_COST > best:
                best, best_column, best_width = gain + widths[j] * LITERAL_COST, j, literals
            effort += end + 2 * len(bins) + 16
        if best_column < 0:
            break
        for b in range(starts[best_column], starts[best_column + 1]):
            allowed[b] = proposed[b]
        widths[best_column] = best_width
        _set_passes(codes[best_column], allowed[starts[best_column] :], passes[best_column])
        effort += len(gains)
    return effort
