"""Bounds on the rows to drop: a rule, and a tree of cases in which hitting all the conflicts is costly."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from consistency.core.arrays import blocks
from consistency.core.errors import require
from consistency.core.evidence import DUAL_SCALE, Json, indices, member
from consistency.core.sample import Sample
from consistency.verifier.claims import Claim, bounds_of, span
from consistency.verifier.classes import ConceptClass
from consistency.verifier.pieces import Pieces, rows_of

KEYS = ("lower", "upper")


def check_claim(claim: Json, evidence: Json, pieces: Pieces) -> Claim:
    spec, (lower, upper) = pieces.concept_class(member(claim, "class", str)), bounds_of(claim)
    require(lower >= 0, "the lower bound is negative")
    if lower:
        inputs = [spec.name, lower, evidence.get("conflicts"), evidence.get("tree")]
        pieces.once("lower bound", inputs, lambda: _check_lower_bound(spec, lower, evidence, pieces))
    if upper is not None:
        dropped = member(evidence, "drop_rows", list)
        require(len(dropped) == upper, "the upper bound is not the number of rows to drop")
        pieces.rule(spec, evidence.get("rule"), dropped)
    statement = f"The fewest rows to drop so that some {spec.name} fits is {span(lower, upper)}."
    return Claim("repair", spec.name, None, statement, lower, upper)


def certain_errors(spec: ConceptClass, sample: Sample) -> tuple[int, list[int]]:
    """The errors that every member makes, and what getting each row wrong costs beyond them.

    Lemma: p positive and n negative equal rows cost at least min(p, n), and |p − n| more if the rule is
    wrong on the majority. That extra weight goes to the majority's first row.
    """
    unfit, group, size = spec.unfit_rows(sample), _equal_rows(sample), len(sample)
    p, n = (np.bincount(group[side & ~unfit], minlength=size) for side in (sample.y, ~sample.y))
    majority = np.flatnonzero(sample.y == (p > n)[group])
    groups, first = np.unique(group[majority], return_index=True)
    weights = np.zeros(size, np.intp)
    weights[majority[first]] = np.abs(p - n)[groups]
    return int(np.minimum(p, n).sum() + unfit.sum()), weights.tolist()


def _equal_rows(sample: Sample) -> np.ndarray:
    """For each row, an equal one. The search finds these in the same way, so they are compared here."""
    group = sample.first_equal
    repeats = np.flatnonzero(group != np.arange(len(sample)))
    for block in blocks(len(repeats), len(sample.columns)):
        these, those = sample.take(repeats[block]), sample.take(group[repeats[block]])
        same = np.array_equal(these.cells, those.cells, equal_nan=True) and these.exact == those.exact
        require(same, "two rows that were taken for equal differ")
    return group


def _check_lower_bound(spec: ConceptClass, lower: int, evidence: Json, pieces: Pieces) -> None:
    """Lemma: the rows that a member gets wrong hit every conflict, and fall under one leaf of the tree.

    The tree is in preorder: a branch names a row, and is followed by the case "dropped", then "kept".
    """
    certain, weights = pieces.once("certain", [spec.name], lambda: certain_errors(spec, pieces.sample))
    if lower <= certain:
        return
    conflicts = []
    for conflict in member(evidence, "conflicts", list):
        pieces.budget.check()
        conflicts.append(pieces.refutation(spec, conflict, slot=id(conflict)))
    fixed: dict[int, bool] = {}  # the path from the root, in order: each row, and whether it is dropped
    complete = False
    for node in member(evidence, "tree", list):
        pieces.budget.check()
        require(not complete, "the tree has nodes after its end")
        if not isinstance(node, dict):
            row = int(rows_of(pieces.sample, [node], "the tree's rows")[0])
            require(row not in fixed, "the tree branches twice on one row")
            fixed[row] = True
            continue
        used = [conflicts[c] for c in indices(node.get("conflicts"), len(conflicts), "conflicts")]
        duals = indices(node.get("duals"), 1 << 62, "duals").tolist()
        require(len(used) == len(duals), "a leaf needs one dual per conflict")
        enough = _leaf_bound(used, duals, weights, fixed) > (lower - certain - 1) * DUAL_SCALE
        require(enough, "the conflicts do not force that many rows to be dropped")
        while fixed and not fixed[next(reversed(fixed))]:
            fixed.popitem()
        complete = not fixed
        if fixed:
            fixed[next(reversed(fixed))] = False
    require(complete, "the tree leaves out a case")


def _leaf_bound(
    conflicts: Sequence[list[int]], duals: Sequence[int], weights: Sequence[int], fixed: Mapping[int, bool]
) -> int:
    """DUAL_SCALE times a bound on the weight of any set that hits the conflicts and agrees with `fixed`.

    Lemma: for duals y ≥ 0, a hitting set x has Σ w·x ≥ Σ y + Σ (w − load)·x, where a row's load sums
    the duals of its conflicts. Each row that is not fixed takes the x that makes its part least.
    """
    load: Counter[int] = Counter()
    for rows, dual in zip(conflicts, duals, strict=True):
        for row in rows:
            load[row] += dual
    dropped = sum(weights[row] * DUAL_SCALE - load[row] for row in fixed if fixed[row])
    free = sum(min(0, weights[row] * DUAL_SCALE - load[row]) for row in load if row not in fixed)
    return sum(duals) + dropped + free
