"""Terms with few errors, on tables that nothing fits: hill climbing with random restarts.

A move adds the best literal to a term, or swaps one of its literals for the best other. A DNF is improved by
block coordinate ascent: one term at a time is rebuilt on the rows that the others leave.
"""

from collections.abc import Iterator

import numpy as np

from consistency.core.arrays import Array, Floats, blocks
from consistency.core.budget import Budget
from consistency.core.chains import Chains
from consistency.core.rules import Dnf
from consistency.search.terms import Cuts, accepted, to_term
from consistency.solvers import work

_LITERAL_GAIN = 1e-6  # a literal must gain this much to be added
_TOLERANCE = 1e-9
_RANDOM_START_CHANCE = 0.7
_GREEDY_LITERALS = (2, 9)  # the range from which a restart draws its number of greedy steps
_REPLACE_CHANCE = 0.4  # the chance of rebuilding a term when there is room to add one
_KICK_PERIOD = 50  # after this many steps with no gain a term must change, to leave a local optimum


class Climber:
    """Finds a term of at most `width` literals whose accepted rows have a large total gain."""

    def __init__(self, chains: Chains, width: float, budget: Budget) -> None:
        self.ranks, self.tops, self.width, self.budget = chains.ranks, chains.tops, width, budget
        self.binary, self.numeric = np.flatnonzero(chains.binary), np.flatnonzero(~chains.binary)
        self.is_binary = chains.binary
        self.flags = np.ascontiguousarray(self.ranks[self.binary].T)
        self.rng = budget.rng()

    def _with_best_cut(self, cuts: Cuts, gains: Floats) -> Cuts:
        rows = np.flatnonzero(accepted(cuts, self.ranks) & (gains != 0))
        cells = len(rows) * len(self.ranks)
        self.budget.check(work.STEP + cells * work.CELL + len(self.numeric) * work.TINY_STEP)
        gains = gains[rows]
        best, choice = float(gains.sum()) + _LITERAL_GAIN, {}
        if len(self.binary):
            totals = np.zeros(len(self.binary))
            for block in blocks(len(rows), len(self.binary)):
                totals += gains[block].astype(np.float32) @ self.flags[rows[block]].astype(np.float32)
            totals[np.searchsorted(self.binary, [c for c in cuts if self.is_binary[c]])] = -np.inf
            if totals.max() > best:
                best, choice = float(totals.max()), {int(self.binary[totals.argmax()]): 1}
        for c in self.numeric.tolist():
            totals = np.bincount(self.ranks[c][rows], gains, int(self.tops[c]) + 1)[::-1].cumsum()[::-1]
            rank = int(totals.argmax())
            if totals[rank] > best and rank > cuts.get(c, 0):
                best, choice = float(totals[rank]), {c: rank}
        return cuts | choice

    def gain(self, cuts: Cuts, gains: Floats) -> float:
        return float(gains[accepted(cuts, self.ranks)].sum())

    def climb(self, cuts: Cuts, gains: Floats) -> Cuts:
        value = self.gain(cuts, gains)
        while True:
            starts = [cuts] if len(cuts) < self.width else []
            for out in self.rng.permutation(list(cuts)):
                starts.append({c: rank for c, rank in cuts.items() if c != out})
            for start in starts:
                changed = self._with_best_cut(start, gains)
                if (reached := self.gain(changed, gains)) > value + _TOLERANCE:
                    cuts, value = changed, reached
                    break
            else:
                return cuts

    def restart(self, gains: Floats) -> Cuts:
        """Climb from a random literal of a row with a positive gain.

        The first literals are added greedily with the two labels balanced, since otherwise a term for a rare
        label would shrink to nothing.
        """
        cuts: Cuts = {}
        wanted = np.flatnonzero(gains > 0)
        if not len(wanted) or not len(self.ranks) or self.width < 1:
            return self.climb(cuts, gains)
        row, c = self.rng.choice(wanted), int(self.rng.integers(len(self.ranks)))
        if self.ranks[c, row] and self.rng.random() < _RANDOM_START_CHANCE:
            cuts[c] = int(self.ranks[c, row])
        for _ in range(int(min(float(self.rng.integers(*_GREEDY_LITERALS)), self.width - len(cuts)))):
            inside = gains[accepted(cuts, self.ranks)]
            balance = inside[inside > 0].sum() / max(_TOLERANCE, -inside[inside < 0].sum())
            cuts = self._with_best_cut(cuts, np.where(gains < 0, gains * min(1.0, balance), gains))
        return self.climb(cuts, gains)


def few_errors(
    chains: Chains, y: Array, weights: Array, budget: Budget, *, terms: float, width: float, least: int = 0
) -> Iterator[Dnf | None]:
    """Rebuild one term at a time against what the others leave, and keep each change that is no worse."""
    climber = Climber(chains, width, budget)
    signed = np.where(y, weights, -weights).astype(float)
    current: list[Cuts] = [{}] * least
    count = np.full(len(y), least)
    best, stagnation = -np.inf, 0
    while True:
        budget.check()
        value = signed[count > 0].sum()
        stagnation = 0 if value > best else stagnation + 1
        best = max(best, value)
        yield None if stagnation else Dnf(tuple(to_term(chains, cuts) for cuts in current))
        if terms == 0:
            continue
        replacing = bool(current) and (len(current) >= terms or climber.rng.random() < _REPLACE_CHANCE)
        old = current.pop(climber.rng.integers(len(current))) if replacing else None
        if old is not None:
            count -= accepted(old, chains.ranks)
        gains = np.where(count == 0, signed, 0.0)
        options = [climber.restart(gains)]
        if old is not None and (stagnation + 1) % _KICK_PERIOD != 0:
            options.append(climber.climb(old, gains))
        new = max(options, key=lambda cuts: climber.gain(cuts, gains))
        if climber.gain(new, gains) > 0 or len(current) < least:
            current.append(new)
            count += accepted(new, chains.ranks)
