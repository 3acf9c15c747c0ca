"""The stages of an audit of rows in memory: the finding, the second opinion, and the lower bounds."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import cast

import numpy as np

from consistency.answers import Audit, AuditedRule, Hypothesis, Pocket, lengths
from consistency.answers.audit import OPINION_ROWS
from consistency.answers.suspects import by_reliability, responsible_parts
from consistency.core.budget import Budget
from consistency.core.errors import listing
from consistency.core.expressions import parse
from consistency.core.kernels import Loader
from consistency.core.rules import mistakes, outcomes, used_columns
from consistency.core.sample import Sample
from consistency.families.short_dnf import search as short_dnf
from consistency.questions.audit_search import Searched, search
from consistency.questions.certifying import STOPS, reason_for
from consistency.questions.holding_out import Prepared, prepared
from consistency.questions.ladder import Ladder
from consistency.search.local_search import stages
from consistency.strategies import label_noise, pairs
from consistency.strategies.second_opinion import Opinion, second_opinion
from consistency.strategies.trade_off.folds import observed_rows, weights_are_counts
from consistency.tables.meaning.build import against_the_rest
from consistency.tables.meaning.derived import with_derived
from consistency.verifier.searches import short_rules

NEAR_SHARE = 10  # A rule is near if the constant makes at least this many times its errors.
SCORE_DIGITS = 4
_SEARCH_SHARE = 0.7  # of the time limit, at most; tidying and verifying need the rest
_OPINION_SHARE = 0.8  # of the time that is then left
# Lower bounds get so long, but no more than brings the whole audit to its usual length.
_BOUNDS_SECONDS, _USUAL_SECONDS, _LEAST_BOUNDS_SECONDS = 5.0, 11.0, 1.5
# A recommended rule of so few tests is proved before it is shown, for so long, in case a better one turns up.
_PROVED_FIRST, _FIRST_PROOF_SECONDS = 3, 1.0
_USUAL_ROWS, _TIME_EXPONENT = 10_000, 0.6  # on more rows, those times grow by this power


def first_audit(sample: Sample, budget: Budget, *, fixed: bool) -> Audit:
    """The finding, without the second opinion and the lower bounds.

    Rules describe the positive side if `fixed`.
    """
    return next(audits(prepared(sample, budget), fixed, budget, heeds_reading=False))


def load_kernels() -> None:
    """Wait for the kernels that a finding needs, however long they take to compile."""
    for kernel in (stages.KERNEL, pairs.KERNEL, short_dnf.KERNEL, short_rules.KERNEL):
        Loader.of(kernel).module(Budget())


def audits(table: Prepared, fixed: bool, budget: Budget, heeds_reading: bool = True) -> Iterator[Audit]:
    """Yield the finding, then the same audit with a second opinion, and then with higher lower bounds."""
    start = budget.now()
    fixed |= heeds_reading and table.callers is not None and _has_chosen_side(table.callers)
    rare = _rarer_side(table.sample)
    found = search(
        table,
        list(described_sides(table.sample, fixed)),
        rare,
        budget.within(_SEARCH_SHARE * budget.remaining),
    )
    blank = _without_rules(table, found, rare)
    if found.reason and not found.chosen and len(table.sample.outcomes) > 1:
        yield blank  # The constant is all that there is, and nothing speaks for it.
        return
    scale = max(1, len(table.sample) / _USUAL_ROWS) ** _TIME_EXPONENT
    try:
        ladder = _verified(table, found, fixed, rare, budget)
        if rare is not None and 0 < ladder.recommended.tests <= _PROVED_FIRST and ladder.recommended.upper:
            ladder.prove_recommended(budget.within(min(_FIRST_PROOF_SECONDS * scale, budget.remaining / 2)))
    except STOPS as stop:
        yield replace(blank, reason=reason_for(stop))
        return

    def described(opinion: Opinion | None) -> Audit:
        return _with_suspects(
            with_finding(_with_rules(blank, ladder), table.dependence.design_effect, ladder.sample),
            found,
            opinion,
        )

    opinion = None
    yield (answer := described(opinion))
    if answer.errors and len(table.sample) >= OPINION_ROWS:
        budget.progress("asking for a second opinion")
        with suppress(*STOPS):
            opinion = second_opinion(
                found.sample, found.folds, budget.within(_OPINION_SHARE * budget.remaining)
            )
            yield (answer := described(opinion))
    left = max(_LEAST_BOUNDS_SECONDS, start + _USUAL_SECONDS * scale - budget.now())
    with suppress(*STOPS):
        for _ in ladder.raise_bounds(budget.within(min(_BOUNDS_SECONDS * scale, left, budget.remaining / 2))):
            is_same = ladder.recommended.hypothesis is answer.hypothesis
            yield (answer := _with_derived(_with_rules(answer, ladder)) if is_same else described(opinion))


def _has_chosen_side(sample: Sample) -> bool:
    options = sample.origin.options
    return bool(options.get("negative")) or options.get("positive") != dict(sample.origin.usual).get(
        "positive"
    )


def _rarer_side(sample: Sample) -> bool | None:
    """The value of `y` that was observed less often, or None with all labels."""
    if sample.labels.every:
        return None
    observed = sample.costs if weights_are_counts(sample) else observed_rows(sample)
    return bool(2 * observed[sample.y].sum() <= observed.sum())


def described_sides(sample: Sample, fixed: bool) -> dict[bool, Sample]:
    """For each value of `y` that rules may describe, the sample in which it is positive; the rarer first."""
    if fixed or not len(sample.labels.positive) == len(sample.labels.negative) == 1:
        return {True: sample}
    other = next(own for label, own in against_the_rest(sample) if label in sample.labels.negative)
    return {True: sample, False: other} if _rarer_side(sample) else {False: other, True: sample}


def _verified(table: Prepared, found: Searched, fixed: bool, rare: bool | None, budget: Budget) -> Ladder:
    callers, is_rare = table.callers, found.sample.y == rare
    if callers is not None:
        new = found.sample.columns[len(table.sample.columns) :]
        callers = with_derived(
            callers, {c.name: parse(c.derivation.expression) for c in new if c.derivation}, budget
        )
    return Ladder(
        described_sides(found.sample, fixed),
        found.candidates,
        found.chosen,
        callers,
        lambda candidate: (None, None) if rare is None else found.folds.rates(is_rare, candidate.losses),
        budget,
    )


def _without_rules(table: Prepared, found: Searched, rare: bool | None) -> Audit:
    sample, labels = found.sample, found.sample.labels
    pocket = None
    if found.pocket:
        precision, recall = found.folds.rates(sample.y == rare, found.pocket.losses)
        hypothesis = Hypothesis.of(found.pocket.rule, sample)
        if not rare:
            hypothesis = replace(
                hypothesis, labels=replace(labels, positive=labels.negative, negative=labels.positive)
            )
        pocket = Pocket(hypothesis=hypothesis, precision=precision or 0.0, recall=recall or 0.0)
    return Audit(
        concept_class="step-list" if labels.every else "term-dnf",
        sample=sample,
        reason=found.reason,
        contradictions=_contradictions(sample),
        predictors=found.survey.predictors if found.survey else [],
        leaks=found.leaks,
        looked_for_leaks=found.survey is not None,
        pocket=pocket,
        set_aside=list(table.set_aside),
        group=table.dependence.group,
        time=table.dependence.time,
        held_out=found.folds.description(),
        rarer_label="" if rare is None else listing(labels.positive if rare else labels.negative, 3),
    )


def _contradictions(sample: Sample) -> list[list[int]]:
    groups = sample.first_equal
    rows = np.flatnonzero(np.isin(groups, groups[sample.y != sample.y[groups]]))
    members: dict[int, list[int]] = {}
    for group, row_id in zip(groups[rows].tolist(), sample.row_ids[rows].tolist(), strict=True):
        members.setdefault(group, []).append(row_id)
    return list(members.values())


def with_finding(answer: Audit, design_effect: float, sample: Sample) -> Audit:
    """Add the finding, and the derived columns. The positive side of `sample` is the recommended rule's."""
    best, baseline = cast(AuditedRule, answer.recommended), answer.rules[0].upper
    if not best.upper:
        finding = "partial" if lengths.memorises(best.hypothesis.rule, sample, design_effect) else "exact"
    elif not best.tests:
        finding = "none"
    else:
        finding = "near" if best.upper * NEAR_SHARE <= baseline else "partial"
    answer = replace(answer, finding=finding, baseline_errors=baseline)
    return _with_derived(replace(answer, concept_class=best.concept_class, sample=sample))


def _with_derived(answer: Audit) -> Audit:
    rules = [own.hypothesis for own in (*answer.rules, answer.pocket) if own]
    used = (named.columns[j] for named in rules for j in used_columns(named.rule))
    return replace(answer, derived={c.name: c.derivation.expression for c in used if c.derivation})


def _with_suspects(answer: Audit, found: Searched, opinion: Opinion | None) -> Audit:
    best, sample, folds = cast(AuditedRule, answer.recommended), cast(Sample, answer.sample), found.folds
    answer = replace(answer, trees_error=opinion.error if opinion else None)
    if not best.tests or not best.upper:
        return answer
    rule, order = best.hypothesis.rule, by_reliability(best.hypothesis.rule, sample)
    is_wrong, parts = mistakes(rule, sample, sample.y), responsible_parts(rule, sample, order)
    # The second opinion has the sides as they were read, which the rule's may not be.
    says = outcomes(rule, sample).astype(np.intp) ^ (sample.labels != found.sample.labels)
    scores = label_noise.scores(
        is_wrong,
        says,
        parts,
        folds.observations(folds.weights),
        opinion.chances if opinion else None,
        folds.dependence.units,
        is_policy=answer.finding == "near",
    )
    rows = np.flatnonzero(is_wrong)
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    ids, own = sample.row_ids[rows].tolist(), scores[rows].round(SCORE_DIGITS).tolist()
    return replace(
        answer,
        suspect_rows=ids,
        suspect_scores=own,
        shown_suspects=dict(zip(ids, own, strict=True)),
        suspect_count=len(ids),
        likely_wrong=sum(score > 0.5 for score in own),
    )


def _with_rules(answer: Audit, ladder: Ladder) -> Audit:
    return replace(
        answer, rules=list(ladder.rules), recommended=ladder.recommended, certificate=ladder.certificate
    )
