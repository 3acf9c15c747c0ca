"""The best DNF of k tests, by Russian-doll search: the bounds for fewer tests rule out most forms.

If no rule of k − j tests errs by less than E, then any j tests of a rule that errs by e < E are worth E − e.
So its terms must accept that much in positives, and the tests within a term must reject that much in
negatives. Terms are grown test by test, and rules term by term, while that can hold. On a nearly clean table
hardly a term survives.
"""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array, Indices
from consistency.core.budget import Budget
from consistency.core.evidence import Json
from consistency.core.rules import Dnf
from consistency.core.scales import extensions
from consistency.core.weights import relative
from consistency.families.short_dnf.branching import Branching
from consistency.families.short_dnf.pricing import best_by_size
from consistency.search.background import kernels
from consistency.search.exhaustive.deepening import deepening
from consistency.search.progress import Finding, Lower, Progress

KERNEL = "consistency.families.short_dnf.kernel"
_ALWAYS_EXACT = 3  # The optimum for so few tests is cheap, and it prunes for every larger size.
_FIRST_SECONDS = 20.0  # for the try at closing the gap at once
_LOCAL_SEARCH_TESTS = 3  # With fewer, the exact search needs no rule to start from.


def by_tests(progress: Progress, budget: Budget, k: int) -> Iterator[Finding]:
    """Yield better rules of at most k tests, and ever higher bounds."""
    sample, costs = progress.sample, progress.costs
    constant = min(int(costs[sample.y].sum()), int(costs[~sample.y].sum()))
    yield Dnf(((),) if costs[sample.y].sum() > constant else ())
    if not k or not constant:
        yield Lower(constant, lambda: {"search": "tests", "smaller": []})
        return
    dolls = _Dolls(
        (yield from kernels(KERNEL, sample, budget, warms_up=False)), progress, constant, k, budget
    )
    if k >= _LOCAL_SEARCH_TESTS:
        for size, rule in best_by_size(sample, relative(costs), k, budget):
            yield rule if rule and dolls.note(size, rule) else None
    yield from deepening(dolls.attempt, dolls.evidence, progress, budget, _FIRST_SECONDS)


class _Dolls:
    """For each number of tests, the errors of the best rule so far, and the highest bound that is proved."""

    def __init__(self, kernel: Any, progress: Progress, constant: int, k: int, budget: Budget) -> None:
        self._progress, self._k, self._budget = progress, k, budget
        self._branching = Branching(kernel, progress.sample, progress.costs, budget)
        self._upper, self._proved = [constant] * (k + 1), [constant] + [0] * k

    def note(self, size: int, rule: Dnf) -> bool:
        """Record a rule of at most this size, and return whether it beats the best of all."""
        sample = self._progress.sample
        errors = int(self._progress.costs[rule.accepts(sample) != sample.y].sum())
        self._upper[size:] = [min(errors, upper) for upper in self._upper[size:]]
        return errors < self._progress.upper

    def evidence(self) -> Json:
        return {"search": "tests", "smaller": list(map(hex, self._proved[:-1]))}

    def attempt(self, target: Callable[[], int]) -> Iterator[Dnf | None]:
        """Prove the target for k tests, after a bound for each smaller size."""
        for size in range(1, self._k + 1):
            wanted = target if size == self._k else partial(self._wanted, size, target, self._progress.upper)
            if self._proved[size] < wanted():
                self._budget.progress(f"ruling out rules of size {size}")
                for rule in _Forms(self._branching, self._proved[:size], wanted).rules():
                    yield rule if rule and self.note(size, rule) else None
                self._proved[size] = max(self._proved[size], wanted())

    def _wanted(self, size: int, target: Callable[[], int], start: int) -> int:
        """The bound to prove for a smaller size: as far below its best rule as the target is below `start`.

        It never rises, so that what a search has ruled out stays so.
        """
        wanted = min(self._proved[size - 1], self._upper[size])
        if size > min(_ALWAYS_EXACT, self._k - 2):
            wanted = min(wanted, max(target(), wanted * target() // max(1, start)))
        return wanted


class _Forms:
    """The forms of k tests that may hold a rule below the target, given a bound for each smaller size.

    A form's terms come by falling width, and a term's scales in rising order.
    """

    def __init__(self, branching: Branching, smaller: list[int], target: Callable[[], int]) -> None:
        self._branching, self._smaller, self._target, self._k = branching, smaller, target, len(smaller)
        self._scales = np.arange(len(branching.scales.all), dtype=np.int32)[:, None]
        self._terms: dict[int, Array] = {}

    def rules(self) -> Iterator[Dnf | None]:
        """Narrow terms come first, since they are few, and a better rule among them prunes the wide ones."""
        for width in range(1, self._k):
            self._terms[width] = terms = yield from self._grown(width, width)
            yield from self._joined(terms, np.arange(len(terms)), [width])
        for forms in self._longer((yield from self._grown(self._k - 1, self._k))):
            yield from self._branching.rules(forms, [self._k], self._target)

    def _worth(self, tests: int) -> int:
        """What any so many tests of a rule below the target must save."""
        return self._smaller[self._k - tests] - self._target() + 1

    def _longer(self, terms: Array) -> Iterator[Array]:
        return (forms for forms, _ in extensions(terms, self._scales, terms.max(axis=1, initial=-1) + 1))

    def _grown(self, length: int, width: int) -> Generator[None, None, Array]:
        """The first `length` scales of the terms of this width that a rule below the target can have."""
        scales, terms = self._branching.scales, np.zeros((1, 0), np.int32)
        for tests in range(1, length + 1):
            lost = scales.positives - self._worth(width) + 1
            taken = self._target() if tests == width else scales.negatives - self._worth(tests) + 1
            kept = [np.zeros((0, tests), np.int32)]
            for forms in self._longer(terms):
                kept.append(forms[(yield from self._branching.sifted(forms, [tests], lost, taken))])
                limits.check_working_memory(sum(part.nbytes for part in kept))
            terms = np.concatenate(kept)
        return terms

    def _joined(self, starts: Array, last: Indices, widths: list[int]) -> Iterator[Dnf | None]:
        """Add terms to these forms. `last` is the place of each one's last term among those of its width."""
        for width in range(1, min(widths[-1], self._k - sum(widths)) + 1):
            shape = [*widths, width]
            first = last + (width == 1) if width == widths[-1] else np.zeros_like(last)
            for forms, added in extensions(starts, self._terms[width], first):
                if sum(shape) == self._k:
                    yield from self._branching.rules(forms, shape, self._target)
                else:
                    lost = self._branching.scales.positives - self._worth(sum(shape)) + 1
                    kept = yield from self._branching.sifted(forms, shape, lost, self._target())
                    yield from self._joined(forms[kept], added[kept], shape)
