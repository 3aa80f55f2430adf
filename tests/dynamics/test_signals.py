import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from scipy import stats

from dynamics import Binary, Continuous, Finite, Gaussian, Linear, as_signal

INTERVALS = [(-math.inf, 0), (0.3, math.inf), (-0.2, 0.9), (0.4, 0.4 + 1e-9), (0.1, 0.102)]


def test_a_float_is_the_simplest_fraction_that_rounds_to_it():
    assert Binary(2 / 3).accuracy == Fraction(2, 3)
    assert Binary(0.667).accuracy == Fraction(667, 1000)
    assert Binary(np.float32(0.7)).accuracy == Fraction(7, 10)
    assert Binary("0.85") == Binary(Fraction(17, 20)) == Finite([17, 3], [3, 17])


def test_values_with_one_ratio_share_a_level():
    signal = Finite([1, 0, 4, 2], [4, 0, 2, 1])
    assert (signal.weights0, signal.weights1, signal.total) == ((6, 1), (3, 4), 7)
    assert signal.level([0, 2, 3]).tolist() == [1, 0, 0]
    with pytest.raises(ValueError, match=r"one of \[0, 2, 3\], not 1"):
        signal.level([1])


@pytest.mark.parametrize("spec", ["binary:2/3", "finite:7,3:4,6", "gaussian:2", "linear:0.5"])
def test_specs_round_trip(spec):
    assert str(as_signal(spec)) == spec


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("binary:1/2", "uninformative"),
        ("binary:1", "absolutely continuous"),
        ("binary:3/2", "between 0 and 1"),
        ("binary:1/0", "must be a number"),
        ("binary:1e999999999", "must be a number"),
        ("finite:1,2:2,4", "uninformative"),
        ("finite:1,0:1,1", "absolutely continuous"),
        ("finite:1,2:1,2,3", "2 weights"),
        ("finite:1,-2:1,2", "negative"),
        ("gaussian:0", "positive"),
        ("gaussian:nan", "must be a number"),
        ("linear:0", "uninformative"),
        ("linear:2", "between"),
        ("poisson:2", "cannot read"),
        ("binary", "cannot read"),
    ],
)
def test_bad_specs_name_the_cause(spec, cause):
    with pytest.raises(ValueError, match=cause):
        as_signal(spec)


@pytest.mark.parametrize(("low", "high"), [*INTERVALS, (60, 61), (-math.inf, -80)])
def test_gaussian_masses_match_high_precision(low, high):
    with mpmath.workdps(2000):
        true = [mpmath.ncdf(high, mean, 1) - mpmath.ncdf(low, mean, 1) for mean in (-0.5, 0.5)]
        logs = [float(mpmath.log(mass)) for mass in true]
    assert Gaussian(2).log_mass(low, high) == pytest.approx(logs, rel=0, abs=1e-10)


@pytest.mark.parametrize(
    ("closed", "mu0", "mu1"),
    [
        (Gaussian(2), stats.norm(-1, 2), stats.norm(1, 2)),
        (Gaussian(2), stats.norm(4, 1), stats.norm(3, 1)),
        (Gaussian(2), stats.lognorm(1), stats.lognorm(1, scale=math.e)),
        (Linear(1), stats.beta(1, 2), stats.beta(2, 1)),
    ],
)
def test_scipy_pairs_match_the_closed_forms(closed, mu0, mu1):
    signal = Continuous(mu0, mu1)
    low, high = np.transpose([*INTERVALS[:3], (0.1, 0.10001), (-50, -49), (2, 1)])
    np.testing.assert_allclose(signal.log_mass(low, high), closed.log_mass(low, high), atol=1e-9)
    assert not signal.bounded
    assert not signal.atomic


def test_logistic_shifts_have_bounded_beliefs():
    signal = Continuous(stats.logistic(-0.5), stats.logistic(0.5))
    assert signal.bounded
    assert signal.z_range == pytest.approx((-1, 1))
    assert not Continuous(stats.expon(), stats.expon(scale=2)).bounded


@pytest.mark.parametrize(
    ("mu0", "mu1", "cause"),
    [
        (stats.laplace(-1), stats.laplace(1), "atomic"),
        (stats.cauchy(-1), stats.cauchy(1), "not monotone"),
        (stats.norm(0, 1), stats.norm(0, 2), "not monotone"),
        (stats.norm(0, 1), stats.norm(1, 1.01), "not monotone"),
        (stats.norm(), stats.norm(), "uninformative"),
        (stats.uniform(0, 1), stats.uniform(0, 2), "absolutely continuous"),
        (stats.poisson(1), stats.poisson(2), "frozen continuous"),
        (stats.norm(0, -1), stats.norm(), "invalid parameters"),
    ],
)
def test_unsuitable_scipy_pairs_are_refused(mu0, mu1, cause):
    with pytest.raises(ValueError, match=cause):
        Continuous(mu0, mu1)


@pytest.mark.parametrize("signal", [Gaussian(2), Linear(0.5), Linear(1)])
@pytest.mark.parametrize("state", [0, 1])
def test_samples_follow_the_masses(signal, state):
    z = signal.log_ratio(signal.sample(state, 40_000, np.random.default_rng(1)))
    for low, high in INTERVALS[:3]:
        mass = math.exp(signal.log_mass(low, high)[state])
        assert np.mean((low < z) & (z < high)) == pytest.approx(mass, abs=0.01)


@pytest.mark.parametrize(
    "pair",
    [
        (stats.beta(1, 0.01), stats.beta(1, 0.02)),
        (stats.beta(0.01, 1), stats.beta(0.02, 1)),
        (stats.norm(1e9), stats.norm(1e9 + 1)),
    ],
)
def test_mass_that_floats_cannot_divide_is_refused(pair):
    with pytest.raises(ValueError, match="floats cannot tell apart"):
        Continuous(*pair)


def test_weights_must_be_in_order():
    with pytest.raises(ValueError, match="list of weights"):
        Finite({7, 3}, [4, 6])


def test_a_ratio_that_levels_off_smoothly_is_not_an_atom():
    signal = Continuous(stats.halfnorm(), stats.halfnorm(scale=2))
    crossing = math.sqrt(8 * math.log(2) / 3)
    assert signal.log_mass(0, math.inf)[0] == pytest.approx(stats.halfnorm.logsf(crossing))
    assert not Continuous(stats.skewnorm(0), stats.skewnorm(2)).atomic
    assert Continuous(stats.beta(0.5, 0.5), stats.beta(1.5, 0.5)).z_range[1] == pytest.approx(
        math.log(2)
    )
