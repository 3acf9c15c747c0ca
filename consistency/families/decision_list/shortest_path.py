"""The best list of single literals, as a shortest path through the sets of rows that a prefix leaves.

As in CORELS, prefixes that leave the same rows are one state. Two facts keep the states few. A step that
makes no error can always come first. And a step need only be tried if no other takes a part of its rows,
since that one could go before it at no cost. Dijkstra's algorithm then gives a lower bound at any time.
"""

import heapq
from collections.abc import Iterator, Sequence

import numpy as np

from consistency.core import limits
from consistency.core.arrays import to_bits
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.rules import DecisionList
from consistency.core.words import WeighedBits
from consistency.search.progress import Finding, Lower, Progress
from consistency.search.terms import most_chains, to_term

_MOST_BITS = 4_000_000  # literals × rows
_LITERAL_WORK = 1e-6
_STATES_PER_TURN = 50
_STATE_BYTES = 250  # beside the rows' own bits


def by_shortest_path(progress: Progress, budget: Budget) -> Iterator[Finding]:
    sample = progress.sample
    if len(sample) * most_chains(sample) > _MOST_BITS:
        return
    chains, bits = Chains(sample, budget), WeighedBits(sample.y, progress.costs)
    if len(sample) * int(chains.tops.sum()) > _MOST_BITS:
        return
    cuts = ({c: rank} for c, top in enumerate(chains.tops.tolist()) for rank in range(1, top + 1))
    literals = {to_bits(chains.ranks[c] >= rank): cut for cut in cuts for c, rank in cut.items()}
    literals[bits.everyone] = {}
    lightest = int(progress.costs.min())
    best = {bits.everyone: (0, 0, 0)}  # for the rows that a step leaves: the errors, the rows before, its own
    queue, done = [(0, bits.everyone)], set[int]()
    while queue and queue[0][0] < progress.goal:
        errors, state = heapq.heappop(queue)
        if errors > best[state][0]:
            continue
        if errors > progress.lower:
            yield Lower(errors, _evidence)
        parts = {literal & state for literal in literals}
        if not (rows := _without_free_steps(state, parts, bits, budget)):
            steps = []
            while state != bits.everyone:
                _, state, step = best[state]
                steps.append(step)
            spelled = _spelled(steps[::-1], list(literals), bits, budget)
            listed = tuple((to_term(chains, literals[own]), sample.as_outcome(y)) for own, y in spelled)
            yield DecisionList(listed, sample.as_outcome(0))
            break
        if rows in done or errors + lightest >= progress.goal:
            continue
        done.add(rows)
        for step in _minimal({part & rows for part in parts} - {0}):
            total = errors + bits.minority(step)
            if total < best.get(rows ^ step, (progress.goal,))[0]:
                best[rows ^ step] = total, state, step
                heapq.heappush(queue, (total, rows ^ step))
        if not len(done) % _STATES_PER_TURN:
            limits.check_working_memory(len(best) * (_STATE_BYTES + len(sample) / 4))
            yield None
    yield Lower(progress.goal, _evidence)


def _minimal(steps: set[int]) -> Iterator[int]:
    """The steps that have no other inside them."""
    left = sorted(steps, key=int.bit_count)
    while left:
        yield (least := left[0])
        left = [step for step in left if step & least != least]


def _evidence() -> dict[str, str]:
    return {"search": "prefixes"}


def _without_free_steps(rows: int, literals: set[int], bits: WeighedBits, budget: Budget) -> int:
    """The rows that are left once no literal takes rows of one label only."""
    while True:
        budget.check(len(literals) * _LITERAL_WORK)
        before = rows
        for others in bits.others:
            others &= rows
            for literal in literals:
                if not literal & others:
                    rows &= ~literal
        if rows == before:
            return rows


def _spelled(
    steps: Sequence[int], literals: Sequence[int], bits: WeighedBits, budget: Budget
) -> Iterator[tuple[int, int]]:
    """The literals of a path with their labels, and the free steps between them.

    `steps` are the rows taken.
    """
    rows = bits.everyone
    for step in (*steps, 0):
        while free := [
            own for rest in bits.others for own in literals if own & rows and not own & rows & rest
        ]:
            budget.check(len(literals) * _LITERAL_WORK)
            widest = max(free, key=lambda own: (own & rows).bit_count())
            yield widest, int(np.argmax(bits.by_label(widest & rows)))
            rows &= ~widest
        if step:
            yield next(own for own in literals if own & rows == step), int(np.argmax(bits.by_label(step)))
            rows ^= step
