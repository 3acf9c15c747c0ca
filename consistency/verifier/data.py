"""Whether a certificate is about this table, down to the names and labels that `predict` will use."""

import re
from decimal import Decimal, InvalidOperation

from consistency.core.certificate import Certificate, plain, stated_columns, stated_labels, texts
from consistency.core.errors import InvalidCertificate, listing, quoted, require
from consistency.core.evidence import Json, member
from consistency.core.sample import Kind, Sample

_OTHER = "the certificate is for other data"
_DATE = re.compile(r"[0-9][-/.:][0-9]{1,2}[-/.:][0-9]|[0-9]:[0-9]{2}|[A-Za-z]{3}.*\b[0-9]{4}$")
_FILE_CHOICES = {
    "format": "Format",
    "sheet": "Sheet",
    "encoding": "Encoding",
    "delimiter": "Delimiter",
    "decimal": "Decimal mark",
    "date_order": "Date order",
}


def check_data(certificate: Certificate, sample: Sample) -> None:
    data = certificate.data
    rows, positives = member(data, "rows", int), member(data, "positives", int)
    require(rows == len(sample), f"{_OTHER}: it has {rows:,} rows, not {len(sample):,}")
    require(
        positives == sample.positives, f"{_OTHER}: it has {positives:,} positives, not {sample.positives:,}"
    )
    require(member(data, "digest", str) == sample.digest, f"{_OTHER}: the digests differ")
    _check_columns(data, sample)
    _check_labels(data, sample)
    # New rows will be read with these, so a caller's flag must not hide what the certificate records.
    for flag in ("na", "decimal", "date_order"):
        stated, used = member(data, "reading", dict).get(flag), sample.origin.options.get(flag)
        same = stated is None or used is None or stated == used
        require(same, f"it was made with another --{flag.replace('_', '-')}: {quoted(stated)}")


def _check_columns(data: Json, sample: Sample) -> None:
    columns, all_columns, origin = stated_columns(data), texts(data, "all_columns"), sample.origin
    require(len(columns) == len(sample.columns), f"{_OTHER}: it has {len(columns):,} columns")
    # An array has no names, so it may stand for a table that had some.
    has_names = origin.named or origin.lines is not None
    for stated, actual in zip(columns, sample.columns, strict=True):
        same = stated.kind is actual.kind and stated.has_missing == actual.has_missing
        if stated.kind is Kind.YES_NO:
            same &= list(map(_meaning, stated.levels)) == [0, 1]
        else:
            same &= stated.levels == actual.levels
        if not same or (has_names and (stated.name, stated.unit) != (actual.name, actual.unit)):
            raise InvalidCertificate(f"{_OTHER}: its column {quoted(stated.name)} differs")
    remaining = iter(all_columns)
    in_order = not all_columns or all(column.name in remaining for column in columns)
    require(in_order and len({column.name for column in columns}) == len(columns), "its columns are mixed up")
    require(
        origin.named or not has_names or all_columns == origin.all_columns, f"{_OTHER}: the columns differ"
    )


def _check_labels(data: Json, sample: Sample) -> None:
    stated, actual = stated_labels(data), sample.labels
    labels = actual.positive + actual.negative
    key = _meaning if len(set(map(_meaning, labels))) == len(labels) else lambda label: str(plain(label))
    for side, actual_side in ((stated.positive, actual.positive), (stated.negative, actual.negative)):
        same = len(side) == len(actual_side) and set(map(key, side)) == set(map(key, actual_side))
        require(same, f"{_OTHER}: the labels differ")


def _meaning(value: object) -> object:
    """A label or a yes/no word, apart from how a file or a frame spells it."""
    text = str(plain(value)).strip().casefold()
    if text in ("true", "yes", "y", "t", "false", "no", "n", "f"):
        return int(text[0] in "ty")
    try:
        number = Decimal(text)
    except InvalidOperation:
        return text
    return number if number.is_finite() else text


def conditions(sample: Sample) -> list[str]:
    """Each recorded choice that makes the claim one about something other than the table as it stands."""
    options, usual, codes = sample.origin.options, dict(sample.origin.usual), sample.origin.label_codes
    chosen = {name: value for name, value in options.items() if value not in (None, [], usual.get(name))}
    left_out = 0 if codes is None else len(codes) - len(sample)
    categories = [column for column in sample.columns if column.kind is Kind.CATEGORICAL]
    numbers = [c.name for c in categories if any(isinstance(_meaning(v), Decimal) for v in c.levels)]
    others = [c.name for c in categories if c.levels and all(map(_is_truth_or_date, c.levels))]
    facts = {
        "Label column": quoted(sample.labels.name) if "label" in chosen else "",
        "Positive labels": listing(chosen.get("positive", ())),
        "Negative labels": listing(chosen.get("negative", ())),
        "Columns ignored": listing(chosen.get("ignore", ())),
        "Lines skipped": listing(chosen.get("skip", ())),
        "Header": _header(sample),
        "Missing marks": listing(chosen.get("na", ())),
        "Rows with missing cells": "left out" if left_out and chosen.get("missing") == "drop" else "",
        "Rows left out": f"{left_out:,}" if left_out else "",
        "Numbers read as categories in": listing(numbers),
        "Yes/no words or dates read as categories in": listing(others),
        **{title: quoted(chosen[name]) for name, title in _FILE_CHOICES.items() if name in chosen},
    }
    return [f"{what}: {which}." for what, which in facts.items() if which]


def _is_truth_or_date(text: str) -> bool:
    return type(_meaning(text)) is int or _DATE.search(text) is not None


def _header(sample: Sample) -> str:
    """Only a header that might have been a row of data, or a first line that might have been a header."""
    header, labels = sample.origin.options.get("header"), sample.labels
    if header is False:
        return "none, so the first line is data" if sample.origin.lines is not None else ""
    values = {str(label).casefold() for label in labels.positive + labels.negative}
    is_label = (
        labels.name.casefold() in values or isinstance(_meaning(labels.name), Decimal) or len(values) == 1
    )
    is_value = (isinstance(_meaning(c.name), Decimal) or c.name in c.levels for c in sample.columns)
    return "the first line, which is left out of the data" if header and (is_label or any(is_value)) else ""
