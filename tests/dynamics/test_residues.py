from itertools import islice

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dynamics.numerics.residues import primes_below, signs_from_residues


def test_no_prime_is_skipped_below_an_even_or_an_odd_bound():
    primes = [n for n in range(999, 100, -1) if all(n % k for k in range(2, n))]
    assert list(islice(primes_below(1000), len(primes))) == primes
    assert next(primes_below(997)) == 991


@given(st.lists(st.integers(-(2**300), 2**300) | st.integers(-2, 2), min_size=1), st.integers(2, 4))
def test_signs_are_those_of_the_integers(numbers, at_once):
    def residues(places, primes):
        return np.array([[numbers[k] % prime for prime in primes] for k in places])

    signs = signs_from_residues(residues, len(numbers), 301, primes_below(2**24), at_once)
    assert signs.tolist() == [(x > 0) - (x < 0) for x in numbers]
