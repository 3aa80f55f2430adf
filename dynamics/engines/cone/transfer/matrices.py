"""The transfer matrices of a branch, and their product with a block of masses.

A *block* has a row for each state and then each value of S, and a column for each way in which
the ports so far can play second.
"""

from collections.abc import Iterator
from itertools import accumulate
from operator import mul
from typing import Any, NamedTuple

import numpy as np

from dynamics.engines.cone.meter import STEP, JobMeter
from dynamics.engines.cone.transfer.ports import Group, Ports, Rules
from topo.runtime import kernel
from topo.runtime.arrays import Floats, Int32s, Int64s, Words

_TERM_WORK, _TERM_BYTES = 12, 120
_NOBODY = Rules(np.zeros(1, np.int64), np.array([[[[1.0, 1], [0, 0]]]]), np.zeros(1, np.bool_))

_index: Any = np.uint64  # an index of this type is not tested for counting from the end


class Step(NamedTuple):
    """Meet a group of leaves, and then let a port play by one of its `rules`. Either may be absent.

    A new state's mass is a sum of *terms*: an old state's mass, times the chance of the leaves'
    ones, times the chance of the port's second action.

    Attributes:
        starts: Where the terms of each new state start.
        sources: For each term, the old state.
        tallies: The port's tally of shared leaves.
        weights: The chance of the leaves' ones, under S = 0 and S = 1.
    """

    port: int | None
    rules: Rules
    starts: Int64s
    sources: Int32s
    tallies: Int32s
    weights: Floats


class Matrices(NamedTuple):
    """The steps end to end, as a kernel can take them.

    Attributes:
        states: Where each step's new states start.
        rules: Where each step's rules start among the `chances`, and how many tallies one has.
    """

    states: Int64s
    starts: Int64s
    sources: Int32s
    tallies: Int32s
    weights: Floats
    rules: Int64s
    chances: Floats


class Block(NamedTuple):
    """Some columns of a block in the working space: its start, and the `stride` between rows."""

    start: int
    stride: int
    columns: int


class Terms(NamedTuple):
    """Room for the terms of one row: where each old row starts, and its factor."""

    rows: Words
    factors: Floats


def steps_of(ports: Ports, order: list[int], meter: JobMeter) -> list[Step]:
    """Write the matrices. A state holds each port's tally so far as a digit."""
    sizes = [rules.chances.shape[1] for rules in ports.rules]
    digits = [1, *accumulate(sizes, mul)]
    states, steps = np.zeros(1, np.int64), []
    for group, port in _moves(ports, order):
        count = len(states) * len(group.masses)
        meter.charge(STEP + _TERM_WORK * count)
        meter.reserve(_TERM_BYTES * count)
        meter.held += _TERM_BYTES // 2 * count
        added = sum(map(mul, group.strides, digits)) * np.arange(len(group.masses))
        reached, tallies = (added[:, None] + states).ravel(), np.zeros(count, np.int64)
        if port is not None:
            tallies = reached // digits[port] % sizes[port]
            reached -= tallies * digits[port]
        terms = reached.argsort(kind="stable")
        ones, sources = np.divmod(terms, len(states))
        starts = run_starts(reached[terms])
        states, rules = reached[terms[starts]], _NOBODY if port is None else ports.rules[port]
        columns = sources.astype(np.int32), tallies[terms].astype(np.int32), group.masses[ones]
        steps.append(Step(port, rules, starts, *columns))
    return steps


def run_starts(values: Int64s) -> Int64s:
    """Return where each run of equal values starts."""
    return np.concatenate([[True], values[1:] != values[:-1]]).nonzero()[0]


def _moves(ports: Ports, order: list[int]) -> Iterator[tuple[Group, int | None]]:
    """Meet each group of leaves just before its first observer plays. There is always a move."""
    waiting = sorted(ports.hidden, key=lambda group: len(group.masses), reverse=True)
    nobody = Group((), np.ones((1, 2)))
    for port in order:
        *early, last = [group for group in waiting if group.strides[port]] or [nobody]
        waiting = [group for group in waiting if not group.strides[port]]
        yield from ((group, None) for group in early)
        yield last, port
    if not order:
        yield nobody, None


def matrices_of(steps: list[Step]) -> Matrices:
    _, rules, starts, sources, tallies, weights = zip(*steps, strict=True)
    terms = np.cumsum([0, *map(len, sources)])
    chances = [own.chances.reshape(-1, 2, 2) for own in rules]
    firsts = np.cumsum([0, *map(len, chances[:-1])])
    return Matrices(
        np.cumsum([0, *map(len, starts)]),
        np.concatenate([*map(np.add, starts, terms), terms[-1:]]),
        np.concatenate(sources),
        np.concatenate(tallies),
        np.concatenate(weights),
        np.column_stack([firsts, [own.chances.shape[1] for own in rules]]),
        np.concatenate(chances),
    )


@kernel(inline=True)
def multiply(
    matrices: Matrices, step: int, rule: int, space: Floats, old: Block, new: Block, terms: Terms
) -> None:
    """Fill the new block: first the columns of the second action 0, then those of 1 if it fits."""
    (states, starts, sources, tallies, weights, rules, chances), out = matrices, new.start
    first = rules[step, 0] + rule * rules[step, 1]
    for state in range(_index(states[step]), _index(states[step + 1])):
        for s in range(2):
            for action in range(1 + (new.columns > old.columns)):
                count = 0
                for k in range(_index(starts[state]), _index(starts[_index(state + 1)])):
                    factor = weights[k, s] * chances[_index(first + tallies[k]), action, s]
                    terms.rows[_index(count)] = old.start + (2 * sources[k] + s) * old.stride
                    terms.factors[_index(count)] = factor
                    count += factor > 0
                _add_up(
                    space, _index(out + action * old.columns), _index(old.columns), terms, count
                )
            out += new.stride


@kernel(inline=True)
def _add_up(x: Floats, out: int, columns: int, terms: Terms, count: int) -> None:
    """Write a sum of rows times factors. Four rows are added at once, to spare writes to memory."""
    (rows, factors), odd = terms, (count - 1) % 4 + 1 if count else 0
    a, b, c, d = rows[0], rows[1], rows[2], rows[3]
    p, q, r, s = factors[0], factors[1], factors[2], factors[3]
    if odd == 0:
        for k in range(columns):
            x[out + k] = 0
    elif odd == 1:
        for k in range(columns):
            x[out + k] = p * x[a + k]
    elif odd == 2:
        for k in range(columns):
            x[out + k] = p * x[a + k] + q * x[b + k]
    elif odd == 3:
        for k in range(columns):
            x[out + k] = p * x[a + k] + q * x[b + k] + r * x[c + k]
    else:
        for k in range(columns):
            x[out + k] = p * x[a + k] + q * x[b + k] + (r * x[c + k] + s * x[d + k])
    for t in range(odd, count, 4):
        a, b, c, d = rows[t], rows[t + 1], rows[t + 2], rows[t + 3]
        p, q, r, s = factors[t], factors[t + 1], factors[t + 2], factors[t + 3]
        for k in range(columns):
            x[out + k] += p * x[a + k] + q * x[b + k] + (r * x[c + k] + s * x[d + k])
