"""Does this certificate prove its claim about this table?"""

import os
from dataclasses import replace
from typing import Any, Unpack

from consistency.core.budget import Budget
from consistency.core.certificate import Certificate, stated_columns
from consistency.core.errors import InputError, InvalidCertificate, quoted, require, unknown_name
from consistency.core.evidence import member
from consistency.core.files import PathLike
from consistency.core.sample import Sample
from consistency.keywords import keywords
from consistency.questions import formula as formulas
from consistency.tables import Flags, as_sample
from consistency.tables.meaning.conditions import conditions
from consistency.tables.reading import as_recorded
from consistency.verifier import Claim, check_certificate
from consistency.verifier.classes import CLASSES

VERDICTS = ("consistent", "inconsistent", "unknown", "complete", "quasi-complete", "overlap")


@keywords(Flags)
def verify(
    certificate: Certificate | PathLike,
    X: Any,
    y: Any = None,
    *,
    concept_class: str | None = None,
    verdict: str | None = None,
    formula: str | None = None,
    replay: bool = True,
    **flags: Unpack[Flags],
) -> Claim:
    """Check a certificate against a table, with no solver.

    The table is read as the certificate says, except where a flag demands another reading.

    Parameters
    ----------
    certificate : Certificate or path
    X, y
        The table and its labels, as for `check`.
    concept_class, verdict : str, optional
        Demand a claim about this class, or with this verdict.
    formula : str, optional
        Demand a separation diagnosis of this model.
    replay : bool, default True
        If false, only your own flags say how the table is read, and what the model is.

    Returns
    -------
    Claim
        What was checked. `str()` states it, with each choice of reading that it rests on.

    Raises
    ------
    InvalidCertificate
        If the certificate does not prove its claim about this table, or the claim is not the one demanded.
    InputError
        If a file cannot be opened, or a flag cannot be used as given.

    Examples
    --------
    >>> from consistency import check
    >>> print(verify(check("example:xor", "halfspace").certificate, "example:xor"))
    No halfspace fits: 4 of the rows refute it.
    """
    if isinstance(certificate, str | os.PathLike):
        certificate = Certificate.load(certificate)
    if not isinstance(certificate, Certificate):
        raise InvalidCertificate(f"a {type(certificate).__name__} is not a certificate")
    if formula is not None:
        formulas.read_as_needed(formulas.parse(formula), X, y, flags)
    sample = _table_for(certificate, X, y, replay, **flags)
    claim = _check_claim(certificate, sample, concept_class, verdict)
    if formula is not None:
        model = formulas.parse(formula, sample)
        is_same = certificate.claim.get("terms") == formulas.coded_terms(model, sample, Budget())
        has_intercept = claim.concept_class == "halfspace"
        require(is_same and model.intercept == has_intercept, f"it is about another model. It says: {claim}")
    elif not replay:
        require(
            "terms" not in certificate.claim, f"it is about a formula that you did not give. It says: {claim}"
        )
        allows_errors = verdict == "consistent" and certificate.claim.get("max_errors", 0) != 0
        require(not allows_errors, f"its rule need not fit every row. It says: {claim}")
    return claim


def _table_for(certificate: Certificate, X: Any, y: Any, replay: bool, **flags: Unpack[Flags]) -> Sample:
    if not replay:
        return as_sample(X, y, **flags)
    # An empty list is a demand too: `ignore=[]` means that nothing may be ignored.
    emptied = {name for name, value in flags.items() if isinstance(value, list | tuple) and not value}
    data = certificate.data
    recorded = member(data, "reading", dict)
    flags.setdefault("recorded", {name: value for name, value in recorded.items() if name not in emptied})

    def is_it(sample: Sample) -> bool:
        return sample.digest == data.get("digest")

    try:
        if certificate.version == 1 or "categorical" in emptied:  # the kinds are then for a guess to propose
            return as_sample(X, y, **flags)
        return as_recorded(X, y, data.get("layout"), stated_columns(data), is_it, flags)
    except InputError as error:
        path = str(X) if isinstance(X, str | os.PathLike) else "-"
        if path != "-" and not path.startswith("example:") and not os.path.isfile(path):
            raise
        raise InvalidCertificate(f"the table cannot be read as the certificate says. {error}") from None


def _check_claim(
    certificate: Certificate, sample: Sample, concept_class: str | None, verdict: str | None
) -> Claim:
    if concept_class is not None and not CLASSES.is_family(str(concept_class)):
        concept_class = CLASSES[concept_class].name
    if verdict is not None and verdict not in VERDICTS:
        raise unknown_name("verdict", verdict, VERDICTS)
    try:
        claim = check_certificate(certificate, sample, Budget())
    except MemoryError:
        raise InvalidCertificate("it is too large to check in the memory available") from None
    require(
        concept_class in (None, claim.concept_class),
        f"it is about {claim.concept_class}, not {concept_class}",
    )
    require(verdict in (None, claim.verdict), f"its verdict is not {quoted(verdict)}. It says: {claim}")
    statement = " ".join([claim.statement, *conditions(sample)])
    return replace(claim, statement=statement, reading=dict(sample.origin.options), sample=sample)
