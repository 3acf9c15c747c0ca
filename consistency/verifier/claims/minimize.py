"""Bounds on the smallest k that fits, or that errs by at most `max_errors`.

Lemma: in every family, the class for k lies inside that for k + 1. A member needs no more terms, and a term
no more literals, than there are rows, and it reads no more columns than there are.
So if the class for `ANY_SIZE` is refuted, every size is.
"""

from consistency.core.errors import require
from consistency.core.evidence import Json, amount, member
from consistency.core.limits import ANY_SIZE
from consistency.core.weights import exact_text
from consistency.verifier.claims import Claim, repair, span
from consistency.verifier.classes import CLASSES
from consistency.verifier.pieces import Pieces

KEYS: tuple[str, ...] = ("verdict", "lower", "upper")
KEYS_WITH_ERRORS = (*KEYS, "max_errors")


def check_claim(claim: Json, evidence: Json, pieces: Pieces) -> Claim:
    family, verdict = CLASSES.family(member(claim, "class", str)), member(claim, "verdict", str)
    most, fits = None, "fits"  # the most that the errors may cost, in whole units
    if "max_errors" in claim:
        allowed = amount(claim["max_errors"], "the errors allowed")
        most = allowed // pieces.sample.unit
        what = "a weight of " if pieces.sample.weights else ""
        noun = "" if what else " row" if allowed == 1 else " rows"
        fits = f"fits all but at most {what}{exact_text(allowed)}{noun}"

    def check_too_small(k: int) -> None:
        spec = pieces.concept_class(f"{k}-{family}")
        if most is None:
            pieces.refutation(spec, evidence.get("refutation"))
        else:
            repair.check_lower_bound(spec, most + 1, evidence, pieces)

    if verdict == "inconsistent":
        require(claim["lower"] is None and claim["upper"] is None, "if no size fits there are no bounds")
        check_too_small(ANY_SIZE)
        return Claim("minimize", family, verdict, f"No k-{family} {fits}, whatever k is.")
    lower, upper = (
        member(claim, "lower", int),
        None if claim["upper"] is None else member(claim, "upper", int),
    )
    require(
        verdict == ("unknown" if upper is None else "consistent"), "the verdict is not that of the bounds"
    )
    require(0 <= lower <= (lower if upper is None else upper) <= ANY_SIZE, "the bounds are out of order")
    if lower:
        check_too_small(lower - 1)
    if upper is None:
        return Claim("minimize", family, verdict, f"No k-{family} with k below {lower} {fits}.", lower)
    spec = pieces.concept_class(f"{upper}-{family}")
    if most is None:
        pieces.rule(spec, evidence.get("rule"))
    else:
        require(repair.check_rule(spec, evidence, pieces) <= most, "the rule makes too many errors")
    statement = f"The smallest k for which some k-{family} {fits} is {span(lower, upper)}."
    return Claim("minimize", family, verdict, statement, lower, upper)
