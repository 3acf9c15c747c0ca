"""The table flags, each declared once. Their keywords, docstrings, checks and `--help` all come from here.

A new flag is one entry in `Flags`, and `tables.options.Options` then has its checked value under that name.
"""

from collections.abc import Mapping
from enum import Enum, StrEnum
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypedDict

if TYPE_CHECKING:
    from consistency.core.budget import Budget


class Section(StrEnum):
    """What a flag is about. The value is its heading in `--help`."""

    LABEL = "Labels and weights"
    COLUMNS = "Columns and cells"
    FILE = "The file, where the guess is wrong"
    DATABASE = "A database or a folder"
    MODEL = "The model"


class Form(Enum):
    """What a flag takes. The value describes that to a Python user."""

    ONE = "str or int"
    SEVERAL = "str, int or list"
    TEXT = "str"
    SWITCH = "bool"
    POSITION = "str, or int from 1"
    WEIGHT = "column or array-like"
    FACTORS = 'mapping or "balanced"'
    DEFINITIONS = "mapping of names to expressions"
    MARKS = "str or list of str"
    LINES = "int, str, range or list"
    CHARACTER = "one-character str"
    YEAR = "int"

    @property
    def is_list(self) -> bool:
        return self in (Form.SEVERAL, Form.FACTORS, Form.DEFINITIONS, Form.MARKS, Form.LINES)


class Flag(NamedTuple):
    section: Section
    form: Form
    placeholder: str
    help: str
    choices: tuple[str, ...] = ()
    default: Any = None


def _label(form: Form, placeholder: str, help: str) -> Flag:
    return Flag(Section.LABEL, form, placeholder, help)


def _columns(help: str) -> Flag:
    return Flag(Section.COLUMNS, Form.SEVERAL, "COLUMNS", help)


def _count(help: str) -> Flag:
    return Flag(Section.MODEL, Form.ONE, "COLUMN", help)


def _file(form: Form, placeholder: str, help: str, *choices: str) -> Flag:
    return Flag(Section.FILE, form, placeholder, help, choices)


_FORMATS = ("csv", "tsv", "xlsx", "parquet", "arff", "libsvm", "pla")
_MISSING = Flag(
    Section.COLUMNS,
    Form.TEXT,
    "keep|drop|error",
    "What to do with rows that have a missing cell.",
    choices=("keep", "drop", "error"),
    default="keep",
)
_DERIVE = Flag(
    Section.COLUMNS, Form.DEFINITIONS, "NAME=EXPR", 'Add a column, as in "dti = debt / income". Repeatable.'
)
_ALL_LABELS = Flag(
    Section.LABEL, Form.SWITCH, "", "Keep every label apart, with no positive side.", default=False
)
_IN_PLACE = Flag(
    Section.DATABASE,
    Form.SWITCH,
    "",
    "Whether the rows stay in the engine. By default, those of a large table do.",
)


class Flags(TypedDict, total=False):
    label: Annotated[
        Any, _label(Form.ONE, "COLUMN", "The label column: a name, a position from 1, first or last.")
    ]
    positive: Annotated[Any, _label(Form.SEVERAL, "LABEL", "A label that counts as positive.")]
    negative: Annotated[
        Any, _label(Form.SEVERAL, "LABEL", "A negative label. Those of neither side are left out.")
    ]
    all_labels: Annotated[bool | None, _ALL_LABELS]
    weight: Annotated[
        Any, _label(Form.WEIGHT, "COLUMN", "What an error on each row costs: a count, or a price.")
    ]
    class_weight: Annotated[Any, _label(Form.FACTORS, "LABEL=W|balanced", "A factor on a label's weights.")]
    columns: Annotated[Any, _columns("The only features to keep, with commas between.")]
    ignore: Annotated[Any, _columns("Columns to leave out, with commas between.")]
    categorical: Annotated[Any, _columns("Columns whose numbers are codes.")]
    numeric: Annotated[Any, _columns("Columns of numbers that look like codes.")]
    derive: Annotated[Any, _DERIVE]
    missing: Annotated[str | None, _MISSING]
    na: Annotated[
        Any, Flag(Section.COLUMNS, Form.MARKS, "MARKS", "Marks for a missing cell, in place of the usual.")
    ]
    keep_na: Annotated[Any, _columns("Columns in which NA and such words are values.")]
    successes: Annotated[Any, _count("Counts in place of a label, with the failures or the trials.")]
    failures: Annotated[Any, _count("The other outcome's counts.")]
    trials: Annotated[Any, _count("The counts of both outcomes together.")]
    header: Annotated[bool | None, _file(Form.SWITCH, "", "Whether the first row names the columns.")]
    delimiter: Annotated[str | None, _file(Form.CHARACTER, "CHAR", "What separates cells, or tab or space.")]
    decimal: Annotated[str | None, _file(Form.TEXT, ".|,", "The decimal mark.", ".", ",")]
    encoding: Annotated[str | None, _file(Form.TEXT, "NAME", "The text encoding.")]
    sheet: Annotated[str | int | None, _file(Form.POSITION, "NAME", "The sheet of a workbook.")]
    format: Annotated[str | None, _file(Form.TEXT, "NAME", f"One of {', '.join(_FORMATS)}.", *_FORMATS)]
    date_order: Annotated[str | None, _file(Form.TEXT, "dmy|mdy", "How to read 03/04/2024.", "dmy", "mdy")]
    years_from: Annotated[int | None, _file(Form.YEAR, "YEAR", "Where two-digit years start, as in 1930.")]
    skip: Annotated[Any, _file(Form.LINES, "LINES", "Lines of the file to leave out, as in 1-3,90.")]
    table: Annotated[
        str | None, Flag(Section.DATABASE, Form.TEXT, "NAME", "A table or a view of the database.")
    ]
    query: Annotated[str | None, Flag(Section.DATABASE, Form.TEXT, "SQL", "A SELECT, in place of a table.")]
    in_place: Annotated[bool | None, _IN_PLACE]
    recorded: Mapping[str, Any] | None
    budget: "Budget | None"


FLAGS: dict[str, Flag] = {
    name: hint.__metadata__[0]
    for name, hint in Flags.__annotations__.items()
    if hasattr(hint, "__metadata__")
}


def _parameter(name: str, flag: Flag) -> str:
    choices = ", ".join(f'"{choice}"' for choice in flag.choices)
    return f"{name} : {f'{{{choices}}}' if choices else flag.form.value}, optional\n    {flag.help}\n"


Flags.__doc__ = f"""The keywords that every reading function takes. docs/tables.md has the details.

{"".join(_parameter(name, flag) for name, flag in FLAGS.items())}\
recorded : mapping, optional
    An earlier sample's `origin.options`, to repeat its reading. The other flags override it.
budget : Budget, optional
    A clock that several calls share. It takes the place of a time limit, a seed and solvers.
"""


def flag_words(name: str, value: Any) -> list[str]:
    """A table flag as a command line gives it."""
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return [f"--{flag}" if value else f"--no-{flag}"]
    items = value if isinstance(value, list | tuple) else [value]
    return [word for item in items for word in (f"--{flag}", str(item))]
