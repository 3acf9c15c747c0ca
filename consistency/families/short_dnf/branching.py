"""Running the kernel over many forms, on both cores and a slice at a time."""

from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import chain, pairwise, product
from typing import Any

import numpy as np

from consistency.core.arrays import Array, Bools
from consistency.core.budget import Budget
from consistency.core.kernels import CORES, side_by_side
from consistency.core.rules import Dnf, Term
from consistency.core.sample import Sample
from consistency.core.scales import NO_SET, Layout, Scales
from consistency.core.weights import sums_by_group
from consistency.search.bins import Bins
from consistency.solvers import work

_SIFTING_NODES = 150  # A part of a rule that takes more to rule out is kept.
_SLICE_WORDS, _NODE_WORDS = 30_000_000, 200  # the work of a turn, and the fixed part of a node's
_WORD_WORK = 5e-10
_LEAST_SHARED_FORMS = 200  # Fewer are not worth a second thread.


class _Worker:
    """One core's forms, with the state in which the kernel left their search."""

    def __init__(self, forms: Array, widths: Sequence[int], layout: Layout, core: int, depth: int) -> None:
        self.forms, self.layout = np.ascontiguousarray(forms, np.int32), layout
        self.ends = np.cumsum([0, *widths])
        k, size = sum(widths), layout.words.shape[1]
        self.survives, self.leaf = np.zeros(len(forms), bool), np.empty((k, size), np.uint64)
        self._place = np.array([0, -1, 0, 0])
        tests, frames = np.empty((k, 5), np.int64), np.empty((depth, 5), np.int64)
        masks, steps, saved = (np.empty((rows, size), np.uint64) for rows in (2 * k, k, 2 * depth))
        stack = tests, masks, steps, frames, saved
        self.state = *layout.caches[core], self.survives, self._place, *stack, self.leaf

    @property
    def has_ended(self) -> bool:
        return bool(self._place[0] == len(self.forms))

    @property
    def leaf_form(self) -> Array:
        return self.forms[self._place[-1]]


class Branching:
    """Searches forms. Each is a row of scales: those of the first term, then of the second, and so on."""

    def __init__(self, kernel: Any, sample: Sample, costs: Array, budget: Budget) -> None:
        self._kernel, self._y, self._costs, self._budget = kernel, sample.y, costs, budget
        self.scales, self._bins = Scales(sample, costs, budget), Bins(sample, budget)

    def sifted(
        self, forms: Array, widths: Sequence[int], lost: int, taken: int
    ) -> Generator[None, None, Bools]:
        """Which forms may have a rule that loses less than `lost` in positives and takes below `taken`."""
        limits = self.scales.limits(lost, taken, None, _SIFTING_NODES)
        workers = self._workers(forms, widths, self.scales.layout(NO_SET), _SIFTING_NODES)
        for _ in self._turns(workers, lambda: limits):
            yield None
        survives = np.empty(len(forms), bool)
        for core, worker in enumerate(workers):
            survives[core :: len(workers)] = worker.survives
        return survives

    def rules(self, forms: Array, widths: Sequence[int], target: Callable[[], int]) -> Iterator[Dnf | None]:
        """Yield rules of these forms until none errs by less than the target, which may fall meanwhile."""
        mains = self.scales.mains(forms, len(widths))
        for main in np.unique(mains).tolist():
            workers = self._workers(forms[mains == main], widths, self.scales.layout(main))
            for worker in self._turns(workers, lambda: self.scales.limits(None, None, target(), 0)):
                yield self._rule(worker) if worker else None

    def _workers(self, forms: Array, widths: Sequence[int], layout: Layout, nodes: int = 0) -> list[_Worker]:
        cores = CORES if len(forms) >= _LEAST_SHARED_FORMS else 1
        depth = self.scales.depth(forms, layout, nodes)
        return [_Worker(forms[core::cores], widths, layout, core, depth) for core in range(cores)]

    def _turns(self, workers: list[_Worker], limits: Callable[[], Array]) -> Iterator[_Worker | None]:
        """Yield each worker that stands at a leaf, and None after each turn."""
        nodes, layout = 1 + _SLICE_WORDS // (_NODE_WORDS + workers[0].leaf.size), workers[0].layout
        table = self.scales.table, self.scales.shares, layout.levels, layout.words, layout.starts, layout.main

        def advanced(worker: _Worker) -> bool:
            return self._kernel.advance(worker.forms, worker.ends, limits(), nodes, *table, *worker.state)

        while active := [worker for worker in workers if not worker.has_ended]:
            leaves = side_by_side(advanced, active)
            is_whole = not any(leaves) and not all(worker.has_ended for worker in active)
            self._budget.check(work.STEP + is_whole * _SLICE_WORDS * _WORD_WORK)
            yield from (worker for worker, has_leaf in zip(active, leaves, strict=True) if has_leaf)
            yield None

    def _rule(self, worker: _Worker) -> Dnf:
        """The rule at a leaf, in which each level of the main set takes its best terms at the true costs."""
        layout, form, y = worker.layout, worker.leaf_form, self._y
        accepts = [layout.unpacked(words) for words in worker.leaf]
        terms = [range(*ends) for ends in pairwise(worker.ends)]
        if len(on_main := np.flatnonzero(form == layout.main)):
            levels, errors = self.scales.all[layout.main].levels, []
            for choice in (choices := list(product((False, True), repeat=len(on_main)))):
                for s, is_in in zip(on_main, choice, strict=True):
                    accepts[s] = np.full(len(y), is_in)
                accepted = np.any([np.all([accepts[s] for s in term], axis=0) for term in terms], axis=0)
                errors.append(sums_by_group(levels, self._costs * (accepted != y), levels.max() + 1))
            for s, by_level in zip(on_main, np.array(choices)[np.argmin(errors, axis=0)].T, strict=True):
                accepts[s] = by_level[levels]
        kept = (term for term in terms if all(accepts[s].any() for s in term))
        return Dnf(tuple(tuple(chain(*(self._test(form[s], accepts[s]) for s in term))) for term in kept))

    def _test(self, scale: int, accepts: Bools) -> Term:
        j = self.scales.all[scale].column
        allowed = np.zeros(self._bins.starts[j + 1] - self._bins.starts[j], bool)
        allowed[self._bins.codes[j, accepts]] = True
        return self._bins.literals(j, allowed)
