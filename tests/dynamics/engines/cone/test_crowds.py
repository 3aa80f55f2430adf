"""Hubs with many equal branches, judged by the definition and by sums over all types."""

import math
from fractions import Fraction
from itertools import pairwise
from unittest.mock import patch

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dynamics
import topo
from dynamics import Budget
from dynamics.engines import cone
from dynamics.engines.cone import crowds
from dynamics.model import as_model
from dynamics.numerics.rationals import log_fraction
from tests.dynamics.wider_oracle import WiderLiteral
from tests.strategies import finite_signals, tie_rules

THREE = "finite:5,3,2:2,3,5"
priors = st.sampled_from(["1/2", "1/2", "1/3", "4/5"])


def hub_error(graph, model):
    return cone.errors(graph, [0], model, 3, Budget(), exact=True)[2, 0]


def spider(*legs):
    """Agent 0, with so many legs of length 1, of length 2, and so on."""
    edges, size = [], 1
    for length, count in enumerate(legs, 1):
        for _ in range(count):
            path = [0, *range(size, size := size + length)]
            edges += pairwise(path)
    return topo.Graph.from_edges(size, *np.transpose(edges), mutual=True)


@settings(max_examples=20)
@given(st.sampled_from([(4,), (2, 1), (1, 2)]), finite_signals(), tie_rules, priors)
def test_crowds_follow_the_definition(legs, signal, ties, prior):
    graph = spider(*legs)
    literal = WiderLiteral(graph, signal, 3, ties, prior)
    with patch.multiple(crowds, _COPIES=1, is_crowd=lambda copies, rows: copies > 1):
        found = hub_error(graph, as_model(signal, ties, prior=prior))
    assert found == pytest.approx(log_fraction(Fraction(literal.error(0, 3))), abs=1e-11)


@settings(max_examples=25)
@given(
    st.sampled_from([(260,), (150, 3), (45, 6)]),
    st.one_of(finite_signals(), st.sampled_from([THREE, "gaussian:2", "linear:0.5"])),
    tie_rules,
    priors,
    st.sampled_from([1, 40]),
)
def test_the_types_left_out_change_nothing(legs, signal, ties, prior, depth):
    if isinstance(signal, str) and signal != THREE:
        legs = min(legs[0], 90), *[3] * (len(legs) - 1)
    graph, model = spider(*legs), as_model(signal, ties, prior=prior)
    with patch.object(crowds, "is_crowd", lambda copies, rows: False):
        expected = hub_error(graph, model)
    with patch.object(crowds, "_FIRST_DEPTH", depth):
        assert hub_error(graph, model) == pytest.approx(expected, abs=1e-10)


def test_wider_ranges_change_nothing():
    star, model = topo.families.star(3000), as_model("gaussian:1")
    with patch.object(crowds, "_FIRST_DEPTH", 200):
        expected = hub_error(star, model)
    assert hub_error(star, model) == pytest.approx(expected, abs=1e-11)


def test_a_huge_star_keeps_its_precision():
    # After the hub's 0, a leaf shows only whether its signal is the highest. After its 1 it shows
    # all, which makes errors rarer by a factor beyond any precision.
    n, digits = 300_000, mpmath.mp.clone()
    digits.dps = 40
    middle, total = round(n * math.log(8 / 5) / math.log(4)), 0
    for k in range(middle - 100, middle + 100):
        zero, one = (
            digits.binomial(n, k) * p**k * (1 - p) ** (n - k)
            for p in (digits.mpf(1) / 5, digits.mpf(1) / 2)
        )
        total += (min(5 * zero, 2 * one) + min(3 * zero, 3 * one)) / 20
    error = dynamics.solve(topo.families.star(n + 1), THREE, rounds=3, agents=[0]).error(0)
    assert error.kind == "exact"
    assert error.log == pytest.approx(float(digits.log(total)), abs=2e-11)


def test_rounded_masses_to_a_huge_power_are_not_called_exact():
    star, signal = topo.families.star(200_000), "binary:1000000000000001/1500000000000000"
    with pytest.raises(topo.TooLarge, match="precisely"):
        hub_error(star, as_model(signal))


def test_a_huge_star_is_forecast_to_fit():
    star, model = topo.families.star(300_000), as_model(THREE)
    assert cone.plan(star, [0], model, 3, Budget(2e8)).complete
