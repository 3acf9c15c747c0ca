"""The sample size that an ε needs, and the ε that a sample size gives, before any data is seen."""

import math
import numbers
from dataclasses import dataclass

from consistency.core import limits
from consistency.core.errors import InputError
from consistency.core.evidence import Json
from consistency.families import FAMILIES, Family
from consistency.learning import theorems
from consistency.learning.theorems import Theorem, check_count, check_fraction, finite_or_none, rounded_up


@dataclass(frozen=True, kw_only=True)
class Bound:
    """`samples` is None, or `epsilon` infinite, when the class is too large to compute with."""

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
            "epsilon": finite_or_none(self.epsilon),
            "delta": self.delta,
            "vacuous": self.vacuous,
            "theorem": self.theorem.name,
            "formula": self.theorem.formula,
            "claim": self.theorem.claim,
            "assumptions": list(self.assumptions),
            "log_size": finite_or_none(self.log_size),
            "vc_dimension": self.vc_dimension,
        }

    def __str__(self) -> str:
        if self.samples is None:
            headline = f"VACUOUS  ε = {self.epsilon:g} takes over {theorems.MOST:.0e} examples by this bound."
        else:
            n = f"{self.samples:,}" if self.samples < 10**15 else rounded_up(self.samples)
            given = f"n = {n} example{' gives' if self.samples == 1 else 's give'}"
            headline = f"{given} ε = {rounded_up(self.epsilon)}."
            if self.vacuous:
                size = (
                    f"= {rounded_up(self.epsilon)}" if math.isfinite(self.epsilon) else "too large to compute"
                )
                headline = f"VACUOUS  {given} ε {size}, and no risk is above 1."
        facts = [
            ("Claim", f"With probability at least 1 − {self.delta:g}, {self.theorem.claim}."),
            ("Theorem", f"{self.theorem.name}: {self.theorem.formula}"),
        ]
        subject = f"{self.concept_class} with d = {self.features:,}: " if self.features else ""
        if self.vc_dimension is not None:
            growth = ", so Π(m) ≤ (e·m/v)^v" * (self.theorem is not theorems.TIGHTEST_BOX)
            facts.append(("Class", f"{subject}VC dimension v = {self.vc_dimension:,}{growth}"))
        elif self.log_size is not None and self.theorem is not theorems.HOEFFDING:
            size = (
                f"≤ {rounded_up(self.log_size)}" if math.isfinite(self.log_size) else "is too large to hold"
            )
            facts.append(("Class", f"{subject}ln|H| {size}"))
        return theorems.statement(headline, facts, self.assumptions)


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
    """Compute whichever of `epsilon` and `samples` is not given, for a class or for `size` hypotheses.

    The plain bound is for a rule that fits. `agnostic` is for the rule with the fewest errors, against the
    best in the class. `uniform` is for the gap between every member's risk and its error on the sample.

    >>> bound("monotone-conjunction", 10, epsilon=0.1).samples
    100
    """
    check_fraction("delta", delta)
    if (epsilon is None) == (samples is None):
        raise InputError("Give either --epsilon or --samples; the other is computed.")
    if agnostic and uniform:
        raise InputError("--agnostic and --uniform are different bounds. Choose one.")
    spec, log_size, dimension = _measured(concept_class, features, size)
    assumptions = [theorems.INDEPENDENT, "The class is fixed before the rows are seen."]
    if log_size is not None:
        each = theorems.HOEFFDING if size == 1 else theorems.FINITE_UNIFORM
        theorem = theorems.FINITE_AGNOSTIC if agnostic else each if uniform else theorems.FINITE
        if spec:
            assumptions.append(
                "The features are Boolean. For thresholds or values read off a table, use `check --delta`."
            )
    elif agnostic or uniform or not (spec and spec.returns_tightest_box):
        theorem = theorems.VC_AGNOSTIC if agnostic else theorems.VC_UNIFORM if uniform else theorems.VC
        assumptions.append("The features are numbers; each value of a categorical column counts as one.")
    else:
        theorem = theorems.TIGHTEST_BOX
        assumptions.append("The true labels come from a box, with no noise.")

    def epsilon_at(n: int) -> float:
        if log_size is not None:
            return theorem.epsilon(log_size, n, delta)
        by_sides = theorem is theorems.TIGHTEST_BOX
        return theorem.epsilon(dimension if by_sides else theorems.log_sauer(dimension, 2 * n), n, delta)

    if epsilon is None:
        check_count("samples", samples, 1, theorems.MOST)
        samples = int(samples or 0)
        epsilon = epsilon_at(samples)
    else:
        check_fraction("epsilon", epsilon)
        samples = theorems.least_samples(epsilon_at, epsilon)
    return Bound(
        theorem=theorem,
        samples=samples,
        epsilon=float(epsilon),
        delta=float(delta),
        assumptions=tuple(assumptions),
        concept_class=spec.name if spec else None,
        features=int(features) if features else None,
        log_size=log_size,
        vc_dimension=dimension or None,
    )


def _measured(
    name: str | None, features: int | None, size: int | None
) -> tuple[Family | None, float | None, int]:
    """The class, with its log size if it is finite, and else its VC dimension."""
    if size is not None and name is None and features is None:
        if not isinstance(size, numbers.Integral) or size < 1:
            raise InputError("size is the number of hypotheses, a whole number from 1 up.")
        return None, math.log(size), 0
    if size is not None or name is None or features is None:
        raise InputError("Give --class with --features, or else --size, the number of hypotheses.")
    spec = FAMILIES[name]
    check_count("features", features, 1, limits.COLUMNS)
    return spec, spec.log_size(int(features)), spec.vc_dimension(int(features)) or 0


def sample_size(spec: str, features: int, epsilon: float, delta: float = 0.05, agnostic: bool = False) -> int:
    """How many independent examples `bound` asks for.

    >>> sample_size("3-term-dnf", 20, 0.1), sample_size("3-cnf", 20, 0.1)
    (672, 63245)
    """
    samples = bound(spec, features, epsilon=epsilon, delta=delta, agnostic=agnostic).samples
    if samples is None:
        raise InputError(
            f"This takes over {theorems.MOST:.0e} examples. Use a smaller k or a larger epsilon."
        )
    return samples
