"""How far is the label of a table that stays in its engine from a simple rule?

An ordinary audit of a sample finds the rules, and the engine counts their errors on all rows. The recommended
one is then refined on samples that are rich in its wrong rows, and in those near its thresholds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import cast

import numpy as np

from consistency.answers import Audit, AuditedRule, Hypothesis
from consistency.answers.suspects import Verdicts, part_text, responsible_parts
from consistency.core.arrays import Array, Floats
from consistency.core.limits import ANY_SIZE
from consistency.core.rules import DecisionList, Dnf, count_tests, mistakes, outcomes
from consistency.core.sample import Sample
from consistency.core.weights import relative
from consistency.in_place.bands import threshold_bands
from consistency.in_place.held import Held, weighted
from consistency.in_place.logic import first_of
from consistency.in_place.rules import RuleSql
from consistency.in_place.scanner import Scanner
from consistency.in_place.tally import Question, Tally, as_part_of, described, tally
from consistency.questions.audit_stages import audits, with_finding
from consistency.questions.holding_out import Reader
from consistency.questions.in_place.asking import held_like, scan_certificate
from consistency.questions.in_place.rounds import FETCHED_SAMPLES, same_rule
from consistency.questions.in_place.wrong_rows import Wrong, WrongRows
from consistency.questions.ladder import family_of
from consistency.strategies import label_noise, solving
from consistency.strategies.refining import Refiner, price_of_a_test
from consistency.tables.meaning.build import Several
from consistency.tables.reading import Input

_LABEL_SHARE = 0.06
_SAMPLE_SHARE = 0.45  # of the time left, for the audit of the sample
_MOST_ROUNDS, _RESERVED_SCANS = 5, 4
_REFERENCE_SAMPLES = 6  # So many times the first sample's rows show where wrong rows are unusually dense.
_BAND_ROWS = 5  # A band reaches past so many rows of the sample before.
_UNSEEN_ROWS = (
    3  # A sample that has none of some rows leaves room for so many times what each of its own stands for.
)
_SCORE_DIGITS = 4


def audited(reader: Reader, fixed: bool, scanner: Scanner) -> Iterator[Audit]:
    held, stands_for = _first_sample(scanner)
    on_sample = _audit_of_sample(reader, fixed, held, stands_for)
    if on_sample.recommended is None or on_sample.sample is None:
        yield Audit(concept_class=on_sample.concept_class, whole=scanner.spent(), reason=on_sample.reason)
        return
    counted = _Counted(
        replace(held_like(scanner, held.rows, on_sample.sample), is_settled=True), on_sample, reader
    )
    yield (answer := counted.audit())
    if (stands_for > 1).any() and answer.errors and counted.refine(stands_for, answer):
        yield counted.audit()


def _first_sample(scanner: Scanner) -> tuple[Held, Floats]:
    rows, stands_for = scanner.first_rows(_LABEL_SHARE)
    sample = Input(scanner.table(rows), None, scanner.options).guessed(Several.APART)
    held = held_like(scanner, rows, sample).settled()
    return held, np.append(stands_for, np.ones(len(held.rows) - len(rows)))


def _audit_of_sample(reader: Reader, fixed: bool, held: Held, stands_for: Floats) -> Audit:
    """The finding and the second opinion.

    Lower bounds would hold for the sample alone, unless it has every row.
    """
    scanner, budget = held.scanner, held.scanner.budget
    factors = tuple(held.sample.origin.options.get("class_weight", ()))
    reader.read(held.table, None, scanner.options.changed(class_weight=factors))
    table = reader.prepared
    if (stands_for == 1).all():
        return list(
            audits(table, fixed, budget.within(budget.remaining - _RESERVED_SCANS * scanner.scan_seconds))
        )[-1]
    if stands_for.min() < stands_for.max():
        table = table._replace(sample=weighted(table.sample, stands_for))
    found = list(islice(audits(table, fixed, budget.within(_SAMPLE_SHARE * budget.remaining)), 2))[-1]
    rules = [replace(rule, lower=0) for rule in found.rules]
    chosen = [own for own, rule in zip(rules, found.rules, strict=True) if rule is found.recommended]
    return replace(found, rules=rules, recommended=chosen[0] if chosen else None)


class _Counted:
    """The rules of a sample's audit, with their errors on the whole table.

    `held` has the recommended rule's side as its positive one.
    """

    def __init__(self, held: Held, on_sample: Audit, reader: Reader) -> None:
        self._held = self._first = held
        self._on_sample, self._design_effect = on_sample, reader.prepared.dependence.design_effect
        self._lines, self._chosen = (
            list(on_sample.rules),
            on_sample.rules.index(cast(AuditedRule, on_sample.recommended)),
        )
        counts = self._count([line.hypothesis for line in self._lines])
        self._lines = [
            replace(line, upper=own.weight(self._is_wrong(own)))
            for line, own in zip(self._lines, counts, strict=True)
        ]
        self._counts = counts[self._chosen]

    def _count(self, rules: Sequence[Hypothesis]) -> list[Tally]:
        """For each rule, the rows by the outcome that it gives, and by its first part that holds."""
        held = self._held

        def answer(grown: Held) -> list[Array]:
            sample, own = grown.sample, [same_rule(rule, grown.sample) for rule in rules]
            return [responsible_parts(rule, sample, np.arange(_part_count(rule))) for rule in own]

        own = [cast(Dnf | DecisionList, same_rule(rule, held.sample)) for rule in rules]
        sql = [RuleSql(rule, held.sample, held.cells) for rule in own]
        firsts = (
            first_of([(s.term(term), i) for i, term in enumerate(r.parts)], len(r.parts))
            for s, r in zip(sql, own, strict=True)
        )
        questions = [Question(first, len(rule.parts) + 1) for first, rule in zip(firsts, own, strict=True)]
        counts = tally(held, questions, answer, purpose="counting the errors")
        return [
            counts._replace(answers=np.array([self._outcomes_by_part(rule)[parts], parts]))
            for rule, parts in zip(rules, counts.answers, strict=True)
        ]

    def _outcomes_by_part(self, named: Hypothesis) -> Array:
        if isinstance(rule := named.rule, DecisionList):
            return np.array([*(outcome for _, outcome in rule.steps), rule.default], int)
        return np.array([*(1 for _ in rule.parts), 0]) ^ (named.labels != self._held.sample.labels)

    @staticmethod
    def _is_wrong(counts: Tally) -> Array:
        return counts.answers[0] != counts.outcomes

    def refine(self, stands_for: Floats, answer: Audit) -> bool:
        """Return whether the recommended rule has been replaced by a better one."""
        line, counts, scanner = self._lines[self._chosen], self._counts, self._held.scanner
        rows, wrong = int(counts.rows.sum()), int(counts.rows[self._is_wrong(counts)].sum())
        is_rough = answer.finding == "partial"
        price = price_of_a_test(rows, wrong, len(line.hypothesis.columns), is_rough) * self._design_effect
        proposed = list(self._refinements(line.hypothesis, stands_for, rows, price))
        if not proposed:
            return False
        per_row = counts.weight(counts.rows > 0) / rows
        best = line.upper / per_row + price * line.tests
        for rule, own in zip(proposed, self._count(proposed), strict=True):
            errors, tests = own.weight(self._is_wrong(own)), count_tests(rule.rule, rule.columns)
            if (cost := errors / per_row + price * tests) < best:
                name = family_of(
                    cast(Dnf | DecisionList, rule.rule), len(rule.rule.parts) if rule.labels.every else tests
                ).name
                best, self._counts = cost, own
                self._lines[self._chosen] = replace(
                    line, hypothesis=rule, upper=errors, tests=tests, concept_class=name
                )
        scanner.budget.progress("searching")
        return self._keep_useful_lines(line)

    def _keep_useful_lines(self, before: AuditedRule) -> bool:
        best = self._lines[self._chosen]
        others = [line for line in self._lines if line is not best] + (
            [before] if before.tests < best.tests else []
        )
        kept = [line for line in others if line.tests < best.tests or line.upper < best.upper]
        self._lines = sorted([*kept, best], key=lambda line: line.tests)
        self._chosen = next(i for i, line in enumerate(self._lines) if line is best)
        return best is not before

    def _refinements(
        self, rule: Hypothesis, stands_for: Floats, rows: int, price: float
    ) -> Iterator[Hypothesis]:
        scanner, budget = self._held.scanner, self._held.scanner.budget
        sample = self._held.sample
        stands_for, near_rate = stands_for[sample.row_ids], 1 / stands_for.max()
        round_seconds = 0.0
        for _ in range(_MOST_ROUNDS):
            start = budget.now()
            if budget.remaining < round_seconds + _RESERVED_SCANS * scanner.scan_seconds:
                return
            own = cast(Dnf | DecisionList, same_rule(rule, sample))
            sample, stands_for, near_rate = self._rich_sample(
                own, sample, stands_for, _BAND_ROWS / near_rate, rows
            )
            own = cast(Dnf | DecisionList, same_rule(rule, sample))
            better = Refiner(sample, stands_for, relative(sample.costs), price, budget).refined(own)
            if better == own:
                return
            by_id = np.zeros(len(self._held.rows))
            by_id[sample.row_ids] = stands_for
            tidy = solving.tidy_where_right(
                family_of(better, ANY_SIZE), better, weighted(sample, by_id), budget
            )
            yield (rule := Hypothesis.of(tidy, sample))
            round_seconds = budget.now() - start

    def _rich_sample(
        self, rule: Dnf | DecisionList, last: Sample, stands_for: Floats, band_rows: float, rows: int
    ) -> tuple[Sample, Floats, float]:
        """A new sample, what each of its rows stands for, and its rate for rows near a threshold."""
        held, scanner = self._held, self._held.scanner
        most, bands = (
            FETCHED_SAMPLES * scanner.sample_rows,
            threshold_bands(rule, last, stands_for, band_rows),
        )
        usual = min(1, _REFERENCE_SAMPLES * scanner.sample_rows / rows)
        wrong = stands_for[mistakes(rule, last, last.y)].sum() + _UNSEEN_ROWS * stands_for.max()
        near_rate, wrong_rate = (
            max(usual, min(1, most / n)) for n in (2 * band_rows * len(bands) + 1, wrong)
        )
        fits, double = RuleSql(rule, held.sample, held.cells, bands).fits(held.outcome), scanner.engine.double
        sure = f"WHEN TRUE THEN {double(usual)} WHEN FALSE THEN {double(wrong_rate)}"
        rate = f"(CASE {fits} {sure} ELSE {double(near_rate)} END)"
        limit = (_REFERENCE_SAMPLES + 2 * FETCHED_SAMPLES) * scanner.sample_rows * 2
        fetched, stands_for = scanner.at_rates(rate, "fetching wrong rows and near ones", limit)
        self._held = held.with_rows(fetched)
        sample = self._held.sample.take(self._held.after(held))
        return sample, stands_for[sample.row_ids - len(held.rows)], near_rate

    def audit(self) -> Audit:
        held, best, counts = self._held, self._lines[self._chosen], self._counts
        rule = Hypothesis.of(same_rule(best.hypothesis, held.sample), held.sample)
        whole, lines = described(held, held.sample, counts), list(self._lines)
        lines[self._chosen] = best = replace(best, hypothesis=rule)
        sample = as_part_of(whole, held.sample.take(np.arange(len(self._first.sample))))
        answer = replace(self._on_sample, rules=lines, recommended=best, whole=whole, contradictions=None)
        answer = with_finding(answer, self._design_effect, sample)
        is_wrong, parts = self._is_wrong(counts), counts.answers[1]
        wrong, rows = (
            np.bincount(parts, counts.rows * own, len(rule.rule.parts) + 1).astype(int)
            for own in (is_wrong, 1)
        )
        shown, scores = self._scores(rule, sample, answer.finding == "near")
        return replace(
            answer,
            certificate=scan_certificate(best.concept_class, rule, held.sample, whole, best.upper),
            pocket=None if best.tests else answer.pocket,
            suspect_rows=None,
            suspect_scores=None,
            shown_suspects=shown if best.tests else {},
            suspect_count=int(wrong.sum()) if best.tests else 0,
            likely_wrong=int(wrong[scores > 0.5].sum()) if best.tests else 0,
            part_counts=list(zip((rows - wrong).tolist(), rows.tolist(), strict=True)),
            stream_flagged=self._wrong_rows(rule, scores),
        )

    def _scores(self, rule: Hypothesis, sample: Sample, is_policy: bool) -> tuple[dict[int, float], Floats]:
        """The sample's wrong rows with their scores, and a score for each part of the rule.

        A part has the mean of its rows in the sample. If it has none there, its own record decides.
        """
        counts, size = self._counts, len(rule.rule.parts) + 1
        is_wrong, (says, parts) = self._is_wrong(counts), counts.answers
        by_record = label_noise.scores(
            is_wrong, says, parts, counts.rows.astype(float), None, None, is_policy=is_policy
        )
        scores = np.zeros(size)
        scores[parts[is_wrong]] = by_record[is_wrong]
        known, firsts = (
            self._on_sample.shown_suspects,
            responsible_parts(rule.rule, sample, np.arange(_part_count(rule.rule))),
        )
        rows = np.flatnonzero(mistakes(rule.rule, sample, sample.y))
        own = np.array([known.get(row, np.nan) for row in sample.row_ids[rows].tolist()])
        for part in np.unique(firsts[rows[~np.isnan(own)]]).tolist():
            scores[part] = np.nanmean(own[firsts[rows] == part])
        own = np.where(np.isnan(own), scores[firsts[rows]], own).round(_SCORE_DIGITS)
        order = np.argsort(-own, kind="stable")
        return dict(
            zip(sample.row_ids[rows[order]].tolist(), own[order].tolist(), strict=True)
        ), scores.round(_SCORE_DIGITS)

    def _wrong_rows(self, rule: Hypothesis, scores: Floats) -> WrongRows:
        held = self._held

        def wrong_in(grown: Held) -> Wrong:
            sample = grown.sample.take(grown.after(held))
            own = replace(rule, rule=same_rule(rule, sample), columns=sample.columns)
            rows = (
                np.flatnonzero(mistakes(own.rule, sample, sample.y)) if own.rule.parts else np.zeros(0, int)
            )
            parts = responsible_parts(own.rule, sample, np.arange(_part_count(own.rule)))[rows]
            says = outcomes(own.rule, sample)[rows].tolist()
            texts = {key: part_text(own, *key) for key in set(zip(parts.tolist(), says, strict=True))}
            terms = [texts[key] for key in zip(parts.tolist(), says, strict=True)]
            return Wrong(
                sample, Verdicts(rows, [own.labels.predictions[x] for x in says], terms), scores[parts]
            )

        fits = RuleSql(rule.rule, held.sample, held.cells).fits(held.outcome)
        return WrongRows(held, held.unless_right(fits) if rule.rule.parts else "FALSE", wrong_in)


def _part_count(rule: object) -> int:
    """With the rows that no part decides, and for a list its default too."""
    return len(cast(Dnf, rule).parts) + 1 + isinstance(rule, DecisionList)
