"""What an answer's rule promises on new rows, from the independent draws among the table's rows."""

import math
from dataclasses import dataclass

import numpy as np

from consistency.answers import Answer, Minimum, Repair, Result, Survey
from consistency.core.budget import Budget
from consistency.core.errors import InputError
from consistency.core.evidence import Json
from consistency.core.sample import Kind, Sample
from consistency.families import FAMILIES
from consistency.learning import theorems
from consistency.learning.capacity import capacity, shares_for
from consistency.learning.theorems import Theorem, finite_or_none, rounded_up
from consistency.questions.holding_out import prepared
from consistency.strategies.dependence import Dependence

_WIDEST_TRUTH_TABLE = 64
_FIXED = (
    "The class, the columns, their kinds and which can be missing were settled before the rows were seen. "
    "New rows are filtered as these were."
)


@dataclass(frozen=True, kw_only=True)
class Generalisation:
    """With probability 1 − δ the rule's risk is at most `risk`, and at most `excess` above the class's best.

    The theorem was applied with `delta_spent`; the rest of δ pays for the choices that the data made.
    """

    concept_class: str
    samples: int
    delta: float
    delta_spent: float
    theorem: Theorem
    epsilon: float
    training_error: float
    excess: float | None
    gap: int
    capacity: str
    choices: tuple[str, ...]
    assumptions: tuple[str, ...]

    @property
    def risk(self) -> float:
        return self.training_error + self.epsilon

    @property
    def vacuous(self) -> bool:
        return self.risk >= 1

    def as_json(self) -> Json:
        return {
            "class": self.concept_class,
            "samples": self.samples,
            "delta": self.delta,
            "delta_spent": self.delta_spent,
            "epsilon": finite_or_none(self.epsilon),
            "training_error": self.training_error,
            "risk": finite_or_none(self.risk),
            "excess": finite_or_none(self.excess),
            "gap": self.gap,
            "vacuous": self.vacuous,
            "theorem": self.theorem.name,
            "formula": self.theorem.formula,
            "capacity": self.capacity,
            "choices": list(self.choices),
            "assumptions": list(self.assumptions),
            "text": str(self),
        }

    def __str__(self) -> str:
        total = rounded_up(self.risk) if math.isfinite(self.risk) else "more than floats hold"
        if self.training_error and math.isfinite(self.risk):
            total += f" (training error {self.training_error:.4g} plus ε = {rounded_up(self.epsilon)})"
        confidence = f"with probability at least 1 − {self.delta:g}"
        claim = f"{confidence}, this rule's error on new rows is at most {total}."
        if self.vacuous:
            claim = (
                f"the bound is vacuous. With n = {self.samples:,} it comes to {total}, and no error is above "
                "1. `consistency learn` measures the error on held-out rows."
            )
        facts = [("Theorem", self.theorem), ("Class", self.capacity)]
        if self.excess is not None and self.excess < 1:
            why = f"2ε + {self.gap:,}/n, for the gap that is left" if self.gap else "2ε"
            facts.append(("Excess", f"at most {rounded_up(self.excess)} above the best in the class ({why})"))
        if self.choices:
            spent = f"δ = {self.delta_spent:.3g}, since the data chose {' and '.join(self.choices)}"
            facts.append(("Spends", spent))
        return theorems.statement(f"Generalisation: {claim}", facts, self.assumptions)


def generalisation(answer: Result, delta: float = 0.05) -> Generalisation:
    """Bound the risk of the rule that `check`, `minimize` or `repair` returned.

    No bound here assumes that the true labels come from the class, since a table cannot show that. A box
    therefore gets the VC bound and not the tightest-box bound.

    Parameters
    ----------
    answer : Answer, Survey, Minimum or Repair
        An answer that has a rule. Copies, a subject's rows and neighbours in a spell count as one draw.
    delta : float, default 0.05
        The chance that the bound fails.

    Returns
    -------
    Generalisation
        The bound in `risk`, with its theorem and assumptions.

    Raises
    ------
    InputError
        If the answer has no rule, or `delta` is not between 0 and 1.

    Examples
    --------
    >>> from consistency import check
    >>> round(generalisation(check("example:rectangle", "box")).risk, 2)
    0.58
    """
    return risk_bound(answer, delta)


def risk_bound(answer: Result, delta: float, dependence: Dependence | None = None) -> Generalisation:
    """The bound, from one row of each group that `dependence` ties together. By default those are looked for.

    The theorems hold for every member of the class at once, so it does no harm that the rule saw more rows.
    """
    theorems.check_fraction("delta", delta)
    hypothesis = answer.hypothesis if isinstance(answer, Answer | Repair | Survey) else None
    if hypothesis is None or (sample := answer.sample) is None:
        raise InputError("This answer has no rule, so there is no error to bound.")
    sample.require_sides("The bound")
    if sample.weights:
        raise InputError("The bound takes no weights, since it is for rows that count alike.")
    name, shares, choices = answer.concept_class, 1, []
    if isinstance(answer, Survey) and answer.shortest is not None:
        name = answer.shortest.concept_class
        shares = len(answer.results)
        if shares > 1:
            choices.append(f"among {shares} classes")
    elif isinstance(answer, Minimum):
        name, shares = f"{answer.upper}-{name}", shares_for(answer.upper or 0)
        choices.append(f"k = {answer.upper}")
    dependence = dependence or prepared(sample, Budget()).dependence
    independent = dependence.independent_rows()
    n = len(independent)
    size = capacity(FAMILIES[name], hypothesis.rule, sample.columns, 2 * n)
    if size.shares > 1:
        choices.append("the rule's length")
    spent = delta / (shares * size.shares)
    assumptions = [theorems.INDEPENDENT, _FIXED]
    if _is_truth_table(sample):
        assumptions[0] += " This table holds each combination of values once, so it looks like one."
    if n < len(sample):
        causes = "; ".join(dependence.causes())
        assumptions[0] = (
            f"These count as one draw: {causes}. The {n:,} draws are independent, and like new ones."
        )
    error, gap = 0.0, 0
    theorem = theorems.FINITE if size.finite else theorems.VC
    if isinstance(answer, Repair) or (isinstance(answer, Minimum) and answer.max_errors is not None):
        # This holds with no errors too, since picking the theorem after seeing them would spend δ twice.
        theorem = theorems.FINITE_UNIFORM if size.finite else theorems.VC_UNIFORM
        is_wrong = np.isin(sample.row_ids, answer.drop_rows or ())
        error = float(max(is_wrong.mean(), is_wrong[independent].mean()))
        gap = int(is_wrong.sum()) - int(answer.lower) if isinstance(answer, Repair) else 0
        if FAMILIES[name].intercept is False:
            assumptions.append("A row that lies on a halfspace counts as its error.")
    epsilon = theorem.epsilon(size.log_count, n, spent) if spent else math.inf
    return Generalisation(
        concept_class=name,
        samples=n,
        delta=float(delta),
        delta_spent=float(spent),
        theorem=theorem,
        epsilon=epsilon,
        training_error=error,
        # The rule needs one side of the deviation. The other side's δ/2 covers the best member, which is
        # fixed in advance, so its length does not matter.
        excess=2 * epsilon + gap / n if isinstance(answer, Repair) and n == len(sample) else None,
        gap=gap,
        capacity=size.text,
        choices=tuple(choices),
        assumptions=tuple(assumptions),
    )


def _is_truth_table(sample: Sample) -> bool:
    if len(sample.columns) > _WIDEST_TRUTH_TABLE:
        return False
    if any(c.kind is Kind.NUMERIC or c.has_missing for c in sample.columns):
        return False
    complete = len(sample) == math.prod(len(column.levels) for column in sample.columns)
    return complete and len(sample.distinct_rows) == len(sample)
