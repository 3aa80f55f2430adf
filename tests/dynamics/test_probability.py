import json
import math
from fractions import Fraction

import pytest

from dynamics.results.probability import Probabilities, Probability


def test_exact_fractions_survive_underflow():
    p = Probability.exact(Fraction(3, 10**5000))
    assert (p.value, p.text()) == (0.0, "3e-5000")
    assert p.log10 == pytest.approx(math.log10(3) - 5000, abs=1e-10)
    assert p.complement().complement() == p
    assert json.loads(json.dumps(p.to_dict()))["fraction"] == "3/1" + "0" * 5000


def test_bounds_stay_bounds_when_rounded():
    p = Probabilities.bounded([-3000], [-2000]).at(0)
    assert (p.value, p.log10, p.low) == (None, None, 0)
    assert p.high > 0
    assert p.complement().low < 1 == p.complement().high
    assert (
        Probabilities.bounded([math.log(1 / 3)], [math.log(1 / 3)]).at(0).text(3)
        == "[0.333, 0.334]"
    )
    with pytest.raises(ValueError, match="only bounded"):
        float(p)


def test_a_mean_is_known_as_well_as_its_worst_entry():
    exact = Probabilities.of(map(Probability.exact, [Fraction(1, 3), Fraction(1, 6)]))
    assert exact.mean().fraction == Fraction(1, 4)
    bounded = Probabilities.bounded([-math.inf], [math.log(0.1)])
    mean = Probabilities.concatenate([exact, bounded]).mean()
    assert (mean.kind, mean.low, mean.high) == ("bounded", pytest.approx(1 / 6), pytest.approx(0.2))


@pytest.mark.parametrize("value", [1.5, -0.5, float("nan")])
def test_a_number_that_is_no_probability_is_refused(value):
    with pytest.raises(ValueError, match="between 0 and 1"):
        Probability.exact(value)
