"""The only importers of pysat, highspy, pulp and flint. Each call honours a budget."""
