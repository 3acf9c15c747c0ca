"""The XOR of some two-valued columns, or its negation."""

from dataclasses import dataclass

from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.errors import InputError, quoted, require
from consistency.core.evidence import Json
from consistency.core.rules import Parity, Rule
from consistency.core.sample import Kind, Sample
from consistency.verifier.classes.base import ConceptClass, require_kind
from consistency.verifier.classes.box import refuse_missing


@dataclass(frozen=True)
class Parities(ConceptClass):
    def check_columns(self, sample: Sample) -> None:
        for column in sample.columns:
            refuse_missing(column, "Parity")
        counts = [len(column.levels) for column in sample.columns]
        if any(column.kind is Kind.NUMERIC for column in sample.columns):
            chains = Chains(sample, Budget())
            for chain, top in zip(chains.chains, chains.tops.tolist(), strict=True):
                counts[chain.column] = max(counts[chain.column], top - 1)
        for column, count in zip(sample.columns, counts, strict=True):
            if count > 2:
                raise InputError(
                    f"Parity needs two-valued columns, and {quoted(column.name)} has {count:,} values. "
                    "Leave it out with --ignore."
                )

    def contains(self, rule: Rule, sample: Sample) -> bool:
        return isinstance(rule, Parity)  # on two values, a literal is a constant, the bit, or its negation

    def check_refutation(self, rows: Sample, evidence: Json, budget: Budget) -> None:
        """Lemma: if each value of each column occurs an even number of times, so does each outcome."""
        require_kind(evidence, "odd-cycle")
        require(len(rows) % 2 == 0 and rows.positives % 2 == 1, "the rows' labels do not sum to odd")
        ranks = Chains(rows, budget).ranks
        require(not ((ranks == ranks[:, :1]).sum(axis=1) % 2).any(), "a column does not sum to even")
