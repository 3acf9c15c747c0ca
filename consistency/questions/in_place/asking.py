"""The sample from which a question in place starts, and the record of a scan with which it may end."""

from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from consistency.answers import Hypothesis
from consistency.core.arrays import Floats
from consistency.core.certificate import SCAN, Certificate, describe
from consistency.core.disclosure import named_levels
from consistency.core.errors import warn
from consistency.core.rule_json import dump_rule
from consistency.core.sample import Sample, Whole
from consistency.core.weights import Amount, exact_text
from consistency.engines.rows import Rows
from consistency.in_place.held import Held
from consistency.in_place.scanner import Scanner
from consistency.in_place.tally import tally
from consistency.tables.meaning.build import Several
from consistency.tables.options import BALANCED
from consistency.tables.reading import Input


class Start(NamedTuple):
    """The first sample. Its row of id i stands for `stands_for[i]` of the table's."""

    held: Held
    stands_for: Floats


def started(scanner: Scanner, label_share: float, several: Several = Several.REFUSED) -> Start:
    rows, stands_for = scanner.first_rows(label_share)
    sample = Input(scanner.table(rows), None, scanner.options).guessed(several)
    warn(sample.origin.warnings, stacklevel=5)
    return Start(held_like(scanner, rows, sample), stands_for)


def held_like(scanner: Scanner, rows: Rows, sample: Sample) -> Held:
    """The rows, read as this sample of them was. Balanced weights get the factors of the whole table."""
    flags = dict(sample.origin.options)
    is_balanced = BALANCED in (flag.strip().casefold() for flag in flags.get("class_weight", ()))
    held = Held.read_like(
        scanner, rows, flags | {"class_weight": []} if is_balanced else flags, sample.origin.notes
    )
    if flags["missing"] != "keep":  # The reading then decides which rows count.
        held = held.settled()
    if not is_balanced:
        return held
    totals = tally(held, purpose="weighing the labels")
    weights = {held.classes.texts[code]: totals.weight(totals.labels == code) for code in totals.labels}
    mean = Fraction(sum(weights.values()), len(weights))
    flags["class_weight"] = [f"{label}={mean / weight}" for label, weight in weights.items()]
    return replace(Held.read_like(scanner, held.rows, flags, sample.origin.notes), is_settled=held.is_settled)


def scan_certificate(
    name: str, rule: Hypothesis, sample: Sample, whole: Whole, errors: Amount = 0
) -> Certificate:
    """A record of what the engine counted. It holds the rule, and proves nothing."""
    claim = {"question": SCAN, "class": name, "engine": whole.title, "rows": whole.rows}
    data = describe(sample, named_levels(rule.rule, sample.columns))
    data |= {
        "digest": None,
        "rows": whole.rows,
        "positives": None if sample.labels.every else whole.counts[1],
    }
    return Certificate(claim | {"errors": exact_text(errors)}, data, {"rule": dump_rule(rule.rule)})
