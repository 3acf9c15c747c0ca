"""The part of an audit that proposes: derived columns, the rules of each size, leaks and the pocket."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from consistency.core.budget import Budget
from consistency.core.errors import InputError
from consistency.core.expressions import parse, written
from consistency.core.rules import moved, outcomes, used_columns
from consistency.core.sample import Sample
from consistency.questions.audit_columns import ColumnSurvey
from consistency.questions.certifying import STOPS, reason_for
from consistency.questions.holding_out import Prepared
from consistency.search.bins import Bins
from consistency.strategies import pairs
from consistency.strategies.trade_off import choice
from consistency.strategies.trade_off.folds import Folds
from consistency.strategies.trade_off.path import Candidate, Columns, Path, constant
from consistency.strategies.trade_off.pocket import pocket
from consistency.tables.meaning.derived import definition, with_columns, with_derived


@dataclass
class Searched:
    """What the search found before it ended, early if there is a `reason`.

    `sample` has the derived columns that the candidates use, and the recommended one is `candidates[chosen]`.
    """

    sample: Sample
    folds: Folds
    candidates: list[Candidate]
    chosen: int = 0
    pocket: Candidate | None = None
    survey: ColumnSurvey | None = None
    leaks: list[str] = field(default_factory=list)
    reason: str | None = None


def search(table: Prepared, sides: Sequence[bool], rare: bool | None, budget: Budget) -> Searched:
    """Search for rules that describe one of the `sides`. `rare` is the rarer of two labels."""
    sample, folds = table.sample, Folds(table.sample, table.dependence, budget.rng())
    found, path = Searched(sample, folds, [constant(sample, sides[0], folds.weights)]), None
    if len(sample.outcomes) < 2:
        return found
    try:
        budget.progress("trying ratios and differences")
        sample, columns = _with_pairs(sample, folds, budget)
        found.survey = ColumnSurvey(sample, columns.bins, table.ids, folds, budget)
        path = Path(sample, sides, folds, columns, budget)
        path.follow()
    except STOPS as stop:
        found.reason = reason_for(stop)
    if path:
        candidates = choice.holding_on_spans(path.candidates(), sample, table.dependence)
        chosen = choice.recommended(candidates, folds)
        shown = choice.shown(candidates, chosen)
        found.candidates, found.chosen = [candidates[i] for i in shown], shown.index(chosen)
    if found.survey:
        best = found.candidates[found.chosen]
        wrong = outcomes(best.rule, sample) != (sample.y if sample.labels.every else sample.y == best.side)
        found.leaks = found.survey.leaks(best.rule, folds.observations(folds.weights) @ wrong)
    if not found.chosen and not found.reason and rare is not None:
        with suppress(*STOPS):
            budget.progress("looking for a pocket")
            found.pocket = pocket(sample, rare, folds, columns, budget)
    return _with_used_pairs(found, sample)


def _with_pairs(sample: Sample, folds: Folds, budget: Budget) -> tuple[Sample, Columns]:
    """The sample with each pair that some fold admits, and the columns that each search may then test."""
    admitted, own = pairs.admitted(sample, folds, budget), range(len(sample.columns))
    defined = {c.derivation.expression for c in sample.columns if c.derivation}
    places = {}
    for pair in dict.fromkeys(pair for fold in reversed(admitted) for pair in fold):
        name = pair.name(sample.columns, [*sample.origin.all_columns, *(c.name for c in sample.columns)])
        text = written(pair.expression(sample.columns))
        with suppress(InputError):  # The values or the names are beyond what a definition may have.
            if text not in defined:
                sample = with_derived(sample, {name: parse(text)}, budget)
                places[pair] = len(sample.columns) - 1
    allowed = [[*own, *(places[pair] for pair in fold if pair in places)] for fold in admitted[:-1]]
    allowed.append(list(range(len(sample.columns))))  # This search starts from the rules of the folds.
    return sample, Columns(Bins(sample, budget), [np.array(columns, np.int64) for columns in allowed])


def _with_used_pairs(found: Searched, searched: Sample) -> Searched:
    """Give the findings' sample those derived columns of the one searched that some rule tests."""
    rules = [candidate.rule for candidate in (*found.candidates, found.pocket) if candidate]
    kept = sorted({*range(len(found.sample.columns)), *(j for rule in rules for j in used_columns(rule))})
    if len(kept) > (own_count := len(found.sample.columns)):
        places = {j: i for i, j in enumerate(kept)}
        found.sample = with_columns(searched, searched.only_columns(kept))
        notes = (definition(column) for column in found.sample.columns[own_count:])
        origin = replace(found.sample.origin, notes=(*found.sample.origin.notes, *notes))
        found.sample = replace(found.sample, origin=origin)
        found.candidates = [own._replace(rule=moved(own.rule, places)) for own in found.candidates]
        found.pocket = found.pocket and found.pocket._replace(rule=moved(found.pocket.rule, places))
    return found
