"""Bounds on the least weight of errors: a rule, and a proof that every member errs at least so much."""

import math
from functools import partial

import numpy as np

from consistency.core.arrays import Array, blocks
from consistency.core.errors import require
from consistency.core.evidence import Json, amount, member
from consistency.core.sample import Sample
from consistency.core.weights import leading
from consistency.verifier.claims import Claim, span
from consistency.verifier.classes import ConceptClass
from consistency.verifier.hitting_sets import check_tree
from consistency.verifier.pieces import Pieces, rows_of

KEYS = ("lower", "upper")


def check_claim(claim: Json, evidence: Json, pieces: Pieces) -> Claim:
    spec, sample = pieces.concept_class(member(claim, "class", str)), pieces.sample
    lower = amount(claim["lower"], "the lower bound")
    upper = None if claim["upper"] is None else amount(claim["upper"], "the upper bound")
    check_lower_bound(spec, math.ceil(lower / sample.unit), evidence, pieces)
    if upper is not None:
        dropped = sample.amount(check_rule(spec, evidence, pieces))
        require(dropped == upper, "the upper bound is not what the rows to drop come to")
    what = "least weight" if sample.weights else "fewest rows"
    statement = f"The {what} to drop so that some {spec.name} fits is {span(lower, upper)}."
    return Claim("repair", spec.name, None, statement, lower, upper)


def check_rule(spec: ConceptClass, evidence: Json, pieces: Pieces) -> int:
    """The rule fits all but the rows to drop. Return what those cost."""
    dropped = member(evidence, "drop_rows", list)
    pieces.rule(spec, evidence.get("rule"), dropped)
    return int(pieces.sample.costs[rows_of(pieces.sample, dropped, "the rows to drop")].sum())


def check_lower_bound(spec: ConceptClass, bound: int, evidence: Json, pieces: Pieces) -> None:
    """Every member's errors cost at least `bound`.

    Lemma: the rows that a member gets wrong hit every conflict. In place of conflicts, the evidence may name
    an exhaustive search, which the class then runs.
    """

    def check() -> None:
        sample, budget = pieces.sample, pieces.budget
        apart = evidence.get("apart")
        certain, costs = pieces.once(
            "certain", [spec.name, apart], lambda: certain_errors(spec, sample, apart)
        )
        if bound <= certain:
            return
        require(bound - certain <= int(costs.sum()), "the lower bound is more than all the rows weigh")
        if evidence.get("search") is not None:
            rows = np.flatnonzero(costs)
            spec.check_bound(sample.take(rows), costs[rows], bound - certain, evidence, budget)
            return
        conflicts = []
        for conflict in member(evidence, "conflicts", list):
            budget.check()
            conflicts.append(pieces.refutation(spec, conflict, slot=id(conflict)))
        tree = member(evidence, "tree", list)
        row, rest = partial(_row, sample), bound - certain
        check_tree(tree, len(conflicts), conflicts.__getitem__, costs.tolist(), rest, row, budget)

    if bound:
        parts = (evidence.get(key) for key in ("apart", "search", "smaller", "conflicts", "tree"))
        pieces.once("lower bound", [spec.name, bound, *parts], check)


def _row(sample: Sample, listed: object) -> int:
    return int(rows_of(sample, [listed], "the tree's rows")[0])


def certain_errors(spec: ConceptClass, sample: Sample, apart: object = None) -> tuple[int, Array]:
    """The cost of the errors that every member makes, and what getting each row wrong costs beyond them.

    Lemma: equal rows get one label, so all but their heaviest label's weight is certain. A rule that is wrong
    on that label also loses its lead over the next, which goes to that label's first row.

    That is all with two labels, but a third may lose more. So the evidence may list rows whose equals are
    merged only within each label, where no error is taken as certain.
    """
    unfit, group = spec.unfit_rows(sample), _equal_rows(sample)
    is_apart = np.isin(group, group[rows_of(sample, apart or [], "the rows kept apart")])
    group = group * sample.label_count + np.where(is_apart, sample.y, 0)
    rows = np.flatnonzero(~unfit)
    heads, most, second = leading(group[rows], sample.y[rows], sample.costs[rows])
    costs = np.zeros(len(sample), sample.costs.dtype)
    costs[rows[heads]] = most - second
    return int(sample.costs.sum() - most.sum()), costs


def _equal_rows(sample: Sample) -> np.ndarray:
    """For each row, an equal one. The search finds these in the same way, so they are compared here."""
    group = sample.first_equal
    repeats = np.flatnonzero(group != np.arange(len(sample)))
    for block in blocks(len(repeats), len(sample.columns)):
        these, those = sample.take(repeats[block]), sample.take(group[repeats[block]])
        same = np.array_equal(these.cells, those.cells, equal_nan=True) and these.exact == those.exact
        require(same, "two rows that were taken for equal differ")
    return group
