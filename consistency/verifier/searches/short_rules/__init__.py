"""Every DNF of at most k tests, by induction on k.

Lemma: let no rule of k − j tests err by less than E, and let a rule of k tests err by less than B ≤ E.
Without any j of its tests it errs by at least E − B + 1 more. So whole terms with j tests accept at least
that much in positives, and j tests from within one term reject at least that much in negatives. Whole terms
also accept less than B in negatives. The rule needs all its tests, so no term has two on one scale, and no
two terms are a single test on the same one.

A form lists a rule's scales: the terms by falling width, and each term's scales in rising order. Forms are
built up test by test and term by term, and one is dropped only if the kernel finds that no rule of that form
meets the lemma. Each complete form is then searched in full.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array, Bools, Indices
from consistency.core.budget import Budget
from consistency.core.errors import require
from consistency.core.kernels import CORES, Loader, side_by_side
from consistency.core.sample import Sample
from consistency.core.scales import NO_SET, Layout, Scales, extensions
from consistency.core.weights import sums_by_group

KERNEL = "consistency.verifier.searches.short_rules.kernel"
_SIFTING_NODES = 250  # An incomplete form that takes more is kept, which is always sound.
_SLICE_WORDS = 60_000_000  # the work between two looks at the clock
_NODE_WORDS = 200  # a node's fixed part of that work
_WORD_WORK = 5e-10
_LEAST_SHARED_FORMS = 200
_PADDING = [0] * 32  # so that two cores do not write to one cache line
_CHEAPER = "some rule errs less than the lower bound"


def check_bounds(rows: Sample, costs: Array, bounds: Sequence[int], budget: Budget) -> None:
    """For each k, no DNF of k tests errs by less than `bounds[k]`."""
    require(len(bounds) <= limits.SEARCHED_TESTS + 1, "there are too many tests to search")
    require(all(a >= b for a, b in pairwise(bounds)), "a bound for fewer tests is lower")
    require(min(costs[rows.y].sum(), costs[~rows.y].sum()) >= bounds[0], _CHEAPER)
    if len(bounds) > 1:
        scales = Scales(rows, costs, budget)
        for k in range(1, len(bounds)):
            _Induction(scales, rows.y, costs, bounds[: k + 1], budget).check()


class _Induction:
    """One step: the last of the bounds holds, given the others."""

    def __init__(self, scales: Scales, y: Bools, costs: Array, bounds: Sequence[int], budget: Budget) -> None:
        self.scales, self.y, self.costs, self.budget = scales, y, costs, budget
        self.k, self.bound = len(bounds) - 1, bounds[-1]
        self.worth = [smaller - self.bound + 1 for smaller in reversed(bounds)]  # by the number of tests
        self.advance = Loader.of(KERNEL).module(budget).advance
        self.terms: dict[int, Array] = {}

    def check(self) -> None:
        for width in range(1, self.k + 1):
            self.terms[width] = terms = np.zeros((1, 0), np.int32)
            for tests in range(1, width + 1):
                singles, longer = (
                    np.arange(len(self.scales.all), dtype=np.int32)[:, None],
                    [np.zeros((0, tests), np.int32)],
                )
                taken = self.bound if tests == width else self.scales.negatives - self.worth[tests] + 1
                for forms, _ in extensions(terms, singles, terms.max(axis=1, initial=-1) + 1):
                    longer.append(forms[self.kept(forms, [tests], width, taken)])
                    limits.check_working_memory(sum(part.nbytes for part in longer))
                self.terms[width] = terms = np.concatenate(longer)
            self.add_terms(terms, np.arange(len(terms)), [width])

    def add_terms(self, starts: Array, last: Indices, widths: list[int]) -> None:
        """Go on from these forms. `last` is the position of each one's last term among those of its width."""
        for width in range(1, min(widths[-1], self.k - sum(widths)) + 1):
            first = last + (width == 1) if width == widths[-1] else np.zeros_like(last)
            for forms, added in extensions(starts, self.terms[width], first):
                kept = self.kept(forms, [*widths, width], sum(widths) + width, self.bound)
                self.add_terms(forms[kept], added[kept], [*widths, width])

    def kept(self, forms: Array, widths: list[int], whole: int, taken: int) -> Bools:
        """Which forms to go on from. Once their terms are whole they have `whole` tests.

        None that is complete is kept: those are searched in full here.
        """
        kept = np.zeros(len(forms), bool)
        if sum(widths) < self.k:
            lost = self.scales.positives - self.worth[whole] + 1
            caps = self.scales.limits(lost, taken, None, _SIFTING_NODES)
            for _ in self.leaves(forms, widths, self.scales.layout(NO_SET), caps, kept):
                pass
            return kept
        mains, caps = self.scales.mains(forms, len(widths)), self.scales.limits(None, None, self.bound, 0)
        for main in np.unique(mains).tolist():
            layout, own = self.scales.layout(main), forms[mains == main]
            for form, tests in self.leaves(own, widths, layout, caps, np.zeros(len(own), bool)):
                require(
                    self.errors(form, widths, [layout.unpacked(test) for test in tests], main) >= self.bound,
                    _CHEAPER,
                )
        return kept

    def leaves(
        self, forms: Array, widths: list[int], layout: Layout, caps: Array, kept: Bools
    ) -> Iterator[tuple[Array, Array]]:
        """Run the kernel.

        Yield each rule that is below the bound at the rounded costs, as its form and its tests.
        """
        k, size, cores = sum(widths), layout.words.shape[1], CORES if len(forms) >= _LEAST_SHARED_FORMS else 1
        depth = self.scales.depth(forms, layout, caps[-1])
        limits.check_working_memory(8 * cores * depth * k * size)
        given = np.ascontiguousarray(forms, np.int32), np.cumsum([0, *widths]), caps, kept, cores
        table = self.scales.table, self.scales.shares, layout.levels, layout.words, layout.starts, layout.main
        # For each core: its form, the size of its stack and the form's nodes so far; and that stack.
        places = [np.array([core - cores, 0, 0, *_PADDING]) for core in range(cores)]
        stacks = [
            (np.empty((depth * k, size), np.uint64), np.empty((depth * k, 2), np.int64)) for _ in places
        ]
        nodes = 1 + _SLICE_WORDS // (_NODE_WORDS + k * size)

        def advanced(core: int) -> bool:
            return self.advance(*given, nodes, *table, *layout.caches[core], places[core], *stacks[core])

        while active := [core for core in range(cores) if places[core][0] < len(forms)]:
            for core, has_leaf in zip(active, side_by_side(advanced, active), strict=True):
                form, height = places[core][:2]
                self.budget.check((form < len(forms) and not has_leaf) * _SLICE_WORDS * _WORD_WORK / cores)
                if has_leaf:
                    yield forms[form], stacks[core][0][height * k :][:k]

    def errors(self, form: Array, widths: list[int], accepts: list[Bools], main: int) -> int:
        """The exact errors of these tests, where each level of the main set chooses its terms."""
        levels = np.zeros(len(self.y), int) if main == NO_SET else self.scales.all[main].levels
        spans = [slice(*ends) for ends in pairwise(np.cumsum([0, *widths]))]
        terms = [np.all(accepts[span], axis=0) for span in spans]
        by_choice = []
        for choice in product(*((True, False) if main in form[span] else (True,) for span in spans)):
            accepted = np.any([term & is_in for term, is_in in zip(terms, choice, strict=True)], axis=0)
            by_choice.append(sums_by_group(levels, self.costs * (accepted != self.y), levels.max() + 1))
        return int(np.min(by_choice, axis=0).sum())
