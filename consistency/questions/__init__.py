"""One module per question. Each search proposes, and `certifying` lets through what the verifier accepts."""
