"""What stronger models than a short rule say of each row, having never seen it.

Gradient-boosted trees find what the rule leaves out. A logistic regression and extremely randomised trees add
smoother views, which a few wrong labels sway less.
"""

import warnings
from typing import Any, NamedTuple

import numpy as np

from consistency.core.arrays import Array, Bools, Floats
from consistency.core.budget import Budget
from consistency.core.errors import TIME_IS_UP, OutOfTime
from consistency.core.sample import Kind, Sample
from consistency.strategies.dependence.agreement import coded
from consistency.strategies.trade_off.folds import Folds

_MOST_LEVELS = 60  # The rarer values of a category are pooled.
_MOST_TRAINING_CELLS, _LEAST_TRAINING_ROWS = 800_000, 2000  # A larger fold is sampled.
_LINEAR_ROWS, _FOREST_ROWS = 10_000, 4000
_MOST_ROUNDS, _LEAST_ROUNDS = 80, 10
_MOST_TREES = 160  # in one fold; with more than two labels, each round grows one for each
_TOTAL_RATE, _HIGHEST_RATE = 8.0, 0.3  # The learning rate is the first over the rounds.
# Small leaves let the trees see a rare term. The penalty and the random columns keep them from fitting noise.
_TREES = {"max_leaf_nodes": 20, "min_samples_leaf": 10, "l2_regularization": 3.0, "max_features": 0.35}
_FOREST = {"n_estimators": 40, "min_samples_leaf": 2, "max_features": 0.3, "random_state": 0}
_FOREST_SMOOTHING = 0.02  # So few trees often agree outright, which is no certainty.
_LINEAR = {"C": 0.3, "max_iter": 50}


class Opinion(NamedTuple):
    """`chances[model, row, label]` are held-out probabilities.

    The trees get the share `error` of the weight wrong.
    """

    chances: Array
    error: float


def second_opinion(sample: Sample, folds: Folds, budget: Budget) -> Opinion:
    from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression

    cells, is_category = _tree_matrix(sample)
    linear, y, rng = _linear_matrix(cells, is_category), sample.y.astype(np.intp), budget.rng()
    rounds = (
        _MOST_ROUNDS if sample.label_count == 2 else max(_LEAST_ROUNDS, _MOST_TREES // sample.label_count)
    )
    boosting = {"max_iter": rounds, "learning_rate": min(_HIGHEST_RATE, _TOTAL_RATE / rounds), **_TREES}
    most_rows = max(_LEAST_TRAINING_ROWS, _MOST_TRAINING_CELLS // cells.shape[1])
    chances, errors, seconds = np.zeros((3, len(y), sample.label_count), np.float32), 0.0, 0.0
    for held, training in zip(folds.held, folds.training, strict=False):
        budget.check(0)
        if (start := budget.now()) + seconds > budget.end:  # A fit cannot be interrupted.
            raise OutOfTime(TIME_IS_UP)
        tested, rows = np.flatnonzero(held), rng.permutation(np.flatnonzero(training))[:most_rows]
        if not len(tested) or not len(rows):
            continue
        filled = np.flatnonzero(~np.isnan(cells[rows]).all(axis=0))
        trees = HistGradientBoostingClassifier(
            **boosting, categorical_features=is_category[filled], early_stopping=False, random_state=0
        )
        fits = [
            (trees, cells[:, filled], rows),
            (LogisticRegression(**_LINEAR), linear, rows[:_LINEAR_ROWS]),
            (ExtraTreesClassifier(**_FOREST), np.nan_to_num(cells, nan=-1), rows[:_FOREST_ROWS]),
        ]
        for own, (model, matrix, known) in zip(chances, fits, strict=True):
            weights = None if sample.weights is None else training[known]
            predicted = np.zeros((len(tested), sample.label_count))
            predicted[:, np.unique(y[known])] = _fitted(
                model, matrix[known], y[known], weights, matrix[tested]
            )
            own[tested] += predicted * (held[tested] / folds.weights[tested])[:, None]
            if model is trees:
                errors += held[tested] @ (predicted.argmax(axis=1) != y[tested])
        seconds = budget.now() - start
    chances[-1] += _FOREST_SMOOTHING * (1 / sample.label_count - chances[-1])
    return Opinion(chances, float(errors / folds.weights.sum()))


def _fitted(model: Any, known: Array, y: Array, weights: Floats | None, new: Array) -> Floats | float:
    """The probabilities on new rows of each label that the known rows have."""
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    labels = len(np.unique(y))
    if labels == 1 or not known.shape[1]:
        return 1 / labels
    # Threads gain little on trees this small, and lose much when the other core is busy.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        return model.fit(known, y, weights).predict_proba(new)


def _tree_matrix(sample: Sample) -> tuple[Array, Bools]:
    """The cells, and which columns are categories.

    Numbers become ranks, and levels count from the commonest.
    """
    cells = np.full((len(sample), len(sample.columns)), np.nan, np.float32)
    is_category = np.array([column.kind is Kind.CATEGORICAL for column in sample.columns])
    for j in range(len(sample.columns)):
        present = ~np.isnan(values := sample.column(j))
        counts = np.bincount(codes := coded(values[present]))
        if is_category[j]:
            cells[present, j] = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), _MOST_LEVELS)[
                codes
            ]
        else:
            cells[present, j] = (counts.cumsum() - counts / 2)[codes]
    return cells, is_category


def _linear_matrix(cells: Array, is_category: Bools) -> Any:
    """Standardised ranks, in which a missing cell comes lowest, and an indicator for each level."""
    from scipy.sparse import csr_array, hstack
    from sklearn.preprocessing import OneHotEncoder, scale

    numbers, levels = (np.nan_to_num(cells[:, own], nan=-1) for own in (~is_category, is_category))
    if not levels.size:
        return scale(numbers.astype(float))
    indicators = OneHotEncoder().fit_transform(levels)
    return (
        hstack([csr_array(scale(numbers.astype(float))), indicators], format="csr")
        if numbers.size
        else indicators
    )
