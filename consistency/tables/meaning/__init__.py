"""From a table and an explicit reading to a sample. Nothing here guesses."""
