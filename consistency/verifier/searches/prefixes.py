"""Every list of single literals, by the sets of rows that its prefixes leave."""

from functools import reduce
from operator import or_

from consistency.core import limits
from consistency.core.arrays import Array, to_bits
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.errors import require
from consistency.core.words import WeighedBits

_STATE_BYTES = 200  # beside the rows' own bits
_LITERAL_WORK = 2e-6


def check_bound(chains: Chains, y: Array, costs: Array, bound: int, budget: Budget) -> None:
    """No prefix that errs by less than the bound takes every row. The default is a step that takes them all.

    Lemma: fewer rows never force more errors, so a step without errors may be taken at once. If one step
    takes a part of another's rows, it can go first with that other's label, so only the minimal ones need be
    tried.
    """
    bits, size = WeighedBits(y, costs), _STATE_BYTES + len(y) / 8
    limits.check_working_memory(size * (1 + int(chains.tops.sum())))
    lightest, literals = int(costs.min()), {bits.everyone}
    for ranks, top in zip(chains.ranks, chains.tops.tolist(), strict=True):
        budget.check()
        literals |= {to_bits(ranks >= rank) for rank in range(1, top + 1)}
    waiting = {0: {bits.everyone}}  # the sets of rows that are left, by the errors made
    done = set[int]()
    while waiting:
        errors = min(waiting)
        for rows in waiting.pop(errors):
            budget.check(len(literals) * _LITERAL_WORK)
            steps, before = {literal & rows for literal in literals}, None
            while rows != before:
                before = rows
                for others in bits.others:
                    budget.check(0)
                    others &= rows
                    rows &= ~reduce(or_, [step for step in steps if not step & others], 0)
            require(rows, "some rule errs less than the lower bound")
            if rows in done or errors + lightest >= bound:
                continue
            done.add(rows)
            left = sorted({step & rows for step in steps} - {0}, key=int.bit_count)
            while left:
                budget.check(0)
                smallest = left[0]
                left = [step for step in left if step & smallest != smallest]
                if (total := errors + bits.minority(smallest)) < bound:
                    waiting.setdefault(total, set()).add(rows ^ smallest)
            limits.check_working_memory(size * (len(done) + sum(map(len, waiting.values()))))
