"""The two kinds of evidence that every claim is made of: a rule, and a refutation."""

import numpy as np

from consistency.classes.base import ConceptClass
from consistency.core.arrays import Indices
from consistency.core.budget import Budget
from consistency.core.errors import require
from consistency.core.evidence import Json, Refutation, indices, typed
from consistency.core.rule_json import load_rule
from consistency.core.rules import Rule, mistakes
from consistency.core.sample import Sample


def rows_of(sample: Sample, listed: object, what: str) -> Indices:
    """Certificates name rows by their positions in the source; return their positions in the sample."""
    ids = indices(listed, int(sample.row_ids[-1]) + 1, what)
    rows = np.searchsorted(sample.row_ids, ids)
    require((sample.row_ids[rows] == ids).all(), f"{what} include one that was left out of the table")
    require(len(set(ids.tolist())) == len(ids), f"{what} include one twice")
    return rows


def check_rule(spec: ConceptClass, sample: Sample, source: object, dropped: Indices | None = None) -> Rule:
    """The rule is a member of the class, and fits every row but the dropped ones."""
    rule = load_rule(source, sample.columns)
    require(spec.contains(rule, sample), f"the rule is not a member of {spec.name}")
    wrong = mistakes(rule, sample, sample.y)
    if dropped is not None:
        wrong[dropped] = False
    if wrong.any():
        require(
            False, "the rule is wrong on {} {}".format(*sample.place(int(sample.row_ids[wrong.argmax()])))
        )
    return rule


def dump_refutation(found: Refutation, sample: Sample) -> Json:
    return {"rows": sample.row_ids[found.rows].tolist()} | found.evidence


def check_refutation(spec: ConceptClass, sample: Sample, source: object, budget: Budget) -> Indices:
    """Lemma: what fits the table fits any of its rows. Return the rows that nothing fits."""
    evidence = typed(source, dict, "the refutation")
    rows = rows_of(sample, evidence.get("rows"), "the refutation's rows")
    require(len(rows), "a refutation needs rows")
    spec.check_refutation(sample.take(rows), evidence, budget)
    return rows
