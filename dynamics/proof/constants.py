"""The lemmas that need no graph: three bits beat one, and many neighbours suffice."""

import math
from collections.abc import Iterable
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np

from dynamics.engines.bounds import first_error
from dynamics.model import as_model
from dynamics.model.first_actions import first_action
from dynamics.model.signals import Signal
from dynamics.numerics.rationals import Number, rational
from dynamics.results.probability import Probability


class Slack(NamedTuple):
    """The δ(p) and η(p) of Lemma 3.21."""

    delta: Fraction
    eta: Fraction


class Constants(NamedTuple):
    """The C1 and C2 of Lemma 3.31 and Claim 3.32."""

    C1: float
    C2: float


def three_bit_gain(p: Number) -> Fraction:
    """Return ε_p of Lemma 3.22.

    The best guess from three bits that are independent given S, each right with probability at
    least p, is right with probability at least p + ε_p.

    >>> three_bit_gain("2/3")
    Fraction(1, 4050)
    """
    q = rational(p, "p")
    if not Fraction(1, 2) < q < 1:
        raise ValueError(f"p must lie strictly between 1/2 and 1, not {p}")
    return (2 * q - 1) * (3 * q**2 - 2 * q**3 - q) / 100


def three_bit_slack(p: Number) -> Slack:
    """Return a δ and an η for Lemma 3.21.

    The best guess from three bits that are δ-independent given S, each right with probability at
    least p − η, is right with probability above p.

    >>> three_bit_slack("2/3").eta
    Fraction(1, 16200)
    """
    eta = three_bit_gain(p) / 4
    return Slack((three_bit_gain(rational(p, "p") - eta) - eta) / 2, eta)


def three_bit_accuracy(*bits: Number | Iterable[Number]) -> Probability:
    """Return how often the best guess from three bits, independent given S, is right.

    Each bit is its chance of equalling S, or a pair: that chance when S = 0 and when S = 1.

    >>> three_bit_accuracy("2/3", "2/3", "2/3").fraction
    Fraction(20, 27)
    """
    if len(bits) != 3:
        raise ValueError(f"give three bits, not {len(bits)}")
    masses = ([(zero, 1 - one), (1 - zero, one)] for zero, one in map(_chances, bits))
    by_outcome = (map(math.prod, zip(*outcome, strict=True)) for outcome in product(*masses))
    return Probability.exact(Fraction(sum(map(max, by_outcome)), 2))


def _chances(bit: Number | Iterable[Number]) -> list[Fraction]:
    pair = list(bit) if isinstance(bit, Iterable) and not isinstance(bit, str) else [bit, bit]
    chances = [rational(chance, "a bit's chance of being right") for chance in pair]
    if len(chances) != 2 or not all(0 <= chance <= 1 for chance in chances):
        raise ValueError(f"a bit is a probability or a pair of probabilities, not {bit!r}")
    return chances


def degree_constants(signal: Signal | str, *, ties: str = "own") -> Constants:
    """Return C1 and C2 such that p_u(2) ≥ 1 − C1·exp(−C2·d) at every degree d (Lemma 3.31).

    An agent that observes d others knows d + 1 first actions, its own included. By Chernoff's
    bound its error is at most exp(−C2·(d + 1))/2, where C2 is the Chernoff information of one
    first action. No larger C2 is valid with any C1. Both are rounded to the safe side.

    >>> C1, C2 = degree_constants("binary:2/3")
    >>> round(C1, 4), round(C2, 4)
    (0.4714, 0.0589)
    """
    model = as_model(signal, ties)
    model.require_standard("degree_constants")
    zero, one = first_action(model)
    fall, rise = one - zero
    chernoff = 0.0
    if fall < 0 < rise:
        s = (zero[0] - zero[1] + math.log(-fall) - math.log(rise)) / (rise - fall)
        chernoff = -np.logaddexp.reduce(zero + np.clip(s, 0, 1) * (one - zero)) - 1e-14
    # For a very weak signal rounding swamps that, and half the squared total variation is as good.
    error = first_error(model)
    distance = 1 - 2 * error.fraction if error.fraction else 1 - 2 * float(error) - 1e-14
    rate = max(float(chernoff), float(distance) ** 2 / 2) * (1 - 1e-9)
    return Constants(math.nextafter(math.exp(-rate) / 2, 1), rate)
