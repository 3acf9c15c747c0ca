"""The verifier: it checks a certificate against a sample exactly. It imports `core` and nothing else.

`claims/` has a file for each question, and `classes/` one for each family of concept classes.
`diagnoses/` checks the evidence for separation. `searches/` has its own exhaustive searches, for the bounds
that come with no other proof.
"""

from collections.abc import Callable
from dataclasses import replace

from consistency.core.budget import Budget
from consistency.core.certificate import Certificate
from consistency.core.errors import (
    InputError,
    InvalidCertificate,
    MachineFault,
    SolverFailure,
    quoted,
    require,
)
from consistency.core.evidence import Json, member
from consistency.core.sample import Sample
from consistency.verifier.claims import Claim, check, minimize, repair, separation
from consistency.verifier.data import check_data
from consistency.verifier.pieces import Memory, Pieces

__all__ = ["Claim", "Memory", "check_certificate"]

_QUESTIONS: dict[str, tuple[list[tuple[str, ...]], Callable[[Json, Json, Pieces], Claim]]] = {
    "check": ([check.KEYS], check.check_claim),
    "minimize": ([minimize.KEYS, minimize.KEYS_WITH_ERRORS], minimize.check_claim),
    "repair": ([repair.KEYS], repair.check_claim),
    "separation": (separation.FORMS, separation.check_claim),
}


def check_certificate(
    certificate: Certificate, sample: Sample, budget: Budget, memory: Memory | None = None
) -> Claim:
    """Raise `InvalidCertificate` unless the certificate proves its claim about this sample.

    Certificates that improve on one another share most pieces. With the same `memory`, each is checked once.
    """
    pieces = Pieces(sample, budget, {} if memory is None else memory)
    columns = pieces.once("data", [certificate.data], lambda: check_data(certificate, sample))
    pieces = replace(pieces, columns=columns)
    question = member(certificate.claim, "question", str)
    require(question in _QUESTIONS, f"the question {quoted(question)} is unknown")
    require(question == "separation" or not sample.origin.counts, "only separation is about counts")
    require(question == "separation" or sample.columns, "the table has no column")
    forms, check_claim = _QUESTIONS[question]
    known = any(set(certificate.claim) == {"question", "class", *keys} for keys in forms)
    require(known, "the claim has missing or extra parts")
    try:
        return check_claim(certificate.claim, certificate.evidence, pieces)
    except MachineFault:
        raise
    except (InputError, SolverFailure) as error:
        raise InvalidCertificate(str(error)) from None
    except RecursionError:
        raise InvalidCertificate("the evidence is too deep to check") from None
