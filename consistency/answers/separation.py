"""A separation diagnosis in a statistician's words."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from consistency.answers.hypothesis import Hypothesis
from consistency.answers.results import NO, OPEN, YES, Result
from consistency.core.errors import counted, listing, printable, quoted
from consistency.core.evidence import Json
from consistency.core.numbers import EXACT, number_text
from consistency.core.rules import Halfspace, Literal
from consistency.core.sample import Kind, Sample
from consistency.render.findings import Findings
from consistency.render.rows import aligned, named, positions
from consistency.render.rule_text import literal_text, sum_text

_MOST = 20  # A list of rows, causes or coefficients is cut off after this many.
_LONGEST_SUM = 300  # A longer weighted sum is described by its columns' names.
_LIMITS = {"+": "→ +∞", "-": "→ -∞", "either": "→ +∞ or -∞"}


class Explanation(NamedTuple):
    """All of the `rows` rows on which the literal holds have this outcome."""

    literal: Literal
    positive: bool
    rows: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Separation(Result):
    """`explanations` use one column each; `direction` accounts for the `unexplained` separated rows."""

    separation: str = "unknown"
    separated_rows: list[int] = field(default_factory=list, repr=False)
    diverging: dict[str, str] = field(default_factory=dict)
    aliased: list[str] = field(default_factory=list)
    intercept: bool = field(default=True, repr=False)
    explanations: tuple[Explanation, ...] = field(default=(), repr=False)
    unexplained: int = field(default=0, repr=False)
    direction: Hypothesis | None = field(default=None, repr=False)

    @property
    def exit_code(self) -> int:
        return {"overlap": YES, "unknown": OPEN}.get(self.separation, NO)

    def headline(self) -> tuple[str, str]:
        if self.separation == "unknown":
            return super().headline()
        some = f"{len(self.separated_rows):,} of {self.rows:,} rows are predicted perfectly"
        causes = {"overlap": "The outcomes overlap", "complete": "Every row is predicted perfectly"}
        fit = f"logistic regression has {'no' if self.separated_rows else 'a'} finite maximum-likelihood fit"
        return self.separation.upper(), f"{causes.get(self.separation, some)}, so {fit}. Verified exactly."

    def findings(self) -> Findings:
        diagnosis = [*_details(self, self.sample)] if self.certificate and self.sample is not None else []
        rows = self.separated_rows if self.separation == "quasi-complete" else []
        return replace(super().findings(), diagnosis=diagnosis, direction=self.direction, separated_rows=rows)

    def as_json(self) -> Json:
        rows = {"separation": self.separation, "separated_rows": self.separated_rows}
        return super().as_json() | rows | {"diverging": self.diverging, "aliased": self.aliased}


def _details(answer: Separation, sample: Sample) -> Iterator[list[str]]:
    if answer.separated_rows:
        yield _causes(answer, sample)
    if answer.separation == "quasi-complete":
        yield [f"Predicted perfectly: {named(sample, positions(sample, answer.separated_rows), _MOST)}."]
    if answer.diverging:
        table = [[name, _LIMITS[sign]] for name, sign in answer.diverging.items()]
        more = [f"  … and {len(table) - _MOST:,} more (see --json)"] if len(table) > _MOST else []
        if "either" in answer.diverging.values():
            more.append("  (Where both signs are shown, the rows can be separated with either.)")
        yield ["Coefficients that diverge:", *aligned(table[:_MOST], left=True), *more]
    categorical = [c for c in sample.columns if c.kind is Kind.CATEGORICAL and c.levels]
    if references := categorical if answer.intercept else categorical[1:]:
        yield [f"Reference levels: {listing(f'{c.name}={c.levels[0]}' for c in references)}."]
    if answer.aliased:
        yield [f"Set aside as constant or collinear: {listing(answer.aliased)}."]
    yield list(_advice(answer, sample))


def _outcome(sample: Sample, positive: bool) -> str:
    values = sample.labels.positive if positive else sample.labels.negative
    if len(values) == 1:
        return f"outcome {printable(str(values[0]))}"
    return "a positive outcome" if positive else "a negative outcome"


def _causes(answer: Separation, sample: Sample) -> list[str]:
    if sample.positives in (0, len(sample)):
        return [f"Every row has {_outcome(sample, bool(sample.positives))}."]
    lines = [
        f"Every row with {literal_text(fact.literal, sample.columns)} has {_outcome(sample, fact.positive)} "
        f"({counted(fact.rows, 'row')})."
        for fact in answer.explanations[:_MOST]
    ]
    if len(answer.explanations) > _MOST:
        lines.append(f"… and {len(answer.explanations) - _MOST:,} more like these.")
    if answer.unexplained and answer.direction and isinstance(rule := answer.direction.rule, Halfspace):
        which = f"the other {counted(answer.unexplained, 'row')}" if lines else "them"
        form, threshold = sum_text(rule, sample.columns), number_text(EXACT.minus(rule.bias))
        if len(form) > _LONGEST_SUM:
            names = [feature.name(sample.columns) for feature, _ in rule.weights]
            form = f"a weighted sum of {listing(names, 8)}"
            threshold = "a threshold"
        lines.append(f"No single column separates {which}, but a combination does:")
        lines.append(f"  every row where {form} is above {threshold} has {_outcome(sample, True)},")
        lines.append(f"  and every row where it is below has {_outcome(sample, False)}.")
    return lines


def _advice(answer: Separation, sample: Sample) -> Iterator[str]:
    if answer.separation == "overlap":
        yield "Next: fit the model as usual. If it does not converge, rescale the columns or add a penalty."
        return
    yield "What you can do next:"
    yield "  - Use Firth's correction, which gives finite estimates and keeps every column."
    if any(column.kind is Kind.CATEGORICAL for column in sample.columns):
        causes = dict.fromkeys(sample.columns[fact.literal.column] for fact in answer.explanations)
        names = ", ".join(quoted(column.name) for column in causes if column.kind is Kind.CATEGORICAL)
        levels = f"levels of {names}" if names else "levels"
        yield f"  - Merge the {levels} that have one outcome into their neighbours."
    caution = "Do not report the diverging coefficients' Wald tests."
    yield f"  - Add a penalty (ridge or lasso) or a prior. {caution}"
