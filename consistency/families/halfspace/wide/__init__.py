"""Searches for tables with many features, in time that follows the non-zeros where the table is sparse."""
