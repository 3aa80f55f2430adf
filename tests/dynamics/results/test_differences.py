"""Differences and comparisons claim only what their terms show."""

import math
import operator
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dynamics import Probabilities, Probability, solve
from dynamics.results.combining import best_of
from topo import families


def bounded(low, high):
    return Probabilities.bounded(np.log([low]), np.log([high])).at(0)


def estimated(value, low, high, floor=0.01, ceiling=0.9):
    proved = Probabilities.of([bounded(floor, ceiling)])
    return best_of(proved, Probabilities.estimated([value], [low], [high]))[0].at(0)


def ends(x):
    return pytest.approx((x.low, x.high))


THIRD = Probability.exact(Fraction(1, 3))


def test_fractions_subtract_exactly():
    gap = Probability.exact(Fraction(1, 4)) - THIRD
    assert (gap.kind, gap.fraction, str(gap)) == (
        "exact",
        Fraction(-1, 12),
        "-1/12 ≈ -0.0833333 (exact)",
    )
    assert ((1 - THIRD).fraction, (-gap).fraction) == (Fraction(2, 3), Fraction(1, 12))
    assert gap < 0 and THIRD <= 1 / 3 and not THIRD < 1 / 3
    assert THIRD - Fraction(1, 10**40) < THIRD


def test_the_label_is_that_of_the_weaker_term():
    bar, interval = estimated(0.2, 0.19, 0.22), bounded(0.1, 0.15)
    assert (THIRD - Probability.exact(0.25)).kind == "exact"
    gap = bar - estimated(0.1, 0.09, 0.11)
    assert (gap.kind, gap.value, ends(gap)) == ("estimated", pytest.approx(0.1), (0.08, 0.13))
    assert (gap.proved.kind, ends(gap.proved)) == ("bounded", (-0.89, 0.89))
    gap = bar - interval  # proved bounds alone, and not the bar
    assert (gap.kind, gap.value, ends(gap)) == ("bounded", None, (-0.14, 0.8))
    with pytest.raises(ValueError, match="only bounded"):
        float(gap)


def test_values_that_cancel_leave_no_false_digits():
    one, other = Probability.exact(0.25), Probability.exact(0.25 + 1e-13)
    gap = other - one
    assert gap.kind == "bounded" and -1e-9 < gap.low < 0 < gap.high < 1e-9
    assert one >= other and str(one < other) == "False (equal to within 1e-9)"


def test_errors_below_the_smallest_float():
    small, smaller = (Probabilities.exact([log]).at(0) for log in (-5000, -5001))
    assert smaller < small and smaller > 0
    assert (small - smaller).text(3) == "2.13e-2172"


def test_a_comparison_says_what_decides_it():
    bar = estimated(0.2, 0.19, 0.22)
    found = [bounded(0.1, 0.2) < THIRD, bar < 0.95, bar > THIRD, bar > bounded(0.1, 0.15)]
    assert list(map(str, found)) == [
        "True (proved by bounds)",
        "True (proved by bounds)",
        "False (by 95% bars)",
        "True (by 95% bars)",
    ]
    for undecided in (bounded(0.1, 0.4) < THIRD, bar >= 0.21, np.float64(0.21) - bar > 0):
        assert (undecided.holds, undecided.kind) == (None, "undecided")
        with pytest.raises(ValueError, match="cannot decide whether"):
            bool(undecided)


def test_equality_and_hashing_stay_those_of_the_record():
    assert len({bounded(0.1, 0.2), bounded(0.1, 0.2), THIRD}) == 2
    with pytest.raises(TypeError):
        THIRD < "1/2"  # noqa: B015
    errors = solve(families.path(5), "gaussian:2", rounds=2).errors().tolist()
    assert max(errors).value == pytest.approx(max(p.value for p in errors))


@st.composite
def known(draw):
    """A true value, and one of the ways of knowing it."""
    low, truth, high = sorted(Fraction(draw(st.integers(1, 12)), 13) for _ in range(3))
    value, low, high = float(truth), float(low), float(high)
    ways = Probability.exact(truth), Probability.exact(value), bounded(low, high)
    return truth, draw(st.sampled_from([*ways, estimated(0.5, 0.4, 0.6, low, high)]))


@given(known(), known(), st.sampled_from([operator.lt, operator.le, operator.gt, operator.ge]))
def test_what_is_proved_is_true(first, second, relation):
    (x, p), (y, q) = first, second
    gap, found = (p - q).proved, relation(p, q)
    assert gap.low <= x - y <= gap.high or math.isclose(gap.value, x - y, rel_tol=1e-9)
    assert found.kind in ("estimated", "undecided") or found.holds == relation(x, y)
