"""Bounds on the smallest k that fits. Lemma: in every family, the class for k lies inside that for k + 1."""

from consistency.core.errors import require
from consistency.core.evidence import CONTRADICTION, Json, member
from consistency.verifier.claims import Claim, bounds_of, span
from consistency.verifier.classes import CLASSES
from consistency.verifier.pieces import Pieces

KEYS = ("verdict", "lower", "upper")


def check_claim(claim: Json, evidence: Json, pieces: Pieces) -> Claim:
    family, verdict = CLASSES.family(member(claim, "class", str)), member(claim, "verdict", str)
    refutation = evidence.get("refutation")
    if verdict == "inconsistent":
        require(claim["lower"] is None and claim["upper"] is None, "if no size fits there are no bounds")
        require(member(refutation, "kind", str) == CONTRADICTION, "this refutes one size only")
        pieces.refutation(pieces.concept_class(f"0-{family}"), refutation)
        return Claim("minimize", family, verdict, f"No k-{family} fits, whatever k is.")
    lower, upper = bounds_of(claim)
    require(
        verdict == ("unknown" if upper is None else "consistent"), "the verdict is not that of the bounds"
    )
    require(0 <= lower <= (lower if upper is None else upper) < 10**9, "the bounds are out of order")
    if lower:
        pieces.refutation(pieces.concept_class(f"{lower - 1}-{family}"), refutation)
    if upper is None:
        return Claim("minimize", family, verdict, f"No k-{family} with k below {lower} fits.", lower)
    pieces.rule(pieces.concept_class(f"{upper}-{family}"), evidence.get("rule"))
    statement = f"The smallest k for which some k-{family} fits is {span(lower, upper)}."
    return Claim("minimize", family, verdict, statement, lower, upper)
