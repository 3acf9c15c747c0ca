"""One module per question: search, verify, return."""
