"""Flags that a table's own cells call for, such as `keep_na` where NA is a value."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from consistency.core.errors import counted, flag_value, quoted
from consistency.core.spelling import TRUTH, YES_NO
from consistency.tables.cells.marks import SPELLINGS, has_real_nulls, other_texts
from consistency.tables.cells.names import Names
from consistency.tables.cells.table import Field, Table
from consistency.tables.options import Options

_LONGEST_CODE = 6


def with_proposed_flags(table: Table, options: Options) -> tuple[Table, Options]:
    """The options with the guessed flags added, and the table with a note on each of them."""
    names, notes, warnings = Names(table.names), [], []
    if doubles := doubled_columns(table, options):
        options = options.changed(
            ignore=(*options.ignore, *(names.recorded(j, table.named) for j in doubles))
        )
        notes.append(f"{counted(len(doubles), 'repeated column')} left out")
    settled = names.select((*options.keep_na, *options.ignore), lenient=True)
    for j, word, is_value in () if options.gives("na") else _words_that_may_be_values(table):
        if j in settled:
            continue
        name = table.names[j]
        if is_value:
            options = options.changed(keep_na=(*options.keep_na, names.recorded(j, table.named)))
            notes.append(f"{quoted(word)} is a value in {quoted(name)}")
        else:
            warnings.append(
                f"In column {quoted(name)}, {quoted(word)} is read as missing, though it looks like the "
                f"other codes. If it is one of them, give --keep-na {flag_value(name)}."
            )
    return replace(table, notes=(*table.notes, *notes), warnings=(*table.warnings, *warnings)), options


def with_text_as_categories(table: Table, options: Options) -> Options:
    """The options under which each column of text holds categories, whatever its texts spell."""
    names = Names(table.names)
    numeric = names.select(options.numeric, lenient=True)
    texts = {j: cells for j, cells in table.fields.items() if j not in numeric and _is_text(cells)}
    forced = [names.recorded(j, table.named) for j, cells in texts.items() if not _is_plain_yes_no(cells)]
    marked = [names.recorded(j, table.named) for j, cells in texts.items() if SPELLINGS & set(cells.texts)]
    keep_na = options.keep_na if options.gives("na") else (*options.keep_na, *marked)
    return options.changed(categorical=(*options.categorical, *forced), keep_na=keep_na)


def _is_text(cells: Field) -> bool:
    return (
        bool(cells.texts) and not cells.has_numbers and all(isinstance(cell, str) for cell in cells.objects)
    )


def _is_plain_yes_no(cells: Field) -> bool:
    """Whether the texts are a yes and a no.

    Such a column is the same factor either way, and keeps its name.
    """
    words = [text.casefold() for text in cells.texts[:3]]
    return len(set(words)) == len(words) and any(set(words) <= set(pair) for pair in YES_NO[1:])


def doubled_columns(table: Table, options: Options) -> list[int]:
    """The columns that have the name and the cells of an earlier one, unless a flag ignores either."""
    if not table.named or len(set(table.names)) == len(table.names):
        return []
    ignored = Names(table.names).select(options.ignore, lenient=True) | table.unreadable.keys()
    first: dict[str, int] = {}
    later = (j for j, name in enumerate(table.names) if j not in ignored and first.setdefault(name, j) != j)
    return [j for j in later if _are_equal(table.field(first[table.names[j]]), table.field(j))]


def _are_equal(one: Field, other: Field) -> bool:
    def spelled(cells: Field) -> np.ndarray:
        texts = cells.as_text()
        return np.array([*texts.texts, ""], object)[
            np.full(cells.size, -1) if texts.codes is None else texts.codes
        ]

    return bool((spelled(one) == spelled(other)).all())


def _words_that_may_be_values(table: Table) -> Iterator[tuple[int, str, bool]]:
    """Yield each column that holds a word such as NA, the word, and whether it is taken for a value.

    A word that is not taken for one still looks like one, and earns a warning.
    """
    marked = {j: cells for j, cells in table.fields.items() if not SPELLINGS.isdisjoint(cells.texts)}
    is_typed = not table.from_file or (table.layout or {}).get("format") == "parquet"
    codes = {j: word for j, cells in marked.items() if (word := _code_like_the_others(cells))}
    # A file writes its missing cells in one way. Other columns show which, if this one has none.
    leaves_cells_empty = (
        bool(codes) and len(codes) == len(marked) and any(map(_has_empty_cell, table.fields.values()))
    )
    for j, cells in marked.items():
        if cells.literal:
            continue
        if is_typed and has_real_nulls(cells):
            yield j, next(text for text in cells.texts if text in SPELLINGS), True
        elif j in codes:
            yield j, codes[j], leaves_cells_empty or _has_empty_cell(cells)


def _has_empty_cell(cells: Field) -> bool:
    return bool(cells.empty_cells().any())


def _code_like_the_others(cells: Field) -> str | None:
    """A word such as NA that looks like the column's other codes, if there is one.

    NA among EU and APAC, or Na among Cl and Mg. No program writes a missing cell as Na, Nan or Null.
    """
    others = [] if cells.has_numbers else other_texts(cells)
    if {text.casefold() for text in others} <= TRUTH.keys():
        return None
    for word in (text for text in cells.texts if text in SPELLINGS and text.isalpha()):
        if word.casefold() == "na" or word.istitle():
            has_its_case = str.istitle if word.istitle() else str.isupper if word.isupper() else str.islower
            alike = sum(
                text.isalpha() and has_its_case(text) and len(text) <= _LONGEST_CODE for text in others
            )
            if 2 * alike > len(others):
                return word
    return None
