"""Why some rows clash, in a sentence."""

import numpy as np

from consistency.classes import registry
from consistency.classes.base import CONTRADICTION, Dual
from consistency.core.arrays import Indices
from consistency.core.errors import counted, listing
from consistency.core.evidence import Json
from consistency.core.sample import Sample
from consistency.render.rows import named, positions


def _labelled(sample: Sample, rows: Indices) -> str:
    labels = dict.fromkeys(str(sample.label_of(row)) for row in rows.tolist())
    return f"{named(sample, rows)} ({listing(labels, 3)})"


def why(sample: Sample, concept_class: str, refutation: Json) -> str:
    sentence = _sentence(sample, concept_class, refutation)
    return sentence[0].upper() + sentence[1:]


def _sentence(sample: Sample, concept_class: str, refutation: Json) -> str:
    rows, kind = positions(sample, refutation["rows"]), refutation["kind"]
    if kind == CONTRADICTION:
        return f"{named(sample, rows)} have the same cells but different labels."
    spec = registry.concept_class(concept_class)
    dual = isinstance(spec, Dual)
    k = getattr(spec.primal if isinstance(spec, Dual) else spec, "k", 1)
    own, other = rows[sample.y[rows] != dual], rows[sample.y[rows] == dual]
    these, those = _labelled(sample, own), _labelled(sample, other)
    part, takes, take = ("clause", "rejects", "reject") if dual else ("term", "accepts", "accept")
    tests, every_row = counted(k, "test"), named(sample, rows)
    match kind:
        case "multipliers":
            return _averages(sample, rows, refutation["multipliers"], concept_class == "halfspace")
        case "tightest-term" if concept_class == "box":
            return f"{those} lies inside the tightest box around {these}."
        case "tightest-term":
            monotone = "monotone " * concept_class.startswith("monotone")
            rule = f"every {'OR' if dual else 'AND'} of {monotone}tests"
            return (
                f"{rule} that {takes} {these} also {takes} {those}."
                if len(own)
                else f"{rule} {takes} {those}."
            )
        case "no-narrow-term":
            some = "one of " * (len(other) > 1)
            return f"every {part} of at most {tests} that {takes} {these} also {takes} {some}{those}."
        case "no-first-step":
            return (
                f"no step can come first: any term of at most {tests} that takes one of {every_row} "
                "takes both labels."
            )
        case "odd-cycle":
            return (
                f"in {every_row} each column takes each value an even number of times, and so would a "
                "parity; the labels do not."
            )
        case "weights":
            return (
                f"{these} can be weighted so that any {part} that {takes} 1/{k} of their weight also {takes} "
                f"one of {those}."
            )
        case "incompatible" if not len(other):
            return f"it takes a {part} to {take} {these}."
        case "incompatible":
            return (
                f"no two of {these} can share a {part}, since it would also {take} one of {those}. "
                f"So they need {len(own)} {part}s."
            )
    steps = counted(int(np.count_nonzero(refutation["proof"].literals == 0)), "step")
    return (
        f"however {these} are shared among {counted(k, part)}, some {part} also {takes} one of {those}. "
        f"A SAT proof of {steps} shows it."
    )


def _averages(sample: Sample, rows: Indices, multipliers: list[str], affine: bool) -> str:
    few, many = sorted([rows[sample.y[rows]], rows[~sample.y[rows]]], key=len)
    these, those = _labelled(sample, few), _labelled(sample, many)
    if not affine:
        if len(rows) == 1:
            return f"{those} is all zeros, so it lies on every halfspace through the origin."
        total = f"a positive mix of {these}" if len(few) else "zero"
        return f"some positive multiples of {those} add up to {total}."
    if len(rows) == 3:
        return f"{these} lies {'midway ' * (multipliers.count('0x1') == 2)}between {those}."
    if len(few) == 1:
        return f"{these} is a weighted average of {those}."
    return f"a weighted average of {these} equals a weighted average of {those}."
