"""The rows of a "no" as a table of their own, with a certificate about that table."""

import io
import os
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

import numpy as np

from consistency.answers import Answer, Minimum, Verdict
from consistency.answers.suspects import own_cells
from consistency.core.arrays import Indices
from consistency.core.budget import Budget
from consistency.core.certificate import SCAN, Certificate
from consistency.core.errors import InputError
from consistency.core.evidence import Json
from consistency.core.files import PathLike
from consistency.core.limits import ANY_SIZE
from consistency.core.sample import Sample
from consistency.families import FAMILIES
from consistency.questions.certifying import Proposal, Proposals, certified
from consistency.questions.deciding import decide
from consistency.render.rows import positions
from consistency.tables import write_csv
from consistency.tables.formats import Layout
from consistency.tables.given import Given
from consistency.tables.options import parse
from consistency.tables.reading import with_own_cells

A = TypeVar("A", bound=Answer)
_LEAST_SECONDS = 2.0  # past the time limit, since a verdict without its certificate is half lost
_OF_THE_FILE = ("header", "delimiter", "encoding", "sheet", "format", "skip", "table")
_OF_THE_RULE = ("rule", "drop_rows")


def on_witness(answer: A, budget: Budget) -> A:
    """The answer's "no" or lower bound, with a `sample` and a certificate for only the rows that it needs.

    If those rows cannot be saved so that they read the same, the answer has no certificate.
    """
    sample, certificate = answer.sample, answer.certificate
    if sample is None or certificate is None or not _has_witness(answer):
        return answer
    budget, is_exact = budget.extended(_LEAST_SECONDS), "max_errors" not in certificate.claim
    rows = (
        positions(sample, certificate.evidence["refutation"]["rows"]) if is_exact else np.arange(len(sample))
    )
    rows = np.union1d(rows, _other_labels(sample, rows))
    with suppress(InputError):
        content, table = _saved(sample, rows, is_exact, budget)
        evidence = {key: part for key, part in certificate.evidence.items() if key not in _OF_THE_RULE}
        if is_exact:
            places = np.searchsorted(sample.row_ids[rows], evidence["refutation"]["rows"])
            evidence["refutation"] = evidence["refutation"] | {"rows": places.tolist()}
        found = _verified(answer, table, evidence, budget)
        if found.certificate is None and is_exact:  # An encoding depends on the values that the table has.
            again = decide(table, FAMILIES[_refuted_class(answer)], budget).certificate
            found = _verified(answer, table, again.evidence if again else {}, budget)
        if found.certificate is not None:
            data = found.certificate.data | {"witness": True}
            return replace(
                found,
                certificate=Certificate(found.certificate.claim, data, found.certificate.evidence),
                witness_csv=content,
            )
    return replace(answer, certificate=None)


def with_witness(
    ask: Callable[..., A], answers: Callable[[Sample, Budget], Iterator[A]], witness: PathLike | bool
) -> A:
    """Ask for these answers. For a `witness`, each one's certificate is about the rows that it needs."""
    if not witness:
        return ask(answers)

    def witnessed(sample: Sample, budget: Budget) -> Iterator[A]:
        done: dict[str, A] = {}
        for answer in answers(sample, budget):
            if _has_witness(answer) and _refuted_class(answer) not in done:
                done = {_refuted_class(answer): on_witness(answer, budget)}
            for own in (own for own in done.values() if own.witness_csv):
                certificate = with_rule_inside(
                    own.certificate, answer.certificate if answer.hypothesis else None
                )
                answer = replace(answer, certificate=certificate, witness_csv=own.witness_csv)
            yield answer

    answer = ask(witnessed, read=with_own_cells)
    if witness is not True:
        answer.save_witness(witness)
    return answer


def with_rule_inside(bound: Certificate | None, rule: Certificate | None) -> Certificate | None:
    """A lower bound's certificate, with that of a rule for the whole table inside it, for `predict`."""
    if bound is None or rule is None:
        return bound or rule
    record = {"claim": rule.claim, "data": rule.data, "evidence": rule.evidence}
    return Certificate(bound.claim, bound.data, bound.evidence | {SCAN: record})


def _has_witness(answer: Answer) -> bool:
    return answer.verdict is Verdict.INCONSISTENT or bool(isinstance(answer, Minimum) and answer.lower)


def _refuted_class(answer: Answer) -> str:
    if not isinstance(answer, Minimum):
        return answer.concept_class
    return f"{ANY_SIZE if answer.lower is None else answer.lower - 1}-{answer.concept_class}"


def _other_labels(sample: Sample, rows: Indices) -> Indices:
    """A row for each label that these lack, since the recorded flags may name any."""
    codes = sample.y if sample.origin.label_codes is None else sample.origin.label_codes[sample.row_ids]
    labels, first = np.unique(codes, return_index=True)
    return first[~np.isin(labels, codes[rows])]


def _saved(sample: Sample, rows: Indices, is_exact: bool, budget: Budget) -> tuple[bytes, Sample]:
    """The rows as CSV, and as the verifier will read that."""
    header, cells = own_cells(sample, rows)
    if not is_exact and sample.origin.own_cells and len(sample) <= sample.row_ids[-1]:
        # Such evidence names rows in many places, so those that were left out keep the others' positions.
        cells = sample.origin.own_cells(np.arange(sample.row_ids[-1] + 1))
    write_csv(text := io.StringIO(), header, cells)
    content = text.getvalue().encode(errors="backslashreplace")
    flags = {name: flag for name, flag in sample.origin.options.items() if name not in _OF_THE_FILE}
    used = {sample.labels.name, *(column.name for column in sample.columns)}
    weight = None if is_exact else flags.get("weight")
    flags |= {"label": sample.labels.name, "columns": [], "weight": weight, "header": True}
    flags |= {"ignore": [name for name in header if name not in used and name != weight]}
    flags |= {"class_weight": []} if is_exact else {}
    layout = Layout("csv", delimiter=",", header=True, width=len(header))._asdict()
    with tempfile.TemporaryDirectory() as folder:
        with open(path := os.path.join(folder, "witness.csv"), "wb") as file:
            file.write(content)
        table = Given(path, None, parse({"recorded": flags, "budget": budget})).recorded(
            layout, sample.columns
        )
    return content, replace(table, origin=replace(table.origin, source=sample.origin.source))


def _verified(answer: A, table: Sample, evidence: Json, budget: Budget) -> A:
    claim: Json = {"verdict": Verdict.INCONSISTENT}
    question, name = "check", answer.concept_class
    if isinstance(answer, Minimum):
        question, name = "minimize", f"0-{name}"
        claim = {"verdict": Verdict.INCONSISTENT if answer.lower is None else Verdict.UNKNOWN}
        claim |= {"lower": answer.lower, "upper": None}
        claim |= {} if answer.max_errors is None else {"max_errors": answer.max_errors}

    def propose(_: A) -> Proposals:
        yield Proposal(claim, evidence)

    blank = type(answer)(concept_class=answer.concept_class)
    return deque(certified(question, blank, FAMILIES[name], table, budget, propose))[-1]
