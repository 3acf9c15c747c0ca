"""What people use today to get a readable model of a noisy table."""

from functools import partial
from typing import Any

import numpy as np

from consistency.core.arrays import Floats
from consistency.core.sample import Kind, Sample

from ..generators import Split
from ..suite import Numbers, Outcome

MOST_LEAVES, FOLDS = 16, 5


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
