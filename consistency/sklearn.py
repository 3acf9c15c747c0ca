"""A scikit-learn classifier whose model is one readable rule."""

import math
import numbers
import time
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from consistency.answers import Answer, Audit, Repair, Verdict
from consistency.answers.suspects import by_reliability, responsible_parts
from consistency.core.arrays import Array
from consistency.core.budget import Budget
from consistency.core.errors import InputError, listing, quoted, warn
from consistency.core.rules import Cnf, Linear, Parity, Rule, decided_rows, outcomes
from consistency.core.sample import MARKS, Cells, Sample
from consistency.core.weights import relative
from consistency.families import FAMILIES, Family
from consistency.questions.audit_stages import first_audit, load_kernels
from consistency.questions.deciding import decide
from consistency.questions.repair import repairs
from consistency.questions.settings import budget_for
from consistency.tables import as_sample
from consistency.tables.cells.frames import package_of
from consistency.verifier.classes import CLASSES
from consistency.verifier.classes.base import ALL_LABELS_CLASSES

__all__ = ["BestFit", "ConsistentClassifier"]

AUTO = "auto"
WORK_SHARE = 0.1  # The work fills this share of the time limit, so that a slower machine also finishes it.
_RETRY_GROWTH = 4  # A search that has yet to get far is run again with so many times the work.
_LEAD = 1e-3  # A part's own outcome is likelier than any other by at least this share.
_STEEP_FALL = 0.05  # of the first rule's errors


@dataclass(frozen=True, eq=False, kw_only=True)
class BestFit(Repair):
    """The rule with the fewest errors found, with what is known about whether any rule fits."""

    verdict: Verdict
    witness_rows: list[int] | None


class _Rates(NamedTuple):
    """A rule's parts in the order in which they take a row, and `chances[part, outcome]`."""

    order: Array
    chances: Array

    @classmethod
    def of(cls, rule: Rule, sample: Sample) -> "_Rates | None":
        """Laplace's rule of succession, raised where needed so that a part's own outcome is the likeliest."""
        if isinstance(rule, Linear | Parity):
            return None
        order = by_reliability(rule, sample)
        weights = relative(sample.costs) * max(1, float(sample.amount(sample.costs.sum()) / len(sample)))
        counts = np.ones((len(order), sample.label_count))
        np.add.at(counts, (responsible_parts(rule, sample, order), sample.y.astype(np.intp)), weights)
        says = [*(outcome for _, outcome in decided_rows(rule, sample)), isinstance(rule, Cnf)]
        for own, outcome in zip(counts, map(int, says), strict=True):
            own[outcome] = max(own[outcome], np.delete(own, outcome).max(initial=0) * (1 + _LEAD))
        return cls(order, counts / counts.sum(axis=1, keepdims=True))


@dataclass(eq=False, repr=False)
class ConsistentClassifier(ClassifierMixin, BaseEstimator):
    """Fit a member of a concept class to labels: exactly if one fits, else with the fewest errors found.

    Step lists, decision lists, k-columns and halfspaces take any number of labels, and the others two.

    Parameters
    ----------
    concept_class : str, default "3-term-dnf"
        A spec such as "halfspace", or "auto" for the rule that `audit` recommends, of any number of labels.
    time_limit : float or None, default 10
        Seconds, or 0 or None for no limit. It sets the amount of work, and the clock is a backstop.
    on_inconsistent : {"repair", "raise"}, default "repair"
        If no member fits, keep the rule with the fewest errors, or raise `InputError`.
    positive : label, optional
        Of two labels, the one that the rule describes. By default it is `classes_[-1]`, or with "auto"
        whichever has the better rule.
    categorical : column or list of columns, optional
        Columns whose numbers are codes, by name or by position from 1.
    class_weight : dict or "balanced", optional
        For some labels, what an error on one of their rows costs. It multiplies `sample_weight`.
    random_state : int, RandomState or None, default 0
        The same whole number gives the same rule.

    Attributes
    ----------
    answer_ : Answer, BestFit or Audit
        An `Answer` if the rule was found to fit every row at once, else a `BestFit`. With "auto", an `Audit`.
    hypothesis_ : Hypothesis
        The rule, which `str()` prints.
    classes_ : numpy.ndarray
        The labels, sorted.

    Examples
    --------
    >>> model = ConsistentClassifier("conjunction").fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    >>> print(model.hypothesis_)
    c1 = 1 AND c2 = 1
    """

    concept_class: str = "3-term-dnf"
    _: KW_ONLY
    time_limit: float | None = 10.0
    on_inconsistent: str = "repair"
    positive: Any = None
    categorical: Any = None
    class_weight: Any = None
    random_state: Any = 0

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        with suppress(InputError):  # `fit` reports a wrong name
            tags.classifier_tags.multi_class = self._takes_all_labels()
        # The checks expect a heavy class to take over the plane. A rule with the fewest errors still gives
        # the light class every region in which the heavy one has no row.
        tags.classifier_tags.poor_score = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _takes_all_labels(self) -> bool:
        return self.concept_class == AUTO or CLASSES[self.concept_class].takes_all_labels

    def __getstate__(self) -> dict[str, Any]:
        """A pickled model is handed on, so the training table stays behind."""
        state = dict(super().__getstate__())
        return state | {"answer_": state["answer_"].without_table()} if "answer_" in state else state

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "hypothesis_")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search for the rule.

        Parameters
        ----------
        X : array, frame or sparse matrix
            The rows, which may hold text and missing cells.
        y : array-like
            A label for each row.
        sample_weight : array-like, optional
            What an error on each row costs. A whole number acts as so many copies of the row, and 0 as none.

        Returns
        -------
        ConsistentClassifier
            This estimator.

        Raises
        ------
        InputError
            If the table or a parameter cannot be used, no rule was found in time, or none fits and
            `on_inconsistent` is "raise".

        Examples
        --------
        >>> ConsistentClassifier("halfspace").fit([[2], [3], [4]], [0, 1, 0]).answer_.upper
        1
        """
        self.__dict__.pop("hypothesis_", None)  # A fit that fails must not leave the last rule in use.
        family = None if self.concept_class == AUTO else FAMILIES[self.concept_class]
        if self.on_inconsistent not in ("repair", "raise"):
            raise InputError(f'on_inconsistent is "repair" or "raise", not {quoted(self.on_inconsistent)}.')
        seed = self.random_state
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        budget_for(self.time_limit, seed)  # This only checks the two values.
        sample = self._sample(X, y, sample_weight)
        start, limit = time.monotonic(), self.time_limit or math.inf
        budget = Budget(WORK_SHARE * limit, start + limit, repeatable=True, seed=int(seed))
        answer: Answer | BestFit | Audit
        if family:
            answer, timed_out = _search(sample, family, budget, exact=self.on_inconsistent == "raise")
        else:
            load_kernels()
            answer = first_audit(sample, budget_for(self.time_limit, seed), fixed=self.positive is not None)
            timed_out = answer.reason is not None
            if answer.errors and self.on_inconsistent == "raise":
                raise InputError('The recommended rule does not fit every row. Try on_inconsistent="repair".')
        if answer.hypothesis is None or answer.sample is None:
            raise InputError(
                f"No {family.name if family else 'rule'} was found: {answer.reason}. Try a longer time_limit."
            )
        if timed_out:
            notice = "The clock ended the search, so another fit may give another rule. Raise time_limit."
            warnings.warn(notice, ConvergenceWarning, stacklevel=2)
        if answer.hypothesis.labels != sample.labels:  # An audit may describe the other label.
            self._positive_at: int = 1 - self._positive_at
        self._rates = _Rates.of(answer.hypothesis.rule, answer.sample)
        self.answer_, self.hypothesis_ = replace(answer, seconds=time.monotonic() - start), answer.hypothesis
        return self

    def predict(self, X: Any) -> Array:
        """Label new rows.

        Parameters
        ----------
        X : array, frame or sparse matrix
            Rows with the columns that `fit` saw. A category that it never saw draws a warning.

        Returns
        -------
        numpy.ndarray
            One of `classes_` for each row.

        Raises
        ------
        NotFittedError
            If `fit` has not succeeded.
        ValueError
            If the columns are not those that `fit` saw.

        Examples
        --------
        >>> model = ConsistentClassifier("halfspace").fit([[20], [60]], ["no", "yes"])
        >>> model.predict([[70]]).tolist()
        ['yes']
        """
        cells = self._cells(X)
        return self.classes_[self._classes()[outcomes(self.hypothesis_.rule, cells).astype(np.intp)]]

    def predict_proba(self, X: Any) -> Array:
        """Estimate each class's probability, by its smoothed rate on the training rows of the same term.

        Parameters
        ----------
        X : array, frame or sparse matrix
            Rows with the columns that `fit` saw. A category that it never saw draws a warning.

        Returns
        -------
        numpy.ndarray
            A row for each row, in which the predicted class is the highest. A halfspace or a parity has no
            terms, and gives 1 to the predicted class and 0 to the others.

        Raises
        ------
        NotFittedError
            If `fit` has not succeeded.
        ValueError
            If the columns are not those that `fit` saw.

        Examples
        --------
        >>> model = ConsistentClassifier("conjunction").fit([[20], [60], [65]], ["no", "yes", "yes"])
        >>> model.predict_proba([[70]]).tolist()
        [[0.25, 0.75]]
        """
        cells = self._cells(X)
        rule, classes = self.hypothesis_.rule, self._classes()
        rates = getattr(self, "_rates", None)  # An earlier release saved none.
        if rates is None:
            return np.eye(len(self.classes_))[classes[outcomes(rule, cells).astype(np.intp)]]
        by_class = rates.chances @ np.eye(len(self.classes_))[classes]
        return by_class[responsible_parts(rule, cells, rates.order)]

    def _cells(self, X: Any) -> Cells:
        check_is_fitted(self)
        cells, notices = self.hypothesis_.read(self._table(X, reset=False), header=False)
        warn(notices, stacklevel=3)
        return cells

    def _classes(self) -> Array:
        """For each of the rule's outcomes, its place in `classes_`."""
        if self.hypothesis_.labels.every:
            return self._code_of
        return np.array([len(self.classes_) - 1 - self._positive_at, self._positive_at])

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

    def _sample(self, X: Any, y: Any, weight: Any) -> Sample:
        name = getattr(y, "name", None)
        y = validate_data(self, y=y)
        X = self._table(X, reset=True)
        check_consistent_length(X, y)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        labels = self.classes_.tolist()
        if (apart := len(labels) > 2) and not self._takes_all_labels():
            raise InputError(
                f"Only binary classification is supported. A {self.concept_class} has two sides, and y has "
                f"{listing(labels)}. {ALL_LABELS_CLASSES} Or wrap the classifier in "
                "sklearn.multiclass.OneVsRestClassifier."
            )
        if self.positive is not None and apart:
            raise InputError(f"positive is for two labels, and y has {listing(labels)}. Leave it out.")
        if self.positive is not None and self.positive not in labels:
            raise InputError(f"positive is {quoted(self.positive)}; choose from {listing(labels)}.")
        self._positive_at = len(labels) - 1 if self.positive is None else labels.index(self.positive)
        # A table takes "NA" for no label, and "a" and "A" for one. Here they are classes like any other.
        as_read = {str(label).strip().casefold() for label in labels} - {"", *map(str.casefold, MARKS)}
        factors = self._factors(labels)
        if len(as_read) < len(labels):
            labels = [code if apart else code == self._positive_at for code in range(len(labels))]
            y = np.array(labels)[codes]
        sample = as_sample(
            X,
            y,
            positive=[] if apart else [labels[self._positive_at]],
            all_labels=apart,
            categorical=self.categorical,
            header=False,
            weight=np.full(len(y), weight) if isinstance(weight, numbers.Real) else weight,
            class_weight={labels[code]: f for code, f in factors.items()} if factors else self.class_weight,
        )
        warn(sample.origin.warnings, stacklevel=3)
        self._code_of = codes[sample.row_ids[np.unique(sample.y, return_index=True)[1]]]  # by outcome
        named = replace(sample.labels, name=name) if isinstance(name, str) and name else sample.labels
        return replace(sample, labels=named)

    def _factors(self, labels: list[Any]) -> dict[int, Any]:
        """A mapping of class weights, by the labels' places in `classes_`."""
        if not isinstance(self.class_weight, Mapping):
            return {}
        factors = {code: self.class_weight.get(label, 1) for code, label in enumerate(labels)}
        # A fold of a cross-validation may lack a label, but then every label that it has is named.
        if (unknown := self.class_weight.keys() - labels) and labels - self.class_weight.keys():
            raise InputError(f"class_weight names {listing(unknown)}; choose from {listing(labels)}.")
        return factors


def _search(sample: Sample, family: Family, budget: Budget, exact: bool) -> tuple[Answer | BestFit, bool]:
    """The answer, and whether the clock cut it short. Repair gets half or more of the work and the time."""
    half = budget.fraction(0.5)
    checking = budget if exact else half
    checked, timed_out = decide(sample, family, checking), checking.wall_remaining <= 0
    if exact and checked.verdict is Verdict.INCONSISTENT:
        rows = listing(checked.witness_rows or ()).replace('"', "")
        raise InputError(f'No {family.name} fits: see rows {rows}. Try on_inconsistent="repair".')
    if exact or checked.verdict is Verdict.CONSISTENT:
        return checked, timed_out
    work = max(budget.remaining, half.end)
    best, is_cut_short = _repaired(sample, family, budget, work)
    if is_cut_short and budget.wall_remaining > 0:
        again = _repaired(sample, family, budget, _RETRY_GROWTH * work)[0]
        best = again if _errors(again) <= _errors(best) else best
    if best.hypothesis is None:
        # The work ended before the first rule, which is the same however long it takes.
        best = next((r for r in repairs(sample, family, replace(budget, end=math.inf)) if r.hypothesis), best)
    verdict = checked.verdict if best.implied_verdict is Verdict.UNKNOWN else best.implied_verdict
    found = BestFit(**vars(best), verdict=verdict, witness_rows=checked.witness_rows)
    return found, timed_out or budget.wall_remaining <= 0


def _errors(answer: Repair) -> float:
    return math.inf if answer.upper is None else float(answer.upper)


def _repaired(sample: Sample, family: Family, budget: Budget, work: float) -> tuple[Repair, bool]:
    """The best answer within so much work, and whether the search had yet to get far.

    It had if its rule is no better than the first, or if the errors fell steeply in the second half.
    """
    start, first, halfway = budget.now(), math.inf, math.inf
    for best in repairs(sample, family, replace(budget, end=start + work)):
        first = _errors(best) if first == math.inf else first
        halfway = _errors(best) if budget.now() <= start + work / 2 else halfway
    return best, not best.optimal and (
        _errors(best) == first or halfway - _errors(best) > _STEEP_FALL * first
    )
