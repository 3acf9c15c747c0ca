"""k-term DNF: at most k terms of any length."""

from dataclasses import dataclass

import numpy as np

from consistency.core import limits, term_encoding
from consistency.core.arrays import Array, Indices, blocks
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.errors import require
from consistency.core.evidence import Json, Proof, index, indices, member
from consistency.core.rules import Dnf, Rule
from consistency.core.sample import Sample
from consistency.verifier.classes.base import ConceptClass, require_kind
from consistency.verifier.classes.conjunction import Conjunctions
from consistency.verifier.hitting_sets import check_tree, remembered
from consistency.verifier.lrat import check_proof
from consistency.verifier.searches import ranges
from consistency.verifier.searches.heavy_terms import has_unlisted_term

_MOST_BRANCHES = 62  # of one node in a tree of cases
_CASE_BYTES = 200  # what Python takes for a list and an array, beside their contents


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
        elif evidence.get("kind") == "heavy-terms":
            self._check_heavy_terms(rows, evidence, budget)
        else:
            require_kind(evidence, "sat")
            check_proof(self._rebuild(rows, evidence, budget), member(evidence, "proof", Proof), budget)

    def check_bound(self, rows: Sample, costs: Array, bound: int, evidence: Json, budget: Budget) -> None:
        ranges.check_bound(Chains(rows, budget), rows.y, costs, self.k, bound, evidence, budget)

    def formula(self, rows: Sample, evidence: Json, budget: Budget) -> Array | None:
        if evidence["kind"] == "sat":
            return self._rebuild(rows, evidence, budget)
        if evidence["kind"] == "incompatible":
            # Only the pairs of the one positive that is not pinned need their negatives.
            positives, triples = np.flatnonzero(rows.y)[: self.k + 1], np.reshape(evidence["pairs"], (-1, 3))
            last = np.isin(triples[:, :2], positives).all(axis=1) & (triples == positives[-1]).any(axis=1)
            negatives = np.unique(triples[last, 2]).astype(np.intp)
            return term_encoding.whole(Chains(rows, budget), positives, negatives, self.k)
        return Conjunctions(self.name).formula(rows, evidence, budget)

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
        branches = indices(evidence.get("branches"), 1 << _MOST_BRANCHES, "the cases' terms").tolist()
        require(len(order) == len(branches) and rows.y[order].all(), "each case needs a positive and terms")
        ranks = Chains(rows, budget).ranks
        negatives = np.ascontiguousarray(ranks[:, ~rows.y].T)
        by_row = ranks.T
        cases: list[list[Array] | None] = [[]]  # those to come: each one's terms, or None if it is refuted
        refuted_next = 0  # before those come so many more, which lie under a refuted one
        case_bytes = _CASE_BYTES + by_row[0].nbytes + 8 * min(self.k, _MOST_BRANCHES + 1)
        for row, bits in zip(order, branches, strict=True):
            budget.check()
            require(cases or refuted_next, "the tree has nodes after its end")
            if refuted_next or (terms := cases.pop()) is None:
                refuted_next = max(0, refuted_next - 1) + bits.bit_count()
                continue
            for t in reversed(range(min(len(terms) + 1, self.k))):
                grown = np.minimum(terms[t], by_row[row]) if t < len(terms) else by_row[row]
                refuted = (negatives >= grown).all(axis=1).any()
                if bits >> t & 1:
                    cases.append(None if refuted else [*terms[:t], grown, *terms[t + 1 :]])
                else:
                    require(refuted, "the tree leaves out a case")
            limits.check_working_memory(len(cases) * case_bytes)
        require(all(case is None for case in cases), "the tree leaves out a case")

    def _check_weights(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """Lemma: if k terms cover the positives, one of them accepts at least 1/k of their weight."""
        weights = self._weights(rows, evidence)
        ranks, none = Chains(rows, budget).ranks, np.zeros((0, len(weights)), bool)
        cap = (int(weights.sum()) - 1) // self.k
        heavy = has_unlisted_term(ranks[:, rows.y], ranks[:, ~rows.y], weights, cap, none, budget)
        require(not heavy, "one term can accept too much of the weight")

    def _check_heavy_terms(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """The evidence lists sets of positives, and a tree that shows that no k of them cover all.

        Lemma: if no term accepts more weight than `most`, each of k terms that cover the positives accepts
        at least the total less k − 1 times that. So it is enough that each such term lies in a listed set.
        """
        weights, most = self._weights(rows, evidence), member(evidence, "most", int)
        sets = member(evidence, "sets", list)
        limits.check_working_memory(3 * len(sets) * len(weights))  # the search makes two copies
        listed = np.zeros((len(sets), len(weights)), bool)
        for holds, positives in zip(listed, sets, strict=True):
            holds[indices(positives, len(weights), "a set's rows")] = True
            require(int(weights[holds].sum()) <= most, "a set weighs too much")

        def listed_set(node: object) -> int:
            return index(node, len(sets), "a set")

        tree = member(evidence, "tree", list)
        holding = remembered(lambda row: np.flatnonzero(listed[:, row]).tolist(), len(sets))
        check_tree(tree, len(weights), holding, [1] * len(sets), self.k + 1, listed_set, budget)
        cap = min(most, int(weights.sum()) - (self.k - 1) * most - 1)
        require(cap >= 0, "the weights leave room for any term")
        ranks = Chains(rows, budget).ranks
        missed = has_unlisted_term(ranks[:, rows.y], ranks[:, ~rows.y], weights, cap, listed, budget)
        require(not missed, "a heavy term is not listed")

    def _weights(self, rows: Sample, evidence: Json) -> Indices:
        weights = indices(evidence.get("weights"), 1 << 30, "the weights")
        require(len(weights) == rows.positives and weights.any(), "there must be one weight per positive")
        require(self.k > 0 and rows.positives < len(rows), "there must be a term and a negative row")
        return weights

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
    distinct = len(np.unique(inside[:, 0] << 32 | inside[:, 1]))
    require(distinct == len(rows) * (len(rows) - 1) // 2, "not every two of the rows are shown incompatible")
