"""The verifier's own exhaustive searches for a rule that errs less than a claimed bound."""
