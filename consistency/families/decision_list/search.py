"""Take a term that covers only one label among the rows left, until none are left or no term does."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from consistency.core.arrays import Array, Indices
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.evidence import Refutation
from consistency.core.rules import DecisionList, Term
from consistency.core.sample import Sample
from consistency.families.shared.hill_climbing import Climber
from consistency.families.shared.narrow_terms import narrow_term
from consistency.families.shared.terms import Cuts, accepted, to_term
from consistency.families.shared.tidying import Tidier

Step = tuple[Cuts, bool]
_CHOICES = 6  # terms compared at each step; more give shorter lists, more slowly


def solve(k: int, sample: Sample, budget: Budget) -> DecisionList | Refutation:
    chains = Chains(sample, budget)
    rows = budget.rng().permutation(len(sample))
    # A part that gets stuck refutes the whole, and is far cheaper to find and to check.
    size = 32
    while True:
        steps, left = _peel(chains.ranks, sample.y, rows[:size], k, budget)
        if sample.y[left].any() and not sample.y[left].all():
            return Refutation(left, {"kind": "no-first-step"})
        if size >= len(sample):
            return DecisionList(
                tuple((to_term(chains, cuts), y) for cuts, y in steps), bool(sample.y[left].any())
            )
        size *= 3


def _peel(ranks: Array, y: Array, rows: Indices, k: int, budget: Budget) -> tuple[list[Step], Indices]:
    steps: list[Step] = []
    waiting = deque(rows.tolist())
    left = np.zeros(len(y), bool)
    left[rows] = True
    while y[rows].any() and not y[rows].all() and k:
        budget.check(len(rows) * len(ranks) * 2e-9)
        budget.progress(f"{len(steps):,} steps, {len(rows):,} rows left")
        sides = [ranks.take(rows[y[rows] == label], axis=1) for label in (False, True)]
        options = [step for label in (False, True) for step in _single(sides[label], sides[not label], label)]
        tried = 0
        while k > 1 and tried < len(rows) and (not options or tried < _CHOICES):
            if left[row := waiting.popleft()]:
                waiting.append(row)
                tried += 1
                found = narrow_term(ranks[:, row], sides[not y[row]], k, budget)
                options += [(found, bool(y[row]))] if isinstance(found, dict) else []
        if not options:
            break
        steps.append(max(options, key=lambda step: np.count_nonzero(accepted(step[0], sides[step[1]]))))
        left &= ~accepted(steps[-1][0], ranks)
        rows = rows[left[rows]]
    return steps, rows


def _single(own: Array, others: Array, label: bool) -> list[Step]:
    """The best step of one literal for this label, if there is one."""
    highest = others.max(axis=1)
    counts = (own > highest[:, None]).sum(axis=1)
    c = int(counts.argmax())
    return [({c: int(highest[c]) + 1}, label)] if counts[c] else []


def tidy(rule: DecisionList, sample: Sample, budget: Budget) -> DecisionList:
    tidier = Tidier(sample, budget)
    having = [tidier.everything ^ tidier.positives, tidier.positives]
    steps = list(rule.steps)
    while True:
        size = len(steps) + sum(len(term) for term, _ in steps)
        reaching = [tidier.everything]
        for i, (term, label) in enumerate(steps):
            term = tidier.polished(term, reaching[i] & having[label], reaching[i] & having[not label])
            steps[i] = term, label
            reaching.append(reaching[i] & ~tidier.bits(*term))
        right = having[rule.default]  # the rows that the rest of the list labels correctly
        for i in range(len(steps) - 1, -1, -1):
            taken = tidier.bits(*steps[i][0])
            if reaching[i] & taken & ~right:
                right = taken & having[steps[i][1]] | right & ~taken
            else:
                del steps[i]
        if size == len(steps) + sum(len(term) for term, _ in steps):
            return DecisionList(tuple(steps), rule.default)


def approximate(k: int, sample: Sample, weights: Indices, budget: Budget) -> Iterator[DecisionList | None]:
    """Take nearly pure terms first, and tolerate more errors as those run out.

    The first pass is quick. Later ones grow strict again after each step, which takes longer and errs less.
    """
    chains = Chains(sample, budget)
    climber = Climber(chains, k, budget)
    recovery = 0.97
    while True:
        left = weights.astype(float)
        steps: list[tuple[Term, bool]] = []
        penalty = strictest = 10 ** climber.rng.uniform(1, 2.5)
        while True:
            yield DecisionList(tuple(steps), bool(left[sample.y].sum() > left[~sample.y].sum()))
            budget.check()
            if penalty < 1 or not left.any():
                break
            taken = len(steps)
            for label in (False, True):
                gains = np.where(sample.y == label, left, -penalty * left)
                cuts = max(
                    climber.fresh(gains), climber.climb({}, gains), key=lambda c: climber.gain(c, gains)
                )
                if climber.gain(cuts, gains) > 0:
                    steps.append((to_term(chains, cuts), label))
                    left[accepted(cuts, chains.ranks)] = 0
            penalty = min(strictest, penalty * (0.6 if len(steps) == taken else recovery))
        recovery = climber.rng.uniform(1.1, 3)
