"""The whole problem as a CNF or a WCNF, for the families that are built from literals.

These are plain encodings that a reader can decode. The search and the verifier do not use them.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.comparisons import as_comparison
from consistency.core.errors import InputError, counted
from consistency.core.files import PathLike
from consistency.core.sample import Sample
from consistency.core.weights import sums_by_group
from consistency.families.propositional.formula import Formula
from consistency.families.protocol import Family
from consistency.render.dimacs import write_dimacs
from consistency.render.rows import summary
from consistency.render.rule_text import clause_text, term_text
from consistency.search.terms import to_term

_SOLVER_COSTS = 2**63 - 1  # the MaxSAT Evaluations' limit on the sum of the weights
_VARIABLE_LITERALS = 15  # 3 for a variable's implication, and about the room of 12 for its line in the map
COUNTER_LITERALS = 7  # for each variable of a sequential counter
_ROW_LITERALS = 5  # for each term, row and chain


class PropositionalFamily(Family):
    """A family whose rules are built from literals, so that it is exported as clauses."""

    has_literals = True

    @abstractmethod
    def encode(self, encoder: "Encoder") -> str:
        """Add the family's clauses, and return a sentence on how to read a rule from a model."""

    def export(self, sample: Sample, path: PathLike) -> tuple[str, list[str]]:
        weighted = str(path).lower().endswith(".wcnf")
        encoder = Encoder(sample, self, weighted)
        reading, formula = self.encode(encoder), encoder.formula
        meaning, soft = f"It is satisfiable exactly when some {self.name} fits.", None
        notices = []
        if weighted:
            scale = sample.unit.denominator
            weights = [cost * sample.unit.numerator for cost in encoder.costs.tolist()]
            soft = list(zip(weights, encoder.fits.tolist(), strict=True))
            what = "the least weight" if sample.weights else "the fewest rows"
            what = f"{scale} times {what}" if scale > 1 else what
            meaning = f"Its least cost is {what} to drop so that some {self.name} fits."
            if sum(weights) >= _SOLVER_COSTS:
                notices.append("The weights need over 63 bits, which most MaxSAT solvers refuse. Round them.")
        preface = [f"Table {summary(sample)}", meaning, reading, "Variables, apart from the auxiliary ones:"]
        comments = chain(preface, formula.variable_map())
        count = write_dimacs(path, comments, formula.variables, formula.clauses(), soft)
        return f"{counted(formula.variables, 'variable')} and {counted(count, 'clause')}. {meaning}", notices


class Encoder:
    """Builds the clauses that every propositional family needs. Equal rows count as one, with a weight.

    With `soft`, `fits[row]` guards that row's clauses. Otherwise it is 0, so the guard vanishes.
    """

    def __init__(self, sample: Sample, family: Family, soft: bool) -> None:
        self.name, self.dual = family.name, family.dual
        first, groups = sample.labelled_groups()
        order = np.argsort(first)
        self.rows = sample.take(first[order])
        self.costs = sums_by_group(groups, sample.costs, len(first))[order]
        self.y = self.rows.y != self.dual
        self.chains = Chains(self.rows, Budget(), family.allowed)
        self.tops = self.chains.tops.astype(np.intp)
        self.starts = np.cumsum(self.tops) - self.tops
        self.part, self.inner, self.outer = ("clause", "OR", "AND") if self.dual else ("term", "AND", "OR")
        self.formula = Formula()
        self.fits = np.zeros(len(self.rows), np.int32)
        if soft:
            places = ("{} {}".format(*sample.place(row)) for row in self.rows.row_ids.tolist())
            self.fits = self.formula.block(len(self.rows), meanings=(f"the rule fits {p}" for p in places))

    def terms(self, k: int, width: int | None = None) -> Array:
        """Some term takes each positive, and then has no literal false on it. All reject each negative.

        A term of limited width may be unable to accept nothing, so it can be left unused. Returns the
        variables of `literals`.
        """
        positives = np.flatnonzero(self.y)
        has = self.literals(self.part, k, width)
        takes = self.formula.block(len(positives), k)
        used = np.zeros(k, np.int32)
        if width is not None:
            used = self.formula.block(k, meanings=(f"{self.part} {t + 1} is used" for t in range(k)))
            self.formula.add(-takes, used)
        self.formula.add(-self.fits[positives], any_of=takes)
        for t, term in enumerate(has):
            self.accept(term, positives, -takes[:, t])
            self.formula.add(-used[t], -self.fits[~self.y], any_of=self.rejecting(term, ~self.y))
        return has

    def literals(self, noun: str, count: int, k: int | None = None, rows: int | None = None) -> Array:
        """New variables `has[term, literal]` for `count` terms, each of at most k literals.

        A literal implies the weaker ones of its chain, so k counts only the weakest of each chain. `rows` is
        how many rows each term will be tested on, if not all.
        """
        size, chains = int(self.tops.sum()), len(self.tops)
        counter = COUNTER_LITERALS * chains * (k + 1) if k is not None and k < chains else 0
        for_rows = _ROW_LITERALS * (rows or len(self.y)) * (chains + 1)
        self.reserve(count * (_VARIABLE_LITERALS * size + counter + for_rows))
        has = self.formula.block(count, size, meanings=self._meanings(noun, count))
        stronger = np.setdiff1d(np.arange(size), self.starts)
        self.formula.add(-has[:, stronger], has[:, stronger - 1])
        if k is not None:
            self.formula.at_most(k, has[:, self.starts])
        return has

    def _meanings(self, noun: str, count: int) -> Iterator[str]:
        texts = [self.text(c, rank + 1) for c, top in enumerate(self.tops.tolist()) for rank in range(top)]
        return (f"{noun} {t + 1} has {text}" for t in range(count) for text in texts)

    def text(self, c: int, rank: int) -> str:
        term, columns = to_term(self.chains, {c: rank}), self.rows.columns
        shown = tuple(as_comparison(~literal if self.dual else literal, columns) for literal in term)
        return clause_text(shown, columns) if self.dual else term_text(shown, columns)

    @cached_property
    def _first_false(self) -> Array:
        """For each row and chain, the weakest literal that is false on the row, or -1."""
        ranks = self.chains.ranks.T
        return np.where(ranks < self.tops, ranks + self.starts, -1).astype(np.int32)

    def rejecting(self, term: Array, rows: Array) -> Array:
        """For each of the rows, the variables of which any one makes the term reject it."""
        return np.append(term, 0)[self._first_false[rows]]

    def accept(self, term: Array, rows: Array, *unless: Sequence[int] | Array) -> None:
        """Make the term accept each of the rows, unless one of that row's guards is true."""
        rejecting = self.rejecting(term, rows)
        at = np.nonzero(rejecting)
        self.formula.add(*(np.asarray(guard)[at[0]] for guard in unless), -rejecting[at])

    def reserve(self, literals: int) -> None:
        """Refuse a formula that could be too large, before building it."""
        if literals > limits.CNF_LITERALS:
            raise InputError(
                f"The formula for {self.name} could take {literals:,} literals; the limit is "
                f"{limits.CNF_LITERALS:,}. Export fewer rows or columns, or use `consistency check`."
            )
