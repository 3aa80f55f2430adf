"""δ-independence given S (Definition 3.17), and good estimators (Definition 3.38)."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

import numpy as np

from dynamics.numerics.rationals import Number, rational
from dynamics.proof.process import Process
from dynamics.proof.variables import BITS, Law, Variable, joint_law
from dynamics.query.query import checked_state
from dynamics.results.probability import Probabilities, Probability

_PRECISION = 1e-9  # relative, of a probability that is exact but not a fraction


@dataclass(frozen=True)
class Goodness:
    """Whether an agent's estimators are (δ, ε)-good, with the figures that decide it.

    Attributes:
        holds: The verdict, or `None` if the rounds held or the precision do not settle it.
        round: The first round in which the agent knows them all, or `None`.
        accuracies: The chance that each equals S.
        delta: The least δ for which they are δ-independent given S.
    """

    holds: bool | None
    round: int | None
    accuracies: tuple[Probability, ...]
    delta: Probability

    def __bool__(self) -> bool:
        if self.holds is None:
            raise ValueError("it is undecided whether these estimators are good: read `.holds`")
        return self.holds


def delta_independence(*variables: Variable, state: int | None = None) -> Probability:
    """Return the least δ for which the variables are δ-independent given S (Definition 3.17).

    That is the total variation distance of their joint law from the product of their own laws,
    given S = `state`, or by default the larger of the two. It is a fraction for a finite signal.
    For a non-atomic one it is a difference of floats, and comes as a proved interval.

    >>> import topo
    >>> chain = Process(topo.families.path(5), "binary:2/3")
    >>> delta_independence(chain.A(0, 2), chain.A(4, 2)).fraction
    Fraction(0, 1)
    """
    law = joint_law(variables)
    distance = max(_distance(law, s) for s in (BITS if state is None else [checked_state(state)]))
    if law.total:
        return Probability.exact(distance)
    margin = (len(variables) + 1) * _PRECISION
    with np.errstate(divide="ignore"):
        return Probabilities.bounded(*np.log([max(distance - margin, 0), distance + margin])).at()


def good_estimators(
    process: Process,
    agent: Hashable,
    estimators: Iterable[Variable],
    *,
    p: Number,
    delta: Number,
    epsilon: Number,
) -> Goodness:
    """Check Definition 3.38 with `p` in the place of p*, which the theorem shows to be 1.

    The estimators are (δ, ε)-good if the agent knows them all in some round, each equals S with
    probability above p − ε, and they are δ-independent given S.

    >>> import topo
    >>> star = Process(topo.families.star(4), "binary:2/3")
    >>> first = [star.A(leaf, 1) for leaf in (1, 2, 3)]
    >>> good = good_estimators(star, 0, first, p="2/3", delta=0, epsilon=0.01)
    >>> good.holds, good.round
    (True, 2)
    """
    floor, most = _share(p, "p") - _share(epsilon, "epsilon"), _share(delta, "delta")
    if not isinstance(estimators, Iterable):
        raise ValueError("the estimators must be a list of variables")
    variables = list(estimators)
    least, known = delta_independence(*variables), process.known_from(agent, *variables)
    for variable in variables:
        if not set(variable.values) <= set(BITS):
            raise ValueError(f"{variable.name} is no estimator of S: its values are not 0 and 1")
    accuracies = tuple(variable.accuracy() for variable in variables)
    dependent = _exceeds(least, most)
    conditions = [
        True if known else False if process.rounds is None else None,
        None if dependent is None else not dependent,
        *(_exceeds(accuracy, floor) for accuracy in accuracies),
    ]
    holds = False if False in conditions else None if None in conditions else True
    return Goodness(holds, known, accuracies, least)


def _distance(law: Law, state: int) -> Fraction | float:
    joint = law.masses[state] if law.total else np.exp(law.masses[state])
    margins = (
        np.moveaxis(joint, k, 0).reshape(size, -1).sum(axis=1) for k, size in enumerate(joint.shape)
    )
    product, total = reduce(np.multiply.outer, margins), law.total or 1
    gap = abs(joint * total ** (joint.ndim - 1) - product).sum()
    return Fraction(gap, 2 * total**joint.ndim) if law.total else float(gap) / 2


def _exceeds(probability: Probability, number: Fraction) -> bool | None:
    if probability.fraction is not None:
        return probability.fraction > number
    if probability.low * (1 - _PRECISION) > number:
        return True
    return False if min(probability.high * (1 + _PRECISION), 1) <= number else None


def _share(value: Number, name: str) -> Fraction:
    if not 0 <= (share := rational(value, name)) <= 1:
        raise ValueError(f"{name} must lie between 0 and 1, not {value}")
    return share
