"""The sample size that an ε needs, and the ε that a sample size gives, before any data is seen."""

import math
import numbers
from dataclasses import dataclass

from consistency.core import limits
from consistency.core.errors import InputError
from consistency.core.evidence import Json
from consistency.families import FAMILIES, Family
from consistency.learning import theorems
from consistency.learning.theorems import MOST, Theorem, check_count, check_fraction, rounded_up


@dataclass(frozen=True, kw_only=True)
class Bound:
    """A sample bound.

    `samples` is None, or `epsilon` infinite, when the class is too large to compute with.
    """

    theorem: Theorem
    samples: int | None
    epsilon: float
    delta: float
    assumptions: tuple[str, ...]
    concept_class: str | None = None
    features: int | None = None
    log_size: float | None = None
    vc_dimension: int | None = None

    @property
    def vacuous(self) -> bool:
        return self.samples is None or self.epsilon >= 1

    def as_json(self) -> Json:
        return {
            "class": self.concept_class,
            "features": self.features,
            "samples": self.samples,
            "epsilon": theorems.finite_or_none(self.epsilon),
            "delta": self.delta,
            "vacuous": self.vacuous,
            "theorem": self.theorem.name,
            "formula": self.theorem.formula,
            "claim": self.theorem.claim,
            "assumptions": list(self.assumptions),
            "log_size": theorems.finite_or_none(self.log_size),
            "vc_dimension": self.vc_dimension,
        }

    def __str__(self) -> str:
        claim = f"With probability at least 1 − {self.delta:g}, {self.theorem.claim}."
        facts = [("Claim", claim), ("Theorem", self.theorem)]
        subject = f"{self.concept_class} with d = {self.features:,}: " if self.features else ""
        if self.vc_dimension is not None:
            growth = "" if self.theorem is theorems.TIGHTEST_BOX else ", so Π(m) ≤ (e·m/v)^v"
            facts.append(("Class", f"{subject}VC dimension v = {self.vc_dimension:,}{growth}"))
        elif self.log_size is not None and self.theorem is not theorems.HOEFFDING:
            facts.append(("Class", subject + theorems.log_size_text(self.log_size)))
        return theorems.statement(self._headline(), facts, self.assumptions)

    def _headline(self) -> str:
        if self.samples is None:
            return f"VACUOUS  ε = {self.epsilon:g} takes over {MOST:.0e} examples by this bound."
        n = f"{self.samples:,}" if self.samples < theorems.MOST_IN_FULL else rounded_up(self.samples)
        given = "n = 1 example gives" if self.samples == 1 else f"n = {n} examples give"
        size = f"= {rounded_up(self.epsilon)}" if math.isfinite(self.epsilon) else "too large to compute"
        return f"VACUOUS  {given} ε {size}, and no risk is above 1." if self.vacuous else f"{given} ε {size}."


def bound(
    concept_class: str | None = None,
    features: int | None = None,
    *,
    epsilon: float | None = None,
    samples: int | None = None,
    delta: float = 0.05,
    agnostic: bool = False,
    uniform: bool = False,
    size: int | None = None,
) -> Bound:
    """Compute whichever of `epsilon` and `samples` is not given. By default it is for a rule that fits.

    Parameters
    ----------
    concept_class : str, optional
        A spec such as "3-term-dnf".
    features : int, optional
        How many the class is over: Boolean ones, or numeric ones for boxes and halfspaces.
    epsilon : float, optional
        The error to reach.
    samples : int, optional
        The number of independent examples.
    delta : float, default 0.05
        The chance that the bound fails.
    agnostic : bool, default False
        Bound the risk of the rule with the fewest errors, against that of the best in the class.
    uniform : bool, default False
        Bound the gap between every member's risk and its error on the sample.
    size : int, optional
        A number of hypotheses, in place of `concept_class` and `features`.

    Returns
    -------
    Bound
        Both numbers, with the theorem and its assumptions. `str()` states it all.

    Raises
    ------
    InputError
        If a number is out of range, or the arguments do not name exactly one bound.

    Examples
    --------
    >>> bound("monotone-conjunction", 10, epsilon=0.1).samples
    100
    """
    check_fraction("delta", delta)
    if (epsilon is None) == (samples is None):
        raise InputError("Give either --epsilon or --samples; the other is computed.")
    if agnostic and uniform:
        raise InputError("--agnostic and --uniform are different bounds. Choose one.")
    family, log_size, dimension = _size_of_class(concept_class, features, size)
    if log_size is not None:
        deviation = theorems.HOEFFDING if size == 1 else theorems.FINITE_UNIFORM
        theorem = theorems.FINITE_AGNOSTIC if agnostic else deviation if uniform else theorems.FINITE
        assumed = "The features are Boolean. For thresholds or values read off a table, use `check --delta`."
    elif family and family.returns_tightest_box and not (agnostic or uniform):
        theorem, assumed = theorems.TIGHTEST_BOX, "The true labels come from a box, with no noise."
    else:
        theorem = theorems.VC_AGNOSTIC if agnostic else theorems.VC_UNIFORM if uniform else theorems.VC
        assumed = "The features are numbers; each value of a categorical column counts as one."
    always = (theorems.INDEPENDENT, "The class is fixed before the rows are seen.")

    def epsilon_at(n: int) -> float:
        if theorem is theorems.TIGHTEST_BOX:
            return theorem.epsilon(dimension, n, delta)
        log_count = theorems.log_sauer(dimension, 2 * n) if log_size is None else log_size
        return theorem.epsilon(log_count, n, delta)

    if epsilon is None:
        samples = check_count("samples", samples, 1, MOST)
        epsilon = epsilon_at(samples)
    else:
        check_fraction("epsilon", epsilon)
        samples = theorems.least_samples(epsilon_at, epsilon)
    return Bound(
        theorem=theorem,
        samples=samples,
        epsilon=float(epsilon),
        delta=float(delta),
        assumptions=(*always, assumed) if family else always,
        concept_class=family.name if family else None,
        features=int(features) if features else None,
        log_size=log_size,
        vc_dimension=dimension or None,
    )


def _size_of_class(
    name: str | None, features: int | None, size: int | None
) -> tuple[Family | None, float | None, int]:
    """The class, with its log size if it is finite, and else its VC dimension."""
    if size is not None and name is None and features is None:
        if not isinstance(size, numbers.Integral) or size < 1:
            raise InputError("size is the number of hypotheses, a whole number from 1 up.")
        return None, math.log(size), 0
    if size is not None or name is None or features is None:
        raise InputError("Give --class with --features, or else --size, the number of hypotheses.")
    family, d = FAMILIES[name], check_count("features", features, 1, limits.COLUMNS)
    return family, family.log_size(d), family.vc_dimension(d) or 0


def sample_size(spec: str, features: int, epsilon: float, delta: float = 0.05, agnostic: bool = False) -> int:
    """The number of independent examples that `bound` asks for.

    Parameters
    ----------
    spec : str
        A class such as "3-term-dnf".
    features, epsilon, delta, agnostic
        As for `bound`.

    Returns
    -------
    int
        The least n for which the bound is at most `epsilon`.

    Raises
    ------
    InputError
        If an argument is out of range, or n is above 1e300.

    Examples
    --------
    >>> sample_size("3-term-dnf", 20, 0.1), sample_size("3-cnf", 20, 0.1)
    (672, 63245)
    """
    samples = bound(spec, features, epsilon=epsilon, delta=delta, agnostic=agnostic).samples
    if samples is None:
        raise InputError(f"This takes over {MOST:.0e} examples. Use a smaller k or a larger epsilon.")
    return samples
