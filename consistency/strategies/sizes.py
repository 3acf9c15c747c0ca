"""The search over k: the least size of which some rule is good enough, from a search for each size.

The lowest open size gets every other turn. The rest go to a probe, which first has no limit on its size, and
then bisects. A probe that takes too long moves up, where rules are easier to find.
"""

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing, suppress
from itertools import cycle
from typing import TypeVar

from consistency.core.budget import Budget
from consistency.core.errors import Undecided
from consistency.core.evidence import Refutation
from consistency.core.limits import ANY_SIZE
from consistency.core.rules import Rule
from consistency.core.sample import Sample
from consistency.families.protocol import Family, TooSmall
from consistency.search.scheduler import in_ever_longer_tries

Proof = TypeVar("Proof")
_FIRST_PATIENCE_SECONDS = 2.0  # a probe's first time limit, which doubles whenever the probes reach the top
_FIRST_TRY_SECONDS = 0.5


def over_sizes(
    search: Callable[[int, Callable[[], bool]], Generator[Rule | Proof | None, None, None]],
    size_of: Callable[[Rule], int],
    budget: Budget,
) -> Generator[Rule | Proof, None, None]:
    """Yield ever smaller rules, and proofs that ever larger sizes have none, until the two meet.

    `search(k, is_last)` yields None after each turn, and at last a rule of size k or a proof that there is
    none. `is_last()` tells it whether no other size is open.
    """
    lower, upper, probe = 0, ANY_SIZE + 1, ANY_SIZE
    patience, probed_since = _FIRST_PATIENCE_SECONDS, budget.now()
    searches: dict[int, Generator[Rule | Proof | None, None, None]] = {}

    def is_last() -> bool:
        return lower + 1 == upper

    with ExitStack() as stack:
        for is_probing in cycle((True, False)):
            for k in searches.keys() - {lower, probe}:
                searches.pop(k).close()
            k = probe if is_probing else lower
            if k not in searches:
                searches[k] = stack.enter_context(closing(search(k, is_last)))
            found = next(searches[k], None)
            if isinstance(found, Rule):
                upper = size_of(found)
            elif found is not None:
                lower = k + 1
            if found is not None:
                yield found
            if lower >= upper:
                return
            waited, last_probe = budget.now() - probed_since, probe
            if not lower <= probe < upper:
                probe = (lower + upper) // 2
            elif waited > patience and probe < upper - 1:
                probe = (probe + upper) // 2
            elif waited > 2 * patience and lower < probe - 1 and upper <= ANY_SIZE:
                probe, patience = (lower + upper) // 2, 2 * patience
            if probe != last_probe:
                probed_since = budget.now()


def smallest_that_fits(
    sized: Family, sample: Sample, budget: Budget
) -> Generator[Rule | TooSmall, None, None]:
    """The least k that fits exactly, for a family that has no search of its own for that."""

    def search(k: int, is_last: Callable[[], bool]) -> Generator[Rule | TooSmall | None, None, None]:
        family = sized.of_size(k)

        def solve(share: Budget) -> Rule | Refutation:
            return family.solve(sample, budget if k == ANY_SIZE or is_last() else share)

        found = yield from in_ever_longer_tries(solve, _FIRST_TRY_SECONDS, budget)
        if isinstance(found, Refutation):
            yield TooSmall(k, found)
        else:
            with suppress(Undecided):
                found = family.tidy(found, sample, budget)
            yield found

    return over_sizes(search, lambda rule: sized.size_of(rule, sample.columns), budget)
