"""What people use today to get a readable model of a noisy table, and to find its wrong labels."""

from functools import partial
from typing import Any

import numpy as np

from consistency.core.arrays import Floats
from consistency.core.sample import Kind, Sample

from ..generators import Split
from ..misleading import Planted
from ..suite import Numbers, Outcome

MOST_LEAVES, FOLDS = 16, 5
_MOST_LEVELS = 255


def _matrix(sample: Sample) -> Floats:
    """One indicator for each category. The tree takes missing numbers as they are."""
    parts = []
    for cells, column in zip(sample.cells.T, sample.columns, strict=True):
        is_category = column.kind is Kind.CATEGORICAL
        parts.append(cells[:, None] == np.arange(len(column.levels)) if is_category else cells)
    return np.column_stack(parts).astype(float)


def tree(split: Split, limit: float) -> Outcome:
    """Scikit-learn's CART, with the number of leaves chosen by cross-validation."""
    from sklearn.model_selection import GridSearchCV
    from sklearn.tree import DecisionTreeClassifier

    sizes = {"max_leaf_nodes": range(2, MOST_LEAVES + 1)}
    search = GridSearchCV(DecisionTreeClassifier(random_state=split.seed), sizes, cv=FOLDS)
    search.fit(_matrix(split.train), split.train.y)
    return Outcome(score=partial(_scores, search.best_estimator_, split.test))


def _scores(fitted: Any, test: Sample) -> Numbers:
    return {
        "error": float(np.mean(fitted.predict(_matrix(test)) != test.y)),
        "tests": fitted.get_n_leaves() - 1,
    }


def _boosting(sample: Sample, seed: int) -> tuple[Any, Floats]:
    """Scikit-learn's histogram gradient boosting as it comes, and its matrix. It takes up to 255 levels."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    is_category = [0 < len(column.levels) <= _MOST_LEVELS for column in sample.columns]
    return HistGradientBoostingClassifier(categorical_features=is_category, random_state=seed), sample.cells


def boosted(split: Split, limit: float) -> Outcome:
    model, cells = _boosting(split.train, split.seed)
    model.fit(cells, split.train.y)
    return Outcome(score=lambda: {"error": 1 - model.score(split.test.cells, split.test.y)})


def boosted_suspects(planted: Planted, limit: float) -> Outcome:
    """Rank the rows by the held-out probability of their own label, in random folds, as cleanlab does."""
    from sklearn.model_selection import KFold, cross_val_predict

    from consistency.tables import as_sample

    sample = as_sample(planted.X, planted.y, all_labels=True)
    folds = KFold(FOLDS, shuffle=True, random_state=planted.seed)
    chances = cross_val_predict(*_boosting(sample, planted.seed), sample.y, cv=folds, method="predict_proba")
    suspects = sample.row_ids[np.argsort(chances[np.arange(len(sample)), sample.y], kind="stable")]
    error = float(np.mean(chances.argmax(axis=1) != sample.y))
    return Outcome(numbers={"held_out": error, **planted.flipped_among(suspects.tolist())})
