"""Proposes how to read a table, and warns of what looks wrong in it.

None of this is trusted. Each guess ends in an explicit `Layout` or `Column`, which `formats` and `meaning`
apply, a certificate records and its claim shows.
"""
