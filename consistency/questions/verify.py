"""Does this certificate prove its claim about this table?"""

import os
import shlex
from dataclasses import replace
from typing import Any, Unpack

from consistency.core.budget import Budget, deadline
from consistency.core.certificate import SCAN, VERSION, Certificate, stated_columns
from consistency.core.errors import (
    InputError,
    InvalidCertificate,
    MachineFault,
    Undecided,
    Unreadable,
    quoted,
    require,
    unknown_name,
)
from consistency.core.evidence import Json, member
from consistency.core.expressions import parse
from consistency.core.files import PathLike
from consistency.core.limits import VERIFY_SECONDS
from consistency.core.sample import Kind, Sample
from consistency.engines.sources import place_of
from consistency.flags import Flags
from consistency.keywords import keywords
from consistency.questions import formula as formulas
from consistency.questions.model_input import fitted_input, is_statsmodels, level_orders, model_sample
from consistency.questions.refusals import formula_of, other_reading, other_spellings, unconfirmed_flags
from consistency.tables import as_sample
from consistency.tables.meaning.conditions import conditions
from consistency.tables.meaning.derived import with_derived
from consistency.tables.reading import as_recorded
from consistency.tables.stored import StoredTable
from consistency.verifier import Claim, check_certificate
from consistency.verifier.classes import CLASSES
from consistency.verifier.data import OtherData

VERDICTS = ("consistent", "inconsistent", "unknown", "complete", "quasi-complete", "overlap")
_DEFINING_KEYS = ("text", "column", "reduced", "order", "weighted")  # of a factor
_ONLY_A_SCAN = (
    "it only records what an engine counted on a table in place. To count its rule's errors again, give "
    "it to `evaluate` as --rule"
)
_OF_A_WITNESS = "It is about the rows that --witness saves."
_UNVERIFIED_RULE = "Its rule is for a larger table, and is no part of this claim."
_OUTDATED = "The table is now read differently, and this is about its earlier reading."
_MAYBE_OUTDATED = (
    "An earlier release made this certificate. If the table has not changed, it is now read differently, so "
    "ask the question again."
)


@keywords(Flags)
def verify(
    certificate: Certificate | PathLike,
    X: Any,
    y: Any = None,
    *,
    concept_class: str | None = None,
    verdict: str | None = None,
    formula: str | None = None,
    replay: bool | None = None,
    time_limit: float | None = VERIFY_SECONDS,
    **flags: Unpack[Flags],
) -> Claim:
    """Check a certificate against a table, with no solver.

    The table is read as the certificate says, except where a flag demands another reading. Someone who
    demands a verdict may not read the claim, so then only their own flags count.

    Parameters
    ----------
    certificate : Certificate or path
    X, y
        The table and its labels, as for `check`.
    concept_class, verdict : str, optional
        Demand a claim about this class, or with this verdict.
    formula : str, optional
        Demand a separation diagnosis of this model.
    replay : bool, optional
        If false, only your own flags say how the table is read, and what the model is. It is false by
        default if you demand a `verdict`.
    time_limit : float or None, default 300
        Seconds; 0 or None for no limit.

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
    Undecided
        If time or memory ran out, the machine failed, or a table in place would have to be scanned again.
        That says nothing about the certificate.

    Examples
    --------
    >>> from consistency import check
    >>> print(verify(check("example:xor", "halfspace").certificate, "example:xor"))
    No halfspace fits: 4 of the rows refute it.
    """
    budget = flags["budget"] = flags.get("budget") or Budget(deadline(time_limit))
    if concept_class is not None and not CLASSES.is_family(str(concept_class)):
        concept_class = CLASSES[concept_class].name
    if verdict is not None and verdict not in VERDICTS:
        raise unknown_name("verdict", verdict, VERDICTS)
    replay = verdict is None if replay is None else replay
    if is_statsmodels(X):
        X, own_flags, _ = fitted_input(X)
        flags.update(own_flags)
    try:
        if isinstance(certificate, str | os.PathLike):
            certificate = Certificate.load(certificate)
        if not isinstance(certificate, Certificate):
            raise InvalidCertificate(f"a {type(certificate).__name__} is not a certificate")
        if certificate.claim.get("question") == SCAN:
            raise Undecided(_ONLY_A_SCAN)
        if certificate.data.get("witness") and (isinstance(X, StoredTable) or place_of(X)):
            raise Undecided(
                "it is about the rows that --witness saves, so give that file and not their source"
            )
        # Up to version 2, a formula left all the columns of a Sample in place.
        if formula is not None and not (isinstance(X, Sample) and certificate.version < VERSION):
            formulas.read_as_needed(formulas.parse(formula), X, y, flags)
        check = _check_as_recorded if replay else _check_as_demanded
        sample, claim = check(certificate, X, y, flags, budget)
    except OtherData as fault:
        if isinstance(certificate, Certificate) and certificate.data.get("witness"):
            raise InvalidCertificate(f"{str(fault).rstrip('.')}. {_OF_A_WITNESS}") from None
        is_old = isinstance(certificate, Certificate) and certificate.version < VERSION
        raise InvalidCertificate(
            f"{str(fault).rstrip('.')}. {_MAYBE_OUTDATED}" if is_old else str(fault)
        ) from None
    except MemoryError:
        raise MachineFault("the machine ran out of memory") from None

    statement = " ".join([claim.statement, *conditions(sample), *other_spellings(certificate, sample)])
    statement += f" {_UNVERIFIED_RULE}" if SCAN in certificate.evidence else ""
    claim = replace(claim, statement=statement, reading=dict(sample.origin.options), sample=sample)
    name = claim.concept_class
    require(concept_class in (None, name), f"it is about {name}, not {concept_class}")
    require(verdict in (None, _verdict_of(claim)), f"its verdict is not {quoted(verdict)}. It says: {claim}")
    if verdict == "consistent" and not replay and certificate.claim.get("max_errors", 0) != 0:
        raise InvalidCertificate(
            f"its rule need not fit every row. It says: {claim} To accept that, add: --replay"
        )
    if formula is not None or not replay:
        _check_model(certificate, claim, sample, formula, budget)
    return claim


def _verdict_of(claim: Claim) -> str | None:
    """The claim's verdict. One about the fewest errors states none, but its bounds imply one."""
    if claim.question != "repair":
        return claim.verdict
    return "consistent" if claim.upper == 0 else "inconsistent" if claim.lower else "unknown"


def _check_as_demanded(
    certificate: Certificate, X: Any, y: Any, flags: Flags, budget: Budget
) -> tuple[Sample, Claim]:
    sample = None
    try:
        read = model_sample if certificate.claim.get("question") == "separation" else as_sample
        sample = read(X, y, **flags)
        if unconfirmed := unconfirmed_flags(certificate, sample):
            raise OtherData(f"its rule reads new rows with a --{unconfirmed[0].replace('_', '-')} of its own")
        return sample, check_certificate(certificate, sample, budget)
    except Unreadable:
        raise
    except (InputError, OtherData) as fault:
        if advice := other_reading(certificate, sample):
            raise InvalidCertificate(f"{str(fault).rstrip('.')}. {advice}") from None
        raise


def _check_as_recorded(
    certificate: Certificate, X: Any, y: Any, flags: Flags, budget: Budget
) -> tuple[Sample, Claim]:
    # An empty list is a demand too: `ignore=[]` means that nothing may be ignored.
    emptied = {name for name, value in flags.items() if isinstance(value, list | tuple) and not value}
    data = certificate.data
    recorded = member(data, "reading", dict)
    flags.setdefault("recorded", {name: value for name, value in recorded.items() if name not in emptied})

    def is_expected(sample: Sample) -> bool:
        return certificate.digest_of(sample) == data.get("digest")

    try:
        # An audit derives columns of its own from a Sample.
        if isinstance(X, Sample) and "derive" not in emptied:
            names = {column.name for column in X.columns}
            new = {c.name: c.derivation for c in stated_columns(data) if c.derivation and c.name not in names}
            X = with_derived(X, {name: parse(own.expression) for name, own in new.items()}, budget)
        if "categorical" in emptied:  # the kinds are then for a guess to propose
            sample, is_outdated = as_sample(X, y, **flags), False
        else:
            recorded_as = data.get("layout"), stated_columns(data)
            sample, is_outdated = as_recorded(X, y, *recorded_as, is_expected, flags, certificate.version)
    except Unreadable:
        raise
    except InputError as error:
        raise OtherData(f"the table cannot be read as the certificate says. {error}") from None
    claim = check_certificate(certificate, sample, budget)
    return sample, replace(claim, statement=f"{claim.statement} {_OUTDATED}") if is_outdated else claim


def _check_model(
    certificate: Certificate, claim: Claim, sample: Sample, formula: str | None, budget: Budget
) -> None:
    """Refuse a claim about another model than this formula, or than every column if there is no formula."""
    terms = certificate.claim.get("terms")
    if formula is None and terms is not None:
        flag = shlex.join(["--formula", formula_of(certificate)])
        raise InvalidCertificate(
            f"it is about a formula that you did not give. It says: {claim} To accept that, add: {flag}"
        )
    if formula is None and claim.concept_class == "homogeneous-halfspace" and claim.question == "separation":
        # A factor that keeps all its levels stands in for an intercept, so a certificate may not add one.
        has_factor = any(column.kind is Kind.CATEGORICAL for column in sample.columns)
        is_same = has_factor or bool(level_orders(sample, False)) == bool(certificate.claim.get("orders"))
        require(is_same, f"it is about another model. It says: {claim} To accept that, add: --replay")
    if formula is not None:
        model = formulas.parse(formula, sample)
        is_same = (
            _spanned(terms or []) == _spanned(formulas.coded_terms(model, sample, budget))
            and terms is not None
        )
        has_intercept = claim.concept_class == "halfspace"
        require(is_same and model.intercept == has_intercept, f"it is about another model. It says: {claim}")


def _spanned(terms: list[list[Json]]) -> set[frozenset[str]]:
    """The terms, apart from their order and from how their levels are named."""
    return {frozenset(repr(list(map(factor.get, _DEFINING_KEYS))) for factor in term) for term in terms}
