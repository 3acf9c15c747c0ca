"""What decision lists and step lists share. One limits the width of the terms, and the other their number."""

from collections.abc import Iterator

import numpy as np

from consistency.core.arrays import Array, Indices, to_bits
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.rules import DecisionList, Rule, Term
from consistency.core.sample import Sample
from consistency.core.weights import sums_by_group
from consistency.families.propositional import Encoder
from consistency.families.protocol.members import Members
from consistency.search.progress import Finding, Lower, Progress
from consistency.search.terms import Cuts, to_term
from consistency.search.tidying import Tidier

Step = tuple[Cuts, int]
READING = "A row gets the outcome of the first step all of whose literals hold on it."
_MOST_PASSES = 4  # tidying stops after this many passes that make the list no shorter


def as_list(steps: list[Step], left: Indices, chains: Chains, sample: Sample) -> DecisionList:
    """The list of these steps. Its default is the label of the rows left, which have at most one."""
    default = sample.as_outcome(sample.y[left].max(initial=0))
    return DecisionList(tuple((to_term(chains, cuts), label) for cuts, label in steps), default)


def tidy(rule: DecisionList, sample: Sample, budget: Budget, *, value_sets: bool) -> DecisionList:
    """Shorten the terms and delete the needless steps, until nothing changes."""
    tidier = Tidier(sample, budget)
    named = {rule.default, *(label for _, label in rule.steps)}
    labelled = {label: to_bits(sample.y == label) for label in named}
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
            steps[i] = (
                tidier.polished(term, own, reaching[i] & ~labelled[label], value_sets=value_sets),
                label,
            )
            taken = tidier.bits(*steps[i][0])
            right = taken & labelled[label] | right & ~taken
        if steps == before:
            break
        passes -= _size(steps) == _size(before)
    for i, (term, label) in enumerate(steps):
        if not term:  # no row gets further, so this is the default
            return DecisionList(tuple(steps[:i]), label)
    return DecisionList(tuple(steps), rule.default)


def _size(steps: list[tuple[Term, int]]) -> int:
    return sum(1 + len(term) for term, _ in steps)


def by_few_labels(progress: Progress, most: int) -> Iterator[Finding]:
    """A rule that names at most so many labels is wrong on every row of the others."""
    sample = progress.sample
    totals = sums_by_group(sample.y.astype(np.intp), progress.costs, sample.label_count)
    yield Lower(sum(sorted(totals.tolist(), reverse=True)[most:]), lambda: {"search": "labels"})


def encode_steps(encoder: Encoder, count: int, width: int | None) -> Array:
    """Return, for each row, a variable that is true only if some step has accepted it.

    Until then, steps of the other outcome reject the row.
    """
    rows = np.arange(len(encoder.y))
    has = encoder.literals("step", count, width)
    says = encoder.formula.block(count, meanings=(f"step {s + 1} says positive" for s in range(count)))
    before = np.zeros(len(rows), np.int32)
    for term, outcome in zip(has, says.tolist(), strict=True):
        taken, right = encoder.formula.block(len(rows)), np.where(encoder.y, outcome, -outcome)
        encoder.accept(term, rows, before, -taken)
        encoder.formula.add(-encoder.fits, before, right, any_of=encoder.rejecting(term, rows))
        before = taken
    return before


def all_lists(members: Members, count: int | None, width: int | None) -> dict[int, Rule]:
    def prepended(rest: int, step: tuple[int, bool]) -> int:
        return rest | step[0] if step[1] else rest & ~step[0]

    terms = members.terms(width).items()
    steps = [((bits, label), (term, label)) for bits, term in terms for label in (False, True)]
    lists = members.closure({0: (False,), members.everyone: (True,)}, steps, prepended, count)
    return {bits: DecisionList(path[:0:-1], path[0]) for bits, path in lists.items()}
