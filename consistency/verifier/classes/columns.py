"""k-juntas: any function of at most k columns, stored as a DNF over them, or for all labels as a list."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from consistency.core import limits
from consistency.core.arrays import Array
from consistency.core.budget import Budget
from consistency.core.chains import rank_column
from consistency.core.errors import require
from consistency.core.evidence import Json, index, indices, member
from consistency.core.rules import DecisionList, Dnf, Rule, used_columns
from consistency.core.sample import Sample
from consistency.core.weights import minority_weight
from consistency.verifier.classes.base import ConceptClass, require_kind, require_search
from consistency.verifier.hitting_sets import check_tree, remembered


@dataclass(frozen=True)
class Juntas(ConceptClass):
    k: int
    takes_all_labels = True

    def contains(self, rule: Rule, sample: Sample) -> bool:
        return (
            isinstance(rule, DecisionList if sample.labels.every else Dnf)
            and len(used_columns(rule)) <= self.k
        )

    def check_refutation(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """The evidence lists pairs of rows, and shows that it takes over k columns to tell each pair apart.

        Lemma: a rule that fits two rows with different labels reads a column in which they differ.
        """
        require_kind(evidence, "row-pairs")
        flat = indices(evidence.get("pairs"), len(rows), "the pairs")
        require(len(flat) % 2 == 0, "a pair needs two rows")
        pairs, ranks = flat.reshape(-1, 2), _ranks(rows, budget)
        require((rows.y[pairs[:, 0]] != rows.y[pairs[:, 1]]).all(), "a pair's rows have the same label")

        def differences(pair: int) -> list[int]:
            return np.flatnonzero(ranks[:, pairs[pair, 0]] != ranks[:, pairs[pair, 1]]).tolist()

        def column(node: object) -> int:
            return index(node, len(ranks), "a column")

        tree, sets = member(evidence, "tree", list), remembered(differences, len(ranks))
        check_tree(tree, len(pairs), sets, [1] * len(ranks), self.k + 1, column, budget)

    def check_bound(self, rows: Sample, costs: Array, bound: int, evidence: Json, budget: Budget) -> None:
        """Try every set of k columns. Lemma: rows that are equal in those columns get one label."""
        require_search(evidence, "subsets")
        ranks = _ranks(rows, budget)
        for columns in combinations(ranks, min(self.k, len(ranks))):
            budget.check()
            groups = np.zeros(len(rows), np.intp)
            for values in columns:
                groups = np.unique(groups * (len(rows) + 1) + values, return_inverse=True)[1]
            errors = int(minority_weight(groups, rows.y, rows.label_count, costs))
            require(errors >= bound, "some columns allow fewer errors than the bound")


def _ranks(rows: Sample, budget: Budget) -> Array:
    """By column and row. Two cells have one rank exactly when they are equal, or both missing."""
    limits.check_dense(len(rows), len(rows.columns))
    ranks = np.empty((len(rows.columns), len(rows)), np.intp)
    for j in range(len(ranks)):
        budget.check()
        ranks[j] = rank_column(rows, j)[0]
    return ranks
