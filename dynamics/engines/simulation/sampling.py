"""Seeded simulation in blocks of runs, and the 95% bars of what it counts."""

import dataclasses
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

import topo
from dynamics.engines.protocol import Cost, Engine
from dynamics.engines.simulation.tables import USUAL_SHARE, reported_rounds, to_curves
from dynamics.query.budget import Budget, Meter, OutOfBudget
from dynamics.query.query import Query
from dynamics.results.curves import Curves
from dynamics.results.probability import Probabilities
from topo.runtime import clopper_pearson, cores, generator, parallel_map, task
from topo.runtime.arrays import Floats
from topo.runtime.hashing import group

R = TypeVar("R")
Spend = Callable[[float], None]

USUAL_TOLERANCE = 0.002
_LEAST_WORDS = 8
_TAIL = 0.025


@dataclass
class Sample:
    """What some runs showed. Rows are as in `to_curves`.

    Attributes:
        counts: The runs in which each agent was wrong, and in which each event happened. In the
            limit, a run counts by the share of its cycle.
        totals: The agents' wrong actions in each word of runs.
        doubts: Shaped like `counts`: by how many runs each count may be off, if by any.
        restless: The runs that were seen to oscillate, or whose limit was a tie.
    """

    counts: Floats
    totals: Floats
    doubts: Floats | None = None
    restless: int = 0


@dataclass(frozen=True)
class Simulator:
    """A rule's way of playing one block of `words` words, each of which holds `lanes` runs.

    `play` tells its work as it goes. A block takes `work` at least, and holds `memory` bytes.
    """

    play: Callable[[np.random.Generator, Spend], Sample]
    words: int
    lanes: int
    work: float
    memory: float
    notes: Callable[[float], tuple[str, ...]]  # from the share of restless runs


class Simulation(Engine):
    """Estimates a rule of thumb from many runs, with bars as narrow as the tolerance asks."""

    name, gives = "simulation", "estimated"

    def __init__(self, simulator: Callable[[Query], Simulator]) -> None:
        self._simulator = simulator

    def forecast(self, query: Query) -> Cost:
        simulator = self._simulator(query)
        work = min(_wanted_blocks(query, simulator) * simulator.work, _usual_work(query))
        return Cost(work, simulator.memory)

    def run(self, query: Query, known: Curves) -> Curves:
        assert known.limit_errors is not None
        if query.rounds is None and not known.limit_errors.kind[query.agents].any():
            query = dataclasses.replace(query, rounds=reported_rounds(query))
        curves = simulate(query, self._simulator(query))
        exact_rounds = np.append(known.errors.kind[:, query.agents].any(axis=1), True).argmax()
        method = f"exact to round {exact_rounds}, then {curves.method}"
        return dataclasses.replace(curves, method=method)


def in_blocks(
    play: Callable[[int, Spend], R], blocks: Sequence[int], allowance: float, at_once: int
) -> Iterator[tuple[R, float]]:
    """Play blocks on all cores, and yield each result with its work, in order.

    Raises:
        topo.TooLarge: If one block spends more than `allowance`.
    """
    stop = threading.Event()

    def metered(block: int) -> tuple[R, float] | None:
        meter = Meter(Budget(allowance))

        def spend(work: float) -> None:
            if stop.is_set():
                raise CancelledError
            meter.charge(work)

        try:
            return play(block, spend), meter.spent
        except CancelledError:
            return None
        except BaseException:  # such as Ctrl-C, which must not wait for the other blocks
            stop.set()
            raise

    try:
        for start in range(0, len(blocks), at_once):
            yield from filter(None, parallel_map(metered, blocks[start : start + at_once]))
    except OutOfBudget:
        raise topo.TooLarge(
            "the rule does not reach its limit within the budget: ask for a number of rounds, "
            "or raise the budget"
        ) from None
    finally:
        stop.set()


def simulate(query: Query, simulator: Simulator) -> Curves:
    """Estimate the curves. The number of runs depends on the tolerance and the work alone."""
    tolerance = query.tolerance
    samples = _samples(query, simulator, _wanted_blocks(query, simulator), _usual_work(query))
    total = Sample(np.zeros((reported_rounds(query) + (query.rounds is None), 1)), np.empty(0))
    moments = np.zeros((3, len(total.counts)))  # of the words' mean errors
    for sample in samples:
        total.counts = np.add(total.counts, sample.counts, out=sample.counts)
        total.restless += sample.restless
        shares = sample.totals / (simulator.lanes * len(query.agents))
        moments += [np.full(len(shares), simulator.words), shares.sum(1), (shares**2).sum(1)]
        if sample.doubts is not None:
            total.doubts = sample.doubts if total.doubts is None else total.doubts + sample.doubts
    runs = int(moments[0, 0]) * simulator.lanes
    notes = simulator.notes(total.restless / runs)
    doubts = np.zeros((len(total.counts), 1)) if total.doubts is None else total.doubts
    if total.doubts is not None:
        notes += (
            "Some beliefs were too close to 1/2 to place; the bars allow for either action there.",
        )
    table = binomial_bars(total.counts, doubts, runs)
    if tolerance and (widest := (np.exp(table.log_high) - np.exp(table.log_low)).max()) > tolerance:
        notes += (f"The widest bar is {widest:.2g}, which is over the tolerance.",)
    means = _mean_bars(moments, doubts[:, : len(query.agents)].mean(axis=1) / runs, runs)
    return dataclasses.replace(
        to_curves(query, table, f"simulation of {runs:,} runs", notes),
        means=means[: reported_rounds(query)],
        limit_mean=None if query.rounds else means.at(-1),
    )


def _wanted_blocks(query: Query, simulator: Simulator) -> int:
    """Enough runs to bring the bar of a chance of 1/2, which is the widest, within tolerance."""
    width = max(query.tolerance or USUAL_TOLERANCE, 1e-9)
    return math.ceil(((1.96 / width) ** 2 + 2 / width) / (simulator.words * simulator.lanes))


def _usual_work(query: Query) -> float:
    return query.budget.work * (1 if query.tolerance else USUAL_SHARE)


def _samples(query: Query, simulator: Simulator, wanted: int, work: float) -> Iterator[Sample]:
    """Play the fewest blocks that give a bar, then as many more as their cost allows."""
    budget, least = query.budget, max(2, math.ceil(_LEAST_WORDS / simulator.words))
    counted = (reported_rounds(query) + 1) * (len(query.agents) + simulator.words)
    memory = simulator.memory + 24 * counted
    if (short := max(least * simulator.work / budget.work, memory / budget.memory)) > 1:
        what = "memory" if memory > budget.memory else "work"
        raise topo.TooLarge(
            f"the smallest simulation needs {short:.3g} times the budget's {what}: ask for "
            "fewer rounds, or raise the budget"
        )
    seed = int(generator(query.rng).integers(2**63))
    at_once = max(1, min(8 * cores(), int(budget.memory / 2 / memory)))

    def play(block: int, spend: Spend) -> Sample:
        return simulator.play(np.random.default_rng([seed, block]), spend)

    spent = 0.0
    with task("Simulating", least) as advance:
        for sample, cost in in_blocks(play, range(least), budget.work / least, at_once):
            spent += cost
            advance(1)
            yield sample
    more = range(least, min(wanted, 2 * int(work / spent * least / 2)))
    with task("Simulating more", len(more)) as advance:
        for sample, cost in in_blocks(play, more, budget.work, at_once):
            if (spent := spent + cost) > budget.work:
                return
            advance(1)
            yield sample


def binomial_bars(counts: Floats, doubts: Floats, runs: int) -> Probabilities:
    """Clopper–Pearson intervals, which hold when no error was seen as well.

    Fixing half of the runs in each state only makes them safer.
    """
    ends = np.maximum(counts - doubts, 0), np.ceil(np.minimum(counts + doubts, runs))
    _, distinct, which = group(np.array(ends, np.int64).ravel())  # far quicker than sorting them
    fewest, most = which.reshape(2, *counts.shape)
    low, high = clopper_pearson(distinct, runs)
    return Probabilities.estimated(counts / runs, low[fewest], high[most])


def _mean_bars(moments: Floats, doubts: Floats, runs: int) -> Probabilities:
    """Student's interval over the words' mean errors, widened for runs too rare to be seen.

    An outcome with a chance of 3.7/runs, such as everybody being wrong, is missed altogether
    once in 40 simulations, and then leaves no trace in the variance.
    """
    from scipy.special import stdtrit

    words, (mean, square) = moments[0], moments[1:] / moments[0]
    spread = (
        stdtrit(words - 1, 1 - _TAIL) * np.sqrt(np.maximum(square - mean**2, 0) / (words - 1))
        + doubts
    )
    unseen = -math.log(_TAIL) / runs
    return Probabilities.estimated(
        mean, mean - spread - unseen * mean, mean + spread + unseen * (1 - mean)
    )
