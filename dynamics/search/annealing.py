"""Simulated annealing over edge moves that stay in the class. It proves nothing."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterable

import numpy as np

from dynamics.search.guides import Guide
from dynamics.search.masks import Code, Rows
from dynamics.search.moves import enlarge, propose
from dynamics.search.scores import MARGIN
from dynamics.search.standings import distinct
from topo.runtime import chunks, task
from topo.runtime.arrays import Floats

MAX_CHAINS = 128
PARENTS = 3  # how many leaders of one size, beyond k, are enlarged to start the next
_STEPS_PER_CHAIN = 2  # times n squared, before the number of chains grows
_HOT, _COLD = 0.15, 0.02  # temperatures, as shares of the error
_RESTART = 5  # steps
_POOL = 20_000
_PIECE_WORK = 1e6
_STARTS_SHARE, _FEWEST_STARTS = 0.1, 8  # of the budget, for the enlarged graphs of one size


class Annealer:
    """Chains that advance together, so that the engine is handed batches.

    They start from the best of the classic graphs and of the `smaller` ones with an agent added,
    since a bad graph tends to stay bad as it grows.
    """

    def __init__(self, guide: Guide, smaller: Rows | None) -> None:
        self.guide, self._graphs = guide, guide.problem.graphs
        self._pool: dict[Code, float] = {}
        self._elites: dict[bytes, tuple[float, Rows]] = {}  # the best graph of each degree sequence
        starts = self._graphs.classics()
        if smaller is not None:
            most = max(_FEWEST_STARTS, int(_STARTS_SHARE * guide.problem.budget.work / guide.cost))
            enlarged = _distinct(map(tuple, enlarge(self._graphs, smaller).tolist()), most)
            starts = np.concatenate([enlarged.reshape(-1, self._graphs.n), starts])
        starts = _distinct(map(tuple, starts.tolist()), len(starts))
        kept = guide.problem.k + PARENTS
        for first, last in chunks(len(starts), max(2, math.ceil(_PIECE_WORK / guide.cost))):
            merits = heapq.nlargest(kept, self._pool.values())
            needed = merits[-1] - MARGIN if len(merits) == kept else -np.inf
            self._try(starts[first:last], np.full(last - first, needed))

    def run(self, trials: int, rng: np.random.Generator) -> None:
        """Try about this many graphs."""
        n = self._graphs.n
        chains = int(np.clip(trials // (_STEPS_PER_CHAIN * n**2), 2, MAX_CHAINS))
        current, merits = np.empty((chains, n), np.int64), np.empty(chains)
        temperatures = self.guide.heat * np.geomspace(_HOT, _COLD, trials // chains if n > 2 else 0)
        with task(f"Annealing {n} agents", len(temperatures)) as advance:
            for step, temperature in enumerate(temperatures):
                if step % _RESTART == 0:
                    self._restart(current, merits, rng)
                # With the threshold drawn first, the engine can give up on a graph that misses it.
                needed = merits - temperature * rng.standard_exponential(chains)
                moved, proposed = propose(self._graphs, current, rng)
                found = self._try(proposed, needed[moved])
                taken = found >= needed[moved]
                current[moved[taken]], merits[moved[taken]] = proposed[taken], found[taken]
                advance(1)

    def leaders(self, count: int) -> Rows:
        """Return the most promising graphs seen, no two isomorphic."""
        return _distinct(self._ranked(), count)

    def finalists(self, most: int) -> Rows:
        """Return the first k graphs by an exact guide, and those that may tie with them."""
        last = self.leaders(self.guide.problem.k)[-1]
        least = self._pool[tuple(last.tolist())] - MARGIN
        return _distinct((code for code in self._ranked() if self._pool[code] >= least), most)

    def _restart(self, current: Rows, merits: Floats, rng: np.random.Generator) -> None:
        """Spread the chains over the elites, favouring the better: bad graphs have many shapes."""
        elites = sorted(self._elites.values(), key=lambda elite: -elite[0])
        ranks = np.exp(rng.random(len(current)) * math.log(len(elites) + 1)).astype(int) - 1
        for chain, rank in enumerate(ranks.tolist()):
            merits[chain], current[chain] = elites[rank]

    def _try(self, batch: Rows, needed: Floats) -> Floats:
        found = self.guide.merits(batch, needed)
        solved = found > -np.inf
        self._pool.update(zip(map(tuple, batch[solved].tolist()), found[solved], strict=True))
        shapes = np.sort(np.bitwise_count(batch[solved]), axis=1)
        for shape, merit, rows in zip(
            map(bytes, shapes), found[solved], batch[solved], strict=True
        ):
            if shape not in self._elites or merit >= self._elites[shape][0]:
                self._elites[shape] = merit, rows
        if len(self._pool) > 2 * _POOL:
            self._pool = {code: self._pool[code] for code in self._ranked()[:_POOL]}
        return found

    def _ranked(self) -> list[Code]:
        return sorted(self._pool, key=self._pool.__getitem__, reverse=True)


def _distinct(codes: Iterable[Code], most: int) -> Rows:
    return np.array(distinct(codes, most), np.int64)
