"""A separation diagnosis in a statistician's words."""

from consistency.answers import Separation
from consistency.core.errors import counted, listing, printable, quoted
from consistency.core.numbers import EXACT, number_text
from consistency.core.rule_text import literal_text, sum_text
from consistency.core.rules import Halfspace
from consistency.core.sample import Kind, Sample
from consistency.render.rows import aligned, named, positions

_MOST = 20
_LIMITS = {"+": "→ +∞", "-": "→ -∞", "either": "→ +∞ or -∞"}


def headline(answer: Separation) -> str:
    if answer.separation == "overlap":
        return "The outcomes overlap, so logistic regression has a finite maximum-likelihood fit."
    rows = (
        "Every row is"
        if answer.separation == "complete"
        else f"{len(answer.separated_rows):,} of {answer.rows:,} rows are"
    )
    return f"{rows} predicted perfectly, so logistic regression has no finite maximum-likelihood fit."


def details(answer: Separation, sample: Sample) -> list[list[str]]:
    paragraphs = [_causes(answer, sample)] if answer.separated_rows else []
    if answer.separation == "quasi-complete":
        paragraphs.append(
            [f"Predicted perfectly: {named(sample, positions(sample, answer.separated_rows), _MOST)}."]
        )
    if answer.diverging:
        table = [[name, _LIMITS[sign]] for name, sign in answer.diverging.items()]
        more = [f"  … and {len(table) - _MOST:,} more (see --json)"] * (len(table) > _MOST)
        if "either" in answer.diverging.values():
            more.append("  (Where both signs are shown, the rows can be separated with either.)")
        paragraphs.append(["Coefficients that diverge:", *aligned(table[:_MOST], left=True), *more])
    categorical = [c for c in sample.columns if c.kind is Kind.CATEGORICAL and c.levels]
    if references := categorical[answer.concept_class != "halfspace" :]:
        paragraphs.append([f"Reference levels: {listing(f'{c.name}={c.levels[0]}' for c in references)}."])
    if answer.aliased:
        paragraphs.append([f"Set aside as constant or collinear: {listing(answer.aliased)}."])
    return [*paragraphs, _advice(answer, sample)]


def _outcome(sample: Sample, positive: bool) -> str:
    values = sample.labels.positive if positive else sample.labels.negative
    return (
        f"outcome {printable(str(values[0]))}"
        if len(values) == 1
        else f"a {'positive' if positive else 'negative'} outcome"
    )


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
        if len(form) > 300:
            names = [feature.name(sample.columns) for feature, _ in rule.weights]
            form = f"a weighted sum of {listing(names, 8)}"
            threshold = "a threshold"
        lines.append(f"No single column separates {which}, but a combination does:")
        lines.append(f"  every row where {form} is above {threshold} has {_outcome(sample, True)},")
        lines.append(f"  and every row where it is below has {_outcome(sample, False)}.")
    return lines


def _advice(answer: Separation, sample: Sample) -> list[str]:
    if answer.separation == "overlap":
        return [
            "Next: fit the model as usual. If it does not converge, rescale the columns or add a penalty."
        ]
    lines = [
        "What you can do next:",
        "  - Use Firth's correction, which gives finite estimates and keeps every column.",
    ]
    levelled = [
        fact.literal.column
        for fact in answer.explanations
        if sample.columns[fact.literal.column].kind is Kind.CATEGORICAL
    ]
    where = (
        f" of {', '.join(quoted(sample.columns[j].name) for j in dict.fromkeys(levelled))}"
        if levelled
        else ""
    )
    if any(column.kind is Kind.CATEGORICAL for column in sample.columns):
        lines.append(f"  - Merge the levels{where} that have one outcome into their neighbours.")
    lines.append(
        "  - Add a penalty (ridge or lasso) or a prior. Do not report the diverging coefficients' Wald tests."
    )
    return lines
