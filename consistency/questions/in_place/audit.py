"""How far is the label of a table that stays in its engine from a simple rule?

An ordinary audit of a sample finds the rules, and the engine counts their errors on all rows. The one whose
errors and tests are then shortest to describe is refined, and recommended.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import cast

import numpy as np

from consistency.answers import Audit, AuditedRule, Hypothesis
from consistency.core.arrays import Floats
from consistency.core.errors import TIME_IS_UP
from consistency.core.rules import Dnf, mistakes
from consistency.core.sample import Sample
from consistency.in_place.held import Held, weighted
from consistency.in_place.scanner import Scanner
from consistency.in_place.tally import as_part_of, described
from consistency.questions.audit_stages import NEAR_SHARE, SCORE_DIGITS, audits, described_sides, with_finding
from consistency.questions.holding_out import Reader
from consistency.questions.in_place.asking import held_like, scan_certificate
from consistency.questions.in_place.counted_rules import Counted, counted_rules, first_parts, suspects
from consistency.questions.in_place.refinement import RESERVED_SCANS, Refinement
from consistency.questions.in_place.rounds import same_rule
from consistency.strategies import label_noise
from consistency.strategies.refining import price_of_a_test
from consistency.tables.meaning.build import Several
from consistency.tables.reading import Input

_LABEL_SHARE = 0.06
_SAMPLE_SHARE = 0.45  # of the time left, for the audit of the sample


def audited(reader: Reader, fixed: bool, scanner: Scanner) -> Iterator[Audit]:
    held, stands_for = _first_sample(scanner)
    found = _audit_of_sample(reader, fixed, held, stands_for)
    if found.recommended is None or found.sample is None:
        yield Audit(concept_class=found.concept_class, whole=scanner.spent(), reason=found.reason)
        return
    held, design_effect = _read_like(held, found.sample), reader.prepared.dependence.design_effect
    counts = counted_rules(held, [line.hypothesis for line in found.rules])
    if (stands_for == 1).all():  # The sample has every row, so all that its audit says holds.
        yield _described(found, held, counts[found.rules.index(found.recommended)], design_effect)
        return
    price = _price(counts) * design_effect
    best = min(counts, key=lambda own: own.cost(price))
    if best.rule.labels != held.sample.labels:
        held = _read_like(held, described_sides(held.sample, fixed)[False])
        best = counted_rules(held, [best.rule])[0]
    lines = [own.line(line.holdout_error) for own, line in zip(counts, found.rules, strict=True)]
    yield _described(_recommending(found, lines, best, price), held, best, design_effect)
    if not best.errors:
        return
    tests = best.tests
    for side, start in _either_side(held, best.rule, fixed):
        refinement = Refinement(side, stands_for)
        if proposed := list(refinement.proposals(start, price)):
            better = min(counted_rules(refinement.held, proposed[::-1]), key=lambda own: own.cost(price))
            if better.cost(price) < best.cost(price):
                held, best = refinement.held, better
        if refinement.is_cut_short:
            found = replace(found, reason=TIME_IS_UP)
        yield _described(_recommending(found, lines, best, price), held, best, design_effect)
        if not best.errors or best.tests > tests:
            return


def _either_side(held: Held, named: Hypothesis, fixed: bool) -> Iterator[tuple[Held, Hypothesis]]:
    """The rule, and its negation if that is as short. A rare exception to one is a rare term of the other."""
    yield held, named
    rule = same_rule(named, held.sample)
    if not isinstance(rule, Dnf) or not any(rule.terms):
        return
    is_flat = len(rule.terms) == 1 or all(len(term) == 1 for term in rule.terms)
    if is_flat and (side := described_sides(held.sample, fixed).get(False)) is not None:
        other = _read_like(held, side)
        yield other, Hypothesis.of(Dnf(tuple(product(*(~rule).clauses))), other.sample)


def _first_sample(scanner: Scanner) -> tuple[Held, Floats]:
    rows, stands_for = scanner.first_rows(_LABEL_SHARE)
    sample = Input(scanner.table(rows), None, scanner.options).guessed(Several.APART)
    held = held_like(scanner, rows, sample).settled()
    return held, np.append(stands_for, np.ones(len(held.rows) - len(rows)))


def _read_like(held: Held, sample: Sample) -> Held:
    return Held.read_like(held.scanner, held.rows, sample.origin.options, sample.origin.notes).as_settled()


def _audit_of_sample(reader: Reader, fixed: bool, held: Held, stands_for: Floats) -> Audit:
    """The finding and the second opinion. Lower bounds are sought only if the sample has every row."""
    scanner, budget = held.scanner, held.scanner.budget
    factors = tuple(held.sample.origin.options.get("class_weight", ()))
    reader.read(held.table, None, scanner.options.changed(class_weight=factors))
    table = reader.prepared
    if (stands_for == 1).all():
        share = budget.within(budget.remaining - RESERVED_SCANS * scanner.scan_seconds)
        return deque(audits(table, fixed, share), maxlen=1)[0]
    if stands_for.min() < stands_for.max():
        table = table._replace(sample=weighted(table.sample, stands_for))
    return list(islice(audits(table, fixed, budget.within(_SAMPLE_SHARE * budget.remaining)), 2))[-1]


def _price(counts: Sequence[Counted]) -> float:
    """The price of a test, at the noise that the best of these rules leaves. The first is the constant."""
    constant, best = counts[0], min(counts, key=lambda own: own.errors)
    rows, wrong = int(best.groups.rows.sum()), int(best.groups.rows @ best.is_wrong)
    is_rough = best is not constant and best.errors * NEAR_SHARE > constant.errors
    return price_of_a_test(rows, max(1, wrong), len(best.rule.columns), is_rough)


def _recommending(found: Audit, lines: Sequence[AuditedRule], best: Counted, price: float) -> Audit:
    """A rule that no fold has tested gets an estimate from its errors, raised by the price of its tests."""
    own = [line for line in lines if line.hypothesis is best.rule]
    chosen = own[0] if own else best.line(best.cost(price) / int(best.groups.rows.sum()))
    others = [
        line
        for line in lines
        if (line.tests < chosen.tests or line.upper < chosen.upper)
        and all(line.upper < shorter.upper for shorter in lines if shorter.tests < line.tests)
    ]
    return replace(found, rules=sorted([*others, chosen], key=lambda line: line.tests), recommended=chosen)


def _described(found: Audit, held: Held, best: Counted, design_effect: float) -> Audit:
    """The audit of the whole table. `held` has the side that the best rule describes as its positive one."""
    rule = Hypothesis.of(same_rule(best.rule, held.sample), held.sample)
    chosen = replace(cast(AuditedRule, found.recommended), hypothesis=rule)
    lines = [chosen if line is found.recommended else line for line in found.rules]
    whole = described(held, held.sample, best.groups)
    sample = as_part_of(whole, held.sample.take(np.arange(len(cast(Sample, found.sample)))))
    answer = replace(found, rules=lines, recommended=chosen, whole=whole, contradictions=None)
    answer = with_finding(answer, design_effect, sample)
    shown, scores = _scores(answer, best, sample)
    right, wrong = best.rows_by_part(~best.is_wrong), best.rows_by_part(best.is_wrong)
    answer = replace(
        answer,
        certificate=scan_certificate(chosen.concept_class, rule, held.sample, whole, chosen.upper),
        suspect_rows=None,
        suspect_scores=None,
        part_counts=list(zip(right.tolist(), (right + wrong).tolist(), strict=True)),
        stream_flagged=suspects(held, rule, scores),
    )
    if not chosen.tests:
        return replace(answer, shown_suspects={}, suspect_count=0, likely_wrong=0)
    likely = int(wrong[scores > 0.5].sum())
    return replace(
        answer, pocket=None, shown_suspects=shown, suspect_count=int(wrong.sum()), likely_wrong=likely
    )


def _scores(answer: Audit, best: Counted, sample: Sample) -> tuple[dict[int, float], Floats]:
    """The sample's wrong rows with their scores, and a score for each part of the rule.

    A part has the mean that the second opinion gave its wrong rows. Without one, its own record decides. The
    errors of a search that was cut short may well be a term that it lacks, so they get no benefit of a
    policy.
    """
    rule, counts = cast(Hypothesis, answer.hypothesis).rule, best.groups.rows.astype(float)
    is_policy = answer.finding == "near" and not answer.reason
    by_record = label_noise.scores(
        best.is_wrong, best.says, best.parts, counts, None, None, is_policy=is_policy
    )
    scores = np.zeros(len(rule.parts) + 1)
    scores[best.parts[best.is_wrong]] = by_record[best.is_wrong]
    rows = np.flatnonzero(mistakes(rule, sample, sample.y))
    ids, parts = sample.row_ids[rows], first_parts(rule, sample)[rows]
    known = {} if answer.trees_error is None else answer.shown_suspects
    own = np.array([known.get(row, np.nan) for row in ids.tolist()])
    for part in np.unique(parts[~np.isnan(own)]).tolist():
        scores[part] = np.nanmean(own[parts == part])
    own = np.where(np.isnan(own), scores[parts], own).round(SCORE_DIGITS)
    order = np.argsort(-own, kind="stable")
    return dict(zip(ids[order].tolist(), own[order].tolist(), strict=True)), scores.round(SCORE_DIGITS)
