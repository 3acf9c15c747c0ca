"""Local search for terms with few errors, on tables that nothing fits."""

from collections.abc import Iterator

import numpy as np

from consistency.core.arrays import Array, Floats, blocks
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.rules import Dnf
from consistency.families.shared.terms import Cuts, accepted, to_term


class Climber:
    """Finds a term of at most `width` literals whose accepted rows have a large total gain."""

    def __init__(self, chains: Chains, width: float, budget: Budget) -> None:
        self.ranks, self.tops, self.width, self.budget = chains.ranks, chains.tops, width, budget
        self.binary, self.numeric = np.flatnonzero(chains.binary), np.flatnonzero(~chains.binary)
        self.flags = np.ascontiguousarray(self.ranks[self.binary].T)
        self.rng = budget.rng()

    def _best_cut(self, cuts: Cuts, gains: Floats) -> tuple[float, Cuts]:
        rows = np.flatnonzero(accepted(cuts, self.ranks) & (gains != 0))
        self.budget.check(1e-4 + len(rows) * len(self.ranks) * 2e-9 + len(self.numeric) * 1e-5)
        gains = gains[rows]
        best, choice = float(gains.sum()) + 1e-6, {}
        if len(self.binary):
            totals = np.zeros(len(self.binary))
            for block in blocks(len(rows), len(self.binary)):
                totals += gains[block].astype(np.float32) @ self.flags[rows[block]].astype(np.float32)
            totals[np.isin(self.binary, list(cuts))] = -np.inf
            if totals.max() > best:
                best, choice = float(totals.max()), {int(self.binary[totals.argmax()]): 1}
        for c in self.numeric.tolist():
            totals = np.bincount(self.ranks[c][rows], gains, int(self.tops[c]) + 1)[::-1].cumsum()[::-1]
            rank = int(totals.argmax())
            if totals[rank] > best and rank > cuts.get(c, 0):
                best, choice = float(totals[rank]), {c: rank}
        return best, cuts | choice

    def gain(self, cuts: Cuts, gains: Floats) -> float:
        return float(gains[accepted(cuts, self.ranks)].sum())

    def climb(self, cuts: Cuts, gains: Floats) -> Cuts:
        value = self.gain(cuts, gains)
        while True:
            starts = [cuts] if len(cuts) < self.width else []
            starts += [
                {c: r for c, r in cuts.items() if c != out} for out in self.rng.permutation(list(cuts))
            ]
            for start in starts:
                changed = self._best_cut(start, gains)[1]
                if (reached := self.gain(changed, gains)) > value + 1e-9:
                    cuts, value = changed, reached
                    break
            else:
                return cuts

    def fresh(self, gains: Floats) -> Cuts:
        """Climb from a random literal of a wanted row. Errors count less at first, or nothing grows."""
        cuts: Cuts = {}
        wanted = np.flatnonzero(gains > 0)
        if not len(wanted) or not len(self.ranks) or self.width < 1:
            return self.climb(cuts, gains)
        row, c = self.rng.choice(wanted), int(self.rng.integers(len(self.ranks)))
        if self.ranks[c, row] and self.rng.random() < 0.7:
            cuts[c] = int(self.ranks[c, row])
        for _ in range(int(min(float(self.rng.integers(2, 9)), self.width - len(cuts)))):
            inside = gains[accepted(cuts, self.ranks)]
            balance = inside[inside > 0].sum() / max(1e-9, -inside[inside < 0].sum())
            cuts = self._best_cut(cuts, np.where(gains < 0, gains * min(1.0, balance), gains))[1]
        return self.climb(cuts, gains)


def few_errors(
    chains: Chains, y: Array, weights: Array, budget: Budget, *, terms: float, width: float, least: int = 0
) -> Iterator[Dnf | None]:
    """Rebuild one term at a time against what the others leave, and keep each change that is no worse."""
    climber = Climber(chains, width, budget)
    signed = np.where(y, weights, -weights).astype(float)
    current: list[Cuts] = [{}] * least
    count = np.full(len(y), least)
    best, stale = -np.inf, 0
    while True:
        budget.check()
        value = signed[count > 0].sum()
        stale = 0 if value > best else stale + 1
        best = max(best, value)
        yield None if stale else Dnf(tuple(to_term(chains, cuts) for cuts in current))
        if terms == 0:
            continue
        replacing = bool(current) and (len(current) >= terms or climber.rng.random() < 0.4)
        old = current.pop(climber.rng.integers(len(current))) if replacing else None
        if old is not None:
            count -= accepted(old, chains.ranks)
        gains = np.where(count == 0, signed, 0.0)
        options = [climber.fresh(gains)]
        if old is not None and stale % 50 != 49:  # now and then a term must change, to leave a local optimum
            options.append(climber.climb(old, gains))
        new = max(options, key=lambda cuts: climber.gain(cuts, gains))
        if climber.gain(new, gains) > 0 or len(current) < least:
            current.append(new)
            count += accepted(new, chains.ranks)
