"""Columns as a source holds them, and the spellings of numbers and dates."""
