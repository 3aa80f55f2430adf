"""Random variables on the outcomes of one process, and their joint laws given S."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

import topo
from dynamics.query.query import checked_state
from dynamics.results.probability import Probabilities, Probability

MAX_OUTCOMES = 2**20  # cells in one joint law
BITS = (0, 1)
SETS = (frozenset({0}), frozenset({1}), frozenset({0, 1}))


@dataclass(frozen=True, eq=False)
class Law:
    """Masses under S = 0 and S = 1, along the first axis.

    They are whole numbers out of `total` for a finite signal, and otherwise natural logs.
    """

    masses: NDArray[Any]
    total: int | None

    def summed(self, cells: NDArray[np.integer], count: int) -> Law:
        """Add up the masses of a flat law by cell."""
        add, nothing = (np.add, 0) if self.total else (np.logaddexp, -np.inf)
        sums = np.full((2, count), nothing, self.masses.dtype)
        for state in BITS:
            add.at(sums[state], cells, self.masses[state])
        return Law(sums, self.total)

    def chance(self, when_zero: Any, when_one: Any, state: int | None = None) -> Probability:
        """Return the chance of the cells indexed under each state, or given one state."""
        states = BITS if state is None else [checked_state(state)]
        masses = np.concatenate(
            [np.ravel(self.masses[s][(when_zero, when_one)[s]]) for s in states]
        )
        if self.total:
            return Probability.exact(Fraction(sum(masses.tolist()), self.total * len(states)))
        log = np.logaddexp.reduce(masses, initial=-np.inf) - math.log(len(states))
        return Probabilities.exact(log).at()


@dataclass(frozen=True, eq=False, repr=False)
class Variable:
    """A random variable with finitely many values, such as an action. `Process` makes them.

    Attributes:
        name: As the paper would write it.
        values: What it can be.
    """

    name: str
    values: tuple[Hashable, ...]
    space: Law
    codes: NDArray[np.integer]  # for each outcome, a place in `values`; one more means a coin
    coin: tuple[int, int] | None = None  # the vertex that may toss it, and the round

    def distribution(self, state: int | None = None) -> dict[Hashable, Probability]:
        """Return the chance of each value, overall or given S = `state`."""
        law = joint_law([self])
        return {value: law.chance([k], [k], state) for k, value in enumerate(self.values)}

    def accuracy(self) -> Probability:
        """Return the chance that it equals S or, if it is a set of actions, {S}."""
        zero, one = ([value in (s, SETS[s]) for value in self.values] for s in BITS)
        return joint_law([self]).chance(zero, one)

    def equals(self, other: Variable) -> Probability:
        """Return the chance that the two have the same value."""
        law = joint_law([self, other])
        same = np.array([[ours == theirs for theirs in other.values] for ours in self.values])
        return law.chance(same, same)

    def __repr__(self) -> str:
        return f"<Variable {self.name}>"


def joint_law(variables: Sequence[Variable]) -> Law:
    """Return the law of these variables, with an axis for each. Equal coins are one coin."""
    cells, shape = _cells(variables)
    law = variables[0].space.summed(cells, math.prod(shape))
    masses, total = law.masses.reshape(2, *shape), law.total
    if total is None:
        return Law(masses, total)
    masses = masses.astype(object)
    for coin in {variable.coin for variable in variables} - {None}:
        axes = [axis for axis, variable in enumerate(variables, 1) if variable.coin == coin]
        masses, total = _tossed(masses, axes, 0) + _tossed(masses, axes, 1), 2 * total
    return Law(masses, total)


def combine(function: Callable[..., Hashable], *variables: Variable) -> Variable:
    """Return the variable `function(X1, ..., Xk)`, such as an estimator of one's own.

    >>> from dynamics.proof import Process
    >>> star = Process(topo.families.star(4), "binary:2/3")
    >>> votes = [star.A(leaf, 1) for leaf in (1, 2, 3)]
    >>> combine(lambda *bits: int(sum(bits) > 1), *votes).accuracy().fraction
    Fraction(20, 27)
    """
    cells, shape = _cells(variables)
    if any(variable.coin for variable in variables):
        raise ValueError("C_u(t) may be a coin toss, which cannot be combined: use K_u(t)")
    present, which = np.unique(cells, return_inverse=True)
    places: dict[Hashable, int] = {}
    codes = []
    for outcome in zip(*np.unravel_index(present, shape), strict=True):
        value = function(*(x.values[k] for x, k in zip(variables, outcome, strict=True)))
        codes.append(places.setdefault(value, len(places)))
    name = f"f({', '.join(variable.name for variable in variables)})"
    return Variable(name, tuple(places), variables[0].space, np.array(codes)[which])


def best_accuracy(*variables: Variable) -> Probability:
    """Return how often the MAP estimator of S from these variables is right (Lemma 3.21)."""
    law = joint_law(variables)
    says_one = law.masses[1] > law.masses[0]
    return law.chance(~says_one, says_one)


def _cells(variables: Sequence[Variable]) -> tuple[NDArray[np.int64], list[int]]:
    if not variables or not all(isinstance(variable, Variable) for variable in variables):
        raise ValueError("give one or more variables of a Process, such as process.A(u, t)")
    if any(variable.space is not variables[0].space for variable in variables):
        raise ValueError("the variables must all come from one Process")
    shape = [len(variable.values) + bool(variable.coin) for variable in variables]
    if math.prod(shape) > MAX_OUTCOMES:
        raise topo.TooLarge(
            f"a joint law may have {MAX_OUTCOMES:,} outcomes, as of "
            f"{MAX_OUTCOMES.bit_length() - 1} actions, and this one has {math.prod(shape):,}"
        )
    cells = np.zeros(len(variables[0].codes), np.int64)
    for variable, size in zip(variables, shape, strict=True):
        cells = cells * size + variable.codes
    return cells, shape


def _tossed(masses: NDArray[Any], axes: list[int], side: int) -> NDArray[Any]:
    for axis in axes:
        parts = [masses.take(k, axis) for k in range(3)]
        parts[side] = parts[side] + parts[2]
        masses = np.stack(parts[:2], axis)
    return masses
