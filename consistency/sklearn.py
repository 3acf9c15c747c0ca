"""A scikit-learn classifier whose model is one readable rule."""

import math
import numbers
import time
import warnings
from collections import deque
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from consistency.answers import Answer, Repair, Verdict
from consistency.core.arrays import Array
from consistency.core.budget import Budget
from consistency.core.errors import InputError, listing, quoted, warn
from consistency.core.sample import MARKS, Sample
from consistency.families import FAMILIES, Family
from consistency.questions.asking import budget_for
from consistency.questions.check import decide
from consistency.questions.repair import repairs
from consistency.tables import as_sample
from consistency.tables.cells.frames import package_of

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.utils import check_random_state
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "consistency.sklearn needs scikit-learn 1.6 or later. Run: pip install 'scikit-learn>=1.6'"
    ) from error

__all__ = ["BestFit", "ConsistentClassifier"]

WORK_SHARE = 0.1  # of the time limit, so that a machine several times slower still finishes the same work


@dataclass(frozen=True, eq=False, kw_only=True)
class BestFit(Repair):
    """The rule with the fewest errors found, with what is known about whether any rule fits."""

    verdict: Verdict
    witness_rows: list[int] | None


class ConsistentClassifier(ClassifierMixin, BaseEstimator):
    """Fit a member of a concept class to two labels: exactly if one fits, else with the fewest errors found.

    Parameters
    ----------
    concept_class : a spec such as "halfspace" or "3-term-dnf".
    time_limit : seconds, or 0 or None for no limit. It sets the amount of work, and the clock is a backstop.
    on_inconsistent : "repair" keeps the rule with the fewest errors; "raise" raises `InputError`.
    positive : the label that the rule describes. By default it is `classes_[-1]`.
    categorical : columns whose numbers are codes, by name or by position from 1.
    random_state : the same whole number gives the same rule.

    Attributes
    ----------
    answer_ : an `Answer` if the rule was found to fit every row at once, else a `BestFit`.
    hypothesis_ : the rule; `str()` prints it.

    >>> model = ConsistentClassifier("conjunction").fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    >>> print(model.hypothesis_)
    c1 = 1 AND c2 = 1
    """

    def __init__(
        self,
        concept_class: str = "3-term-dnf",
        *,
        time_limit: float | None = 10.0,
        on_inconsistent: str = "repair",
        positive: Any = None,
        categorical: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.concept_class = concept_class
        self.time_limit = time_limit
        self.on_inconsistent = on_inconsistent
        self.positive = positive
        self.categorical = categorical
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "hypothesis_")

    def fit(self, X: Any, y: Any) -> Self:
        """X is an array or a frame, and may hold text and missing cells."""
        self.__dict__.pop("hypothesis_", None)  # a fit that fails must not leave the last rule in use
        family = FAMILIES[self.concept_class]
        if self.on_inconsistent not in ("repair", "raise"):
            raise InputError(f'on_inconsistent is "repair" or "raise", not {quoted(self.on_inconsistent)}.')
        seed = self.random_state
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        budget_for(self.time_limit, seed)
        sample = self._sample(X, y)
        start, limit = time.monotonic(), self.time_limit or math.inf
        budget = Budget(WORK_SHARE * limit, start + limit, repeatable=True, seed=int(seed))
        answer, clocked = _search(sample, family, budget, exact=self.on_inconsistent == "raise")
        if answer.hypothesis is None:
            raise InputError(f"No {family.name} was found: {answer.reason}. Try a longer time_limit.")
        if clocked:
            notice = "The clock ended the search, so another fit may give another rule. Raise time_limit."
            warnings.warn(notice, ConvergenceWarning, stacklevel=2)
        self.answer_, self.hypothesis_ = replace(answer, seconds=time.monotonic() - start), answer.hypothesis
        return self

    def predict(self, X: Any) -> Array:
        """One of `classes_` for each row. A category that `fit` never saw draws a warning."""
        codes = self._codes(X)
        return self.classes_[codes]

    def predict_proba(self, X: Any) -> Array:
        """1 for the predicted class and 0 for the other, for tools that need scores. It is no estimate."""
        codes = self._codes(X)
        return np.eye(len(self.classes_))[codes]

    def _codes(self, X: Any) -> Array:
        check_is_fitted(self)
        cells, notices = self.hypothesis_.read(self._table(X, reset=False), header=False)
        warn(notices, stacklevel=3)
        other = len(self.classes_) - 1 - self._positive_at
        return np.where(self.hypothesis_.rule.accepts(cells), self._positive_at, other)

    def _table(self, X: Any, reset: bool) -> Any:
        """Check X as scikit-learn does, but leave each column of a frame or a list its own type."""
        if package_of(X) in ("pandas", "polars") and len(X.shape) == 2:
            return validate_data(self, X, reset=reset, skip_check_array=True)
        if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
            X = np.array(X, dtype=object)
        X = validate_data(self, X, reset=reset, dtype=None, accept_sparse="csr", ensure_all_finite=False)
        if X.dtype == object and any(isinstance(cell, dict | list | set) for cell in X.flat):
            raise TypeError("Each cell of the X argument must be a string, a number, a date or missing.")
        return X

    def _sample(self, X: Any, y: Any) -> Sample:
        name = getattr(y, "name", None)
        y = validate_data(self, y=y)
        X = self._table(X, reset=True)
        check_consistent_length(X, y)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        labels = self.classes_.tolist()
        if len(labels) > 2:
            raise InputError(
                f"Only binary classification is supported, and y has {listing(labels)}. "
                "Wrap the classifier in sklearn.multiclass.OneVsRestClassifier."
            )
        if self.positive is not None and self.positive not in labels:
            raise InputError(f"positive is {quoted(self.positive)}; choose from {listing(labels)}.")
        self._positive_at = len(labels) - 1 if self.positive is None else labels.index(self.positive)
        positive = labels[self._positive_at]
        # A table takes "NA" for no label, and "a" and "A" for one. Here they are classes like any other.
        if len({str(label).strip().casefold() for label in labels} - {"", *map(str.casefold, MARKS)}) < len(
            labels
        ):
            y, positive = codes == self._positive_at, True
        sample = as_sample(X, y, positive=[positive], categorical=self.categorical, header=False)
        warn(sample.origin.warnings, stacklevel=3)
        named = replace(sample.labels, name=name) if isinstance(name, str) and name else sample.labels
        return replace(sample, cells=sample.cells.copy(), labels=named)  # the caller may go on to change X


def _search(sample: Sample, family: Family, budget: Budget, exact: bool) -> tuple[Answer | BestFit, bool]:
    """The answer, and whether the clock had a say in it. Repair keeps half of the work and of the time."""
    half = replace(budget, end=budget.end / 2, backstop=(time.monotonic() + budget.backstop) / 2)
    checked = decide(sample, family, budget if exact else half)
    clocked = (budget if exact else half).wall_remaining <= 0
    if exact and checked.verdict is Verdict.INCONSISTENT:
        rows = listing(checked.witness_rows or ()).replace('"', "")
        raise InputError(f'No {family.name} fits: see rows {rows}. Try on_inconsistent="repair".')
    if exact or checked.verdict is Verdict.CONSISTENT:
        return checked, clocked
    best = deque(repairs(sample, family, replace(budget, end=budget.now() + budget.end / 2)), maxlen=1)[0]
    if best.hypothesis is None:
        # The work ended before the first rule, which is the same however long it takes.
        best = next((r for r in repairs(sample, family, replace(budget, end=math.inf)) if r.hypothesis), best)
    verdict = checked.verdict if best.implied_verdict is Verdict.UNKNOWN else best.implied_verdict
    parts = {part.name: getattr(best, part.name) for part in fields(best)}
    found = BestFit(**parts, verdict=verdict, witness_rows=checked.witness_rows)
    return found, clocked or budget.wall_remaining <= 0
