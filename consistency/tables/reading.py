"""The ways in: a file or data in memory, as guessed or as recorded, and new rows for a rule."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from consistency.core.certificate import VERSION
from consistency.core.errors import InputError
from consistency.core.files import PathLike
from consistency.core.sample import Cells, Column, Kind, Sample
from consistency.flags import Flags
from consistency.keywords import keywords
from consistency.tables import formats
from consistency.tables.cells.table import Table
from consistency.tables.formats.layout import ENCODINGS_1
from consistency.tables.formats.layout import VERSION as LAYOUT_VERSION
from consistency.tables.given import Given
from consistency.tables.meaning.build import Several, build, few
from consistency.tables.meaning.columns import Parsed
from consistency.tables.meaning.complete_cases import complete_cases
from consistency.tables.options import NAMES, Options, parse
from consistency.tables.stored import loaded, located

if TYPE_CHECKING:
    from consistency.tables.guess.header import Expected

# The guesses are imported where they are used, so that a recorded reading loads only what must be trusted.


@keywords(Flags)
def read_table(source: PathLike, **flags: Unpack[Flags]) -> Sample:
    """Read a labelled table from a file.

    Parameters
    ----------
    source : str or path
        A file in any format of docs/tables.md, a folder or a database, "-" for standard input, or
        "example:NAME".

    Returns
    -------
    Sample
        Accepted wherever `X` and `y` are. Its `origin` has the choices made, and any warnings.

    Raises
    ------
    InputError
        If the file cannot be read, or has two readings and no flag settles which.

    Examples
    --------
    >>> read_table("example:xor")
    <Sample: 4 rows, 2 columns, 2 positive>
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"read_table takes a path, not a {type(source).__name__}. Use as_sample for data.")
    return as_sample(source, **flags)


@keywords(Flags)
def as_sample(X: Any, y: Any = None, **flags: Unpack[Flags]) -> Sample:
    """Read a labelled table once, to ask several questions about it.

    Parameters
    ----------
    X : array, list of rows or of dicts, frame, sparse matrix or path
        The table.
    y : array-like, optional
        The labels. Without them, the label is one of the columns.

    Returns
    -------
    Sample
        Accepted wherever `X` and `y` are. Its `origin` has the choices made, and any warnings.

    Raises
    ------
    InputError
        If the data is not a table, or has two readings and no flag settles which.

    Examples
    --------
    >>> as_sample([[0.5, "red"], [1.5, "blue"]], ["no", "yes"])
    <Sample: 2 rows, 2 columns, 1 positive>
    """
    return Input(X, y, parse(flags)).guessed()


class Replayed(NamedTuple):
    sample: Sample
    is_outdated: bool = False  # a question would now read the table in another way


def as_recorded(
    X: Any,
    y: Any,
    layout: Any,
    columns: Sequence[Column],
    is_expected: Callable[[Sample], bool],
    flags: Flags,
    version: int = VERSION,
) -> Replayed:
    """The table, read as a certificate of this version records. If that is not the sample expected, the table
    may have come in another form, so it is read as a question would.
    """
    given = Input(X, y, parse(flags), allows_no_column=True)
    with suppress(InputError):
        if not isinstance(X, Sample):
            sample = given.recorded(layout, columns) if version > 1 else given.as_version_1(columns)
            if is_expected(sample):
                has_old_layout = (sample.origin.layout or {}).get("version", LAYOUT_VERSION) < LAYOUT_VERSION
                return Replayed(
                    sample, (version < VERSION or has_old_layout) and given.now_differs_from(sample)
                )
    return Replayed(given.guessed())


def as_model_sample(X: Any, y: Any, flags: Flags, *, text_is_categorical: bool) -> Sample:
    """A sample that needs no column beside its label."""
    given = Input(X, y, parse(flags), allows_no_column=True)
    return given.guessed(text_is_categorical=text_is_categorical)


def any_label(X: Any, y: Any = None, **flags: Unpack[Flags]) -> Sample:
    """A sample with any number of labels, of which the first is positive."""
    options = parse(flags)
    if options.positive or options.negative or options.all_labels:
        given = "--all-labels" if options.all_labels else "--positive and --negative"
        raise InputError(f"Each label takes its turn as the positive one, so leave out {given}.")
    return Input(X, y, options).guessed(Several.FIRST_POSITIVE)


def with_own_cells(X: Any, y: Any = None, **flags: Unpack[Flags]) -> Sample:
    """A sample that can give any row as the source has it."""
    given = Input(X, y, parse(flags))
    return given.with_own_cells(given.guessed())


def spare_row_ids(sample: Sample) -> tuple[str, ...]:
    """The columns that look like row ids, if the user did not choose them and others remain."""
    from consistency.tables.guess.doubts import row_id_columns

    origin = sample.origin
    ids = tuple(row_id_columns(sample, headless=origin.lines is not None and not origin.named))
    return () if origin.options.get("columns") or len(ids) == len(sample.columns) else ids


def conform(
    X: Any,
    columns: Sequence[Column],
    /,
    *,
    all_columns: Sequence[str] = (),
    needed: Collection[int] | None = None,
    **flags: Unpack[Flags],
) -> tuple[Cells, list[str]]:
    """Read every row of new data over `columns`, and return the cells with warnings.

    The flags may be those recorded for the first table. Its header and its skipped lines say nothing about
    this one, so those two apply only beside `recorded`, where they are known to be meant for the new rows.
    """
    from consistency.tables.guess import new_rows

    options = parse(flags)
    stale = options.replayed if flags.get("recorded") is not None else frozenset(NAMES)
    unset = {name: getattr(Options, name) for name in ("header", "skip") if name in stale}
    options = options.changed(replayed=stale, **unset)
    table = Input(X, None, options, new_rows.expectation(columns, all_columns)).table()
    return new_rows.conformed(table, columns, all_columns, needed, options)


class Input(Given):
    """A caller's table, with guesses for whatever the flags leave open."""

    def __init__(
        self,
        X: Any,
        y: Any,
        options: Options,
        expected: "Expected | None" = None,
        allows_no_column: bool = False,
    ) -> None:
        place, options = located(X, options)
        super().__init__(loaded(place, options) if place else X, y, options, new_rows=expected is not None)
        self.expected, self._allows_no_column = expected, allows_no_column
        self._guessed_table: Table | None = None

    def guessed_table(self) -> Table:
        self._guessed_table = self._guessed_table or self.table(self.labels())
        return self._guessed_table

    def guessed(self, several: Several = Several.REFUSED, text_is_categorical: bool = False) -> Sample:
        from consistency.tables.guess.doubts import doubts
        from consistency.tables.guess.flags import with_proposed_flags, with_text_as_categories
        from consistency.tables.guess.kinds import KindGuesser

        if isinstance(self.X, Sample):
            return self._read_already(self.X)
        apart = self.labels()
        table = self.guessed_table()
        options = with_text_as_categories(table, self.options) if text_is_categorical else self.options
        table, options = with_proposed_flags(table, options)
        guesser = KindGuesser(table, options)
        sample = build(table, apart, self.weights, options, guesser.column, several)
        if not sample.columns and not self._allows_no_column:
            raise InputError("The table has no feature column beside the label. Name one in --columns.")
        warnings = [
            *sample.origin.warnings,
            *dict.fromkeys(guesser.warnings),
            *doubts(sample, self.options, table.from_file),
        ]
        origin = replace(sample.origin, warnings=tuple(few(warnings, "more warnings are not shown.")))
        return replace(sample, origin=origin)

    def _read_already(self, sample: Sample) -> Sample:
        """A `Sample` as it is, with a refusal of any flag that would have to read it again.

        A model may still take some of its columns, and drop the rows that are incomplete in those.
        """
        options = self.options
        agreed = {"all_labels"} if sample.labels.every else set()
        agreed |= {"columns", "ignore", "missing"} if self._allows_no_column else set()
        given = [name for name in NAMES if options.demands(name) and name not in agreed]
        if given or self.y is not None:
            raise InputError(f"A Sample has been read already. Give {[*given, 'y'][0]} when you read it.")
        return complete_cases(sample, options) if self._allows_no_column else sample

    def now_differs_from(self, sample: Sample) -> bool:
        """Whether a question would now read the table otherwise than as this sample.

        A guess has no say in whether a certificate is valid, so nothing that it raises may pass.
        """
        with suppress(Exception):
            today = self.guessed()
            return (today.digest, today.origin.all_columns) != (sample.digest, sample.origin.all_columns)
        return False

    def as_version_1(self, columns: Sequence[Column]) -> Sample:
        """The sample as a certificate of version 1 has it.

        That version recorded the columns' kinds, but neither the layout nor how numbers are spelled.
        """
        from consistency.tables.guess.kinds import KindGuesser
        from consistency.tables.guess.layout import layout_of

        layout = None
        if self.source and not self.source.name.startswith("example:"):
            guessed = layout_of(self.source.limited_to(ENCODINGS_1))[0]
            layout = guessed._replace(version=1, commented=True)._asdict()
        table = self.table(apart := self.labels(), layout)
        guesser, kinds = KindGuesser(table, self.options), {column.name: column.kind for column in columns}

        def column(position: int, parsed: Parsed) -> Column:
            quantity = guesser.quantity(parsed) if kinds.get(parsed.name) is Kind.NUMERIC else None
            guess = quantity or guesser.column(position, parsed)
            return replace(guess, stored=guess.stored._replace(years_from=0))

        return build(table, apart, self.weights, self.options, column)

    def with_own_cells(self, sample: Sample) -> Sample:
        if self._guessed_table is None:
            return sample
        return replace(sample, origin=replace(sample.origin, own_cells=self._guessed_table.texts))

    def _starts_with_header(self, rows: list[Any]) -> bool:
        from consistency.tables.guess.header import HEAD, has_header

        head = [["" if cell is None else str(cell).strip() for cell in row] for row in rows[:HEAD]]
        return has_header(head, self.options, self.expected)

    def _without_layout(self, source: formats.Source) -> Table:
        from consistency.tables.guess.layout import layout_of, with_signs_as_values

        layout, warnings = layout_of(source, self.expected)
        table = formats.read(source, layout)
        if (refined := with_signs_as_values(layout, table)) != layout:
            table = formats.read(source, refined)
        return replace(table, warnings=table.warnings + warnings)
