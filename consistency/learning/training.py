"""Each named learner on a table's training rows, as a stream of ever later states."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from consistency.answers import Hypothesis, Verdict
from consistency.core.arrays import Array, Indices
from consistency.core.budget import Budget
from consistency.core.errors import TIME_IS_UP
from consistency.core.linear import Design, check_expansion
from consistency.core.numbers import split
from consistency.core.rules import Halfspace
from consistency.core.sample import Kind, Sample
from consistency.families import FAMILIES, Family
from consistency.learning.conversions import cycles
from consistency.learning.elimination import eliminate_within, form_of
from consistency.learning.learners import Elimination, Halving, Perceptron
from consistency.learning.literals import every_literal
from consistency.learning.members import members
from consistency.learning.online import run_online
from consistency.questions.deciding import decide
from consistency.questions.repair import repairs
from consistency.strategies.solving import tidy
from consistency.verifier.classes import CLASSES


@dataclass(frozen=True)
class Trained:
    """A learner's outcome.

    The verdict is consistent if the rule fits, and inconsistent if no member of the class can.

    The mistake bound holds only if some member fits; `bound_applies` is None while that is open.
    """

    verdict: Verdict = Verdict.UNKNOWN
    hypothesis: Hypothesis | None = None
    reason: str | None = None
    mistakes: int | None = None
    passes: int | None = None
    mistake_bound: int | None = None
    bound_formula: str | None = None
    bound_applies: bool | None = None


@dataclass(frozen=True)
class Task:
    sample: Sample
    family: Family
    order: Indices  # An online learner meets the rows in this order.
    passes: int
    budget: Budget

    def examples(self, X: Array) -> list[tuple[Array, bool]]:
        return [(X[row], bool(self.sample.y[row])) for row in self.order.tolist()]


def _proper(task: Task) -> Iterator[Trained]:
    answer = decide(task.sample, task.family, task.budget)
    yield Trained(answer.verdict, answer.hypothesis, answer.reason)


def _fewest_errors(task: Task) -> Iterator[Trained]:
    for best in repairs(task.sample, task.family, task.budget):
        reason = None if best.optimal else best.reason or TIME_IS_UP
        yield Trained(best.implied_verdict, best.hypothesis, reason)


def _improper(task: Task) -> Iterator[Trained]:
    found = eliminate_within(task.sample, FAMILIES[task.family.wider_class()], task.budget)
    yield Trained(Verdict.CONSISTENT if found.fits else Verdict.INCONSISTENT, found)


def _elimination(task: Task) -> Iterator[Trained]:
    sample, form = task.sample, form_of(task.family)
    formula = "one for each candidate"
    if all(column.kind is Kind.YES_NO and not column.has_missing for column in sample.columns):
        learner, X = Elimination.start(task.family.name, len(sample.columns)), sample.cells == 1
        formula = {learner.features: "d", learner.features + 1: "d + 1"}.get(learner.mistake_bound, formula)
    else:
        literals = every_literal(sample, task.family.allowed, task.budget)
        check_expansion(sample, len(literals), 4)
        learner = Elimination.over_literals(len(literals), form.width, form.negated)
        X = np.empty((len(sample), len(literals)), bool)
        for j, literal in enumerate(literals):
            task.budget.check()
            X[:, j] = literal.holds(sample)
    # One pass leaves exactly the clauses that the batch learner keeps, and that one drops those subsumed.
    hypothesis = eliminate_within(sample, task.family, task.budget)
    bound = learner.mistake_bound, formula, hypothesis.fits
    for state in cycles(learner, task.examples(X), task.passes, task.budget):
        yield Trained(state.verdict, hypothesis, state.reason, state.mistakes, state.passes, *bound)


def _halving(task: Task) -> Iterator[Trained]:
    """Run the halving algorithm.

    Members that label the training rows alike count as one, so a pass leaves one member or none.
    """
    CLASSES[task.family.name].check_columns(task.sample)
    listed, n = members(task.family, task.sample, task.budget), len(task.sample)
    start = Halving.over_points(list(listed), n, int)
    learner, mistakes = start, 0
    for example in task.examples(np.arange(n)):
        learner, wrong = run_online(learner, [example], task.budget)
        mistakes += wrong
        if not len(learner.alive):
            break
    formula = f"log2 of the {len(listed):,} ways in which the class labels the training rows"
    counts = mistakes, 1, start.mistake_bound, formula
    if not len(learner.alive):
        yield Trained(Verdict.INCONSISTENT, None, "every member was voted out", *counts, bound_applies=False)
        return
    rule = list(listed.values())[learner.alive[0]]
    if task.family.returns_tightest_box:  # The list holds a box as a term, with open sides.
        rule = tidy(task.family, rule, task.sample, Budget())
    yield Trained(Verdict.CONSISTENT, Hypothesis.of(rule, task.sample), None, *counts, bound_applies=True)


def _perceptron(task: Task) -> Iterator[Trained]:
    """Run the perceptron.

    It never sees the separator that `check` finds, which only supplies the margin γ or shows that there is
    none.
    """
    sample, affine = task.sample, bool(task.family.intercept)
    answer = decide(sample, task.family, task.budget.within(task.budget.remaining / 2))
    design = Design(sample)
    # Scaling every row, its final 1 included, changes neither the mistakes nor R/γ.
    X = design.integers(np.arange(len(sample)))[:, : None if affine else -1]
    bounds = []
    if answer.hypothesis and isinstance(rule := answer.hypothesis.rule, Halfspace):
        (bias, places), given = split(rule.bias), dict(rule.weights)
        separator = [given.get(feature, 0) * 10**places for feature in design.features]
        bounds.append(_novikoff(X, sample, [*separator, bias] if affine else separator))
    for state in cycles(Perceptron.start(X.shape[1], False), task.examples(X), task.passes, task.budget):
        weights = state.learner.weights.tolist()
        if state.fits:
            bounds.append(_novikoff(X, sample, weights))
        refuted = answer.verdict is Verdict.INCONSISTENT
        yield Trained(
            Verdict.INCONSISTENT if refuted else state.verdict,
            Hypothesis.of(_halfspace(design, weights if affine else [*weights, 0]), sample),
            state.reason,
            state.mistakes,
            state.passes,
            min(bounds, default=None),
            "(R/γ)², with the margin γ of a separator found for these rows" if bounds else None,
            True if bounds else False if refuted else None,
        )


def _novikoff(X: Array, sample: Sample, separator: Sequence[int]) -> int:
    """Novikoff's bound ⌊(R/γ)²⌋, for this separator's margin, in exact integers."""
    w = np.array(separator, object)
    least = min((X @ w) * np.where(sample.y, 1, -1).astype(object))
    return max((X * X).sum(axis=1)) * (w @ w) // least**2


def _halfspace(design: Design, direction: Sequence[int]) -> Halfspace:
    *weights, bias = np.array(direction, object) // (math.gcd(*direction) or 1)
    return Halfspace(tuple((f, w) for f, w in zip(design.features, weights, strict=True) if w), Decimal(bias))


LEARNERS: dict[str, Callable[[Task], Iterator[Trained]]] = {
    "proper": _proper,
    "fewest-errors": _fewest_errors,
    "improper": _improper,
    "elimination": _elimination,
    "halving": _halving,
    "perceptron": _perceptron,
}
