"""Rivest's greedy algorithm for decision lists.

Take a term that accepts only one label among the rows left, and remove those rows. If rows of both labels
remain and no term is pure, no list can have a first step on them, which refutes the class.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np

from consistency.core.arrays import Array, Floats, Indices
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.evidence import Refutation
from consistency.core.rules import DecisionList, Term
from consistency.core.sample import Sample
from consistency.families.shared.local_search.hill_climbing import Climber
from consistency.families.shared.narrow_terms import narrow_term
from consistency.families.shared.terms import Cuts, accepted, to_term
from consistency.families.shared.tidying import Tidier
from consistency.solvers import work

Step = tuple[Cuts, bool]
_CHOICES = 6  # terms compared at each step; more give shorter lists, more slowly
_MOST_PASSES = 4  # of tidying that make the list no shorter
_FIRST_ROWS, _ROWS_GROWTH = 32, 3
_LOG10_PENALTY = (1, 2.5)  # the range from which a pass draws what an error costs at first
_PENALTY_DECAY = 0.6  # when no step is worth taking
_FIRST_RECOVERY = 0.97  # the penalty's factor after a step in the first pass
_RECOVERY = (1.1, 3)  # the range of that factor in later passes


def solve(k: int, sample: Sample, budget: Budget) -> DecisionList | Refutation:
    """Try ever larger random parts: a refuted part is far cheaper to find and to check than the whole."""
    chains = Chains(sample, budget)
    rows = budget.rng().permutation(len(sample))
    size = _FIRST_ROWS
    while True:
        steps, left = _greedy_steps(chains.ranks, sample.y, rows[:size], k, budget)
        if sample.y[left].any() and not sample.y[left].all():
            return Refutation(left, {"kind": "no-first-step"})
        if size >= len(sample):
            default = bool(sample.y[left].any())
            return DecisionList(tuple((to_term(chains, cuts), label) for cuts, label in steps), default)
        size *= _ROWS_GROWTH


def _greedy_steps(
    ranks: Array, y: Array, rows: Indices, k: int, budget: Budget
) -> tuple[list[Step], Indices]:
    """Take pure terms for as long as there are any. Return the steps, and the rows that they leave."""
    steps: list[Step] = []
    waiting = deque(rows.tolist())
    left = np.zeros(len(y), bool)
    left[rows] = True
    while y[rows].any() and not y[rows].all() and k:
        budget.check(len(rows) * len(ranks) * work.CELL)
        budget.progress(f"{len(steps):,} steps, {len(rows):,} rows left")
        sides = {label: ranks.take(rows[y[rows] == label], axis=1) for label in (False, True)}
        options = [step for label in sides if (step := _literal_step(sides[label], sides[not label], label))]
        tried = 0
        while k > 1 and tried < len(rows) and (not options or tried < _CHOICES):
            if left[row := waiting.popleft()]:
                waiting.append(row)
                tried += 1
                found = narrow_term(ranks[:, row], sides[not y[row]], k, budget)
                if isinstance(found, dict):
                    options.append((found, bool(y[row])))
        if not options:
            break
        steps.append(max(options, key=lambda step: np.count_nonzero(accepted(step[0], sides[step[1]]))))
        left &= ~accepted(steps[-1][0], ranks)
        rows = rows[left[rows]]
    return steps, rows


def _literal_step(own: Array, others: Array, label: bool) -> Step | None:
    """The best step of one literal for this label, if there is one."""
    highest = others.max(axis=1)
    counts = (own > highest[:, None]).sum(axis=1)
    c = int(counts.argmax())
    return ({c: int(highest[c]) + 1}, label) if counts[c] else None


def tidy(rule: DecisionList, sample: Sample, budget: Budget) -> DecisionList:
    """Shorten the terms and delete the needless steps, until nothing changes."""
    tidier = Tidier(sample, budget)
    labelled = {False: tidier.all_rows ^ tidier.positives, True: tidier.positives}
    steps, passes = list(rule.steps), _MOST_PASSES
    while passes:
        before = list(steps)
        reaching = [tidier.all_rows]
        for term, _ in steps:
            reaching.append(reaching[-1] & ~tidier.bits(*term))
        right = labelled[rule.default]  # the rows that the rest of the list labels correctly
        for i, (term, label) in reversed(list(enumerate(steps))):
            if not (own := reaching[i] & tidier.bits(*term) & ~right):
                del steps[i]
                continue
            steps[i] = tidier.polished(term, own, reaching[i] & labelled[not label]), label
            taken = tidier.bits(*steps[i][0])
            right = taken & labelled[label] | right & ~taken
        if steps == before:
            break
        passes -= _size(steps) == _size(before)
    return DecisionList(tuple(steps), rule.default)


def _size(steps: list[tuple[Term, bool]]) -> int:
    return sum(1 + len(term) for term, _ in steps)


def approximate(k: int, sample: Sample, weights: Floats, budget: Budget) -> Iterator[DecisionList | None]:
    """Sequential covering with a falling penalty on errors, so that nearly pure terms come first.

    The first pass is quick. Later ones raise the penalty again after each step, which takes longer and errs
    less.
    """
    chains = Chains(sample, budget)
    climber = Climber(chains, k, budget)
    recovery = _FIRST_RECOVERY
    while True:
        left = weights.astype(float)
        steps: list[tuple[Term, bool]] = []
        penalty = strictest = 10 ** climber.rng.uniform(*_LOG10_PENALTY)
        while True:
            yield DecisionList(tuple(steps), bool(left[sample.y].sum() > left[~sample.y].sum()))
            budget.check()
            if penalty < 1 or not left.any():
                break
            taken = len(steps)
            for label in (False, True):
                gains = np.where(sample.y == label, left, -penalty * left)
                options = climber.restart(gains), climber.climb({}, gains)
                cuts = max(options, key=lambda option: climber.gain(option, gains))
                if climber.gain(cuts, gains) > 0:
                    steps.append((to_term(chains, cuts), label))
                    left[accepted(cuts, chains.ranks)] = 0
            penalty = min(strictest, penalty * (_PENALTY_DECAY if len(steps) == taken else recovery))
        recovery = climber.rng.uniform(*_RECOVERY)
