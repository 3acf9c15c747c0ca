"""The ratios and differences of two columns that are worth trying, and how to name and write each."""

from collections.abc import Collection, Sequence
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Floats
from consistency.core.expressions import Operation
from consistency.core.numbers import EXACT, roundest
from consistency.core.sample import Column, Kind

_MOST_COLUMNS = 300
# A difference of columns whose spreads differ by more than this factor is just one of them.
_LIKE_SPREAD = 30
_LOW_AND_MIDDLE = (0.02, 0.5)  # The ratio of these quantiles says how far from 0 a column stays.
_FURTHER_FROM_ZERO = 4  # times as far as the other column
_WORDS = {"/": "per", "-": "minus"}


class Pair(NamedTuple):
    """The ratio or the difference of the columns at two positions."""

    sign: str
    left: int
    right: int

    def values(self, cells: Floats) -> Floats:
        """The values in floats. `cells` has one row for each column."""
        with np.errstate(all="ignore"):
            left, right = cells[self.left], cells[self.right]
            return left - right if self.sign == "-" else np.where(right == 0, np.nan, left / right)

    def swapped(self) -> "Pair":
        return Pair(self.sign, self.right, self.left)

    def expression(self, columns: Sequence[Column]) -> Operation:
        return Operation(self.sign, columns[self.left].name, columns[self.right].name)

    def name(self, columns: Sequence[Column], taken: Collection[str]) -> str:
        """A name for the derived column that differs, whatever the case, from the `taken` ones."""
        name = f"{columns[self.left].name}_{_WORDS[self.sign]}_{columns[self.right].name}".replace("=", "_")
        while name.casefold() in map(str.casefold, taken):
            name += "_"
        return name


def candidates(columns: Sequence[Column], cells: Floats, gains: Floats, most: int) -> list[Pair]:
    """At most so many pairs. If there are more, those of strong or of correlated columns come first.

    `gains` say how well each column predicts the label alone.
    """
    usable = [
        j
        for j in np.argsort(-gains, kind="stable").tolist()
        if columns[j].kind is Kind.NUMERIC and columns[j].unit != "time" and not columns[j].derivation
    ]
    usable = sorted(j for j in usable[:_MOST_COLUMNS] if np.fmin.reduce(cells[j]) < np.fmax.reduce(cells[j]))
    if len(usable) < 2:
        return []
    with np.errstate(all="ignore"):
        own = cells[usable]
        spread = dict(zip(usable, np.nanstd(own, axis=1), strict=True))
        correlation = np.nan_to_num(np.corrcoef(np.nan_to_num(own - np.nanmean(own, axis=1, keepdims=True))))
    zeros = {j: np.count_nonzero(cells[j] == 0) for j in usable}
    divisors = {j for j in usable if not (cells[j] < 0).any() and 2 * zeros[j] < cells.shape[1]}
    found, strength, likeness = [], [], []
    for (i, a), (k, b) in combinations(enumerate(usable), 2):
        if columns[a].unit != columns[b].unit:
            continue
        forms = []
        if columns[a].unit or max(spread[a], spread[b]) <= _LIKE_SPREAD * min(spread[a], spread[b]):
            forms.append(Pair("-", b, a))
        if not columns[a].unit and (under := sorted(divisors & {a, b}, key=lambda j: (zeros[j], -j))):
            forms.append(Pair("/", a + b - under[0], under[0]))
            if len(under) > 1 and zeros[under[0]]:  # The two are missing on different rows.
                forms.append(forms[-1].swapped())
        found += forms
        strength += [-min(gains[a], gains[b])] * len(forms)
        likeness += [-abs(correlation[i, k])] * len(forms)
    ranks = [np.argsort(np.argsort(scores, kind="stable")) for scores in (strength, likeness)]
    return [found[i] for i in np.argsort(np.minimum(*ranks), kind="stable")[:most].tolist()]


def as_people_write(pair: Pair, cells: Floats, low: float, high: float, is_rare_above: bool) -> Pair:
    """The pair, or its mirror image if that reads better with a threshold between `low` and `high`.

    A column that comes near 0 is no divisor, since a new row may reach it. Otherwise a limit is usually a
    round number, and the rarer label lies above it.
    """
    if pair.sign == "-":
        is_swapped = high < 0 or (low < 0 and pair.left < pair.right) if low * high else False
        return pair.swapped() if is_swapped else pair
    if low <= 0 or not np.isfinite(high) or (cells[[pair.left, pair.right]] <= 0).any():
        return pair
    left, right = (np.divide(*np.nanquantile(cells[j], _LOW_AND_MIDDLE)) for j in (pair.left, pair.right))
    if max(left, right) > _FURTHER_FROM_ZERO * min(left, right):
        return pair.swapped() if left > right else pair
    own, inverse = _digits(low, high), _digits(1 / high, 1 / low)
    return pair.swapped() if inverse + is_rare_above < own + (not is_rare_above) else pair


def _digits(low: float, high: float) -> float:
    """The digits of the roundest number from `low` to `high`. A last 5 counts as half of one."""
    margin = Fraction(high) / 10**9
    digits = EXACT.normalize(roundest(Fraction(low) - margin, Fraction(high) + margin)).as_tuple().digits
    return len(digits) - (len(digits) > 1 and digits[-1] == 5) / 2
