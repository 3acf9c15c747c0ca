"""The best threshold on each of many columns at once, by the likelihood ratio of the split."""

import numpy as np

from consistency.core.arrays import Array
from consistency.core.compiled import kernel


@kernel("void(f8[::1], f8[::1], u2[::1])")
def bin_values(values: Array, edges: Array, codes: Array) -> None:
    """Give each value 1 more than the number of edges up to it, or 0 if it is not finite.

    There must be 2^k - 1 edges, in order, which lets the binary search go without branches.
    """
    for i in range(len(values)):
        below, step = 0, (len(edges) + 1) // 2
        while step:
            below += step * (edges[below + step - 1] <= values[i])
            step //= 2
        codes[i] = below + 1 if np.isfinite(values[i]) else 0


@kernel("void(u2[:,::1], i8, i8[::1], i8[::1], f8[::1], f8[::1], i8[::1])")
def best_cuts(
    codes: Array, bins: int, hits: Array, others: Array, x_log_x: Array, gains: Array, cuts: Array
) -> None:
    """For each column, the cut that best tells the rows `hits` from the `others`, and its gain in nats.

    A cut c puts the bins from 1 to c on the left. Bin 0, of the missing cells, joins them if c is negated.
    """
    own, rest = np.empty(bins, np.int32), np.empty(bins, np.int32)
    p, q = len(hits), len(others)
    whole = x_log_x[p] + x_log_x[q] - x_log_x[p + q]
    for j in range(len(codes)):
        own[:], rest[:] = 0, 0
        column = codes[j]
        for row in hits:
            own[column[row]] += 1
        for row in others:
            rest[column[row]] += 1
        gains[j], cuts[j] = 0.0, 0
        for with_missing in range(2 if own[0] + rest[0] else 1):
            a, b = with_missing * own[0], with_missing * rest[0]
            for cut in range(1, bins):
                if own[cut] + rest[cut]:
                    a, b = a + own[cut], b + rest[cut]
                    left = x_log_x[a] + x_log_x[b] - x_log_x[a + b]
                    right = x_log_x[p - a] + x_log_x[q - b] - x_log_x[p + q - a - b]
                    if left + right - whole > gains[j]:
                        gains[j], cuts[j] = left + right - whole, -cut if with_missing else cut
