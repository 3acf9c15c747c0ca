"""What a certificate claims, and whether its evidence shows that about this table."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from consistency.classes import registry
from consistency.classes.base import CONTRADICTION, ConceptClass
from consistency.classes.halfspace import Halfspaces
from consistency.core.budget import Budget
from consistency.core.certificate import Certificate
from consistency.core.errors import InputError, InvalidCertificate, SolverFailure, quoted, require
from consistency.core.evidence import Json, member
from consistency.core.sample import Sample
from consistency.verifier.data import check_data, conditions
from consistency.verifier.fewest_errors import check_lower_bound
from consistency.verifier.parts import check_refutation, check_rule, rows_of
from consistency.verifier.separation import check_separation


@dataclass(frozen=True)
class Claim:
    """A claim that has been checked. It is about the table as the flags in `reading` read it."""

    question: str
    concept_class: str
    verdict: str | None
    statement: str
    lower: int | None = None
    upper: int | None = None
    reading: Json = field(default_factory=dict)

    def __str__(self) -> str:
        return self.statement


def check_certificate(certificate: Certificate, sample: Sample, budget: Budget) -> Claim:
    """Raise `InvalidCertificate` unless the certificate proves its claim about this sample."""
    check_data(certificate.data, sample)
    question = member(certificate.claim, "question", str)
    require(question in _QUESTIONS, f"the question {quoted(question)} is unknown")
    keys, check = _QUESTIONS[question]
    require(set(certificate.claim) == {"question", "class", *keys}, "the claim has missing or extra parts")
    try:
        claim = check(certificate.claim, certificate.evidence, sample, budget)
    except (InputError, SolverFailure) as error:
        raise InvalidCertificate(str(error)) from None
    except RecursionError:
        raise InvalidCertificate("the evidence is too deep to check") from None
    statement = " ".join([claim.statement, *conditions(sample)])
    return replace(claim, statement=statement, reading=dict(sample.origin.options))


def _spec(claim: Json, sample: Sample) -> ConceptClass:
    spec = registry.concept_class(member(claim, "class", str))
    spec.check_columns(sample)
    return spec


def _check(claim: Json, evidence: Json, sample: Sample, budget: Budget) -> Claim:
    spec, verdict = _spec(claim, sample), member(claim, "verdict", str)
    if verdict == "consistent":
        check_rule(spec, sample, evidence.get("rule"))
        return Claim("check", spec.name, verdict, f"Some {spec.name} fits every row.")
    require(verdict == "inconsistent", "the verdict is unknown")
    rows = check_refutation(spec, sample, evidence.get("refutation"), budget)
    return Claim("check", spec.name, verdict, f"No {spec.name} fits: {len(rows):,} of the rows refute it.")


def _minimize(claim: Json, evidence: Json, sample: Sample, budget: Budget) -> Claim:
    family, verdict = registry.family(member(claim, "class", str)), member(claim, "verdict", str)
    sized = registry.FAMILIES[family]
    if verdict == "inconsistent":
        require(claim["lower"] is None and claim["upper"] is None, "if no size fits there are no bounds")
        require(
            member(evidence.get("refutation"), "kind", str) == CONTRADICTION, "this refutes one size only"
        )
        check_refutation(sized(0), sample, evidence["refutation"], budget)
        return Claim("minimize", family, verdict, f"No k-{family} fits, whatever k is.")
    lower, upper = (
        member(claim, "lower", int),
        None if claim["upper"] is None else member(claim, "upper", int),
    )
    require(
        verdict == ("unknown" if upper is None else "consistent"), "the verdict does not match the bounds"
    )
    require(0 <= lower <= (lower if upper is None else upper) < 10**9, "the bounds are out of order")
    if lower:
        check_refutation(sized(lower - 1), sample, evidence.get("refutation"), budget)
    if upper is None:
        return Claim("minimize", family, verdict, f"No k-{family} with k below {lower} fits.", lower)
    check_rule(sized(upper), sample, evidence.get("rule"))
    statement = f"The smallest k for which some k-{family} fits is {_span(lower, upper)}."
    return Claim("minimize", family, verdict, statement, lower, upper)


def _repair(claim: Json, evidence: Json, sample: Sample, budget: Budget) -> Claim:
    spec = _spec(claim, sample)
    lower, upper = (
        member(claim, "lower", int),
        None if claim["upper"] is None else member(claim, "upper", int),
    )
    require(lower >= 0, "the lower bound is negative")
    check_lower_bound(spec, sample, lower, evidence, budget)
    if upper is not None:
        dropped = rows_of(sample, evidence.get("drop_rows"), "the rows to drop")
        require(len(dropped) == upper, "the upper bound is not the number of rows to drop")
        check_rule(spec, sample, evidence.get("rule"), dropped)
    statement = f"The fewest rows to drop so that some {spec.name} fits is {_span(lower, upper)}."
    return Claim("repair", spec.name, None, statement, lower, upper)


def _separation(claim: Json, evidence: Json, sample: Sample, budget: Budget) -> Claim:
    spec = _spec(claim, sample)
    if not isinstance(spec, Halfspaces):
        raise InvalidCertificate("separation is about halfspaces")
    check_separation(sample, spec.affine, claim, evidence, budget)
    signs = ", ".join(f"{quoted(name)} ({sign})" for name, sign in claim["diverging"].items()) or "none"
    statement = (
        f"Separation {'with' if spec.affine else 'without'} an intercept: {claim['separation']}. "
        f"{len(claim['separated_rows']):,} rows are predicted perfectly. Diverging: {signs}. "
        f"Set aside: {', '.join(map(quoted, claim['aliased'])) or 'none'}."
    )
    return Claim("separation", spec.name, claim["separation"], statement)


def _span(lower: int, upper: int | None) -> str:
    if upper is None:
        return f"at least {lower:,}"
    return f"{lower:,}" if lower == upper else f"between {lower:,} and {upper:,}"


_QUESTIONS: dict[str, tuple[tuple[str, ...], Callable[[Json, Json, Sample, Budget], Claim]]] = {
    "check": (("verdict",), _check),
    "minimize": (("verdict", "lower", "upper"), _minimize),
    "repair": (("lower", "upper"), _repair),
    "separation": (("separation", "separated_rows", "diverging", "aliased"), _separation),
}
