"""The bitsets by which a kernel moves along a scale. They are computed when first needed, and cached.

Step i of an ordered scale lies between its tests i − 1 and i. Step v of a set scale decides the value v. A
step's bitset has two halves: the positives that a test can still accept if it is strict there, and the
negatives that it must accept if it is not.
"""

import numpy as np

from consistency.core.arrays import Array
from consistency.core.compiled import helper
from consistency.core.scales import FIRST_STEP, IS_SET


@helper
def step_line(
    scale: int, step: int, scales: Array, levels: Array, middle: int, cache: Array, cached: Array
) -> int:
    """The row of `cache` that holds a step.

    `cached` has the number of the step in each row, of which there are 2^n.
    """
    number, is_set = scales[scale, FIRST_STEP] + step, scales[scale, IS_SET] > 0
    line = number & (len(cached) - 1)
    if cached[line] != number:
        cached[line] = number
        for w in range(cache.shape[1]):
            word, own = np.uint64(0), levels[scale, 64 * w : 64 * w + 64]
            least, most = (step, step) if is_set else (step + (w < middle), 1 << 30)
            for bit in range(64):
                word |= np.uint64((own[bit] >= least) & (own[bit] <= most)) << np.uint64(bit)
            cache[line, w] = ~word if is_set and w < middle else word
    return line
