"""How far a label is from a simple rule, and which rows stand out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from consistency.answers.audit_parts import AuditedRule, Pocket, Predictor
from consistency.answers.hypothesis import Hypothesis
from consistency.answers.results import OPEN, YES, Result
from consistency.answers.suspects import save_flagged, verdicts
from consistency.core.errors import counted, listing, quoted
from consistency.core.evidence import Json
from consistency.core.files import PathLike
from consistency.core.rules import DecisionList, used_columns
from consistency.core.sample import Sample
from consistency.core.weights import Amount, amount_text, as_number
from consistency.render.findings import Findings, Point, Section
from consistency.render.rows import joined, named, positions, row_table
from consistency.render.rule_lines import rule_lines, rule_size
from consistency.render.rule_text import word
from consistency.render.text import findings_text

OPINION_ROWS = 40  # Trees can say nothing about fewer.
_NAMED_GROUPS, _NAMED_ROWS = 3, 4
_SCREEN_SUSPECTS, _PAGE_SUSPECTS, _SUSPECT_COLUMNS = 8, 200, 5
_TELLING_BOUND = 0.5  # A lower bound below this share of the errors says too little to show.
_LOOKED_FOR = (
    "No leak was found. The search was for a column, or a ratio or difference of two, on which one test "
    "removes over half of the errors and leaves few, or picks out a quarter of a label with hardly a row of "
    "another; for two columns whose agreement decides it; and for an id whose order gives it away. A leak "
    "of any other kind would not be seen."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Audit(Result):
    """`finding` is "exact", "none", "near" or "partial"; "unknown" if time ran out before any rule stood out.

    `sample` has the recommended rule's side as its positive one, and the `derived` columns. `group` and
    `time` are the columns that shaped the folds, and `held_out` says how. `suspect_scores` estimate the
    chance that each suspect's label is wrong. `trees_error` is the held-out error of boosted trees, if they
    were fitted. A table in place has no positions, so the lists of rows are None there.
    """

    finding: str = "unknown"
    baseline_errors: Amount | None = None
    recommended: AuditedRule | None = field(default=None, repr=False)
    rules: list[AuditedRule] = field(default_factory=list, repr=False)
    suspect_rows: list[int] | None = field(default_factory=list, repr=False)
    suspect_scores: list[float] | None = field(default_factory=list, repr=False)
    suspect_count: int = field(default=0, repr=False)
    likely_wrong: int = 0  # how many of the first suspects are more likely wrong than not
    trees_error: float | None = None
    contradictions: list[list[int]] | None = field(default_factory=list, repr=False)
    predictors: list[Predictor] = field(default_factory=list, repr=False)
    leaks: list[str] = field(default_factory=list)
    pocket: Pocket | None = field(default=None, repr=False)
    set_aside: list[str] = field(default_factory=list)
    derived: dict[str, str] = field(default_factory=dict)
    group: str | None = None
    time: str | None = None
    held_out: str = field(default="", repr=False)
    rarer_label: str = field(default="", repr=False)  # in words; the rules' precision and recall are for it
    looked_for_leaks: bool = field(default=False, repr=False)
    shown_suspects: dict[int, float] = field(
        default_factory=dict, repr=False
    )  # those in `sample`, with scores
    part_counts: Sequence[tuple[int, int]] = field(default=(), repr=False)  # in place, as `Findings` has them
    stream_flagged: Callable[[PathLike], None] | None = field(default=None, repr=False)

    @property
    def hypothesis(self) -> Hypothesis | None:
        return self.recommended.hypothesis if self.recommended else None

    @property
    def errors(self) -> Amount | None:
        return self.recommended.upper if self.recommended else None

    @property
    def exit_code(self) -> int:
        return OPEN if self.finding == "unknown" else YES

    def without_table(self) -> Self:
        """The recommended rule with its findings. Other rules and tests would give away more of the cells."""
        return replace(super().without_table(), rules=[], predictors=[], pocket=None, stream_flagged=None)

    def save_flagged(self, path: PathLike) -> None:
        """Write the suspect rows as CSV, with their line, the rule's label, its reason and the score."""
        if self.stream_flagged:
            self.stream_flagged(path)
        else:
            save_flagged(path, self.hypothesis, self.sample, self.suspect_rows or (), self.suspect_scores)

    def headline(self) -> tuple[str, str]:
        if self.finding == "unknown" or self.recommended is None:
            return "UNKNOWN", f"No rule stood out before {self.reason or 'the search stopped'}."
        label = _constant_label(self.rules[0], quoted) if self.rules else "the commonest label"
        baseline = f"Always saying {label} gets {self._wrong(self.baseline_errors or 0)} wrong."
        if self.finding == "none":
            return "NONE", f"No simple rule beats a constant on held-out rows. {baseline}"
        if not self.recommended.tests:
            return "EXACT", "Every row has the same label."
        subject = "One test" if self.recommended.tests == 1 else f"A rule of {self.recommended.tests} tests"
        rows = f"all but {self._wrong(self.errors)}" if self.errors else "every row"
        if not self.errors and self.finding != "exact":
            rows += ", but it is longer than the labels of the independent rows"
        return self.finding.upper(), f"{subject} predicts {rows}. {baseline}"

    def _wrong(self, amount: Amount) -> str:
        return f"a weight of {amount_text(amount, 1)}" if self._is_weighted else counted(int(amount), "row")

    def opening(self) -> str:
        """The start of the text, which is known first: the finding, the rule, any leak and any pocket."""
        return findings_text(self._opening())

    def _opening(self) -> Findings:
        found = replace(super().findings(), rule=self.hypothesis, drop_rows=list(self.shown_suspects))
        found = replace(found, is_exact=not self.suspect_count, part_counts=self.part_counts)
        if self.sample is None or self.recommended is None:
            return found
        total = self.whole.weight if self.whole else self.sample.total_weight
        points = [
            Point(
                rule.tests,
                float(rule.upper / total),
                float(rule.lower / total) if _has_telling_bound(rule) else None,
                rule.holdout_error,
                rule is self.recommended,
            )
            for rule in self.rules
        ]
        sections = self._leak_warning(), self._pocket(self.sample)
        return replace(found, trade_off=points, sections=list(filter(None, sections)))

    def findings(self) -> Findings:
        found = self._opening()
        if (sample := self.sample) is None or self.recommended is None:
            return found
        later = self._suspects(sample), self._trade_off(sample), self._trees(), self._strongest()
        return replace(found, sections=[*found.sections, *filter(None, later)], notes=self._notes(sample))

    def _leak_warning(self) -> Section | None:
        if not self.leaks:
            return None
        verb, subject = ("gives", "it") if len(self.leaks) == 1 else ("give", "each")
        return Section(
            "A possible leak",
            f"Warning: {joined(list(map(word, self.leaks)))} {verb} away much of the label, so {subject} may "
            "be a leak. If a column is recorded after the outcome, or follows from how the table was put "
            "together, keep it out of any model, and --ignore it here.",
        )

    def _pocket(self, sample: Sample) -> Section | None:
        if not self.pocket:
            return None
        text = (
            f"But {self.rarer_label} is concentrated in a pocket. On held-out rows it holds "
            f"{self.pocket.recall:.0%} of that label, which makes up {self.pocket.precision:.1%} of it:"
        )
        return Section("The pocket", text, rule_lines(self.pocket.hypothesis))

    def _suspects(self, sample: Sample) -> Section | None:
        if not self.suspect_count or not self.hypothesis:
            return None
        said = verdicts(self.hypothesis, sample, list(self.shown_suspects)[:_PAGE_SUSPECTS])
        tested = used_columns(self.hypothesis.rule)
        first = sample.only_columns([*tested, *(j for j in range(len(sample.columns)) if j not in tested)])
        cells = row_table(first, said.rows, range(len(tested)), _PAGE_SUSPECTS)[0]
        added = zip(
            map(str, said.labels),
            said.terms,
            (f"{s:.2f}" for s in self.shown_suspects.values()),
            strict=False,
        )
        label = len(cells[0]) - (2 if sample.weights else 1)
        start = 0 if self.whole else 1  # A row has its place first, if it has one.
        table = [
            [*row[:start], row[label], *more, *row[start:label], *row[label + 1 :]]
            for row, more in zip(
                cells,
                [("suggested", "reason", "(score)" if "score" in cells[0] else "score"), *added],
                strict=True,
            )
        ]
        hidden, table = (self.suspect_count - len(said.rows), table) if len(said.rows) else (0, [])
        shown = {"screen_rows": _SCREEN_SUSPECTS, "screen_columns": _SUSPECT_COLUMNS}
        return Section("Suspect rows", self._about_suspects(), [], table, "", hidden, **shown)

    def _about_suspects(self) -> str:
        likely, count = self.likely_wrong, self.suspect_count
        lead = f"The rule is wrong on {counted(count, 'row')}."
        if self.whole and self.trees_error is not None:
            share = (
                f"about {likely:,} of them likely have wrong labels"
                if likely
                else "no label is likely to be wrong"
            )
            return f"{lead} By the scores of a sample, {share}."
        if self.trees_error is None:
            advice = " For a better order, allow more time." * (len(self.sample or ()) >= OPINION_ROWS)
            caveat = "No stronger model was fitted, so the scores are rough, and rest on each term's record."
            return f"{lead} {caveat}{advice}"
        if likely == count:
            verdict = f"{'Its label is' if count == 1 else 'Their labels are all'} likely to be wrong."
        elif likely:
            verdict = (
                f"The first {likely:,} likely {'has a wrong label' if likely == 1 else 'have wrong labels'}. "
                "The rest are more likely the rule's own mistakes."
            )
        else:
            verdict = "No label is likely to be wrong: these are more likely the rule's own mistakes."
        meaning = "The score estimates the chance of a wrong label, from models that never saw the row."
        return f"{lead} {verdict} {meaning}"

    def _trade_off(self, sample: Sample) -> Section:
        columns = {
            "rule": [rule_size(rule.hypothesis) if rule.tests else "a constant" for rule in self.rules],
            "for": [] if sample.labels.every else list(map(_described_label, self.rules)),
            "errors": [amount_text(rule.upper, 1) for rule in self.rules],
            "held out": [f"{rule.holdout_error:.2%}" for rule in self.rules],
            "precision": [_percent(rule.precision) for rule in self.rules],
            "recall": [_percent(rule.recall) for rule in self.rules],
            "proved": list(map(_bound_text, self.rules)),
            "": ["← recommended" * (r is self.recommended and self.finding != "unknown") for r in self.rules],
        }
        kept = [[title, *cells] for title, cells in columns.items() if any(cells)]
        rates = (
            f", and so are the precision and the recall, for {self.rarer_label}" if self.rarer_label else ""
        )
        text = f"The errors are verified exactly. Held out is an estimate{rates}. {self.held_out}"
        if self.whole:
            rates = f" The precision and the recall are for {self.rarer_label}." if self.rarer_label else ""
            counted = f"{self.whole.title} counted the errors on all rows.{rates}"
            text = f"{counted} Held out is an estimate from a sample. {self.held_out}"
        table = list(map(list, zip(*kept, strict=True)))
        return Section("Size against errors", text, table=table, screen_rows=len(table))

    def _trees(self) -> Section | None:
        if self.trees_error is None or self.recommended is None:
            return None
        own = f"{'the recommended rule' if self.recommended.tests else 'the constant'}"
        rows = "sample" if self.whole else "same folds"
        text = f"On the {rows}, boosted trees get {self.trees_error:.2%} wrong, and {own}"
        return Section("", f"{text} {self.recommended.holdout_error:.2%}.")

    def _strongest(self) -> Section | None:
        if not self.looked_for_leaks:
            return None
        table = [[p.test, word(p.label), _percent(p.precision), _percent(p.recall)] for p in self.predictors]
        lead = "The strongest columns, each on its own:" if table else "No column on its own stands out."
        header = [["condition", "for", "precision", "recall"]] if table else []
        return Section("Single columns", lead, table=header + table)

    def _notes(self, sample: Sample) -> list[str]:
        notes = [_LOOKED_FOR] if self.looked_for_leaks and not self.leaks else []
        if (last := self.rules[-1]) is not self.recommended and not last.upper:
            notes.append(
                f"The rule of {counted(last.tests, 'test')} fits every row, but too few rows speak for it to "
                "rule out luck. `minimize` finds the smallest rule that fits."
            )
        if groups := self.contradictions:
            first = [named(sample, positions(sample, rows), _NAMED_ROWS) for rows in groups[:_NAMED_GROUPS]]
            more = f"; and {len(groups) - len(first):,} more" if len(groups) > len(first) else ""
            notes.append(
                f"In {counted(len(groups), 'group')} of equal rows the labels differ, so no rule fits every "
                f"row: {'; '.join(first)}{more}."
            )
        if self.set_aside:
            notes.append(
                f"Set aside as row ids: {listing(self.set_aside)}. To keep one, list it in --columns."
            )
        if self.reason and self.finding != "unknown":
            notes.append(f"The search ended early, since {self.reason}. A larger rule may do better.")
        return notes

    def as_json(self) -> Json:
        found = {
            "baseline_errors": None if self.baseline_errors is None else as_number(self.baseline_errors),
            "errors": None if self.errors is None else as_number(self.errors),
            "hypothesis": self.hypothesis and self.hypothesis.as_json(),
            "rules": [rule.as_json() for rule in self.rules],
            "predictors": [predictor.as_json() for predictor in self.predictors],
            "pocket": self.pocket and self.pocket.as_json(),
        }
        plain = ["finding", "suspect_rows", "suspect_scores", "likely_wrong", "trees_error", "contradictions"]
        plain += ["leaks", "set_aside", "derived", "group", "time", "held_out"]
        return super().as_json() | found | {name: getattr(self, name) for name in plain}


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def _has_telling_bound(rule: AuditedRule) -> bool:
    """A constant's bound is no news, nor is that of a rule without errors."""
    return bool(rule.tests and rule.upper) and rule.lower >= _TELLING_BOUND * rule.upper


def _bound_text(rule: AuditedRule) -> str:
    if not _has_telling_bound(rule):
        return ""
    fewer = "does better" if rule.optimal else f"errs less than {amount_text(rule.lower, 1)}"
    size, noun = rule.concept_class.split("-")[:2]
    return f"no {'rule' if noun == 'test' else 'list'} of {counted(int(size), noun)} {fewer}"


def _described_label(rule: AuditedRule) -> str:
    return " or ".join(map(word, rule.positive or ())) if rule.tests else _constant_label(rule, word)


def _constant_label(constant: AuditedRule, spell: Callable[[object], str]) -> str:
    labels, rule = constant.hypothesis.labels, constant.hypothesis.rule
    if isinstance(rule, DecisionList):
        return spell(labels.predictions[rule.default])
    side = labels.positive if rule.parts else labels.negative
    return " or ".join(map(spell, side)) if len(side) <= _NAMED_GROUPS else "one of the other labels"
