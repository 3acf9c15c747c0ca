"""Exact counts and weights of all the table's rows, by label and by what some rules say of them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Array, Bools, Indices
from consistency.core.errors import SolverFailure
from consistency.core.sample import Sample, Whole
from consistency.core.weights import Amount, amount_text, whole_if_possible
from consistency.engines.base import Query
from consistency.engines.rows import Holds, Rows
from consistency.in_place.held import LEFT_OUT, Held
from consistency.in_place.logic import TRUE, all_of, any_of, case, negated, unless_sure
from consistency.render.languages.code import chained
from consistency.render.rows import summary
from consistency.tables.cells.table import Field
from consistency.tables.meaning.weights import Coded, own_weights, weigh
from consistency.tables.stored import field_of

_WORD = 2**62  # Several keys are packed into one integer below this, since engines group faster by one.
Key = tuple[int, ...]


class Question(NamedTuple):
    """SQL for an integer from 0 up to below `size`, which is NULL in doubt."""

    sql: str
    size: int


class Tally(NamedTuple):
    """Groups of rows with the same label and the same `answers[question]`."""

    labels: Indices  # their codes
    outcomes: Indices
    answers: Array
    rows: Indices
    weights: Array

    @property
    def total(self) -> Amount:
        return self.weight(self.rows > 0)

    def weight(self, groups: Bools) -> Amount:
        return whole_if_possible(Fraction(self.weights[groups].sum()))


def tally(
    held: Held,
    questions: Sequence[Question] = (),
    answer: Callable[[Held], Sequence[Array]] = lambda _: (),
    *,
    purpose: str = "counting the rows",
    is_weighed: bool = True,
) -> Tally:
    """`answer` decides the same questions in memory, for the rows that the engine leaves in doubt."""
    counter = _Counter(held, held.weight_column if is_weighed else None)
    if not questions and held.has_kept_cells == TRUE:
        for value, count in held.scanner.label_counts.items():
            counter.add([(held.label_codes[value],)], [count], None)
        return counter.result(0)
    codes = np.arange(len(held.outcomes))
    label = case([(held.is_kept, held.by_label(codes))])
    questions = [Question(label, len(codes)), *questions]
    words = _packed(questions)
    is_counted = unless_sure(negated(held.is_kept))
    items = [(_word(own), Holds.INTEGER) for own in words]
    if counter.count_in_engine(Query(items, is_counted, is_grouped=True), words, purpose):
        in_doubt = all_of([is_counted, any_of(f"({sql} IS NULL)" for sql, _ in questions)])
        for batch in held.scanner.scan(Query(where=in_doubt), "fetching the rows in doubt"):
            grown = held.with_rows(batch)
            counter.count_here(grown, grown.after(held), answer(grown))
    return counter.result(len(questions) - 1)


def _packed(questions: Sequence[Question]) -> list[list[Question]]:
    words, size = [list[Question]()], 1
    for question in questions:
        if size * question.size > _WORD:
            words.append([])
            size = 1
        words[-1].append(question)
        size *= question.size
    return words


def _word(questions: Sequence[Question]) -> str:
    factors = np.cumprod([1, *(size for _, size in questions[:-1])]).tolist()
    return chained(" + ", [f"CAST({q.sql} AS BIGINT) * {x}" for q, x in zip(questions, factors, strict=True)])


def _unpacked(numbers: Sequence[int], words: Sequence[Sequence[Question]]) -> Key:
    key = []
    for number, questions in zip(numbers, words, strict=True):
        for question in questions:
            number, answer = divmod(number, question.size)
            key.append(answer)
    return tuple(key)


class _Counter:
    """Sums weights here, since an engine would add floats with rounding. It only groups equal weights."""

    def __init__(self, held: Held, weight_column: int | None) -> None:
        self._held, self._weight_column = held, weight_column
        self._rows, self._weights = Counter[Key](), Counter[Key]()

    def add(self, keys: Sequence[Key], counts: Sequence[int], weights: Coded | None) -> None:
        own = (
            [1] * len(keys) if weights is None else [weights.values[code] for code in weights.codes.tolist()]
        )
        for key, count, weight in zip(keys, counts, own, strict=True):
            self._rows[key] += count
            self._weights[key] += count * weight

    def _read_weights(self, cells: Field, rows: Indices) -> Coded:
        held, name = self._held, self._held.table.names[self._weight_column or 0]
        return own_weights(held.table, name, cells, rows, held.scanner.options)

    def count_in_engine(self, query: Query, words: Sequence[Sequence[Question]], purpose: str) -> bool:
        """Return whether some row is in doubt."""
        scanner, j, has_doubt = self._held.scanner, self._weight_column, False
        if j is not None:
            query = query._replace(items=[*query.items, scanner.engine.items(Query())[j]])
        for batch in scanner.scan(query, purpose):
            packed = list(zip(*map(batch.values, range(len(words))), strict=True))
            sure = np.array([i for i, numbers in enumerate(packed) if None not in numbers], np.intp)
            has_doubt |= len(sure) < len(batch)
            self._add_groups(batch.take(sure), [_unpacked(packed[i], words) for i in sure.tolist()])
        return has_doubt

    def _add_groups(self, groups: Rows, keys: Sequence[Key]) -> None:
        engine, weights = self._held.scanner.engine, None
        if self._weight_column is not None and keys:
            cells = field_of(groups.columns[-2], engine.columns[self._weight_column], engine.declares_text)
            weights = self._read_weights(cells, np.arange(len(keys)))
        self.add(keys, groups.values(-1), weights)

    def count_here(self, held: Held, rows: Indices, answers: Sequence[Array]) -> None:
        ids, weights = held.sample.row_ids[rows], None
        if self._weight_column is not None and len(rows):
            weights = self._read_weights(held.table.field(self._weight_column), ids)
        columns = [held.classes.codes[ids], *(own[rows].astype(int) for own in answers)]
        self.add(list(zip(*(own.tolist() for own in columns), strict=True)), [1] * len(rows), weights)

    def result(self, questions: int) -> Tally:
        held = self._held
        keys = [key for key in self._rows if held.outcomes[key[0]] != LEFT_OUT]
        table = np.array(keys, np.intp).reshape(len(keys), 1 + questions).T
        if (held.outcomes[table[0]] >= held.sample.label_count).any():
            raise SolverFailure("some label has so few rows that stay that the sample has none")
        groups = np.arange(len(keys))
        own = Coded([Fraction(self._weights[key]) for key in keys], groups)
        flags = held.sample.origin.options.get("class_weight", ())
        _, weights = weigh(groups, own, replace(held.classes, codes=table[0]), flags)
        rows = np.array([self._rows[key] for key in keys])
        return Tally(
            table[0], held.outcomes[table[0]], table[1:], rows, weights.costs.astype(object) * weights.unit
        )


def described(held: Held, sample: Sample, totals: Tally, is_weighed: bool = True, sides: str = "") -> Whole:
    """The whole table, with the columns and the sides that this sample of it has."""
    scanner, outcomes = held.scanner, totals.outcomes ^ (sample.labels != held.sample.labels)
    counts = tuple(int(totals.rows[outcomes == outcome].sum()) for outcome in range(sample.label_count))
    whole = scanner.spent()._replace(counts=counts, weight=totals.total)
    # A note that starts with a count, or gives the total weight, is about the rows in memory.
    notes = [
        note for note in sample.origin.notes if not note[0].isdigit() and not note.startswith("weighted")
    ]
    if held.sample.weights is not None:
        notes.append(f"weighted, in total {amount_text(whole.weight)}" if is_weighed else "weighted")
    if left_out := sum(scanner.label_counts.values()) - whole.rows:
        notes.append(f"{left_out:,} left out")
    notes.append(f"in place in {whole.title}, {whole.scans} scans, {whole.rows_fetched:,} rows fetched")
    origin = replace(sample.origin, notes=tuple(notes), whole=whole)
    return whole._replace(summary=summary(replace(sample, origin=origin), sides))


def as_part_of(whole: Whole, sample: Sample) -> Sample:
    return replace(sample, origin=replace(sample.origin, whole=whole))
