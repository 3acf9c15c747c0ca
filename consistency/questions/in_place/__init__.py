"""The questions that can be asked of a table that stays in its engine. docs/engines.md has the methods."""
