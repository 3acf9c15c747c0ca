"""A verified certificate's refutations as DIMACS and text LRAT, for an outside checker. No solver is used."""

import os
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import numpy as np

from consistency.core.arrays import Array
from consistency.core.budget import Budget
from consistency.core.certificate import Certificate
from consistency.core.errors import InputError, counted, printable
from consistency.core.evidence import Json, Proof, member
from consistency.core.files import PathLike
from consistency.core.limits import ANY_SIZE
from consistency.core.sample import Sample
from consistency.core.weights import Amount
from consistency.questions.probing import probing_proof
from consistency.render.dimacs import lrat_lines, write_dimacs, write_lines
from consistency.verifier.claims.repair import certain_errors
from consistency.verifier.classes import CLASSES, ConceptClass
from consistency.verifier.lrat import check_proof
from consistency.verifier.pieces import rows_of


def write_proofs(
    certificate: Certificate, sample: Sample, directory: PathLike, keep: Iterable[PathLike] = ()
) -> str:
    """Write NAME.cnf and NAME.lrat for each refutation, and say what was written. `keep` are spared."""
    spec, refutations = _refutations(certificate, sample)
    proved = {}
    for name, found in refutations.items():
        rows = sample.take(rows_of(sample, found["rows"], "the refutation's rows"))
        if (cnf := spec.formula(rows, found, Budget())) is not None:
            proved[name] = found["rows"], cnf, _proof(found, cnf)
    left = [found["kind"] for name, found in refutations.items() if name not in proved]
    if not proved:
        return f"Nothing was exported: {_why_not(left)}."
    folder = Path(directory)
    paths = [folder / f"{name}.{suffix}" for name in proved for suffix in ("cnf", "lrat")]
    for kept in filter(os.path.exists, keep):
        if clash := next((path for path in paths if os.path.exists(path) and path.samefile(kept)), None):
            raise InputError(f"{clash} is this command's input. Export to another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}. Choose another.") from None
    for name, (row_ids, cnf, proof) in proved.items():
        comments = [
            f"If this is unsatisfiable, no {spec.name} fits the table with digest {sample.digest}.",
            f"Rebuilt from the data rows, counted from 0: {' '.join(map(str, row_ids))}",
        ]
        write_dimacs(folder / f"{name}.cnf", comments, int(np.abs(cnf).max(initial=0)), cnf)
        write_lines(folder / f"{name}.lrat", lrat_lines(cnf, proof))
    first, second = (printable(str(path)) for path in paths[:2])
    more = f", and {counted(len(proved) - 1, 'more such pair')}" if len(proved) > 1 else ""
    rest = f" Left out: {counted(len(left), 'conflict')} with no SAT proof." if left else ""
    return f"Wrote {first} and its proof {second}{more}.{rest}"


def _proof(refutation: Json, cnf: Array) -> Proof:
    if refutation["kind"] in ("sat", "list-sat"):
        return member(refutation, "proof", Proof)
    check_proof(cnf, proof := probing_proof(cnf), Budget())
    return proof


def _why_not(kinds: list[str]) -> str:
    if set(kinds) & {"weights", "heavy-terms"}:
        return (
            "this refutation weighs the rows. Like the pigeonhole principle, such a counting argument has no "
            "short LRAT proof, so only `verify` checks it"
        )
    how = "its rows refute the class directly" if kinds else "its claim is checked on the table"
    return f"this certificate needs no SAT proof, since {how}"


def _refutations(certificate: Certificate, sample: Sample) -> tuple[ConceptClass, dict[str, Json]]:
    """The refutations that the claim rests on. Any others in the file were never verified."""
    claim, evidence = certificate.claim, certificate.evidence
    bound: Amount | None  # on the cost of the errors, if the claim has one
    if claim["question"] == "minimize":
        k = ANY_SIZE if claim["lower"] is None else claim["lower"] - 1
        spec, refuted = CLASSES[f"{max(0, k)}-{CLASSES.family(claim['class'])}"], k >= 0
        bound = (
            Fraction(claim["max_errors"]) // sample.unit + 1 if refuted and "max_errors" in claim else None
        )
    else:
        spec, refuted = CLASSES[claim["class"]], claim.get("verdict") == "inconsistent"
        bound = Fraction(claim["lower"]) / sample.unit if claim["question"] == "repair" else None
    if bound is None:
        return spec, {"refutation": evidence["refutation"]} if refuted else {}
    if bound <= certain_errors(spec, sample, evidence.get("apart"))[0] or evidence.get("search") is not None:
        return spec, {}
    return spec, {f"conflict-{i}": conflict for i, conflict in enumerate(evidence["conflicts"])}
