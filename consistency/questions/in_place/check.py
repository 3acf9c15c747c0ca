"""Does any member of the class fit a table that stays in its engine?"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from consistency.answers import Answer, EachLabel, Survey, Verdict
from consistency.core.budget import Budget
from consistency.families import Family
from consistency.in_place.scanner import Scanner
from consistency.in_place.tally import as_part_of
from consistency.questions.certifying import STOPS, reason_for
from consistency.questions.deciding import decide, in_turn
from consistency.questions.in_place.asking import held_like, scan_certificate, started
from consistency.questions.in_place.rounds import Rounds
from consistency.questions.witness import on_witness
from consistency.tables.meaning.build import Several, against_the_rest

LABEL_SHARE = 0.5  # A rule's rare side needs rows as much as its usual one.


def one_class(family: Family, scanner: Scanner) -> Iterator[Answer]:
    rounds = Rounds(started(scanner, LABEL_SHARE))
    scanner.budget.report(_open(rounds, family))
    yield _decided(rounds, family, scanner.budget)


def several_classes(families: Sequence[Family], scanner: Scanner) -> Iterator[Survey]:
    for (survey,) in _in_turn([Rounds(started(scanner, LABEL_SHARE))], families, scanner):
        yield survey


def each_label(blank: EachLabel, families: Sequence[Family], scanner: Scanner) -> Iterator[EachLabel]:
    start = started(scanner, LABEL_SHARE, Several.FIRST_POSITIVE)
    samples = dict(against_the_rest(start.held.sample))
    tables = [
        Rounds(start._replace(held=held_like(scanner, start.held.rows, own))) for own in samples.values()
    ]
    for surveys in _in_turn(tables, families, scanner):
        whole = tables[0].whole("each against the rest")
        sample = as_part_of(whole, start.held.sample)
        yield replace(blank, sample=sample, whole=whole, by_label=dict(zip(samples, surveys, strict=True)))


def _in_turn(
    tables: Sequence[Rounds], families: Sequence[Family], scanner: Scanner
) -> Iterator[list[Survey]]:
    deciders: list[Callable[[Family, Budget], Answer]] = [
        lambda family, budget, own=own: _decided(own, family, budget)  # type: ignore[misc]
        for own in tables
    ]
    samples = [as_part_of(own.whole(), own.held.sample) for own in tables]
    for surveys in in_turn(samples, families, scanner.budget, deciders):
        yield [replace(survey, whole=own.whole()) for survey, own in zip(surveys, tables, strict=True)]


def _open(rounds: Rounds, family: Family, reason: str | None = None) -> Answer:
    whole = rounds.whole()
    return Answer(
        concept_class=family.name, sample=as_part_of(whole, rounds.held.sample), whole=whole, reason=reason
    )


def _decided(rounds: Rounds, family: Family, budget: Budget) -> Answer:
    """The budget is for the search alone.

    A scan may take all the question's time, since half of one is no use.
    """
    blank = _open(rounds, family)
    try:
        while True:
            found = decide(sample := (before := rounds.held).sample, family, budget)
            if found.verdict is Verdict.UNKNOWN:
                return _open(rounds, family, found.reason)
            if found.hypothesis is None and rounds.has_true_kinds(before):
                found, whole = on_witness(found, budget), rounds.whole()
                return replace(
                    found, sample=as_part_of(whole, found.sample or sample), whole=whole, witness_rows=None
                )
            if found.hypothesis and (rule := rounds.confirmed(found.hypothesis, family.name)):
                answer = replace(_open(rounds, family), verdict=Verdict.CONSISTENT, hypothesis=rule)
                certificate = scan_certificate(family.name, rule, rounds.held.sample, rounds.whole())
                return replace(answer, certificate=certificate)
    except STOPS as stop:
        return replace(blank, whole=rounds.whole(), reason=reason_for(stop))
