"""Train a learner on part of a table, and measure its rule on the rest."""

import numbers
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Unpack

from consistency.answers import Answer, Verdict
from consistency.core.budget import Budget
from consistency.core.errors import InputError, Undecided, quoted, require, unknown_name
from consistency.core.rules import mistakes
from consistency.core.sample import Sample
from consistency.families import FAMILIES, Family
from consistency.learning.conversions import PASSES
from consistency.learning.elimination import form_of
from consistency.learning.generalisation import risk_bound
from consistency.learning.holdout import held_out_rows, measured, split
from consistency.learning.learned import Learned
from consistency.learning.theorems import MOST, check_count, check_fraction
from consistency.learning.training import LEARNERS, Task, Trained
from consistency.questions.asking import Keywords, ask, label_and_class, question_keywords
from consistency.questions.certifying import STOPS, reason_for
from consistency.questions.deciding import decide
from consistency.questions.holding_out import Prepared, Reader
from consistency.strategies.dependence import Dependence

_VERIFIED = ("proper", "fewest-errors")  # These ask a question, so their verdicts are verified already.
_USUAL_DELTA = 0.05
_USUAL_CLASS = {"elimination": "conjunction", "halving": "conjunction", "perceptron": "halfspace"}


@dataclass(frozen=True)
class Experiment:
    learner: str
    family: Family
    holdout: float
    delta: float | None
    passes: int

    def __post_init__(self) -> None:
        if not isinstance(self.holdout, numbers.Real) or not 0 <= self.holdout < 1:
            raise InputError(f"holdout is a fraction of the rows, from 0 to below 1, not {self.holdout!r}.")
        if self.delta is not None:
            check_fraction("delta", self.delta)
        check_count("passes", self.passes, 1, MOST)

    @property
    def blank(self) -> Learned:
        output = self.family.wider_class() if self.learner == "improper" else self.family.name
        return Learned(concept_class=self.family.name, learner=self.learner, hypothesis_class=output)

    def results(self, table: Prepared, budget: Budget) -> Iterator[Learned]:
        """Yield the learner's successive states, each measured on held-out rows that never steer it."""
        sample, dependence = table.sample, table.dependence
        sample.require_sides("`learn`")
        if sample.weights:
            raise InputError("`learn` takes no weights, since it draws rows that count alike. Use `repair`.")
        rng = budget.rng()
        is_held = held_out_rows(dependence, self.holdout, rng)
        train, test = split(sample, is_held)
        ties = dependence.take(~is_held), dependence.take(is_held)
        task = Task(train, self.family, rng.permutation(len(train)), self.passes, budget)
        time = dependence.time if dependence.has_whole_spans else None
        base = replace(self.blank, sample=sample, training_rows=len(train), group=dependence.group, time=time)
        latest = base = replace(base, kept_together=dependence.causes())
        try:
            for state in LEARNERS[self.learner](task):
                found = self._measured(base, state, train, test, ties)
                latest = replace(found, verdict=Verdict.UNKNOWN)  # This is reported if confirming fails.
                yield (latest := self._confirmed(found, train, budget))
        except STOPS as stop:
            yield replace(latest, reason=reason_for(stop))

    def _confirmed(self, found: Learned, train: Sample, budget: Budget) -> Learned:
        """Confirm a learner's verdict, which is only a proposal.

        A "no" needs a refutation that the verifier accepts.
        """
        if found.verdict is Verdict.CONSISTENT:
            require(found.training_errors == 0, "the rule does not fit the training rows")
        if found.verdict is Verdict.INCONSISTENT and self.learner not in _VERIFIED:
            checked = decide(train, FAMILIES[found.hypothesis_class], budget)
            if checked.verdict is Verdict.UNKNOWN:
                raise Undecided(checked.reason)
            require(checked.verdict is Verdict.INCONSISTENT, "a member does fit the training rows")
        return found

    def _measured(
        self, base: Learned, state: Trained, train: Sample, test: Sample, ties: tuple[Dependence, Dependence]
    ) -> Learned:
        found = replace(base, **vars(state))
        if state.hypothesis is None:
            return found
        rule, delta = state.hypothesis.rule, self.delta or _USUAL_DELTA
        found = replace(found, training_errors=int(mistakes(rule, train, train.y).sum()))
        if len(test):
            found = replace(found, held_out=measured(rule.accepts(test) != test.y, ties[1].units, delta))
        if self.delta is not None and found.verdict is Verdict.CONSISTENT:
            fit = Answer(concept_class=found.hypothesis_class, sample=train, hypothesis=state.hypothesis)
            found = replace(found, generalisation=risk_bound(fit, self.delta, ties[0]))
        return found


def _family_for(learner: str, concept_class: str | None) -> Family:
    """The class that the learner is to learn, if it can."""
    if not isinstance(learner, str) or learner not in LEARNERS:
        raise unknown_name("learner", learner, LEARNERS)
    name = concept_class or _USUAL_CLASS.get(learner)
    if name is None:
        raise InputError(f"The {learner} learner needs a class, such as --class 3-term-dnf.")
    family = FAMILIES[name]
    if learner in ("improper", "elimination"):
        form_of(FAMILIES[family.wider_class()] if learner == "improper" else family)
    if learner == "perceptron" and family.intercept is None:
        raise InputError(f"The Perceptron learns halfspace or homogeneous-halfspace, not {quoted(name)}.")
    return family


@question_keywords
def learn(
    X: Any,
    y: Any = None,
    concept_class: str | None = None,
    *,
    learner: str = "proper",
    holdout: float = 0.2,
    delta: float | None = None,
    passes: int = PASSES,
    group: str | int | None = None,
    time: str | int | None = None,
    **options: Unpack[Keywords],
) -> Learned:
    """Train a learner on some rows of a table, and measure its rule on the others.

    Parameters
    ----------
    X, y
        The table and its labels, as for `check`.
    concept_class : str, optional
        A spec. Elimination and Halving default to "conjunction", and the Perceptron to "halfspace".
    learner : {"proper", "fewest-errors", "improper", "elimination", "halving", "perceptron"}
        The first two are `check` and `repair`, the third is `eliminate`, and the rest are online.
    holdout : float, default 0.2
        The fraction of the rows to test on.
    delta : float, optional
        One minus the interval's confidence, which is 0.95 without it. It also adds a bound from the
        training rows alone.
    passes : int, default 100
        The most passes that the Perceptron makes.
    group, time : column or "none", optional
        Which rows are held out together, as for `audit`. With a `time`, the latest rows are held out.

    Returns
    -------
    Learned
        The verdict on the training rows, the `hypothesis`, and its errors on the `held_out` rows.

    Raises
    ------
    InputError
        If the table or an option cannot be used as given, or the learner does not take the class.

    Examples
    --------
    >>> learn("example:monk-3", "3-term-dnf", learner="improper").held_out.rows
    86
    """
    y, concept_class = label_and_class(y, concept_class, options)
    experiment = Experiment(learner, _family_for(learner, concept_class), holdout, delta, passes)
    reader = Reader(group, time, sets_ids_aside=False)
    return ask(
        X, y, experiment.blank, lambda _, own: experiment.results(reader.prepared, own), options, reader
    )
