"""Real databases judge how a rule in SQL is evaluated, and how a derived column is exported."""

import contextlib
import os
import random
from decimal import Decimal
from fractions import Fraction

import pandas as pd
import pytest
from random_sql import CELLS, DAYS, condition, random_table

import consistency
from consistency import Hypothesis, InputError
from consistency.core.linear import Feature
from consistency.core.rules import Cnf, DecisionList, Dnf, Halfspace, Literal

pytestmark = pytest.mark.filterwarnings("ignore")
TRIALS = int(os.environ.get("CONSISTENCY_TRIALS", 150))


def test_random_conditions_select_the_rows_that_the_database_selects(database):
    if database.dialect == "sqlite":
        pytest.skip("SQLite has no type for dates")
    rng = random.Random(0)
    table = random_table(rng)
    database.load({name: (CELLS[name][0], cells) for name, cells in table.items()})
    sample = consistency.as_sample(table, [0, 1] * 30)
    for _ in range(TRIALS):
        sql = condition(rng, rng.randrange(3))
        expected = [value is True for value in database.values(sql)]
        assert consistency.predict(sql, sample, dialect=database.dialect).tolist() == expected, sql


WORDS = """
a b n s flag d "s" `a` [b] 'A' '' '2024-01-31' 1 0 0.5 1e999 1e9999 0x1F .5. NULL TRUE FALSE ( ) ( ) , .
; + - * / % || :: < <= = <> > AND OR NOT IN IS BETWEEN CASE WHEN THEN ELSE END CAST AS TEXT INT DATE TIME
NUMERIC INTERVAL NULLIF COALESCE ROUND TRIM LOWER chr julianday EXTRACT EPOCH FROM LIKE SELECT ABS -- /*
' " ? $1 @ é
"""


def test_any_text_gives_an_answer_or_an_input_error():
    rng = random.Random(int(os.environ.get("CONSISTENCY_SEED", 0)))
    sample, answered = consistency.as_sample(random_table(rng, 8), [0, 1] * 4), 0
    for _ in range(4 * TRIALS):
        words = condition(rng, rng.randrange(2)).replace("(", " ( ").replace(")", " ) ").split()
        for _ in range(rng.randrange(4)):
            at = rng.randrange(len(words) + 1)
            call = [rng.choice(WORDS.split()), "(", *rng.choices(WORDS.split(), k=rng.randrange(4)), ")"]
            words[at : at + rng.randrange(3)] = rng.choice(
                [call, rng.choices(WORDS.split(), k=rng.randrange(3))]
            )
        with contextlib.suppress(InputError):
            dialect = rng.choice([None, "postgres", "duckdb"])
            answered += bool(str(consistency.evaluate(sample, rule=" ".join(words), dialect=dialect)))
    assert answered > TRIALS // 2


PARTS = {
    "whole": ("INTEGER", [-7, 0, 1, 2, 3, 5, 10, 30, 2_000_000_000]),
    "decimal": ("DOUBLE PRECISION", [-0.7, 0.0, 0.1, 0.2, 0.3, 0.5, 1.1, 3.3, 1234.56]),
}
DERIVED = {
    "x / y": lambda x, y, z: x / y,
    "x - y": lambda x, y, z: x - y,
    "(x + z) / (y * 3) - z / 7": lambda x, y, z: (x + z) / (y * 3) - z / 7,
    "x / (y / z)": lambda x, y, z: x / (y / z),
    "0.1 * x * y": lambda x, y, z: x * y / 10,
}


def true_value(function, *cells):
    try:
        return (
            None
            if None in cells[: 3 if "z" in function[0] else 2]
            else function[1](*(Fraction(str(x or 0)) for x in cells))
        )
    except ZeroDivisionError:
        return None


@pytest.mark.parametrize("kind", PARTS)
@pytest.mark.parametrize("definition", DERIVED)
def test_a_row_on_a_derived_threshold_is_on_it_in_every_language(definition, kind, database):
    rng, (sql_type, cells) = random.Random(0), PARTS[kind]
    cells = cells if definition.count(" ") == 2 else cells[:-1]
    table = {name: [rng.choice([*cells, None]) for _ in range(50)] for name in "xyz"}
    database.load({name: (sql_type, column) for name, column in table.items()})
    frame = pd.DataFrame(table)
    sample = consistency.as_sample(frame, [0, 1] * 25, derive={"r": definition}, columns="z")
    values = [
        true_value((definition, DERIVED[definition]), *row) for row in zip(*table.values(), strict=True)
    ]
    short = sorted({value for value in values if value is not None and (value * 1000).denominator == 1})
    for cut in rng.sample(short, min(4, len(short))):
        at_least, at_most = (Literal(1, sign, (), Decimal(int(cut * 1000)) / 1000) for sign in (">=", "<="))
        above, below = ([v is not None and holds(v) for v in values] for holds in (cut.__le__, cut.__ge__))
        rules = [
            (Dnf(((at_least,),)), above),
            (Dnf(((at_least, at_most),)), [v == cut for v in values]),
            (Cnf(((~at_most,),)), [not is_below for is_below in below]),
            (DecisionList((((at_most,), False),), True), [not is_below for is_below in below]),
        ]
        if "/" not in definition:
            halfspace = Halfspace(((Feature(1), 1),), -at_most.threshold)
            rules.append((halfspace, [(v or 0) > cut for v in values]))
        for rule, expected in rules:
            hypothesis = Hypothesis.of(rule, sample)
            sql = hypothesis.to_sql(database.dialect)
            assert (hypothesis.predict(frame) == 1).tolist() == expected, hypothesis
            assert database.selected(sql) == expected, sql
            assert consistency.predict(sql, frame, dialect=database.dialect).tolist() == expected, sql
            assert eval(hypothesis.to_pandas(), {"df": frame}).tolist() == expected, hypothesis.to_pandas()


def test_a_date_less_a_date_is_exported_in_days(database):
    rng = random.Random(0)
    table = {name: [rng.choice([*DAYS, None]) for _ in range(40)] for name in ("delivered", "promised")}
    late = [None not in pair and pair[0] > pair[1] for pair in zip(*table.values(), strict=True)]
    as_stored = (lambda day: day and str(day)) if database.dialect == "sqlite" else (lambda day: day)
    database.load({name: ("TIMESTAMP", list(map(as_stored, days))) for name, days in table.items()})
    first, flags = (
        {"delivered": DAYS[:2], "promised": [DAYS[0]] * 2},
        {"derive": {"d": "delivered - promised"}},
    )
    rule = consistency.check(first, [0, 1], "conjunction", columns="d", **flags).hypothesis
    assert str(rule) == "delivered > promised"
    sql = rule.to_sql(database.dialect)
    assert database.selected(sql) == consistency.predict(sql, table).tolist() == late
    assert eval(rule.to_pandas(), {"df": pd.DataFrame(table)}).tolist() == late
