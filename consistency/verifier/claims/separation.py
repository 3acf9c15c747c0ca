"""A separation diagnosis in full: the verdict, the rows, the diverging columns and the aliased ones."""

import numpy as np

from consistency.core.errors import quoted, require
from consistency.core.evidence import Json, member
from consistency.core.model import Model
from consistency.verifier.claims import Claim
from consistency.verifier.diagnoses import Stated, dense, wide
from consistency.verifier.pieces import Pieces, rows_of

KEYS = ("separation", "separated_rows", "diverging", "aliased")
KEYS_WITH_FORMULA = (*KEYS, "terms")
_INTERCEPT = {"halfspace": True, "homogeneous-halfspace": False}


def check_claim(claim: Json, evidence: Json, pieces: Pieces) -> Claim:
    name = pieces.concept_class(member(claim, "class", str)).name
    require(name in _INTERCEPT, "separation is about halfspaces")
    terms = member(claim, "terms", list) if "terms" in claim else None
    model = Model.of(pieces.sample, _INTERCEPT[name], terms, pieces.budget)
    listed = rows_of(model.table, claim["separated_rows"], "the separated rows")
    is_strict = np.isin(model.owners, listed)
    diverging = member(claim, "diverging", dict)
    implied = model.claim(is_strict, diverging, claim["aliased"])
    require(claim["separation"] == implied["separation"], "the verdict does not match")
    check = wide.check_diagnosis if evidence.get("kind") == "nearby-multipliers" else dense.check_diagnosis
    check(
        model.sample, model.intercept, Stated(is_strict, diverging, claim["aliased"]), evidence, pieces.budget
    )

    signs = ", ".join(f"{quoted(name)} ({sign})" for name, sign in diverging.items()) or "none"
    statement = (
        f"Separation {'with' if _INTERCEPT[name] else 'without'} an intercept: {claim['separation']}. "
        f"{len(listed):,} rows are predicted perfectly. Diverging: {signs}. "
        f"Set aside: {', '.join(map(quoted, claim['aliased'])) or 'none'}."
    )
    statement += f" {model.terms.statement()}" if model.terms else ""
    return Claim("separation", name, claim["separation"], statement)
