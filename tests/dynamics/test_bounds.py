import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dynamics import Continuous, Finite, Gaussian, Linear
from dynamics.engines import bounds
from dynamics.engines.bounds import pooling
from dynamics.model import as_model
from tests.dynamics.oracle import Literal
from tests.strategies import finite_signals, tie_rules
from topo import families


@given(finite_signals(), tie_rules, st.integers(0, 4))
def test_round_two_matches_the_definition(signal, ties, degree):
    truth = Literal(families.star(degree + 1), signal, ties, rounds=2).error(0)
    assert math.exp(bounds.round_two(as_model(signal, ties), [degree])[0]) == pytest.approx(
        truth, rel=1e-12
    )


@pytest.mark.parametrize("degree", [1000, 10**6])
def test_round_two_keeps_its_precision_at_any_degree(degree):
    error = bounds.round_two(as_model("binary:501/1000"), [degree])[0]
    assert error == pytest.approx(stats.binom.logcdf(degree // 2, degree + 1, 0.501), abs=1e-9)


@pytest.mark.parametrize("sigma", [0.02, 0.1, 0.3, 2, 30])
def test_lattice_bounds_contain_the_gaussian_closed_form(sigma):
    counts = [2, 7, 100, 1000, 50_000]
    found = bounds.pooled(Continuous(stats.norm(-1, sigma), stats.norm(1, sigma)), counts)
    truth = bounds.pooled(Gaussian(sigma), counts).log
    assert (found.log_low <= truth).all()
    assert (truth <= found.log_high).all()
    np.testing.assert_allclose(found.log_low[:3], truth[:3], rtol=0.02)


@pytest.mark.parametrize("signal", [Finite([5, 3, 2], [2, 3, 5]), Finite([90, 9, 1], [20, 7, 73])])
@pytest.mark.parametrize("count", [2, 31, 300])
def test_lattice_bounds_contain_the_sum_over_types(signal, count):
    finer, coarser = pooling._neighbours(signal)
    truth = bounds.pooled(signal, [count]).log[0]
    assert pooling._lattice_error(*finer, count)[0] <= truth
    assert truth <= pooling._lattice_error(*coarser, count)[1]


def test_two_linear_signals_pool_to_a_third():
    error = bounds.pooled(Linear(0.5), [2]).at(0)
    assert error.low < 1 / 3 < error.high < error.low + 1e-5


@pytest.mark.parametrize(
    "signal",
    [
        Finite([10**30, 10**30 + 1, 10**30], [2, 2, 1]),
        Finite([10**400 + 1, 10**400], [10**400, 10**400 + 1]),
    ],
)
def test_levels_stay_apart_where_their_ratios_round_to_one_float(signal):
    masses = Literal(families.empty(3), signal, rounds=1).mass.values()
    assert bounds.pooled(signal, [3]).at(0).value == pytest.approx(sum(map(min, masses)), rel=1e-12)
