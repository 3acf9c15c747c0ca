"""A table that stays in its engine: fetching some rows, and asking in SQL about all the others.

Every condition here is true, false or NULL, and NULL always means doubt: the engine's floats, types or
collation might decide the row otherwise than we would. SQL's own logic carries doubt through AND, OR and NOT.
A doubtful row is fetched, and decided as in a table that is loaded.
"""
