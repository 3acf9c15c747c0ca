"""Estimates of running time, in seconds, for `Budget.check`.

A step is the fixed overhead of one pass through a loop, and a cell is one entry of an array that the pass
touches. A repeatable budget keeps time by adding these up, so changing one changes its results.
"""

TINY_STEP = 1e-5  # a few operations on bitsets
SHORT_STEP = 4e-5  # a handful of NumPy calls
STEP = 1e-4
LONG_STEP = 3e-4
CELL = 2e-9
COMPACT_CELL = 2e-10  # a byte or a float32, read in order
PRODUCT_CELL = 1e-9  # in the product of a matrix and a vector
GATHERED_CELL = 3e-9  # read through an index
SORTED_CELL = 5e-8
