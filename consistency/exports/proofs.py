"""A verified certificate's SAT proofs as DIMACS and text LRAT, for an outside checker. No solver is used."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from consistency.classes import registry
from consistency.classes.base import ConceptClass, Dual
from consistency.classes.term_dnf import TermDnf
from consistency.core.arrays import Array
from consistency.core.budget import Budget
from consistency.core.certificate import Certificate
from consistency.core.errors import InputError, printable
from consistency.core.evidence import Json, Proof
from consistency.core.files import PathLike
from consistency.core.sample import Sample
from consistency.exports.dimacs import lists, write_dimacs, write_lines
from consistency.verifier.fewest_errors import merged
from consistency.verifier.parts import rows_of


def write_proofs(
    certificate: Certificate, sample: Sample, directory: PathLike, keep: Iterable[PathLike] = ()
) -> str:
    """Write NAME.cnf and NAME.lrat for each SAT proof, and say what was written. `keep` are spared."""
    spec, refutations = _refutations(certificate, sample)
    proved = {name: found for name, found in refutations.items() if found["kind"] == "sat"}
    primal = spec.primal if isinstance(spec, Dual) else spec
    if not proved or not isinstance(primal, TermDnf):
        how = "its rows refute the class directly" if refutations else "its claim is checked on the table"
        return f"Nothing was exported: this certificate needs no SAT proof, since {how}."
    folder = Path(directory)
    paths = [folder / f"{name}.{suffix}" for name in proved for suffix in ("cnf", "lrat")]
    for kept in filter(os.path.exists, keep):
        if clash := next((path for path in paths if os.path.exists(path) and path.samefile(kept)), None):
            raise InputError(f"{clash} is this command's input. Export to another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}. Choose another.") from None
    for name, found in proved.items():
        rows = sample.take(rows_of(sample, found["rows"], "the refutation's rows"))
        cnf = primal.rebuild(rows.flipped() if isinstance(spec, Dual) else rows, found, Budget())
        comments = [
            f"If this is unsatisfiable, no {spec.name} fits the table with digest {sample.digest}.",
            f"Rebuilt from the data rows, counted from 0: {' '.join(map(str, found['rows']))}",
        ]
        write_dimacs(folder / f"{name}.cnf", comments, int(np.abs(cnf).max(initial=0)), cnf)
        write_lines(folder / f"{name}.lrat", lrat_lines(cnf, found["proof"]))
    first, second = (printable(str(path)) for path in paths[:2])
    more = f", and {len(proved) - 1:,} more such pair{'s' * (len(proved) > 2)}" * (len(proved) > 1)
    return f"Wrote {first} and its proof {second}{more}."


def _refutations(certificate: Certificate, sample: Sample) -> tuple[ConceptClass, dict[str, Json]]:
    """The refutations that the claim rests on. Any others in the file were never verified."""
    claim, evidence = certificate.claim, certificate.evidence
    if claim["question"] == "minimize":
        spec = registry.FAMILIES[registry.family(claim["class"])]((claim["lower"] or 1) - 1)
        return spec, {} if claim["lower"] == 0 else {"refutation": evidence["refutation"]}
    spec = registry.concept_class(claim["class"])
    if claim["question"] == "repair" and claim["lower"] > merged(spec, sample)[0]:
        return spec, {f"conflict-{i}": conflict for i, conflict in enumerate(evidence["conflicts"])}
    return spec, {"refutation": evidence["refutation"]} if claim.get("verdict") == "inconsistent" else {}


def lrat_lines(cnf: Array, proof: Proof) -> Iterator[str]:
    ends = np.flatnonzero(cnf == 0)
    empty = np.flatnonzero(np.diff(ends, prepend=-1) == 1)
    if len(empty):
        # A certificate needs no lemma then, but a checker wants to see the empty clause derived.
        yield f"{len(ends) + 1} 0 {empty[0] + 1} 0"
        return
    lemmas = zip(lists(proof.literals), lists(proof.hints), strict=True)
    yield from (f"{number} {lemma} {hints}" for number, (lemma, hints) in enumerate(lemmas, len(ends) + 1))
