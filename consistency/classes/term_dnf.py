"""k-term DNF: at most k terms of any length."""

import math
from dataclasses import dataclass

import numpy as np

from consistency.classes import term_encoding
from consistency.classes.base import ConceptClass, log_sum
from consistency.classes.chains import Chains
from consistency.classes.conjunction import Conjunction
from consistency.classes.heavy_terms import heavy_sets
from consistency.core import limits
from consistency.core.arrays import Array, Indices, blocks
from consistency.core.budget import Budget
from consistency.core.errors import require
from consistency.core.evidence import Json, Proof, indices, member
from consistency.core.lrat import check_proof
from consistency.core.rules import Dnf, Rule
from consistency.core.sample import Sample


@dataclass(frozen=True)
class TermDnf(ConceptClass):
    k: int
    search = "term_dnf"

    @property
    def name(self) -> str:
        return f"{self.k}-term-dnf"

    def contains(self, rule: Rule, sample: Sample) -> bool:
        return isinstance(rule, Dnf) and len(rule.terms) <= self.k

    def check_evidence(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """Lemma: k + 1 positives, no two of which can share a term, need k + 1 terms.

        Otherwise the CNF is rebuilt from the rows, and `term_encoding` says why refuting it is enough.
        """
        if self.k == 1 and evidence.get("kind") == "tightest-term":
            Conjunction().check_evidence(rows, evidence, budget)
            return
        if evidence.get("kind") == "incompatible":
            ranks = Chains(rows, budget).ranks
            require(rows.positives > self.k, "there are too few incompatible rows")
            _check_clique(np.flatnonzero(rows.y), _incompatible_pairs(ranks, rows, evidence.get("pairs")))
            return
        if evidence.get("kind") == "weights":
            self._check_weights(rows, evidence, budget)
            return
        require(evidence.get("kind") == "sat", "this evidence is for another class")
        check_proof(self.rebuild(rows, evidence, budget), member(evidence, "proof", Proof), budget)

    def _check_weights(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """Lemma: if k terms cover the positives, one of them accepts at least 1/k of their weight."""
        weights = indices(evidence.get("weights"), 1 << 30, "the weights")
        require(len(weights) == rows.positives and weights.any(), "there must be one weight per positive")
        require(self.k > 0 and rows.positives < len(rows), "there must be a term and a negative row")
        ranks = Chains(rows, budget).ranks
        cap = (int(weights.sum()) - 1) // self.k
        heavy = any(heavy_sets(ranks[:, rows.y], ranks[:, ~rows.y], weights, cap, budget))
        require(not heavy, "one term can accept too much of the weight")

    def rebuild(self, rows: Sample, evidence: Json, budget: Budget) -> Array:
        """The CNF that a SAT proof speaks of. The evidence chooses only which true facts go in."""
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

    def log_size(self, d: int) -> float:
        """Σ C(3^d, j) over j ≤ k."""
        log_terms = d * math.log(3)
        terms = 3.0**d if d < 600 else math.inf
        if self.k >= terms:
            return terms * math.log(2)
        if self.k > 100_000:
            return self.k * (1 + log_terms - math.log(self.k))  # the sum is at most (e·N/k)^k
        logs = [0.0]
        for j in range(self.k):
            logs.append(logs[-1] + log_terms + math.log1p(-j / terms) - math.log(j + 1))
        return log_sum(logs)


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
