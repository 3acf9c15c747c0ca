"""k-term DNF: at most k terms of any length."""

from dataclasses import dataclass

import numpy as np

from consistency.core import limits, term_encoding
from consistency.core.arrays import Array, Indices, blocks, to_words
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.errors import require
from consistency.core.evidence import Json, Proof, indices, member
from consistency.core.rules import Dnf, Rule
from consistency.core.sample import Sample
from consistency.verifier.classes.base import ConceptClass, require_kind
from consistency.verifier.classes.conjunction import Conjunctions
from consistency.verifier.lrat import check_proof
from consistency.verifier.searches import ranges


@dataclass(frozen=True)
class TermDnfs(ConceptClass):
    k: int

    def contains(self, rule: Rule, sample: Sample) -> bool:
        return isinstance(rule, Dnf) and len(rule.terms) <= self.k

    def check_refutation(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        if self.k == 1 and evidence.get("kind") == "tightest-term":
            Conjunctions(self.name).check_refutation(rows, evidence, budget)
        elif evidence.get("kind") == "incompatible":
            self._check_incompatible(rows, evidence, budget)
        elif evidence.get("kind") == "cases":
            self._check_cases(rows, evidence, budget)
        elif evidence.get("kind") == "weights":
            self._check_weights(rows, evidence, budget)
        else:
            require_kind(evidence, "sat")
            check_proof(self._rebuild(rows, evidence, budget), member(evidence, "proof", Proof), budget)

    def check_bound(self, rows: Sample, costs: Array, bound: int, search: str, budget: Budget) -> None:
        ranges.check_bound(Chains(rows, budget), rows.y, costs, self.k, bound, search, budget)

    def formula(self, rows: Sample, evidence: Json, budget: Budget) -> Array | None:
        return self._rebuild(rows, evidence, budget) if evidence.get("kind") == "sat" else None

    def _check_incompatible(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """Lemma: k + 1 positives, no two of which can share a term, need k + 1 terms."""
        require(rows.positives > self.k, "there are too few incompatible rows")
        pairs = _incompatible_pairs(Chains(rows, budget).ranks, rows, evidence.get("pairs"))
        _check_clique(np.flatnonzero(rows.y), pairs)

    def _check_cases(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """A tree of cases in preorder. A node names a positive, and as bits the terms that it has a case for.

        Lemma: a term cannot take the positive if the tightest term over that and the ones it has taken
        accepts a negative. Terms that have taken none are alike, so the first stands for all.
        """
        order = indices(evidence.get("order"), len(rows), "the cases' rows")
        branches = indices(evidence.get("branches"), 1 << 62, "the cases' terms").tolist()
        require(len(order) == len(branches) and rows.y[order].all(), "each case needs a positive and terms")
        ranks = Chains(rows, budget).ranks
        negatives = np.ascontiguousarray(ranks[:, ~rows.y].T)
        cases: list[list[Array] | None] = [[]]  # those to come: each one's terms, or None if it is refuted
        for positive, bits in zip(ranks.T[order], branches, strict=True):
            budget.check()
            require(cases, "the tree has nodes after its end")
            if (terms := cases.pop()) is None:
                cases += [None] * bits.bit_count()
                continue
            for t in reversed(range(min(len(terms) + 1, self.k))):
                grown = np.minimum(terms[t], positive) if t < len(terms) else positive
                refuted = (negatives >= grown).all(axis=1).any()
                if bits >> t & 1:
                    cases.append(None if refuted else [*terms[:t], grown, *terms[t + 1 :]])
                else:
                    require(refuted, "the tree leaves out a case")
        require(all(case is None for case in cases), "the tree leaves out a case")

    def _check_weights(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """Lemma: if k terms cover the positives, one of them accepts at least 1/k of their weight."""
        weights = indices(evidence.get("weights"), 1 << 30, "the weights")
        require(len(weights) == rows.positives and weights.any(), "there must be one weight per positive")
        require(self.k > 0 and rows.positives < len(rows), "there must be a term and a negative row")
        ranks = Chains(rows, budget).ranks
        cap = (int(weights.sum()) - 1) // self.k
        heavy = _has_heavy_term(ranks[:, rows.y], ranks[:, ~rows.y], weights, cap, budget)
        require(not heavy, "one term can accept too much of the weight")

    def _rebuild(self, rows: Sample, evidence: Json, budget: Budget) -> Array:
        """The CNF that a SAT proof speaks of. The evidence chooses only which true facts go in.

        `core.term_encoding` says why it is satisfiable if any member fits.
        """
        require(
            member(evidence, "version", int) == term_encoding.VERSION, "the encoding's version is unknown"
        )
        require(self.k < rows.positives and self.k * len(rows) <= limits.CNF_LITERALS, "k is out of range")
        chains = Chains(rows, budget)
        kept = indices(evidence.get("chains"), len(chains.chains), "the chains")
        require(len(np.unique(kept)) == len(kept), "a chain is listed twice")
        # A chain adds nothing if it puts no negative below a positive, or ranks the rows as a kept one does.
        require(rows.positives < len(rows), "there is no negative row")
        known = {chains.ranks[c].tobytes() for c in kept.tolist()}
        useful = np.flatnonzero(chains.ranks[:, ~rows.y].min(axis=1) < chains.ranks[:, rows.y].max(axis=1))
        require(all(chains.ranks[c].tobytes() in known for c in useful.tolist()), "a chain is left out")
        pinned = member(evidence, "pinned", int)
        require(0 <= pinned <= self.k, "the number of pinned rows is out of range")
        encoding = term_encoding.Encoding(chains.ranks[kept], chains.binary[kept], self.k, pinned)
        clauses, present = [np.zeros(0, np.int32)], np.zeros(len(rows), bool)
        for number, step in enumerate(member(evidence, "steps", list)):
            budget.check()
            positives = indices(member(step, "positives", list), len(rows), "positives")
            negatives = indices(member(step, "negatives", list), len(rows), "negatives")
            require(rows.y[positives].all() and not rows.y[negatives].any(), "a row has the wrong label")
            added = np.append(positives, negatives)
            require(len(np.unique(added)) == len(added) and not present[added].any(), "a row is added twice")
            pairs = _incompatible_pairs(chains.ranks, rows, step.get("pairs"))
            require(not present[pairs].all(axis=1).any(), "a pair comes after both of its rows")
            present[added] = True
            require(present[pairs].all(), "a pair comes before its rows")
            if number == 0:
                require(len(positives) >= pinned, "the pinned rows must come first")
                _check_clique(positives[:pinned], pairs)
            clauses.append(encoding.add(positives.tolist(), pairs, negatives.tolist()))
        return np.concatenate(clauses)


def _has_heavy_term(positives: Array, negatives: Array, weights: Array, cap: int, budget: Budget) -> bool:
    """Whether some term accepts positives that weigh more than `cap`, and no negative.

    Lemma: such positives can be gathered in order, and the tightest term of those gathered so far accepts
    no negative at any step. A row that the term accepts already loses nothing by joining at once. A branch
    is given up only when all the rows that could still join are too light together.
    """
    order = np.argsort(-weights, kind="stable")  # any order is sound, and this one is quick
    literals, accepted = _literal_table(positives[:, order], negatives)
    weights = weights[order]
    # Each entry: a term that rejects the negatives, the weight that it has taken, and the later rows.
    stack = [
        (term, int(weights[row]), np.arange(row + 1, len(weights)))
        for row, term in enumerate(literals)
        if not np.bitwise_and.reduce(accepted[term]).any()
    ]
    rejects_some = (accepted != to_words(np.ones(negatives.shape[1], bool))).any(axis=1)
    while stack:
        term, weight, later = stack.pop()
        joined = np.minimum(literals.take(later, axis=0), term)
        inside = np.bitwise_and.reduce(accepted.take(joined.T[rejects_some[term]], axis=0), axis=0)
        budget.check(4e-5 + joined.size * accepted.shape[1] * 1e-9)
        taken = (joined == term).all(axis=1)
        weight += int(weights[later[taken]].sum())
        if weight > cap:
            return True
        can_join = ~taken & ~inside.any(axis=1)
        later, joined = later[can_join], joined[can_join]
        from_here_on = np.cumsum(weights[later][::-1])[::-1]
        for i in np.flatnonzero(weight + from_here_on > cap).tolist():
            stack.append((joined[i], weight + int(weights[later[i]]), later[i + 1 :]))
    return False


def _literal_table(positives: Array, negatives: Array) -> tuple[Array, Array]:
    """Each positive's strongest literal on each chain, and the bitset of negatives that each literal accepts.

    Stronger literals of a chain get higher numbers, so the tightest term of two rows is their minimum.
    """
    literals, tables, count = np.zeros(positives.shape[::-1], np.intp), [], 0
    for c in range(len(positives)):
        ranks, numbers = np.unique(positives[c], return_inverse=True)
        literals[:, c], count = count + numbers, count + len(ranks)
        require(count * negatives.shape[1] <= 8 * limits.EXPANDED_CELLS, "there are too many weighted rows")
        tables.append(to_words(negatives[c] >= ranks[:, None]))
    return literals, np.concatenate(tables)


def _incompatible_pairs(ranks: Array, rows: Sample, listed: object) -> Indices:
    """Check triples of two positives and a negative that their tightest term accepts."""
    flat = indices(listed, len(rows), "the pairs")
    require(len(flat) % 3 == 0, "each pair needs its negative")
    triples = flat.reshape(-1, 3)
    require((rows.y[triples] == [True, True, False]).all(), "a pair's rows have the wrong labels")
    require((triples[:, 0] != triples[:, 1]).all(), "a pair needs two rows")
    by_row = np.ascontiguousarray(ranks.T)
    for block in blocks(len(triples), len(ranks), 1 << 20):
        p, q, negative = triples[block].T
        require((by_row[negative] >= np.minimum(by_row[p], by_row[q])).all(), "two rows can share a term")
    return triples[:, :2]


def _check_clique(rows: Indices, pairs: Indices) -> None:
    inside = np.sort(pairs[np.isin(pairs, rows).all(axis=1)], axis=1)
    distinct = len(set(map(tuple, inside.tolist())))
    require(distinct == len(rows) * (len(rows) - 1) // 2, "not every two of the rows are shown incompatible")
