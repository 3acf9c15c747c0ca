"""Tables that mislead a careless audit, each with its known truth."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from consistency.core.arrays import Array, Bools

Table = dict[str, Array]
FLIPPED_SHARE = 0.03
_ROWS_PER_SUBJECT = 8
_FIRST_DAY = np.datetime64("2025-01-01")


@dataclass(frozen=True)
class Planted:
    """A table, or a path to one, with the rows whose labels were flipped and the columns that leak."""

    X: Any
    y: Bools | None
    seed: int
    wrong_rows: Sequence[int] = ()
    leaks: Sequence[str] = ()

    def flipped_among(self, suspects: Sequence[int]) -> dict[str, float]:
        """The share of the flipped rows among as many first suspects, if any were flipped."""
        count = len(self.wrong_rows)
        return {"flipped": len({*suspects[:count]} & {*self.wrong_rows}) / count} if count else {}


def _people(rows: int, rng: np.random.Generator) -> Table:
    return {
        "salary": 100 * rng.lognormal(6, 0.5, rows).round().astype(int),
        "age": rng.integers(18, 80, rows),
        "months": rng.integers(0, 200, rows),
        "plan": rng.choice(["basic", "plus", "family", "trial"], rows),
    }


def _outcome(table: Table, rng: np.random.Generator) -> Bools:
    """A label of about one row in five, which the columns predict only roughly."""
    odds = (
        -1.6 + (40 - table["age"]) / 15 + 1.5 * (table["plan"] == "trial") - np.log(table["salary"] / 40_000)
    )
    return rng.logistic(size=len(odds)) < odds


def _flipped(table: Any, y: Bools, share: float, seed: int) -> Planted:
    rows = np.sort(np.random.default_rng([seed, 1]).choice(len(y), round(share * len(y)), replace=False))
    return Planted(table, y ^ np.isin(np.arange(len(y)), rows), seed, rows.tolist())


def noise(seed: int, kind: str, rows: int) -> Planted:
    """Coin flips: one for each row, each group of copies, each customer, or each spell of days."""
    rng = np.random.default_rng(seed)
    share, subjects = rng.choice([0.05, 0.2, 0.5]), rows // _ROWS_PER_SUBJECT
    if kind == "plain":
        return Planted(_people(rows, rng), rng.random(rows) < share, seed)
    if kind == "spells":
        y = np.repeat(rng.random(rows) < 0.4, rng.geometric(1 / 20, rows))[:rows]
        return Planted(_people(rows, rng) | {"day": _FIRST_DAY + np.arange(rows)}, y, seed)
    who = rng.integers(subjects, size=rows)
    table = {name: cells[who] for name, cells in _people(subjects, rng).items()}
    if kind == "customers":
        table |= {"customer": np.char.add("K", who.astype(str)), "bill": rng.integers(5, 900, rows)}
    return Planted(table, (rng.random(subjects) < share)[who], seed)


# From the label, a uniform number and a price for each row, the columns that give the label away.
LEAKS: Mapping[str, Callable[[Bools, Array, Array], Table]] = {
    "plain": lambda y, chance, price: {"fee": price * y},
    "noisy": lambda y, chance, price: {"fee": price * (y != (chance < 0.03))},
    "missing": lambda y, chance, price: {"survey": np.where(y, price, np.nan)},
    "partial": lambda y, chance, price: {"called": y & (chance < 0.4)},
    "two-flags": lambda y, chance, price: {"by_post": y & (chance < 0.7), "by_mail": y & (chance >= 0.7)},
    "two-amounts": lambda y, chance, price: {"due": price, "paid": price - y * (1 + 5 * chance).astype(int)},
    "id": lambda y, chance, price: {"case_id": np.argsort(np.argsort(y + chance))},
    "rare": lambda y, chance, price: {"dispute": y | (chance < 0.003)},
    "none": lambda y, chance, price: {},
}


def leak(seed: int, kind: str, rows: int) -> Planted:
    rng = np.random.default_rng(seed)
    y = _outcome(table := _people(rows, rng), rng)
    if kind == "rare":
        y &= rng.random(rows) < 0.06
    added = LEAKS[kind](y, rng.random(rows), rng.integers(30, 300, rows))
    return Planted(table | added, y, seed, leaks=list(added))


def ratio_policy(seed: int, rows: int) -> Planted:
    """A log with a limit on a ratio, a late payment, and a term that came in on a date.

    One row in 500 is wrong.
    """
    rng = np.random.default_rng(seed)
    table = _people(rows, rng)
    table["rent"] = (table["salary"] * rng.lognormal(-1.7, 0.35, rows)).astype(int)
    table["due"] = _FIRST_DAY + np.sort(rng.integers(0, 365, rows))
    table["paid"] = table["due"] + rng.integers(-20, 3, rows)
    y = 3 * table["rent"] > table["salary"]
    y |= (table["paid"] > table["due"]) & (table["plan"] == "trial")
    y |= (table["due"] >= _FIRST_DAY + 181) & (table["age"] < 21)
    return _flipped(table, y, 0.002, seed)


def pocket(seed: int, rows: int) -> Planted:
    """About one row in a hundred is positive, and all of those lie in a pocket of two tests."""
    rng = np.random.default_rng(seed)
    table = _people(rows, rng)
    return Planted(table, (table["months"] < 24) & (table["plan"] == "plus") & (rng.random(rows) < 0.3), seed)


def flips(seed: int, rows: int) -> Planted:
    """Flipped labels on a curved boundary, which no short rule follows closely."""
    table = _people(rows, np.random.default_rng(seed))
    y = np.log(table["salary"] / 40_000) + np.sin(table["age"] / 10) + table["months"] / 100 > 1.2
    return _flipped(table, y, FLIPPED_SHARE, seed)


def from_file(seed: int, path: str) -> Planted:
    """A table beside a truth.json, which lists either its flipped rows or its leaking columns."""
    truth = json.loads(Path(path).with_name("truth.json").read_text())[Path(path).name]
    rows = [item for item in truth if isinstance(item, int)]
    return Planted(path, None, seed, rows, [item for item in truth if isinstance(item, str)])
