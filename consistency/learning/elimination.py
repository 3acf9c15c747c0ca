"""The improper learner: keep every clause of at most k literals that the positives satisfy."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack, overload

import numpy as np

from consistency.answers import Hypothesis
from consistency.core import limits
from consistency.core.arrays import Array, Indices, to_words
from consistency.core.budget import Budget
from consistency.core.chains import Allowed
from consistency.core.errors import InputError, quoted
from consistency.core.linear import check_expansion
from consistency.core.rules import Cnf, Dnf, Literal, Term
from consistency.core.sample import WITHHELD, Column, Sample
from consistency.families import FAMILIES, Family
from consistency.families.protocol import ClauseForm
from consistency.flags import Flags
from consistency.keywords import keywords
from consistency.learning.clauses import Clauses, Group, PackedCnf, PackedDnf
from consistency.learning.literals import candidates, chain_of, implications, tautologies
from consistency.learning.survivors import Sieve, check_candidates, remove
from consistency.questions.asking import label_and_class
from consistency.tables import as_sample

_OBJECT_COST = 50  # A clause as a tuple of literals counts as this many of elimination's packed clauses.


def form_of(family: Family) -> ClauseForm:
    if form := family.clause_form():
        return form
    hint = "" if family.wider_class() == family.name else f" Use {family.wider_class()}, which contains it."
    raise InputError(
        f"Elimination learns conjunctions, disjunctions, k-cnf and k-dnf, not {quoted(family.name)}.{hint}"
    )


@dataclass(frozen=True, repr=False, kw_only=True)
class Eliminated(Hypothesis):
    """What elimination leaves. If it does not fit the sample, no member of the class does."""

    rule: PackedCnf | PackedDnf
    concept_class: str
    wrong_rows: tuple[int, ...]

    @property
    def fits(self) -> bool:
        """Whether elimination found no wrong row. Unlike a verdict of `check`, this is not verified."""
        return not self.wrong_rows

    @property
    def size(self) -> int:
        """The number of clauses, or terms, that no other subsumes."""
        return self.rule.packed.size

    def parts(self) -> Iterator[Term]:
        """The clauses or terms one at a time, narrowest first, however many there are."""
        return self.rule.packed.one_by_one(negate=isinstance(self.rule, Dnf))

    def __repr__(self) -> str:
        return f"<Eliminated: {self.concept_class} of size {self.size:,}, fits={self.fits}>"


@keywords(Flags)
def eliminate(X: Any, y: Any = None, concept_class: str | None = None, **flags: Unpack[Flags]) -> Eliminated:
    """Find the tightest k-CNF or conjunction over the positives, or the loosest k-DNF or disjunction.

    Parameters
    ----------
    X, y
        The table and its labels, as for `check`.
    concept_class : str, default "3-cnf"
        A k-CNF, k-DNF, conjunction or disjunction.

    Returns
    -------
    Eliminated
        A hypothesis with `fits`, `wrong_rows`, `size` and `parts()`. If it does not fit, no member of the
        class does.

    Raises
    ------
    InputError
        If the table or the class cannot be used, or there are too many candidate clauses.

    Examples
    --------
    >>> found = eliminate([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], "2-cnf")
    >>> found.fits, found.size
    (True, 2)
    """
    y, concept_class = label_and_class(y, concept_class, flags)
    form_of(family := FAMILIES[concept_class or "3-cnf"])
    (sample := as_sample(X, y, **flags)).require_sides("Clause elimination")
    return eliminate_within(sample, family, Budget())


def eliminate_within(sample: Sample, family: Family, budget: Budget) -> Eliminated:
    """`eliminate`, raising `OutOfTime` when the budget ends."""
    form = form_of(family)
    packed = _tightest(sample.flipped() if form.negated else sample, form.width, family.allowed, budget)
    wrong = sample.row_ids[(packed.satisfied(sample, budget) != form.negated) != sample.y]
    hypothesis = Hypothesis.of(PackedDnf(packed) if form.negated else PackedCnf(packed), sample)
    return Eliminated(**vars(hypothesis), concept_class=family.name, wrong_rows=tuple(wrong.tolist()))


def _tightest(sample: Sample, width: int, allowed: Allowed, budget: Budget) -> Clauses:
    if not sample.positives and allowed is Allowed.ALL:
        return Clauses((), np.zeros(0, np.intp), (), has_empty_clause=True)  # which subsumes all the others
    literals = candidates(sample, sample.y, allowed, width, budget)
    width = min(width, len(set(map(chain_of, literals))))
    if all(len(column.levels) == 2 and not column.has_missing for column in sample.columns):
        width = min(width, len(sample.columns))
    check_candidates(len(literals), width)
    check_expansion(sample, math.ceil(len(literals) / 4), 1)
    false = _false_on_positives(sample, literals, budget)
    places = np.argsort(-np.bitwise_count(false).sum(axis=1, dtype=np.int64), kind="stable")
    numbers = np.append(np.argsort(places), -1)  # the padding of `implications` stays −1
    stronger = numbers[implications(literals)[places]]
    literals = [literals[place] for place in places.tolist()]
    sieve, groups = Sieve(false[places], sample.positives, budget), []
    on = np.array([literal.column for literal in literals], np.intp)
    for same_width in sieve.widths(width):
        for group in same_width:
            if stronger.size:
                remove(group, partial(sieve.has_stronger, stronger=stronger))
            if allowed is Allowed.ALL:
                _remove_tautologies(group, literals, on, sample.columns)
            groups.append(group.without_empty_rows())
        same_width.clear()
    return Clauses(tuple(literals), places, tuple(group for group in groups if len(group.stems)))


def _false_on_positives(sample: Sample, literals: Sequence[Literal], budget: Budget) -> Array:
    """The literals that are false on each positive.

    The rows come in random order, in which the first few break most of the clauses that any row does.
    """
    positives = sample.take(np.random.default_rng(0).permutation(np.flatnonzero(sample.y)))
    positives = replace(positives, store=np.asfortranarray(positives.cells))
    false = np.zeros((len(literals), max(1, math.ceil(len(positives) / 64))), np.uint64)
    for i, literal in enumerate(literals):
        budget.check()
        false[i] = to_words(~literal.holds(positives))
    return false


def _remove_tautologies(
    group: Group, literals: list[Literal], on: Indices, columns: Sequence[Column]
) -> None:
    on_one_column = np.flatnonzero((on[group.stems] == on[group.stems[:, :1]]).all(axis=1))
    suspects = Group(group.stems[on_one_column], group.tips[on_one_column])
    remove(suspects, partial(tautologies, literals=literals, on=on, columns=columns))
    group.tips[on_one_column] = suspects.tips


@overload
def expand(rule: Hypothesis) -> Hypothesis: ...
@overload
def expand(rule: Dnf) -> Cnf: ...
@overload
def expand(rule: Cnf) -> Dnf: ...
def expand(rule: Hypothesis | Dnf | Cnf) -> Hypothesis | Dnf | Cnf:
    """Multiply out a k-term DNF into an equal k-CNF, or a k-clause CNF into an equal k-DNF.

    Parameters
    ----------
    rule : Hypothesis, Dnf or Cnf
        A hypothesis's sets of values are first spelled as single literals, which agree with them on every
        value that its table had.

    Returns
    -------
    Hypothesis, Cnf or Dnf
        A hypothesis for a hypothesis, and a bare rule for a bare rule.

    Raises
    ------
    InputError
        If the rule has another form, or the result would have over a million clauses.

    Examples
    --------
    >>> from consistency import check
    >>> X = [[1, 1, 0], [0, 0, 1], [1, 0, 0], [0, 1, 0]]
    >>> dnf = check(X, [1, 1, 0, 0], "2-term-dnf").hypothesis
    >>> cnf = expand(dnf)
    >>> type(cnf.rule).__name__, cnf.predict(X).tolist()
    ('Cnf', [1, 1, 0, 0])
    """
    if isinstance(rule, Hypothesis) and isinstance(rule.rule, Dnf | Cnf):
        dnf = rule.rule if isinstance(rule.rule, Dnf) else ~rule.rule
        cnf = expand(Dnf(tuple(_single_valued(term, rule.columns) for term in dnf.terms)))
        expanded = cnf if isinstance(rule.rule, Dnf) else ~cnf
        return Hypothesis(expanded, rule.columns, rule.labels, rule.all_columns, rule.reading)
    if isinstance(rule, Cnf):
        return ~expand(~rule)
    if not isinstance(rule, Dnf):
        raise InputError("Only a DNF or a CNF can be multiplied out.")
    most = limits.CLAUSES // _OBJECT_COST
    if math.prod(min(len(term), most + 1) for term in rule.terms) > most:
        raise InputError(f"Multiplied out, this rule has over {most:,} clauses. Use fewer or shorter terms.")
    clauses: dict[frozenset[object], Term] = {}
    for choice in itertools.product(*rule.terms):
        if not any(~literal in choice for literal in choice):
            clauses.setdefault(frozenset(choice), tuple(dict.fromkeys(choice)))
    return Cnf(tuple(clauses.values()))


def _single_valued(term: Term, columns: Sequence[Column]) -> Term:
    literals = []
    for literal in term:
        if len(literal.levels) < 2:
            literals.append(literal)
            continue
        j, column = literal.column, columns[literal.column]
        if WITHHELD in column.levels:
            raise InputError(f"The rule was saved without the other values of {quoted(column.name)}.")
        names_its_own = literal.on_values.test == "in"
        barred = [v for v in range(len(column.levels)) if (v in literal.levels) != names_its_own]
        others = [Literal(j, "in", (level,), negated=True) for level in barred]
        if literal.negated:
            literals += others
        elif column.has_missing:
            literals += [*others, Literal(j, "missing", negated=True)]
        else:
            literals += [other.on_values for other in others]
    return tuple(literals)
