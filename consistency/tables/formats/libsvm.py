"""LIBSVM and SVMlight: a label, then index:value for each cell that is not zero."""

import re

import numpy as np

from consistency.core import limits
from consistency.core.errors import InputError, quoted
from consistency.core.spelling import PLAIN
from consistency.tables.cells.table import Table, text_field
from consistency.tables.formats.layout import Layout
from consistency.tables.formats.source import Source

_PAIR = rf"[0-9]{{1,18}}:(?:{PLAIN.pattern}|(?i:nan))"
_PAIRS = re.compile(rf"(?:{_PAIR}(?: |\Z))*+")


def read(source: Source, _: Layout) -> Table:
    lines: list[int] = []
    labels, sizes = [], []
    indices: list[int] = []
    texts: list[str] = []
    highest = 0
    for line, text in source.lines():
        if not (tokens := text.partition("#")[0].split()):
            continue
        label = "" if ":" in tokens[0] else tokens.pop(0)  # new rows may come without one
        pairs = " ".join(tokens[1:] if tokens and tokens[0].startswith("qid:") else tokens)
        if "," in label or not _PAIRS.fullmatch(pairs):
            odd = label if "," in label else next(t for t in pairs.split() if not re.fullmatch(_PAIR, t))
            raise InputError(
                f"Line {line} has {quoted(odd)}. A LIBSVM row is one label and then index:number pairs. "
                f"Correct it, or leave it out with --skip {line}."
            )
        parts = pairs.replace(":", " ").split()
        row = list(map(int, parts[::2]))
        if len(set(row)) < len(row):
            raise InputError(f"Line {line} gives an index twice. Keep one value, or give --skip {line}.")
        highest = max(highest, max(row, default=0))
        limits.check_cells(len(lines) + 1, highest, len(indices) + len(row))
        lines.append(line)
        labels.append(label)
        sizes.append(len(row))
        indices += row
        texts += parts[1::2]
    lowest = min(1, min(indices, default=1))
    names = ["label", *(f"x{i}" for i in range(lowest, highest + 1))]
    table = Table(
        names, len(lines), {0: text_field(labels)}, lines=np.array(lines, int), label=0, sparse=True
    )
    rows, columns = np.repeat(np.arange(len(lines)), sizes), np.array(indices, int) + 1 - lowest
    return table.with_numbers(rows, columns, texts, source.options.budget)
