"""Where a rare label is concentrated, though no rule that predicts it beats the constant."""

from dataclasses import replace
from typing import cast

import numpy as np

from consistency.core.budget import Budget
from consistency.core.rules import Dnf
from consistency.core.sample import Sample
from consistency.search.tidying import Tidier
from consistency.strategies.dependence.agreement import information
from consistency.strategies.trade_off.folds import Folds
from consistency.strategies.trade_off.path import Candidate, Columns, Path

_RARE_SHARE = 1 / 3
_LEAST_LIFT = 2  # A term pays where the label is this many times as common as in the whole table.
_MOST_TESTS = 6
_EVIDENCE_NATS, _TEST_NATS = 6.0, 2.0  # what a pocket must gain on held-out rows, and each of its tests


def pocket(sample: Sample, side: bool, folds: Folds, columns: Columns, budget: Budget) -> Candidate | None:
    """The short rule that says most about the label on held-out rows, if that is beyond chance.

    The search is the audit's own, with the rare label weighted up. The losses are in the table's own weights.
    """
    is_rare, rows = sample.y == side, folds.observations(folds.weights)
    share = float(folds.weights @ is_rare / folds.weights.sum())
    if not 0 < share <= _RARE_SHARE:
        return None
    factors = np.where(is_rare, max(1, 1 / (_LEAST_LIFT * share) - 1), 1)
    if folds.dependence.in_spells:  # A past spell is no pocket.
        clock = [j for j, column in enumerate(sample.columns) if column.name == folds.dependence.time]
        columns = columns._replace(allowed=[np.setdiff1d(own, clock) for own in columns.allowed])
    path = Path(sample, [side], folds, columns, budget, factors, _MOST_TESTS)
    path.follow()
    own, others = float(rows @ is_rare), float(rows @ ~is_rare)

    def evidence(candidate: Candidate) -> float:
        wrong = rows * candidate.losses / (factors * folds.weights)
        gain = information(own - wrong @ is_rare, wrong @ ~is_rare, own, others)
        return float(gain) / folds.dependence.design_effect - _TEST_NATS * candidate.tests

    best = max(path.candidates()[1:], key=evidence, default=None)
    if best is None or evidence(best) < _EVIDENCE_NATS:
        return None
    accepted = replace(sample, y=best.rule.accepts(sample))
    rule = Tidier(accepted, budget).dnf(cast(Dnf, best.rule), value_sets=True)
    return best._replace(rule=rule, losses=best.losses / factors)
