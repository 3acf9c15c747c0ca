"""Repeated learning on planted problems whose risk is known exactly, with no test set."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import consistency
from consistency import learning
from consistency.answers import Answer, Repair
from consistency.core.arrays import Array, Bools
from consistency.core.budget import Budget
from consistency.core.rules import Box, Rule
from consistency.families import FAMILIES
from consistency.learning.members import cube, members

from .suite import Outcome

EPSILON, DELTA = 0.1, 0.05
FEATURES = 10
# The target is the first feature. Each other one, if kept, alone costs 0.9 × 0.12, which is just over ε.
CHANCES = np.array([0.9] + [0.88] * (FEATURES - 1))
TARGET = np.array([[0.15, 0.85], [0.2, 0.8]])  # A row is the rectangle's side on one axis.
NOISE, NOISY_FEATURES, NOISY_CLASS = 0.1, 6, "monotone-conjunction"
CLASSES = {"conjunctions": "monotone-conjunction", "rectangles": "box", "term-dnf": "3-term-dnf"}


@dataclass(frozen=True)
class Trials:
    seed: int
    trials: int = 1
    rows: int = 0
    delta: float = DELTA


def _tally(problem: Trials, risk: Callable[[np.random.Generator], float]) -> dict[str, float]:
    rng = np.random.default_rng([problem.seed, problem.rows])
    risks = np.array([risk(rng) for _ in range(problem.trials)])
    return {"trials": problem.trials, "failures": int((risks > EPSILON).sum()), "mean_risk": risks.mean()}


def _rule_of(answer: Answer | Repair) -> Rule:
    if answer.hypothesis is None:
        raise RuntimeError("no rule was found for a planted sample")
    return answer.hypothesis.rule


def _mass(points: Array) -> Array:
    return np.where(points == 1, CHANCES, 1 - CHANCES).prod(axis=1)


def conjunctions(problem: Trials, limit: float) -> Outcome:
    points = cube(FEATURES)
    mass, draw = _mass(points.cells), learning.coins(CHANCES)

    def risk(rng: np.random.Generator) -> float:
        X = draw(rng, problem.rows)
        rule = learning.eliminate(X, X[:, 0] == 1, "monotone-conjunction").rule
        return mass[rule.accepts(points) != points.cells[:, 0]].sum()

    return Outcome(numbers=_tally(problem, risk))


def conversion(problem: Trials, limit: float) -> Outcome:
    """Online elimination on the same problem, stopped by the survival test."""
    start, used = learning.Elimination.start("monotone-conjunction", FEATURES), []
    points = cube(FEATURES).cells
    mass = _mass(points)

    def risk(rng: np.random.Generator) -> float:
        seed = int(rng.integers(2**63))
        oracle = learning.planted_oracle(lambda X: X[:, 0] == 1, learning.coins(CHANCES), seed=seed)
        found = learning.mistake_bound_to_pac(start, oracle, EPSILON, problem.delta)
        used.append(found.examples)
        kept = (found.hypothesis or start).clauses[0]
        return mass[points[:, kept].all(axis=1) != points[:, 0]].sum()

    return Outcome(numbers=_tally(problem, risk) | {"mean_examples": np.mean(used)})


def _tightest(rng: np.random.Generator, rows: int) -> tuple[Array, Bools, Array]:
    X = rng.random((rows, 2))
    y = np.asarray(((TARGET[:, 0] <= X) & (TARGET[:, 1] >= X)).all(axis=1))
    rule = _rule_of(consistency.check(X, y, "box"))
    sides = rule.intervals if isinstance(rule, Box) else None
    return X, y, np.array(sides or np.zeros((2, 2)), float)


def _missed(box: Array) -> float:
    """The risk of the tightest box. It lies inside the target, so its risk is the area between them."""
    return float(np.diff(TARGET).prod() - np.diff(box).prod())


def rectangles(problem: Trials, limit: float) -> Outcome:
    return Outcome(numbers=_tally(problem, lambda rng: _missed(_tightest(rng, problem.rows)[2])))


def one_rectangle(problem: Trials, limit: float) -> Outcome:
    X, y, box = _tightest(np.random.default_rng(problem.seed), problem.rows)
    drawn = {"x": X[:, 0].round(4), "y": X[:, 1].round(4), "label": y.astype(int), "box": box.ravel()}
    return Outcome(numbers={"risk": _missed(box)} | {name: array.tolist() for name, array in drawn.items()})


def term_dnfs(problem: Trials, limit: float) -> Outcome:
    points = cube(FEATURES)
    target = np.max(points.cells[:, :9].reshape(-1, 3, 3).min(axis=2), axis=1) == 1

    def risk(rng: np.random.Generator) -> float:
        rows = rng.integers(len(points), size=problem.rows)
        answer = consistency.check(points.cells[rows], target[rows], "3-term-dnf")
        return (_rule_of(answer).accepts(points) != target).mean()

    return Outcome(numbers=_tally(problem, risk))


def noisy_labels(problem: Trials, limit: float) -> Outcome:
    """The Bayes rule has two terms, so no conjunction reaches it however many examples there are."""
    points, rng = cube(NOISY_FEATURES), np.random.default_rng([problem.seed, problem.rows])
    bayes = np.asarray(points.cells[:, :2].all(axis=1) | points.cells[:, 2:5].all(axis=1))

    def risk(labels: Bools) -> float:
        return NOISE + (1 - 2 * NOISE) * (labels != bayes).mean()

    listed = members(FAMILIES[NOISY_CLASS], points, Budget()).values()
    best, estimation, gaps = min(risk(rule.accepts(points)) for rule in listed), [], 0
    for _ in range(problem.trials):
        rows = rng.integers(len(points), size=problem.rows)
        y = bayes[rows] ^ (rng.random(problem.rows) < NOISE)
        found = consistency.repair(points.cells[rows], y, NOISY_CLASS)
        estimation.append(risk(_rule_of(found).accepts(points)) - best)
        if not found.optimal:
            gaps += 1
    most = learning.bound(NOISY_CLASS, NOISY_FEATURES, samples=problem.rows, delta=DELTA, agnostic=True)
    parts = {"bayes": risk(bayes), "approximation": best - risk(bayes), "estimation": np.mean(estimation)}
    worst = {"worst_estimation": max(estimation), "bound": most.epsilon}
    return Outcome(numbers={"trials": problem.trials, **parts, **worst, "gaps": gaps})


def failure_bound(group: str, rows: float) -> float:
    """The δ that each theorem gives for this many examples."""
    if group == "rectangles":
        return min(1, 4 * math.exp(-EPSILON * rows / 4))
    if group == "conversion":
        return min(1, FEATURES * math.exp(-EPSILON * rows / FEATURES))
    log_size = FAMILIES[CLASSES[group]].log_size(FEATURES) or 0
    return math.exp(min(0, log_size - EPSILON * rows))


def conversion_rows(delta: float) -> int:
    return FEATURES * learning.survival_length(FEATURES, EPSILON, delta)


def promised_rows(group: str) -> int:
    """The number of examples at which the bound reaches δ."""
    if group == "conversion":
        return conversion_rows(DELTA)
    return learning.sample_size(CLASSES[group], 2 if group == "rectangles" else FEATURES, EPSILON, DELTA)
