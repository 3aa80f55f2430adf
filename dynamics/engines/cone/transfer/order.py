"""In which order to take the ports: the cheapest by estimate, found over all sets of ports."""

import math
from typing import NamedTuple

import numpy as np

from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.transfer.ports import Group, Ports
from topo.runtime import kernel
from topo.runtime.arrays import Floats, Int32s, Int64s
from topo.runtime.bits import lowest_bit

ROW_COLUMNS = 48  # starting on a row of masses costs as much as this many columns
CASE_WORK = 0.7  # to place one way of playing first in the tree, at one port
_TERM_WORK, _STATE_WORK = 0.013, 0.022  # for one view, while the masses are in the nearest cache
_CACHED_STATES, _SLOWDOWN = 32, 0.25  # and how much more for each doubling of the states
_SET_BYTES = 48


class Order(NamedTuple):
    """The ports in order, and about how many `views` and how much `work` that makes."""

    ports: list[int]
    views: float
    work: float


class _Groups(NamedTuple):
    """For each group: the set of ports whose tallies it adds to, as bits, and its size."""

    observers: Int64s
    sizes: Int64s


class _Ports(NamedTuple):
    """For each port, the numbers of some things.

    Attributes:
        outcomes: Pairs of a rule and a second action.
        actions: Second actions that are open to it, on average.
        tallies: Tallies of its shared leaves.
    """

    outcomes: Floats
    actions: Floats
    tallies: Floats


def best_order(ports: Ports, meter: JobMeter) -> Order:
    count = len(ports.rules)
    outcomes = np.array([len(rules.splits) + rules.splits.sum() for rules in ports.rules], float)
    actions = np.array([_mean_actions(ports, port) for port in range(count)])
    tallies = np.array([rules.chances.shape[1] for rules in ports.rules], float)
    views, sorting = ports.cases * float(actions.prod()), CASE_WORK * (count + 1) * ports.cases
    search = 2.0**count * (count + len(ports.hidden) + len(ports.seen)) / 2
    meter.expect(search + sorting + 3 * views * step_work(1.0, 1.0))
    meter.reserve(_SET_BYTES << count)
    meter.charge(STEP * (2 + count) + search)
    groups = _groups(ports.seen), _groups(ports.hidden)
    order, work = _cheapest(_Ports(outcomes, actions, tallies), *groups)
    return Order(order.tolist(), views, STEP * (10 + 3 * count) + sorting + work)


@kernel
def step_work(terms: float, states: float) -> float:
    """Return the work, for one view, of summing so many terms into so many states."""
    slowdown = 1 + _SLOWDOWN * math.log2(1 + terms / 2 / _CACHED_STATES)
    return (_TERM_WORK * terms + _STATE_WORK * states) * slowdown


def _mean_actions(ports: Ports, port: int) -> float:
    """Average the number of second actions that are open to a port, over all the cases."""
    rules, weights = ports.rules[port], np.ones(1)
    for group in ports.seen:
        if stride := group.strides[port]:
            spread = np.zeros(len(weights) + stride * (len(group.masses) - 1))
            for start in range(0, stride * len(group.masses), stride):
                spread[start : start + len(weights)] += weights
            weights = spread
    return 1 + float(weights @ rules.splits[rules.chosen[: len(weights)]] / weights.sum())


def _groups(groups: list[Group]) -> _Groups:
    observers = [sum(1 << k for k, stride in enumerate(g.strides) if stride) for g in groups]
    sizes = [len(group.masses) - 1 for group in groups]
    return _Groups(np.array(observers, np.int64), np.array(sizes, np.int64))


@kernel
def _cheapest(ports: _Ports, seen: _Groups, hidden: _Groups) -> tuple[Int64s, float]:
    """Find the cheapest way to have taken each set of ports, from the smaller sets up."""
    count = len(ports.outcomes)
    sets, tallies = 1 << count, np.empty(count)
    work, last, pooled = np.zeros(sets), np.zeros(sets, np.int8), np.zeros(sets, np.int32)
    views, states, values = np.ones(sets), np.ones(sets), np.ones(sets)
    for done in range(1, sets):
        states[done], values[done] = _states(hidden, done, pooled, tallies)
        columns = outcomes = 1.0
        for port in range(count):
            if done >> port & 1:
                columns, outcomes = columns * ports.actions[port], outcomes * ports.outcomes[port]
        views[done] = min(_cases(seen, done, pooled) * columns, outcomes)
        views[done] *= 1 + 2 * ROW_COLUMNS / columns
        work[done] = math.inf
        for port in range(count):
            before = done & ~(1 << port)
            if before != done and work[before] < work[done]:
                growth = values[done] / values[before]
                terms = min(states[before] * growth, states[done] * ports.tallies[port])
                total = work[before] + views[done] * step_work(terms, states[done])
                if growth > 3:  # some leaves take steps of their own
                    total += views[before] * step_work(terms, terms)
                if total <= work[done]:
                    work[done], last[done] = total, port
    order, done = np.empty(count, np.int64), sets - 1
    for place in range(count - 1, -1, -1):
        order[place] = last[done]
        done ^= 1 << order[place]
    return order, work[-1]


@kernel(inline=True)
def _states(hidden: _Groups, done: int, pooled: Int32s, tallies: Floats) -> tuple[float, float]:
    """Bound the states after a set of ports, and count the values of the groups met by then.

    Only the sum matters of groups that the same later ports see, and only each port's tally.
    `pooled` has a 0 for each set of ports, before and after.
    """
    states = values = 1.0
    for k in range(len(hidden.sizes)):
        if hidden.observers[k] & done:
            values *= hidden.sizes[k] + 1
            pooled[hidden.observers[k] & ~done] += hidden.sizes[k]
    tallies[:] = 1
    for observers in hidden.observers:
        later = observers & ~done
        size, pooled[later] = pooled[later], 0
        states *= size + 1 if later else 1
        while later and size:
            tallies[lowest_bit(later)] += size
            later &= later - 1
    return min(states, tallies.prod()), values


@kernel(inline=True)
def _cases(seen: _Groups, done: int, pooled: Int32s) -> float:
    """Count the ways of playing first that a set of ports can tell apart."""
    cases = 1.0
    for k in range(len(seen.sizes)):
        pooled[seen.observers[k] & done] += seen.sizes[k]
    for observers in seen.observers:
        size, pooled[observers & done] = pooled[observers & done], 0
        cases *= size + 1 if observers & done else 1
    return cases
