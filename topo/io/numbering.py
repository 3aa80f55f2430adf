"""Number the cells of a file in order of first appearance.

Each cell is a key. A small natural number stands for itself. Any other text is negative: the
complement of its place in the file, shifted up by `LENGTH_BITS`, and its length.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from topo.runtime import chunks, kernel

Array = NDArray[Any]

_BLOCK = 4096  # look-ups whose memory fits in the cache together
LENGTH_BITS = 24
LENGTH_MASK = (1 << LENGTH_BITS) - 1


def small_bound(text: bytes) -> int:
    """The bound on the natural numbers that stand for themselves."""
    return min(len(text), 1 << 26)


class Numbering:
    """Numbers keys as they first appear: naturals by direct look-up, and texts by hashing."""

    def __init__(self, text: bytes) -> None:
        self.text, self.count = text, 0
        self.direct = np.zeros(small_bound(text), np.int32)  # number + 1; 0 is unseen
        self.hashed = np.zeros(0, np.int32)
        self.firsts = np.empty(0, np.int64)

    def numbers(self, keys: Array) -> Array:
        if self.count + len(keys) > len(self.firsts):
            known, size = (
                self.firsts[: self.count],
                1 << (2 * (self.count + len(keys))).bit_length(),
            )
            self.firsts, self.hashed = np.empty(size // 2, np.int64), np.zeros(size, np.int32)
            self.direct[known[known >= 0]] = self.count = 0
            self.numbers(known)
        found, data = np.empty(len(keys), np.int32), np.frombuffer(self.text, np.uint8)
        tables, has_texts = (self.hashed, self.firsts), keys.min(initial=0) < 0
        for first, last in chunks(len(keys), _BLOCK if has_texts else len(keys) + 1):
            block, numbers = keys[first:last], found[first:last]
            if has_texts:
                _find_slots(data, block, *tables, numbers)
            self.count = _number(data, block, self.direct, *tables, self.count, numbers)
        return found

    def texts(self) -> list[str]:
        keys = self.firsts[: self.count]
        starts = ~keys >> LENGTH_BITS
        stops = starts + (~keys & LENGTH_MASK)
        places = zip(keys.tolist(), starts.tolist(), stops.tolist(), strict=True)
        return [str(key) if key >= 0 else self.text[a:b].decode() for key, a, b in places]


@kernel
def _find_slots(data: Array, keys: Array, hashed: Array, firsts: Array, slots: Array) -> int:
    """Write where each text's search of the hash table starts, and pull that into the cache.

    A look-up makes three reads that miss the cache, and only in a short loop do they overlap.
    The sum that is returned just keeps the compiler from dropping them.
    """
    for k in range(len(keys)):
        slots[k] = _digest(data, keys[k]) & len(hashed) - 1 if keys[k] < 0 else 0
    total = 0
    for slot in slots:
        if hashed[slot]:
            total += data[~firsts[hashed[slot] - 1] >> LENGTH_BITS]
    return total


@kernel
def _number(
    data: Array, keys: Array, direct: Array, hashed: Array, firsts: Array, count: int, found: Array
) -> int:
    """Replace each slot in `found` by its key's number. Return how many numbers are now in use."""
    for k in range(len(keys)):
        key = keys[k]
        if key >= 0:
            if direct[key] == 0:
                firsts[count] = key
                direct[key] = count = count + 1
            found[k] = direct[key] - 1
            continue
        slot = found[k]
        while hashed[slot] and not _same_text(data, key, firsts[hashed[slot] - 1]):
            slot = slot + 1 & len(hashed) - 1
        if hashed[slot] == 0:
            firsts[count] = key
            hashed[slot] = count = count + 1
        found[k] = hashed[slot] - 1
    return count


@kernel
def _digest(data: Array, key: int) -> int:
    start, digest = ~key >> LENGTH_BITS, 1
    for place in range(start, start + (~key & LENGTH_MASK)):
        digest = (digest ^ data[place]) * 0x2545F4914F6CDD1D
    return digest >> 32


@kernel
def _same_text(data: Array, one: int, other: int) -> bool:
    length = ~one & LENGTH_MASK
    differences = length ^ ~other & LENGTH_MASK
    for k in range(0 if differences else length):
        differences |= data[(~one >> LENGTH_BITS) + k] ^ data[(~other >> LENGTH_BITS) + k]
    return differences == 0
