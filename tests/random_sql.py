"""Random tables and conditions, on which the databases' own floats are exact too."""

from datetime import datetime

DAYS = [datetime(2024, 1, 31), datetime(2024, 1, 31, 10), datetime(2024, 2, 2), datetime(1960, 5, 5)]
# Halves and quarters, on which a database's floats are exact too.
CELLS = {
    "a": ("DOUBLE PRECISION", [-2.0, 0.0, 0.5, 1.0, 2.25, 8.0]),
    "b": ("DOUBLE PRECISION", [-4.0, 0.0, 1.0, 2.0, 8.0]),
    "n": ("INTEGER", [-3, 0, 1, 2, 7]),
    "s": ("TEXT", ["A", "B", "G", "a", "it's"]),
    "t": ("TEXT", ["A", "G", "z"]),
    "flag": ("BOOLEAN", [True, False]),
    "d": ("TIMESTAMP", DAYS),
    "e": ("TIMESTAMP", DAYS),
}
MOMENTS = ["e", "'2024-01-31'", "DATE '2024-02-02'", "'2024-01-31 10:00:00'"]
SIGNS = ["=", "<>", "!=", "<", "<=", ">", ">="]


def random_table(rng, rows=60):
    return {name: [rng.choice([*cells, None]) for _ in range(rows)] for name, (_, cells) in CELLS.items()}


def number(rng, depth):
    inner = [number(rng, depth - 1) for _ in range(2)] if depth else []
    choices = [rng.choice("abn"), rng.choice("abn"), rng.choice(["0", "1", "2", "0.5", "(-2)", "2.25"])]
    if depth:
        x, y = inner
        choices += [f"({x} {sign} {y})" for sign in "+-*"] + [f"{x} + {y} * 2", f"({x}) / NULLIF(b, 0)"]
        choices += [
            f"COALESCE({x}, {y})",
            f"(-({x}))",
            f"CASE WHEN {condition(rng, 0)} THEN {x} ELSE {y} END",
        ]
    return rng.choice(choices)


def condition(rng, depth):
    sign, no, column = rng.choice(SIGNS), rng.choice(["", "NOT "]), rng.choice(list(CELLS))
    x, y, z = (number(rng, min(depth, 2)) for _ in range(3))
    choices = [
        f"{x} {sign} {y}",
        f"{x} {no}BETWEEN {y} AND {z}",
        f"{x} {no}IN (1, {y}, {rng.choice(['NULL', '2'])})",
        f"{column} IS {no}NULL",
        f"s {sign} {rng.choice(['t', repr('G'), repr('Q'), chr(39) + 'it' + 2 * chr(39) + 's' + chr(39)])}",
        f"s {no}IN ('A', {rng.choice(['t', 'NULL', repr('a')])})",
        f"d {sign} {rng.choice(MOMENTS)}",
        f"CAST(d AS DATE) {sign} '2024-01-31'",
        rng.choice(["flag", "flag = TRUE", "flag IS NOT FALSE", "n % 2 = 1", "COALESCE(s, t) = 'G'"]),
    ]
    if depth:
        p, q, r = (condition(rng, depth - 1) for _ in range(3))
        choices += 2 * [f"{p} AND {q} OR {r}", f"({p} OR {q}) AND {r}", f"NOT ({p})", f"NOT {p} AND {q}"]
        choices += [
            f"({p}) IS {no}TRUE",
            f"CASE WHEN {p} THEN {q} ELSE {r} END",
            f"CASE n WHEN 1 THEN {p} END",
        ]
    return rng.choice(choices)
