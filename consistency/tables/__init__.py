"""Files, arrays and frames as samples. docs/tables.md says what a table means."""

from consistency.tables.examples import EXAMPLES
from consistency.tables.options import FORMATS, Flags
from consistency.tables.reading import as_sample, conform, each_label, read_table
from consistency.tables.writing import write_csv

__all__ = ["EXAMPLES", "FORMATS", "Flags", "as_sample", "conform", "each_label", "read_table", "write_csv"]
