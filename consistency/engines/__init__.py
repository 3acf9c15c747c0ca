"""Databases and folders of files, each behind one way to run a query. Nothing here gives a cell a meaning.

`sources` tells what the caller's data is, and opens it. Each engine has a file, which is imported only for
its own sources.
"""
