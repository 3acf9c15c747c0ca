"""Some member of the class fits, or none does."""

from consistency.core.errors import require
from consistency.core.evidence import Json, member
from consistency.verifier.claims import Claim
from consistency.verifier.pieces import Pieces

KEYS: tuple[str, ...] = ("verdict",)


def check_claim(claim: Json, evidence: Json, pieces: Pieces) -> Claim:
    spec, verdict = pieces.concept_class(member(claim, "class", str)), member(claim, "verdict", str)
    if verdict == "consistent":
        pieces.rule(spec, evidence.get("rule"))
        return Claim("check", spec.name, verdict, f"Some {spec.name} fits every row.")
    require(verdict == "inconsistent", "the verdict is unknown")
    rows = pieces.refutation(spec, evidence.get("refutation"))
    return Claim("check", spec.name, verdict, f"No {spec.name} fits: {len(rows):,} of the rows refute it.")
