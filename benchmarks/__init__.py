"""Suites, generators, baselines and the runner behind `consistency bench`."""
