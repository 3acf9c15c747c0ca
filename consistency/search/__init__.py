"""Searches, one module per family. They propose rules and refutations, and are trusted with nothing."""
