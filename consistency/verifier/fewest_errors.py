"""A lower bound on the rows to drop: conflicts, and a tree of cases in which hitting them all is costly."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from consistency.classes.base import ConceptClass
from consistency.core.arrays import Indices
from consistency.core.budget import Budget
from consistency.core.errors import require
from consistency.core.evidence import Json, indices, member
from consistency.core.sample import Sample
from consistency.verifier.parts import check_refutation, rows_of

SCALE = 1 << 20  # duals are whole multiples of 1 / SCALE


def merged(spec: ConceptClass, sample: Sample) -> tuple[int, Indices]:
    """The errors that every member makes, and what getting each row wrong costs beyond them.

    Lemma: p positive and n negative equal rows cost at least min(p, n), and |p − n| more if the rule is
    wrong on the majority. That extra weight goes to the majority's first row.
    """
    unfit, group, size = spec.unfit_rows(sample), sample.first_equal, len(sample)
    p, n = (np.bincount(group[side & ~unfit], minlength=size) for side in (sample.y, ~sample.y))
    majority = np.flatnonzero(sample.y == (p > n)[group])
    groups, first = np.unique(group[majority], return_index=True)
    weights = np.zeros(size, np.intp)
    weights[majority[first]] = np.abs(p - n)[groups]
    return int(np.minimum(p, n).sum() + unfit.sum()), weights


def leaf_bound(
    conflicts: Iterable[Sequence[int]],
    duals: Iterable[int],
    weights: Sequence[int],
    fixed: Mapping[int, bool],
) -> int:
    """SCALE times a bound on the weight of any set that hits the conflicts; `fixed` rows are in it or not.

    Lemma: for duals y ≥ 0, a hitting set x has Σ w·x ≥ Σ y + Σ (w − load)·x, where a row's load sums
    the duals of its conflicts. Each row that is not fixed takes the x that makes its part least.
    """
    load: Counter[int] = Counter()
    total = 0
    for rows, dual in zip(conflicts, duals, strict=True):
        total += dual
        for row in rows:
            load[row] += dual
    total += sum(weights[row] * SCALE - load[row] for row, dropped in fixed.items() if dropped)
    return total + sum(min(0, weights[row] * SCALE - part) for row, part in load.items() if row not in fixed)


Checked = dict[int, tuple[object, list[int]]]


def check_lower_bound(
    spec: ConceptClass,
    sample: Sample,
    lower: int,
    evidence: Json,
    budget: Budget,
    checked: Checked | None = None,
) -> None:
    """Lemma: the rows that a member gets wrong hit every conflict, and fall under one leaf of the tree.

    The tree is in preorder: a branch names a row, and is followed by the case "dropped", then "kept".
    For one bound after another on the same sample, pass `checked` to check each conflict only once.
    """
    certain, weights = merged(spec, sample)
    if lower <= certain:
        return
    conflicts, checked = [], {} if checked is None else checked
    for conflict in member(evidence, "conflicts", list):
        budget.check()
        if id(conflict) not in checked:  # holding the object keeps its id its own
            checked[id(conflict)] = conflict, check_refutation(spec, sample, conflict, budget).tolist()
        conflicts.append(checked[id(conflict)][1])
    costs = weights.tolist()
    fixed: dict[int, bool] = {}  # the path from the root, in order
    complete = False
    for node in member(evidence, "tree", list):
        budget.check()
        require(not complete, "the tree has nodes after its end")
        if not isinstance(node, dict):
            row = int(rows_of(sample, [node], "the tree's rows")[0])
            require(row not in fixed, "the tree branches twice on one row")
            fixed[row] = True
            continue
        used, duals = (
            indices(node.get("conflicts"), len(conflicts), "conflicts"),
            indices(node.get("duals"), 1 << 62, "duals"),
        )
        require(len(used) == len(duals), "a leaf needs one dual per conflict")
        bound = leaf_bound([conflicts[c] for c in used], duals.tolist(), costs, fixed)
        require(
            bound > (lower - certain - 1) * SCALE, "the conflicts do not force that many rows to be dropped"
        )
        while fixed and not fixed[next(reversed(fixed))]:
            fixed.popitem()
        complete = not fixed
        if fixed:
            fixed[next(reversed(fixed))] = False
    require(complete, "the tree leaves out a case")
