"""The built-in suites, one a module."""
