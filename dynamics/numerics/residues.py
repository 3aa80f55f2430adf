"""The signs of integers that are known only modulo primes."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice

import numpy as np

from topo.runtime.arrays import Int64s


def signs_from_residues(
    residues: Callable[[Int64s, tuple[int, ...]], Int64s],
    count: int,
    bits: float,
    primes: Iterator[int],
    at_once: int,
) -> Int64s:
    """Return the signs of `count` integers, each less than 2^bits from 0.

    An integer counts as 0 if it vanishes modulo the first few primes. Any other is rebuilt from
    enough residues, by the Chinese remainder theorem.

    Args:
        residues: Given the places of some of the integers, and some primes, returns a row of
            residues for each integer.
        primes: As many as may be needed.
        at_once: How many primes `residues` is given in a call, and so how many the test for 0 uses.
    """
    signs, batch = np.zeros(count, np.int64), tuple(islice(primes, at_once))
    found = residues(np.arange(count), batch)
    if not len(nonzero := np.flatnonzero(found.any(axis=1))):
        return signs
    found, rebuilt, modulus = found[nonzero], np.zeros(len(nonzero), object), 1
    while True:
        for prime, column in zip(batch, found.T.astype(object), strict=True):
            rebuilt += (column - rebuilt) * pow(modulus, -1, prime) % prime * modulus
            modulus *= prime
        if math.log2(modulus) >= bits + 2:
            break
        batch = tuple(islice(primes, at_once))
        found = residues(nonzero, batch)
    signs[nonzero] = np.where(2 * rebuilt < modulus, 1, -1)
    return signs


def primes_below(bound: int) -> Iterator[int]:
    """Yield the primes below a bound of at most 3·10^18, from the largest down."""
    while True:
        yield (bound := _prime_below(bound))


@cache
def _prime_below(bound: int) -> int:
    return next(n for n in range(bound - 1 - bound % 2, 0, -2) if _is_prime(n))


def _is_prime(n: int) -> bool:
    """The Miller–Rabin test, which these bases make a proof from 25 to 3·10^18."""
    twos = ((n - 1) & (1 - n)).bit_length() - 1
    odd = (n - 1) >> twos
    return all(
        pow(base, odd, n) == 1 or any(pow(base, odd << k, n) == n - 1 for k in range(twos))
        for base in (2, 3, 5, 7, 11, 13, 17, 19, 23)
    )
