"""The verifier: it checks a certificate against a sample exactly, and imports no solver."""

from consistency.verifier.claims import Claim, check_certificate

__all__ = ["Claim", "check_certificate"]
