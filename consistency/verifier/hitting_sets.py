"""A lower bound on the cost of hitting some sets: a tree of cases, with a dual solution at each leaf."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache

from consistency.core.budget import Budget
from consistency.core.errors import require
from consistency.core.evidence import DUAL_SCALE, indices, member
from consistency.core.limits import WORKING_BYTES

_LONG_SET = 100  # the clock is read only for sets this long, since shorter ones take less time
_ELEMENT_BYTES, _SET_OVERHEAD = 40, 5  # in a list of Python integers; a cache entry costs as much as five
_CACHE_SHARE = 4  # a cache may take the working memory divided by this


def check_tree(
    tree: Sequence[object],
    count: int,
    elements_of: Callable[[int], Sequence[int]],
    costs: Sequence[int],
    bound: int,
    element: Callable[[object], int],
    budget: Budget,
) -> None:
    """Every hitting set costs at least `bound`. Lemma: each falls under one leaf of the tree.

    The tree is in preorder: a branch names an `element`, and is followed by the case "in", then "out".
    There are `count` sets. Each is listed only while it is used, since all together may fill the memory.
    """
    fixed: dict[int, bool] = {}  # the path from the root, in order: each element, and whether it is in
    complete = False
    for node in tree:
        budget.check()
        require(not complete, "the tree has nodes after its end")
        if not isinstance(node, dict):
            require((branch := element(node)) not in fixed, "the tree branches twice in one way")
            fixed[branch] = True
            continue
        used = indices(node.get("conflicts"), count, "conflicts").tolist()
        duals = member(node, "duals", list)
        require(
            all(type(dual) is int and dual >= 0 for dual in duals), "duals must be whole numbers from 0 up"
        )
        require(len(used) == len(duals), "a leaf needs one dual per conflict")
        enough = _leaf_bound(map(elements_of, used), duals, costs, fixed, budget) > (bound - 1) * DUAL_SCALE
        require(enough, "the conflicts do not force so high a bound")
        while fixed and not fixed[next(reversed(fixed))]:
            fixed.popitem()
        complete = not fixed
        if fixed:
            fixed[next(reversed(fixed))] = False
    require(complete, "the tree leaves out a case")


def remembered(elements_of: Callable[[int], list[int]], longest: int) -> Callable[[int], list[int]]:
    """The same function with a cache. Leaves share most of their sets, so it keeps as many as have room."""
    return lru_cache(WORKING_BYTES // (_CACHE_SHARE * _ELEMENT_BYTES * (longest + _SET_OVERHEAD)))(
        elements_of
    )


def _leaf_bound(
    sets: Iterable[Sequence[int]],
    duals: Sequence[int],
    costs: Sequence[int],
    fixed: Mapping[int, bool],
    budget: Budget,
) -> int:
    """DUAL_SCALE times a bound on the cost of any hitting set that agrees with `fixed`.

    Lemma: for duals y ≥ 0, a hitting set x has Σ cost·x ≥ Σ y + Σ (cost − load)·x, where an element's load
    sums the duals of its sets. Each element that is not fixed takes the x that makes its part least.
    """
    load: Counter[int] = Counter()
    for count, (elements, dual) in enumerate(zip(sets, duals, strict=True), 1):
        if len(elements) > _LONG_SET or not count % _LONG_SET:
            budget.check(0)
        for e in elements:
            load[e] += dual
    taken = sum(costs[e] * DUAL_SCALE - load[e] for e in fixed if fixed[e])
    free = sum(min(0, costs[e] * DUAL_SCALE - load[e]) for e in load if e not in fixed)
    return sum(duals) + taken + free
