"""The whole problem as a CNF, for each class that is built from literals.

These are plain encodings that a reader can decode. The search and the verifier do not use them.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from consistency.classes.base import ConceptClass, Dual
from consistency.classes.box import Boxes
from consistency.classes.chains import Allowed, Chains
from consistency.classes.conjunction import Conjunction
from consistency.classes.decision_list import DecisionLists
from consistency.classes.narrow_dnf import NarrowDnf
from consistency.classes.parity import Parities
from consistency.classes.term_dnf import TermDnf
from consistency.core import limits
from consistency.core.arrays import Array
from consistency.core.budget import Budget
from consistency.core.errors import InputError
from consistency.core.rule_text import clause_text, term_text
from consistency.core.sample import Sample
from consistency.exports.dimacs import Formula
from consistency.search.terms import to_term

_MAP_LINE = 12  # a variable's line in the map takes about the room of this many literals


class Encoder:
    """Rows that are equal in cells and label count as one, with a weight.

    With `soft`, `fits[row]` guards that row's clauses. Otherwise it is 0, so the guard vanishes.
    """

    def __init__(self, sample: Sample, spec: ConceptClass, soft: bool) -> None:
        self.spec, self.dual = spec, isinstance(spec, Dual)
        self.primal = spec.primal if isinstance(spec, Dual) else spec
        _, first, counts = np.unique(2 * sample.first_equal + sample.y, return_index=True, return_counts=True)
        order = np.argsort(first)
        self.rows, self.weights = sample.take(first[order]), counts[order]
        self.y = self.rows.y != self.dual
        allowed = self.primal.allowed if isinstance(self.primal, Conjunction) else Allowed.ALL
        self.chains = Chains(self.rows, Budget(), allowed)
        self.tops = self.chains.tops.astype(np.intp)
        self.starts = np.cumsum(self.tops) - self.tops
        self.part = "clause" if self.dual else "term"
        self.formula = Formula()
        self.fits = np.zeros(len(self.rows), np.int32)
        if soft:
            places = ("{} {}".format(*sample.place(row)) for row in self.rows.row_ids.tolist())
            self.fits = self.formula.block(len(self.rows), meanings=(f"the rule fits {p}" for p in places))

    def encode(self) -> str:
        """Add the clauses, and say how a model spells a rule."""
        positives = int(self.y.sum())
        inner, outer = ("OR", "AND") if self.dual else ("AND", "OR")
        match self.primal:
            case Conjunction() | Boxes():
                self._terms(1)
                return f"The rule is the {inner} of the literals that {self.part} 1 has."
            case TermDnf(k):
                self._terms(min(k, positives))
                return f"The rule is the {outer} of the {self.part}s, each the {inner} of its literals."
            case NarrowDnf(k):
                self._narrow_terms(k)
                return f"The rule is the {outer} of the used {self.part}s, each the {inner} of its literals."
            case DecisionLists(k):
                self._steps(k)
                return "A row gets the outcome of the first step all of whose literals hold on it."
            case Parities():
                self._parity()
                return "The rule is the XOR of the literals that it has."
        raise InputError(f"{self.spec.name} has no CNF encoding. Use `consistency check`.")

    def _terms(self, k: int) -> None:
        """Some term takes each positive, and then has no literal false on it. All reject each negative."""
        positives = np.flatnonzero(self.y)
        has = self._literals(self.part, k)
        takes = self.formula.block(len(positives), k)
        self.formula.add(-self.fits[positives], any_of=takes)
        for t, term in enumerate(has):
            self._accept(term, positives, -takes[:, t])
            self.formula.add(-self.fits[~self.y], any_of=self._rejecting(term, ~self.y))

    def _narrow_terms(self, k: int) -> None:
        """Each positive has a term of its own, which rejects every negative if it is used."""
        positives = np.flatnonzero(self.y)
        has = self._literals(self.part, len(positives), k, rows=len(self.y) - len(positives) + 1)
        used = self.formula.block(
            len(has), meanings=(f"{self.part} {t + 1} is used" for t in range(len(has)))
        )
        self.formula.add(-self.fits[positives], used)
        for t, term in enumerate(has):
            self._accept(term, positives[t : t + 1], -used[t : t + 1])
            self.formula.add(-used[t], -self.fits[~self.y], any_of=self._rejecting(term, ~self.y))

    def _steps(self, k: int) -> None:
        """A step for each row is enough, counting the default, since a step that takes none can go.

        A row is `taken` only once a step has accepted it. Until then, steps of the other outcome reject it.
        """
        rows = np.arange(len(self.y))
        has = self._literals("step", len(rows), k)
        says = self.formula.block(len(has), meanings=(f"step {s + 1} says positive" for s in range(len(has))))
        before = np.zeros(len(rows), np.int32)
        for term, outcome in zip(has, says.tolist(), strict=True):
            taken, right = self.formula.block(len(rows)), np.where(self.y, outcome, -outcome)
            self._accept(term, rows, before, -taken)
            self.formula.add(-self.fits, before, right, any_of=self._rejecting(term, rows))
            before = taken
        self.formula.add(-self.fits, before)

    def _parity(self) -> None:
        """Each row sums, one column at a time, the chosen literals that hold on it."""
        ranks = self.chains.ranks
        varying = np.flatnonzero(ranks.min(axis=1) < ranks.max(axis=1)).tolist()
        bits = {c: int(ranks[c].max()) for c in {self.chains.chains[c].column: c for c in varying}.values()}
        self._reserve(16 * len(self.y) * len(bits))
        texts = ["TRUE", *(self._text(c, rank) for c, rank in bits.items())]
        constant, *chosen = self.formula.block(len(texts), meanings=(f"the rule has {t}" for t in texts))
        sums = np.full(len(self.y), constant)
        for (c, rank), has in zip(bits.items(), chosen, strict=True):
            rows = np.flatnonzero(ranks[c] == rank)
            old, new = sums[rows], self.formula.block(len(rows))
            for a, b in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
                self.formula.add(a * old, b * has, -a * b * new)
            sums[rows] = new
        self.formula.add(-self.fits, np.where(self.y, sums, -sums))

    def _literals(self, noun: str, count: int, k: int | None = None, rows: int | None = None) -> Array:
        """`has[term, literal]`. A literal brings the weaker ones of its chain, so k counts the weakest."""
        size, chains = int(self.tops.sum()), len(self.tops)
        counter = 7 * chains * (k + 1) if k is not None and k < chains else 0
        self._reserve(count * ((3 + _MAP_LINE) * size + counter + (rows or len(self.y)) * (5 * chains + 5)))
        has = self.formula.block(count, size, meanings=self._meanings(noun, count))
        stronger = np.setdiff1d(np.arange(size), self.starts)
        self.formula.add(-has[:, stronger], has[:, stronger - 1])
        if k is not None:
            self.formula.at_most(k, has[:, self.starts])
        return has

    def _meanings(self, noun: str, count: int) -> Iterator[str]:
        texts = [self._text(c, rank + 1) for c, top in enumerate(self.tops.tolist()) for rank in range(top)]
        return (f"{noun} {t + 1} has {text}" for t in range(count) for text in texts)

    def _text(self, c: int, rank: int) -> str:
        term, columns = to_term(self.chains, {c: rank}), self.rows.columns
        return clause_text(tuple(~x for x in term), columns) if self.dual else term_text(term, columns)

    @cached_property
    def _first_false(self) -> Array:
        """For each row and chain, the weakest literal that is false on the row, or -1."""
        ranks = self.chains.ranks.T
        return np.where(ranks < self.tops, ranks + self.starts, -1).astype(np.int32)

    def _rejecting(self, term: Array, rows: Array) -> Array:
        return np.append(term, 0)[self._first_false[rows]]

    def _accept(self, term: Array, rows: Array, *unless: Sequence[int] | Array) -> None:
        rejecting = self._rejecting(term, rows)
        at = np.nonzero(rejecting)
        self.formula.add(*(np.asarray(guard)[at[0]] for guard in unless), -rejecting[at])

    def _reserve(self, literals: int) -> None:
        if literals > limits.CNF_LITERALS:
            raise InputError(
                f"The formula for {self.spec.name} could take {literals:,} literals; the limit is "
                f"{limits.CNF_LITERALS:,}. Export fewer rows or columns, or use `consistency check`."
            )
