import random
import struct
from decimal import Decimal
from fractions import Fraction

import pytest

from consistency.core.numbers import date_text, number_text, roundest, split_float


@pytest.mark.parametrize(
    ("low", "high", "closed", "expected"),
    [
        ("2", "3", True, "3"),
        ("2", "3", False, "2.5"),
        ("-7", "2", False, "0"),
        ("0.000002", "0.000004", False, "0.000003"),
        ("93", "118", True, "100"),
        ("-0.62", "-0.41", True, "-0.5"),
        ("9007199254740992", "9007199254740993", True, "9007199254740993"),
    ],
)
def test_roundest(low, high, closed, expected):
    assert number_text(roundest(Fraction(low), Fraction(high), closed=closed)) == expected


def test_a_float_splits_into_its_shortest_decimal():
    rng = random.Random(0)
    floats = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(500)] + [0.0, -0.5, 1e22, 5e-324, 100.0]
    for value in (value for value in floats if value == value):
        mantissa, places = split_float(value)
        assert Fraction(mantissa, 10**places) == Fraction(repr(value))


def test_dates_keep_every_digit():
    assert date_text(Decimal(86400)) == "1970-01-02"
    assert date_text(Decimal("-0.000000001")) == "1969-12-31 23:59:59.999999999"
