"""The choices of reading that a claim rests on, in words."""

from collections.abc import Callable, Iterable

from consistency.core.errors import printable
from consistency.core.sample import Column, Kind, Sample
from consistency.core.spelling import TRUTH, plain_value
from consistency.tables.cells.dates import moment
from consistency.tables.cells.numerals import is_currency, is_number, numeral
from consistency.tables.options import NONE

_FILE_CHOICES = {
    "format": "Format",
    "sheet": "Sheet",
    "encoding": "Encoding",
    "delimiter": "Delimiter",
    "decimal": "Decimal mark",
    "date_order": "Date order",
}
_LAYOUT_CHOICES = ("sheet", "delimiter", "encoding")


def conditions(sample: Sample) -> list[str]:
    """Each choice that makes the claim one about something other than the table as it stands."""
    origin, usual, layout = sample.origin, dict(sample.origin.usual), sample.origin.layout or {}
    chosen = {
        name: value for name, value in origin.options.items() if value not in (None, [], usual.get(name))
    }
    chosen |= {name: layout[name] for name in _LAYOUT_CHOICES if layout.get(name) not in (None, ",")}
    if layout.get("delimiter") == "," and _holds_other_delimiters(sample):
        chosen["delimiter"] = ","
    left_out = 0 if origin.label_codes is None else len(origin.label_codes) - len(sample)

    own = [part for column in sample.columns for part in column.parts]
    drops_weights = chosen.get("weight") == NONE and NONE not in origin.all_columns

    def columns(test: Callable[[Column], object]) -> str:
        return _in_full(dict.fromkeys(column.name for column in own if test(column)))

    def categories(test: Callable[[tuple[str, ...]], object]) -> str:
        return columns(lambda c: c.kind is Kind.CATEGORICAL and c.levels and test(c.levels))

    facts = {
        "Label column": _in_full([sample.labels.name]) if "label" in chosen else "",
        "Labels, all kept apart": _in_full(sample.labels.every),
        "Positive labels": _in_full(chosen.get("positive", ())),
        "Negative labels": _in_full(chosen.get("negative", ())),
        **{f"{flag.capitalize()} column": _in_full([name]) for flag, name in origin.counts},
        "Columns kept": _in_full(chosen.get("columns", ())),
        "Derived columns": _in_full(chosen.get("derive", ())),
        "Weight column": _in_full([chosen["weight"]]) if "weight" in chosen and not drops_weights else "",
        "The file's weights": "left out" if drops_weights else "",
        "Class weights": _in_full(chosen.get("class_weight", ())),
        "Columns ignored": _in_full(chosen.get("ignore", ())),
        "Row names": "the first cell of each row, which is left out" if layout.get("row_names") else "",
        "Lines skipped": _in_full(chosen.get("skip", ())),
        "Rows above the table left out": f"{layout['titles']:,}" if layout.get("titles") else "",
        "Lines of dashes left out": _in_full(origin.drawn_lines),
        "Header": _header(sample),
        "Quotes escaped": "by a backslash" if layout.get("escapes") else "",
        "Missing marks": _in_full(chosen.get("na", ())),
        "Words such as NA are values in": _in_full(chosen.get("keep_na", ())),
        "Rows with missing cells": "left out" if left_out and chosen.get("missing") == "drop" else "",
        "Rows left out": f"{left_out:,}" if left_out else "",
        "Numbers read as categories in": categories(_might_be_numbers),
        "Yes/no words or dates read as categories in": categories(lambda ls: all(map(_is_truth_or_date, ls))),
        "Leading zeros dropped in": columns(lambda c: c.stored.unpadded),
        "Two-digit years": ", ".join(
            f"from {c.stored.years_from} in {_in_full([c.name])}" for c in own if c.stored.years_from
        ),
        "Units left off in": columns(
            lambda c: c.stored.symbol.strip("%") and not is_currency(c.stored.symbol)
        ),
        "Decimal comma in": columns(lambda c: c.stored.decimal and "decimal" not in chosen),
        "Comma between thousands in": columns(lambda c: c.stored.grouped and "decimal" not in chosen),
        "Day first in": columns(lambda c: c.stored.date_order == "dmy" and "date_order" not in chosen),
        "Month first in": columns(lambda c: c.stored.date_order == "mdy" and "date_order" not in chosen),
        **{title: _in_full([chosen[name]]) for name, title in _FILE_CHOICES.items() if name in chosen},
    }
    return [f"{what}: {which}." for what, which in facts.items() if which]


def _in_full(items: Iterable[object]) -> str:
    """A list in full.

    If it were cut short, a certificate could pad it until the choice that matters fell off.
    """
    return ", ".join(f'"{printable(str(item))}"' for item in items)


def _holds_other_delimiters(sample: Sample) -> bool:
    labels, first_levels = sample.labels, (level for column in sample.columns for level in column.levels[:1])
    texts = [*sample.origin.all_columns, *map(str, labels.values), *first_levels]
    return not {"\t", ";", "|"}.isdisjoint("".join(texts))


def _might_be_numbers(levels: tuple[str, ...]) -> bool:
    return any(map(is_number, levels)) or all(map(numeral, levels))


def _is_truth_or_date(text: str) -> bool:
    return (text.isalpha() and text.casefold() in TRUTH) or moment(text) is not None


def _header(sample: Sample) -> str:
    """The condition on the header, stated only where the first line could be either names or data."""
    header, labels = sample.origin.options.get("header"), sample.labels
    if header is False:
        return "none, so the first line is data" if sample.origin.lines is not None else ""
    values = {str(label).casefold() for label in labels.values}
    is_label = labels.name.casefold() in values or plain_value(labels.name) is not None or len(values) == 1
    is_value = (is_number(column.name) or column.name in column.levels for column in sample.columns)
    return "the first line, which is left out of the data" if header and (is_label or any(is_value)) else ""
