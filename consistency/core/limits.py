"""Sizes beyond which input is refused at once. docs/tables.md states them for users."""

from consistency.core.errors import BadContent, InputError, SolverFailure

CELLS = 200_000_000  # of a sparse table, only the non-zeros count
COLUMNS = 1_000_000
LOADED_CELLS, LOADED_TEXT_BYTES = 5_000_000, 2**25  # A larger table in an engine stays there, if it can.
IN_PLACE_LABELS = 1000
FILE_BYTES = 2**31  # after decompression
CELL_CHARACTERS = 2**17  # in delimited text
DIGITS = 1_000
EXPONENT = 1_000
LAST_CENTURY = 9900  # the latest year from which two-digit years may count
DEFINITION_CHARACTERS, DEFINITION_DEPTH = 500, 40  # of a derived column
RULE_CHARACTERS = 4_000_000  # of a rule in SQL
RULE_BRACKETS = 20  # inside one another, where a CASE counts as a pair
RULE_DEPTH = 250  # of operations on one another's results, apart from AND and OR
PLA_ROWS = 2**20
VERTICES = 10_000
EXPANDED_CELLS = 1_000_000_000  # rows × (indicators or literals)
INEQUALITIES = 20_000_000  # rows × other labels, for a score per label
CLAUSES = 50_000_000  # that are listed one by one
ELIMINATION_BITS = 2**32  # one for each literal and each clause of fewer than k literals
CNF_LITERALS = 200_000_000
GRAM_COLUMNS = 6_000  # in a proof of rank by Cholesky factorisation
SEARCH_WORDS = 2**24  # in a table of bitsets for an exhaustive search
SEARCHED_TESTS = 24  # in a rule whose every form is searched
ANY_SIZE = 10**9 - 1  # a k beyond the rows of any table, so that its class holds a family's every rule
# A question verifies within its own 60 s. This leaves room for a slower machine, and for compiling a kernel.
VERIFY_SECONDS = 300

CERTIFICATE_BYTES = 2**29  # the JSON text after decompression
PROOF_BYTES = 2**30  # a certificate's proofs once unpacked, and so the solver's trace too
UNPACKED_BYTES = 2**24  # what the text of any certificate, and its proofs, may unpack to
UNPACKED_RATIO = 100  # and so much more for each byte of the file; a solver's proof packs to about a quarter
CERTIFICATE_ITEMS = 20_000_000
CERTIFICATE_DEPTH = 16
CERTIFICATE_DIGITS = 200_000
WORKING_BYTES = 2**28  # what a checker may hold at once, beyond the table and the certificate


def check_cells(rows: int, columns: int, non_zeros: int | None = None) -> None:
    """Refuse a table that is too large. `non_zeros` is given for a sparse one."""
    if columns > COLUMNS:
        raise InputError(f"The table has {columns:,} columns; the limit is {COLUMNS:,}. Use fewer columns.")
    if (rows * columns if non_zeros is None else non_zeros) > CELLS:
        size = f"{rows:,} rows × {columns:,} columns" if non_zeros is None else f"{non_zeros:,} non-zeros"
        raise InputError(
            f"The table has {size} or more; the limit is {CELLS:,} cells. "
            "Use fewer rows or columns: a part that nothing fits refutes all the rows."
        )


def check_dense(rows: int, columns: int) -> None:
    if rows * columns > CELLS:
        raise InputError(
            f"The sparse table has {rows:,} rows × {columns:,} columns; with its zeros, the limit is "
            f"{CELLS:,} cells. Only halfspaces and separation keep it sparse. Use those, or fewer columns."
        )


def check_working_memory(size: float) -> None:
    """A checker calls this before it holds something whose size in bytes a certificate can choose."""
    if size > WORKING_BYTES:
        raise SolverFailure(f"the evidence takes over {WORKING_BYTES >> 20} MiB to check, which is the limit")


def check_bytes(size: int, limit: int) -> None:
    if size > limit:
        raise BadContent(f"The file holds more than {limit:,} bytes, which is the limit. Use a smaller part.")
