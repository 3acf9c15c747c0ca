"""The inequalities. Each turns n, δ and the size of a class into ε."""

import math
import numbers
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from consistency.core.errors import InputError
from consistency.render.rows import WIDEST

INDEPENDENT = (
    "The rows are independent draws from the distribution that new rows come from. "
    "A full truth table or a reduction's sample is not."
)
MOST = 10**300  # The largest count that is accepted, since floats end soon after it.
MOST_IN_FULL = 10**15  # A count from here up is printed with an exponent.


@dataclass(frozen=True)
class Theorem:
    """A sample-complexity theorem, whose `epsilon(size, n, δ)` falls as n grows.

    `size` is ln|H| for a finite class, 2d for the tightest box, and else ln Π(2n), where Π(m) counts the ways
    in which the class can label m points.
    """

    name: str
    formula: str
    claim: str
    epsilon: Callable[[float, int, float], float]

    def __str__(self) -> str:
        return f"{self.name}: {self.formula}"


def _finite_deviation(log_size: float, n: int, delta: float) -> float:
    return math.sqrt((log_size + math.log(2) - math.log(delta)) / (2 * n))


def _vc_deviation(log_growth: float, n: int, delta: float) -> float:
    return math.sqrt(8 * (log_growth + math.log(4) - math.log(delta)) / n)


_FITS = "every member that fits the sample has risk at most ε"
_CLOSE = "every member's risk is within ε of its error on the sample"
_NEAR_BEST = "a member with the fewest errors has risk within ε of the best in the class"

FINITE = Theorem(
    "finite-class bound",
    "ε = (ln|H| + ln(1/δ)) / n",
    _FITS,
    lambda size, n, delta: (size - math.log(delta)) / n,
)
TIGHTEST_BOX = Theorem(
    "tightest-box bound",
    "ε = (2d/n) ln(2d/δ)",
    "the tightest box around the positives has risk at most ε",
    lambda sides, n, delta: sides / n * (math.log(sides) - math.log(delta)),
)
VC = Theorem(
    "VC bound",
    "ε = (2/n) log2(2 Π(2n)/δ)",
    _FITS,
    lambda size, n, delta: 2 / n * (size / math.log(2) + 1 - math.log2(delta)),
)
HOEFFDING = Theorem(
    "Hoeffding bound for one hypothesis",
    "ε = √(ln(2/δ) / 2n)",
    "the rule's risk is within ε of its error on the sample",
    _finite_deviation,
)
FINITE_UNIFORM = Theorem(
    "Hoeffding bound for a finite class", "ε = √(ln(2|H|/δ) / 2n)", _CLOSE, _finite_deviation
)
VC_UNIFORM = Theorem("uniform VC bound", "ε = √(8 ln(4 Π(2n)/δ) / n)", _CLOSE, _vc_deviation)
FINITE_AGNOSTIC = Theorem(
    "agnostic finite-class bound",
    "ε = √(2 ln(2|H|/δ) / n)",
    _NEAR_BEST,
    lambda size, n, delta: 2 * _finite_deviation(size, n, delta),
)
VC_AGNOSTIC = Theorem(
    "agnostic VC bound",
    "ε = 2 √(8 ln(4 Π(2n)/δ) / n)",
    _NEAR_BEST,
    lambda size, n, delta: 2 * _vc_deviation(size, n, delta),
)


def log_sauer(dimension: int, points: int) -> float:
    """Sauer's lemma: Π(m) ≤ (e·m/v)^v once m ≥ v, and never more than 2^m."""
    every = points * math.log(2)
    return every if points < dimension else min(every, dimension * (1 + math.log(points / dimension)))


def least_samples(epsilon_at: Callable[[int], float], epsilon: float) -> int | None:
    """The least n that reaches ε, or None if it is too large to compute with."""
    if epsilon_at(MOST) > epsilon:
        return None
    low, high = 0, MOST
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if epsilon_at(middle) > epsilon else (low, middle)
    return high


def error_interval(errors: int, rows: int, delta: float = 0.05) -> tuple[float, float]:
    """The exact (Clopper–Pearson) interval for the risk of a rule that was fixed before the rows were seen.

    Parameters
    ----------
    errors, rows : int
        The rule got `errors` of that many independent `rows` wrong.
    delta : float, default 0.05
        The chance that the interval misses the risk, half of it on each side.

    Returns
    -------
    tuple of float
        The lower and the upper end.

    Raises
    ------
    InputError
        If there are no rows, more errors than rows, or `delta` is not between 0 and 1.

    Examples
    --------
    >>> [round(end, 4) for end in error_interval(0, 100)]
    [0.0, 0.0362]
    """
    check_fraction("delta", delta)
    check_count("rows", rows, 1, MOST)
    check_count("errors", errors, 0, rows)
    return 1 - _highest_rate(rows - errors, rows, delta / 2), _highest_rate(errors, rows, delta / 2)


def _highest_rate(count: int, n: int, chance: float) -> float:
    """The p at which a binomial is at most `count` with this chance: a quantile of the beta distribution."""
    from scipy.special import betainccinv  # `scipy.stats.beta.isf` calls this, and is slow to import

    return 1.0 if count == n else float(betainccinv(count + 1, n - count, chance))


def check_fraction(name: str, value: object) -> None:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must lie strictly between 0 and 1, such as 0.05, not {value!r}.")


def check_count(name: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        top = f"{most:,}" if most < 10**12 else f"{most:.0e}"
        raise InputError(f"{name} must be a whole number from {least} to {top}.")
    return int(value)


def rounded_up(value: float) -> str:
    """A bound as text of four digits, rounded up so that it stays true.

    Near the ends of the floats the last digit's unit cannot be computed, so there the rounding is ordinary.
    The small subtraction keeps a float's own error from raising an exact value such as 0.1.
    """
    if not 1e-290 < value < 1e290:
        return f"{value:.4g}"
    unit = 10.0 ** (math.floor(math.log10(value)) - 3)
    return f"{math.ceil(value / unit - 1e-9) * unit:.4g}"


def log_size_text(log_size: float) -> str:
    return f"ln|H| ≤ {rounded_up(log_size)}" if math.isfinite(log_size) else "ln|H| is too large to hold"


def finite_or_none(value: float | None) -> float | None:
    """The number, or None in place of infinity, which JSON lacks."""
    return value if value is not None and math.isfinite(value) else None


def filled(text: str, label: str = "") -> str:
    """A wrapped paragraph, indented to the right of its label."""
    indent = " " * len(label)
    return textwrap.fill(text, WIDEST, initial_indent=label, subsequent_indent=indent, break_on_hyphens=False)


def statement(headline: str, facts: Sequence[tuple[str, object]], assumptions: Sequence[str]) -> str:
    rows = [*facts, *zip_longest(["Assumes"], assumptions, fillvalue="")]
    return "\n".join([filled(headline), *(filled(str(text), f"  {name:<9}") for name, text in rows)])
