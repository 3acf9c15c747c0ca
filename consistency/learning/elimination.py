"""The improper learner: keep every clause of at most k literals that the positives satisfy."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Unpack, cast, overload

import numpy as np

from consistency.answers import Hypothesis
from consistency.classes import registry
from consistency.classes.base import ConceptClass, Dual
from consistency.classes.chains import Allowed
from consistency.classes.conjunction import Conjunction
from consistency.classes.narrow_dnf import NarrowDnf
from consistency.classes.term_dnf import TermDnf
from consistency.core import limits
from consistency.core.arrays import to_words
from consistency.core.budget import Budget
from consistency.core.errors import InputError, quoted
from consistency.core.linear import check_expansion
from consistency.core.rules import Cnf, Dnf, Literal, Term
from consistency.core.sample import Cells, Column, Sample
from consistency.learning.clauses import Clauses, PackedCnf, PackedDnf, check_candidates, surviving
from consistency.learning.literals import candidates, chain_of, implications, without_tautologies
from consistency.questions.asking import Options, label_and_class
from consistency.tables import Flags, as_sample, conform


class Form(NamedTuple):
    """A class as clauses of some width; if `dual`, as the negation of such clauses."""

    width: int
    dual: bool
    allowed: Allowed = Allowed.ALL


def form_of(spec: ConceptClass) -> Form:
    primal = spec.primal if isinstance(spec, Dual) else spec
    if isinstance(primal, Conjunction):
        return Form(1, primal is not spec, primal.allowed)
    if isinstance(primal, NarrowDnf):
        return Form(primal.k, primal is spec)
    hint = f" Use {wider_class(spec).name}, which contains it." if isinstance(primal, TermDnf) else ""
    raise InputError(
        f"Elimination learns conjunctions, disjunctions, k-cnf and k-dnf, not {quoted(spec.name)}.{hint}"
    )


def wider_class(spec: ConceptClass) -> ConceptClass:
    """The class from which the improper learner answers: k-CNF for k-term DNF, k-DNF for k-clause CNF."""
    primal = spec.primal if isinstance(spec, Dual) else spec
    if not isinstance(primal, TermDnf):
        return spec
    return registry.concept_class(f"{primal.k}-{'cnf' if primal is spec else 'dnf'}")


@dataclass(frozen=True, repr=False, kw_only=True)
class Eliminated(Hypothesis):
    """What elimination leaves. If it does not fit the sample, no member of the class does."""

    rule: PackedCnf | PackedDnf
    concept_class: str
    wrong_rows: tuple[int, ...]

    @property
    def fits(self) -> bool:
        return not self.wrong_rows

    @property
    def size(self) -> int:
        """The number of clauses, or terms, that no other subsumes."""
        return len(self.rule.packed)

    def __repr__(self) -> str:
        return f"<Eliminated: {self.concept_class} of size {self.size:,}, fits={self.fits}>"

    def read(self, X: Any, **flags: Unpack[Flags]) -> tuple[Cells, list[str]]:
        packed = self.rule.packed
        needed = list(dict.fromkeys(packed.literals[i].column for i in packed.used))
        flags.setdefault("recorded", self.reading)
        return conform(X, self.columns, all_columns=self.all_columns, needed=needed, **flags)


def eliminate(X: Any, y: Any = None, concept_class: str | None = None, **flags: Unpack[Flags]) -> Eliminated:
    """The tightest k-CNF or conjunction over the positives, or the loosest k-DNF or disjunction.

    >>> found = eliminate([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], "2-cnf")
    >>> found.fits, found.size
    (True, 2)
    """
    options = cast(Options, flags)
    y, concept_class = label_and_class(y, concept_class, options)
    spec = registry.concept_class(concept_class or "3-cnf")
    form_of(spec)
    table_flags: dict[str, Any] = dict(options)
    return eliminate_within(as_sample(X, y, **table_flags), spec, Budget())


def eliminate_within(sample: Sample, spec: ConceptClass, budget: Budget) -> Eliminated:
    """`eliminate`, raising `OutOfTime` when the budget ends."""
    form = form_of(spec)
    packed = _tightest(sample.flipped() if form.dual else sample, form, budget)
    wrong = sample.row_ids[(packed.satisfied(sample, budget) != form.dual) != sample.y]
    return Eliminated(
        columns=sample.columns,
        labels=sample.labels,
        all_columns=sample.origin.all_columns,
        reading=sample.origin.options,
        rule=PackedDnf(packed) if form.dual else PackedCnf(packed),
        concept_class=spec.name,
        wrong_rows=tuple(wrong.tolist()),
    )


def _tightest(sample: Sample, form: Form, budget: Budget) -> Clauses:
    if not sample.positives and form.allowed is Allowed.ALL:
        return Clauses((), (np.zeros((1, 0), np.intp),))  # the empty clause subsumes all the others
    literals = candidates(sample, sample.y, form.allowed, form.width, budget)
    width = min(form.width, len(set(map(chain_of, literals))))
    if all(len(column.levels) == 2 and not column.has_missing for column in sample.columns):
        width = min(width, len(sample.columns))
    check_candidates(len(literals), width)
    # In a random order, the first few rows break most of the clauses that any row does.
    positives = sample.take(np.random.default_rng(0).permutation(np.flatnonzero(sample.y)))
    positives = replace(positives, cells=np.asfortranarray(positives.cells))
    check_expansion(sample, -(-len(literals) // 8), 1)
    false = np.zeros((len(literals), max(1, -(-len(positives) // 64))), np.uint64)
    for i, literal in enumerate(literals):
        budget.check()
        false[i] = to_words(~literal.holds(positives))
    groups = tuple(surviving(false, implications(literals), width, budget))
    if form.allowed is Allowed.ALL:
        groups = tuple(without_tautologies(group, literals, sample.columns) for group in groups)
    return Clauses(tuple(literals), groups)


@overload
def expand(rule: Hypothesis) -> Hypothesis: ...
@overload
def expand(rule: Dnf) -> Cnf: ...
@overload
def expand(rule: Cnf) -> Dnf: ...
def expand(rule: Hypothesis | Dnf | Cnf) -> Hypothesis | Dnf | Cnf:
    """Multiply out a k-term DNF into an equal k-CNF, or a k-clause CNF into an equal k-DNF.

    A hypothesis's sets of values are first spelled as single literals, which agree with them on every value
    that its table had.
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
    most = limits.CLAUSES // 50  # these are objects, where elimination keeps bits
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
        barred = [v for v in range(len(column.levels)) if (v in literal.levels) == literal.negated]
        literals += [Literal(j, "in", (level,), negated=True) for level in barred]
        literals += [Literal(j, "missing", negated=True)] * (column.has_missing and not literal.negated)
    return tuple(literals)
